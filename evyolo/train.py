"""`evyolo train`: which folder a run gets, and which processes do it."""

from pathlib import Path
from typing import Any, NamedTuple

from evyolo import processes
from evyolo.data.config import DataConfig
from evyolo.errors import InputError, log
from evyolo.io import runs
from evyolo.io.files import require_writable, writing
from evyolo.sources.settings import ENCODING_KEYS, READING_KEYS, take
from evyolo.yolo import distributed
from evyolo.yolo.checkpoint import data_of, load_checkpoint
from evyolo.yolo.hardware import choose_device
from evyolo.yolo.training import new_run, resumed_run


class Trained(NamedTuple):
    best: Path
    config: DataConfig
    split: str  # that chose the best epoch
    device: Any


def train(model: Path, data: Path | None, out: Path | None, resume: bool, options: dict[str, Any]) -> Trained:
    given, settings = dict(options), take(options, (*ENCODING_KEYS, *READING_KEYS, "path"))
    settings |= {"size": options.pop("imgsz")} if "imgsz" in options else {}
    config = None if data is None else DataConfig.load(data, **settings)
    if config is None and not resume:
        raise InputError("Training needs a data set: give the path of its data.yaml.")
    options["device"] = device = distributed.join(options.get("device"))
    place = distributed.from_first(lambda: _to_resume(model, out) if resume else _new_folder(out, options))
    if len(devices := processes.devices_in(device)) > 1:
        where = ["--resume", "--model", str(place)] if resume else ["--out", str(place), "--model", str(model)]
        _launch([*([str(data)] if data else []), *where], given, devices)
        best = place.with_name("best.pt") if resume else place / "weights" / "best.pt"
        network, checkpoint = load_checkpoint(best)
        return Trained(best, config or data_of(network, checkpoint), checkpoint["train_args"]["split"], devices[0])
    with writing(place):
        trainer = (
            new_run(model, config, place, options) if config and not resume else resumed_run(place, config, options)
        )
        if processes.is_first():
            runs.remember(trainer.save_dir)
        try:
            trainer.train()
        except KeyboardInterrupt:
            log.warning(f"To go on: evyolo train --out {trainer.save_dir} --resume")
            raise
    return Trained(trainer.best, trainer.plan.config, trainer.args.split, device)


def _launch(arguments: list[str], options: dict[str, Any], devices: list[str]) -> None:
    for device in devices:
        choose_device(device)
    pairs = [f"{key}={str(value) if isinstance(value, Path) else value!r}" for key, value in options.items()]
    processes.launch(["train", *arguments, *pairs], len(devices))


def _to_resume(model: Path, out: Path | None) -> Path:
    if out is not None:
        return out / "weights" / "last.pt"
    return model.with_name("last.pt") if model.suffix.lower() == ".pt" else runs.newest("last.pt")


def _new_folder(out: Path | None, options: dict[str, Any]) -> Path:
    if out is None:
        parent, name = Path(options.get("project") or runs.RUNS), str(options.get("name") or "train")
        out = parent / name if options.get("exist_ok") else runs.fresh_folder(parent, name)
    if any(out.glob("weights/*.pt")) and not options.get("exist_ok"):
        raise InputError(
            f"{out} already holds a run. Add --resume, choose another --out, or replace it with exist_ok=True."
        )
    require_writable(out)
    return out

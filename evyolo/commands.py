"""What each command does. Each imports what it needs, so that --help is instant."""

import argparse
from typing import Any, NamedTuple

from evyolo.errors import InputError, log


class Report(NamedTuple):
    text: str
    facts: dict[str, Any] | None = None  # for --json
    found_mistakes: bool = False


def demo(options: argparse.Namespace) -> Report:
    from evyolo.demo import run_demo

    return Report(run_demo(options.out))


def train(options: argparse.Namespace) -> Report:
    from evyolo import processes
    from evyolo.model import EventYOLO

    settings = options.settings | ({} if options.epochs is None else {"epochs": options.epochs})
    model = EventYOLO(options.model or settings.pop("model", "default"))
    scores = model.train(options.data, **{"out": options.out, "resume": options.resume} | settings)
    return Report(f"{scores}; the model is {model.path}" if processes.is_first() else "")


def _trained_model(options: argparse.Namespace) -> Any:
    from evyolo.io.runs import newest
    from evyolo.model import EventYOLO

    path = options.model or options.settings.pop("model", None)
    if path is None:
        path = newest("best.pt")
        log.info(f"Using the newest run: {path}")
    return EventYOLO(path, device=options.settings.pop("device", None), fast=options.settings.pop("fast", True))


def check(options: argparse.Namespace) -> Report:
    from evyolo.check import check as run
    from evyolo.data.config import DataConfig
    from evyolo.io.runs import RUNS

    out = options.out or RUNS / "check"
    findings = run(
        DataConfig.load(options.data, **options.settings), out if out.suffix in (".png", ".jpg") else out / "labels.png"
    )
    return Report(str(findings), vars(findings), bool(findings.problems))


def split(options: argparse.Namespace) -> Report:
    from evyolo.split import split_folder

    arguments = (options.out, options.shares, options.by, options.gap, options.seed, options.overwrite)
    return Report(split_folder(options.folder, *arguments))


def labels(options: argparse.Namespace) -> Report:
    from evyolo.labelling import convert_labels

    keys = ("recording", "record", "data", "names", "conf", "unlabelled", "media", "overwrite")
    settings = {key: getattr(options, key) for key in keys} | {"model": options.model and _trained_model(options)}
    return Report(
        convert_labels(
            options.source, options.target, options.format, **settings | _reading(options) | options.settings
        )
    )


def val(options: argparse.Namespace) -> Report:
    split, protocol = options.settings.pop("split", options.split), options.settings.pop("protocol", options.protocol)
    if options.boxes and options.model:
        raise InputError("Give either --model, or --boxes with a detector's files.")
    if options.boxes:
        from evyolo.data.config import DataConfig
        from evyolo.inference.scoring import score_box_files

        scores = score_box_files(options.boxes, DataConfig.load(options.data, **options.settings), split, protocol)
        return Report(scores.report(), vars(scores) | {"split": split, "boxes": str(options.boxes)})
    model = _trained_model(options)
    scores = model.val(options.data, split=split, protocol=protocol, **options.settings)
    return Report(scores.report(), vars(scores) | {"split": split, "model": str(model.path)})


def predict(options: argparse.Namespace) -> Report:
    model = _trained_model(options)
    outputs = {"video": options.video, "boxes": options.boxes, "timeline": options.timeline}
    manner = {"conf": options.conf, "track": options.track, "show": options.show, "realtime": options.realtime}
    lines = {"jsonl": options.stdout if options.jsonl else None}
    summary = model.annotate(options.sources, **outputs | manner | lines | _reading(options) | options.settings)
    return Report(str(summary), vars(summary) | {"model": str(model.path)})


def export(options: argparse.Namespace) -> Report:
    model, lines = _trained_model(options), list[str]()
    format, int8 = options.settings.pop("format", options.format), options.settings.pop("int8", options.int8)
    if options.settings or not format:
        raise InputError(
            "`export` needs --format, and takes --int8, --data, --out and device=. It fixes the rest itself."
        )
    path = model.export(str(format), options.out, int8=bool(int8), data=options.data, report=lines.append)
    return Report("\n".join([*lines, f"wrote {path}"]))


def info(options: argparse.Namespace) -> Report:
    from evyolo.info import as_text, describe
    from evyolo.sources.settings import read_options

    facts = describe(options.file, read_options(_reading(options)))
    return Report(as_text(facts), facts)


def convert(options: argparse.Namespace) -> Report:
    from evyolo.convert import convert as run

    encoding = _trained_model(options).encoding if options.model else None
    written = run(options.source, options.target, options.to, encoding, **_reading(options) | options.settings)
    return Report(f"wrote {written[0]}" if len(written) == 1 else f"wrote {len(written)} files in {options.target}")


def simulate(options: argparse.Namespace) -> Report:
    from evyolo.simulate.camera import Camera
    from evyolo.video_to_events import simulate as run

    camera = Camera(options.threshold, noise_hz=options.noise_hz, seed=options.seed)
    return Report(f"wrote {run(options.video, options.target, camera, options.size)} events to {options.target}")


def _reading(options: argparse.Namespace) -> dict[str, Any]:
    return {"sensor": options.sensor, "columns": options.columns, "time_unit": options.time_unit}

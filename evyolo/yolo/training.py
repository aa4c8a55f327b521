"""Setting a training run up: everything is checked before the run folder is touched."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from ultralytics.cfg import get_cfg
from ultralytics.utils import DEFAULT_CFG_DICT

from evyolo.data.config import DataConfig
from evyolo.data.index import index_split
from evyolo.encoding import UNKNOWN, Encoding
from evyolo.errors import InputError, blame, log, require_known
from evyolo.io.recording import Recording
from evyolo.planes import canvas_for
from evyolo.sources import choose_encoding
from evyolo.sources.settings import ENCODING_KEYS, Settings
from evyolo.yolo.augment import Augment
from evyolo.yolo.checkpoint import METADATA_KEY, card_of, find_starting_weights, load_architecture, load_checkpoint
from evyolo.yolo.hardware import choose_device
from evyolo.yolo.schedule import default_schedule
from evyolo.yolo.trainer import EventTrainer

_LONGEST_SIDE = 640
_SPARSE_SIDE = 512  # from here up, a sensor's single pixels fire too seldom in a window to show shapes
_AUGMENT_KEYS = [field.name for field in fields(Augment)]
_FOR_PICTURES = dict.fromkeys(
    [
        "hsv_h",
        "hsv_s",
        "hsv_v",
        "bgr",
        "mosaic",
        "mixup",
        "cutmix",
        "copy_paste",
        "shear",
        "perspective",
        "multi_scale",
    ],
    0.0,
) | {"close_mosaic": 0, "save_json": False, "save_txt": False, "visualize": False}
_OPTIMIZERS = ("adam", "adamax", "adamw", "auto", "musgd", "nadam", "radam", "rmsprop", "sgd")
_UNSUPPORTED = ("augmentations", "cfg", "compile", "distill_model", "quantize", "single_cls")


def new_run(model: str, config: DataConfig, out: Path, options: dict[str, Any]) -> EventTrainer:
    _check_options(options)
    options = dict(options)
    start = _starting_point(model, options.pop("pretrained", True))
    files = config.open("train")
    encoding = _encoding_to_train_with(files, config.settings, start, Path(model))
    augment = Augment(**{key: options.pop(key) for key in _AUGMENT_KEYS if key in options})
    splits = _index(config, encoding, options.get("split", "val"), files)

    frames = sum(len(recording.labelled) for recording in splits["train"])
    on_gpu = choose_device(options.get("device")).type != "cpu"
    mixed_precision = options.pop("amp", True) not in (False, "fp32")
    overrides = (
        {"cache": True, "deterministic": not on_gpu}
        | default_schedule(frames, on_gpu, options)
        | options
        | _FOR_PICTURES
        | {key: value for key, value in asdict(augment).items() if key in DEFAULT_CFG_DICT}
        | {"model": model, "data": str(config.file.absolute()), "save_dir": str(out)}
        # Ultralytics' own mixed precision first downloads a model to test it on.
        | {"amp": False, "imgsz": max(canvas_for(encoding.size, 32))}
    )
    return EventTrainer(overrides, splits, config.names, encoding, augment, start, mixed_precision)


def resumed_run(last: Path, config: DataConfig | None, options: dict[str, Any]) -> EventTrainer:
    _check_options(options)
    network, checkpoint = load_checkpoint(last)
    stored = checkpoint["train_args"]
    if checkpoint.get("optimizer") is None or checkpoint["epoch"] + 1 >= stored["epochs"]:
        raise InputError(f"{last} is from a finished run. To train it further, start a new run with --model {last}")
    with blame(last):
        _check_options({key: stored[key] for key in _UNSUPPORTED if key in stored})
    card, metadata = card_of(network, last), network.yaml[METADATA_KEY]
    config = config or DataConfig.load(Path(stored["data"]))
    if config.names != card.names:
        raise InputError(f"{config.file} names other classes than {last} was trained on. Resume with the same data.")
    if options.get("epochs", stored["epochs"]) != stored["epochs"]:
        raise InputError(f"{last} is from a run of {stored['epochs']} epochs, which resuming cannot change.")
    splits = _index(config, card.encoding, stored["split"])
    where = {"resume": str(last.absolute()), "data": str(config.file.absolute()), "save_dir": str(last.parent.parent)}
    # The checkpoint has its own augmentation and precision, so the first command may be repeated as it was.
    options = {key: value for key, value in options.items() if key not in (*_AUGMENT_KEYS, "amp")}
    overrides = options | {"device": options.get("device")} | where
    augment = Augment(**metadata["augment"])
    return EventTrainer(overrides, splits, card.names, card.encoding, augment, network, metadata["bfloat16"])


def _encoding_to_train_with(files: Sequence[Any], settings: Settings, start: Any, model: Path) -> Encoding:
    chosen = choose_encoding(files, settings, _LONGEST_SIDE)
    if settings.long_side or "downscale" in settings.given or not all(isinstance(file, Recording) for file in files):
        return chosen
    if METADATA_KEY in getattr(start, "yaml", {}) and not settings.given:
        # A model that evyolo trained goes on seeing events as it has learnt to.
        learnt = card_of(start, model).encoding
        if learnt.representation != UNKNOWN:
            return learnt.for_sensor(chosen.sensor)
    return replace(chosen, downscale=2) if max(chosen.size) >= _SPARSE_SIDE and chosen.scale == 1 else chosen


def _index(
    config: DataConfig, encoding: Encoding, validation_split: str, train_files: Sequence[Any] = ()
) -> dict[str, Any]:
    log.info(f"Encoding: {encoding.describe()}")
    shared = {path.resolve() for path in config.recordings("train")}
    shared &= {path.resolve() for path in config.recordings(validation_split)}
    if shared:
        log.warning(f"{min(shared)} is in both train and {validation_split}, so scores will be too high.")
    train = index_split(config, "train", encoding, train_files)
    return {"train": train, validation_split: index_split(config, validation_split, encoding)}


def _starting_point(model: str, pretrained: object) -> Any:
    if isinstance(pretrained, str | Path):
        raise InputError(f"Give starting weights as the model: --model {pretrained}")
    if not model.lower().endswith(".pt"):
        return load_architecture(model)
    network, _ = load_checkpoint(find_starting_weights(model))
    return network if pretrained else network.yaml


def _check_options(options: dict[str, Any]) -> None:
    for key, value in options.items():
        require_known("option", key, [*DEFAULT_CFG_DICT, *_AUGMENT_KEYS, *ENCODING_KEYS])
        if value and key in _FOR_PICTURES:
            raise InputError(
                f"{key}={value} is made for RGB pictures. For events there are {', '.join(_AUGMENT_KEYS)}."
            )
        if value and key in _UNSUPPORTED:
            raise InputError(f"{key}={value} is not supported by evyolo. Leave it out.")
        if key in ("batch", "epochs") and not _is_count(value):
            raise InputError(f"{key}={value} must be a whole number from 1 up.")
        if key in ("gain", "polarity_swap") and not (isinstance(value, int | float) and value >= (key == "gain")):
            raise InputError(f"{key}={value} must be a number from {int(key == 'gain')} up.")
    if "optimizer" in options:
        require_known("optimizer", str(options["optimizer"]).lower(), _OPTIMIZERS)
    if "," in str(options.get("device")):
        raise InputError(f"device={options['device']}: evyolo trains on one device. Name one.")
    with blame("option", TypeError, ValueError):
        get_cfg(overrides={key: value for key, value in options.items() if key in DEFAULT_CFG_DICT})


def _is_count(value: object) -> bool:
    return isinstance(value, int) and value > 0

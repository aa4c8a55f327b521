"""Setting a training run up: everything is checked before the run folder is touched."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils import DEFAULT_CFG_DICT

from evyolo.data.config import DataConfig
from evyolo.data.fit import misfits
from evyolo.data.forgetting import fit_forgetting
from evyolo.data.index import index_split
from evyolo.data.leaks import leaks
from evyolo.encoding import UNKNOWN, Encoding
from evyolo.errors import InputError, blame, log
from evyolo.inference.card import METADATA_KEY
from evyolo.io.recording import Recording
from evyolo.planes import canvas_for
from evyolo.sources.choose import choose_training_encoding
from evyolo.sources.settings import Settings
from evyolo.yolo.augment import Augment
from evyolo.yolo.checkpoint import card_of, data_of, find_starting_weights, load_architecture, load_checkpoint
from evyolo.yolo.classify.augment import ClipAugment
from evyolo.yolo.classify.planning import NETWORK_KEYS, index_with_validation, plan_classifier
from evyolo.yolo.classify.trainer import ClipTrainer
from evyolo.yolo.hardware import choose_device
from evyolo.yolo.options import FOR_PICTURES, UNSUPPORTED, check_options
from evyolo.yolo.schedule import default_schedule
from evyolo.yolo.trainer import EventTrainer, EventTraining, Plan

_DEFAULT_DETECTOR = "yolo11n.yaml"
_QUICK_RECORDINGS, _QUICK_FRAMES = 4, 24
_TRAINERS: dict[str, type[EventTraining]] = {"detect": EventTrainer, "classify": ClipTrainer}
_OWN_KEYS = {
    "detect": [field.name for field in fields(Augment)],
    "classify": [*(field.name for field in fields(ClipAugment)), *NETWORK_KEYS],
}


def new_run(model: Path, config: DataConfig, out: Path, options: dict[str, Any]) -> EventTraining:
    check_options(options, _OWN_KEYS[config.task])
    options, on_gpu = dict(options), choose_device(options.get("device")).type != "cpu"
    for leak in leaks(config, list(dict.fromkeys(["train", options.get("split", "val")]))):
        log.warning(leak)
    if config.task == "detect":
        model = Path(_DEFAULT_DETECTOR) if str(model) == "default" else model
        plan = _plan_detector(model, config, options)
        defaults = default_schedule(sum(len(each.labelled) for each in plan.splits["train"]), on_gpu, options)
    else:
        plan, recipe = plan_classifier(model, config, options)
        model = Path(plan.start.yaml["name"]) if str(model) == "default" else model
        defaults = default_schedule(len(plan.splits["train"]), on_gpu, recipe | options, of_clips=True) | recipe
    plan = replace(plan, mixed_precision=options.pop("amp", True) not in (False, "fp32"))
    overrides = (
        {"cache": True, "deterministic": not on_gpu}
        | defaults
        | options
        | FOR_PICTURES
        | {key: value for key, value in asdict(plan.augment).items() if key in DEFAULT_CFG_DICT}
        | {"model": str(model), "data": str(config.file.absolute()), "save_dir": str(out)}
        # Ultralytics' own mixed precision first downloads a model to test it on.
        | {"amp": False, "imgsz": max(canvas_for(plan.encoding.size, 32))}
    )
    return _TRAINERS[config.task](overrides, plan)


def resumed_run(last: Path, config: DataConfig | None, options: dict[str, Any]) -> EventTraining:
    network, checkpoint = load_checkpoint(last)
    stored = checkpoint["train_args"]
    if checkpoint.get("optimizer") is None or checkpoint["epoch"] + 1 >= stored["epochs"]:
        raise InputError(f"{last} is from a finished run. To train it further, start a new run with --model {last}")
    card, metadata = card_of(network, last), network.yaml[METADATA_KEY]
    check_options(options, _OWN_KEYS[card.task])
    with blame(last):
        check_options({key: stored[key] for key in UNSUPPORTED if key in stored}, [])
    config = config or data_of(network, checkpoint)
    if config.task != card.task or (config.names or card.names) != card.names:
        raise InputError(f"{config.file} names other classes than {last} was trained on. Resume with the same data.")
    if options.get("epochs", stored["epochs"]) != stored["epochs"]:
        raise InputError(f"{last} is from a run of {stored['epochs']} epochs, which resuming cannot change.")
    if card.task == "detect":
        splits, augment = _index(config, card.encoding, stored["split"]), Augment(**metadata["augment"])
    else:
        splits = index_with_validation(config, card.encoding, card.names, stored["split"])
        augment = ClipAugment(**metadata["augment"])
    where = {"resume": str(last.absolute()), "data": str(config.file.absolute()), "save_dir": str(last.parent.parent)}
    # The checkpoint has its own network, augmentation and precision, so the first command may be repeated as it was.
    options = {key: value for key, value in options.items() if key not in (*_OWN_KEYS[card.task], "amp", "augment")}
    plan = Plan(config, splits, card.names, card.encoding, augment, network, metadata["bfloat16"])
    return _TRAINERS[card.task](options | {"device": options.get("device")} | where, plan)


def _plan_detector(model: Path, config: DataConfig, options: dict[str, Any]) -> Plan:
    """Takes its own keys out of `options`."""
    start = _starting_point(model, config, options.pop("pretrained", True))
    files = config.open("train")
    encoding = chosen = choose_training_encoding(files, config.settings)
    if learnt := _learnt_encoding(files, config.settings, start, model):
        encoding = learnt.for_sensor(chosen.sensor)
    augment = Augment(**{key: options.pop(key) for key in _OWN_KEYS["detect"] if key in options})
    splits = _index(config, encoding, options.get("split", "val"), files)
    if encoding.memory_us and not learnt and "forgetting" not in config.settings.given:
        encoding = replace(encoding, forgetting=fit_forgetting(splits["train"]))
        for recording in (each for split in splits.values() for each in split):
            recording.frames.encoding = replace(recording.frames.encoding, forgetting=encoding.forgetting)
    for fault in (each for split in splits.values() for each in misfits(split, _QUICK_RECORDINGS, _QUICK_FRAMES)[0]):
        log.warning(f"{fault} To see more: evyolo check {config.file}")
    return Plan(config, splits, config.names, encoding, augment, start)


def _learnt_encoding(files: Sequence[Any], settings: Settings, start: Any, model: Path) -> Encoding | None:
    """A model that evyolo trained goes on seeing events as it has learnt to, unless the user says otherwise."""
    is_unsaid = not settings.given and not settings.fixes_size
    if is_unsaid and METADATA_KEY in getattr(start, "yaml", {}) and all(isinstance(file, Recording) for file in files):
        learnt = card_of(start, model).encoding
        return None if learnt.representation == UNKNOWN else learnt
    return None


def _index(
    config: DataConfig, encoding: Encoding, validation_split: str, train_files: Sequence[Any] = ()
) -> dict[str, Any]:
    log.info(f"Encoding: {encoding.describe()}")
    train = index_split(config, "train", encoding, train_files)
    return {"train": train, validation_split: index_split(config, validation_split, encoding)}


def _starting_point(model: Path, config: DataConfig, pretrained: object) -> Any:
    suffix = model.suffix.lower()
    if suffix in (".yaml", ".yml") and not model.stem.endswith("-cls"):
        return load_architecture(str(model), ("Detect",))
    if suffix == ".pt" and isinstance(network := load_checkpoint(find_starting_weights(str(model)))[0], DetectionModel):
        return network if pretrained else network.yaml
    raise InputError(
        f"{config.file} is detection data, but {model} is no YOLO box detector. Use one such as yolo11n.yaml, "
        "or give a classifier clips in class folders."
    )

"""From a model's name and classification data to all that a run needs."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ultralytics.nn.tasks import BaseModel

from evyolo.data.clips import ClipFile, LabelledClip, class_names, index_clips, open_clips, require_learnt
from evyolo.data.config import DataConfig
from evyolo.encoding import Encoding
from evyolo.errors import InputError, blame, log, quietly, require_known
from evyolo.io.recording import Recording
from evyolo.nn import Shape
from evyolo.sources.choose import choose_clip_encoding, fit_max_count
from evyolo.sources.clips import ClipEncoding
from evyolo.sources.settings import switch
from evyolo.yolo.checkpoint import (
    METADATA_KEY,
    adapt_first_layer,
    card_of,
    find_starting_weights,
    load_architecture,
    load_checkpoint,
)
from evyolo.yolo.classify.augment import ClipAugment
from evyolo.yolo.classify.network import FORMAT, EventClassifier
from evyolo.yolo.classify.recipes import DEFAULT, RECIPES, Recipe
from evyolo.yolo.trainer import Plan

NETWORK_KEYS = sorted({key for recipe in RECIPES.values() for key in recipe.options} | {"steps", "label_smoothing"})
_CHOICES = {"patch": (4, 8, 16, 32), "attention": ("joint", "divided")}
_LIMITS = {"width": 8, "depth": 48, "logit_scale": 100, "steps": 128, "spike_steps": 64}
_SAMPLED_CLIPS = 48
_SMALL_SIDE = 48
_FINE_TUNING_RATE = 0.3  # times the rate from scratch


def plan_classifier(model: Path, config: DataConfig, options: dict[str, Any]) -> tuple[Plan, dict[str, Any]]:
    """The plan, and the recipe's defaults for ultralytics. Takes its own keys out of `options`."""
    kind, network_options, source, first_weights = _starting_point(model, options.pop("pretrained", None))
    recipe, is_classifier = RECIPES[kind], isinstance(source, EventClassifier)
    network_options = recipe.options | network_options | _given_options(kind, recipe, options)
    augment = _augment(recipe, options)
    files = open_clips(config, "train")
    names, steps = class_names(config, files), _checked("steps", options.pop("steps", 0), 0)
    if source is not None and is_classifier and not config.settings.options.keys() - {"sensor", "columns", "time_unit"}:
        # A classifier that evyolo trained goes on seeing events as it has learnt to.
        encoding = ClipEncoding(card_of(source, model).encoding, steps or source.yaml["shape"]["steps"])
        clips = index_clips(config, "train", encoding.encoding, names, files, options.get("cache", True))
    else:
        encoding, clips = _encode(config, recipe, files, names, steps, options.get("cache", True))
    log.info(f"Encoding: {encoding.describe()}")
    splits = index_with_validation(config, encoding.encoding, names, options.get("split", "val"), clips)

    shape = Shape(encoding.steps, encoding.encoding.channels, *encoding.shape[1:], len(names))
    if network_options.get("patch") == 0:
        network_options["patch"] = 4 if max(encoding.encoding.size) <= _SMALL_SIDE else 8
    description = {"format": FORMAT, "network": kind, "options": network_options, "shape": shape._asdict()}
    description |= {"loss": recipe.loss, "label_smoothing": _smoothing(options), "clips": _measure(clips, encoding)}
    description["name"] = source.yaml["name"] if source is not None and is_classifier else _name(model, kind, source)
    torch.manual_seed(options.get("seed", 0))
    network = _build(model, description, source, first_weights)
    training = {"cos_lr": True, "weight_decay": 0.05} | recipe.training
    if first_weights:
        training["lr0"] *= _FINE_TUNING_RATE
    return Plan(config, splits, names, encoding.encoding, augment, network), training


def index_with_validation(
    config: DataConfig, encoding: Encoding, names: dict[int, str], split: str, train: list[LabelledClip] | None = None
) -> dict[str, list[LabelledClip]]:
    train = train or index_clips(config, "train", encoding, names)
    validation = index_clips(config, split, encoding, names)
    require_learnt(train, validation, names)
    return {"train": train, split: validation}


def _encode(
    config: DataConfig, recipe: Recipe, files: Sequence[ClipFile], names: dict[int, str], steps: int, hold: bool
) -> tuple[ClipEncoding, list[LabelledClip]]:
    has_times = any(each.intervals for each in files)
    encoding = choose_clip_encoding(
        [each.file for each in files], config.settings, recipe.encoding, recipe.longest_side, has_times
    )
    encoding = replace(encoding, steps=steps or encoding.steps)
    clips = index_clips(config, "train", encoding.encoding, names, files, hold)
    if "max_count" not in config.settings.given and all(isinstance(each.file, Recording) for each in files):
        encoding = fit_max_count(encoding, [each.read() for each in _sample(clips)])
    return encoding, clips


def _sample(clips: Sequence[LabelledClip]) -> Sequence[LabelledClip]:
    return clips[:: -(-len(clips) // _SAMPLED_CLIPS)]


def _measure(clips: Sequence[LabelledClip], encoding: ClipEncoding) -> dict[str, Any]:
    """What prediction needs to tell a clip from a long recording, and a gesture from a pause."""
    durations = [each.duration_us for each in clips]
    activity = min(encoding.encode(each.read()).mean() for each in _sample(clips))
    return {
        "typical_us": int(np.median(durations)),
        "longest_us": int(max(durations)),
        "least_activity": float(activity),
    }


def _starting_point(model: Path, pretrained: Any) -> tuple[str, dict[str, Any], BaseModel | None, Any]:
    """The kind of network, its options, a network whose weights to take, and the weights that timm is to load."""
    name = DEFAULT if str(model) == "default" else model.as_posix()
    if name.lower().endswith(".pt"):
        source = load_checkpoint(find_starting_weights(name))[0]
        kept = None if pretrained is False else source
        if isinstance(source, EventClassifier):
            return source.yaml["network"], source.yaml["options"], kept, False
        return "yolo", _with_class_head(source.yaml), kept, False
    if name.lower().endswith((".yaml", ".yml")):
        return "yolo", _with_class_head(load_architecture(name, ("Detect", "Classify"))), None, False
    if (own := name.lower().replace("_", "-")) in RECIPES.keys() - {"yolo", "timm"}:
        return own, {}, None, False
    from evyolo.nn.backbones import find_backbone

    if (found := find_backbone(name, pretrained)) is None:
        raise InputError(
            f"{name} is no classifier. Use cnn, vit, spiking-vgg, lif-mlp, a YOLO model such as yolo11n.yaml, "
            "a checkpoint, or one of timm's names, such as resnet18."
        )
    return "timm", found, None, found.pop("weights")


def _with_class_head(architecture: dict[str, Any]) -> dict[str, Any]:
    kept = ("backbone", "scales", "scale", "depth_multiple", "width_multiple", "activation")
    return {key: architecture[key] for key in kept if key in architecture} | {"head": [[-1, 1, "Classify", ["nc"]]]}


def _name(model: Path, kind: str, source: BaseModel | None) -> str:
    if kind == "yolo":
        return (
            Path(model if source is None else source.yaml.get("yaml_file", "yolo")).stem.removesuffix("-cls") + "-cls"
        )
    return model.as_posix() if kind == "timm" else kind


def _build(model: Path, description: dict[str, Any], source: BaseModel | None, first_weights: Any) -> EventClassifier:
    shape = Shape(**description["shape"])
    with blame(f"{model} cannot be built for frames of {shape.width}×{shape.height}", Exception), quietly():
        network = EventClassifier(description, first_weights)
        with torch.no_grad():
            network.eval()(torch.zeros(1, shape.steps * shape.channels, shape.height, shape.width))
    if source is not None:
        own, stored = network.state_dict(), source.state_dict()
        fitting = {key: value for key, value in stored.items() if key in own and own[key].shape == value.shape}
        network.load_state_dict(fitting, strict=False)
        adapt_first_layer(network, source, in_steps=METADATA_KEY in source.yaml)
        log.info(f"{len(fitting)} of {len(own)} tensors start from {model}.")
    return network


def _given_options(kind: str, recipe: Recipe, options: dict[str, Any]) -> dict[str, Any]:
    given = {
        key: options.pop(key) for key in NETWORK_KEYS if key in options and key not in ("steps", "label_smoothing")
    }
    if foreign := given.keys() - recipe.options.keys():
        raise InputError(f"{kind} has no option {min(foreign)}. Its own are: {', '.join(recipe.options) or 'none'}.")
    return {key: _checked(key, value, recipe.options[key]) for key, value in given.items()}


def _checked(key: str, value: Any, default: Any) -> Any:
    if isinstance(default, bool):
        return switch(key, value)
    if key in _CHOICES:
        require_known(key, value, _CHOICES[key])
    elif value != default and not (isinstance(value, int | type(default)) and 0 < value <= _LIMITS[key]):
        whole = "whole " * isinstance(default, int)
        raise InputError(f"{key}={value} must be a {whole}number above 0, and {_LIMITS[key]} at most.")
    return value


def _smoothing(options: dict[str, Any]) -> float:
    if not (isinstance(share := options.pop("label_smoothing", 0.1), int | float) and 0 <= share < 1):
        raise InputError(f"label_smoothing={share} must be a fraction from 0 to below 1.")
    return share


def _augment(recipe: Recipe, options: dict[str, Any]) -> ClipAugment:
    keys = [each.name for each in fields(ClipAugment)]
    defaults = recipe.augment if options.pop("augment", True) else dict.fromkeys(keys, 0) | {"gain": 1}
    return ClipAugment(**defaults | {key: options.pop(key) for key in keys if key in options})

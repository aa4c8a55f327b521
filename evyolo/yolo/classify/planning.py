"""From a model's name and classification data to all that a run needs."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ultralytics.utils import DEFAULT_CFG_DICT

from evyolo.data.clips import ClipFile, LabelledClip, class_names, index_clips, open_clips, require_learnt
from evyolo.data.config import DataConfig
from evyolo.encoding import Encoding
from evyolo.errors import InputError, log, require_known
from evyolo.nn import Shape
from evyolo.sampling import evenly
from evyolo.sources.choose import choose_clip_encoding, fit_max_count
from evyolo.sources.clips import ClipEncoding
from evyolo.sources.settings import READING_KEYS, switch
from evyolo.yolo.checkpoint import (
    card_of,
)
from evyolo.yolo.classify.augment import ClipAugment
from evyolo.yolo.classify.network import FORMAT, EventClassifier
from evyolo.yolo.classify.recipes import RECIPES, Recipe
from evyolo.yolo.classify.starting import find_start
from evyolo.yolo.trainer import Plan

NETWORK_KEYS = sorted({key for recipe in RECIPES.values() for key in recipe.options} | {"steps", "label_smoothing"})
_FOR_DETECTORS = ("classes", "dropout", "fraction")
_CHOICES = {"patch": (4, 8, 16, 32), "attention": ("joint", "divided")}
_LIMITS = {"width": 8, "depth": 48, "logit_scale": 100, "steps": 128, "spike_steps": 64}
_SAMPLED_CLIPS = 48
_SMALL_SIDE = 48
_FINE_TUNING_RATE = 0.3  # times the rate from scratch


def plan_classifier(model: Path, config: DataConfig, options: dict[str, Any]) -> tuple[Plan, dict[str, Any]]:
    """The plan, and the recipe's defaults for ultralytics. Takes its own keys out of `options`."""
    if given := [key for key in _FOR_DETECTORS if options.get(key) not in (None, DEFAULT_CFG_DICT[key])]:
        raise InputError(f"{given[0]}={options[given[0]]} is not supported for classifiers. Leave it out.")
    if config.settings.given.get("memory_us"):
        raise InputError("`memory_ms` is for detectors. A classifier sees all of a clip at once.")
    start = find_start(model, options.pop("pretrained", None))
    recipe, source = RECIPES[start.kind], start.source
    network_options = recipe.options | start.options | _given_options(start.kind, recipe, options)
    augment = _augment(recipe, options)
    files = open_clips(config, "train")
    names, steps = class_names(config, files), _checked("steps", options.pop("steps", 0), 0)
    if isinstance(source, EventClassifier) and config.settings.options.keys() <= {*READING_KEYS}:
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
    description = {
        "format": FORMAT,
        "network": start.kind,
        "name": start.name,
        "options": network_options,
        "shape": shape._asdict(),
    }
    description |= {"loss": recipe.loss, "label_smoothing": _smoothing(options), "clips": _measure(clips, encoding)}
    torch.manual_seed(options.get("seed", 0))
    network = start.build(description)
    training = {"cos_lr": True, "weight_decay": 0.05} | recipe.training
    if start.timm_weights:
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
    if "max_count" not in config.settings.given:
        encoding = fit_max_count(encoding, [each.read() for each in evenly(clips, _SAMPLED_CLIPS)])
    return encoding, clips


def _measure(clips: Sequence[LabelledClip], encoding: ClipEncoding) -> dict[str, Any]:
    """What prediction needs to tell a clip from a long recording, and a gesture from a pause."""
    durations = [each.duration_us for each in clips]
    activity = min(encoding.encode(each.read()).mean() for each in evenly(clips, _SAMPLED_CLIPS))
    return {
        "typical_us": int(np.median(durations)),
        "longest_us": int(max(durations)),
        "least_activity": float(activity),
    }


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

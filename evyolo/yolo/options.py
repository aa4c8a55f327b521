"""Which of ultralytics' training arguments apply to events, checked before a run starts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ultralytics.cfg import get_cfg
from ultralytics.utils import DEFAULT_CFG_DICT

from evyolo.errors import InputError, blame, require_known
from evyolo.sources.settings import ENCODING_KEYS

_COLOUR = ("hsv_h", "hsv_s", "hsv_v", "bgr")
_COLLAGE = ("mosaic", "mixup", "cutmix", "copy_paste", "erasing")
FOR_PICTURES = dict.fromkeys([*_COLOUR, *_COLLAGE, "shear", "perspective", "multi_scale"], 0.0) | {
    "auto_augment": None,
    "close_mosaic": 0,
    "save_json": False,
    "save_txt": False,
    "visualize": False,
}
UNSUPPORTED = ("augmentations", "cfg", "compile", "distill_model", "quantize", "single_cls")
_OPTIMIZERS = ("adam", "adamax", "adamw", "auto", "musgd", "nadam", "radam", "rmsprop", "sgd")
_RANGES = {"gain": (1, 100), "polarity_swap": (0, 1), "time_reverse": (0, 1)} | dict.fromkeys(
    ("stretch", "bend", "trim"), (0, 0.45)
)


def check_options(options: dict[str, Any], own_keys: Sequence[str]) -> None:
    """`own_keys` are those that the task adds."""
    for key, value in options.items():
        require_known("option", key, [*DEFAULT_CFG_DICT, *own_keys, *ENCODING_KEYS])
        if value and key in FOR_PICTURES:
            raise InputError(f"{key}={value} is made for RGB pictures. For events there are {', '.join(own_keys)}.")
        if value and key in UNSUPPORTED:
            raise InputError(f"{key}={value} is not supported by evyolo. Leave it out.")
        if key in ("batch", "epochs") and not (isinstance(value, int) and value > 0):
            raise InputError(f"{key}={value} must be a whole number from 1 up.")
        if key in _RANGES and not (isinstance(value, int | float) and _RANGES[key][0] <= value <= _RANGES[key][1]):
            raise InputError(f"{key}={value} must be a number from {_RANGES[key][0]} to {_RANGES[key][1]}.")
    if isinstance(options.get("pretrained"), str | Path):
        raise InputError(f"Give starting weights as the model: --model {options['pretrained']}")
    if "optimizer" in options:
        require_known("optimizer", str(options["optimizer"]).lower(), _OPTIMIZERS)
    with blame("option", TypeError, ValueError):
        get_cfg(overrides={key: value for key, value in options.items() if key in DEFAULT_CFG_DICT})

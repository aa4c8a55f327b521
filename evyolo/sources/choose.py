"""Choosing an encoding: the user's settings first, then what the files state, then what their values show."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evyolo.encoding import MAX_SATURATION, UNKNOWN, Encoding, nearest_factor
from evyolo.errors import InputError, blame, log
from evyolo.events import Size
from evyolo.io.layouts import is_pedro_sample
from evyolo.io.recording import Recording
from evyolo.io.tensors import TensorFile
from evyolo.representations import REPRESENTATIONS
from evyolo.sampling import evenly
from evyolo.sources.clips import Clip, ClipEncoding, EventClip
from evyolo.sources.settings import Settings
from evyolo.sources.tensor_frames import cell_side, natural_scale

_LONGEST_SIDE = 640
_SPARSE_SIDE = 512  # from here up, a sensor's single pixels fire too seldom in a window to show shapes
_MEMORY_US, _MOST_REMEMBERED_FRAMES = 4_000_000, 200
_SAMPLED_FRAMES = 32
_SAMPLED_FILES = 8
_SATURATED_SHARE = 0.03  # of the cells that are not 0


def choose_encoding(files: Sequence[Recording | TensorFile], settings: Settings, longest_side: int = 0) -> Encoding:
    """With no size in the settings, frames are as fine as the files allow, up to `longest_side` if that is given."""
    tensors = [file for file in files if isinstance(file, TensorFile)]
    if not tensors:
        return _for_events([file for file in files if isinstance(file, Recording)], settings, longest_side)
    encoding = _for_tensors(tensors, settings)
    factor = _shrink_factor(encoding.sensor, encoding.scale, settings, longest_side)
    if settings.given.get("downscale", 0) % encoding.scale:
        raise InputError(
            f"{tensors[0].path} is downscaled by {encoding.scale}, so `downscale` must be a multiple of that."
        )
    # A tensor's cells have saturated already, so they can only be averaged.
    return replace(encoding, pool=encoding.pool * factor)


def choose_training_encoding(files: Sequence[Recording | TensorFile], settings: Settings) -> Encoding:
    """A detector's."""
    chosen = choose_encoding(files, settings, _LONGEST_SIDE)
    if not all(isinstance(file, Recording) for file in files):
        return chosen
    if not settings.fixes_size and max(chosen.size) >= _SPARSE_SIDE and chosen.scale == 1:
        chosen = replace(chosen, downscale=2)
    has_past = 0 < chosen.period_us < _MEMORY_US and not is_pedro_sample(Path(files[0].name))  # type: ignore[union-attr]
    if has_past and chosen.representation == "histogram" and "memory_us" not in settings.given:
        chosen = replace(chosen, memory_us=min(_MEMORY_US, _MOST_REMEMBERED_FRAMES * chosen.period_us))
    return chosen


def choose_clip_encoding(
    files: Sequence[Recording | TensorFile],
    settings: Settings,
    defaults: Mapping[str, Any],
    longest_side: int,
    timed: bool,
) -> ClipEncoding:
    """`defaults` are for events. Tensor files have their frames already; `timed` ones must also know their period."""
    steps = settings.given.get("parts") or defaults["parts"]
    tensors = [file for file in files if isinstance(file, TensorFile)]
    if not tensors:
        return ClipEncoding(choose_encoding(files, settings.over(defaults), longest_side), steps)
    options = {key: value for key, value in settings.options.items() if key != "parts"}
    is_period_of_no_use = not timed and "window_us" not in tensors[0].stated and "representation" not in options
    encoding = choose_encoding(
        files, Settings.parse(options).over({"window_ms": 50} if is_period_of_no_use else {}), longest_side
    )
    return ClipEncoding(encoding, settings.given.get("parts") or encoding.parts or steps)


def fit_max_count(encoding: ClipEncoding, clips: Sequence[Clip | None]) -> ClipEncoding:
    """A clip's frames last from milliseconds to seconds, so take the least `max_count` that few cells reach."""
    kind = REPRESENTATIONS.get(encoding.encoding.representation)
    if not (kind and kind.max_count and all(isinstance(clip, EventClip) for clip in clips)):
        return encoding
    for doublings in range(1, MAX_SATURATION.bit_length()):
        trial = replace(encoding.encoding, max_count=2.0**doublings / encoding.encoding.downscale**2)
        levels = sum(np.bincount(clip.frames(trial, (0, 0)).ravel(), minlength=256) for clip in clips if clip)
        if levels[255] <= _SATURATED_SHARE * levels[1:].sum():  # type: ignore[index]
            break
    return replace(encoding, encoding=trial)


def _shrink_factor(sensor: Size, scale: int, settings: Settings, longest_side: int) -> int:
    """By how much more to shrink frames that have `scale` sensor pixels to a pixel."""
    if "downscale" in settings.given:
        return settings.given["downscale"] // scale
    if settings.long_side:
        return nearest_factor(max(sensor) / scale / settings.long_side)
    return math.ceil(max(sensor) / scale / longest_side) if longest_side else 1


def _for_events(recordings: Sequence[Recording], settings: Settings, longest_side: int) -> Encoding:
    name = settings.given.get("representation", "histogram")
    kind = REPRESENTATIONS[name]
    if not kind.takes_bins and settings.given.get("channels", 2) != 2:
        takers = ", ".join(key for key, each in REPRESENTATIONS.items() if each.takes_bins)
        raise InputError(f"a {name} has no time bins. `bins` is for {takers}.")
    if "full_scale" in settings.given:
        raise InputError("`full_scale` is for tensor files. For events there is `max_count`.")
    # Where no file records the sensor, its size is at least the reach of every file's events.
    sensor = next((each.known_sensor for each in recordings if each.known_sensor), None)
    width, height = sensor or np.max([each.extent for each in recordings], axis=0).tolist()
    defaults = {"channels": 2 * kind.bins, "max_count": kind.max_count or 5.0, "signed": kind.signed}
    given = settings.given if kind.takes_bins else settings.given | {"channels": 2 * kind.bins}
    downscale = _shrink_factor((width, height), 1, settings, longest_side)
    return Encoding(**{**defaults, **given, "sensor": (width, height), "downscale": downscale})


def _for_tensors(files: Sequence[TensorFile], settings: Settings) -> Encoding:
    first = files[0]
    chosen: dict[str, Any] = {"representation": UNKNOWN} | first.stated | settings.given
    if "window_us" not in chosen:
        raise InputError(
            f"{first.path} does not record its frame period. Give it as `window_ms`: in data.yaml, "
            "`encoding: {window_ms: 50}`."
        )
    kind = REPRESENTATIONS.get(chosen["representation"])
    values = np.concatenate([_sample_values(file) for file in evenly(files, _SAMPLED_FILES)])
    signed = bool((values < 0).any()) or bool(kind and kind.signed)
    full_scale = chosen.get("full_scale") or (0 if first.full_scale else _full_scale_of(values, kind is not None))
    if full_scale or kind is None or signed != kind.signed:
        chosen["representation"] = UNKNOWN
        log.info(f"{first.path}: the value {full_scale or natural_scale(first):g} is taken as the brightest.")
    sensor = first.sensor or settings.reading.sensor or first.size
    with blame(first.path):
        side = cell_side(sensor, first.size)
        downscale = first.stated.get("downscale", side)
        chosen |= {"channels": first.channels * (1 + signed), "signed": signed, "full_scale": full_scale}
        chosen |= {"sensor": sensor, "downscale": downscale, "pool": side // downscale}
        return Encoding(**chosen)


def _sample_values(file: TensorFile) -> np.ndarray:
    indices = np.unique(np.linspace(0, file.length - 1, _SAMPLED_FRAMES).astype(int))
    values = [each[(each != 0) & np.isfinite(each)] for each in map(file.read, indices.tolist())]
    file.close()
    return np.concatenate([evenly(each, 20_000) for each in values])


def _full_scale_of(values: np.ndarray, is_described: bool) -> float:
    """0 where the values fill their type's usual range. Raw counts get a scale that few of them pass."""
    if not len(values):
        return 0
    magnitudes, usual = np.abs(values.astype(np.float32)), 1 if values.dtype.kind == "f" else 255
    if magnitudes.max() <= usual * 1.001 and (is_described or magnitudes.max() >= usual / 4):
        return 0
    return float(np.quantile(magnitudes, 0.999, method="higher"))

"""What the user says about reading and encoding: the same keys in data.yaml, on the command line and in Python."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any

from evyolo.errors import InputError, require_known
from evyolo.events import require_sensor_within_limit
from evyolo.filters import Filters
from evyolo.filters.density import DENSEST_SHARE
from evyolo.io.formats.columns import MICROSECONDS_IN, role_of
from evyolo.io.formats.decoder import ReadOptions
from evyolo.representations import REPRESENTATIONS

READING_KEYS = [each.name for each in fields(ReadOptions)]
_FILTER_KEYS = [each.name for each in fields(Filters)]
_FILTER_LIMITS = {"densest": 1, "density_px": 64, "cluster_px": 16, "cluster_samples": 1000}
_WINDOW_KEYS = ["window_ms", "window_events", "parts"]
ENCODING_KEYS = [
    *_WINDOW_KEYS,
    *["step_ms", "step_events", "adaptive", "memory_ms", "forgetting"],
    *["representation", "bins", "max_count", "full_scale", "size", "downscale", "filters"],
    *_FILTER_KEYS,
]


@dataclass(frozen=True)
class Settings:
    reading: ReadOptions = field(default_factory=ReadOptions)
    given: dict[str, Any] = field(default_factory=dict)  # fields of `Encoding`
    long_side: int | None = None
    options: dict[str, Any] = field(default_factory=dict)  # as the user gave them

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Settings:
        options = _present(options)
        if not isinstance(filters := options.pop("filters", {}), Mapping):
            raise InputError("`filters:` must be a block of settings, as in `filters: {refractory_us: 1000}`.")
        options = _present(filters) | options
        for key in options:
            require_known("setting", key, [*ENCODING_KEYS, *READING_KEYS])
        given = _windows(options) | {
            key: _number(options, key) for key in ("max_count", "full_scale", "forgetting") if key in options
        }
        if "representation" in options:
            given["representation"] = re.sub("[ -]", "_", str(options["representation"]).lower())
            require_known("representation", given["representation"], REPRESENTATIONS)
        if "bins" in options:
            given["channels"] = 2 * _count(options, "bins")
        if "downscale" in options:
            given["downscale"] = _count(options, "downscale")
        if options.keys() & _FILTER_KEYS:
            given["filters"] = _filters(options)
        if isinstance(options.get("size"), list | tuple):
            options["size"] = max(_integers(options, "size", 2, "[width, height], or the long side"))
        reading = read_options({key: options[key] for key in READING_KEYS if key in options})
        return cls(reading, given, _count(options, "size") if "size" in options else None, options)

    @property
    def fixes_size(self) -> bool:
        return bool(self.long_side) or "downscale" in self.given

    def over(self, defaults: Mapping[str, Any]) -> Settings:
        return Settings.parse(merge(defaults, self.options))


def merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `overrides` on top. A new kind of window replaces the old one, with its step."""
    replaced = [*_WINDOW_KEYS, "step_ms", "step_events"] if overrides.keys() & _WINDOW_KEYS else []
    return {key: value for key, value in base.items() if key not in replaced} | _present(overrides)


def take(options: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Those of the keys that are there, removed from `options`."""
    return {key: options.pop(key) for key in keys if key in options}


def read_options(options: Mapping[str, Any]) -> ReadOptions:
    options, sensor, columns, unit = _present(options), None, None, None
    for key in options:
        require_known("option", key, READING_KEYS)
    if "sensor" in options:
        width, height = _integers(options, "sensor", 2, "[width, height] in pixels, as in [1280, 720] or 1280x720")
        require_sensor_within_limit(sensor := (width, height))
    if "columns" in options:
        names = options["columns"]
        if isinstance(names, str):
            names = list(names) if len(names) == 4 else re.split("[,; ]+", names)
        columns = tuple(role_of(name) or "_" for name in names) if isinstance(names, list | tuple) else ()
        if sorted(set(columns) - {"_"}) != list("ptxy"):
            raise InputError("`columns` takes t, x, y and p in the file's order, with _ for any other column.")
    if "time_unit" in options:
        require_known("time unit", unit := str(options["time_unit"]).lower().replace("µ", "u"), MICROSECONDS_IN)
    return ReadOptions(sensor, columns, unit)


def _present(options: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in options.items() if value is not None}


def _windows(options: dict[str, Any]) -> dict[str, Any]:
    kinds = [key for key in _WINDOW_KEYS if key in options]
    by_count = "window_events" in options
    if len(kinds) > 1 or ("step_ms" if by_count else "step_events") in options:
        raise InputError("give one kind of window: window_ms with step_ms, window_events with step_events, or parts.")
    given = {"window_us": 0, "window_events": 0, "parts": 0, "step": 0} if kinds else {}
    given |= {key: _count(options, key) for key in ("window_events", "parts") if key in options}
    if "memory_ms" in options:
        given["memory_us"] = round(1000 * _number(options, "memory_ms")) if options["memory_ms"] else 0
    if "adaptive" in options:
        given["adaptive"] = switch("adaptive", options["adaptive"])
    if "window_ms" in options:
        given["window_us"] = round(1000 * _number(options, "window_ms"))
    if "step_ms" in options or "step_events" in options:
        step = _count(options, "step_events") if by_count else round(1000 * _number(options, "step_ms"))
        given["step"] = 0 if step in (given.get("window_us"), given.get("window_events")) else step
    return given


def _filters(options: dict[str, Any]) -> Filters:
    roi = _integers(options, "roi", 4, "[x, y, width, height] in sensor pixels") if "roi" in options else None
    if roi and not all(roi[2:]):
        raise InputError("`roi` needs a width and a height above 0.")
    if str(options.get("densest")).lower() == "true":
        options = options | {"densest": DENSEST_SHARE}
    given = {key: _number(options, key) for key in _FILTER_KEYS[1:] if options.get(key) not in (None, 0, "false")}
    given |= {key: round(value) for key, value in given.items() if key.endswith(("_us", "_samples", "_size"))}
    for key, most in _FILTER_LIMITS.items():
        if given.get(key, 0) > most:
            raise InputError(f"`{key}` takes a number up to {most}.")
    return Filters(**{"roi": roi, **given})  # type: ignore[arg-type]


def switch(key: str, value: object) -> bool:
    require_known(f"`{key}` value", word := str(value).lower(), ("true", "false", "yes", "no", "on", "off", "1", "0"))
    return word in ("true", "yes", "on", "1")


def _number(options: dict[str, Any], key: str) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 < (value := float(options[key])) < 1e9:
            return value
    raise InputError(f"`{key}` takes a number above 0 and below 10⁹, with no unit and a point for decimals.")


def _count(options: dict[str, Any], key: str) -> int:
    if (value := _number(options, key)) != math.floor(value):
        raise InputError(f"`{key}` takes a whole number.")
    return int(value)


def _integers(options: dict[str, Any], key: str, length: int, form: str) -> tuple[int, ...]:
    value = options[key]
    items = re.split(r"\s*[xX×, ]\s*", value.strip()) if isinstance(value, str) else value
    if not hasattr(items, "__len__") or len(items) != length or not all(str(each).isdecimal() for each in items):
        raise InputError(f"`{key}` takes {form}.")
    return tuple(int(each) for each in items)

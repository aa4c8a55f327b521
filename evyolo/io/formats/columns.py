"""Tables of events: which column is which, and which unit the times have."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from typing import Any

import numpy as np

from evyolo.errors import InputError
from evyolo.events import MAX_SIDE, Events
from evyolo.io.formats.decoder import Block, Decoder, ReadOptions, spread

MICROSECONDS_IN = {"s": 1_000_000, "ms": 1000, "us": 1, "ns": 0.001}
SAMPLED_ROWS = 1 << 16
_ROLES = {
    **dict.fromkeys(["t", "ts", "time", "times", "timestamp", "timestamps"], "t"),
    **dict.fromkeys(["x", "xs"], "x"),
    **dict.fromkeys(["y", "ys"], "y"),
    **dict.fromkeys(["p", "ps", "pol", "polarity", "polarities", "on"], "p"),
}
_UNIT_WORDS = {"sec": "s", "seconds": "s", "µs": "us", "μs": "us", "usec": "us"} | {
    unit: unit for unit in MICROSECONDS_IN
}
_LATEST_US = 2**62
_UNIX_NS = 1e17


def role_of(name: object) -> str | None:
    """t, x, y or p, for a column name such as `Timestamp (us)`."""
    return _ROLES.get(next(iter(_words(name)), ""))


def _words(name: object) -> list[str]:
    return re.findall(r"[^\W_]+", str(name).lower())


class Layout:
    """Turns a table's rows into events. What the names and the user leave open is inferred from a sample."""

    def __init__(self, sample: Mapping[Any, np.ndarray], options: ReadOptions, unit: str | None = None) -> None:
        self.inferred: tuple[str, ...] = ()
        if any(column.ndim != 1 or column.dtype.kind not in "biuf" for column in sample.values()):
            raise InputError("its columns must each hold one number a row.")
        self.keys = self._choose_columns(sample, options.columns)
        named_unit = next((_UNIT_WORDS[word] for word in _words(self.keys[0])[1:] if word in _UNIT_WORDS), None)
        t = sample[self.keys[0]]
        if not named_unit and role_of(self.keys[0]) and t.dtype.kind != "f" and t.max(initial=0) < _UNIX_NS:
            named_unit = "us"  # as every library that writes whole numbers under these names has it
        unit = unit or options.time_unit or named_unit or self._infer_unit(*(sample[key] for key in self.keys[:3]))
        self._microseconds = MICROSECONDS_IN[unit]

    def _choose_columns(self, sample: Mapping[Any, np.ndarray], given: Sequence[str] | None) -> list[Any]:
        keys = list(sample)
        roles = [role_of(key) for key in keys]
        if given and not set("txyp") <= set(roles):
            roles = [*given, *[None] * len(keys)][: len(keys)]
        if all(roles.count(role) == 1 for role in "txyp"):
            return [keys[roles.index(role)] for role in "txyp"]
        readings = _readings(list(sample.values())) if len(keys) == 4 and not given else []
        if len(readings) != 1:
            raise InputError(
                f"its {len(keys)} columns fit {len(readings) or 'no'} readings as events sorted by time. "
                "Give their order, as in `--columns x,y,t,p` or `columns: [x, y, t, p]`."
            )
        self.inferred += (f"the columns are {', '.join('txyp'[readings[0].index(i)] for i in range(4))}",)
        return [keys[index] for index in readings[0]]

    def _infer_unit(self, t: np.ndarray, x: np.ndarray, y: np.ndarray) -> str:
        unit = _time_unit(t[np.isfinite(t)], (float(x.max()) + 1) * (float(y.max()) + 1)) if len(t) else "us"
        if unit is None:
            raise InputError(
                f"its times, which start {', '.join(f'{each:.12g}' for each in np.unique(t)[:3])}, fit more than "
                "one unit. Give it, as in `--time-unit ms` or `time_unit: ms` (s, ms, us or ns)."
            )
        self.inferred += (f"the times are in {unit.replace('u', 'µ')}",)
        return unit

    def events(self, rows: Mapping[Any, np.ndarray]) -> Events:
        t, x, y, p = (rows[key] for key in self.keys)
        if not len(t) == len(x) == len(y) == len(p):
            raise InputError("its columns t, x, y and p differ in length.")
        if not len(t):
            return Events.empty(0, 0)
        t, p = np.ascontiguousarray(t), np.ascontiguousarray(p)
        if not -1 <= p.min() <= p.max() <= 1:
            raise InputError(f"its polarities run from {p.min()} to {p.max()}, but must be 0 and 1, or -1 and 1.")
        if not max(-float(t.min()), float(t.max())) * self._microseconds < _LATEST_US:
            raise InputError(f"its times run from {t.min()} to {t.max()}, which are no times.")
        if t.dtype.kind == "f":
            t = np.rint(np.multiply(t, self._microseconds, dtype=np.float64))
        elif self._microseconds != 1:
            t = t // 1000 if self._microseconds < 1 else t.astype(np.int64) * self._microseconds
        return Events(t.astype(np.int64), _coordinates(x), _coordinates(y), (p > 0).view(np.uint8), 0, 0)


def _coordinates(values: np.ndarray) -> np.ndarray:
    """As uint16. What does not fit, NaN included, lands outside every sensor."""
    values = np.ascontiguousarray(values)
    if not np.can_cast(values.dtype, np.uint16) and not 0 <= values.min() <= values.max() <= MAX_SIDE:
        values = np.where((values >= 0) & (values < MAX_SIDE), values.astype(np.float64), MAX_SIDE)
    return values.astype(np.uint16)


def _readings(columns: list[np.ndarray]) -> list[tuple[int, ...]]:
    """Each way to take four columns as t, x, y and p. Nothing in the numbers tells x from y, so x comes first."""
    values = [column.astype(np.float64) for column in columns]
    if not len(values[0]):
        return [(0, 1, 2, 3)]
    with np.errstate(invalid="ignore", over="ignore"):
        is_time = [(np.maximum.accumulate(each) - each).max() <= 0.05 * np.ptp(each) for each in values]
        is_place = [((each == np.floor(each)) & (abs(each) < MAX_SIDE)).mean() > 0.9 for each in values]
    is_polarity = [np.isin(each, (-1, 0, 1)).all() for each in values]
    return [
        (t, x, y, p)
        for t, x, y, p in permutations(range(4))
        if x < y and is_time[t] and is_place[x] and is_place[y] and is_polarity[p]
    ]


def _time_unit(times: np.ndarray, pixels: float) -> str | None:
    """The one unit that gives a recording which a camera could have made, or None."""
    t = times.astype(np.float64)
    if not len(t):
        return None
    if t.max() > _UNIX_NS:
        return "ns"
    span = np.ptp(t)

    def is_too_slow(seconds: float) -> bool:
        return seconds > 100 and len(t) / seconds < 500

    if (t == np.floor(t)).all():
        is_too_dense = len(t) > 1000 and span < 1e5 and len(t) > 200 * pixels * span / 1e6
        is_unix_ms = 1e12 < t.max() < 4e12
        return None if is_too_dense or is_unix_ms else "us"
    # A camera's clock ticks in whole µs, so times in ms have three decimals at most.
    rounding = 4000 * np.finfo(times.dtype).eps * abs(t).max()
    has_three_decimals = (abs(t * 1000 - np.rint(t * 1000)) <= max(rounding, 1e-6)).all()
    if has_three_decimals and is_too_slow(span) and not is_too_slow(span / 1000):
        return "ms"
    return "s" if not is_too_slow(span) and (not has_three_decimals or 1e9 < t.max() < 4e9) else None


def split_columns(table: np.ndarray) -> dict[Any, np.ndarray]:
    """A structured array by field name, or a plain one by column number."""
    if table.dtype.names and table.ndim == 1:
        return {name: table[name] for name in table.dtype.names}
    if table.ndim != 2 or not 4 <= table.shape[1] <= 16:
        raise InputError(f"it is shaped {table.shape}, where events need named fields or (N, 4), and frames 4 axes.")
    return dict(enumerate(table.T))


class TableDecoder(Decoder):
    """Events in arrays that can be sliced: one table, or one array a column."""

    def __init__(
        self, format: str, table: Any, options: ReadOptions, unit: str | None = None, offset_us: int = 0
    ) -> None:
        self.format, self._table, self._offset_us = format, table, offset_us
        arrays = list(table.values()) if isinstance(table, dict) else [table]
        self.expected_events = max(map(len, arrays))
        self._layout = Layout(self._rows(slice(0, SAMPLED_ROWS)), options, unit)
        self.inferred = self._layout.inferred

    def _rows(self, rows: slice, each: Callable[..., Any] = map) -> Mapping[Any, np.ndarray]:
        if not isinstance(self._table, dict):
            return split_columns(self._table[rows])
        return dict(zip(self._table, each(lambda column: np.asarray(column[rows]), self._table.values()), strict=True))

    def blocks(self, cursor: Any, size: int) -> Iterator[Block]:
        with ThreadPoolExecutor(2) as pool:
            # Columns are packed apart, so they unpack side by side.
            each = pool.map if self.expected_events > SAMPLED_ROWS else map
            yield from self._blocks(cursor or 0, size, each)

    def probes(self, size: int) -> list[Any]:
        return spread(self.expected_events, size)

    def _blocks(self, first: int, size: int, each: Callable[..., Any]) -> Iterator[Block]:
        for start in range(first, self.expected_events, size):
            events = self._layout.events(self._rows(slice(start, start + size), each))
            if self._offset_us:
                events.t[:] += self._offset_us
            yield Block(start, events)

    def close(self) -> None:
        for array in self._table.values() if isinstance(self._table, dict) else [self._table]:
            if hasattr(array, "close"):
                array.close()

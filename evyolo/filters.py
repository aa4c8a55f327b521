"""Dropping noise. Each filter looks back a fixed time, so a window is the same however the file is read."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from evyolo.compiled import kernel, unsigned
from evyolo.events import Events, Size

_FEWEST_HOT_EVENTS = 4


@dataclass(frozen=True)
class Filters:
    """Applied in this order. 0 and None turn one off."""

    roi: tuple[int, int, int, int] | None = None  # x, y, width and height in sensor pixels
    hot_pixel_hz: float = 0
    refractory_us: int = 0
    background_us: int = 0

    def __bool__(self) -> bool:
        return bool(self.roi or self.hot_pixel_hz or self.look_back_us)

    def __str__(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in vars(self).items() if value) or "no filters"

    @property
    def look_back_us(self) -> int:
        return self.refractory_us + self.background_us

    def rescaled(self, old: Size, new: Size) -> Filters:
        """For another sensor: the region covers the same share of it."""
        if self.roi is None:
            return self
        x, y, width, height = (round(value * new[i % 2] / old[i % 2]) for i, value in enumerate(self.roi))
        return replace(self, roi=(x, y, width, height))

    def __call__(self, events: Events, duration_us: int, history: int = 0) -> Events:
        """Filter events that span `duration_us`. The first `history` of them only inform the rest."""
        t, x, y, _ = events.columns
        keep = np.ones(len(events), np.bool_)
        if self.roi:
            _keep_inside(x, y, keep, self.roi)
        if self.hot_pixel_hz:
            most = max(self.hot_pixel_hz * duration_us / 1e6, _FEWEST_HOT_EVENTS - 1)
            _drop_hot(x, y, keep, _pixel_map(events, 0), most)
        if self.refractory_us and len(t):
            _drop_refractory(t, x, y, keep, _pixel_map(events, self.refractory_us), self.refractory_us)
        if self.background_us and len(t):
            _drop_lonely(t, x, y, keep, _pixel_map(events, self.background_us), self.background_us)
        keep[:history] = False
        kept = Events.empty(events.width, events.height, len(events))
        return kept[: _gather(*events.columns, keep, kept.columns)]


def _pixel_map(events: Events, period_us: int) -> np.ndarray:
    """Zeros, one a pixel with a border all round, wide enough for times since the first event."""
    span = int(events.t[-1] - events.t[0]) + period_us + 1 if len(events) else 0
    return np.zeros((events.height + 2, events.width + 2), np.int32 if span < 2**31 else np.int64)


@kernel
def _keep_inside(x: np.ndarray, y: np.ndarray, keep: np.ndarray, roi: tuple[int, int, int, int]) -> None:
    left, top, width, height = roi
    for i in range(len(keep)):
        keep[i] = (x[i] >= left) & (x[i] < left + width) & (y[i] >= top) & (y[i] < top + height)


@kernel
def _drop_hot(x: np.ndarray, y: np.ndarray, keep: np.ndarray, counts: np.ndarray, most: float) -> None:
    """A pixel is hot if it fires more than `most` times, and more than its 8 neighbours together, as no edge does."""
    height, width = counts.shape
    for i in range(len(keep)):
        keep[i] &= (x[i] < width - 2) & (y[i] < height - 2)
        if keep[i]:
            counts[unsigned(y[i] + 1), unsigned(x[i] + 1)] += 1
    for i in range(len(keep)):
        own = counts[unsigned(y[i] + 1), unsigned(x[i] + 1)] if keep[i] else 0
        if own > most:
            around = 0
            for row in range(3):
                for column in range(3):
                    around += counts[unsigned(y[i] + row), unsigned(x[i] + column)]
            keep[i] = 2 * own <= around


@kernel
def _drop_refractory(
    t: np.ndarray, x: np.ndarray, y: np.ndarray, keep: np.ndarray, last: np.ndarray, period: int
) -> None:
    """Keep an event that comes more than `period` after its pixel's last one, whether that was kept or not."""
    height, width = last.shape
    long_ago = t[0] - period - 1
    for i in range(len(keep)):
        if keep[i] and x[i] < width and y[i] < height:
            now = t[i] - long_ago
            keep[i] = now - last[y[i], x[i]] > period
            last[y[i], x[i]] = now


@kernel
def _drop_lonely(t: np.ndarray, x: np.ndarray, y: np.ndarray, keep: np.ndarray, last: np.ndarray, period: int) -> None:
    """Keep an event if one of its 8 neighbours fired less than `period` before it."""
    height, width = last.shape
    long_ago = t[0] - period - 1
    for i in range(len(keep)):
        if keep[i] and x[i] < width - 2 and y[i] < height - 2:
            left, top, now = unsigned(x[i]), unsigned(y[i]), t[i] - long_ago
            centre, right, middle, bottom = left + unsigned(1), left + unsigned(2), top + unsigned(1), top + unsigned(2)
            above = max(last[top, left], last[top, centre], last[top, right])
            below = max(last[bottom, left], last[bottom, centre], last[bottom, right])
            keep[i] = now - max(above, below, last[middle, left], last[middle, right]) < period
            last[middle, centre] = now


@kernel
def _gather(
    t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray, keep: np.ndarray, kept: tuple[np.ndarray, ...]
) -> int:
    kept_t, kept_x, kept_y, kept_p = kept
    count = 0
    for i in range(len(keep)):
        n = unsigned(count)
        kept_t[n], kept_x[n], kept_y[n], kept_p[n] = t[i], x[i], y[i], p[i]
        count += keep[i]
    return count

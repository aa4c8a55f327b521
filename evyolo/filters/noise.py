"""Filters that judge an event by its pixel and the 8 around it. Each clears entries of `keep`."""

import numpy as np

from evyolo.compiled import kernel, unsigned
from evyolo.events import Events

_FEWEST_HOT_EVENTS = 4


def drop_hot(events: Events, keep: np.ndarray, most: float) -> None:
    _drop_hot(events.x, events.y, keep, _pixel_map(events, 0), max(most, _FEWEST_HOT_EVENTS - 1))


def drop_refractory(events: Events, keep: np.ndarray, period_us: int) -> None:
    _drop_refractory(events.t, events.x, events.y, keep, _pixel_map(events, period_us), period_us)


def drop_lonely(events: Events, keep: np.ndarray, period_us: int) -> None:
    _drop_lonely(events.t, events.x, events.y, keep, _pixel_map(events, period_us), period_us)


def _pixel_map(events: Events, period_us: int) -> np.ndarray:
    """Zeros, one a pixel with a border all round, wide enough for times since the first event."""
    span = int(events.t[-1] - events.t[0]) + period_us + 1 if len(events) else 0
    return np.zeros((events.height + 2, events.width + 2), np.int32 if span < 2**31 else np.int64)


@kernel
def keep_inside(x: np.ndarray, y: np.ndarray, keep: np.ndarray, roi: tuple[int, int, int, int]) -> None:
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

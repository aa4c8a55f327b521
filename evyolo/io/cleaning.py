"""Making raw events sorted and inside the sensor, and counting what that takes."""

from collections import Counter

import numpy as np

from evyolo.compiled import kernel, unsigned
from evyolo.errors import InputError
from evyolo.events import Events, Size

MAX_STEP_BACK_US = 100_000
MAX_SILENCE_US = 3_600_000_000
BEFORE_ALL_US = -(2**62)


def clean(events: Events, sensor: Size, floor_us: int, dropped: Counter[str]) -> tuple[Events, Size]:
    """The events that follow the time `floor_us`, and how far they reach. Their times may change in place."""
    (width, height), given = sensor, len(events)
    reach_x, reach_y, steps_back = _inspect(events.t, events.x, events.y)
    if reach_x > width or reach_y > height:
        events = events[(events.x < width) & (events.y < height)]
        outside = given - len(events)
        if outside > max(len(events), 1000):
            raise InputError(
                f"most of its events lie outside a {width}×{height} sensor. The sensor size, the column order "
                "or the file's format is not what it is taken for."
            )
        dropped["events outside the sensor dropped"] += outside
        reach_x, reach_y, steps_back = _inspect(events.t, events.x, events.y)
    if len(events):
        start_us = int(events.t[0]) if floor_us == BEFORE_ALL_US else int(floor_us)
        if steps_back or events.t[0] < start_us:
            dropped["events stepped back in time, and were moved up to the time before"] += _hold_clock(
                events.t, start_us
            )
        _require_plausible_times(events.t, start_us)
    return events, (reach_x, reach_y)


@kernel
def _inspect(t: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[int, int, bool]:
    right = bottom = np.uint16(0)
    steps_back = False
    for i in range(len(t)):
        right, bottom = max(right, x[i]), max(bottom, y[i])
    for i in range(len(t) - 1):
        steps_back |= t[unsigned(i + 1)] < t[i]
    return int(right) + 1, int(bottom) + 1, steps_back


def _hold_clock(t: np.ndarray, floor_us: int) -> int:
    """Raise each late time to the latest before it, and count them. A camera's readout is late by microseconds."""
    moved, stopped = _raise_late_times(t, floor_us)
    if stopped < len(t):
        before = int(t[stopped - 1]) if stopped else floor_us
        raise InputError(
            f"time runs backwards, from {before:,} to {int(t[stopped]):,} µs. Sort the events by time, or split the "
            "file where its clock restarts. If neither fits, it is damaged or in another format."
        )
    return moved


@kernel
def _raise_late_times(t: np.ndarray, latest: int) -> tuple[int, int]:
    moved = 0
    for i in range(len(t)):
        if t[i] < latest:
            if t[i] < latest - MAX_STEP_BACK_US:
                return moved, i
            t[i], moved = latest, moved + 1
        latest = t[i]
    return moved, len(t)


def _require_plausible_times(t: np.ndarray, start_us: int) -> None:
    if start_us <= BEFORE_ALL_US or t[-1] >= -BEFORE_ALL_US:
        raise InputError(f"its times, from {start_us:,} to {t[-1]:,} µs, are no times. It is damaged.")
    if int(t[-1]) - start_us > MAX_SILENCE_US and (gap := np.diff(t, prepend=start_us).max()) > MAX_SILENCE_US:
        raise InputError(
            f"its clock jumps by {gap / 3.6e9:,.1f} hours, over the limit of 1 hour between events. "
            "Check the time unit, or split the file there."
        )

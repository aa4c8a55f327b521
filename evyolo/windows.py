"""Cutting time into windows: by duration, by event count, by an adapting count, or into equal parts."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evyolo.events import Events

MAX_WINDOWS = 50_000_000
_NEAR_ZERO_US = 1_000_000
_FEEDBACK_GAIN = 0.5


class Window(NamedTuple):
    """The events with start_us <= t < end_us. One cut by count skips the first `skip` of them, and takes `take`."""

    start_us: int
    end_us: int
    skip: int = 0
    take: int = -1


def origin(first_us: int, step_us: int) -> int:
    """Where the windows begin: at 0 or, on a clock that does not start near 0, at the first event's window."""
    return 0 if 0 <= first_us < _NEAR_ZERO_US else first_us // step_us * step_us


def by_duration(first_us: int, last_us: int, window_us: int, step_us: int) -> np.ndarray:
    """Rows of `Window` fields. Windows end at each multiple of the step, so the first ones may reach before 0."""
    ends = np.arange(origin(first_us, step_us), last_us + 1, step_us) + step_us
    return np.column_stack([ends - window_us, ends])


def equal_parts(first_us: int, last_us: int, parts: int) -> np.ndarray:
    span = last_us + 1 - first_us
    return np.array(list(pairwise(first_us + span * index // parts for index in range(parts + 1))))


def by_count(chunks: Iterable[Events], count: int, step: int) -> np.ndarray:
    """Window i starts at event i × step. The last window is the first that reaches the end, and may be short."""
    starts, skips, ends = [], [], []
    seen = equal_before = 0
    last_us = None
    for events in chunks:
        t = events.t
        firsts = np.arange(-seen % step, len(t), step)
        starts.append(t[firsts])
        skips.append(firsts - t.searchsorted(t[firsts]) + equal_before * (t[firsts] == last_us))
        lasts = np.arange(count - 1 - seen if seen < count else (count - 1 - seen) % step, len(t), step)
        ends.append(t[lasts] + 1)
        equal_before = len(t) - int(t.searchsorted(t[-1])) + equal_before * (t[-1] == last_us)
        seen, last_us = seen + len(t), int(t[-1])
    if last_us is None:
        return np.empty((0, 4), np.int64)
    total = max(0, -(-(seen - count) // step)) + 1
    columns = [np.concatenate(each)[:total] for each in (starts, [*ends, [last_us + 1]], skips)]
    return np.column_stack([*columns, np.full(total, count)])


def adaptive(chunks: Iterable[Events], first_us: int, last_us: int, target_us: int) -> np.ndarray:
    """Segments that end when their count reaches a threshold, and last from half to twice `target_us`.

    The first lasts the target. After each, the threshold moves half way to the count that would have.
    """
    stream, edges, threshold = Stream(chunks), [first_us], None
    while (start_us := edges[-1]) <= last_us:
        t = np.concatenate([each.t for each in stream.pieces(start_us, start_us + 2 * target_us, start_us)])
        if threshold is None:
            duration_us = target_us
        else:
            wanted = max(1, round(threshold))
            full_after_us = int(t[wanted - 1]) + 1 - start_us if wanted <= len(t) else 2 * target_us
            duration_us = max(full_after_us, target_us // 2)
        ideal = int(t.searchsorted(start_us + duration_us)) * target_us / duration_us
        threshold = ideal if threshold is None else threshold + _FEEDBACK_GAIN * (ideal - threshold)
        edges.append(min(start_us + duration_us, last_us + 1))
    return np.array(list(pairwise(edges)))


class Stream:
    """Chunks in time order, of which only those that a later window still needs are held."""

    def __init__(self, chunks: Iterable[Events]) -> None:
        self._chunks = iter(chunks)
        self._held: deque[Events] = deque()
        self._last_us = 0
        self.first_us = int(self._held[0].t[0]) if self._pull() else None

    def reaches(self, t_us: int) -> bool:
        """Whether any event lies at or after this time."""
        while self._last_us < t_us:
            if not self._pull():
                return False
        return True

    def pieces(self, start_us: int, end_us: int, keep_from_us: int) -> Iterator[Events]:
        """A window's events. A chunk is let go once used, while it is still in the processor's cache."""
        index = 0
        while index < len(self._held) or self._pull():
            events = self._held[index]
            last_us = events.t[-1]
            yield events.between(start_us, end_us)
            if last_us >= end_us:
                return
            if last_us < keep_from_us:
                self._held.popleft()
            else:
                index += 1

    def _pull(self) -> bool:
        if (events := next(self._chunks, None)) is None:
            return False
        self._held.append(events)
        self._last_us = int(events.t[-1])
        return True

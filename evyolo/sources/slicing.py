"""Cutting events into windows as they arrive. These are the windows that a file of the same events gives."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator

from evyolo.events import Events
from evyolo.windows import Window, origin

Cut = tuple[Window, list[Events]]  # with the pieces that `Encoding.encode` takes


class Slicer(ABC):
    """Holds only the events that a later window needs."""

    def __init__(self, look_back_us: int) -> None:
        self._held, self._look_back_us, self._last_us = deque[Events](), look_back_us, 0

    def add(self, events: Events) -> None:
        self._held.append(events)
        self._last_us = int(events.t[-1])

    @abstractmethod
    def closed(self, now_us: int) -> Iterator[Cut]:
        """The new windows that no event from this time on can change."""

    @abstractmethod
    def rest(self) -> Iterator[Cut]:
        """Those that are left when the stream has ended."""

    def _cut(self, window: Window, next_start_us: int) -> Cut:
        pieces = [each.between(window.start_us - self._look_back_us, window.end_us) for each in self._held]
        while self._held and self._held[0].t[-1] < next_start_us - self._look_back_us:
            self._held.popleft()
        return window, [each for each in pieces if len(each)]


class ByDuration(Slicer):
    def __init__(self, window_us: int, step_us: int, look_back_us: int) -> None:
        super().__init__(look_back_us)
        self._window_us, self._step_us = window_us, step_us
        self._end_us: int | None = None  # of the open window

    def closed(self, now_us: int) -> Iterator[Cut]:
        if self._end_us is None:
            self._end_us = origin(int(self._held[0].t[0]) if self._held else now_us, self._step_us) + self._step_us
        while (end_us := self._end_us) <= now_us:
            self._end_us += self._step_us
            yield self._cut(Window(end_us - self._window_us, end_us), self._end_us - self._window_us)

    def rest(self) -> Iterator[Cut]:
        return self.closed(self._last_us + self._step_us) if self._held else iter(())


class Clips(Slicer):
    """A classifier's windows start with the first event, and the last one ends with the last event."""

    def __init__(self, window_us: int, step_us: int) -> None:
        super().__init__(0)
        self._window_us, self._step_us = window_us, step_us
        self._start_us: int | None = None  # of the open window
        self._closed_until_us: int | None = None

    def closed(self, now_us: int) -> Iterator[Cut]:
        if self._start_us is None and self._held:
            self._start_us = int(self._held[0].t[0])
        while (start_us := self._start_us) is not None and start_us + self._window_us <= now_us:
            self._start_us, self._closed_until_us = start_us + self._step_us, start_us + self._window_us
            yield self._cut(Window(start_us, self._closed_until_us), start_us)

    def rest(self) -> Iterator[Cut]:
        end_us = self._last_us + 1
        if self._start_us is not None and self._closed_until_us is None:
            yield self._cut(Window(self._start_us, end_us), end_us)
        elif self._closed_until_us is not None and self._closed_until_us < end_us:
            yield self._cut(Window(end_us - self._window_us, end_us), end_us)


class ByCount(Slicer):
    def __init__(self, count: int, step: int, look_back_us: int) -> None:
        super().__init__(look_back_us)
        self._count, self._step = count, step
        self._open = 0  # the events from the open window's first on
        self._unseen = 0  # those of them that were in no window yet

    def add(self, events: Events) -> None:
        super().add(events)
        self._open, self._unseen = self._open + len(events), self._unseen + len(events)

    def closed(self, now_us: int) -> Iterator[Cut]:
        while self._open >= self._count:
            yield self._next()

    def rest(self) -> Iterator[Cut]:
        if self._unseen > 0:
            yield self._next()

    def _next(self) -> Cut:
        events = Events.concatenate(list(self._held))
        first = len(events) - self._open
        start_us, end_us = int(events.t[first]), int(events.t[min(first + self._count, len(events)) - 1]) + 1
        self._held = deque([events[events.t.searchsorted(start_us - self._look_back_us) :]])
        self._open, self._unseen = self._open - self._step, self._open - self._count
        return self._cut(Window(start_us, end_us, first - int(events.t.searchsorted(start_us)), self._count), start_us)

"""Windows that come as time passes."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from evyolo.encoding import Encoding, Frame
from evyolo.sources.base import Inputs
from evyolo.sources.packets import Closed

# The windows that a packet closed, and the time on `perf_counter` at which it came.
Arrivals = Generator[tuple[list[Closed], float], None, None]
_BACKLOG = 16
_POLL_S = 0.1


class Live(Inputs):
    """Gives every window, and reads no packet before the last window has been used."""

    is_live = True

    def __init__(self, name: str, encoding: Encoding, windows: Iterable[Closed]) -> None:
        self.path, self.encoding, self._windows = Path(name), encoding, windows
        self._memory = encoding.new_memory() if encoding.memory_us else None

    def inputs(self, wanted: Iterable[int] | None = None) -> Iterator[tuple[Frame, np.ndarray]]:
        for index, (closed, is_wanted) in enumerate(self._turns()):
            if is_wanted or self._memory:
                frame = closed()
                data = self._memory(index, frame.data) if self._memory else frame.data
            if is_wanted:
                yield frame, data

    def _turns(self) -> Iterator[tuple[Closed, bool]]:
        return ((closed, True) for closed in self._windows)


class RealTime(Live):
    """Reads on its own thread, and gives the newest window. The last few that it skips still enter the memory."""

    def __init__(self, name: str, encoding: Encoding, arrivals: Arrivals) -> None:
        super().__init__(name, encoding, ())
        self.is_stopped = False
        self._arrivals, self._backlog = arrivals, deque[tuple[int, Closed, float]](maxlen=_BACKLOG)
        self._has_news, self._has_ended, self._arrived_at = threading.Event(), False, 0.0
        self._failure: Exception | None = None

    @property
    def delay_ms(self) -> float:
        """Since the packet that closed the current window."""
        return 1000 * (time.perf_counter() - self._arrived_at)

    def _turns(self) -> Iterator[tuple[Closed, bool]]:
        reader, given = threading.Thread(target=self._read, daemon=True), 0
        reader.start()
        try:
            while not self.is_stopped and not (self._has_ended and not self._backlog):
                self._has_news.wait(_POLL_S)
                self._has_news.clear()
                if waiting := [self._backlog.popleft() for _ in range(len(self._backlog))]:
                    index, newest, self._arrived_at = waiting.pop()
                    self.skipped, given = index - given, given + 1
                    yield from ((closed, False) for _, closed, _ in waiting)
                    yield newest, True
        finally:
            self.is_stopped = True
            reader.join(20 * _POLL_S)
        if self._failure:
            raise self._failure

    def _read(self) -> None:
        index = 0
        try:
            with closing(self._arrivals):
                for windows, arrived_at in self._arrivals:
                    if windows:
                        self._backlog.extend([(index + n, each, arrived_at) for n, each in enumerate(windows)])
                        index += len(windows)
                        self._has_news.set()
                    if self.is_stopped:
                        break
        except Exception as error:
            self._failure = error
        finally:
            self._has_ended = True
            self._has_news.set()

"""`EventYOLO.stream`: events in as they arrive, results out as windows close."""

from collections import deque
from typing import Any

from evyolo.errors import InputError
from evyolo.events import Size
from evyolo.inference.inputs import STREAM, Run
from evyolo.sources.live import Live
from evyolo.sources.packets import Closed, sensor_of
from evyolo.yolo.predictor import EventResults, results_of


class Stream:
    """Every window gets a result, the same as from a file of these events."""

    def __init__(self, run: Run) -> None:
        self._run, self._is_new, self._has_ended = run, True, False
        self._start(None)

    def _start(self, sensor: Size | None) -> None:
        self._cutter, self._waiting = self._run.cutter(STREAM, sensor), deque[Closed]()
        self._results = results_of(self._run, [Live(STREAM, self._cutter.encoding, iter(self._waiting.popleft, None))])

    def push(self, packet: Any, now_us: int | None = None) -> list[EventResults]:
        """The results of the windows that this packet closes. It is `Events`, a structured array or a dict of columns.

        A window closes with the first event past its end or, in a silence, when `now_us` reaches its end.
        """
        if self._has_ended:
            raise InputError("this stream has finished. Start another with model.stream().")
        if self._is_new and sensor_of(packet) not in (None, self._cutter.encoding.sensor):
            self._start(sensor_of(packet))
        self._is_new = False
        return self._judge(self._cutter.push(packet, now_us))

    def finish(self) -> list[EventResults]:
        """The result of the last, unfinished window."""
        had_ended, self._has_ended = self._has_ended, True
        return [] if had_ended else self._judge(self._cutter.finish())

    def _judge(self, windows: list[Closed]) -> list[EventResults]:
        self._waiting += windows
        return [next(self._results) for _ in windows]

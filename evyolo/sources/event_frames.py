"""Frames made from a recording's events."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from evyolo import windows
from evyolo.encoding import UNKNOWN, Encoding, Frame
from evyolo.errors import InputError, blame
from evyolo.io.layouts import is_pedro_sample
from evyolo.io.recording import Recording
from evyolo.sources.base import Frames
from evyolo.windows import Stream, Window


def require_for_events(encoding: Encoding, name: str) -> None:
    if encoding.representation == UNKNOWN:
        raise InputError(
            f"{name} holds events, but the model was trained on tensors that do not say how they were "
            "made from events. Give it tensor files like those, or train on the recordings themselves."
        )


class EventFrames(Frames):
    def __init__(self, recording: Recording, encoding: Encoding) -> None:
        require_for_events(encoding, recording.name)
        recording.assume_sensor(encoding.sensor)
        self.path, self.recording = Path(recording.name), recording
        self.encoding = encoding.for_sensor(recording.sensor)
        self._is_one_window = bool(encoding.window_us) and is_pedro_sample(self.path)

    @cached_property
    def _windows(self) -> np.ndarray:
        """Rows of `Window` fields."""
        encoding, recording = self.encoding, self.recording
        if not encoding.period_us:
            first_us, last_us, count = recording.survey.first_us, recording.survey.last_us, recording.survey.events
        else:
            first_us, last_us = recording.span or (0, 0)
            count = recording.span is not None
        if count and self._is_one_window:
            return np.array([[last_us + 1 - encoding.window_us, last_us + 1]])
        with blame(recording.name):
            return encoding.cut(first_us, last_us, count, recording.chunks)

    @cached_property
    def bounds(self) -> np.ndarray:
        bounds = self._windows[:, :2].copy()
        # A window cut by count also stands for the silence before its first event.
        bounds[1:, 0] = np.minimum(bounds[1:, 0], bounds[:-1, 1])
        return bounds

    def earlier(self, by_us: int) -> Frames:
        """The same number of windows, by index only, each of which ends so much earlier."""
        moved = copy(self)
        moved._windows, moved.bounds = self._windows - by_us, self.bounds - by_us
        return moved

    def __getitem__(self, index: int) -> Frame:
        return self._encode(Window(*self._windows[index].tolist()))

    def at(self, t_us: int) -> Frame:
        """With windows of one duration, the one that ends at this very time."""
        return (
            self._encode(Window(t_us - self.encoding.window_us, t_us)) if self.encoding.period_us else super().at(t_us)
        )

    def _encode(self, window: Window) -> Frame:
        pieces = self.recording.pieces(window.start_us - self.encoding.filters.look_back_us, window.end_us)
        return self.encoding.encode(pieces, window)

    def __iter__(self) -> Iterator[Frame]:
        # Windows that the events decide take a pass of their own, which ends before the stream starts reading ahead.
        if (self._is_one_window or not self.encoding.period_us) and not len(self):
            return
        stream, look_back_us = Stream(self.recording.chunks()), self.encoding.filters.look_back_us
        for window, next_start_us in self._as_they_come(stream):
            pieces = stream.pieces(window.start_us - look_back_us, window.end_us, next_start_us - look_back_us)
            yield self.encoding.encode(pieces, window)

    def _as_they_come(self, stream: Stream) -> Iterator[tuple[Window, int]]:
        """Each window, with the next one's start. Windows by duration need no pass over the file beforehand."""
        window_us, step_us = self.encoding.window_us, self.encoding.period_us
        if not step_us or self._is_one_window:
            for index, row in enumerate(self._windows):
                yield Window(*row.tolist()), self._windows[min(index + 1, len(self) - 1), 0]
        elif stream.first_us is not None:
            for end_us in count(windows.origin(stream.first_us, step_us) + step_us, step_us):
                if not stream.reaches(end_us - step_us):
                    return
                yield Window(end_us - window_us, end_us), end_us + step_us - window_us

    def close(self) -> None:
        self.recording.close()

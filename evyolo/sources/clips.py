"""A stretch of a file as a classifier's input: a fixed number of frames, stacked to (steps × C, H, W)."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evyolo.encoding import Encoding
from evyolo.errors import InputError, blame
from evyolo.events import Events
from evyolo.planes import fit, resample_time
from evyolo.sources.base import Frames
from evyolo.sources.event_frames import EventFrames
from evyolo.windows import Stream, Window

Span = tuple[int, int]  # start_us <= t < end_us
_MAX_CLIP_BYTES = 2 << 30


class Clip(ABC):
    """What a stretch of time holds, in memory, without the silence at its ends."""

    start_us: int
    end_us: int
    nbytes: int

    @abstractmethod
    def frames(self, encoding: Encoding, trim: tuple[float, float]) -> np.ndarray:
        """(N, C, H, W), without the shares `trim` of its start and end."""


class EventClip(Clip):
    def __init__(self, events: Events) -> None:
        self._events, self.start_us, self.end_us = events, int(events.t[0]), int(events.t[-1]) + 1
        self.nbytes = sum(column.nbytes for column in events.columns)

    def frames(self, encoding: Encoding, trim: tuple[float, float]) -> np.ndarray:
        start, end = (int(share * (self.end_us - self.start_us)) for share in trim)
        events = self._events.between(self.start_us + start, self.end_us - end) or self._events
        encoding, first_us = encoding.for_sensor((events.width, events.height)), int(events.t[0])
        rows = encoding.cut(first_us, int(events.t[-1]), len(events), lambda: [events]).tolist()
        windows, look_back_us = [Window(*row) for row in rows if row[1] > first_us], encoding.filters.look_back_us
        _require_within_limit(len(windows) * encoding.channels * encoding.size[0] * encoding.size[1])
        return np.stack(
            [
                encoding.encode([events.between(each.start_us - look_back_us, each.end_us)], each).data
                for each in windows
            ]
        )


class TensorClip(Clip):
    def __init__(self, data: np.ndarray, span: Span) -> None:
        self._data, (self.start_us, self.end_us), self.nbytes = data, span, data.nbytes

    def frames(self, encoding: Encoding, trim: tuple[float, float]) -> np.ndarray:
        start, end = (int(share * len(self._data)) for share in trim)
        return self._data[start : len(self._data) - end]


@dataclass(frozen=True)
class ClipEncoding:
    """A frame encoding, and the number of steps that a clip's frames are averaged or stretched to."""

    encoding: Encoding
    steps: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.steps * self.encoding.channels, *self.encoding.size[::-1]

    def encode(self, clip: Clip | None, trim: tuple[float, float] = (0, 0)) -> np.ndarray:
        if clip is None:
            return np.zeros(self.shape, np.uint8)
        data = resample_time(clip.frames(self.encoding, trim), self.steps)
        return fit(data.reshape(-1, *data.shape[2:]), self.encoding.size)

    def describe(self) -> str:
        is_as_cut = self.encoding.parts == self.steps and not self.encoding.adaptive
        return self.encoding.describe() + ("" if is_as_cut else f", in {self.steps} steps")


def span_of(frames: Frames) -> Span | None:
    """All the time that the file covers, or None if it holds no events."""
    if not isinstance(frames, EventFrames):
        return int(frames.bounds[0, 0]), int(frames.bounds[-1, 1])
    survey = frames.recording.survey
    return (survey.first_us, survey.last_us + 1) if survey.events else None


def read_clip(frames: Frames, span: Span | None = None) -> Clip | None:
    """The whole file, or a stretch of it. None if that is silent."""
    with blame(frames.path):
        if not isinstance(frames, EventFrames):
            return _tensor_clip(frames, span)
        events = frames.recording.read() if span is None else frames.recording.between(*span)
    # A copy lets go of the decoded blocks around the clip.
    return EventClip(events if span is None else events.copy()) if len(events) else None


def slide(frames: Frames, whole: Span, window_us: int, step_us: int) -> Iterator[tuple[Span, Clip | None]]:
    """Windows that lie within `whole`, the last ending where it does."""
    starts = range(whole[0], max(whole[1] - window_us, whole[0]) + step_us, step_us)
    spans = ((at, at + window_us) for at in (min(start, max(whole[1] - window_us, whole[0])) for start in starts))
    if not isinstance(frames, EventFrames):
        yield from ((span, read_clip(frames, span)) for span in spans)
        return
    stream = Stream(frames.recording.chunks())
    for start_us, end_us in spans:
        pieces = [each for each in stream.pieces(start_us, end_us, start_us) if len(each)]
        yield (start_us, end_us), EventClip(Events.concatenate(pieces)) if pieces else None


def _tensor_clip(frames: Frames, span: Span | None) -> TensorClip | None:
    """The frames whose middles lie in the span."""
    first, end = (0, len(frames)) if span is None else frames.bounds.mean(axis=1).searchsorted(span).tolist()
    _require_within_limit((end - first) * frames.encoding.channels * frames.encoding.size[0] * frames.encoding.size[1])
    data = [frames[index].data for index in range(first, end)]
    active = [index for index, each in enumerate(data) if each.any()]
    if not active:
        return None
    start, stop = (active[0], active[-1]) if frames.encoding.period_us else (0, len(data) - 1)
    return TensorClip(
        np.stack(data[start : stop + 1]), (frames.bounds[first + start, 0], frames.bounds[first + stop, 1])
    )


def _require_within_limit(size: int) -> None:
    if size > _MAX_CLIP_BYTES:
        raise InputError("a clip's frames are over the limit of 2 GB. Cut it shorter, or use longer windows.")

"""Other ways to see the training frames. With one way only, a detector learns a small data set by heart."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np

from evyolo.data.config import DataConfig
from evyolo.data.index import LabelledRecording, match_labels, put_on_sensor
from evyolo.sources.event_frames import EventFrames

_MEMORY_SHARES = (1, 0.1, 0.25, 0.05, 0.5)  # a memory is short at a stream's start
_MOST_SHIFTS = 5
_FRAMES_THAT_NEED_NO_SHIFT = 50_000
_MARGIN_US = 500  # keeps a label whose time was rounded up in the window that is meant to end at it


@dataclass(frozen=True)
class View:
    recordings: list[LabelledRecording]
    memory_share: float = 1

    @cached_property
    def rows(self) -> np.ndarray:
        """For each labelled frame, its recording's number and its position there."""
        counts = [len(each.times) for each in self.recordings]
        return np.column_stack([np.repeat(np.arange(len(counts)), counts), np.concatenate([*map(np.arange, counts)])])


def training_views(config: DataConfig, recordings: list[LabelledRecording]) -> list[View]:
    """The first is as prediction sees them. The others have less memory, and windows that end at other labels."""
    shares = _MEMORY_SHARES if recordings[0].frames.encoding.memory_us else (1,)
    grids = [recordings, *(_earlier(config, recordings, shift_us) for shift_us in _shifts(recordings))]
    pairs = zip(range(max(len(grids), len(shares))), cycle(grids), cycle(shares))
    return [view for _, grid, share in pairs if len((view := View(grid, share)).rows)]


def _shifts(recordings: list[LabelledRecording]) -> list[int]:
    """Where events are labelled several times a window, some whole numbers of label steps."""
    period_us, spacing_us = recordings[0].frames.encoding.period_us, max(each.spacing_us for each in recordings)
    are_events = all(isinstance(each.frames, EventFrames) for each in recordings)
    if not are_events or not spacing_us or len(View(recordings).rows) > _FRAMES_THAT_NEED_NO_SHIFT:
        return []
    labels = int((period_us + _MARGIN_US) // spacing_us)
    count = min(labels, _MOST_SHIFTS)
    return [round(spacing_us * (labels * step // count)) - _MARGIN_US for step in range(1, count)]


def _earlier(config: DataConfig, recordings: list[LabelledRecording], shift_us: int) -> list[LabelledRecording]:
    frames = [each.frames.earlier(shift_us) for each in recordings if isinstance(each.frames, EventFrames)]
    moved = [match_labels(config, "train", each, Counter()) for each in frames]
    put_on_sensor(config, moved, Counter())
    return moved

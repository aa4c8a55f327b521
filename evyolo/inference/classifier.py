"""Clips in, probabilities out; and long recordings in, a timeline out."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

import numpy as np

from evyolo.encoding import Frame
from evyolo.errors import InputError, require_fraction
from evyolo.events import Size
from evyolo.inference.card import ClassifierCard
from evyolo.inference.engine import Engine
from evyolo.io.intervals import Interval
from evyolo.sources.base import Frames, Inputs
from evyolo.sources.clips import Span, read_clip, slide, span_of
from evyolo.sources.packets import ClipWindows
from evyolo.windows import MAX_WINDOWS

Owner = TypeVar("Owner")
_LONGEST_CLIP = 1.25  # times the longest in training; a longer file is a recording to slide over
_STEPS_A_WINDOW = 8
_QUIET = 0.25  # times the least activity in training; a window below it shows no gesture


@dataclass(frozen=True)
class Verdict:
    frame: Frame  # the network's input
    probabilities: np.ndarray
    spike_rates: np.ndarray  # of each spiking layer, if there are any


@dataclass(frozen=True)
class Sliding:
    """How to go over a long recording. By default the window is as long as a typical training clip."""

    window_ms: float | None = None
    step_ms: float | None = None
    conf: float = 0.25

    def __post_init__(self) -> None:
        for name, value in (("window_ms", self.window_ms), ("step_ms", self.step_ms)):
            if value is not None and not (isinstance(value, int | float) and 0.001 <= value < 1e9):
                raise InputError(f"{name} must be a number above 0, not {value}.")
        require_fraction("conf", self.conf)


def probabilities_of(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


@dataclass(frozen=True)
class Classifier:
    """A trained network. `val`, `predict`, live streams and the video all take their probabilities from here."""

    card: ClassifierCard
    engine_for: Callable[[Size, bool], Engine]  # by input size, and whether it is for a live stream

    def engine(self, live: bool = False) -> Engine:
        return self.engine_for(self.card.encoding.size, live)

    def __call__(self, recordings: Sequence[Inputs], sliding: Sliding) -> Iterator[tuple[Inputs, Verdict]]:
        """The files share one stream, so that a folder of short clips keeps every core busy."""
        clips = ((frames, each) for frames in recordings for each in self.inputs(frames, sliding))
        return self.judge(clips, any(each.is_live for each in recordings))

    def judge(self, clips: Iterable[tuple[Owner, Frame]], live: bool = False) -> Iterator[tuple[Owner, Verdict]]:
        for (owner, frame), (logits, *rates) in self.engine(live)(clips, lambda pair: pair[1].data):
            yield owner, Verdict(frame, probabilities_of(logits), rates[0] if rates else np.zeros(0))

    def inputs(self, frames: Inputs, sliding: Sliding) -> Iterator[Frame]:
        """One for a clip, and one a step for a longer recording."""
        if not isinstance(frames, Frames):
            yield from (frame for frame, _ in frames.inputs())
            return
        if (whole := span_of(frames)) is None:
            raise InputError(f"{frames.path} holds no events, so there is nothing to classify. Leave it out.")
        (_, window_us, step_us), duration_us = self.windows(sliding), whole[1] - whole[0]
        if not (sliding.window_ms or sliding.step_ms) and duration_us <= _LONGEST_CLIP * self.card.longest_us:
            window_us = step_us = duration_us
        if duration_us // step_us > MAX_WINDOWS:
            raise InputError(f"{frames.path} would give over {MAX_WINDOWS:,} windows. Use a longer step_ms.")
        is_clip = window_us >= duration_us
        clips = [(whole, read_clip(frames, whole))] if is_clip else slide(frames, whole, window_us, step_us)
        for (start_us, end_us), clip in clips:
            yield Frame(end_us, self.card.clips.encode(clip), start_us)
        frames.close()

    def windows(self, sliding: Sliding) -> ClipWindows:
        window_us = round(1000 * sliding.window_ms) if sliding.window_ms else self.card.typical_us
        step_us = round(1000 * sliding.step_ms) if sliding.step_ms else max(1, window_us // _STEPS_A_WINDOW)
        return ClipWindows(self.card.clips, window_us, step_us)

    def is_active(self, verdict: Verdict) -> bool:
        return bool(verdict.frame.data.mean() >= _QUIET * self.card.least_activity)

    def timeline(self, verdicts: Iterable[Verdict], conf: float) -> list[Interval]:
        """Runs of one class. Quiet stretches and unsure ones have none."""

        def class_of(moment: tuple[Span, np.ndarray]) -> int:
            best = int(moment[1].argmax())
            return best if moment[1][best] >= max(conf, 1e-6) else -1

        intervals = []
        for class_id, run in groupby(self._moments(verdicts), class_of):
            rows = np.array([(*span, probabilities[class_id]) for span, probabilities in run], object)
            if class_id >= 0:
                intervals.append(Interval(self.card.names[class_id], rows[0, 0], rows[-1, 1], float(rows[:, 2].mean())))
        return intervals

    def _moments(self, verdicts: Iterable[Verdict]) -> Iterator[tuple[Span, np.ndarray]]:
        """Each stretch between two windows' edges, with the mean probabilities of the windows that cover it.

        A window counts for more where it is surer, as one that straddles two gestures is not.
        """
        covering: deque[tuple[int, np.ndarray]] = deque()
        now_us = 0

        def advance(until_us: float) -> Iterator[tuple[Span, np.ndarray]]:
            nonlocal now_us
            while covering and now_us < until_us:
                end_us, votes = int(min(covering[0][0], until_us)), np.array([each for _, each in covering])
                is_active = votes.any(axis=1).all()
                yield (now_us, end_us), np.average(votes, 0, votes.max(axis=1) ** 2) if is_active else 0 * votes[0]
                now_us = end_us
                if covering[0][0] == end_us:
                    covering.popleft()

        for verdict in verdicts:
            yield from advance(verdict.frame.start_us)
            now_us = verdict.frame.start_us
            covering.append((verdict.frame.t, verdict.probabilities * self.is_active(verdict)))
        yield from advance(np.inf)

"""Clips in, probabilities out; and long recordings in, a timeline out."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import numpy as np

from evyolo.encoding import Frame
from evyolo.errors import InputError, require_fraction
from evyolo.events import Size
from evyolo.inference.card import ClassifierCard
from evyolo.inference.engine import Engine, paired
from evyolo.io.intervals import Interval
from evyolo.sources.base import Frames
from evyolo.sources.clips import Span, read_clip, slide, span_of
from evyolo.windows import MAX_WINDOWS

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


class Classifier:
    """A trained network. `val`, `predict` and the video all take their probabilities from here."""

    def __init__(self, card: ClassifierCard, make_engine: Callable[[Size], Engine]) -> None:
        self.card, self._engine_for = card, cache(make_engine)

    @property
    def engine(self) -> Engine:
        return self._engine_for(self.card.encoding.size)

    def __call__(self, clips: Iterable[Frame]) -> Iterator[Verdict]:
        for frame, (logits, *rates) in paired(self.engine, clips, lambda frame: frame.data):
            weights = np.exp(logits - logits.max())
            yield Verdict(frame, weights / weights.sum(), rates[0] if rates else np.zeros(0))

    def inputs(self, frames: Frames, sliding: Sliding) -> Iterator[Frame]:
        """One for a clip, and one a step for a longer recording."""
        if (whole := span_of(frames)) is None:
            raise InputError(f"{frames.path} holds no events, so there is nothing to classify. Leave it out.")
        window_us, step_us = self.window_and_step_us(whole, sliding)
        if (whole[1] - whole[0]) // step_us > MAX_WINDOWS:
            raise InputError(f"{frames.path} would give over {MAX_WINDOWS:,} windows. Use a longer step_ms.")
        is_clip = window_us >= whole[1] - whole[0]
        clips = [(whole, read_clip(frames, whole))] if is_clip else slide(frames, whole, window_us, step_us)
        for (start_us, end_us), clip in clips:
            yield Frame(end_us, self.card.clips.encode(clip), start_us)
        frames.close()

    def window_and_step_us(self, whole: Span, sliding: Sliding) -> tuple[int, int]:
        duration_us, is_asked = whole[1] - whole[0], sliding.window_ms or sliding.step_ms
        if not is_asked and duration_us <= _LONGEST_CLIP * self.card.longest_us:
            return duration_us, duration_us
        window_us = round(1000 * sliding.window_ms) if sliding.window_ms else self.card.typical_us
        return window_us, round(1000 * sliding.step_ms) if sliding.step_ms else max(1, window_us // _STEPS_A_WINDOW)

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
            is_active = verdict.frame.data.mean() >= _QUIET * self.card.least_activity
            now_us = verdict.frame.start_us
            covering.append((verdict.frame.t, verdict.probabilities * is_active))
        yield from advance(np.inf)

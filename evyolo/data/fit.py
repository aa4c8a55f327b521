"""Whether labels lie on the events, or would lie better at another time or scale.

A box fits where events are denser just inside its edge than just outside. That contrast runs from -1 to 1.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from evyolo.data.index import LabelledRecording
from evyolo.events import Size
from evyolo.sampling import evenly

Array = np.ndarray
_OFFSETS = np.array([-20, -10, -5, -3, -2, -1, 0, 1, 2, 3, 5, 10, 20])  # in frames
_NOW = _OFFSETS.tolist().index(0)
_BAND = 0.08  # of a box's side
_FEWEST_BOXES = 8
_SURE = 3.5  # standard errors
_ON_AN_OBJECT, _CLEARLY_BETTER = 0.2, 0.2  # in contrast
# A box drawn on a frame fits that frame best. One that is true at the frame's end fits it and the next alike.
_EXPECTED_PEAK = (-0.35, 0.8)


def _scaled(factor: float) -> Callable[[Array, Size], Array]:
    return lambda corners, _: corners * factor


_MENDS: dict[str, Callable[[Array, Size], Array]] = {
    **{
        f"multiplied by {each:.3g}": _scaled(each)
        for each in (1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 4 / 3, 3 / 2, 2, 3, 4)
    },
    "with x and y as their centre": lambda corners, _: corners - np.tile(corners[:, 2:] - corners[:, :2], 2) / 2,
    "mirrored left to right": lambda corners, size: corners[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [size[0], 0] * 2,
    "mirrored top to bottom": lambda corners, size: corners[:, [0, 3, 2, 1]] * [1, -1, 1, -1] + [0, size[1]] * 2,
}


@dataclass(frozen=True)
class Fit:
    """A row for each sampled box. NaN where the recording has no such frame."""

    by_offset: Array
    by_mend: Array
    is_silent: Array
    period_ms: float

    @classmethod
    def of(cls, recording: LabelledRecording, samples: int) -> Fit:
        frames, scale = recording.frames, recording.frames.encoding.scale
        chosen = recording.some_with_boxes(samples)
        own_frame = np.repeat([index for index, _ in chosen], [len(boxes) for _, boxes in chosen]).astype(int)
        corners = np.concatenate([np.zeros((0, 4)), *(boxes.xyxy / scale for _, boxes in chosen)])
        by_offset, by_mend = np.full((len(corners), len(_OFFSETS)), np.nan), np.zeros((len(corners), len(_MENDS)))
        is_silent, wanted = np.zeros(len(corners), bool), own_frame[:, None] + _OFFSETS
        for index in np.unique(wanted[(wanted >= 0) & (wanted < len(frames))]).tolist():
            sums = cv2.integral(frames[index].data.sum(axis=0, dtype=np.float32), sdepth=cv2.CV_64F)
            rows, columns = np.nonzero(wanted == index)
            by_offset[rows, columns] = _contrast(sums, corners[rows])
            if len(rows := rows[columns == _NOW]):
                mended = np.concatenate([mend(corners[rows], frames.encoding.size) for mend in _MENDS.values()])
                by_mend[rows] = _contrast(sums, mended).reshape(len(_MENDS), -1).T
                is_silent[rows] = _sum_and_area(sums, corners[rows])[0] == 0
        frames.close()
        return cls(
            by_offset,
            by_mend,
            is_silent,
            float(np.median(np.diff(frames.bounds[:, 1], prepend=frames.start_us))) / 1000,
        )

    @classmethod
    def pooled(cls, parts: Sequence[Fit]) -> Fit:
        arrays = (
            np.concatenate([getattr(each, name) for each in parts]) for name in ("by_offset", "by_mend", "is_silent")
        )
        return cls(next(arrays), next(arrays), next(arrays), parts[0].period_ms)

    def fault(self) -> str | None:
        """What would put the boxes on the events, if anything surely would."""
        now = self.by_offset[:, _NOW, None]
        gain_by_offset, gain_by_mend = (
            _sure_gains(each - now) * (_sure_gains(each) > _ON_AN_OBJECT) for each in (self.by_offset, self.by_mend)
        )
        if gain_by_mend.max() > max(_CLEARLY_BETTER, gain_by_offset.max()):
            return f"the labels look wrong in scale or place: they fit far better {list(_MENDS)[gain_by_mend.argmax()]}"
        before, after = (self.by_offset[:, _NOW + step, None] for step in (-1, 1))
        leans_back = _sure_gains(before - after).any() and _sure_gains(before).max() > _ON_AN_OBJECT
        if (gain_by_offset.any() or leans_back) and not _EXPECTED_PEAK[0] <= (peak := self._peak()) <= _EXPECTED_PEAK[
            1
        ]:
            frames = max(1, round(abs(peak - 0.25)))
            return (
                f"the labels look shifted in time: they fit the events of about {frames} frame{'s' * (frames > 1)} "
                f"({frames * self.period_ms:g} ms) {'later' if peak > 0 else 'earlier'}. Check their clock, and "
                "whether their frames count from 0 or 1"
            )
        return None

    def _peak(self) -> float:
        """The offset that fits best, between frames too."""
        gains = np.ma.masked_invalid(self.by_offset - self.by_offset[:, _NOW, None])
        means = np.where(gains.count(axis=0) >= _FEWEST_BOXES, gains.mean(axis=0).filled(0), -np.inf)
        best = int(means.argmax())
        if abs(_OFFSETS[best]) > 1 or not np.isfinite(means[best - 1 : best + 2]).all():
            return float(_OFFSETS[best])
        before, top, after = means[best - 1 : best + 2]
        return float(_OFFSETS[best] + (after - before) / (2 * (2 * top - before - after) + 1e-12))


def _sure_gains(gains: Array) -> Array:
    """Each column's mean, or 0 where chance could explain it."""
    known = np.ma.masked_invalid(gains)
    count, mean = known.count(axis=0), known.mean(axis=0).filled(0)
    return mean * (
        (count >= _FEWEST_BOXES) & (mean * np.sqrt(count) > _SURE * known.std(axis=0, ddof=1).filled(np.inf))
    )


def _contrast(sums: Array, corners: Array) -> Array:
    outwards = np.tile(_BAND * (corners[:, 2:] - corners[:, :2]), 2) * [-1, -1, 1, 1]
    events, areas = np.diff([_sum_and_area(sums, corners + step * outwards) for step in (-1, 0, 1)], axis=0).swapaxes(
        0, 1
    )
    inside, outside = events / areas.clip(1)
    # The frame's own density keeps a few stray events from counting as much as an object.
    return (inside - outside) / (inside + outside + sums[-1, -1] / sums.size + 1e-9)


def _sum_and_area(sums: Array, corners: Array) -> tuple[Array, Array]:
    left, top, right, bottom = corners.round().clip(0, [sums.shape[1] - 1, sums.shape[0] - 1] * 2).astype(int).T
    return sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left], (right - left) * (
        bottom - top
    )


def misfits(recordings: Sequence[LabelledRecording], most: int, samples: int) -> tuple[list[str], Fit]:
    """Messages on `most` of the recordings or, where each alone has too few boxes to tell, on all together."""
    chosen = evenly(recordings, most)
    fits = [Fit.of(each, samples) for each in chosen]
    faults = defaultdict(list)
    for recording, fit in zip(chosen, fits, strict=True):
        faults[fit.fault()].append(recording.frames.path)
    pooled = Fit.pooled(fits)
    if faults.keys() == {None}:
        faults = {pooled.fault(): faults[None]}  # type: ignore[assignment]
    more = {fault: f" and {len(paths) - 1} more" * (len(paths) > 1) for fault, paths in faults.items()}
    return [f"{paths[0]}{more[fault]}: {fault}." for fault, paths in faults.items() if fault], pooled

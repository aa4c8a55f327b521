"""Boxes in time: labels and detections alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Boxes:
    """Rows of time, top-left box in sensor pixels, class, confidence and track."""

    t: np.ndarray  # int64 µs
    xywh: np.ndarray  # float32 (N, 4)
    class_id: np.ndarray  # int64
    confidence: np.ndarray  # float32
    track_id: np.ndarray  # int64

    @classmethod
    def of(
        cls, t: ArrayLike, xywh: ArrayLike, class_id: ArrayLike, confidence: ArrayLike = 1, track_id: ArrayLike = 0
    ) -> Boxes:
        """Build from anything array-like. A single value stands for every row."""
        corners = np.asarray(xywh, np.float32).reshape(-1, 4)

        def column(values: ArrayLike, dtype: type) -> np.ndarray:
            return np.full(len(corners), values, dtype)

        return cls(
            column(t, np.int64),
            corners,
            column(class_id, np.int64),
            column(confidence, np.float32),
            column(track_id, np.int64),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Boxes]) -> Boxes:
        parts = parts or [cls.of(0, [], 0)]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rows: slice | np.ndarray) -> Boxes:
        return Boxes(self.t[rows], self.xywh[rows], self.class_id[rows], self.confidence[rows], self.track_id[rows])

    @property
    def xyxy(self) -> np.ndarray:
        return np.hstack([self.xywh[:, :2], self.xywh[:, :2] + self.xywh[:, 2:]])

    @property
    def has_area(self) -> np.ndarray:
        return (self.xywh[:, 2] > 0) & (self.xywh[:, 3] > 0)

    def iou(self, other: Boxes) -> np.ndarray:
        """A row for each of these boxes, and a column for each of the others."""
        ours, theirs = self.xyxy[:, None], other.xyxy
        shared = (np.minimum(ours, theirs)[..., 2:] - np.maximum(ours, theirs)[..., :2]).clip(0).prod(axis=2)
        return shared / (self.xywh[:, 2:].prod(axis=1)[:, None] + other.xywh[:, 2:].prod(axis=1) - shared).clip(1e-9)

    def scaled(self, factor: float) -> Boxes:
        return replace(self, xywh=self.xywh * np.float32(factor))

    def clipped(self, width: float, height: float) -> Boxes:
        """Cut to the frame. A box wholly outside stays, with no area."""
        corners = self.xyxy.clip(0, np.array([width, height, width, height], np.float32))
        corners[:, 2:] -= corners[:, :2]
        return replace(self, xywh=corners)

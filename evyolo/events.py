"""The events of one sensor, as columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evyolo.errors import InputError

Size = tuple[int, int]  # width, height
MAX_SIDE = 8192


def require_sensor_within_limit(sensor: Size) -> None:
    if min(sensor) < 1 or max(sensor) > MAX_SIDE:
        raise InputError(f"a sensor of {sensor[0]}×{sensor[1]} is outside the limit of 1 to {MAX_SIDE} pixels a side.")


@dataclass(frozen=True, eq=False)
class Events:
    """Events sorted by time and inside the sensor. Slices are views."""

    t: np.ndarray  # int64 µs
    x: np.ndarray  # uint16
    y: np.ndarray  # uint16
    p: np.ndarray  # uint8: 0 is OFF, 1 is ON
    width: int
    height: int

    @classmethod
    def empty(cls, width: int, height: int, length: int = 0) -> Events:
        x, y = np.empty(length, np.uint16), np.empty(length, np.uint16)
        return cls(np.empty(length, np.int64), x, y, np.empty(length, np.uint8), width, height)

    @classmethod
    def concatenate(cls, parts: Sequence[Events]) -> Events:
        if len(parts) == 1:
            return parts[0]
        t, x, y, p = (np.concatenate(column) for column in zip(*(part.columns for part in parts), strict=True))
        return cls(t, x, y, p, parts[0].width, parts[0].height)

    @property
    def columns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.t, self.x, self.y, self.p

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rows: slice | np.ndarray) -> Events:
        return Events(self.t[rows], self.x[rows], self.y[rows], self.p[rows], self.width, self.height)

    def copy(self) -> Events:
        return Events(self.t.copy(), self.x.copy(), self.y.copy(), self.p.copy(), self.width, self.height)

    def between(self, start_us: int, end_us: int) -> Events:
        """The events with start_us <= t < end_us."""
        return self[self.t.searchsorted(start_us) : self.t.searchsorted(end_us)]

"""The ways to turn a window of events into planes of bytes. Channel 2 × bin is OFF, and the next is ON.

Histogram, difference, voxel grid and time surface are Metavision's; the stacked histogram is RVT's.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from evyolo.compiled import inlined, kernel, signed, unsigned
from evyolo.events import Events
from evyolo.planes import TIE_BREAK, quantise


class Grid(NamedTuple):
    """The cells and time bins of one window."""

    start_us: int
    duration_us: int
    bins: int
    height: int
    width: int
    downscale: int
    saturation: float  # the count in a cell that reaches 255

    def planes(self, dtype: Any, per_bin: int = 2) -> np.ndarray:
        return np.zeros((per_bin * self.bins, self.height, self.width), dtype)

    def add(
        self, add_events: Callable[..., None], planes: np.ndarray, pieces: Iterable[Events], extra: Any
    ) -> np.ndarray:
        # Multiplying by this and dropping 32 bits divides a 16-bit number exactly, and far sooner.
        shape = (self.start_us, self.duration_us, self.bins, self.height, self.width, -(-(1 << 32) // self.downscale))
        for events in pieces:
            add_events(events.t, events.x, events.y, events.p, shape, planes.ravel(), extra)
        return planes


def histogram(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """Events counted in each cell."""
    if grid.saturation > 255:
        return quantise(grid.add(_count, grid.planes(np.uint16), pieces, _next_count()), grid.saturation)
    return grid.add(_count, grid.planes(np.uint8), pieces, _next_byte(grid.saturation))


def stacked_histogram(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """Histograms of equal parts of the time from the window's first event to its last."""
    filled = [events for events in pieces if len(events)]
    first, last = (int(filled[0].t[0]), int(filled[-1].t[-1])) if filled else (0, 0)
    return histogram(filled, grid._replace(start_us=first, duration_us=max(last - first, 1)))


def binary(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """255 where a cell fired at all."""
    return histogram(pieces, grid._replace(saturation=1))


def difference(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """ON minus OFF, held within the saturation after every event."""
    return quantise(grid.add(_sum_signs, grid.planes(np.float32, 1), pieces, grid.saturation), grid.saturation, True)


def voxel_grid(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """Each event shared between the two nearest time bins."""
    return quantise(grid.add(_share, grid.planes(np.float32), pieces, 0.0), grid.saturation)


def signed_voxel_grid(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """A voxel grid of ON minus OFF."""
    return quantise(grid.add(_share, grid.planes(np.float32, 1), pieces, grid.saturation), grid.saturation, True)


def time_surface(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """How late in its time bin each cell last fired."""
    return grid.add(_stamp, grid.planes(np.uint8), pieces, 0.0)


@dataclass(frozen=True)
class Representation:
    build: Callable[[Iterable[Events], Grid], np.ndarray]
    bins: int = 1  # by default
    takes_bins: bool = False
    signed: bool = False
    max_count: float = 5  # by default; 0 where it plays no part


REPRESENTATIONS = {
    "histogram": Representation(histogram),
    "stacked_histogram": Representation(stacked_histogram, 10, True, max_count=10),
    "binary": Representation(binary, 1, True, max_count=0),
    "difference": Representation(difference, signed=True),
    "voxel_grid": Representation(voxel_grid, 3, True),
    "signed_voxel_grid": Representation(signed_voxel_grid, 3, True, signed=True),
    "time_surface": Representation(time_surface, 1, True, max_count=0),
}


@cache
def _next_byte(saturation: float) -> np.ndarray:
    """From each count's byte to the next count's, so that a frame needs no pass over its cells afterwards."""
    levels = quantise(np.arange(math.ceil(saturation) + 1, dtype=np.float32)[None, None], saturation).ravel()
    table = np.full(256, 255, np.uint8)
    table[levels[:-1]] = levels[1:]
    return table


@cache
def _next_count() -> np.ndarray:
    return np.minimum(np.arange(1, 65_537), 65_535).astype(np.uint16)


Shape = tuple[int, int, int, int, int, int]


@inlined
def _cell(plane: int, x: int, y: int, shape: Shape) -> int:
    _, _, _, height, width, reciprocal = shape
    return unsigned((plane * height + (signed(y) * reciprocal >> 32)) * width + (signed(x) * reciprocal >> 32))


@kernel
def _count(
    t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray, shape: Shape, cells: np.ndarray, following: np.ndarray
) -> None:
    start, duration, bins = shape[:3]
    first = 0
    for part in range(bins):
        end = len(t) if part == bins - 1 else signed(np.searchsorted(t, start - (-(part + 1) * duration // bins)))
        for n in range(first, end):
            i = unsigned(n)
            cell = _cell(2 * part + signed(p[i]), x[i], y[i], shape)
            if cell < unsigned(len(cells)):
                cells[cell] = following[cells[cell]]
        first = end


@kernel
def _sum_signs(
    t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray, shape: Shape, cells: np.ndarray, limit: float
) -> None:
    for i in range(len(t)):
        cell = _cell(0, x[i], y[i], shape)
        if cell < unsigned(len(cells)):
            cells[cell] = min(max(cells[cell] + (2.0 * p[i] - 1), -limit), limit)


@kernel
def _share(
    t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray, shape: Shape, cells: np.ndarray, limit: float
) -> None:
    """With a `limit`, OFF counts against ON in one plane a bin. Shares past the first and last bin are lost."""
    start, duration, bins = shape[:3]
    for i in range(len(t)):
        position = (t[i] - start) * (bins / duration) + 0.5
        later = signed(position)
        for part, share in ((later - 1, 1 - (position - later)), (later, position - later)):
            cell = _cell(part if limit else 2 * part + signed(p[i]), x[i], y[i], shape)
            if cell < unsigned(len(cells)):
                cells[cell] = (
                    min(max(cells[cell] + share * (2.0 * p[i] - 1), -limit), limit) if limit else cells[cell] + share
                )


@kernel
def _stamp(
    t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray, shape: Shape, cells: np.ndarray, _: float
) -> None:
    start, duration, bins = shape[:3]
    part = 0
    for i in range(len(t)):
        elapsed = (t[i] - start) * bins
        while elapsed >= (part + 1) * duration and part < bins - 1:
            part += 1
        cell = _cell(2 * part + signed(p[i]), x[i], y[i], shape)
        if cell < unsigned(len(cells)):
            cells[cell] = signed((elapsed - part * duration) * (255 / duration) + (0.5 + TIE_BREAK))

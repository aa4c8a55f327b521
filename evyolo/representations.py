"""The ways to turn a window of events into planes of bytes. Channel 2 × bin is OFF, and the next is ON.

Histogram, difference, voxel grid and time surface are Metavision's; the stacked histogram is RVT's; the
two-kernel surface follows STDTS.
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

Array = np.ndarray
_FAST_DECAYS_A_WINDOW = 16
_SLOW_DECAYS_A_WINDOW = 4  # so that 98% of the slow kernel lies within the window


class Grid(NamedTuple):
    """The cells and time bins of one window."""

    start_us: int
    duration_us: int
    bins: int
    height: int
    width: int
    downscale: int
    saturation: float  # the count in a cell that reaches 255

    def accumulate(
        self, add: Callable[..., None], dtype: Any, pieces: Iterable[Events], extra: Any, is_signed: bool = False
    ) -> np.ndarray:
        """Run a kernel over each piece, into zeros. Signed planes hold both polarities, so a bin has one."""
        planes = np.zeros((self.bins if is_signed else 2 * self.bins, self.height, self.width), dtype)
        by_bin, on_offset = planes.reshape(self.bins, -1), 0 if is_signed else self.height * self.width
        for events in pieces:
            cells = _locate(events.x, events.y, events.p, self.width, on_offset, self.downscale)
            add(events.t, events.p, cells, by_bin, self.start_us, self.duration_us, extra)
        return planes


def histogram(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """Events counted in each cell."""
    if grid.saturation > 255:
        return quantise(grid.accumulate(_count, np.uint16, pieces, _next_count()), grid.saturation)
    return grid.accumulate(_count, np.uint8, pieces, _next_byte(grid.saturation))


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
    if grid.saturation in range(128):
        sums = grid.accumulate(_step_signs, np.uint8, pieces, _next_sum(int(grid.saturation)), True).view(np.int8)
    else:
        sums = grid.accumulate(_sum_signs, np.float32, pieces, grid.saturation, True)
    return quantise(sums, grid.saturation, True)


def voxel_grid(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """Each event shared between the two nearest time bins."""
    return quantise(grid.accumulate(_share, np.float32, pieces, None), grid.saturation)


def signed_voxel_grid(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """A voxel grid of ON minus OFF."""
    return quantise(grid.accumulate(_share, np.float32, pieces, grid.saturation, True), grid.saturation, True)


def time_surface(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """How late in its time bin each cell last fired."""
    return grid.accumulate(_stamp, np.uint8, pieces, None)


def two_kernel_surface(pieces: Iterable[Events], grid: Grid) -> np.ndarray:
    """For each polarity, a fast decay minus a slow one of the same area, so that steady firing gives zero."""
    return quantise(grid._replace(bins=1).accumulate(_decay, np.float32, pieces, None), grid.saturation, True)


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
    "two_kernel_surface": Representation(two_kernel_surface, 2, signed=True),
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


@cache
def _next_sum(limit: int) -> np.ndarray:
    """From a polarity and a sum in one byte to the next sum. Looking it up is twice as fast as clamping it."""
    return (np.arange(256).astype(np.int8) + np.array([[-1], [1]])).clip(-limit, limit).astype(np.uint8)


@kernel
def _locate(x: np.ndarray, y: np.ndarray, p: np.ndarray, width: int, on_offset: int, downscale: int) -> np.ndarray:
    """Each event's cell within a time bin. Apart from the scattered writes, this runs on vector instructions."""
    cells = np.empty(len(x), np.uint32)
    half, shrink = np.float32(0.5), np.float32(1 / downscale)  # exact for 16-bit coordinates
    for i in range(len(x)):
        column, row = np.int32((np.float32(x[i]) + half) * shrink), np.int32((np.float32(y[i]) + half) * shrink)
        cells[i] = p[i] * np.uint32(on_offset) + np.uint32(row) * np.uint32(width) + np.uint32(column)
    return cells


@inlined
def _rows_of_bin(t: np.ndarray, part: int, bins: int, start: int, duration: int) -> slice:
    first = 0 if part == 0 else signed(np.searchsorted(t, start - (-part * duration // bins)))
    return slice(first, len(t) if part == bins - 1 else np.searchsorted(t, start - (-(part + 1) * duration // bins)))


@kernel
def _count(t: Array, p: Array, cells: Array, planes: Array, start: int, duration: int, following: Array) -> None:
    for part in range(len(planes)):
        plane = planes[part]
        for cell in cells[_rows_of_bin(t, part, len(planes), start, duration)]:
            if cell < len(plane):
                plane[cell] = following[plane[cell]]


@kernel
def _step_signs(t: Array, p: Array, cells: Array, planes: Array, start: int, duration: int, following: Array) -> None:
    plane = planes[0]
    for i in range(len(cells)):
        cell = cells[i]
        if cell < len(plane):
            plane[cell] = following[unsigned(p[i] & 1), plane[cell]]


@kernel
def _sum_signs(t: Array, p: Array, cells: Array, planes: Array, start: int, duration: int, limit: float) -> None:
    plane = planes[0]
    for i in range(len(cells)):
        if cells[i] < len(plane):
            plane[cells[i]] = min(max(plane[cells[i]] + (2 * signed(p[i]) - 1), -limit), limit)


@kernel
def _share(t: Array, p: Array, cells: Array, planes: Array, start: int, duration: int, limit: float | None) -> None:
    """An event gives a bin 1 at its centre, and less on either side. With a `limit`, OFF counts against ON."""
    bins = len(planes)
    for part in range(bins):
        plane, centre = planes[part], (part + 0.5) * duration / bins
        first = np.searchsorted(t, start + math.ceil(centre - duration / bins))
        times = t[first : np.searchsorted(t, start + math.ceil(centre + duration / bins))]
        shares = np.empty(len(times), np.float32)
        for i in range(len(times)):
            shares[i] = 1 - abs(times[i] - start - centre) * (bins / duration)
        for i in range(len(shares)):
            cell = cells[unsigned(first + i)]
            if cell >= len(plane):
                continue
            if limit is None:
                plane[cell] += shares[i]
            else:
                plane[cell] = min(max(plane[cell] + shares[i] * (2.0 * p[unsigned(first + i)] - 1), -limit), limit)


@kernel
def _stamp(t: Array, p: Array, cells: Array, planes: Array, start: int, duration: int, _: None) -> None:
    bins = len(planes)
    for part in range(bins):
        plane, rows = planes[part], _rows_of_bin(t, part, bins, start, duration)
        times, places = t[rows], cells[rows]
        for i in range(len(times)):
            if places[i] < len(plane):
                elapsed = (times[i] - start) * bins - part * duration
                plane[places[i]] = signed(elapsed * (255 / duration) + (0.5 + TIE_BREAK))


@kernel
def _decay(t: Array, p: Array, cells: Array, planes: Array, start: int, duration: int, _: None) -> None:
    plane, fast, slow = planes[0], _FAST_DECAYS_A_WINDOW, _SLOW_DECAYS_A_WINDOW
    for i in range(len(cells)):
        if cells[i] < len(plane):
            left = math.exp(slow * (t[i] - start - duration) / duration)
            plane[cells[i]] += fast * left ** (fast // slow) - slow * left

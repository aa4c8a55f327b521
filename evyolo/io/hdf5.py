"""Datasets of HDF5 files, read a few rows at a time."""

import math
from collections import deque
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401  (registers the Blosc filter)
import numpy as np
from h5py import h5t, h5z
from isal import isal_zlib

from evyolo.compiled import kernel, side_by_side, unsigned
from evyolo.errors import blame
from evyolo.io.arrays import DAMAGE, Kinds, StoredArray

_MAX_SLAB_BYTES = 256 << 20
HDF5_DAMAGE: Kinds = (*DAMAGE, isal_zlib.error)  # type: ignore[arg-type]


def open_hdf5(path: Path, **options: Any) -> h5py.File:
    with blame(f"{path} is cut short, damaged or not HDF5", OSError):
        return h5py.File(path, "r", **options)


def plain(value: Any) -> Any:
    """An HDF5 attribute or scalar as a Python number or text."""
    value = value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value
    return value.decode() if isinstance(value, bytes) else value


class Hdf5Array(StoredArray):
    def __init__(self, path: Path, dataset: h5py.Dataset) -> None:
        self.path, self.shape, self.dtype, self._name = path, dataset.shape or (), dataset.dtype, dataset.name
        self._chunk: tuple[int, ...] = dataset.chunks or ()
        # h5py's automatic chunks span many frames, so many are unpacked at once.
        row_bytes = max(1, math.prod(self.shape[1:]) * self.dtype.itemsize)
        self._slab_rows = max(1, min(*self._chunk[:1], len(self), _MAX_SLAB_BYTES // row_bytes))
        properties = dataset.id.get_create_plist()
        self._filters = [properties.get_filter(index)[0] for index in range(properties.get_nfilters())]
        is_gzip = self._filters in ([h5z.FILTER_DEFLATE], [h5z.FILTER_SHUFFLE, h5z.FILTER_DEFLATE])
        is_plain = not self.dtype.hasobject and dataset.id.get_type().equal(h5t.py_create(self.dtype))
        self._is_gzip = is_gzip and is_plain
        self._slab: tuple[int, np.ndarray] | None = None

    @cached_property
    def handle(self) -> h5py.Dataset:
        return open_hdf5(self.path, rdcc_nbytes=0)[self._name]

    def __getitem__(self, rows: slice) -> np.ndarray:
        with blame(f"{self.path} is damaged at row {rows.start} of {self._name}", *HDF5_DAMAGE):
            start, stop, _ = rows.indices(len(self))
            if not self._chunk or start >= stop or (not self._is_gzip and stop - start >= self._chunk[0]):
                return self.handle[rows]
            parts = []
            while start < stop:
                first = start - start % self._chunk[0] % self._slab_rows
                parts.append(self._slab_from(first)[start - first : stop - first])
                start += len(parts[-1])
            return parts[0] if len(parts) == 1 else np.concatenate(parts, dtype=self.dtype)

    def _slab_from(self, first: int) -> np.ndarray:
        """Rows that lie in one row of chunks. The last slab is kept."""
        if (slab := self._slab) is None or slab[0] != first:
            self._slab = slab = None
            stop = min(first + self._slab_rows, first - first % self._chunk[0] + self._chunk[0], len(self))
            slab = self._slab = first, self._unpack(first, stop) if self._is_gzip else self.handle[first:stop]
        return slab[1]

    def _unpack(self, first: int, stop: int) -> np.ndarray:
        sides = [range(0, side, step) for side, step in zip(self.shape[1:], self._chunk[1:], strict=True)]
        places = [
            (
                slice(first, stop),
                *(slice(at, min(at + each.step, each.stop)) for at, each in zip(corner, sides, strict=True)),
            )
            for corner in product(*sides)
        ]
        if len(places) == 1:
            return self._from_one_chunk(places[0])
        slab = np.empty((stop - first, *self.shape[1:]), self.dtype)
        deque(side_by_side(lambda place: np.copyto(slab[:, *place[1:]], self._from_one_chunk(place)), places), maxlen=0)
        return slab

    def _from_one_chunk(self, place: tuple[slice, ...]) -> np.ndarray:
        """ISA-L inflates several times as fast as the zlib inside HDF5, and lets other threads run meanwhile."""
        corner = [each.start - each.start % step for each, step in zip(place, self._chunk, strict=True)]
        try:
            skipped_filters, packed = self.handle.id.read_direct_chunk(tuple(corner))
        except HDF5_DAMAGE:
            skipped_filters = True  # a chunk that was never written, for which HDF5 has a fill value
        if skipped_filters:
            return self.handle[place]
        size = math.prod(self._chunk) * self.dtype.itemsize
        data = np.frombuffer(isal_zlib.decompressobj().decompress(packed, size + 1), np.uint8)
        if h5z.FILTER_SHUFFLE in self._filters:
            data = _unshuffle(data.reshape(self.dtype.itemsize, -1))
        inside = tuple(slice(each.start - at, each.stop - at) for each, at in zip(place, corner, strict=True))
        return data.view(self.dtype).reshape(self._chunk)[inside]

    def close(self) -> None:
        self._slab = None
        super().close()


@kernel
def _unshuffle(planes: np.ndarray) -> np.ndarray:
    """HDF5's shuffle filter stores all first bytes, then all second bytes, and so on."""
    width, count = planes.shape
    data = np.empty(width * count, np.uint8)
    for byte in range(width):
        for i in range(count):
            data[unsigned(i * width + byte)] = planes[byte, i]
    return data

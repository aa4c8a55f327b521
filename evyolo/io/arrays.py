"""Arrays in .npy, .npz and HDF5 files, read a few rows at a time. They open on first use, and pickle unopened."""

import math
import threading
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import h5py
import hdf5plugin  # noqa: F401  (registers the Blosc filter)
import numpy as np
from h5py import h5t, h5z
from isal import isal_zlib

from evyolo.compiled import kernel, unsigned
from evyolo.errors import InputError, blame

_MAX_CHUNK_CACHE_BYTES = 256 << 20
Kinds = tuple[type[Exception], ...]
HDF5_DAMAGE: Kinds = (OSError, KeyError, RuntimeError, TypeError, ValueError, isal_zlib.error)  # type: ignore[assignment]
NUMPY_DAMAGE: Kinds = (*HDF5_DAMAGE, EOFError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error)


class StoredArray:
    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype

    def __len__(self) -> int:
        return self.shape[0] if self.shape else 0

    def __getitem__(self, rows: slice) -> np.ndarray:
        raise NotImplementedError

    def close(self) -> None:
        self.__dict__.pop("handle", None)

    def __getstate__(self) -> dict[str, Any]:
        # An open handle does not pickle, so each data-loader worker opens its own.
        return {name: value for name, value in self.__dict__.items() if name not in ("handle", "lock")}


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
        # h5py's automatic chunks span many frames. With a whole row of them cached, each is unpacked once.
        rows = dataset.chunks[0] if dataset.chunks and dataset.chunks[0] > 1 else 0
        self._cache_bytes = min(2 * rows * math.prod(self.shape[1:]) * self.dtype.itemsize, _MAX_CHUNK_CACHE_BYTES)
        properties = dataset.id.get_create_plist()
        self._filters = [properties.get_filter(index)[0] for index in range(properties.get_nfilters())]
        is_gzip = self._filters in ([h5z.FILTER_DEFLATE], [h5z.FILTER_SHUFFLE, h5z.FILTER_DEFLATE])
        is_plain = not self.dtype.hasobject and dataset.id.get_type().equal(h5t.py_create(self.dtype))
        self._gzip_rows = dataset.chunks[0] if is_gzip and is_plain and dataset.chunks[1:] == self.shape[1:] else 0
        self._unpacked: tuple[int, np.ndarray] | None = None

    @cached_property
    def handle(self) -> h5py.Dataset:
        slots = 100_003 if len(self.shape) > 2 and self._cache_bytes else 101
        return open_hdf5(self.path, rdcc_nbytes=self._cache_bytes, rdcc_nslots=slots)[self._name]

    def __getitem__(self, rows: slice) -> np.ndarray:
        with blame(f"{self.path} is damaged at row {rows.start} of {self._name}", *HDF5_DAMAGE):
            start, stop, _ = rows.indices(len(self))
            if not self._gzip_rows or start >= stop:
                return self.handle[rows]
            firsts = range(start - start % self._gzip_rows, stop, self._gzip_rows)
            parts = [self._gzip_chunk(first)[max(start - first, 0) : stop - first] for first in firsts]
            return parts[0] if len(parts) == 1 else np.concatenate(parts, dtype=self.dtype)

    def _gzip_chunk(self, first: int) -> np.ndarray:
        """ISA-L inflates several times as fast as the zlib inside HDF5, and lets other threads run meanwhile."""
        unpacked = self._unpacked
        if unpacked is None or unpacked[0] != first:
            shape = (self._gzip_rows, *self.shape[1:])
            try:
                skipped_filters, packed = self.handle.id.read_direct_chunk((first, *[0] * (len(shape) - 1)))
            except HDF5_DAMAGE:
                skipped_filters = True  # a chunk that was never written, for which HDF5 has a fill value
            if skipped_filters:
                return self.handle[first : first + self._gzip_rows]
            size = math.prod(shape) * self.dtype.itemsize
            data = np.frombuffer(isal_zlib.decompressobj().decompress(packed, size + 1), np.uint8)
            if h5z.FILTER_SHUFFLE in self._filters:
                data = _unshuffle(data.reshape(self.dtype.itemsize, -1))
            unpacked = self._unpacked = first, data.view(self.dtype).reshape(shape)
        return unpacked[1]

    def close(self) -> None:
        self._unpacked = None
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


class NumpyArray(StoredArray):
    """A .npy file, or one member of an .npz file. Pickled objects are refused, because loading one runs code."""

    def __init__(self, path: Path, member: zipfile.ZipInfo | None = None) -> None:
        self.path, self._member = path, member
        self._damaged = f"{path} is cut short or is not a plain NumPy array"
        with blame(self._damaged, *NUMPY_DAMAGE):
            major, _ = np.lib.format.read_magic(self.handle)
            read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
            self.shape, self._is_column_major, self.dtype = read_header(self.handle)
            self._start = self.handle.tell()
            if self.dtype.hasobject:
                raise InputError("it holds Python objects.")
            size = member.file_size if member else path.stat().st_size
            if min(self.shape, default=0) < 0 or math.prod(self.shape) * self.dtype.itemsize > size - self._start:
                raise InputError(f"its header claims the shape {self.shape}, but it holds {size - self._start} bytes.")
        self.close()

    @cached_property
    def handle(self) -> IO[bytes]:
        if self._member is None:
            return self.path.open("rb")
        with zipfile.ZipFile(self.path) as archive:
            return archive.open(self._member)

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(len(self))
        width = math.prod(self.shape[1:])
        with blame(self._damaged, *NUMPY_DAMAGE):
            if not self._is_column_major:
                return self._read(start * width, (stop - start) * width).reshape(stop - start, *self.shape[1:])
            columns = [self._read(column * len(self) + start, stop - start) for column in range(width)]
            return np.reshape(columns, (*self.shape[:0:-1], stop - start)).T

    def whole(self) -> np.ndarray:
        try:
            with blame(self._damaged, *NUMPY_DAMAGE):
                return self[:] if self.shape else self._read(0, 1)
        finally:
            self.close()

    def _read(self, first: int, count: int) -> np.ndarray:
        with self._turn:
            self.handle.seek(self._start + first * self.dtype.itemsize)
            return np.frombuffer(self.handle.read(count * self.dtype.itemsize), self.dtype, count)

    def close(self) -> None:
        with self._turn:
            if "handle" in self.__dict__:
                self.handle.close()
            super().close()

    @property
    def _turn(self) -> threading.Lock:
        """A stream reads ahead on its own thread, while its user may be reading elsewhere in the file."""
        return self.__dict__.setdefault("lock", threading.Lock())


def npz_members(path: Path) -> dict[str, NumpyArray]:
    with blame(f"{path} is cut short or is no .npz file", *NUMPY_DAMAGE), zipfile.ZipFile(path) as archive:
        members = [each for each in archive.infolist() if each.filename.endswith(".npy")]
    return {each.filename.removesuffix(".npy"): NumpyArray(path, each) for each in members}

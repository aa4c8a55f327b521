"""Arrays in .npy, .npz and HDF5 files, read a few rows at a time. They open on first use, and pickle unopened."""

import math
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import h5py
import hdf5plugin  # noqa: F401  (registers the Blosc filter)
import numpy as np

from evyolo.errors import InputError, blame

_MAX_CHUNK_CACHE_BYTES = 256 << 20
HDF5_DAMAGE = (OSError, KeyError, RuntimeError, TypeError, ValueError)
NUMPY_DAMAGE = (OSError, ValueError, EOFError, RuntimeError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error)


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
        return {name: value for name, value in self.__dict__.items() if name != "handle"}


def open_hdf5(path: Path, **options: Any) -> h5py.File:
    with blame(f"{path} is cut short, damaged or not HDF5", OSError):
        return h5py.File(path, "r", locking=False, **options)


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

    @cached_property
    def handle(self) -> h5py.Dataset:
        slots = 100_003 if len(self.shape) > 2 and self._cache_bytes else 101
        return open_hdf5(self.path, rdcc_nbytes=self._cache_bytes, rdcc_nslots=slots)[self._name]

    def __getitem__(self, rows: slice) -> np.ndarray:
        with blame(f"{self.path} is damaged at row {rows.start} of {self._name}", *HDF5_DAMAGE):
            return self.handle[rows]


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
        self.handle.seek(self._start + first * self.dtype.itemsize)
        return np.frombuffer(self.handle.read(count * self.dtype.itemsize), self.dtype, count)

    def close(self) -> None:
        if "handle" in self.__dict__:
            self.handle.close()
        super().close()


def npz_members(path: Path) -> dict[str, NumpyArray]:
    with blame(f"{path} is cut short or is no .npz file", *NUMPY_DAMAGE), zipfile.ZipFile(path) as archive:
        members = [each for each in archive.infolist() if each.filename.endswith(".npy")]
    return {each.filename.removesuffix(".npy"): NumpyArray(path, each) for each in members}

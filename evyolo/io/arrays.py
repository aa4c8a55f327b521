"""Arrays in .npy and .npz files, read a few rows at a time. They open on first use, and pickle unopened."""

import math
import threading
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from evyolo.errors import InputError, blame

Kinds = tuple[type[Exception], ...]
DAMAGE: Kinds = (OSError, KeyError, RuntimeError, TypeError, ValueError)
NUMPY_DAMAGE: Kinds = (*DAMAGE, EOFError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error)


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

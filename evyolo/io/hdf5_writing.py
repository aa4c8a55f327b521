"""Writing HDF5 files that every HDF5 library reads. ISA-L packs their gzip chunks, on two threads."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from isal import isal_zlib

from evyolo.compiled import side_by_side


@contextmanager
def new_hdf5(path: Path) -> Iterator[h5py.File]:
    """A full disk is an OSError, also where h5py meets it only in closing."""
    file = h5py.File(path, "w")
    try:
        yield file
    except BaseException:
        with suppress(OSError, RuntimeError):
            file.close()
        raise
    try:
        file.close()
    except RuntimeError as error:
        raise OSError(str(error)) from error


def growing(group: h5py.Group, name: str, chunk: tuple[int, ...], dtype: Any, shuffle: bool = False) -> h5py.Dataset:
    rest = chunk[1:]
    return group.create_dataset(
        name, (0, *rest), dtype, maxshape=(None, *rest), chunks=chunk, compression=1, shuffle=shuffle
    )


def append_chunks(datasets: Sequence[h5py.Dataset], rows: Iterable[Sequence[np.ndarray]]) -> None:
    """A row has one chunk for each of the empty, `growing` datasets. A column's last may be short."""
    chunk, is_shuffled, length = datasets[0].chunks, datasets[0].shuffle, 0

    def pack(array: np.ndarray) -> bytes:
        whole = np.ascontiguousarray(array) if array.shape == chunk else np.pad(array, (0, chunk[0] - len(array)))
        return isal_zlib.compress(
            whole.view(np.uint8).reshape(-1, whole.itemsize).T.copy() if is_shuffled else whole, 1
        )

    for count, packed in side_by_side(lambda row: (len(row[0]), [*map(pack, row)]), rows):
        for dataset, content in zip(datasets, packed, strict=True):
            dataset.id.set_extent((length + count, *chunk[1:]))
            dataset.id.write_direct_chunk((length, *[0] * len(chunk[1:])), content)
        length += count

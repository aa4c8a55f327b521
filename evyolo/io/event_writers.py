"""Writing events as DAT, HDF5 or .npz, a chunk at a time."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np

from evyolo.errors import InputError
from evyolo.events import Events
from evyolo.io.files import atomic
from evyolo.io.hdf5_writing import append_chunks, growing, new_hdf5

_HDF5_CHUNK = 1 << 15


def write_events(path: Path, chunks: Iterable[Events]) -> int:
    """Write in the format that the suffix names, and count the events."""
    if path.suffix.lower() not in EVENT_WRITERS:
        raise InputError(f"{path} must end in {' or '.join(EVENT_WRITERS)}, to hold events.")
    filled, count = filter(len, chunks), 0

    def counted(first: Events) -> Iterator[Events]:
        nonlocal count
        for chunk in chain([first], filled):
            count += len(chunk)
            yield chunk

    if (first := next(filled, None)) is None:
        raise InputError(f"{path} was not written, because there are no events.")
    with atomic(path) as partial:
        EVENT_WRITERS[path.suffix.lower()](partial, first, counted(first))
    return count


def _write_dat(path: Path, first: Events, chunks: Iterator[Events]) -> None:
    # DAT times have 32 bits. What does not fit goes into the header, where other readers pass it over.
    offset = int(first.t[0]) >> 32 << 32
    lines = ["Data file containing CD events.", "Version 2", f"Height {first.height}", f"Width {first.width}"]
    lines += [f"time_offset {offset}"] * bool(offset)
    with path.open("wb") as file:
        file.write("".join(f"% {line}\n" for line in lines).encode() + bytes([12, 8]))
        for events in chunks:
            place = events.x | events.y.astype("<u4") << 14 | events.p.astype("<u4") << 28
            file.write(np.column_stack([events.t.astype("<u4"), place]).data)


def _write_hdf5(path: Path, first: Events, chunks: Iterator[Events]) -> None:
    """The layout of eTraM and RVT, with a filter that every HDF5 library has."""
    with new_hdf5(path) as file:
        group, columns = file.create_group("events"), zip("txyp", first.columns, strict=True)
        group["width"], group["height"] = first.width, first.height
        datasets = [growing(group, name, (_HDF5_CHUNK,), column.dtype, shuffle=True) for name, column in columns]
        append_chunks(datasets, (each.columns for each in _in_equal_parts(chunks, _HDF5_CHUNK)))


def _in_equal_parts(chunks: Iterable[Events], size: int) -> Iterator[Events]:
    held, count = list[Events](), 0
    for events in chunks:
        held.append(events)
        if (count := count + len(events)) >= size:
            whole = Events.concatenate(held)
            yield from (whole[start : start + size] for start in range(0, count - size + 1, size))
            held, count = [whole[count - count % size :]], count % size
    if count:
        yield Events.concatenate(held)


def _write_npz(path: Path, first: Events, chunks: Iterator[Events]) -> None:
    """A zip file takes one member at a time, so the columns wait in temporary files."""
    with ExitStack() as stack:
        spools = [stack.enter_context(tempfile.TemporaryFile(dir=path.parent)) for _ in "txyp"]
        for events in chunks:
            for spool, column in zip(spools, events.columns, strict=True):
                spool.write(column.tobytes())
        archive = stack.enter_context(zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1))
        for name, spool, column in zip("txyp", spools, first.columns, strict=True):
            header = np.lib.format.header_data_from_array_1_0(column) | {"shape": (spool.tell() // column.itemsize,)}
            spool.seek(0)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, header)
                shutil.copyfileobj(spool, member)
        for name, value in (("width", first.width), ("height", first.height)):
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, value)


EVENT_WRITERS = {".hdf5": _write_hdf5, ".h5": _write_hdf5, ".dat": _write_dat, ".npz": _write_npz}

"""HDF5, .npy and .npz files, each of which may hold events or frames."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from evyolo.errors import InputError, blame, reword
from evyolo.events import Events, Size
from evyolo.io.arrays import NumpyArray, npz_members
from evyolo.io.formats import ecf
from evyolo.io.formats.columns import Layout, TableDecoder, role_of, split_columns
from evyolo.io.formats.decoder import Block, Decoder, ReadOptions
from evyolo.io.hdf5 import HDF5_DAMAGE, Hdf5Array, open_hdf5, plain
from evyolo.io.tensors import TensorFile, metavision_tensors

_MAX_ECF_CHUNK = 65_535


def open_npy(path: Path, options: ReadOptions) -> Decoder | TensorFile:
    return _open_array(NumpyArray(path), options)


def open_npz(path: Path, options: ReadOptions) -> Decoder | TensorFile:
    members = npz_members(path)
    columns = {name: array for name, array in members.items() if role_of(name) and len(array.shape) == 1}
    tables = [array for array in members.values() if len(array.shape) in (2, 4) or array.dtype.names]
    if len(columns) < 4 and len(tables) != 1:
        raise InputError(f"it needs the arrays t, x, y and p, or one table. It has {', '.join(members) or 'none'}.")
    opened = TableDecoder("NumPy", columns, options) if len(columns) >= 4 else _open_array(tables[0], options)
    with blame("its width and height are malformed", TypeError, ValueError, OverflowError):
        opened.sensor = _sensor({name: members[name].whole() for name in members.keys() & {"width", "height"}})
    return opened


def _open_array(array: NumpyArray, options: ReadOptions) -> Decoder | TensorFile:
    if {"w", "h"} <= set(array.dtype.names or ()):
        raise InputError("it holds boxes, where events or frames are needed.")
    return TensorFile(array.path, array) if len(array.shape) == 4 else TableDecoder("NumPy", array, options)


def _sensor(values: dict[str, Any]) -> Size | None:
    if "geometry" in values:
        width, height = plain(values["geometry"]).split("x")
        return int(width), int(height)
    return (int(plain(values["width"])), int(plain(values["height"]))) if {"width", "height"} <= values.keys() else None


def open_h5(path: Path, options: ReadOptions) -> Decoder | TensorFile:
    with open_hdf5(path) as file, reword("it is damaged", *HDF5_DAMAGE, AttributeError, OverflowError):
        if "data" in file:
            return metavision_tensors(path, file)
        node = file.get("CD/events") or file.get("events") or file
        if isinstance(node, h5py.Group):
            scalars = {name: node[name][()] for name in ("width", "height") if name in node and node[name].size == 1}
            table: Any = {name: _stored(path, node[name]) for name in node if role_of(name) and node[name].ndim == 1}
            if len(table) < 4:
                raise InputError(
                    f"it holds no frames in 'data' and no events in 'events' or 'CD/events', but {list(file)}."
                )
        else:
            scalars, table = {}, _stored(path, node)
        offset_us = int(plain(file["t_offset"][()])) if "t_offset" in file else 0
        offset_us -= int(plain(file.attrs.get("time_shift", 0)))
        if abs(offset_us) >= 2**62:
            raise InputError(f"its time offset of {offset_us} µs is no time.")
        is_metavision = node.name == "/CD/events"
        if is_metavision and node.id.get_create_plist().get_filter_by_id(ecf.FILTER_ID):
            decoder: Decoder = _EcfDecoder(table, node.chunks[0], offset_us)
        else:
            unit = "us" if is_metavision or "t_offset" in file else None
            decoder = TableDecoder("event HDF5", table, options, unit, offset_us)
        decoder.sensor = _sensor({**file.attrs, **node.attrs, **scalars})
        return decoder


def _stored(path: Path, dataset: h5py.Dataset) -> Hdf5Array:
    """HDF5 reads what was never written as zeros, which would pass for events."""
    if dataset.chunks:
        stored = dataset.id.get_num_chunks() * math.prod(dataset.chunks)
    else:
        stored = dataset.id.get_storage_size() // dataset.dtype.itemsize
    if stored < dataset.size and not dataset.is_virtual:
        raise InputError(f"{dataset.name} claims {len(dataset):,} rows, but most were never written.")
    return Hdf5Array(path, dataset)


class _EcfDecoder(Decoder):
    """Takes each chunk's bytes from HDF5 undecoded, so Prophesee's plugin is not needed."""

    format = "Metavision HDF5 (ECF)"

    def __init__(self, array: Hdf5Array, chunk: int, offset_us: int) -> None:
        if chunk > _MAX_ECF_CHUNK:
            raise InputError(f"its chunks of {chunk} events are more than ECF can hold.")
        self._array, self._chunk, self._offset_us, self.expected_events = array, chunk, offset_us, len(array)

    def blocks(self, cursor: Any, size: int) -> Iterator[Block]:
        step = max(1, size // self._chunk) * self._chunk
        for start in range(cursor or 0, len(self._array), step):
            events = Events.empty(0, 0, step)
            length = min(step, len(self._array) - start)
            for at in range(0, length, self._chunk):
                with blame(f"it is damaged at event {start + at}", *HDF5_DAMAGE):
                    if self._decode(start + at, events[at : at + self._chunk]) < min(self._chunk, length - at):
                        raise InputError("the chunk does not decode.")
            events = events[:length]
            if self._offset_us:
                events.t[:] += self._offset_us
            yield Block(start, events)

    def _decode(self, first: int, into: Events) -> int:
        is_unfiltered, data = self._array.handle.id.read_direct_chunk((first,))
        if not is_unfiltered:
            return ecf.decode_chunk(np.frombuffer(data, np.uint8), *into.columns)
        # The filter is optional, so HDF5 may have stored a chunk as it was.
        rows = split_columns(np.frombuffer(data, self._array.dtype))
        for target, column in zip(into.columns, Layout(rows, ReadOptions(), "us").events(rows).columns, strict=True):
            target[:] = column
        return len(into)

    def close(self) -> None:
        self._array.close()

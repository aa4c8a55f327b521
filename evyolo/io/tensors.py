"""Tensor files: frames that were computed from events, in Metavision's HDF5 layout."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401  (registers the Blosc filter)
import numpy as np

from evyolo.encoding import UNKNOWN, Encoding, Frame, require_sensor_within_limit
from evyolo.errors import InputError, blame
from evyolo.events import Size
from evyolo.io.files import atomic, require_file
from evyolo.representations import REPRESENTATIONS

SUFFIXES = (".h5", ".hdf5")
_METHODS = {each.metavision_name: name for name, each in REPRESENTATIONS.items()} | {
    "event_cube_paper": "voxel_grid",
    "multi_channel_timesurface": "time_surface",
}
_MAX_CHUNK_CACHE_BYTES = 256 << 20


class TensorFile:
    """Frames shaped (T, C, H, W), and what the file says of them. What it does not say is None."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = self._data
        self.length, self.channels, height, width = data.shape
        self.size: Size = (width, height)
        self.dtype: np.dtype = data.dtype
        with blame(path, TypeError, ValueError):
            require_sensor_within_limit(self.size)
            self._read_attributes({name: _plain(value) for name, value in data.attrs.items()})

    def _read_attributes(self, attributes: dict[str, Any]) -> None:
        if attributes.get("mode", "delta_t") != "delta_t":
            raise InputError("its frames were cut by event count. Make the file again with a fixed delta_t.")
        self.window_us: int | None = int(attributes.get("delta_t", 0)) or None
        sensor = int(attributes.get("event_input_width", 0)), int(attributes.get("event_input_height", 0))
        self.sensor: Size | None = sensor if all(sensor) else None
        method = attributes.get("events_to_tensor")
        self.max_count = float(attributes.get("max_incr_per_pixel", 63.75 if method == "event_cube_paper" else 5))
        self.representation: str | None = None if method is None else _METHODS.get(method, UNKNOWN)
        if kind := REPRESENTATIONS.get(self.representation or UNKNOWN):
            channels = self.channels * (1 + kind.signed)
            if channels % 2 or kind.channels not in (0, channels):
                self.representation = UNKNOWN

    @cached_property
    def _data(self) -> h5py.Dataset:
        require_file(self.path)
        with blame(f"{self.path} is cut short, damaged or not HDF5", OSError, KeyError):
            with h5py.File(self.path, "r", locking=False) as file:
                cache_bytes = _bytes_in_one_row_of_chunks(self._find_frames(file))
            return h5py.File(self.path, "r", locking=False, rdcc_nbytes=cache_bytes, rdcc_nslots=100_003)["data"]

    def _find_frames(self, file: h5py.File) -> h5py.Dataset:
        data = file.get("data")
        if data is None and ("CD" in file or "events" in file):
            raise InputError(f"{self.path} holds events, where a tensor file with a dataset 'data' is needed.")
        if not isinstance(data, h5py.Dataset) or data.ndim != 4 or data.dtype.kind not in "fiu":
            raise InputError(f"{self.path} has no dataset 'data' of numbers shaped (frames, channels, height, width).")
        if 0 in data.shape:
            raise InputError(f"{self.path} holds no frames: its dataset 'data' is shaped {data.shape}.")
        return data

    def read(self, index: int) -> np.ndarray:
        with blame(f"{self.path} is damaged at frame {index}", OSError):
            return self._data[index]

    def close(self) -> None:
        """Let go of the file. It opens again when next read."""
        self.__dict__.pop("_data", None)

    def __getstate__(self) -> dict[str, Any]:
        # An open handle does not pickle, so each data-loader worker opens its own.
        return {name: value for name, value in self.__dict__.items() if name != "_data"}


def _bytes_in_one_row_of_chunks(data: h5py.Dataset) -> int:
    """h5py's automatic chunks span many frames. With all of them cached, each is unpacked once."""
    if data.chunks is None or data.chunks[0] == 1:
        return 0
    return min(2 * data.chunks[0] * data.nbytes // len(data), _MAX_CHUNK_CACHE_BYTES)


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value
    return value.decode() if isinstance(value, bytes) else value


def write_tensors(path: Path, frames: Iterable[Frame], encoding: Encoding) -> None:
    shape = (encoding.channels, *encoding.size[::-1])
    with atomic(path) as partial, h5py.File(partial, "w") as file:
        data = file.create_dataset(
            "data", (0, *shape), np.uint8, maxshape=(None, *shape), chunks=(1, *shape), compression=1
        )
        data.attrs.update(
            events_to_tensor=np.bytes_(REPRESENTATIONS[encoding.representation].metavision_name),
            delta_t=np.uint32(encoding.window_us),
            event_input_width=encoding.sensor[0],
            event_input_height=encoding.sensor[1],
            shape=shape,
            mode="delta_t",
            n_events=0,
            store_as_uint8=True,
            max_incr_per_pixel=float(encoding.max_count),
        )
        for index, frame in enumerate(frames):
            data.resize(index + 1, axis=0)
            data[index] = frame.data

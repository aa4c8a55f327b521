"""Tensor files: frames that were computed from events, above all in Metavision's HDF5 layout."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from evyolo.encoding import UNKNOWN, Encoding, Frame, require_frame_within_limit
from evyolo.errors import InputError, blame
from evyolo.events import Size, require_sensor_within_limit
from evyolo.io.arrays import StoredArray
from evyolo.io.files import atomic
from evyolo.io.hdf5 import Hdf5Array, plain
from evyolo.io.hdf5_writing import append_chunks, growing, new_hdf5
from evyolo.representations import REPRESENTATIONS
from evyolo.windows import MAX_WINDOWS

_METHODS = {
    "histo": "histogram",
    "histo_quantized": "histogram",
    "diff": "difference",
    "event_cube": "voxel_grid",
    "event_cube_paper": "voxel_grid",
    "timesurface": "time_surface",
    "multi_channel_timesurface": "time_surface",
}
_OWN_ATTRIBUTE = "evyolo_encoding"


class TensorFile:
    """Frames shaped (T, C, H, W), and what the file says of them."""

    def __init__(self, path: Path, array: StoredArray) -> None:
        self.path, self._array, self.dtype = path, array, array.dtype
        if len(array.shape) != 4 or array.dtype.kind not in "fiub":
            raise InputError(f"{path} holds no numbers shaped (frames, channels, height, width).")
        if 0 in array.shape or len(array) > MAX_WINDOWS:
            raise InputError(f"{path} is shaped {array.shape}: empty, or over the limit of {MAX_WINDOWS:,} frames.")
        self.length, self.channels, height, width = array.shape
        self.size: Size = (width, height)
        with blame(path):
            require_sensor_within_limit(self.size)
            require_frame_within_limit(self.channels, width * height)
        self.sensor: Size | None = None
        self.stated: dict[str, Any] = {}  # the fields of `Encoding` that the file settles
        self.full_scale: float | None = None  # the stored value for 1.0, where it is not the type's usual one
        self.ends_us: np.ndarray | None = None  # where frames do not simply follow one another from time 0
        self.channel_order: np.ndarray | slice = slice(None)

    def set_ends(self, ends_us: np.ndarray) -> None:
        if ends_us.shape != (self.length,) or (np.diff(ends_us.astype(np.int64)) < 0).any():
            raise InputError(f"it needs one ascending time for each of the {self.length} frames.")
        self.ends_us = ends_us.astype(np.int64)

    def read(self, index: int) -> np.ndarray:
        return self._array[index : index + 1][0][self.channel_order]

    def close(self) -> None:
        """Let go of the file. It opens again when next read."""
        self._array.close()


def frames_in(path: Path, file: h5py.File) -> Hdf5Array:
    if not isinstance(file.get("data"), h5py.Dataset):
        raise InputError(f"{path} has no dataset 'data' of numbers shaped (frames, channels, height, width).")
    return Hdf5Array(path, file["data"])


def metavision_tensors(path: Path, file: h5py.File) -> TensorFile:
    tensors = TensorFile(path, frames_in(path, file))
    attributes = {name: plain(value) for name, value in file["data"].attrs.items()}
    sensor = int(attributes.get("event_input_width", 0)), int(attributes.get("event_input_height", 0))
    tensors.sensor = sensor if all(sensor) else None
    if "last_timestamps" in file:
        tensors.set_ends(file["last_timestamps"][: tensors.length] + 1)
    if _OWN_ATTRIBUTE in attributes:
        tensors.stated = dict(vars(Encoding.from_dict(json.loads(attributes[_OWN_ATTRIBUTE]))))
        return tensors
    if attributes.get("mode") == "n_events":
        if tensors.ends_us is None:
            raise InputError("its frames were cut by event count, but it has no dataset 'last_timestamps'.")
        tensors.stated = {"window_us": 0, "window_events": int(attributes["n_events"])}
    elif attributes.get("delta_t"):
        tensors.stated = {"window_us": int(attributes["delta_t"])}
    if "events_to_tensor" in attributes:
        _read_method(tensors, attributes)
    return tensors


def _read_method(tensors: TensorFile, attributes: dict[str, Any]) -> None:
    method = attributes["events_to_tensor"]
    name = _METHODS.get(method, UNKNOWN)
    max_count = float(attributes.get("max_incr_per_pixel", 63.75 if method == "event_cube_paper" else 5))
    if name == "voxel_grid" and not attributes.get("split_polarity", True):
        name = "signed_voxel_grid"
    if method == "histo_quantized":
        off_bits, total_bits = int(attributes.get("negative_bit_length", 4)), int(attributes.get("total_bit_length", 8))
        name, max_count = (
            name if total_bits == 2 * off_bits else UNKNOWN,
            2.0 ** max(off_bits, total_bits - off_bits) - 1,
        )
        tensors.full_scale = None if attributes.get("normalization") else max_count
        tensors.stated["downscale"] = 1  # each pixel saturates alone, and blocks are averaged afterwards
    if kind := REPRESENTATIONS.get(name):
        channels = tensors.channels * (1 + kind.signed)
        name = name if channels == 2 or (kind.takes_bins and channels % 2 == 0) else UNKNOWN
    tensors.stated |= {"representation": name} | ({} if name == UNKNOWN else {"max_count": max_count})


def write_tensors(path: Path, frames: Iterable[Frame], encoding: Encoding, origin_us: int = 0) -> int:
    """Write frames on a clock that starts at `origin_us`, and count them. Signed ones go as floats, others as bytes."""
    shape = (encoding.channels // (1 + encoding.signed), *encoding.size[::-1])

    ends = []

    def rows() -> Iterator[list[np.ndarray]]:
        for frame in frames:
            ends.append(frame.t - origin_us)
            data = np.subtract(frame.data[1::2], frame.data[0::2], dtype="<f4") / 255 if encoding.signed else frame.data
            yield [data[None]]

    with atomic(path) as partial, new_hdf5(partial) as file:
        data = growing(file, "data", (1, *shape), "<f4" if encoding.signed else "u1")
        data.attrs.update(_attributes(encoding), shape=shape, clock_origin_us=origin_us)
        append_chunks([data], rows())
        if not encoding.period_us:
            file["last_timestamps"] = np.array(ends, np.int64) - 1
    return len(ends)


def _attributes(encoding: Encoding) -> dict[str, Any]:
    name = encoding.representation.removeprefix("signed_")
    methods = [method for method, ours in _METHODS.items() if ours == name] or [name]
    attributes = {
        "events_to_tensor": np.bytes_(methods[-1] if name == "time_surface" and encoding.channels > 2 else methods[0]),
        "delta_t": np.uint32(encoding.period_us),
        "event_input_width": encoding.sensor[0],
        "event_input_height": encoding.sensor[1],
        "mode": "n_events" if encoding.window_events else "delta_t",
        "n_events": encoding.window_events,
        "max_incr_per_pixel": float(encoding.max_count),
        _OWN_ATTRIBUTE: json.dumps(replace(encoding, memory_us=0, forgetting=Encoding.forgetting).to_dict()),
    }
    if name == "voxel_grid":
        attributes["split_polarity"] = not encoding.signed
    return attributes if encoding.signed else attributes | {"store_as_uint8": True}

"""The folders that RVT's preprocessing writes: stacked histograms, their end times and their labels."""

import re
from pathlib import Path

import numpy as np

from evyolo.encoding import UNKNOWN
from evyolo.errors import InputError, blame
from evyolo.io.arrays import NumpyArray
from evyolo.io.hdf5 import open_hdf5
from evyolo.io.tensors import TensorFile, frames_in

_FRAMES, _LABELS = "event_representations_v2", "labels_v2"
_COUNT_CAP = 10


def is_recording(folder: Path) -> bool:
    return (folder / _FRAMES).is_dir()


def recording_around(path: Path) -> Path | None:
    names = reversed(path.parts[:-1])
    return next((path.parents[up].parent for up, name in enumerate(names) if name in (_FRAMES, _LABELS)), None)


def labels_of(folder: Path) -> Path:
    return folder / _LABELS / "labels.npz"


def open_tensors(folder: Path) -> TensorFile:
    found = sorted(folder.glob(f"{_FRAMES}/stacked_histogram*/event_representations*.h5"))
    if len(found) != 1:
        raise InputError(f"{folder / _FRAMES} holds {len(found)} files of stacked histograms, where one is needed.")
    with open_hdf5(found[0]) as file:
        tensors = TensorFile(folder, frames_in(found[0], file))
    window = re.search(r"dt=(\d+)", found[0].parent.name)
    with blame(found[0].with_name("timestamps_us.npy"), OSError):
        tensors.set_ends(NumpyArray(found[0].with_name("timestamps_us.npy")).whole())
    tensors.stated = {"window_us": 1000 * int(window[1]) if window else 50_000}
    tensors.full_scale = _COUNT_CAP
    # RVT orders channels by polarity first, and evyolo by time bin first.
    tensors.channel_order = np.argsort(np.arange(tensors.channels) % max(1, tensors.channels // 2), kind="stable")
    if "ds2" in found[0].name:
        # Halved by keeping every other pixel, which summing cells does not reproduce.
        tensors.sensor = 2 * tensors.size[0], 2 * tensors.size[1]
        tensors.stated |= {"representation": UNKNOWN}
    else:
        tensors.sensor = tensors.size
        tensors.stated |= {"representation": "stacked_histogram", "max_count": _COUNT_CAP}
    return tensors

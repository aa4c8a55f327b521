"""Files for tests, written with h5py and NumPy alone."""

import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
import yaml

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_real_data = pytest.mark.skipif(not SHARED.is_dir(), reason=f"the real recordings are not in {SHARED}")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no NVIDIA GPU")

BOX = [(name, "<f4") for name in "xywh"]
TUTORIAL = [("ts", "<u8"), *BOX, ("class_id", "u1")]


def write_h5(path, data, sensor=None, **attributes):
    """A Metavision histogram file. An attribute given as None is left out."""
    width, height = sensor or data.shape[:1:-1]
    defaults = {
        "events_to_tensor": np.bytes_("histo"),
        "delta_t": np.uint32(50_000),
        "event_input_width": width,
        "event_input_height": height,
        "max_incr_per_pixel": 5.0,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        stored = file.create_dataset("data", data=data, chunks=(1, *data.shape[1:]), compression="gzip")
        stored.attrs.update({key: value for key, value in (defaults | attributes).items() if value is not None})
    return path


BARE = dict.fromkeys(["events_to_tensor", "delta_t", "event_input_width", "event_input_height", "max_incr_per_pixel"])


def write_labels(recording, rows, dtype=TUTORIAL):
    """Rows of (t, x, y, w, h, class_id)."""
    array = np.zeros(len(rows), dtype)
    for name, column in zip([array.dtype.names[0], *"xywh", "class_id"], zip(*rows, strict=True), strict=False):
        array[name] = column
    path = recording.with_name(f"{recording.stem}_bbox.npy")
    np.save(path, array)
    return path


def blocks(count, channels=2, size=(96, 64), seed=0):
    """Frames with a solid block (class 0) or a hollow one (class 1), and their label rows."""
    random = np.random.default_rng(seed)
    data = (random.random((count, channels, size[1], size[0])) < 0.01).astype(np.float32) * 0.2
    rows = []
    for index in range(count):
        w, h = random.integers(20, 36, 2)
        x, y = random.integers(0, size[0] - w), random.integers(0, size[1] - h)
        data[index, :, y : y + h, x : x + w] = 0.8
        if index % 2:
            data[index, :, y + 4 : y + h - 4, x + 4 : x + w - 4] = 0
        rows.append(((index + 1) * 50_000, x, y, w, h, index % 2))
    return data, rows


def write_yaml(folder, **keys):
    path = folder / "data.yaml"
    path.write_text(yaml.safe_dump({"train": "train", "val": "val", "names": ["solid", "hollow"]} | keys))
    return path


def write_data_set(folder, train=12, val=6, channels=2, **keys):
    for seed, (split, count) in enumerate({"train": train, "val": val}.items()):
        data, rows = blocks(count, channels, seed=seed)
        write_labels(write_h5(folder / split / "a.h5", data), rows)
    return write_yaml(folder, **keys)


def start(*arguments, **options):
    command = [sys.executable, "-m", "evyolo", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def python(code, **environment):
    environment = {key: value for key, value in (os.environ | environment).items() if value is not None}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout

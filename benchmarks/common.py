"""Running commands, and making long inputs from short real ones."""

import csv
import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np

import evyolo

EVYOLO = [sys.executable, "-m", "evyolo"]
TUTORIAL = [sys.executable, Path(__file__).with_name("tutorial.py")]
EVENTS = 20_000_000


def run(*command, **environment):
    """Seconds for the whole process, and the last line that it printed."""
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return time.perf_counter() - started, (done.stdout.splitlines() or [""])[-1]


def trained(data, work, model, *pairs):
    """A run's scores, and its results by epoch. None while another copy of this script is at it."""
    out = work / "_".join([data.name, model, *pairs])
    if not out.exists():
        out.mkdir()
        run(*EVYOLO, "train", data, "--model", model, "--out", out, "plots=False", *pairs)
        (out / "scores.json").write_text(run(*EVYOLO, "val", data, "--model", out, "--json")[1])
    if not (out / "scores.json").exists():
        return None
    with (out / "results.csv").open() as file:
        epochs = [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]
    return json.loads((out / "scores.json").read_text()) | {"epochs": epochs}


def repeat_raw(source, target, events=EVENTS):
    """Repeat the words, moving each copy's time-high words on past the copy before."""
    data, start = source.read_bytes(), 0
    while data[start : start + 2] == b"% ":
        start = data.index(b"\n", start) + 1
    dtype, bits = ("<u2", 12) if b"evt 3" in data[:start] else ("<u4", 28)
    words = np.frombuffer(data, dtype, offset=start)
    count, last_high = len(evyolo.read(source)) / len(words), words[words >> bits == 8][-1]
    # Without its unfinished last period, a copy follows the one before with no pause.
    words = words[
        np.argmax(words >> bits == 8) : np.flatnonzero((words >> bits == 8) & (words != last_high))[-1] + 1
    ].copy()
    is_high = words >> bits == 8
    highs = words[is_high].astype(np.int64)
    span = (highs[-1] - highs[0]) % 2**bits + 1
    with target.open("wb") as file:
        file.write(data[:start])
        for copy in range(math.ceil(events / count / len(words))):
            words[is_high] = 8 << bits | (highs + copy * span) % 2**bits
            file.write(words.data)


def repeated(events, count=EVENTS):
    span = int(events.t[-1] - events.t[0]) + 1
    for copy in range(-(-count // len(events))):
        yield evyolo.Events(events.t - events.t[0] + copy * span, *events.columns[1:], events.width, events.height)


def repeat_tensors(source, target, count):
    with h5py.File(source) as old, h5py.File(target, "w") as new:
        frames = old["data"]
        copies = new.create_dataset_like("data", frames, shape=(count, *frames.shape[1:]), maxshape=None)
        copies.attrs.update(frames.attrs)
        for index in range(count):
            copies.id.write_direct_chunk(
                (index, 0, 0, 0), frames.id.read_direct_chunk((index % len(frames), 0, 0, 0))[1]
            )

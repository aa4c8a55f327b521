"""Feed damaged files to every decoder. Anything but good events or an InputError is a fault.

NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python tests/fuzz.py SECONDS_A_FORMAT [FORMAT...]
"""

import itertools
import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from encoders import WRITERS, random_events

import evyolo


def damaged(whole, seed):
    random, data = np.random.default_rng(seed), bytearray(whole)
    for _ in range(random.integers(1, 6)):
        at = random.integers(min(len(data), random.choice([64, 600, len(data)])) + 1)
        length = random.choice([1, 1, 2, 4, 8, 40])
        patch = [random.bytes(length), b"\xff" * length, bytes(length), b"9" * length, b""][random.integers(5)]
        data[at : at + length * (random.random() < 0.9)] = patch
    return data[: random.integers(len(data) + 1)] if random.random() < 0.2 else data


def assert_good_events_or_message(path, seed):
    try:
        recording = evyolo.open_recording(path, chunk_events=int(np.random.default_rng(seed).choice([40, 5000])))
        events = recording.read()
        assert (np.diff(events.t) >= 0).all() and (events.p <= 1).all()
        assert (events.x < events.width).all() and (events.y < events.height).all()
        if len(events):
            assert len(recording.between(int(events.t[0]), int(events.t[-1]) + 1)) == len(events)
            next(evyolo.frames(events, downscale=8, representation="voxel_grid"))
    except evyolo.InputError as error:
        assert path.name in str(error), error


def original(folder, name):
    WRITERS[name](folder / name, random_events(0, 900))
    return (folder / name).read_bytes()


if __name__ == "__main__":
    logging.disable()
    folder = Path(tempfile.mkdtemp())
    for name in sys.argv[2:] or WRITERS:
        whole, deadline, faults = original(folder, name), time.monotonic() + float(sys.argv[1]), set()
        for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):  # noqa: B023
            path = folder / f"{seed}_{name}"
            path.write_bytes(damaged(whole, seed))
            try:
                assert_good_events_or_message(path, seed)
            except Exception as error:
                if type(error) not in faults:
                    print(f"{name}, seed {seed}: {error!r}", flush=True)
                faults.add(type(error))
            path.unlink()
        print(f"{name}: {seed + 1} files, {len(faults)} kinds of fault", flush=True)

"""evyolo beside other event libraries, on real recordings repeated in time to 20 million events.

    pip install evutils evlib evt3 expelliarmus faery aedat tonic dv-processing
    python benchmarks/reading.py RECORDINGS_FOLDER WORK_FOLDER [histograms] [decoding] [operations] [process]

The folder holds evt3_dense.raw, evt3_sparse.raw, evt2.raw, ecf_dense.hdf5 and davis346.aedat4. Each figure is the
best of several runs, from the page cache. A peer counts only if it returns the right number of events.
"""

import contextlib
import io
import logging
import struct
import subprocess
import sys
import time
import warnings
from pathlib import Path
from statistics import median

import aedat
import dv_processing
import evlib
import evt3
import evutils.dense
import evutils.filtering
import evutils.transforms.functional
import expelliarmus
import faery
import h5py
import numpy as np
import polars
import tonic.functional
import tonic.io
import tonic.transforms
from common import EVENTS, repeat_raw, repeated
from evutils.io import EventReader

import evyolo
from evyolo.filters import Filters
from evyolo.io.event_writers import write_events
from evyolo.windows import Window

WINDOW_US = 50_000
TONIC = np.dtype([("x", "<i2"), ("y", "<i2"), ("t", "<i8"), ("p", "i1")])


def best(function, runs=5):
    """The least seconds over several runs, or over fewer where they are slow; and the last result."""
    times = []
    while len(times) < runs and (sum(times) < 4 or len(times) < 2):
        result = None
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return min(times), result


def make_files(recordings, work):
    for name in ("evt3_dense.raw", "evt3_sparse.raw", "evt2.raw"):
        repeat_raw(recordings / name, work / name)
    repeat_raw(recordings / "evt2.raw", work / "evt2_long.raw", 10 * EVENTS)
    for suffix in ("dat", "hdf5", "npz"):
        write_events(work / f"events.{suffix}", repeated(evyolo.read(recordings / "evt2.raw")))

    davis = evyolo.Events.concatenate(list(repeated(evyolo.read(recordings / "davis240.aedat"))))
    t, x, y, p = (column.astype(np.int64) for column in davis.columns)
    records = np.column_stack([179 - y << 22 | 239 - x << 12 | p << 11, t]).astype(">u4")
    (work / "davis.aedat").write_bytes(
        b"#!AER-DAT2.0\r\n# AEChip: eu.seebetter.ini.chips.davis.DAVIS240C\r\n" + records.tobytes()
    )
    records = np.column_stack([x << 17 | y << 2 | p << 1 | 1, t]).astype("<u4")
    with (work / "v3.aedat").open("wb") as file:
        file.write(b"#!AER-DAT3.1\r\n#Format: RAW\r\n#Source 1: DAVIS240C\r\n#!END-HEADER\r\n")
        for packet in np.array_split(records, len(t) // 4096):
            file.write(struct.pack("<HH6I", 1, 1, 8, 4, 0, *[len(packet)] * 3) + packet.tobytes())
    stamps = p << 23 | t * (2**23 - 1) // t[-1]  # this format's clock has 23 bits
    np.column_stack([x, y, stamps >> 16, stamps >> 8, stamps]).astype("u1").tofile(work / "atis.bin")

    polars.DataFrame({"t": t, "x": x, "y": y, "p": p}).write_csv(work / "events.csv")
    writer = dv_processing.io.MonoCameraWriter(
        str(work / "events.aedat4"), dv_processing.io.MonoCameraWriter.EventOnlyConfig("camera", (240, 180))
    )
    store = dv_processing.EventStore()
    for index, row in enumerate(zip(t.tolist(), x.tolist(), y.tolist(), (p > 0).tolist(), strict=True)):
        store.push_back(*row)
        if index % 10_000 == 9999 or index == len(t) - 1:
            writer.writeEvents(store)
            store = dv_processing.EventStore()
    del writer

    with h5py.File(recordings / "ecf_dense.hdf5") as source, h5py.File(work / "ecf.hdf5", "w") as target:
        events = source["CD/events"]
        chunks = [events.id.read_direct_chunk((at,))[1] for at in range(0, len(events) - 16_383, 16_384)]
        count = -(-EVENTS // 16_384)
        options = {"chunks": (16_384,), "compression": 0x8ECF, "allow_unknown_filter": True}
        copies = target.create_dataset("CD/events", (count * 16_384,), events.dtype, **options)
        target.attrs.update(source.attrs)
        for index in range(count):
            chunk = chunks[index % len(chunks)]
            start_us = struct.unpack_from("<Q", chunk, 4)[0] + index // len(chunks) * 4000
            copies.id.write_direct_chunk((index * 16_384,), chunk[:4] + struct.pack("<Q", start_us) + chunk[12:])


def histograms(work):
    for name in ("evt3_dense.raw", "evt3_sparse.raw", "evt2.raw", "events.dat"):
        recording = evyolo.open_recording(work / name)
        count, (width, height) = recording.survey.events, recording.sensor

        def peer(path=work / name, width=width, height=height, **options):
            with EventReader(path, delta_t=WINDOW_US, max_events=10**8, **options) as reader:
                return sum(evutils.dense.histogram(window, width, height) is not None for window in reader)

        ours, frames = best(lambda path=work / name: sum(1 for _ in evyolo.frames(path, window_ms=50)), 9)
        choices = [{"async_read": a, "reuse_buffers": b} for a in (False, True) for b in (False, True)]
        theirs, their_frames = min(best(lambda each=each: peer(**each)) for each in choices)
        assert abs(frames - their_frames) <= 1
        report(name, count, ours, {"evutils at its best setting": theirs, "evutils by default": best(peer)[0]})


def read_with_dv(path):
    reader = dv_processing.io.MonoCameraRecording(path)
    return np.concatenate([batch.numpy() for batch in iter(reader.getNextEventBatch, None)])


def read_aedat3_with_tonic(path):
    version, start, _ = tonic.io.read_aedat_header_from_file(path)
    return tonic.io.get_aer_events_from_file(path, version, start)


def decoding(work):
    def evutils_read(path):
        return EventReader(path).read_all()

    def faery_read(path):
        return faery.events_stream_from_file(path).to_array()

    def expelliarmus_read(encoding):
        return {"expelliarmus": lambda path: expelliarmus.Wizard(encoding).read(path)}

    common = {"evutils": evutils_read, "faery": faery_read}
    evt3_peers = (
        common
        | {"evlib": lambda path: evlib.load_events(path).collect()}
        | {"evt3": lambda path: evt3.decode_file(path).x}
    )
    peers = {
        "evt3_dense.raw": evt3_peers,
        "evt3_sparse.raw": evt3_peers,
        "evt2.raw": common | expelliarmus_read("evt2"),
        "events.dat": common | expelliarmus_read("dat"),
        "davis.aedat": {"evutils": evutils_read},
        "v3.aedat": {"evutils": evutils_read, "tonic": read_aedat3_with_tonic},
        "events.aedat4": {
            "aedat": lambda path: np.concatenate([each["events"] for each in aedat.Decoder(path)]),
            "dv-processing": read_with_dv,
        },
        "atis.bin": {"tonic": lambda path: tonic.io.read_mnist_file(path, TONIC)},
        "events.hdf5": {
            "evutils": evutils_read,
            "h5py": lambda path: [h5py.File(path)[f"events/{c}"][:] for c in "txyp"].pop(),
        },
        "events.npz": {"evutils": evutils_read, "NumPy": lambda path: [np.load(path)[c] for c in "txyp"].pop()},
        "events.csv": common,
        "ecf.hdf5": {"evutils": evutils_read},
    }
    for name, readers in peers.items():
        ours, count = best(lambda path=work / name: len(evyolo.read(path)))
        times = {}
        for peer, read in readers.items():
            with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
                seconds, found = best(lambda read=read, path=work / name: len(read(str(path))))
                times |= {peer: seconds} if found == count else {}
        report(name, count, ours, times)


def operations(work):
    """In memory, window by window. tonic's loops in Python are timed on the first window alone."""
    events = evyolo.read(work / "evt2.raw")
    width, height, size = events.width, events.height, (events.width, events.height, 2)
    starts = range(0, int(events.t[-1]), WINDOW_US)
    ours = [events.between(start, start + WINDOW_US) for start in starts]
    for_evutils = [each.copy() for each in EventReader(work / "evt2.raw", delta_t=WINDOW_US)]
    for_tonic = [np.zeros(len(each), TONIC) for each in ours]
    for array, window in zip(for_tonic, ours, strict=True):
        array["t"], array["x"], array["y"], array["p"] = window.columns
    mask = np.zeros((height, width), bool)
    mask[100:400, 100:500] = True

    def encode(name, bins=1):
        encoding = evyolo.Encoding(name, 2 * bins, sensor=(width, height))
        return lambda each: encoding.encode(
            [each], Window(start := int(each.t[0]) // WINDOW_US * WINDOW_US, start + WINDOW_US)
        )

    def keep(**settings):
        return lambda each: Filters(**settings)(each, WINDOW_US)

    def frame(each, bins=1):
        return tonic.functional.to_frame_numpy(each, size, n_time_bins=bins)

    functional, dense = tonic.functional, evutils.dense
    cases = {
        "histogram": (encode("histogram"), frame, lambda each: dense.histogram(each, width, height)),
        "stacked_histogram": (
            encode("stacked_histogram", 10),
            lambda each: frame(each, 10),
            lambda each: dense.voxel_histogram(each, width, height, 10, WINDOW_US),
        ),
        "binary": (encode("binary"), lambda each: frame(each) > 0, None),
        "difference": (
            encode("difference"),
            lambda each: np.diff(frame(each), axis=1),
            lambda each: dense.frame_diff(each, width, height),
        ),
        "voxel_grid": (
            encode("voxel_grid", 3),
            lambda each: functional.to_voxel_grid_numpy(each.copy(), size, 3),
            None,
        ),
        "time_surface": (
            encode("time_surface"),
            lambda each: functional.to_timesurface_numpy(each, size, np.ptp(each["t"]), 10_000),
            lambda each: dense.timesurface(each, width, height),
        ),
        "roi": (
            keep(roi=(100, 100, 400, 300)),
            tonic.transforms.CenterCrop(size, (400, 300)),
            lambda each: evutils.filtering.mask_events(each, mask),
        ),
        "hot_pixel_hz": (
            keep(hot_pixel_hz=1000),
            lambda each: tonic.transforms.DropPixel(hot_pixel_frequency=1000)(each),
            None,
        ),
        "refractory_us": (
            keep(refractory_us=1000),
            lambda each: functional.refractory_period_numpy(each, 1000),
            lambda each: evutils.transforms.functional.refractory_period(each, 1000),
        ),
        "background_us": (keep(background_us=5000), lambda each: functional.denoise_numpy(each, 5000), None),
    }

    def timed(function, windows, runs=5):
        seconds, _ = best(lambda: sum(function(each) is not None for each in windows), runs)
        return seconds * len(events) / sum(map(len, windows))

    for name, (evyolo_function, tonic_function, evutils_function) in cases.items():
        is_python_loop = name in ("refractory_us", "background_us", "hot_pixel_hz")
        times = {"tonic": timed(tonic_function, for_tonic[:1] if is_python_loop else for_tonic, 2)}
        times |= {"evutils": timed(evutils_function, for_evutils)} if evutils_function else {}
        report(name, len(events), timed(evyolo_function, ours), times)


def process(work):
    def run(code, name):
        started = time.perf_counter()
        program = f"import evyolo, pathlib; frames = evyolo.frames({str(work / name)!r}); {code}"
        out = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
        return time.perf_counter() - started, out

    first = [
        run("next(frames); import time, os; print(time.time(), flush=True); os._exit(0)", "evt3_dense.raw")
        for _ in range(7)
    ]
    print(f"first frame in a new process: {median(seconds for seconds, _ in first):.2f} s")
    peak = "all(frames); print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"
    for name in (
        "evt2.raw",
        "evt2_long.raw",
        "evt3_dense.raw",
        "events.hdf5",
        "events.npz",
        "events.aedat4",
        "events.csv",
    ):
        print(f"peak memory streaming {name}: {int(run(peak, name)[1]) / 1000:.0f} MB")


def report(name, count, ours, peers):
    others = "; ".join(f"{peer} {count / seconds / 1e6:.1f} ({seconds / ours:.2f}×)" for peer, seconds in peers.items())
    print(f"{name:<18} evyolo {count / ours / 1e6:5.0f} M events/s; {others or 'no peer reads it'}", flush=True)


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    parts = {each.__name__: each for each in (histograms, decoding, operations, process)}
    folder = Path(sys.argv[2])
    if not (folder / "ecf.hdf5").exists():
        folder.mkdir(parents=True, exist_ok=True)
        make_files(Path(sys.argv[1]), folder)
    for part in sys.argv[3:] or parts:
        print(part)
        parts[part](folder)

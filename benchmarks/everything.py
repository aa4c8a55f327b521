"""Every feature, through the command line and Python, on an input and on one ten times its size, with peak memory.

    python benchmarks/everything.py DATA_FOLDER WORK_FOLDER [words in the names of the cases to run]

Each figure is one whole process. The models are trained first, unless the work folder has them. Needs Linux, evutils,
tonic and motmetrics.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import h5py
import numpy as np
import psutil
from common import EVENTS, EVYOLO, TUTORIAL, repeat_raw, repeat_tensors, trained
from deploy import model_file
from memory import DURATION_US, write_streets

import evyolo
from evyolo.boxes import Boxes
from evyolo.io.event_writers import write_events
from evyolo.io.labels import read_boxes, write_boxes
from evyolo.io.video import video_writer

PRELUDE = "import evyolo; from pathlib import Path; Y = lambda *model: evyolo.EventYOLO(*model)\n"
CONVERT = "from evyolo.convert import convert; convert(Path('{}'), Path('{}'))"
EVUTILS = "import evutils.dense, evutils.io\nfor each in evutils.io.EventReader('hd#.raw', delta_t=50_000): "
TONIC = """
import pathlib, numpy, tonic
for path in pathlib.Path('clips#').rglob('*.bin'):
    events = tonic.io.read_mnist_file(str(path), numpy.dtype([(name, int) for name in 'xytp']))
    tonic.functional.to_frame_numpy(events, (34, 34, 2), n_time_bins=8)
"""
PACKETS = """
stream = Y('street.pt').stream()
for packet in evyolo.open_recording('short#.dat', chunk_events=1000).chunks(): stream.push(packet)
"""
# Name: the command, the same in Python, and a peer. Each # becomes 1, and then 10.
CASES = {
    "start-up": ("--help", "evyolo.EventYOLO", None),
    "first box, warm": ("predict second.dat --model street.pt", "next(Y('street.pt').predict('second.dat'))", None),
    "first box, cold caches": (
        "predict second.dat --model street.pt",
        "next(Y('street.pt').predict('second.dat'))",
        None,
    ),
    "info, EVT3": ("info hd#.raw", "evyolo.open_recording('hd#.raw').survey", ("evutils", EVUTILS + "len(each)")),
    "EVT3 to tensors": (
        "convert hd#.raw out/a.h5",
        "all(evyolo.frames('hd#.raw'))",
        ("evutils", EVUTILS + "evutils.dense.histogram(each, 1280, 720)"),
    ),
    "EVT3 to HDF5 events": ("convert hd#.raw out/a.hdf5", CONVERT.format("hd#.raw", "out/a.hdf5"), None),
    "events to video": ("convert short#.dat out/a.mp4", CONVERT.format("short#.dat", "out/a.mp4"), None),
    "predict, 6 minutes and an hour": (
        "predict long#.dat --model street.pt --boxes out/a.npy",
        "for result in Y('street.pt').predict('long#.dat'): pass",
        None,
    ),
    "track": (
        "predict short#.dat --model street.pt --track --boxes out/a.txt",
        "Y('street.pt').boxes('short#.dat', track=True)",
        None,
    ),
    "packets of 1,000 events": (None, PACKETS, None),
    "predict to video": (
        "predict people#.h5 --model people.pt --video out/a.mp4",
        "Y('people.pt').annotate('people#.h5', video='out/a.mp4')",
        ("tutorial", [*TUTORIAL, "video", "people.pt", "people#.h5", "tutorial.mp4"]),
    ),
    "predict, HD tensors in automatic chunks": (
        "predict chunks#.h5 --model people.pt --boxes out/a.npy",
        "Y('people.pt').boxes('chunks#.h5')",
        ("h5py, reading only", "import h5py\nfor frame in h5py.File('chunks#.h5')['data']: pass"),
    ),
    "classify 1,000 and 10,000 clips": (
        "predict clips# --model digits.pt",
        "for result in Y('digits.pt').predict('clips#'): pass",
        ("tonic, frames only", TONIC),
    ),
    "val, clips": ("val clips# --model digits.pt --split train", "Y('digits.pt').val('clips#', split='train')", None),
    "check, clips": ("check clips# --out out", None, None),
    "split, clips": ("split clips# --out out", None, None),
    "train an epoch, clips": ("train clips# --epochs 1 --out out", "Y().train('clips#', epochs=1, out='out')", None),
    "val, streets": ("val streets# --model street.pt", "Y('street.pt').val('streets#')", None),
    "check, streets": ("check streets# --out out", None, None),
    "train an epoch, streets": (
        "train streets# --epochs 1 --out out",
        "Y().train('streets#', epochs=1, out='out')",
        None,
    ),
    "labels to CVAT": (
        "labels long#_bbox.npy out/a.xml --no-media",
        "from evyolo.labelling import convert_labels as c; c(Path('long#_bbox.npy'), Path('out/a.xml'), media=False)",
        None,
    ),
    "labels from CVAT": ("labels cvat#/a.xml out/a_bbox.npy", None, None),
    "simulate": ("simulate film#.mp4 out/a.dat", None, None),
    "export to ONNX": ("export people.pt --format onnx --out out", "Y('people.pt').export('onnx', 'out')", None),
}


def write_street(source, name, copies):
    events, boxes = evyolo.read(source), read_boxes(source.with_name(f"{source.stem}_bbox.npy"))
    write_events(Path(f"{name}.dat"), (replace(events, t=events.t + n * DURATION_US) for n in range(copies)))
    parts = [replace(boxes, t=boxes.t + n * DURATION_US) for n in range(copies)]
    write_boxes(Path(f"{name}_bbox.npy"), Boxes.concatenate(parts))


def link(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    target.symlink_to(source)


def write_inputs(data, work, size):
    street, people = work / "street", data / "people" / "val" / "d1_308.h5"
    repeat_raw(data / "recordings" / "evt3_dense.raw", Path(f"hd{size}.raw"), size * EVENTS)
    repeat_tensors(people, Path(f"people{size}.h5"), size * 150)
    write_street(street / "test" / "200.hdf5", f"long{size}", size * 18)
    write_street(street / "test" / "201.hdf5", f"short{size}", size * 2)
    subprocess.run([*EVYOLO, "labels", f"long{size}_bbox.npy", f"cvat{size}/a.xml", "--no-media"], check=True)
    with h5py.File(people) as source, h5py.File(f"chunks{size}.h5", "w") as target:
        frames = source["data"][:40].repeat(4, axis=2).repeat(4, axis=3)
        stored = target.create_dataset("data", (size * 40, *frames.shape[1:]), "f4", chunks=True, compression="gzip")
        stored.attrs.update(
            source["data"].attrs, event_input_width=1280, event_input_height=720, shape=frames.shape[1:]
        )
        for start in range(0, len(stored), 40):
            stored[start : start + 40] = frames
    for number, clip in zip(range(size * 1000), cycle(sorted(data.glob("digits/train/*/*.bin")))):
        # A further event makes each copy a clip of its own.
        (folder := Path(f"clips{size}", clip.parent.name)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.bin").write_bytes(clip.read_bytes() + bytes([0, 0, 5]) + number.to_bytes(2))
    for split, pattern in (("train", "[0-3]"), ("val", "100")):
        for file in [*street.glob(f"{split}/{pattern}.hdf5"), *street.glob(f"{split}/{pattern}_bbox.npy")]:
            for copy in range(size):
                link(file, Path(f"streets{size}", split, f"{copy}_{file.name}"))
    Path(f"streets{size}/data.yaml").write_text((street / "data.yaml").read_text().replace("test: test\n", ""))
    picture = np.random.default_rng(0).integers(0, 255, (12, 16, 3), np.uint8).repeat(20, axis=0).repeat(20, axis=1)
    with video_writer(Path(f"film{size}.mp4"), 50) as write:
        for index in range(size * 100):
            write(np.roll(picture, index, axis=1))


def prepare(data, work):
    if not (work / "street").exists():
        write_streets(work / "street")
    runs = {
        "street": (work / "street", "epochs=12", "seed=0", "memory_ms=4000"),
        "digits": (data / "digits", "epochs=5"),
    }
    for name, (folder, *pairs) in runs.items():
        trained(folder, work, "default", *pairs)
        shutil.copy(work / "_".join([name, "default", *pairs]) / "weights" / "best.pt", f"{name}.pt")
    shutil.copy(model_file(data, work, "people"), "people.pt")
    for size in (1, 10):
        write_inputs(data, work, size)
    write_events(Path("second.dat"), [evyolo.read("short1.dat").between(0, 1_000_000)])


def measure(command, size, is_cold):
    """Seconds and peak memory. Indexes of large files are not kept from one run to the next."""
    shutil.rmtree("out", ignore_errors=True)
    shutil.rmtree("cache/surveys", ignore_errors=True)
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as output:
        caches = {"EVYOLO_CACHE": empty, "NUMBA_CACHE_DIR": empty} if is_cold else {"EVYOLO_CACHE": "cache"}
        words, started, peak = [str(word).replace("#", str(size)) for word in command], time.perf_counter(), 0
        process = psutil.Popen(words, stdout=output, stderr=output, env=os.environ | caches)
        # A child's own account of its peak starts at that of the process which it was forked from.
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = int(status.partition("VmHWM:")[2].split()[0]) if "VmHWM:" in status else peak
            time.sleep(0.005)
        if process.returncode:
            sys.exit(f"{words}: {output.seek(0) or output.read()[-2000:].decode(errors='replace')}")
        return f"{time.perf_counter() - started:.2f} s, {peak / 1024:.0f} MB"


def time_case(name, arguments, code, peer):
    doors = {"CLI": arguments and [*EVYOLO, *shlex.split(arguments)]}
    doors["Python"] = code is not None and [sys.executable, "-c", PRELUDE + code]
    if peer:
        doors[peer[0]] = peer[1] if isinstance(peer[1], list) else [sys.executable, "-c", peer[1]]
    for door, command in doors.items():
        if command:
            sizes = (1, 10) if "#" in str(command) else (1,)
            print(
                f"{name} | {door} | " + " | ".join(measure(command, size, "cold" in name) for size in sizes), flush=True
            )


if __name__ == "__main__":
    data_folder, work_folder = Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute()
    (work_folder / "everything").mkdir(parents=True, exist_ok=True)
    os.chdir(work_folder / "everything")
    if not Path("second.dat").exists():
        prepare(data_folder, work_folder)
    for source, model in (("second.dat", "street"), ("people1.h5", "people"), ("clips1/0", "digits")):
        measure([*EVYOLO, "predict", source, "--model", f"{model}.pt"], 1, False)  # compiles it
    for title, case in CASES.items():
        if any(word in title for word in sys.argv[3:] or [""]):
            time_case(title, *case)

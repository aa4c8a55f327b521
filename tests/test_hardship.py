"""Kills, full disks, read-only places, shared and damaged caches, odd paths, and input past the limits."""

import os
import resource
import shutil
import sys
import time
from pathlib import Path

import encoders
import h5py
import hdf5plugin
import numpy as np
import pytest
import torch
from clips import save
from helpers import blocks, python, start, write_data_set, write_h5

import evyolo
from evyolo.data.config import DataConfig
from evyolo.io import runs
from evyolo.io.labels import read_boxes
from evyolo.io.opening import find_recordings
from evyolo.yolo.training import new_run

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it sets Linux's resource limits")


def kill_when(process, condition):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    process.kill()
    process.communicate()


@pytest.fixture
def long_recording():
    return save(Path("long.npz"), encoders.random_events(0, 300_000, (96, 64), span_us=3_000_000_000))


def test_a_killed_training_run_resumes(cli, tmp_path):
    command = ["train", write_data_set(tmp_path), "--model", "yolov8n.yaml", "--epochs", 4, "plots=False"]
    kill_when(start(*command), Path("runs/train/weights/best.pt").exists)
    assert cli(*command, "--resume").status == 0
    assert Path("runs/train/results.csv").read_text().splitlines()[-1].startswith("4,")


@pytest.mark.parametrize("name", ["out.h5", "out.mp4"])
def test_a_killed_conversion_leaves_the_earlier_file(long_recording, name):
    Path(name).write_text("earlier")
    kill_when(start("convert", long_recording, name), lambda: any(each.stat().st_size for each in Path().glob(".out*")))
    assert Path(name).read_text() == "earlier"
    assert [each.name for each in find_recordings(Path()) if "partial" in each.name] == []


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


@on_linux
@pytest.mark.parametrize(
    "command",
    [
        "convert long.npz out/a.h5 window_ms=5000",
        "convert long.npz out/a.hdf5",
        "convert long.npz out/a.dat",
        "convert long.npz out/a.npz",
        "convert long.npz out/a.mp4",
        "predict long.npz --model best.pt --conf 0 --boxes out/a.npy",
    ],
)
def test_a_full_disk_is_named_and_leaves_nothing(long_recording, weights, command):
    shutil.copy(weights, "best.pt")
    evyolo.EventYOLO(weights).boxes(encoders.random_events(0, size=(96, 64)))  # the caches are full already
    process = start(*command.split(), **limited(resource.RLIMIT_FSIZE, 300_000))
    message = process.communicate()[1]
    assert process.returncode == 2 and "evyolo: out/a." in message and "Traceback" not in message, message
    assert not list(Path("out").iterdir())


def test_a_full_disk_keeps_the_last_checkpoint(cli, tmp_path, monkeypatch):
    write, calls = Path.write_bytes, []

    def fill_up(path, data):
        calls.extend([path] * path.name.startswith(".last"))
        if len(calls) == 3:
            write(path, data[:1000])
            raise OSError(28, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    command = ["train", write_data_set(tmp_path), "--model", "yolov8n.yaml", "--epochs", 2, "plots=False"]
    assert cli(*command).refused("runs/train/weights", "No space left")
    calls.append("room again")
    assert cli(*command, "--resume").status == 0


def test_inputs_are_left_as_they_are(cli, tmp_path):
    def state():
        return {each: each.stat().st_mtime_ns for each in [tmp_path / "data", *tmp_path.glob("data/**/*")]}

    data = write_data_set(tmp_path / "data")
    for path in state():
        path.chmod(0o555 if path.is_dir() else 0o444)
    before = state()
    for command in (["check", data], ["train", data, "--epochs", 1], ["val", data], ["convert", data.parent, "out"]):
        assert cli(*command).status == 0
    assert state() == before


def test_a_read_only_install_with_no_home_still_runs(tmp_path, weights, recording):
    # A file where a folder is needed stops root as well.
    shutil.copytree(Path(evyolo.__file__).parent, "site/evyolo", ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in [Path("home"), *(each.with_name("__pycache__") for each in Path("site").rglob("__init__.py"))]:
        blocked.touch()
    save(Path("a.npz"), encoders.random_events(0, size=(96, 64)))
    unset = dict.fromkeys(["EVYOLO_CACHE", "YOLO_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "NUMBA_CACHE_DIR"])
    code = f"import evyolo.cli; print(evyolo.__file__, evyolo.cli.main(['predict', 'a.npz', '--model', r'{weights}']))"
    out = python(code, HOME=str(tmp_path / "home"), PYTHONPATH="site", **unset)
    assert out.endswith("site/evyolo/__init__.py 0\n")


@on_linux
def test_a_signal_does_no_harm_after_models_were_freed_out_of_order(weights, recording):
    code = f"""
import evyolo, gc, signal
models = [evyolo.EventYOLO(r"{weights}") for _ in range(2)]
for model in models:
    model.boxes(r"{recording}")
del model
while models:
    del models[0]
    gc.collect()
signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
signal.raise_signal(signal.SIGUSR1)
"""
    assert python(code) == "handled\n"


def test_runs_share_a_cache_and_survive_its_damage(weights, recording):
    def predict_side_by_side(names):
        options = {"env": os.environ | {"EVYOLO_CACHE": "cache"}}
        for process in [start("predict", recording, "--boxes", f"{name}.npy", **options) for name in names]:
            assert process.communicate() and process.returncode == 0
        return [read_boxes(Path(f"{name}.npy")).xywh for name in names]

    shutil.copytree(weights.parent, "runs/train/weights")
    found = predict_side_by_side("ab")
    Path("cache/runs").mkdir()
    for file in [*filter(Path.is_file, Path("cache").rglob("*")), Path("cache/runs", runs._pointer().name)]:
        file.write_bytes(b"\xff\0" * 40)
    found += predict_side_by_side("c")
    assert len(found[0]) and np.array_equal(found[0], found[1]) and np.array_equal(found[0], found[2])


def test_paths_may_have_spaces_quotes_and_any_letters(cli, tmp_path):
    folder = tmp_path / "Zoë's data 数据 [1] 100%"
    data, run = write_data_set(folder), folder / "größe run"
    for command in (
        ["check", data, "--out", run],
        ["train", data, "--model", "yolov8n.yaml", "--epochs", 1, "--out", run],
        ["export", run, "--format", "openvino"],
        ["export", run, "--format", "torchscript"],
        ["val", data, "--model", run / "weights" / "best_openvino_model"],
        ["predict", folder / "val", "--model", run, "--video", run / "é 1.mp4", "--boxes", run / "é 1.csv"],
        ["labels", folder / "val" / "a_bbox.npy", run / "作业.xml"],
        ["labels", run / "作业.xml", run / "é_bbox.npy"],
        ["simulate", run / "é 1.mp4", run / "é 2.hdf5"],
    ):
        assert (done := cli(*command)).status == 0, done.err
    assert [each.name for each in tmp_path.iterdir()] == [folder.name] and (run / "results.png").exists()


def test_workers_started_by_spawn_read_blosc_files(tmp_path):
    data = write_data_set(tmp_path)
    frames, _ = blocks(6, seed=1)
    with h5py.File("val/a.h5", "r+") as file:
        attributes = dict(file.pop("data").attrs)
        file.create_dataset("data", data=frames, **hdf5plugin.Blosc()).attrs.update(attributes)
    trainer = new_run(Path("yolov8n.yaml"), DataConfig.load(data), tmp_path / "run", {"cache": False})
    trainer.setup_model()
    dataset = trainer.build_dataset("val", "val")
    dataset[0]  # its file is now open
    options = {"num_workers": 1, "multiprocessing_context": "spawn", "collate_fn": dataset.collate_fn}
    (batch,) = torch.utils.data.DataLoader(dataset, 6, **options)
    assert np.array_equal(batch["img"], (frames * 255).round())


def write_claim(shape):
    with h5py.File(write_h5(Path("a.h5"), np.zeros((1, 2, 8, 8), "f4"), event_input_width=None), "r+") as file:
        attributes = dict(file.pop("data").attrs)
        file.create_dataset("data", shape, "f4", chunks=(1, 1, 8, 8)).attrs.update(attributes)


def write_laughs():
    lines = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else 'x'] * 9)}]" for n in range(12)]
    Path("data.yaml").write_text("\n".join([*lines, "train: train", "names: [a]", "protocol: *k11"]))


EVENTS = encoders.random_events(0)
PAST_THE_LIMITS = {
    "sensor": (lambda: Path("a.dat").write_bytes(encoders.dat(EVENTS, b"% Height 99999\n% Width 99999\n\x0c\x08")), ""),
    "header": (lambda: Path("a.dat").write_bytes(b"% Width 9\n" * 5_000_000), ""),
    "channels": (lambda: save(Path("a.npz"), EVENTS), "representation=voxel_grid bins=100000"),
    "windows": (lambda: save(Path("a.npz"), encoders.random_events(0, span_us=10**9)), "window_ms=0.001"),
    "tensor sensor": (lambda: write_claim((1, 2, 10**6, 10**6)), ""),
    "tensor channels": (lambda: write_claim((1, 10**6, 720, 1280)), ""),
    "tensor frame": (lambda: write_claim((1, 256, 8192, 8192)), ""),
    "tensor windows": (lambda: write_claim((10**12, 2, 8, 8)), ""),
    "yaml": (write_laughs, ""),
}


@on_linux
@pytest.mark.parametrize("case", PAST_THE_LIMITS)
def test_input_past_a_limit_is_refused_within_little_memory(case):
    write, options = PAST_THE_LIMITS[case]
    write()
    (source,) = Path().iterdir()
    command = ["check", source] if case == "yaml" else ["convert", source, "out.mp4", *options.split()]
    process = start(*command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, **limited(resource.RLIMIT_DATA, 1 << 30))
    message = process.communicate(timeout=60)[1]
    assert process.returncode == 2 and "limit" in message, message

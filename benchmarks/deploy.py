"""Exported models and live streams, beside the tutorial's loop.

    python benchmarks/deploy.py DATA_FOLDER WORK_FOLDER [exports] [latency] [dense] [gpu]

DATA_FOLDER holds `people`, `eyes` and `recordings`. The models are trained first, unless the work folder has them.
"""

import json
import sys
import time
from pathlib import Path
from statistics import median

import h5py
import numpy as np
from common import EVYOLO, TUTORIAL, repeat_raw, repeat_tensors, repeated, run, trained
from detection import samples_a_second

import evyolo
from evyolo.io.event_writers import write_events

FRAMES, BASELINE_FRAMES, ROUNDS = 3000, 400, 3
RATE, SECONDS = 25_000_000, 20
EXPORTS = {
    "best.pt": None,
    "best.onnx": ("onnx", False),
    "best.torchscript": ("torchscript", False),
    "best_openvino_model": ("openvino", False),
    "best_int8.onnx": ("onnx", True),
    "best_int8_openvino_model": ("openvino", True),
}


def model_file(data, work, name, file="best.pt"):
    pairs = ["epochs=30", "seed=0", *["memory_ms=4000"] * (name == "eyes")]
    trained(data / name, work, "default", *pairs)
    path = work / "_".join([name, "default", *pairs]) / "weights" / file
    if not path.exists():
        evyolo.EventYOLO(path.with_name("best.pt")).export(EXPORTS[file][0], int8=EXPORTS[file][1])
    return path


def long_tensors(data, work, count):
    repeat_tensors(data / "people" / "val" / "d1_308.h5", path := work / f"people{count}.h5", count)
    return path


def baseline(weights, recording, *flags):
    return json.loads(run(*TUTORIAL, "boxes", weights, recording, *flags)[1])["frames_a_second"]


def exports(data, work):
    long, short = long_tensors(data, work, FRAMES), long_tensors(data, work, BASELINE_FRAMES)
    tutorial = median(baseline(model_file(data, work, "people"), short) for _ in range(ROUNDS))
    print(f"tutorial, file to boxes: {tutorial:.0f} frames/s")
    for file in EXPORTS:
        paths = [model_file(data, work, name, file) for name in ("people", "eyes")]
        people, eyes = (
            evyolo.EventYOLO(path).val(data / name).map for path, name in zip(paths, ("people", "eyes"), strict=True)
        )
        source = short if file.endswith("script") else long
        command = [*EVYOLO, "predict", source, "--model", paths[0], "--boxes", work / "boxes.npy", "--json"]
        rounds = [(seconds, json.loads(line)) for seconds, line in (run(*command) for _ in range(ROUNDS))]
        rate = median(summary["frames"] / summary["seconds"] for _, summary in rounds)
        whole = median(summary["frames"] / seconds for seconds, summary in rounds)
        scores = f"mAP {people:.4f} and {eyes:.4f}"
        print(f"{file}: {scores}, {rate:.0f} frames/s, {rate / tutorial:.1f}×; whole process {whole:.0f}", flush=True)
    for name in ("people", "eyes"):
        model = evyolo.EventYOLO(model_file(data, work, name), fast=False)
        print(f"{name} in float32: mAP {model.val(data / name).map:.4f}")


def latency(data, work):
    """The model of `eyes` has a 320×256 input and a memory. Each figure is of 1,200 windows, at their true pace."""
    events = evyolo.read(data / "eyes" / "train" / "7_4.h5")
    write_events(source := work / "eyes.dat", repeated(events, len(events) * 60_000_000 // int(np.ptp(events.t))))
    with h5py.File(frames := work / "eyes.h5", "w") as file:
        file["data"] = [each.data / np.float32(255) for each in evyolo.frames(events, downscale=2)] * 3
    frame_ms = 1000 / median(baseline(model_file(data, work, "people"), frames) for _ in range(ROUNDS))
    print(f"tutorial, 320×256: {frame_ms:.1f} ms a frame")
    for file in ("best.pt", "best_int8_openvino_model"):
        command = ["predict", source, "--model", model_file(data, work, "eyes", file), "--realtime", "--json"]
        summary = json.loads(run(*EVYOLO, *command)[1])
        delay = summary["delay_ms"]
        print(f"{file}: {delay}, {delay['p99'] / frame_ms:.2f} of it; {summary['skipped']} skipped")
        delays = back_to_back(evyolo.EventYOLO(model_file(data, work, "eyes", file)), evyolo.read(source))
        print(f"{file}, with no pauses: {delays.round(2)} ms, {delays[1] / frame_ms:.2f} of it")


def back_to_back(model, events):
    """The median and 99th percentile of `push`, called without waiting, as the tutorial's loop is."""
    stream, delays = model.stream(), []
    for end_us in range(50_000, int(events.t[-1]), 50_000):
        packet, started = events.between(end_us - 50_000, end_us), time.perf_counter()
        (_,) = stream.push(packet, now_us=end_us)
        delays.append(1000 * (time.perf_counter() - started))
    return np.percentile(delays, [50, 99])


def dense(data, work):
    """A real 1280×720 recording, repeated. Its model has the default 640×360 frames and a memory."""
    repeat_raw(data / "recordings" / "evt3_dense.raw", source := work / "dense.raw", RATE * SECONDS)
    if not (work / "hd").exists():
        evyolo.EventYOLO(model_file(data, work, "people")).train(
            data / "eyes", out=work / "hd", epochs=1, plots=False, downscale=1
        )
    survey = evyolo.open_recording(source).survey
    summary = json.loads(run(*EVYOLO, "predict", source, "--model", work / "hd", "--realtime", "--json")[1])
    shape = evyolo.EventYOLO(work / "hd").encoding.for_sensor((1280, 720)).describe()
    print(f"{survey.events / (survey.last_us - survey.first_us):.1f} million events/s, {shape}: ", end="")
    print(f"{summary['frames']} windows, {summary['skipped']} skipped, {summary['delay_ms']}")


def gpu(data, work):
    weights, long = model_file(data, work, "people"), long_tensors(data, work, 10 * FRAMES)
    tutorial = baseline(weights, long_tensors(data, work, FRAMES), "--device", 0)
    model = evyolo.EventYOLO(weights, device=0)
    model.boxes(data / "people" / "val" / "d1_308.h5")
    started = time.perf_counter()
    rate = model.annotate(long).frames / (time.perf_counter() - started)
    print(f"prediction: {rate:.0f} frames/s, {rate / tutorial:.1f}×")
    config = data / "people" / "data.yaml"
    line = run(*TUTORIAL, "train", config, work / "timed", "--model", "yolo11n.yaml", "--epochs", 3, "--device", 0)[1]
    rate = samples_a_second(config, work, device=0, batch=16)
    print(f"training: {rate:.0f} samples/s, {rate / json.loads(line)['samples_a_second']:.1f}×")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (exports, latency, dense, gpu)}
    data_folder, work_folder = Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute()
    work_folder.mkdir(parents=True, exist_ok=True)
    for part in sys.argv[3:] or list(parts)[:-1]:
        parts[part](data_folder, work_folder)

"""evyolo beside the tutorial's recipe, on a data set of 320-pixel histograms.

    python benchmarks/detection.py DATA.yaml WORK_FOLDER [accuracy] [training] [video]
    python benchmarks/detection.py EVENTS/data.yaml WORK_FOLDER events

`video` uses the model that `accuracy` leaves in the work folder. `events` takes a data set of VGA recordings,
and compares training on them with training on their tensors.
"""

import json
import sys
import time
from pathlib import Path
from statistics import median

from common import EVYOLO, TUTORIAL, repeat_tensors, run

from evyolo.data.config import DataConfig

MODEL = "yolo11n.yaml"
FRAMES = 3000


def accuracy(data, work):
    seconds, _ = run(*EVYOLO, "train", data, "--epochs", 30, "--out", work / "evyolo", "exist_ok=True")
    for fast in (True, False):
        scores = json.loads(run(*EVYOLO, "val", data, "--model", work / "evyolo", "--json", f"fast={fast}")[1])
        print(
            f"evyolo, 30 epochs in {seconds:.0f} s, fast={fast}: mAP50 {scores['map50']:.4f}, mAP {scores['map']:.4f}"
        )
    for flags in ([], ["--repaired"]):
        seconds, line = run(*TUTORIAL, "train", data, work / "tutorial", *flags)
        print(f"tutorial {' '.join(flags)}, 10 epochs in {seconds:.0f} s: mAP {json.loads(line)['map']:.4f}")


def samples_a_second(data, work, **options):
    from tutorial import time_epochs

    from evyolo.yolo.training import new_run

    trainer = new_run(Path(MODEL), DataConfig.load(data), work / "timed", {"epochs": 3, "plots": False} | options)
    rates = time_epochs(trainer)
    trainer.train()
    return median(rates)


def training(data, work):
    _, line = run(*TUTORIAL, "train", data, work / "timed", "--model", MODEL, "--epochs", 3)
    baseline, ours = json.loads(line)["samples_a_second"], samples_a_second(data, work)
    print(f"training samples/s: evyolo {ours:.1f}, tutorial {baseline:.1f}, {ours / baseline:.2f}×")


def from_events(data, work):
    run(*EVYOLO, "convert", data.parent, work / "tensors", "downscale=2")
    tensors = samples_a_second(work / "tensors" / "data.yaml", work)
    rates = {cache: samples_a_second(data, work, cache=cache) for cache in (True, False)}
    for cache, rate in rates.items():
        print(f"training samples/s: events, cache={cache}: {rate:.1f}; tensors {tensors:.1f}; {rate / tensors:.0%}")


def video(data, work):
    long, weights = work / "long.h5", work / "evyolo" / "weights" / "best.pt"
    repeat_tensors(DataConfig.load(data).recordings("val")[0], long, FRAMES)
    ours = [*EVYOLO, "predict", long, "--model", weights, "--video", work / "evyolo.mp4"]
    theirs = [*TUTORIAL, "video", weights, long, work / "tutorial.mp4"]
    caches = [str(work / f"cache{time.time_ns()}_{number}") for number in range(3)]
    rounds = [[run(*command, EVYOLO_CACHE=cache)[0] for command in (theirs, ours, ours)] for cache in caches]
    baseline, *times = (median(column) for column in zip(*rounds, strict=True))
    print(f"file to video, tutorial: {FRAMES / baseline:.0f} frames/s")
    for state, seconds in zip(("first use", "compiled"), times, strict=True):
        print(f"file to video, evyolo, {state}: {FRAMES / seconds:.0f} frames/s, {baseline / seconds:.2f}×")


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "training": training, "video": video, "events": from_events}
    data_yaml, folder = Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[3:] or list(parts)[:-1]:
        parts[name](data_yaml, folder)

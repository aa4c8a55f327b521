"""Detectors with and without memory, on scenes where objects stop.

    python benchmarks/memory.py DATA_FOLDER WORK_FOLDER [street] [longer] [eyes] [people] [speed]

DATA_FOLDER holds `eyes` and `people`. A training run that is already in the work folder is not repeated, and several
copies of this script share the runs out. Needs motmetrics.
"""

import sys
from dataclasses import replace
from pathlib import Path

import motmetrics
import numpy as np
from common import trained
from gestures import best_seconds

import evyolo
from evyolo.boxes import Boxes
from evyolo.io.event_writers import write_events
from evyolo.io.labels import write_boxes
from evyolo.metrics.coco import Scorer
from evyolo.simulate.camera import Camera
from evyolo.simulate.scene import OUTLINES
from evyolo.simulate.street import Street

SENSOR, DURATION_US, WINDOW_US = (128, 96), 20_000_000, 50_000
SEEDS = {"train": range(24), "val": range(100, 103), "test": range(200, 208)}
VARIANTS = {"plain": ["memory_ms=0"], "memory": ["memory_ms=4000"]}
NAMES = dict(enumerate(OUTLINES))
TIMES = np.arange(WINDOW_US, DURATION_US + 1, WINDOW_US)


def labels_of(scene, times):
    """With a row of no size for each frame that is empty."""
    return Boxes.concatenate([scene.boxes(t) or Boxes.of(t, [0, 0, 0, 0], 0) for t in times])


def write_streets(folder):
    """Training and validation frames are labelled at 2.5 and 4 Hz, and test frames all."""
    for split, seeds in SEEDS.items():
        for seed in seeds:
            scene = Street(SENSOR, DURATION_US, seed)
            write_events(folder / split / f"{seed}.hdf5", Camera(seed=seed, hot_pixels=4).watch(scene.pictures()))
            write_boxes(
                folder / split / f"{seed}_bbox.npy",
                labels_of(scene, TIMES[:: {"train": 8, "val": 5, "test": 1}[split]]),
            )
    (folder / "data.yaml").write_text(f"train: train\nval: val\ntest: test\nnames: {list(OUTLINES)}")


def overlap(first, second):
    """Each of the first boxes' largest overlap with one of the second at its time."""
    return np.concatenate([first[first.t == t].iou(second[second.t == t]).max(axis=1, initial=0) for t in TIMES])


def street_scores(model, folder):
    """On the test scenes. For each kind of object, detections of the other kind are left out."""
    scorers, ghosts = {kind: Scorer(NAMES) for kind in ("all", "moving", "resting")}, 0
    for seed in SEEDS["test"]:
        scene, found = Street(SENSOR, DURATION_US, seed), model.boxes(folder / "test" / f"{seed}.hdf5", conf=0.001)
        labels = Boxes.concatenate([scene.boxes(t) for t in TIMES])
        is_resting = scene.is_resting(labels, WINDOW_US)
        moving, resting = labels[~is_resting], labels[is_resting]
        on_moving, on_resting = overlap(found, moving), overlap(found, resting)
        scorers["all"].add(labels, found, len(TIMES))
        scorers["moving"].add(moving, found[on_resting <= np.maximum(on_moving, 0.5)], len(TIMES))
        scorers["resting"].add(resting, found[on_moving <= np.maximum(on_resting, 0.5)], len(TIMES))
        false = found[(found.confidence >= 0.25) & (np.maximum(on_moving, on_resting) < 0.3)]
        earlier = [overlap(false, replace(labels, t=labels.t + lag)) for lag in range(200_000, 5_000_001, 200_000)]
        ghosts += int((np.max(earlier, axis=0) >= 0.5).sum())
    frames = len(TIMES) * len(SEEDS["test"])
    return {kind: each.scores().map for kind, each in scorers.items()} | {"ghosts": 100 * ghosts / frames}


def idf1(model, folder):
    accumulators = []
    for seed in SEEDS["test"]:
        scene, found = Street(SENSOR, DURATION_US, seed), model.boxes(folder / "test" / f"{seed}.hdf5", track=True)
        accumulators.append(motmetrics.MOTAccumulator(auto_id=True))
        for t in TIMES:
            labels, now = scene.boxes(t), found[found.t == t]
            distances = np.where(labels.iou(now) >= 0.5, 1 - labels.iou(now), np.nan)
            accumulators[-1].update(labels.track_id, now.track_id, distances)
    return motmetrics.metrics.create().compute_many(accumulators, ["idf1"], generate_overall=True)["idf1"]["OVERALL"]


def model_of(work, name, *pairs):
    return evyolo.EventYOLO(work / "_".join([name, "default", *pairs]))


def street(data, work, epochs=12, seeds=3, variants=VARIANTS):
    if not (work / "street").exists():
        write_streets(work / "street")
    for seed in range(seeds):
        for title in variants:
            pairs = [f"epochs={epochs}", f"seed={seed}", *VARIANTS[title]]
            if result := trained(work / "street", work, "default", *pairs):
                model = model_of(work, "street", *pairs)
                scores = street_scores(model, work / "street") | {"IDF1": idf1(model, work / "street")}
                shown = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
                print(f"street, {title}, seed {seed}: {shown}, {result['epochs'][-1]['time']:.0f} s", flush=True)


def longer(data, work):
    street(data, work, epochs=50, seeds=1, variants=["memory"])


def real(name, *options):
    def compare(data, work):
        for seed in range(3):
            for title, pairs in VARIANTS.items():
                if result := trained(data / name, work, "default", "epochs=30", f"seed={seed}", *pairs, *options):
                    scores = f"mAP50 {result['map50']:.3f}, mAP {result['map']:.3f}"
                    print(f"{name}, {title}, seed {seed}: {scores}, {result['epochs'][-1]['time']:.0f} s", flush=True)

    return compare


def speed(data, work):
    """From files of events to boxes, with the models that `eyes` leaves."""
    files, rates = sorted(data.glob("eyes/train/*.h5")), {}
    for title, pairs in VARIANTS.items():
        model = model_of(work, "eyes", "epochs=30", "seed=0", *pairs)
        for track in (False, True):
            seconds = best_seconds(lambda model=model, track=track: model.annotate(files, track=track), 3)
            rates[f"{title}, track={track}"] = model.annotate(files).frames / seconds
    for name, rate in rates.items():
        print(f"{name}: {rate:.0f} frames/s, {rate / rates['plain, track=False']:.0%}")


if __name__ == "__main__":
    parts = {
        "street": street,
        "longer": longer,
        "eyes": real("eyes"),
        "people": real("people", "size=160"),
        "speed": speed,
    }
    data_folder, work_folder = Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute()
    work_folder.mkdir(parents=True, exist_ok=True)
    for part in sys.argv[3:] or parts:
        parts[part](data_folder, work_folder)

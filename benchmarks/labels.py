"""Indexing a data set the size of 1Mpx, and scoring a million boxes beside pycocotools.

    python benchmarks/labels.py WORK_FOLDER [indexing] [scoring] [DATA.yaml ...]

The recordings are sparse files: each claims 3 GB, and holds events only where indexing looks for them. For a
data set, this shifts each recording's labels, and counts the shifts that `check` notices.
"""

import json
import sys
import time
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path

import numpy as np
from common import EVYOLO, run

from evyolo.boxes import Boxes
from evyolo.data.config import DataConfig
from evyolo.data.fit import Fit
from evyolo.data.index import index_split
from evyolo.io.formats.decoder import spread
from evyolo.io.labels import read_boxes, write_boxes
from evyolo.sources.choose import choose_training_encoding

HEADER = b"% Height 720\n% Width 1280\n\x0c\x08"
MINUTE_US, EVENTS, PROBED = 60_000_000, 375_000_000, 8300
INDEX = """
import resource, sys, time
from pathlib import Path
started = time.perf_counter()
from evyolo.data.config import DataConfig
from evyolo.data.index import index_split
from evyolo.sources.choose import choose_training_encoding
config = DataConfig.load(Path(sys.argv[1]), window_ms=float(sys.argv[2]))
files = config.open("train")
found = index_split(config, "train", choose_training_encoding(files, config.settings), files)
seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(f"{sum(len(each.boxes) for each in found):,} boxes kept, {seconds:.1f} s, {peak:.2f} GB")
"""


def write_recording(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(HEADER)
        for first in spread(EVENTS, 4096):
            rows = np.arange(first, min(first + PROBED, EVENTS), dtype=np.uint64)
            file.seek(len(HEADER) + 8 * first)
            file.write((rows * MINUTE_US // EVENTS).tobytes())


def random_boxes(random, t):
    xywh = np.hstack([random.uniform(0, 500, (len(t), 2)), random.uniform(20, 200, (len(t), 2))])
    return Boxes.of(t, xywh, random.integers(3, size=len(t)), random.random(len(t)))


def indexing(work):
    random = np.random.default_rng(0)
    for number in range(1000):
        write_recording(work / "train" / f"{number}_td.dat")
        write_boxes(work / "train" / f"{number}_bbox.npy", random_boxes(random, (1 + np.arange(25_000) // 7) * 16_667))
    (work / "data.yaml").write_text("train: train\nnames: [a, b, c]")
    for window_ms in (50, 10):
        print(f"25 million boxes, windows of {window_ms} ms: {run(sys.executable, '-c', INDEX, work, window_ms)[1]}")


def scoring(work):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    random, names = np.random.default_rng(0), [str(number) for number in range(20)]
    for name in names:
        labels = random_boxes(random, (1 + np.arange(5000) // 5) * 50_000)
        found = labels[np.repeat(np.arange(len(labels)), 9)]
        found.xywh[:] = (found.xywh + random.normal(0, 9, found.xywh.shape)).clip(1)
        found.confidence[:] = random.random(len(found))
        write_recording(work / "val" / f"{name}_td.dat")
        write_boxes(work / "val" / f"{name}_bbox.npy", labels)
        write_boxes(work / "found" / f"{name}_bbox.npy", found.clipped(1280, 720))
    (work / "scored.yaml").write_text("val: val\nnames: [a, b, c]")
    seconds, line = min(
        run(*EVYOLO, "val", work / "scored.yaml", "--boxes", work / "found", "--json") for _ in range(2)
    )

    def rows(folder):
        return [
            {"image_id": 1000 * number + t // 50_000, "category_id": key, "bbox": box, "score": score}
            for number, boxes in enumerate(read_boxes(work / folder / f"{name}_bbox.npy") for name in sorted(names))
            for t, box, key, score, _ in zip(*(each.tolist() for each in vars(boxes).values()), strict=True)
        ]

    annotations = [row | {"id": index + 1, "iscrowd": 0, "area": 1} for index, row in enumerate(rows("val"))]
    images, detections = [{"id": key} for key in {row["image_id"] for row in annotations}], rows("found")
    started = time.perf_counter()
    with redirect_stdout(StringIO()):
        truth = COCO()
        truth.dataset = {"info": {}, "images": images, "annotations": annotations}
        truth.dataset["categories"] = [{"id": key} for key in range(3)]
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(detections), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = [[0, 1e10]], [100]
        evaluation.evaluate()
        evaluation.accumulate()
    theirs = time.perf_counter() - started
    difference = abs(evaluation.eval["precision"].mean() - json.loads(line)["map"])
    print(f"a million boxes: evyolo val {seconds:.1f} s, pycocotools {theirs:.1f} s, {theirs / seconds:.0f}×")
    print(f"mAP differs by {difference:.1e}")


def shifts(data):
    config, noticed = DataConfig.load(data), Counter()
    encoding = choose_training_encoding(config.open("train"), config.settings)
    recordings = [each for split in ("train", "val") for each in index_split(config, split, encoding)]
    for each in recordings:
        changed = {}
        for frames in (0, -1, 1, -3, 3, 10):
            fits = (each.labelled + frames >= 0) & (each.labelled + frames < len(each.frames))
            changed[f"{frames} frames"] = replace(each, times=each.times[fits], labelled=each.labelled[fits] + frames)
        changed |= {f"times {factor}": replace(each, boxes=each.boxes.scaled(factor)) for factor in (0.5, 0.75, 2)}
        noticed.update({name: int(bool(Fit.of(one, 256).fault())) for name, one in changed.items()})
    print(f"{data}, of {len(recordings)} recordings: {dict(noticed)}")


if __name__ == "__main__":
    parts = {"indexing": indexing, "scoring": scoring}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]).absolute()) if part in parts else shifts(Path(part))

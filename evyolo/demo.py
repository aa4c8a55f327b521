"""`evyolo demo`: simulate, train and predict, with nothing to download."""

from pathlib import Path

import yaml

from evyolo.boxes import Boxes
from evyolo.encoding import Encoding
from evyolo.errors import InputError, log
from evyolo.events import Events
from evyolo.io import runs
from evyolo.io.files import require_writable
from evyolo.io.labels import labels_beside, write_boxes
from evyolo.io.tensors import write_tensors
from evyolo.model import EventYOLO
from evyolo.simulate.camera import Camera
from evyolo.simulate.scene import OUTLINES, Scene
from evyolo.sources import frames

ENCODING = Encoding(sensor=(192, 128))
_EPOCHS = 16
_SCENES = {"train": (250, 100_000), "val": (30, 100_000), "test": (1, 8_000_000)}  # how many, and how long in µs


def run_demo(out: Path | None) -> str:
    out = out or runs.fresh_folder(runs.RUNS, "demo")
    if any((out / name).exists() for name in ("data", "weights")):
        raise InputError(f"{out} already holds a data set or a run. Choose another --out.")
    require_writable(out)
    log.info(f"1/3 Simulating an event camera into {out / 'data'}")
    data = simulate_data_set(out / "data", _SCENES)
    log.info("2/3 Training a detector")
    model = EventYOLO()
    scores = model.train(data, out=out, epochs=_EPOCHS)
    log.info("3/3 Detecting in a scene that it has not seen")
    summary = model.annotate(out / "data" / "test", video=out / "demo.mp4", conf=0.5, iou=0.45)
    return f"{scores}\n{summary}"


def simulate_data_set(folder: Path, scenes: dict[str, tuple[int, int]]) -> Path:
    """Write labelled scenes, each with a seed of its own, and return their data.yaml."""
    seed = 0
    for split, (count, duration_us) in scenes.items():
        for number in range(count):
            seed += 1
            _record(folder / split / f"scene{number:03d}.h5", seed, duration_us)
    description = {split: split for split in scenes} | {"names": list(OUTLINES)}
    (folder / "data.yaml").write_text(yaml.safe_dump(description, sort_keys=False))
    return folder / "data.yaml"


def _record(path: Path, seed: int, duration_us: int) -> None:
    scene = Scene(ENCODING.sensor, [(seed + index) % len(OUTLINES) for index in range(3)], seed)
    events = Events.concatenate(list(Camera(seed=seed).watch(scene.pictures(duration_us))))
    write_tensors(path, frames(events, encoding=ENCODING), ENCODING)
    ends = range(ENCODING.window_us, duration_us + 1, ENCODING.window_us)
    write_boxes(labels_beside(path), Boxes.concatenate([scene.boxes(t) for t in ends]))

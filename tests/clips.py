"""Gestures for tests: a bar that sweeps right, left or down. Only the order of time tells right from left."""

import numpy as np
from encoders import EVENT

SENSOR, CLASSES = (30, 22), ("down", "left", "right")


def sweep(name, seed, start_us=0, size=SENSOR, duration_us=None):
    random = np.random.default_rng([seed, CLASSES.index(name)])
    count, duration_us = 60 * size[0], duration_us or int(random.integers(160_000, 240_000))
    t = np.sort(random.integers(0, duration_us, count))
    along = (0.1 + 0.8 * t / duration_us + random.normal(0, 0.03, count)).clip(0, 0.99)
    across = random.uniform(0.15, 0.85, count)
    x, y = {"right": (along, across), "left": (0.99 - along, across), "down": (across, along)}[name]
    events = np.zeros(count, EVENT)
    events["t"], events["x"], events["y"], events["p"] = (
        t + start_us,
        x * size[0],
        y * size[1],
        random.integers(2, size=count),
    )
    return events


def save(path, events):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, **{name: events[name] for name in "txyp"})
    return path


def write_class_folders(folder, counts=(("train", 4), ("val", 2)), write=save, suffix=".npz", names=CLASSES):
    for offset, (split, count) in enumerate(counts):
        for name, folder_name in zip(CLASSES, names, strict=True):
            for index in range(count):
                path = folder / split / folder_name / f"{index}{suffix}"
                path.parent.mkdir(parents=True, exist_ok=True)
                write(path, sweep(name, 100 * offset + index))
    (folder / "data.yaml").write_text("train: train\nval: val\n")
    return folder / "data.yaml"


def performance(names, seed=0, pause_us=300_000):
    """Gestures of 200 ms with pauses between them, and rows of class, start and end."""
    starts = [50_000 + index * (200_000 + pause_us) for index in range(len(names))]
    parts = [sweep(name, seed + start, start, duration_us=200_000) for name, start in zip(names, starts, strict=True)]
    return np.concatenate(parts), [(name, start, start + 200_000) for name, start in zip(names, starts, strict=True)]

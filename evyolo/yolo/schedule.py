"""Training defaults that follow the size of the data set."""

import math
from typing import Any

from evyolo import processes

_LEAST_BATCH_A_PROCESS = 4
_STEPS_AN_EPOCH = 60
_WARMUP_STEPS = (60, 1000)


def default_schedule(frames: int, on_gpu: bool, given: dict[str, Any], of_clips: bool = False) -> dict[str, Any]:
    """Ultralytics' defaults suit 100,000 pictures. On 500 frames they step the optimiser 8 times an epoch."""
    smallest, largest, epochs_for_500 = (16, 64, 70) if of_clips else (8, 64 if on_gpu else 16, 50)
    smallest, largest = max(smallest, _LEAST_BATCH_A_PROCESS * processes.count()), largest * processes.count()
    batch = given.get("batch") or min(max(2 ** int(math.log2(max(frames / _STEPS_AN_EPOCH, 1))), smallest), largest)
    epochs = given.get("epochs") or min(max(round(epochs_for_500 * (500 / frames) ** 0.25), 10), 100)
    steps = math.ceil(frames / batch)
    warmup_steps = min(max(steps * epochs / 30, _WARMUP_STEPS[0]), _WARMUP_STEPS[1], steps * epochs / 4)
    return {
        "batch": batch,
        "nbs": batch,
        "epochs": epochs,
        "warmup_epochs": warmup_steps / steps,
        "warmup_bias_lr": 0.0,
        "optimizer": "AdamW",
        "lr0": 0.01 if str(given.get("optimizer")).lower().endswith("sgd") else 0.002,
        "momentum": 0.9,
    }

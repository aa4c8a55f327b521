"""`evyolo export`: choosing the file, and the inputs that calibrate and check it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from evyolo.data.config import DataConfig
from evyolo.errors import InputError, log, require_known
from evyolo.inference.exported import Metadata
from evyolo.inference.samples import noise_inputs, training_inputs
from evyolo.weights import Checkpoint
from evyolo.yolo.checkpoint import data_of
from evyolo.yolo.exporting import CHECKED_INPUTS, FORMATS, export, target_for
from evyolo.yolo.exporting.thx import write_thx

_CALIBRATION_INPUTS = 300


def export_checkpoint(
    checkpoint: Checkpoint,
    format: str,
    out: Path | None,
    int8: bool,
    data: DataConfig | None,
    report: Callable[[str], object],
) -> Path:
    format = {"tensorrt": "engine"}.get(format.lower(), format.lower())
    require_known("format", format, [*FORMATS, "thx"])
    card, network = checkpoint.card, checkpoint.loaded[0]
    if int8 and (card.needs_float32 or format == "thx"):
        raise InputError("INT8 is not for spiking networks: rounding would move their spikes across the threshold.")
    if format == "thx":
        write_thx(network, checkpoint.path, target := out or checkpoint.path.with_suffix(".thx"))
        return target
    target = target_for(format, checkpoint.path, out, int8)
    metadata = Metadata(card, card.canvas(card.encoding.size))
    inputs = _inputs(checkpoint, metadata, int8, data)
    report(f"Against the checkpoint, {export(network, metadata, format, target, inputs, int8, checkpoint.device)}.")
    return target


def _inputs(checkpoint: Checkpoint, metadata: Metadata, int8: bool, data: DataConfig | None) -> list[np.ndarray]:
    most = _CALIBRATION_INPUTS if int8 else CHECKED_INPUTS
    if data:
        return training_inputs(data, metadata, most)
    try:
        return training_inputs(data_of(*checkpoint.loaded), metadata, most)
    except InputError as error:
        if int8:
            raise InputError(f"INT8 is calibrated on training data. Name it with --data, since {error}") from error
        log.info("The model's training data is not at hand, so the export is checked on noise. --data names it.")
        return noise_inputs(metadata, most)

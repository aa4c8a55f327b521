"""Writing a checkpoint for another runtime, and proving that the file gives what the checkpoint gives."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import torch
from ultralytics.nn.tasks import BaseModel

from evyolo.errors import InputError
from evyolo.inference.exported import OPENVINO_FILES, ExportedFile, Metadata, OnnxFile, OpenVinoFile
from evyolo.io.files import require_writable, writing
from evyolo.yolo.engines import checkpoint_engine
from evyolo.yolo.exporting.difference import Difference, measure
from evyolo.yolo.exporting.graphs import Job, write_onnx, write_openvino
from evyolo.yolo.exporting.tensorrt import TensorRtFile, write_tensorrt
from evyolo.yolo.exporting.torchscript import TorchScriptFile, write_torchscript

CHECKED_INPUTS = 32
_TOLERANCE, _INT8_TOLERANCE = 0.03, 0.15  # for the mean difference in confidence


class Format(NamedTuple):
    ending: str
    write: Callable[[Job, Path], None]
    open: Callable[[Path, Any, bool], ExportedFile]
    has_int8: bool = False


FORMATS = {
    "onnx": Format(".onnx", write_onnx, OnnxFile, has_int8=True),
    "openvino": Format("_openvino_model", write_openvino, OpenVinoFile, has_int8=True),
    "torchscript": Format(".torchscript", write_torchscript, TorchScriptFile),
    "engine": Format(".engine", write_tensorrt, TensorRtFile),
}


def target_for(format: str, checkpoint: Path, out: Path | None, int8: bool) -> Path:
    ending = FORMATS[format].ending
    if int8 and not FORMATS[format].has_int8:
        raise InputError(f"INT8 is for onnx and openvino, and not for {format}.")
    name = checkpoint.stem + "_int8" * int8 + ending
    target = out or checkpoint.with_name(name)
    # OpenVINO's folder replaces only an earlier export. Any other folder gets the export inside it.
    is_export = (
        format == "openvino" and target.is_dir() and {each.name for each in target.iterdir()} == {*OPENVINO_FILES}
    )
    if out and not is_export and (out.is_dir() or (format != "openvino" and not out.suffix)):
        return target_for(format, out / checkpoint.name, None, int8)
    if format != "openvino" and target.suffix.lower() != ending:
        raise InputError(f"{target} must end in {ending}, or be a folder.")
    if target.exists() and not is_export and (target.is_dir() or format == "openvino"):
        raise InputError(f"{target} exists, and is no earlier export. Choose another --out.")
    require_writable(target.parent)
    return target


def export(
    network: BaseModel, metadata: Metadata, format: str, target: Path, inputs: list[np.ndarray], int8: bool, device: Any
) -> Difference:
    """The target appears only once it has passed the check on `inputs`, which also calibrate INT8."""
    job, checked = (
        Job(network, metadata, inputs if int8 else [], device),
        inputs[:: len(inputs) // CHECKED_INPUTS or 1][:CHECKED_INPUTS],
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with writing(target), TemporaryDirectory(prefix=".partial", dir=target.parent) as folder:
        FORMATS[format].write(job, written := Path(folder, target.name))
        source = checkpoint_engine(network, job.metadata.shape, torch.device("cpu"), fast=False, live=False)
        exported = FORMATS[format].open(written, device if format == "engine" else "cpu", True)
        difference = measure(source, exported.engine(False), metadata, checked)
        if not difference.mean_confidence <= (_INT8_TOLERANCE if int8 else _TOLERANCE):
            raise InputError(f"{target} was not written, as it is too far from the checkpoint: {difference}.")
        if target.is_dir():
            target.rename(Path(folder, ".earlier"))
        written.replace(target)
    return difference

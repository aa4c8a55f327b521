"""TorchScript files. They hold a program, so only one that does nothing but compute on tensors is opened."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch

from evyolo.errors import InputError, blame
from evyolo.inference.card import METADATA_KEY
from evyolo.inference.engine import Engine
from evyolo.inference.exported import Metadata
from evyolo.yolo.engines import torch_engine, trace
from evyolo.yolo.exporting.graphs import Graph, Job
from evyolo.yolo.hardware import choose_device

_ENTRY = f"{METADATA_KEY}.json"
_STRUCTURE = ("Constant", "GetAttr", "ListConstruct", "ListUnpack", "NumToTensor", "TupleConstruct", "TupleUnpack")
_TOUCH_FILES = ("aten::save", "aten::from_file")
_MAX_CODE_BYTES = 16 << 20


def write_torchscript(job: Job, path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        path.write_bytes(
            trace(Graph(job), job.metadata.shape).save_to_buffer(_extra_files={_ENTRY: job.metadata.to_json()})
        )


class TorchScriptFile:
    def __init__(self, path: Path, device: Any, fast: bool) -> None:
        extra, self._device = {_ENTRY: ""}, choose_device(device or "cpu")
        with blame(f"{path} is cut short or is no TorchScript model", RuntimeError, zipfile.BadZipFile, AttributeError):
            _require_no_code_on_loading(path)
            with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
                self._module = torch.jit.load(file, self._device, extra)
            kinds = {node.kind() for node in self._module.inlined_graph.nodes()}
        self.metadata = Metadata.from_json(extra[_ENTRY])
        for kind in kinds - {f"prim::{each}" for each in _STRUCTURE}:
            if kind in _TOUCH_FILES or not kind.startswith("aten::"):
                raise InputError(f"it holds {kind}, which no export does, and which could run code.")

    def engine(self, live: bool) -> Engine:
        shape = self.metadata.shape
        return torch_engine(lambda frames: self._module(frames)[1:], "TorchScript", shape, self._device, False, live)


def _require_no_code_on_loading(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            is_code = "/code/" in member.filename.lower()
            if is_code and (member.file_size > _MAX_CODE_BYTES or b"__setstate__" in archive.read(member)):
                raise InputError("it could run code as it loads.")

"""Exported models: the settings that they carry, and the runtimes that open them without torch."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from evyolo.compiled import usable_cores
from evyolo.errors import InputError, blame, import_extra, require_version, reword
from evyolo.events import Size, require_sensor_within_limit
from evyolo.inference.card import METADATA_KEY, ModelCard
from evyolo.inference.engine import DECODED_NAME, INPUT_NAME, BlockingLane, Engine
from evyolo.inference.openvino import core, openvino_engine
from evyolo.io.files import require_file

FORMAT = 1  # of the settings, and of the names and layout of the inputs and outputs
OPENVINO_FILES = ("model.xml", "model.bin")
_SUFFIXES = {".onnx": "onnx", ".xml": "openvino", ".torchscript": "torchscript", ".engine": "engine"}


def format_of(path: Path) -> str | None:
    return "openvino" if path.is_dir() and any(path.glob("*.xml")) else _SUFFIXES.get(path.suffix.lower())


class Metadata(NamedTuple):
    card: ModelCard
    canvas: Size  # of the network's input

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.card.input_shape(self.canvas)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "canvas": self.canvas, **self.card.to_dict()})

    @classmethod
    def from_json(cls, text: str | bytes | None) -> "Metadata":
        if not text:
            raise InputError(
                "it lacks evyolo's settings, so it does not say which frames it expects. "
                "Export it from its checkpoint with `evyolo export`."
            )
        with reword("its settings are damaged", AttributeError, KeyError, TypeError, ValueError):
            stored = json.loads(text)
            require_version("export format", stored.pop("format"), FORMAT)
            width, height = stored.pop("canvas")
            require_sensor_within_limit((width, height))
            return cls(ModelCard.from_dict(stored), (width, height))


class ExportedFile(Protocol):
    metadata: Metadata

    def engine(self, live: bool) -> Engine: ...


def require_cpu(device: object, runtime: str) -> None:
    if device not in (None, "cpu"):
        raise InputError(f"{runtime} runs on the CPU, and not on device={device}.")


class OpenVinoFile:
    def __init__(self, path: Path, device: object, fast: bool) -> None:
        require_cpu(device, "an OpenVINO model")
        require_file(graph := min(path.glob("*.xml")) if path.is_dir() else path)
        with blame(f"{path} is cut short or is no OpenVINO model", RuntimeError, OSError):
            weights = graph.with_suffix(".bin").read_bytes()
            self._network = core().read_model(graph.read_bytes(), weights)
        is_ours = self._network.has_rt_info([METADATA_KEY])
        self.metadata = Metadata.from_json(is_ours and self._network.get_rt_info([METADATA_KEY]).astype(str))
        self._network.remove_result(self._network.get_results()[0])
        self._in_float32 = not fast or self.metadata.card.needs_float32

    def engine(self, live: bool) -> Engine:
        return openvino_engine(self._network, live, self._in_float32)


def import_onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime = import_extra("onnxruntime", "onnx", "Running ONNX")
    runtime.disable_telemetry_events()
    return runtime


class OnnxFile:
    def __init__(self, path: Path, device: object, fast: bool) -> None:
        self._runtime, self._path = import_onnxruntime(), path
        self._gpu = device != "cpu" and "CUDAExecutionProvider" in self._runtime.get_available_providers()
        if not self._gpu:
            require_cpu(device, "without the package onnxruntime-gpu, ONNX")
        self._device_id = str(device or 0).removeprefix("cuda").strip(":") or "0"
        self._session = self._open(threads=1)
        self.metadata = Metadata.from_json(self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY))

    def _open(self, threads: int) -> Any:
        options = self._runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        on_gpu = [("CUDAExecutionProvider", {"device_id": self._device_id})] * self._gpu
        # Given bytes, it follows no reference to another file. Its errors share no base class.
        with blame(f"{self._path} is cut short or is no ONNX model", Exception):
            return self._runtime.InferenceSession(self._path.read_bytes(), options, [*on_gpu, "CPUExecutionProvider"])

    def engine(self, live: bool) -> Engine:
        session = self._open(usable_cores()) if live else self._session
        names = [each.name for each in session.get_outputs() if each.name != DECODED_NAME]
        pool, lanes = (None, 1) if live else (ThreadPoolExecutor(usable_cores()), 2 * usable_cores())
        where = "CUDA" if "CUDAExecutionProvider" in session.get_providers() else "the CPU"
        return Engine(
            f"ONNX Runtime on {where}",
            lambda: BlockingLane(lambda batch: session.run(names, {INPUT_NAME: batch}), pool),
            lanes,
        )

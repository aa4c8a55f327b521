"""What runs a network, and the OpenVINO engine that does so on a CPU."""

import ctypes.util
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Protocol

import numpy as np

from evyolo.compiled import usable_cores

HeadOutput = tuple[np.ndarray, np.ndarray]  # box logits (4 × bins, anchors) and class logits (classes, anchors)


class Engine(Protocol):
    description: str

    def __call__(self, inputs: Iterable[np.ndarray]) -> Iterator[HeadOutput]:
        """Run uint8 (C, H, W) inputs in order. It may read a few ahead."""


def may_have_cuda() -> bool:
    """Whether an NVIDIA driver is installed. Asking torch would cost a second of start-up."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def has_openvino() -> bool:
    return find_spec("openvino") is not None


def import_openvino() -> ModuleType:
    """Import OpenVINO with its telemetry package hidden, for which it has a silent stand-in."""
    hide = "openvino_telemetry" not in sys.modules
    if hide:
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        return import_module("openvino")
    finally:
        if hide:
            del sys.modules["openvino_telemetry"]


class OpenVinoEngine:
    """One stream a core, so that frames run side by side. OpenVINO picks bfloat16 where the processor has it."""

    def __init__(self, network: Any) -> None:
        self._streams = usable_cores()
        settings = {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": self._streams, "ENABLE_CPU_PINNING": False}
        self._compiled = import_openvino().Core().compile_model(network, "CPU", settings)
        self.description = f"OpenVINO {self._compiled.get_property('INFERENCE_PRECISION_HINT').get_type_name()}"

    def __call__(self, inputs: Iterable[np.ndarray]) -> Iterator[HeadOutput]:
        idle = [self._compiled.create_infer_request() for _ in range(3 * self._streams)]
        running: deque[Any] = deque()
        try:
            for data in inputs:
                if not idle:
                    yield _outputs(running[0])
                    idle.append(running.popleft())
                request = idle.pop()
                request.get_input_tensor().data[0] = data
                request.start_async()
                running.append(request)
            while running:
                yield _outputs(running.popleft())
        finally:
            for request in running:
                request.wait()


def _outputs(request: Any) -> HeadOutput:
    request.wait()
    return request.get_output_tensor(0).data[0].copy(), request.get_output_tensor(1).data[0].copy()

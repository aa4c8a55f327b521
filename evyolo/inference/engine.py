"""What runs a network, and the OpenVINO engine that does so on a CPU."""

import ctypes.util
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Protocol, TypeVar

import numpy as np

from evyolo.compiled import usable_cores

Item = TypeVar("Item")
# A detector's box logits (4 × bins, anchors) and class logits (classes, anchors).
# A classifier's logits and, if it spikes, its layers' spike rates.
HeadOutput = tuple[np.ndarray, ...]


class Engine(Protocol):
    description: str

    def __call__(self, inputs: Iterable[np.ndarray]) -> Iterator[HeadOutput]:
        """Run uint8 (C, H, W) inputs in order. It may read a few ahead."""


def paired(
    engine: Engine, items: Iterable[Item], as_input: Callable[[Item], np.ndarray]
) -> Iterator[tuple[Item, HeadOutput]]:
    waiting: deque[Item] = deque()

    def inputs() -> Iterator[np.ndarray]:
        for item in items:
            waiting.append(item)
            yield as_input(item)

    for output in engine(inputs()):
        yield waiting.popleft(), output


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

    def __init__(self, network: Any, in_float32: bool = False) -> None:
        self._streams = usable_cores()
        settings = {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": self._streams, "ENABLE_CPU_PINNING": False}
        settings |= {"INFERENCE_PRECISION_HINT": "f32"} if in_float32 else {}
        self._compiled = import_openvino().Core().compile_model(network, "CPU", settings)
        self.description = f"OpenVINO {self._compiled.get_property('INFERENCE_PRECISION_HINT').get_type_name()}"

    def __call__(self, inputs: Iterable[np.ndarray]) -> Iterator[HeadOutput]:
        idle: list[Any] = []
        running: deque[Any] = deque()
        try:
            for data in inputs:
                if len(running) == 3 * self._streams:
                    yield _outputs(running[0])
                    idle.append(running.popleft())
                request = idle.pop() if idle else self._compiled.create_infer_request()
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
    return tuple(tensor.data[0].copy() for tensor in request.output_tensors)

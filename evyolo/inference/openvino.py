"""Running a network on a CPU with OpenVINO."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from evyolo.compiled import usable_cores
from evyolo.errors import reword
from evyolo.inference.engine import Engine

_LANES_A_STREAM = 3


def has_openvino() -> bool:
    return find_spec("openvino") is not None


@contextmanager
def without_telemetry() -> Iterator[None]:
    """Hide Intel's telemetry package. OpenVINO and NNCF have a silent stand-in for it."""
    hide = "openvino_telemetry" not in sys.modules
    if hide:
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        if hide:
            del sys.modules["openvino_telemetry"]


def import_openvino() -> Any:
    with (
        without_telemetry(),
        reword("This format needs openvino: pip install openvino. Importing it failed", ImportError),
    ):
        return import_module("openvino")


@cache
def core() -> Any:
    """One for the process. Each sets a stack for signals and, when freed, puts back one that may be gone by then."""
    return import_openvino().Core()


def save_network(network: Any, graph: Path) -> None:
    """The weights go beside the graph, as a .bin file."""
    try:
        import_openvino().save_model(network, graph, compress_to_fp16=False)
    except RuntimeError as error:
        raise OSError(f"OpenVINO could not save to {graph.parent}, as on a full disk: {error}") from error


def openvino_engine(network: Any, live: bool, in_float32: bool) -> Engine:
    """A file's frames run side by side, one on each core. A live frame gets all the cores.

    OpenVINO picks bfloat16 where the processor has it.
    """
    streams = 1 if live else usable_cores()
    settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": usable_cores(), "ENABLE_CPU_PINNING": False}
    settings |= {"INFERENCE_PRECISION_HINT": "f32"} if in_float32 else {}  # type: ignore[dict-item]
    is_quantised = any(each.get_type_name() == "FakeQuantize" for each in network.get_ops())
    compiled = core().compile_model(network, "CPU", settings)
    precision = "INT8" if is_quantised else compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    lanes = 1 if live else _LANES_A_STREAM * streams
    return Engine(f"OpenVINO {precision}", lambda: _Request(compiled.create_infer_request()), lanes)


class _Request:
    def __init__(self, request: Any) -> None:
        self._request = request

    def start(self, inputs: list[np.ndarray]) -> None:
        self._request.get_input_tensor().data[0] = inputs[0]
        self._request.start_async()

    def finish(self) -> list[np.ndarray]:
        self._request.wait()
        return [tensor.data.copy() for tensor in self._request.output_tensors]

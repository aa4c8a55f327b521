"""TensorRT engines. A file is the settings' length in four bytes, the settings, and then TensorRT's plan."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from evyolo.errors import InputError, import_extra
from evyolo.inference.engine import DECODED_NAME, INPUT_NAME, Engine
from evyolo.inference.exported import Metadata
from evyolo.yolo.cuda import LANES, CudaLane
from evyolo.yolo.engines import fastest_dtype
from evyolo.yolo.exporting.graphs import Job, to_onnx
from evyolo.yolo.hardware import choose_device


def _start(device: Any) -> tuple[Any, Any, torch.device]:
    """TensorRT, its logger, and the GPU that is now the current one."""
    if device == "cpu" or not torch.cuda.is_available():
        raise InputError(
            "TensorRT needs an NVIDIA GPU with its driver, and a CUDA build of torch. For a CPU, use openvino."
        )
    tensorrt = import_extra("tensorrt", "tensorrt", "This format")
    return tensorrt, tensorrt.Logger(tensorrt.Logger.WARNING), choose_device(device or 0)


def write_tensorrt(job: Job, path: Path) -> None:
    tensorrt, logger, _ = _start(job.device)
    builder = tensorrt.Builder(logger)
    network = builder.create_network(1 << int(tensorrt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = tensorrt.OnnxParser(network, logger)
    if not parser.parse(to_onnx(job, fastest_dtype(job.network)).SerializeToString()):
        raise InputError(f"TensorRT cannot take this network: {parser.get_error(0)}")
    if (plan := builder.build_serialized_network(network, builder.create_builder_config())) is None:
        raise InputError("TensorRT could not build the engine. Its own message is above.")
    settings = job.metadata.to_json().encode()
    path.write_bytes(len(settings).to_bytes(4, "little") + settings + bytes(plan))


class TensorRtFile:
    def __init__(self, path: Path, device: Any, fast: bool) -> None:
        self._path, self._device, content = path, device, path.read_bytes()
        end = 4 + int.from_bytes(content[:4], "little")
        settings, self._plan = content[4:end], content[end:]
        self.metadata = Metadata.from_json(settings if settings.startswith(b'{"format"') else None)

    def engine(self, live: bool) -> Engine:
        tensorrt, logger, device = _start(self._device)
        self._runtime = tensorrt.Runtime(logger)  # it must outlive the engine
        if (engine := self._runtime.deserialize_cuda_engine(self._plan)) is None:
            raise InputError(f"{self._path} is damaged, or for another GPU or TensorRT version. Export it again here.")
        shape = tuple(engine.get_tensor_shape(INPUT_NAME))
        return Engine(
            f"TensorRT on {device}", lambda: CudaLane(_runner(engine, device), shape, device), 1 if live else LANES
        )


def _runner(engine: Any, device: torch.device) -> Callable[[Tensor], list[Tensor]]:
    """A lane's own context, on the current stream."""
    context, names = engine.create_execution_context(), map(engine.get_tensor_name, range(engine.num_io_tensors))
    outputs = {
        name: torch.empty(tuple(engine.get_tensor_shape(name)), device=device) for name in names if name != INPUT_NAME
    }

    def run(frames: Tensor) -> list[Tensor]:
        for name, tensor in {INPUT_NAME: frames, **outputs}.items():
            context.set_tensor_address(name, tensor.data_ptr())
        if not context.execute_async_v3(torch.cuda.current_stream().cuda_stream):
            raise RuntimeError("TensorRT could not run the engine.")
        return [outputs[name] for name in sorted(outputs) if name != DECODED_NAME]  # a `HeadOutput`'s order

    return run

"""A checkpoint's network, made ready for inference: run by torch, or traced for another runtime."""

import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor
from ultralytics.nn.tasks import BaseModel, DetectionModel

from evyolo.inference.engine import BlockingLane, Engine
from evyolo.inference.openvino import import_openvino
from evyolo.yolo.cuda import cuda_engine

Shape = tuple[int, ...]  # of one input: channels, height and width
_BATCH = 4


class RawHead(torch.nn.Module):
    """uint8 frames to a `HeadOutput` in float32, with a detector's normalisation folded into its convolutions."""

    def __init__(self, network: BaseModel, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.network, self.dtype = deepcopy(network).eval().requires_grad_(False), dtype
        if isinstance(network, DetectionModel):
            self.network.end2end = False
            self.network.fuse(verbose=False)
        self.network.to(dtype)

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(frames.to(self.dtype) / 255)
        if isinstance(self.network, DetectionModel):
            raw = outputs[1].get("one2many") or outputs[1].get("one2one") or outputs[1]
            outputs = raw["boxes"], raw["scores"]
        return outputs if self.dtype == torch.float32 else tuple(each.float() for each in outputs)


def torch_engine(
    run: Callable[[Tensor], Sequence[Tensor]],
    name: str,
    shape: Shape,
    device: torch.device,
    in_batches: bool,
    live: bool,
) -> Engine:
    description, in_batches = f"{name} on {device}", in_batches and not live
    if device.type == "cuda":
        return cuda_engine(run, description, shape, device, in_batches, live)

    def on_arrays(batch: np.ndarray) -> list[np.ndarray]:
        with torch.inference_mode():
            return [each.cpu().numpy() for each in run(torch.from_numpy(batch).to(device))]

    return Engine(description, lambda: BlockingLane(on_arrays), batch=_BATCH if in_batches else 1)


def checkpoint_engine(network: BaseModel, shape: Shape, device: torch.device, fast: bool, live: bool) -> Engine:
    dtype = fastest_dtype(network) if fast and device.type == "cuda" else torch.float32
    head = RawHead(network, dtype).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return torch_engine(head, str(dtype).replace(".", " "), shape, device, True, live)


def fastest_dtype(network: BaseModel) -> torch.dtype:
    """On a GPU. Classifiers are too small to gain from half precision, and spikes would not bear it."""
    return torch.float16 if isinstance(network, DetectionModel) else torch.float32


def example(shape: Shape) -> Tensor:
    return torch.zeros(1, *shape, dtype=torch.uint8)


def trace(module: torch.nn.Module, shape: Shape) -> Any:
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        return torch.jit.trace(module, example(shape), check_trace=False)


def to_openvino(module: torch.nn.Module, shape: Shape) -> Any:
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        return import_openvino().convert_model(trace(module, shape), example_input=example(shape), input=[1, *shape])

"""Inference on an NVIDIA GPU. Each lane has its own stream, so one copies while another computes."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from evyolo.inference.engine import Engine

LANES = 3
_BATCH, _MOST_BATCH_PIXELS = 16, 8 << 20
_WARM_UPS = 3


def cuda_engine(
    run: Callable[[Tensor], Sequence[Tensor]],
    description: str,
    shape: tuple[int, ...],
    device: torch.device,
    in_batches: bool,
    live: bool,
) -> Engine:
    batch = min(_BATCH, max(1, _MOST_BATCH_PIXELS // (shape[1] * shape[2]))) if in_batches else 1
    return Engine(description, lambda: CudaLane(run, (batch, *shape), device), 1 if live else LANES, batch)


class CudaLane:
    """Bytes cross from pinned memory. The network is one CUDA graph, where Python would launch hundreds of kernels."""

    @torch.inference_mode()
    def __init__(self, run: Callable[[Tensor], Sequence[Tensor]], shape: tuple[int, ...], device: torch.device) -> None:
        self._stream, self._graph = torch.cuda.Stream(device), torch.cuda.CUDAGraph()
        self._run = run  # the graph uses its memory
        self._pinned_input = torch.zeros(shape, dtype=torch.uint8, pin_memory=True)
        with torch.cuda.stream(self._stream):
            self._input = self._pinned_input.to(device)
            for _ in range(_WARM_UPS):
                run(self._input)
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._outputs = run(self._input)
        self._pinned_outputs = [torch.empty(each.shape, dtype=each.dtype, pin_memory=True) for each in self._outputs]

    @torch.inference_mode()
    def start(self, inputs: list[np.ndarray]) -> None:
        self._count = len(inputs)
        np.stack(inputs, out=self._pinned_input.numpy()[: self._count])
        with torch.cuda.stream(self._stream):
            self._input.copy_(self._pinned_input, non_blocking=True)
            self._graph.replay()
            for pinned, output in zip(self._pinned_outputs, self._outputs, strict=True):
                pinned.copy_(output, non_blocking=True)

    def finish(self) -> list[np.ndarray]:
        self._stream.synchronize()
        return [each.numpy()[: self._count].copy() for each in self._pinned_outputs]

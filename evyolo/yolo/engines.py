"""A checkpoint's network, made ready for inference: run by torch, or converted for OpenVINO."""

import warnings
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import islice
from typing import Any

import numpy as np
import torch
from ultralytics.nn.tasks import BaseModel, DetectionModel

from evyolo.events import Size
from evyolo.inference.engine import HeadOutput, import_openvino

_BATCH = {"cpu": 4, "gpu": 16}


class RawHead(torch.nn.Module):
    """uint8 frames to a `HeadOutput`, with a detector's normalisation folded into its convolutions."""

    def __init__(self, network: BaseModel) -> None:
        super().__init__()
        self.network = deepcopy(network).eval()
        if isinstance(network, DetectionModel):
            self.network.end2end = False
            self.network.fuse(verbose=False)

    def forward(self, frames: torch.Tensor) -> tuple[torch.Tensor, ...]:
        outputs = self.network(frames.float() / 255)
        if not isinstance(self.network, DetectionModel):
            return outputs
        raw = outputs[1].get("one2many") or outputs[1].get("one2one") or outputs[1]
        return raw["boxes"], raw["scores"]


class TorchEngine:
    def __init__(self, network: BaseModel, device: torch.device) -> None:
        self._head, self._device = RawHead(network).to(device), device
        self.description = f"torch on {device}"

    def __call__(self, inputs: Iterable[np.ndarray]) -> Iterator[HeadOutput]:
        remaining = iter(inputs)
        while batch := list(islice(remaining, _BATCH["cpu" if self._device.type == "cpu" else "gpu"])):
            with torch.inference_mode():
                outputs = self._head(torch.from_numpy(np.stack(batch)).to(self._device))
            yield from zip(*(each.cpu().numpy() for each in outputs), strict=True)


def to_openvino(network: BaseModel, channels: int, canvas: Size) -> Any:
    head, example = RawHead(network), torch.zeros(1, channels, canvas[1], canvas[0], dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.jit.trace(head, example, check_trace=False)
        return import_openvino().convert_model(traced, example_input=example, input=list(example.shape))

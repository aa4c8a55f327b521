"""A checkpoint's network, made ready for inference: run by torch, or converted for OpenVINO."""

import warnings
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import islice
from typing import Any

import numpy as np
import torch
from ultralytics.nn.tasks import DetectionModel

from evyolo.events import Size
from evyolo.inference.engine import HeadOutput, import_openvino

_BATCH = {"cpu": 4, "gpu": 16}


class RawHead(torch.nn.Module):
    """uint8 frames to the head's box and class logits, with normalisation folded into the convolutions."""

    def __init__(self, network: DetectionModel) -> None:
        super().__init__()
        self.network = deepcopy(network).eval()
        self.network.end2end = False
        self.network.fuse(verbose=False)

    def forward(self, frames: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        _, raw = self.network(frames.float() / 255)
        raw = raw.get("one2many") or raw.get("one2one") or raw
        return raw["boxes"], raw["scores"]


class TorchEngine:
    def __init__(self, network: DetectionModel, device: torch.device) -> None:
        self._head, self._device = RawHead(network).to(device), device
        self.description = f"torch on {device}"

    def __call__(self, inputs: Iterable[np.ndarray]) -> Iterator[HeadOutput]:
        remaining = iter(inputs)
        while batch := list(islice(remaining, _BATCH["cpu" if self._device.type == "cpu" else "gpu"])):
            with torch.inference_mode():
                boxes, scores = self._head(torch.from_numpy(np.stack(batch)).to(self._device))
            yield from zip(boxes.cpu().numpy(), scores.cpu().numpy(), strict=True)


def to_openvino(network: DetectionModel, channels: int, canvas: Size) -> Any:
    head, example = RawHead(network), torch.zeros(1, channels, canvas[1], canvas[0], dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.jit.trace(head, example, check_trace=False)
        return import_openvino().convert_model(traced, example_input=example, input=list(example.shape))

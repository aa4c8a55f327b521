"""Spiking classifiers. Each gives its logits, and each layer's share of neurons that fire in a step."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from evyolo.nn import Shape
from evyolo.nn.neuron import Lif

LOGITS_A_RATE = 10.0
_VGG11 = ((64,), (128,), (256, 256), (512, 512), (512, 512))
_VOTERS = 10  # output neurons a class, which make its rate finer than one spike in `steps`


class LifMlp(nn.Module):
    """thrindex's network for N-MNIST."""

    def __init__(self, shape: Shape, logit_scale: float) -> None:
        super().__init__()
        widths = (shape.channels * shape.height * shape.width, 1024, 256, shape.classes)
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths))
        self.neuron, self.steps, self.logit_scale = Lif(tau=20, threshold=0.5), shape.steps, logit_scale

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        spikes, rates = clips.reshape(len(clips), self.steps, -1).transpose(0, 1), []
        for layer in self.layers:
            spikes = self.neuron(layer(spikes).float())
            rates.append(_rate(spikes, self.training))
        return self.logit_scale * spikes.mean(dim=0), torch.stack(rates, dim=1)


class SpikingVgg(nn.Module):
    """VGG-11's eight convolutions at `width` times their channels, and one dense layer of voters."""

    def __init__(self, shape: Shape, width: float) -> None:
        super().__init__()
        self.layers, self.shape, self.neuron = nn.ModuleList(), shape, Lif(tau=2, threshold=1)
        inputs, size = shape.channels, [shape.height, shape.width]
        for index, stage in enumerate(_VGG11):
            for position, full_width in enumerate(stage):
                outputs, shrinks = max(8, round(full_width * width)), bool(index and not position and max(size) > 5)
                pool = [nn.AvgPool2d(2, ceil_mode=True)] if shrinks else []
                convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
                self.layers.append(nn.Sequential(*pool, convolution, nn.BatchNorm2d(outputs)))
                inputs, size = outputs, [math.ceil(side / (1 + shrinks)) for side in size]
        self.voters = nn.Linear(inputs * math.prod(size), shape.classes * _VOTERS)

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        steps, rates = self.shape.steps, []
        # Time leads and channels come last, so that each step is one block of memory in the convolutions' layout.
        spikes = clips.unflatten(1, (steps, -1)).permute(1, 0, 3, 4, 2).contiguous()
        for layer in self.layers:
            currents = layer(spikes.flatten(0, 1).permute(0, 3, 1, 2))
            spikes = self.neuron(currents.permute(0, 2, 3, 1).unflatten(0, (steps, -1)))
            rates.append(_rate(spikes, self.training))
        spikes = self.neuron(self.voters(spikes.flatten(2)).float())
        votes = spikes.mean(dim=0).unflatten(1, (-1, _VOTERS)).mean(dim=2)
        return LOGITS_A_RATE * votes, torch.stack([*rates, _rate(spikes, self.training)], dim=1)


def _rate(spikes: Tensor, training: bool) -> Tensor:
    """For each clip. Training has no use for it, and is spared the pass."""
    return spikes.new_zeros(spikes.shape[1], dtype=torch.float32) if training else spikes.flatten(2).mean(dim=(0, 2))

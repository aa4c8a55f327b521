"""Spiking classifiers. Each gives its logits, and each layer's share of neurons that fire in a step."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_linear_bn_eval

from evyolo.nn import Shape
from evyolo.nn.neuron import Lif

LOGITS_A_RATE = 10.0
_VGG11 = ((64,), (128,), (256, 256), (512, 512), (512, 512))
_FEWEST_CHANNELS, _LARGEST_FIRST_MAP, _SMALLEST_MAP = 16, 48, 5
_FIRST_SPREAD = 0.3  # of a layer's currents, so that a neuron takes a few steps to fire
_TIE_BREAK = 0.01  # of a spike
_VOTERS = 10  # output neurons a class, which make its rate finer than one spike in `steps`


class LifMlp(nn.Module):
    """thrindex's network for N-MNIST. Batch normalisation speeds its training up, and folds into the layers after."""

    def __init__(self, shape: Shape, logit_scale: float, batch_norm: bool) -> None:
        super().__init__()
        widths = (shape.channels * shape.height * shape.width, 1024, 256, shape.classes)
        self.layers = nn.ModuleList(nn.Sequential(nn.Linear(inputs, outputs)) for inputs, outputs in pairwise(widths))
        for layer, width in zip(self.layers, widths[1:-1] if batch_norm else (), strict=False):
            layer.append(norm := nn.BatchNorm1d(width))  # type: ignore[operator]
            nn.init.constant_(norm.weight, _FIRST_SPREAD)
        self.neuron, self.steps, self.logit_scale = Lif(tau=20, threshold=0.5), shape.steps, logit_scale

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        spikes, rates = clips.reshape(len(clips), self.steps, -1).transpose(0, 1), []
        for layer in self.layers:
            spikes = self.neuron(layer(spikes.flatten(0, 1)).unflatten(0, (self.steps, -1)).float())
            rates.append(_rate(spikes, self.training))
        # Of classes with as many spikes, thrindex's runner takes the last.
        tie_break = torch.linspace(0, _TIE_BREAK / self.steps, spikes.shape[-1], device=spikes.device)
        return self.logit_scale * (spikes.mean(dim=0) + tie_break), torch.stack(rates, dim=1)

    def dense_layers(self) -> list[nn.Linear]:
        return [fuse_linear_bn_eval(*layer) if len(layer) > 1 else layer[0] for layer in self.layers]  # type: ignore[arg-type, index, misc]


class SpikingVgg(nn.Module):
    """VGG-11's eight convolutions at `width` times their channels, and one dense layer of voters.

    The clip's frames are the first layer's channels, and drive it at every step. Shown one frame a step, the
    network would have to keep their order in its potentials, which it does not learn from a few hundred clips.
    """

    def __init__(self, shape: Shape, width: float, spike_steps: int) -> None:
        super().__init__()
        self.layers, self.steps, self.neuron = nn.ModuleList(), spike_steps, Lif(tau=2, threshold=1)
        inputs, size = shape.steps * shape.channels, [shape.height, shape.width]
        for index, stage in enumerate(_VGG11):
            for position, full_width in enumerate(stage, 1):
                outputs = max(_FEWEST_CHANNELS, round(full_width * width))
                shrinks = position == len(stage) and max(size) > (_SMALLEST_MAP if index else _LARGEST_FIRST_MAP)
                pool = [nn.MaxPool2d(2, ceil_mode=True)] if shrinks else []
                convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
                self.layers.append(nn.Sequential(convolution, *pool, nn.BatchNorm2d(outputs)))
                inputs, size = outputs, [math.ceil(side / (1 + shrinks)) for side in size]
        self.voters = nn.Linear(inputs * math.prod(size), shape.classes * _VOTERS)

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        # Time leads and channels come last, so that each step is one block of memory in the convolutions' layout.
        spikes, rates = clips.permute(0, 2, 3, 1).contiguous()[None], []
        for layer in self.layers:
            currents = layer(spikes.flatten(0, 1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
            spikes = self.neuron(currents.unflatten(0, (len(spikes), -1)).expand(self.steps, -1, -1, -1, -1))
            rates.append(_rate(spikes, self.training))
        spikes = self.neuron(self.voters(spikes.flatten(2)).float())
        votes = spikes.mean(dim=0).unflatten(1, (-1, _VOTERS)).mean(dim=2)
        return LOGITS_A_RATE * votes, torch.stack([*rates, _rate(spikes, self.training)], dim=1)


def _rate(spikes: Tensor, training: bool) -> Tensor:
    """For each clip. Training has no use for it, and is spared the pass."""
    return spikes.new_zeros(spikes.shape[1], dtype=torch.float32) if training else spikes.flatten(2).mean(dim=(0, 2))

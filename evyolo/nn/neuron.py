"""The leaky integrate-and-fire neuron, run over all time steps in one call."""

import math
from typing import Any

import torch
from torch import Tensor, nn

SURROGATE_SLOPE = 2.0


class Lif(nn.Module):
    """Currents (steps, ...) to spikes. The potential decays over `tau` steps, and a spike takes `threshold` from it.

    It keeps no state between calls, so a network that holds it copies and pickles as any other.
    """

    def __init__(self, tau: float, threshold: float) -> None:
        super().__init__()
        self.tau, self.threshold = tau, threshold

    def forward(self, currents: Tensor) -> Tensor:
        constants = math.exp(-1 / self.tau), self.threshold
        if currents.requires_grad:
            return _ThroughTime.apply(currents, *constants)
        return _integrate(currents, *constants)[0]


def _integrate(currents: Tensor, decay: float, threshold: float) -> tuple[Tensor, list[Tensor]]:
    """The spikes, and each step's potential before its reset."""
    spikes: list[Tensor] = []
    potentials: list[Tensor] = []
    for current in currents.unbind():
        if spikes:
            current = torch.add(current, torch.sub(potentials[-1], spikes[-1], alpha=threshold), alpha=decay)
        potentials.append(current)
        spikes.append((current >= threshold).to(current.dtype))
    return torch.stack(spikes), potentials


class _ThroughTime(torch.autograd.Function):
    """One node in the graph where a library has five a step. A spike's derivative is that of a fast sigmoid."""

    @staticmethod
    def forward(context: Any, currents: Tensor, decay: float, threshold: float) -> Tensor:
        spikes, potentials = _integrate(currents, decay, threshold)
        context.save_for_backward(*potentials)
        context.constants = decay, threshold
        return spikes

    @staticmethod
    def backward(context: Any, by_spikes: Tensor) -> tuple[Tensor, None, None]:
        decay, threshold = context.constants
        by_currents, later = torch.empty_like(by_spikes), torch.zeros_like(by_spikes[0])
        for step, potential in reversed(list(enumerate(context.saved_tensors))):
            # The derivative is slope / 2 / (1 + slope × distance)².
            blunt = (potential - threshold).abs_().add_(1 / SURROGATE_SLOPE).square_()
            by_spike = torch.sub(by_spikes[step], later, alpha=decay * threshold).div_(blunt)
            later = torch.add(by_spike.mul_(0.5 / SURROGATE_SLOPE), later, alpha=decay, out=by_currents[step])
        return by_currents, None, None

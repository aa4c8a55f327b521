"""Every classifier as one kind of ultralytics model, and the plain form in which it is stored."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from ultralytics.nn.tasks import BaseModel, parse_model

from evyolo.errors import require_known, require_version
from evyolo.nn import Shape
from evyolo.nn.cnn import small_cnn
from evyolo.nn.enlarge import Enlarge
from evyolo.nn.spiking import LOGITS_A_RATE, LifMlp, SpikingVgg

FORMAT = 1  # of a stored classifier: its description's keys and its parameters' names


def _vit(shape: Shape, attention: str, **options: Any) -> nn.Module:
    from evyolo.nn.vit import ClipVit

    return ClipVit(shape, divided=attention == "divided", **options)


def _timm(shape: Shape, **options: Any) -> nn.Module:
    from evyolo.nn.backbones import Backbone

    return Backbone(shape, **options)


# Checkpoints hold these names. timm takes a second to import, so only its networks do that.
_NETWORKS: dict[str, Callable[..., nn.Module]] = {
    "cnn": small_cnn,
    "vit": _vit,
    "timm": _timm,
    "spiking-vgg": SpikingVgg,
    "lif-mlp": LifMlp,
}


class EventClassifier(BaseModel):
    """Gives a tuple: the logits and, from a spiking network, its layers' spike rates.

    `description` is plain data: `network`, `options`, `shape` and `loss`. `first_weights` go to timm.
    """

    def __init__(self, description: dict[str, Any], first_weights: Any = False) -> None:
        super().__init__()
        require_version("format", description["format"], FORMAT)
        self.yaml, self.stride, self.criterion = description, torch.ones(1), None
        kind, options, shape = description["network"], description["options"], Shape(**description["shape"])
        require_known("network", kind, ["yolo", *_NETWORKS])
        self.prepare = Enlarge(shape) if kind == "yolo" else nn.Identity()
        if kind == "yolo":
            layers = deepcopy(options) | {"nc": shape.classes}
            self.model, self.save = parse_model(layers, shape.steps * shape.channels, verbose=False)
        else:
            # Whatever a stored description says, it downloads nothing.
            options = options | ({"weights": first_weights} if kind == "timm" else {})
            self.model = nn.Sequential(_NETWORKS[kind](shape, **options))

    @property
    def is_spiking(self) -> bool:
        return isinstance(self.model[0], LifMlp | SpikingVgg)

    def predict(self, clips: Tensor, **_: Any) -> tuple[Tensor, ...]:
        if self.yaml["network"] == "yolo":
            output = super().predict(self.prepare(clips))
            return (output if self.training else output[1],)
        return self.model(clips) if self.is_spiking else (self.model(clips),)

    def loss(
        self, batch: dict[str, Any], outputs: tuple[Tensor, ...] | None = None
    ) -> tuple[Tensor, dict[str, Tensor]]:
        logits, classes = (outputs or self.predict(batch["img"]))[0], batch["cls"]
        if self.yaml["loss"] == "spike_mse":
            loss = nn.functional.mse_loss(
                logits / LOGITS_A_RATE, nn.functional.one_hot(classes, logits.shape[1]).float()
            )
        else:
            loss = nn.functional.cross_entropy(logits, classes, label_smoothing=self.yaml["label_smoothing"])
        return loss, {"loss": loss.detach()}

    def stored(self) -> nn.Module:
        """The same parameters in bare torch modules, so that a checkpoint names no class that could move."""
        shell = _bare(self)
        shell.yaml, shell.names, shell.task = self.yaml, self.names, "classify"  # type: ignore[assignment]
        return shell


def _bare(module: nn.Module) -> nn.Module:
    shell = nn.Module()
    shell._parameters, shell._buffers = dict(module._parameters), dict(module._buffers)
    shell._non_persistent_buffers_set = set(module._non_persistent_buffers_set)
    shell._modules = {name: _bare(child) for name, child in module._modules.items() if child is not None}
    return shell

"""From a model's name to a classifier with its first weights."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from ultralytics.nn.tasks import BaseModel

from evyolo.errors import InputError, blame, log, quietly
from evyolo.inference.card import METADATA_KEY
from evyolo.nn import Shape
from evyolo.yolo.checkpoint import (
    adapt_first_layer,
    find_starting_weights,
    load_architecture,
    load_checkpoint,
)
from evyolo.yolo.classify.network import EventClassifier
from evyolo.yolo.classify.recipes import DEFAULT, OWN_NAMES


@dataclass(frozen=True)
class Start:
    kind: str  # of network
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    source: BaseModel | None = None  # a network whose weights to take
    timm_weights: Any = False

    def build(self, description: dict[str, Any]) -> EventClassifier:
        shape = Shape(**description["shape"])
        with blame(f"{self.name} cannot be built for frames of {shape.width}×{shape.height}", Exception), quietly():
            network = EventClassifier(description, self.timm_weights)
            with torch.no_grad():
                network.eval()(torch.zeros(1, shape.steps * shape.channels, shape.height, shape.width))
        if self.source is not None:
            own, stored = network.state_dict(), self.source.state_dict()
            fitting = {key: value for key, value in stored.items() if key in own and own[key].shape == value.shape}
            network.load_state_dict(fitting, strict=False)
            adapt_first_layer(network, self.source, in_steps=METADATA_KEY in self.source.yaml)
            log.info(f"{len(fitting)} of {len(own)} tensors start from the checkpoint.")
        return network


def find_start(model: Path, pretrained: bool | None) -> Start:
    name = DEFAULT if str(model) == "default" else model.as_posix()
    if name.lower().endswith(".pt"):
        source = load_checkpoint(find_starting_weights(name))[0]
        kept, stored = None if pretrained is False else source, source.yaml
        if isinstance(source, EventClassifier):
            return Start(stored["network"], stored["name"], stored["options"], kept)
        return _backbone_of(stored, kept)
    if name.lower().endswith((".yaml", ".yml")):
        return _backbone_of(load_architecture(name, ("Detect", "Classify")), None)
    if (own := name.lower().replace("_", "-")) in OWN_NAMES:
        return Start(own, own)
    from evyolo.nn.backbones import find_backbone

    if (found := find_backbone(name, pretrained)) is None:
        raise InputError(
            f"{name} is no classifier. Use cnn, vit, spiking-vgg, lif-mlp, a YOLO model such as yolo11n.yaml, "
            "a checkpoint, or one of timm's names, such as resnet18."
        )
    return Start("timm", name, found, timm_weights=found.pop("weights"))


def _backbone_of(architecture: dict[str, Any], source: BaseModel | None) -> Start:
    kept = ("backbone", "scales", "scale", "depth_multiple", "width_multiple", "activation")
    layers = {key: architecture[key] for key in kept if key in architecture} | {"head": [[-1, 1, "Classify", ["nc"]]]}
    return Start("yolo", Path(architecture.get("yaml_file", "yolo")).stem.removesuffix("-cls") + "-cls", layers, source)

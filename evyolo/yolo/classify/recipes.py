"""Each kind of classifier's defaults: for its network, its encoding, its training and its augmentation."""

from dataclasses import dataclass, field
from typing import Any

from evyolo.filters.density import DENSEST_SHARE

DEFAULT = "cnn"


@dataclass(frozen=True)
class Recipe:
    encoding: dict[str, Any]  # as in data.yaml
    longest_side: int
    options: dict[str, Any] = field(default_factory=dict)  # of the network, which the user may set
    training: dict[str, Any] = field(default_factory=dict)  # ultralytics' arguments
    augment: dict[str, Any] = field(default_factory=dict)
    loss: str = "cross_entropy"
    gradient_norm: float | None = None  # where it is below ultralytics' 10


RECIPES = {
    "cnn": Recipe({"parts": 8}, 80, {"width": 1.0}, {"lr0": 0.003}),
    "yolo": Recipe({"parts": 8}, 160, training={"lr0": 0.0008}, augment={"bend": 0.015}),
    "timm": Recipe({"parts": 8}, 160, training={"lr0": 0.001}),
    "vit": Recipe(
        {"parts": 16},
        80,
        {"patch": 0, "stem": True, "attention": "joint", "width": 0.75, "depth": 2},
        {"lr0": 0.001},
    ),
    "spiking-vgg": Recipe(
        {"parts": 8, "adaptive": True, "representation": "two_kernel_surface"}
        # A wide kernel keeps one blob of a small shape, and a narrow one the middles of all its strokes.
        | {"densest": DENSEST_SHARE, "density_px": 0.4, "cluster_px": 2, "cluster_samples": 2, "cluster_size": 3},
        40,
        {"width": 0.25, "spike_steps": 4},
        {"optimizer": "Adam", "lr0": 0.001, "batch": 10, "weight_decay": 0.0},
        {"scale": 0.12, "translate": 0.06, "bend": 0.025},
        loss="spike_mse",
    ),
    "lif-mlp": Recipe(
        {"parts": 20, "representation": "binary"},
        40,
        {"logit_scale": 10.0, "batch_norm": True},
        {"lr0": 0.0015, "batch": 32},
        {"gain": 1, "scale": 0.1, "translate": 0.03, "trim": 0.02},
        gradient_norm=5,
    ),
}
OWN_NAMES = RECIPES.keys() - {"yolo", "timm"}  # the kinds that --model names as they are

"""timm's backbones, by timm's name or from a model hub."""

import json
import re
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from evyolo.errors import InputError, blame
from evyolo.nn import Shape
from evyolo.nn.enlarge import Enlarge

_VIT_SIZES = {
    "patch_size": "patch_size",
    "hidden_size": "embed_dim",
    "num_hidden_layers": "depth",
    "num_attention_heads": "num_heads",
}
_VIT_NAMES = {
    "embeddings.cls_token": "cls_token",
    "embeddings.position_embeddings": "pos_embed",
    "embeddings.patch_embeddings.projection": "patch_embed.proj",
    "encoder.layer": "blocks",
    "layernorm_before": "norm1",
    "layernorm_after": "norm2",
    "layernorm": "norm",
    "attention.attention.query": "attn.qkv",
    "attention.output.dense": "attn.proj",
    "intermediate.dense": "mlp.fc1",
    "output.dense": "mlp.fc2",
}


class Backbone(nn.Module):
    """`sizes` are a ViT's, where they differ from those of timm's `name`. `weights` is True to download timm's own."""

    def __init__(self, shape: Shape, name: str, sizes: dict[str, int], weights: bool | dict[str, Tensor]) -> None:
        super().__init__()
        if not timm.is_model(name) or not sizes.keys() <= {*_VIT_SIZES.values()}:
            raise InputError(f"timm {timm.__version__} has no model {name}.")
        self.enlarge = Enlarge(shape)
        options: dict[str, Any] = {"in_chans": shape.steps * shape.channels, "num_classes": shape.classes, **sizes}
        if getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False):
            options["img_size"] = self.enlarge.height, self.enlarge.width
        if isinstance(weights, dict):
            options["pretrained_cfg_overlay"] = {"state_dict": weights}
        self.network = timm.create_model(name, pretrained=bool(weights), **options)

    def forward(self, clips: Tensor) -> Tensor:
        return self.network(self.enlarge(clips))


def find_backbone(name: str, pretrained: bool | None) -> dict[str, Any] | None:
    """`Backbone`'s arguments, or None. A name with an owner or a tag asks for its weights."""
    own = name.removeprefix("timm/")
    if timm.is_model(own):
        return {"name": own, "sizes": {}, "weights": own != name or "." in own if pretrained is None else pretrained}
    is_on_the_hub = re.fullmatch(r"[\w.-]+/[\w.-]+", name) and not Path(name).parent.exists()
    if not is_on_the_hub and not Path(name, "config.json").exists():
        return None
    config = json.loads(_fetch(name, "config.json").read_bytes())
    if config.get("model_type") != "vit":
        raise InputError(f"{name} is a {config.get('model_type')} model. Of the hub's, evyolo takes timm's, and ViTs.")
    sizes = {ours: config[theirs] for theirs, ours in _VIT_SIZES.items()}
    weights = pretrained is not False and _as_timm(load_file(_fetch(name, "model.safetensors")))
    return {"name": "vit_base_patch16_224", "sizes": sizes, "weights": weights}


def _fetch(model: str, file: str) -> Path:
    if Path(model).is_dir():
        return Path(model, file)
    with blame(f"{model} is no folder, and downloading its {file} failed", Exception):
        return Path(hf_hub_download(model, file))


def _as_timm(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """From the names in transformers' ViT. timm has one matrix for queries, keys and values."""
    weights = {}
    for key, value in stored.items():
        if ".query." in key:
            value = torch.cat([stored[key.replace("query", part)] for part in ("query", "key", "value")])
        if not re.search(r"\.key\.|\.value\.|^classifier|pooler", key):
            weights[re.sub("|".join(_VIT_NAMES), lambda name: _VIT_NAMES[name[0]], key.removeprefix("vit."))] = value
    return weights

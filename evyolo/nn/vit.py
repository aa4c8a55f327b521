"""A vision transformer for clips, from timm's parts."""

import math
from itertools import pairwise

import torch
from timm.layers import Attention
from timm.models.vision_transformer import Block
from torch import Tensor, nn

from evyolo.nn import Shape
from evyolo.nn.cnn import convolution

_HEAD_WIDTH = 32


class ClipVit(nn.Module):
    """A patch holds all of a clip's frames or, with `divided` attention, one frame.

    The sides are padded to whole patches.
    """

    def __init__(self, shape: Shape, patch: int, stem: bool, divided: bool, width: float, depth: int) -> None:
        super().__init__()
        heads = max(1, round(4 * width))
        features, self.frames = heads * _HEAD_WIDTH, shape.steps if divided else 1
        inputs = shape.steps * shape.channels // self.frames
        rows, columns = math.ceil(shape.height / patch), math.ceil(shape.width / patch)
        self.embed = nn.Sequential(
            nn.ZeroPad2d((0, columns * patch - shape.width, 0, rows * patch - shape.height)),
            _stem(inputs, features, patch) if stem else nn.Conv2d(inputs, features, patch, patch),
        )
        self.class_token = nn.Parameter(0.02 * torch.randn(1, 1, features))
        self.places = nn.Parameter(0.02 * torch.randn(rows * columns, features))
        self.times = nn.Parameter(0.02 * torch.randn(self.frames, 1, features))
        self.over_time = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(features), Attention(features, heads, qkv_bias=True))
            for _ in range(depth if divided else 0)
        )
        self.over_space = nn.ModuleList(Block(features, heads, mlp_ratio=2, qkv_bias=True) for _ in range(depth))
        self.head = nn.Sequential(nn.LayerNorm(features), nn.Linear(features, shape.classes))

    def forward(self, clips: Tensor) -> Tensor:
        frames = clips.unflatten(1, (self.frames, -1)).flatten(0, 1)
        patches = self.embed(frames).flatten(2).transpose(1, 2).unflatten(0, (-1, self.frames))
        patches, summary = patches + self.places + self.times, self.class_token.expand(len(clips), -1, -1)
        for index, block in enumerate(self.over_space):
            if self.over_time:
                by_place = patches.transpose(1, 2)
                patches = patches + self.over_time[index](by_place.flatten(0, 1)).view(by_place.shape).transpose(1, 2)
            # Each frame has a copy of the class token, and the copies are averaged afterwards.
            tokens = torch.cat([summary[:, None].expand(-1, self.frames, -1, -1), patches], dim=2)
            tokens = block(tokens.flatten(0, 1)).view(tokens.shape)
            summary, patches = tokens[:, :, :1].mean(dim=1), tokens[:, :, 1:]
        return self.head(summary[:, 0])


def _stem(inputs: int, features: int, patch: int) -> nn.Sequential:
    """Overlapping convolutions, each halving the sides, until a cell is a patch."""
    halvings = round(math.log2(patch))
    widths = [inputs, *(max(16, features >> shift) for shift in reversed(range(halvings)))]
    return nn.Sequential(*(convolution(*each, 2) for each in pairwise(widths)), nn.Conv2d(features, features, 1))

"""Classifiers, as plain torch modules. Each takes (batch, steps × channels, height, width) from 0 to 1."""

from typing import NamedTuple


class Shape(NamedTuple):
    """What a network takes and gives."""

    steps: int
    channels: int
    height: int
    width: int
    classes: int

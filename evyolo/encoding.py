"""The settings that turn a window of events into the bytes that a network sees."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import cv2
import numpy as np

from evyolo.errors import InputError, require_known
from evyolo.events import Size
from evyolo.representations import REPRESENTATIONS

SCHEMA = 1
DEFAULT_LONG_SIDE = 640
MAX_SIDE = 8192
MAX_CHANNELS = 256
UNKNOWN = "tensor"  # the representation of a tensor file that does not say how it was made


@dataclass(frozen=True, eq=False)
class Frame:
    """One encoded window, which holds the events with start_us <= time < t."""

    t: int
    data: np.ndarray  # uint8 (C, H, W); 0 means no events
    start_us: int


@dataclass(frozen=True)
class Encoding:
    """Plain data, stored in every model. docs/data.md describes each setting."""

    representation: str = "histogram"
    channels: int = 2
    window_us: int = 50_000
    max_count: float = 5.0  # events a sensor pixel that reach 255
    sensor: Size = (0, 0)
    downscale: int = 1  # the side, in sensor pixels, of a cell whose events are summed
    pool: int = 1  # the side, in cells, of a block that is then averaged
    signed: bool = False  # an unknown tensor has negative values, so each of its channels becomes two
    full_scale: float = 0.0  # an unknown tensor's value that reaches 255; 0 for 1.0 in floats and 255 in bytes

    def __post_init__(self) -> None:
        require_known("representation", self.representation, [*REPRESENTATIONS, UNKNOWN])
        if not 0 < self.channels <= MAX_CHANNELS:
            raise InputError(f"{self.channels} channels are outside the limit of 1 to {MAX_CHANNELS}.")
        require_sensor_within_limit(self.sensor)

    @property
    def scale(self) -> int:
        """Sensor pixels along one side of a frame's pixel."""
        return self.downscale * self.pool

    @property
    def size(self) -> Size:
        return -(-self.sensor[0] // self.scale), -(-self.sensor[1] // self.scale)

    def with_long_side(self, long_side: int | None) -> Encoding:
        """Average blocks of cells, to come nearest to `long_side`, or by default to fit 640."""
        cells = max(self.sensor) / self.downscale
        pool = nearest_factor(cells / long_side) if long_side else math.ceil(cells / DEFAULT_LONG_SIDE)
        return replace(self, pool=pool)

    def describe(self) -> str:
        width, height = self.size
        return f"{self.representation}, {self.channels}×{height}×{width}, {self.window_us / 1000:g} ms windows"

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, **asdict(self), "sensor": list(self.sensor)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Encoding:
        if stored["schema"] > SCHEMA:
            raise InputError(f"its encoding has schema {stored['schema']}, from a newer evyolo. Upgrade evyolo.")
        settings = {field.name: stored[field.name] for field in fields(cls) if field.name in stored}
        settings["sensor"] = tuple(stored["sensor"])
        return cls(**settings)


def require_sensor_within_limit(sensor: Size) -> None:
    if min(sensor) < 0 or max(sensor) > MAX_SIDE:
        raise InputError(f"a sensor of {sensor[0]}×{sensor[1]} is outside the limit of {MAX_SIDE} pixels a side.")


def nearest_factor(ratio: float) -> int:
    """The whole number from 1 up that is nearest to `ratio` as a factor: 1.45 is nearer to 2 than to 1."""
    below = max(1, math.floor(ratio))
    return below + (ratio * ratio > below * (below + 1))


def quantise(values: np.ndarray, full_scale: float, signed: bool = False) -> np.ndarray:
    """Scale (C, H, W) values to bytes. A signed channel becomes two: its negative part, then its positive part."""
    if signed:
        values = values.astype(np.float32, copy=False)
        values = np.stack([-values, values], axis=1).clip(min=0).reshape(-1, *values.shape[1:])
    # The small offset sends exact halves up, however the floats that led to them were rounded.
    flat = cv2.convertScaleAbs(values.reshape(-1, values.shape[-1]), alpha=255 / full_scale, beta=1e-3)
    return flat.reshape(values.shape)


def average_blocks(data: np.ndarray, side: int) -> np.ndarray:
    """Shrink uint8 (C, H, W) by averaging blocks. A block that holds anything stays above zero."""
    if side == 1:
        return data
    channels, height, width = data.shape
    height, width = -(-height // side), -(-width // side)
    rows = pad(data, (width * side, height * side)).reshape(channels * height * side, -1).astype(np.float32)
    means = cv2.resize(rows, (width, channels * height), interpolation=cv2.INTER_AREA)
    return np.maximum(quantise(means[None], 255)[0], means > 0).reshape(channels, height, width)


def pad(data: np.ndarray, size: Size) -> np.ndarray:
    """Grow (C, H, W) to `size` with zeros on the right and below, so that no box moves."""
    if data.shape[:0:-1] == size:
        return data
    padded = np.zeros((len(data), size[1], size[0]), data.dtype)
    padded[:, : data.shape[1], : data.shape[2]] = data
    return padded


def canvas_for(size: Size, stride: int) -> Size:
    """The network's input size: whole strides, and at least two, so that batch normalisation has values to average."""
    return max(2, -(-size[0] // stride)) * stride, max(2, -(-size[1] // stride)) * stride

"""Augmentations that give frames which an event camera could have seen. Whatever they uncover is zero."""

import math
import random
from dataclasses import dataclass

import cv2
import numpy as np

from evyolo.events import Size

_MIN_VISIBLE_SHARE = 0.1
_MIN_SIDE = 2


@dataclass(frozen=True)
class Augment:
    """The first five are ultralytics' arguments of the same names."""

    fliplr: float = 0.5
    flipud: float = 0.0
    scale: float | tuple[float, float] = 0.3
    translate: float = 0.1
    degrees: float = 0.0
    polarity_swap: float = 0.0  # probability; a dark object on a light ground becomes a light one on a dark ground
    gain: float = 2.0  # values are multiplied by a factor from 1/gain to gain, as speed and contrast would

    def __call__(
        self, data: np.ndarray, corners: np.ndarray, canvas: Size
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the frame on `canvas`, its boxes' corners there, and which of them still show."""
        matrix = self.random_matrix(data.shape[2], data.shape[1])
        return warp(self.vary_values(data), matrix, canvas), *move_boxes(corners, matrix, canvas)

    def vary_values(self, data: np.ndarray) -> np.ndarray:
        if len(data) % 2 == 0 and random.random() < self.polarity_swap:
            data = data[np.arange(len(data)) ^ 1]
        if self.gain != 1:
            factor = self.gain ** random.uniform(-1, 1)
            data = cv2.convertScaleAbs(data.reshape(-1, data.shape[2]), alpha=factor).reshape(data.shape)
        return data

    def random_matrix(self, width: int, height: int) -> np.ndarray:
        low, high = (1 - self.scale, 1 + self.scale) if isinstance(self.scale, int | float) else self.scale
        zoom, angle = random.uniform(low, high), math.radians(random.uniform(-self.degrees, self.degrees))
        mirror = [-1 if random.random() < chance else 1 for chance in (self.fliplr, self.flipud)]
        linear = zoom * np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]) * mirror
        size = np.array([width, height])
        shift = size * [random.uniform(-self.translate, self.translate) for _ in size]
        return np.column_stack([linear, size / 2 + shift - linear @ (size / 2)])


def about_pixel_centres(matrix: np.ndarray) -> np.ndarray:
    """Boxes count from a pixel's corner, and OpenCV from its centre."""
    return np.column_stack([matrix[:, :2], matrix[:, 2] + matrix[:, :2].sum(axis=1) / 2 - 0.5])


def warp(data: np.ndarray, matrix: np.ndarray, canvas: Size) -> np.ndarray:
    centred = about_pixel_centres(matrix)
    return np.stack([cv2.warpAffine(plane, centred, canvas, flags=cv2.INTER_LINEAR) for plane in data])


def move_boxes(corners: np.ndarray, matrix: np.ndarray, canvas: Size) -> tuple[np.ndarray, np.ndarray]:
    points = corners[:, [0, 1, 2, 1, 0, 3, 2, 3]].reshape(-1, 4, 2) @ matrix[:, :2].T + matrix[:, 2]
    moved = np.hstack([points.min(axis=1), points.max(axis=1)])
    clipped = moved.clip(0, canvas * 2)
    whole, shown = moved[:, 2:] - moved[:, :2], clipped[:, 2:] - clipped[:, :2]
    is_wide_enough = (shown >= np.minimum(_MIN_SIDE, whole)).all(axis=1)
    return clipped, is_wide_enough & (shown.prod(axis=1) > _MIN_VISIBLE_SHARE * whole.prod(axis=1))

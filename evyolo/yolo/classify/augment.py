"""Augmentations of a clip that keep its class. A mirrored or reversed gesture is another gesture, so those are off."""

import random
from dataclasses import dataclass

import cv2
import numpy as np

from evyolo.sources.clips import Clip, ClipEncoding
from evyolo.yolo.augment import Augment, about_pixel_centres

_BEND_POINTS = 4  # along each side


@dataclass(frozen=True)
class ClipAugment(Augment):
    fliplr: float = 0.0
    scale: float | tuple[float, float] = 0.15
    degrees: float = 10.0
    gain: float = 1.5
    stretch: float = 0.1  # the most shear, and change of proportions
    bend: float = 0.03  # a smooth displacement's standard deviation, as a share of the side
    trim: float = 0.1  # the most that is cut from each end, as a share of the clip
    time_reverse: float = 0.0  # probability

    def of_clip(self, clip: Clip | None, encoding: ClipEncoding) -> np.ndarray:
        """Every frame gets the same warp."""
        data = encoding.encode(clip, (random.uniform(0, self.trim), random.uniform(0, self.trim)))
        if random.random() < self.time_reverse:
            data = data[::-1]  # which also swaps ON and OFF, as running time backwards does
        places = cv2.convertMaps(self._random_places(*data.shape[:0:-1]), None, cv2.CV_16SC2)
        data, warped = self.vary_values(data), np.empty(data.shape, np.uint8)
        for plane, target in zip(data, warped, strict=True):
            cv2.remap(plane, *places, cv2.INTER_LINEAR, target)
        return warped

    def _random_places(self, width: int, height: int) -> np.ndarray:
        """Where each pixel comes from, as (height, width, 2)."""
        matrix = self.random_matrix(width, height)
        shear, widen = (random.uniform(-self.stretch, self.stretch) for _ in range(2))
        linear = matrix[:, :2] @ [[1 + widen, shear], [0, 1 / (1 + widen)]]
        matrix = np.column_stack([linear, matrix[:, 2] + (matrix[:, :2] - linear) @ [width / 2, height / 2]])
        pixels = np.ascontiguousarray(np.indices((width, height), np.float32).T)
        places = cv2.transform(pixels, cv2.invertAffineTransform(about_pixel_centres(matrix)))
        bends = [random.gauss(0, self.bend * side) for _ in range(_BEND_POINTS**2) for side in (width, height)]
        points = np.array(bends, np.float32).reshape(_BEND_POINTS, _BEND_POINTS, 2)
        return places + cv2.resize(points, (width, height), interpolation=cv2.INTER_CUBIC)

"""Shapes that drift and bounce, with exact boxes and tracks."""

from collections.abc import Iterator

import cv2
import numpy as np

from evyolo.boxes import Boxes
from evyolo.events import Size


def _polygon(corners: int, turn: float, inner_radius: float = 1) -> np.ndarray:
    angles = 2 * np.pi * (np.arange(corners) / corners + turn)
    radii = np.where(np.arange(corners) % 2, inner_radius, 1)
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1)


OUTLINES = {"disc": _polygon(48, 0), "square": _polygon(4, 1 / 8), "star": _polygon(10, -1 / 4, 0.45)}
SUBPIXEL_BITS = 4


class Scene:
    """Each shape's place is a function of time, so any instant can be drawn or labelled."""

    def __init__(self, size: Size, class_ids: list[int], seed: int) -> None:
        random, count = np.random.default_rng(seed), len(class_ids)
        self.size, self.class_ids = size, class_ids
        self._radius = random.uniform(0.11, 0.19, count) * min(size)
        self._room = np.array(size) - 2 * self._radius[:, None]
        self._start = random.random((count, 2)) * 2 * self._room
        heading = random.uniform(0.1, 0.4, count) * np.pi
        speed = random.uniform(0.25, 0.5, count) * min(size)
        self._velocity = np.stack([np.cos(heading), np.sin(heading)], axis=1) * speed[:, None]
        self._angle, self._spin = random.uniform(0, 2 * np.pi, count), random.uniform(-1, 1, count)
        self._grey = np.where(
            random.random(count) < 0.5, random.uniform(20, 50, count), random.uniform(190, 250, count)
        )
        blotches = random.uniform(85, 125, (6, 8)).astype(np.uint8)
        self._background = cv2.resize(blotches, size, interpolation=cv2.INTER_CUBIC)

    def _outlines(self, t_us: int) -> Iterator[np.ndarray]:
        seconds, shapes = t_us / 1e6, list(OUTLINES.values())
        travelled = (self._start + self._velocity * seconds) % (2 * self._room)
        centres = self._room - abs(travelled - self._room) + self._radius[:, None]
        angles = self._angle + self._spin * seconds
        for class_id, centre, radius, angle in zip(self.class_ids, centres, self._radius, angles, strict=True):
            cos, sin = np.cos(angle), np.sin(angle)
            yield shapes[class_id] @ np.array([[cos, sin], [-sin, cos]]) * radius + centre

    def picture(self, t_us: int) -> np.ndarray:
        picture = self._background.copy()
        for outline, grey in zip(self._outlines(t_us), self._grey, strict=True):
            # OpenCV counts from a pixel's centre, and boxes from its corner.
            points = np.round((outline - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
            cv2.fillPoly(picture, [points], grey, cv2.LINE_AA, SUBPIXEL_BITS)
        return picture

    def pictures(self, duration_us: int, step_us: int = 5000) -> Iterator[tuple[int, np.ndarray]]:
        return ((t, self.picture(t)) for t in range(0, duration_us + 1, step_us))

    def boxes(self, t_us: int) -> Boxes:
        xywh = [[*outline.min(axis=0), *np.ptp(outline, axis=0)] for outline in self._outlines(t_us)]
        return Boxes.of(t_us, xywh, self.class_ids, track_id=np.arange(1, len(xywh) + 1))

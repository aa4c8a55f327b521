"""Textured shapes that enter, stop and go, cross and leave, before a camera that may shake."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from evyolo.boxes import Boxes
from evyolo.events import Size
from evyolo.simulate.scene import OUTLINES, SUBPIXEL_BITS

_LONGEST_PAUSE_S = 3
_ARRIVALS_A_SECOND = 0.4
_LEAST_SHOWN = 0.5  # of a shape's box, for it to have a label
_SHAKE_S, _SHAKE_HZ = 0.5, 8


@dataclass(frozen=True)
class _Walker:
    class_id: int
    radius: float
    seconds: np.ndarray  # at which it is at each of `places`; in between it moves in a straight line
    places: np.ndarray
    texture: np.ndarray

    def place(self, second: float) -> np.ndarray:
        return np.array([np.interp(second, self.seconds, axis) for axis in self.places.T])

    def is_about(self, second: float) -> bool:
        return bool(self.seconds[0] <= second <= self.seconds[-1])


class Street:
    """All of it follows from the seed, and any instant can be drawn or labelled. The camera shakes `shakes` times."""

    def __init__(self, size: Size, duration_us: int, seed: int, shakes: int = 1) -> None:
        random, self.size, self.duration_us = np.random.default_rng(seed), size, duration_us
        seconds = duration_us / 1e6
        arrivals = np.sort(random.uniform(0, 0.85 * seconds, max(2, round(_ARRIVALS_A_SECOND * seconds))))
        self._walkers = [self._walker(random, each) for each in arrivals - arrivals[0]]
        self._background = _texture(random, size, 110, 18)
        self._shakes = [(random.uniform(0, seconds), random.normal(0, 0.008 * min(size), 2)) for _ in range(shakes)]

    def _walker(self, random: np.random.Generator, second: float) -> _Walker:
        size, radius = np.array(self.size), random.uniform(0.11, 0.19) * min(self.size)

        def outside() -> np.ndarray:
            place, axis = random.uniform(0, size), random.integers(2)
            place[axis] = random.choice([-radius - 2, size[axis] + radius + 2])
            return place

        stops = [random.uniform(radius, size - radius) for _ in range(random.integers(1, 4))]
        seconds, places = [second], [outside()]
        for target, pause in zip(
            [*stops, outside()], [*random.uniform(0.3, _LONGEST_PAUSE_S, len(stops)), 0], strict=True
        ):
            arrival = seconds[-1] + float(np.hypot(*(target - places[-1]))) / (random.uniform(0.4, 0.9) * min(size))
            seconds, places = [*seconds, arrival, arrival + pause], [*places, target, target]
        grey = random.uniform(30, 55) if random.random() < 0.5 else random.uniform(190, 230)
        texture = _texture(random, (int(2 * radius) + 4,) * 2, grey, grey / 6)
        return _Walker(int(random.integers(len(OUTLINES))), radius, np.array(seconds), np.array(places), texture)

    def _shake(self, second: float) -> np.ndarray:
        phases = [((second - start) / _SHAKE_S, reach) for start, reach in self._shakes]
        swings = [
            reach * np.sin(np.pi * u) * np.sin(2 * np.pi * _SHAKE_HZ * _SHAKE_S * u) for u, reach in phases if 0 < u < 1
        ]
        return sum(swings, np.zeros(2))

    def _shown(self, t_us: int) -> Iterator[tuple[int, _Walker, np.ndarray, np.ndarray]]:
        """Each shape's track, itself, its centre and its outline."""
        second, outlines = t_us / 1e6, list(OUTLINES.values())
        for track, walker in enumerate(self._walkers, 1):
            if walker.is_about(second):
                centre = walker.place(second) + self._shake(second)
                yield track, walker, centre, outlines[walker.class_id] * walker.radius + centre

    def picture(self, t_us: int) -> np.ndarray:
        picture = _moved(self._background, self._shake(t_us / 1e6), self.size)
        for _, walker, centre, outline in self._shown(t_us):
            cover = np.zeros(self.size[::-1], np.uint8)
            # OpenCV counts from a pixel's centre, and boxes from its corner.
            points = np.round((outline - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
            cv2.fillPoly(cover, [points], 255, cv2.LINE_AA, SUBPIXEL_BITS)
            picture += (_moved(walker.texture, centre - len(walker.texture) / 2, self.size) - picture) * (
                cover / np.float32(255)
            )
        return picture.round().astype(np.uint8)

    def pictures(self, step_us: int = 10_000) -> Iterator[tuple[int, np.ndarray]]:
        return ((t, self.picture(t)) for t in range(0, self.duration_us + 1, step_us))

    def boxes(self, t_us: int) -> Boxes:
        """Cut to the sensor."""
        rows = [
            (track, walker.class_id, *outline.min(axis=0), *np.ptp(outline, axis=0))
            for track, walker, _, outline in self._shown(t_us)
        ]
        table = np.reshape(rows, (-1, 6))
        whole = Boxes.of(t_us, table[:, 2:], table[:, 1], track_id=table[:, 0])
        cut = whole.clipped(*self.size)
        return cut[cut.xywh[:, 2:].prod(axis=1) >= _LEAST_SHOWN * whole.xywh[:, 2:].prod(axis=1)]

    def is_resting(self, boxes: Boxes, for_us: int) -> np.ndarray:
        """For each of this scene's boxes, whether its shape has stood still for so long."""
        rows = [(self._walkers[track - 1], t / 1e6) for track, t in zip(boxes.track_id, boxes.t, strict=True)]
        return np.array([(each.place(now) == each.place(now - for_us / 1e6)).all() for each, now in rows], bool)


def _texture(random: np.random.Generator, size: tuple[int, ...], grey: float, spread: float) -> np.ndarray:
    blotches = random.normal(grey, spread, (size[1] // 8 + 2, size[0] // 8 + 2)).astype(np.float32)
    return cv2.resize(blotches, size, interpolation=cv2.INTER_CUBIC).clip(5, 255)


def _moved(texture: np.ndarray, shift: np.ndarray, size: Size) -> np.ndarray:
    return cv2.warpAffine(texture, np.column_stack([np.eye(2), shift]), size, borderMode=cv2.BORDER_REFLECT)

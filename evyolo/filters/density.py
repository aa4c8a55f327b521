"""Density downscaling: keeping the events that lie where a window's events are densest."""

import math

import cv2
import numpy as np

from evyolo.compiled import kernel
from evyolo.events import Events

DENSEST_SHARE = 0.333
_KERNEL_REACH = 5  # in standard deviations, where the kernel is 4 millionths of its peak


def in_densest(events: Events, share: float, sigma_px: float) -> np.ndarray:
    """Which events are in the densest share, by a Gaussian kernel in space. Of equal ones, the earlier.

    Events lie on a grid, so the sum of all their kernels is the blurred histogram.
    """
    counts = np.zeros((int(events.y.max()) + 1, int(events.x.max()) + 1), np.float32)
    _count(events.x, events.y, counts)
    side = 2 * math.ceil(_KERNEL_REACH * sigma_px) + 1
    density = _sample(
        events.x, events.y, cv2.GaussianBlur(counts, (side, side), sigma_px, borderType=cv2.BORDER_CONSTANT)
    )
    wanted = max(1, round(share * len(events)))
    least = np.partition(density, -wanted)[-wanted]
    keep = density > least
    keep[np.flatnonzero(density == least)[: wanted - np.count_nonzero(keep)]] = True
    return keep


@kernel
def _count(x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(x)):
        counts[y[i], x[i]] += 1


@kernel
def _sample(x: np.ndarray, y: np.ndarray, plane: np.ndarray) -> np.ndarray:
    values = np.empty(len(x), plane.dtype)
    for i in range(len(x)):
        values[i] = plane[y[i], x[i]]
    return values

"""Memory in the encoding: two more channels, which keep the last events of each place until others come there.

Counts are forgotten by activity, and not by time. So an object that stops leaves its last edges standing for as long
as it rests, and one that moves on wipes them out.
"""

import cv2
import numpy as np

from evyolo.compiled import kernel
from evyolo.events import Size

CHANNELS = 2  # OFF and ON
_REACH = 10  # a pixel forgets by the activity in a square that reaches this part of the frame's long side from it
_FULL = 4 * 255  # the sum of bytes that reaches 255, along a square root


def activity(data: np.ndarray) -> np.ndarray:
    """The mean byte, of both polarities together, in a square around each pixel."""
    return cv2.blur(cv2.add(*_polarities(data)).astype(np.float32), (2 * (max(data.shape[1:]) // _REACH) + 1,) * 2)


def _polarities(data: np.ndarray) -> np.ndarray:
    """Time bins count as one window, and a tensor's single channel as both polarities."""
    return data if len(data) == CHANNELS else np.stack([data[0::2].max(axis=0), data[len(data) > 1 :: 2].max(axis=0)])


class Memory:
    """Reaches back from `frames` to twice as many, so the bytes are the same from wherever a file is entered.

    It has two sums, each of which starts afresh in turn. The older one is shown. `forgetting` is the activity at which
    a pixel keeps 1/e of its count.
    """

    def __init__(self, frames: int, forgetting: float, size: Size) -> None:
        self._frames, self._forgetting = frames, forgetting
        self._sums = np.zeros((2, CHANNELS, size[1], size[0]), np.float32)

    def first_needed(self, index: int) -> int:
        """The first frame that this one's memory holds."""
        return max(0, (index // self._frames - 1) * self._frames)

    def __call__(self, index: int, data: np.ndarray) -> np.ndarray:
        """The frame, with the memory's channels after its own. It must have seen all from `first_needed` on."""
        turn, position = divmod(index, self._frames)
        if not position:
            self._sums[turn % 2] = 0
        stacked = np.empty((len(data) + CHANNELS, *data.shape[1:]), np.uint8)
        stacked[: len(data)] = data
        pair, older, newer = _polarities(data), self._sums[(turn + 1) % 2], self._sums[turn % 2]
        _add(pair, cv2.exp(activity(pair) * np.float32(-1 / self._forgetting)), older, newer, stacked[len(data) :])
        return stacked


@kernel
def _add(pair: np.ndarray, kept: np.ndarray, older: np.ndarray, newer: np.ndarray, shown: np.ndarray) -> None:
    share, tiny = kept.ravel(), np.float32(1e-3)
    for channel in range(CHANNELS):
        new, first, second, out = (
            pair[channel].ravel(),
            older[channel].ravel(),
            newer[channel].ravel(),
            shown[channel].ravel(),
        )
        for i in range(len(share)):
            # `tiny` keeps sums from shrinking into the denormal numbers, on which processors are slow.
            first[i] = max(first[i] * share[i], tiny) + np.float32(new[i])
            second[i] = max(second[i] * share[i], tiny) + np.float32(new[i])
            out[i] = np.uint8(np.sqrt(min(first[i], np.float32(_FULL)) * np.float32(255**2 / _FULL)) + np.float32(0.5))

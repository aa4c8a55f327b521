"""What runs a network: batches on several lanes, so that reading, copying and computing overlap."""

import ctypes
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Protocol, TypeVar

import numpy as np

Item = TypeVar("Item")
# A detector's box logits (4 × bins, anchors) and class logits (classes, anchors).
# A classifier's logits and, if it spikes, its layers' spike rates.
HeadOutput = tuple[np.ndarray, ...]
INPUT_NAME = "frames"
DECODED_NAME = "output0"  # an exported file's first output, for other programs. The rest are a `HeadOutput`.


class Lane(Protocol):
    """Runs one batch of uint8 (C, H, W) inputs at a time."""

    def start(self, inputs: list[np.ndarray]) -> None: ...

    def finish(self) -> Sequence[np.ndarray]:
        """Wait, and return arrays that are the caller's own, with a row for each input."""


class Engine:
    """With one lane and batches of one it reads nothing ahead, as a live stream needs."""

    def __init__(self, description: str, new_lane: Callable[[], Lane], lanes: int = 1, batch: int = 1) -> None:
        self.description, self._new_lane, self._lanes, self._batch = description, new_lane, lanes, batch
        self._idle: list[Lane] = []

    def __call__(
        self, items: Iterable[Item], as_input: Callable[[Item], np.ndarray]
    ) -> Iterator[tuple[Item, HeadOutput]]:
        """Each item, in order, with the network's output for it."""
        remaining, running = iter(items), deque[tuple[Lane, list[Item]]]()
        try:
            while batch := list(islice(remaining, self._batch)):
                lane = self._idle_lane()
                lane.start([as_input(item) for item in batch])
                running.append((lane, batch))
                if len(running) == self._lanes:
                    yield from self._finish(*running.popleft())
            while running:
                yield from self._finish(*running.popleft())
        finally:
            for each in running:
                self._finish(*each)

    def _idle_lane(self) -> Lane:
        try:
            return self._idle.pop()
        except IndexError:
            return self._new_lane()

    def _finish(self, lane: Lane, batch: list[Item]) -> Iterator[tuple[Item, HeadOutput]]:
        outputs = lane.finish()
        self._idle.append(lane)
        return zip(batch, zip(*outputs, strict=True), strict=True)


class BlockingLane:
    """For a runtime that only has a call that waits. It runs on a thread of `pool`, if there is one."""

    def __init__(self, run: Callable[[np.ndarray], Sequence[np.ndarray]], pool: ThreadPoolExecutor | None = None):
        self._run, self._pool = run, pool

    def start(self, inputs: list[np.ndarray]) -> None:
        batch = np.stack(inputs)
        self._result = self._pool.submit(self._run, batch).result if self._pool else lambda: self._run(batch)

    def finish(self) -> Sequence[np.ndarray]:
        return self._result()


def may_have_cuda() -> bool:
    """Whether an NVIDIA driver is installed. Asking torch would cost a second of start-up."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True

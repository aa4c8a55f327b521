"""What training and prediction need of a file: its frames, by index and in order."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from evyolo.encoding import Encoding, Frame


class Inputs(ABC):
    """What a detector needs of a file or a live stream."""

    path: Path
    encoding: Encoding  # fitted to this sensor
    is_live = False
    skipped = 0  # the windows passed over so far, to keep up

    @abstractmethod
    def inputs(self, wanted: Iterable[int] | None = None) -> Iterator[tuple[Frame, np.ndarray]]:
        """Each frame, or each of the ascending `wanted` ones, with a detector's input: its data and any memory."""


class Frames(Inputs):
    """Indexing and iterating give the same bytes."""

    stored_cell = 1  # sensor pixels along one side of the file's own pixel

    @property
    @abstractmethod
    def bounds(self) -> np.ndarray:
        """The time that each frame stands for, as rows of start and end."""

    @abstractmethod
    def __getitem__(self, index: int) -> Frame: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    @abstractmethod
    def close(self) -> None:
        """Let go of the file. It opens again when next read."""

    def inputs(
        self, wanted: Iterable[int] | None = None, memory_share: float = 1
    ) -> Iterator[tuple[Frame, np.ndarray]]:
        if not self.encoding.memory_us:
            yield from ((frame, frame.data) for frame in (self if wanted is None else map(self.__getitem__, wanted)))
            return
        memory, seen = self.encoding.new_memory(memory_share), 0
        if wanted is None:
            yield from ((frame, memory(index, frame.data)) for index, frame in enumerate(self))
        for last in wanted or ():
            for index in range(max(seen, memory.first_needed(last)), last + 1):
                frame = self[index]
                data = memory(index, frame.data)
            seen = last + 1
            yield frame, data

    def at(self, t_us: int) -> Frame:
        """The frame that a label at this time belongs to."""
        return self[min(int(self.bounds[:, 1].searchsorted(t_us)), len(self) - 1)]

    def __len__(self) -> int:
        return len(self.bounds)

    @property
    def start_us(self) -> int:
        """Where the first frame's period begins."""
        return self.encoding.period_start(*self.bounds[0].tolist())

"""What a format must provide, and the loop that all flat binary formats share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from evyolo.compiled import inlined
from evyolo.errors import InputError
from evyolo.events import Events, Size

MAX_HEADER_BYTES = 4 << 20
Columns = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # t, x, y, p
LONGEST_BURST = 64  # the most events that a kernel writes between two checks for room
_PROBES = 8
CUT_BYTES = "bytes of an unfinished event at the end of the file"


@dataclass(frozen=True)
class ReadOptions:
    """What the user says of files that do not say it themselves."""

    sensor: Size | None = None
    columns: tuple[str, ...] | None = None
    time_unit: str | None = None


@dataclass
class Block:
    """Events as the file has them: not yet known to be sorted or inside the sensor."""

    cursor: Any  # one integer or several, from which `Decoder.blocks` gives this block again
    events: Events
    dropped: Mapping[str, int] = field(default_factory=dict)


class Decoder(ABC):
    format: str
    sensor: Size | None = None
    expected_events = 0  # a guess, for reserving memory
    is_worth_a_thread = True
    inferred: tuple[str, ...] = ()

    @abstractmethod
    def blocks(self, cursor: Any, size: int) -> Iterator[Block]:
        """Decode about `size` events at a time, from a block's cursor or, with None, from the start."""

    def probes(self, size: int) -> list[Any]:
        """Cursors of the first block, the last and a few between, if they are known without reading up to them."""
        return []

    def close(self) -> None:  # noqa: B027
        """Let go of any open file. It opens again when next read."""


class WordDecoder(Decoder):
    """A header, then words for a kernel `(words, state, columns) -> (words used, events written)`.

    All that the kernel remembers is in the int64 array `state`, so decoding can start again at any block.
    The last element of `state` counts what the kernel drops.
    """

    dropped_as = ""

    def __init__(
        self, path: Path, start: int, word: Any, decode: Callable[..., tuple[int, int]], state: list[int]
    ) -> None:
        self._path, self._start, self._word, self._decode, self._state = path, start, np.dtype(word), decode, state
        self.expected_events = (path.stat().st_size - start) // max(self._word.itemsize, 2)
        # Words that each hold a whole event decode in less time than events take to cross between distant cores.
        self.is_worth_a_thread = self._word.itemsize < 4

    def blocks(self, cursor: Any, size: int) -> Iterator[Block]:
        offset, *remembered = cursor or (self._start, *self._state)
        state, words = (
            np.array(remembered, np.int64),
            np.empty(size * max(1, 4 // self._word.itemsize) + LONGEST_BURST, self._word),
        )
        with self._path.open("rb", buffering=0) as file:
            while True:
                cursor, state[-1] = (offset, *state.tolist()), 0
                file.seek(offset)
                length = file.readinto(words.data)
                events = Events.empty(0, 0, len(words) + LONGEST_BURST)
                used, count = self._decode(words[: length // self._word.itemsize], state, events.columns)
                if not used:
                    yield Block(cursor, events[:0], {CUT_BYTES: length or self._missing_bytes(state)})
                    return
                offset += used * self._word.itemsize
                yield Block(cursor, events[:count], {self.dropped_as: int(state[-1])})

    def _missing_bytes(self, state: np.ndarray) -> int:
        return 0


def spread(count: int, size: int) -> list[int]:
    """Where a few blocks of `size` rows start, from the first to the one that ends with the last row."""
    return np.linspace(0, max(count - size, 0), _PROBES).astype(int).tolist()


def read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        head = file.read(1 << 12)
        return head + file.read(MAX_HEADER_BYTES) if head.startswith(b"#") else head + file.read(1 << 16)


def require_whole_header(head: bytes, end: int, path: Path) -> None:
    if end + 4096 > len(head) and len(head) < path.stat().st_size:
        raise InputError(f"its header is over the limit of {len(head) >> 10} kB.")


@inlined
def unwrap32(times: np.ndarray, changed_bits: int, state: np.ndarray) -> None:
    """Add 2^32 at each wrap of a 32-bit clock. `state` holds what has been added, and the last raw time.

    `changed_bits` are those in which any time differs from that last one. No wrap leaves the top bit alone.
    """
    added, last = state[0], state[1]
    if changed_bits >> 31 & 1:
        for i in range(len(times)):
            added += (last - times[i] > 1 << 31) << 32
            last = times[i]
            times[i] += added
    elif len(times):
        last = times[-1]
        if added:
            times += added
    state[0], state[1] = added, last

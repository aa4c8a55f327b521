"""ATIS `.bin` files, as in N-MNIST and N-Caltech101: five bytes an event, and no header."""

from pathlib import Path

import numpy as np

from evyolo.compiled import kernel, signed, unsigned
from evyolo.io.formats.decoder import Columns, Decoder, ReadOptions, WordDecoder

_OVERFLOW_ROW = 240


def open_atis(path: Path, options: ReadOptions) -> Decoder:
    decoder = WordDecoder(path, 0, ("u1", 5), _decode, [0, 0])
    decoder.format = "ATIS"
    return decoder


@kernel
def _decode(words: np.ndarray, state: np.ndarray, columns: Columns) -> tuple[int, int]:
    t, x, y, p = columns
    added, count, used = state[0], 0, min(len(words), len(t))
    for i in range(used):
        if words[i, 1] == _OVERFLOW_ROW:
            added += 1 << 13
            continue
        n, stamp = unsigned(count), signed(words[i, 2]) << 16 | signed(words[i, 3]) << 8 | signed(words[i, 4])
        t[n], x[n], y[n], p[n] = added + (stamp & 0x7FFFFF), words[i, 0], words[i, 1], stamp >> 23
        count += 1
    state[0] = added
    return used, count

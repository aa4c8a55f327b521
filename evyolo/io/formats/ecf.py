"""ECF, the codec of Metavision's event HDF5 files. A chunk holds times, then places in one of three modes."""

import numpy as np

from evyolo.compiled import inlined, kernel, signed, unsigned

FILTER_ID = 0x8ECF
DAMAGED = -1
_HEAD_BYTES = 12


@kernel
def decode_chunk(data: np.ndarray, t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray) -> int:
    """Fill the columns from their start, and return the count of events, or DAMAGED."""
    if len(data) < _HEAD_BYTES:
        return DAMAGED
    head = _number(data, 0, 4)
    count = head >> 2
    if count > len(t):
        return DAMAGED
    t, x, y, p = t[:count], x[:count], y[:count], p[:count]
    at = _times(data, t)
    if head & 2:
        at = _packed(data, at, 8, x, y, p)
    elif head & 1:
        at = _packed(data, _runs(data, at, 2, 5, y), 4, x, y, p)
    else:
        at = _runs(data, _masks(data, _runs(data, at, 2, 5, y), x), 1, 7, p)
    return count if at <= len(data) else DAMAGED


@inlined
def _number(data: np.ndarray, at: int, length: int) -> int:
    """A little-endian number. Past the end it is 0, and the caller's position shows the overrun."""
    value = 0
    if at + length <= len(data):
        for i in range(length):
            value |= signed(data[unsigned(at + i)]) << 8 * i
    return value


@kernel
def _times(data: np.ndarray, t: np.ndarray) -> int:
    now, at, done, digits = _number(data, 4, 8), _HEAD_BYTES, 0, 0
    while done < len(t) and at <= len(data):
        byte = _number(data, at, 1)
        at += 1
        step, repeats = byte >> 4, byte & 15
        if step == 15:
            now, digits = now + (repeats << 4 * min(digits, 15)), digits + 1
            continue
        if repeats == 15:
            repeats, at = _number(data, at, 2), at + 2
        now, digits = now + step, 0
        t[done : done + repeats] = now
        done += repeats
    return at


@inlined
def _runs(data: np.ndarray, at: int, word_bytes: int, count_bits: int, column: np.ndarray) -> int:
    done, escape = 0, (1 << count_bits) - 1
    while done < len(column) and at <= len(data):
        word = _number(data, at, word_bytes)
        at += word_bytes
        repeats = word & escape
        if repeats == escape:
            repeats, at = _number(data, at, 2), at + 2
        column[done : done + repeats] = word >> count_bits
        done += repeats
    return at


@kernel
def _masks(data: np.ndarray, at: int, x: np.ndarray) -> int:
    done = 0
    while done < len(x) and at <= len(data):
        word = _number(data, at, 2)
        at += 2
        for step in range(6):
            if done < len(x) and (word | 32) >> 5 - step & 1:
                x[unsigned(done)] = (word >> 5) + step
                done += 1
    return at


@inlined
def _packed(data: np.ndarray, at: int, s: int, x: np.ndarray, y: np.ndarray, p: np.ndarray) -> int:
    """Four values of 3s bits in three words of 4s bits. With s = 8 a value holds the row too."""
    size = s // 2
    for first in range(0, len(x), 4):
        a, b, c = _number(data, at, size), _number(data, at + size, size), _number(data, at + 2 * size, size)
        at += 3 * size
        values = (
            a >> s,
            a & (1 << s) - 1 | b >> 2 * s << s,
            b & (1 << 2 * s) - 1 | c >> 3 * s << 2 * s,
            c & (1 << 3 * s) - 1,
        )
        for i in range(min(4, len(x) - first)):
            n = unsigned(first + i)
            x[n], p[n] = values[i] >> 1 & 0x7FF, values[i] & 1
            if s == 8:
                y[n] = values[i] >> 12 & 0x7FF
    return at

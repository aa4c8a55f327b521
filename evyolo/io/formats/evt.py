"""The words of Prophesee's EVT2, EVT2.1 and EVT3, on Metavision's shifted clock.

The kernels first gather a run of events, one word each, and then unpack the run into the columns with vector
instructions. Writing the columns one event at a time is several times slower once another core reads them.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from evyolo.compiled import inlined, kernel, signed, unsigned
from evyolo.io.formats.decoder import LONGEST_BURST, Columns

_BUFFERED = 2048
_NOT_STARTED = -1
_NO_BASE = 0x800

# EVT3's kinds of word alternate at random, so a branch on them would be mispredicted. Instead it keeps
# its last x word, row word and time-low word in 16-bit lanes of one number.
_X, _ROW, _LOW = 0xFFFF, 0xFFFF << 16, 0xFFFF << 32
_LANE_OF_KIND = np.array([_ROW, 0, _X, 0, 0, 0, _LOW, *[0] * 9], np.int64)
_NO_ROW = 0x800 << 16  # the bit that marks a second camera's row also serves for an unknown one
_RARE_KINDS = 1 << 1 | 1 << 3 | 1 << 4 | 1 << 5 | 1 << 8

EVT3_STATE = [_NOT_STARTED, 0, _NO_ROW, _NO_BASE, 0, 0]


def evt2_state(is_legacy: bool = False) -> list[int]:
    return [_NOT_STARTED, 0, is_legacy, 0]


@inlined
def _evt2_clock(word: int, high: int, offset: int) -> tuple[int, int]:
    """A time-high word's time, and what to add to it: the wraps so far, less the first such word's time."""
    new = (word & 0xFFFFFFF) << 6
    if high == _NOT_STARTED:
        return new, -new
    return new, offset + ((high - new >= (1 << 34) - 64 - 10_000) << 34)


@inlined
def _unpack_evt2(words: np.ndarray, first: int, end: int, start_us: int, columns: Columns, count: int) -> None:
    t, x, y, p = columns
    for i in range(end - first):
        n, word = unsigned(count + i), words[unsigned(first + i)]
        t[n], x[n], y[n], p[n] = start_us + signed(word >> 22 & 0x3F), word >> 11 & 0x7FF, word & 0x7FF, word >> 28


@inlined
def _end_of_pixel_words(words: np.ndarray, at: int, end: int) -> int:
    while at + 16 <= end:
        merged = np.uint32(0)
        for i in range(16):
            merged |= words[unsigned(at + i)]
        if merged >> 29:
            break
        at += 16
    while at < end and not words[unsigned(at)] >> 29:
        at += 1
    return at


@kernel
def decode_evt2(words: np.ndarray, state: np.ndarray, columns: Columns) -> tuple[int, int]:
    high, offset, count, used, end = state[0], state[1], 0, 0, min(len(words), len(columns[0]))
    while used < end:
        word = signed(words[unsigned(used)])
        if word >> 29:
            if word >> 28 == 8:
                high, offset = _evt2_clock(word, high, offset)
            used += 1
            continue
        first, used = used, _end_of_pixel_words(words, used, end)
        if high == _NOT_STARTED:
            state[-1] += used - first
        else:
            _unpack_evt2(words, first, used, high + offset, columns, count)
            count += used - first
    state[0], state[1] = high, offset
    return used, count


@kernel
def decode_evt21(words: np.ndarray, state: np.ndarray, columns: Columns) -> tuple[int, int]:
    """An EVT2 word, and a mask of the 32 pixels from its x on."""
    high, offset, is_legacy, count, used = state[0], state[1], state[2], 0, 0
    packed = np.empty(_BUFFERED + LONGEST_BURST, np.uint32)
    while used < len(words) and count + LONGEST_BURST < len(columns[0]):
        filled, start_us, room = 0, high + offset, min(_BUFFERED, len(columns[0]) - count - LONGEST_BURST)
        while used < len(words) and filled < room:
            pair = signed(words[unsigned(used)])
            used += 1
            word, mask = pair >> 32 & 0xFFFFFFFF, pair & 0xFFFFFFFF
            if is_legacy:
                word, mask = mask, word
            if word >> 28 == 8:
                high, offset = _evt2_clock(word, high, offset)
                break
            if word >> 29 == 0 and high == _NOT_STARTED:
                state[-1] += 1
            elif word >> 29 == 0:
                while mask:
                    x = min((word >> 11 & 0x7FF) + trailing_zeros(mask), 0x7FF)
                    packed[unsigned(filled)] = word & ~(0x7FF << 11) | x << 11
                    filled, mask = filled + 1, mask & (mask - 1)
        _unpack_evt2(packed, 0, filled, start_us, columns, count)
        count += filled
    state[0], state[1] = high, offset
    return used, count


@inlined
def _unpack_evt3(packed: np.ndarray, start_us: int, columns: Columns, first: int) -> None:
    t, x, y, p = columns
    for i in range(len(packed)):
        n, lanes = unsigned(first + i), packed[i]
        t[n], x[n], p[n] = start_us + (lanes >> 32 & 0xFFF), lanes & 0x7FF, lanes >> 11 & 1
        y[n] = lanes >> 16 & 0x7FF | (lanes & _NO_ROW) >> 12  # far outside every sensor, with no row


@inlined
def _gather_vectors(words: np.ndarray, used: int) -> tuple[int, int, int]:
    """Join the vector words from here on into one mask. Return it, its width, and the position after them."""
    mask = width = 0
    while used < len(words) and words[unsigned(used)] >> 13 == 2 and width <= 36:
        word = signed(words[unsigned(used)])
        bits = 12 if word >> 12 == 4 else 8
        mask, width, used = mask | (word & (1 << bits) - 1) << width, width + bits, used + 1
    return mask, width, used


@kernel
def decode_evt3(words: np.ndarray, state: np.ndarray, columns: Columns) -> tuple[int, int]:
    high, offset, lanes, base, polarity, count, used = state[0], state[1], state[2], state[3], state[4], 0, 0
    packed = np.empty(2 * _BUFFERED + LONGEST_BURST, np.int64)
    while high == _NOT_STARTED and used < len(words):
        kind, value = words[used] >> 12, signed(words[used] & 0xFFF)
        if kind == 8:
            high, offset = value, -(max(value - 1, 0) << 12)
        state[-1] += kind in (2, 4, 5)
        used += 1
    while used < len(words) and count + LONGEST_BURST + 1 < len(columns[0]):
        # Single events may fill one half of the room, and vectors the other.
        room = min(_BUFFERED, (len(columns[0]) - count - LONGEST_BURST) // 2)
        filled, start_us, stop = 0, offset + (high << 12), min(len(words), used + room)
        while used < stop:
            word = signed(words[unsigned(used)])
            kind = word >> 12
            used += 1
            if not _RARE_KINDS >> kind & 1:
                lanes ^= (lanes ^ word * 0x1_0001_0001) & _LANE_OF_KIND[unsigned(kind)]
                packed[unsigned(filled)] = lanes
                filled += kind == 2
            elif kind == 8:
                if word & 0xFFF != high:
                    offset += (high - (word & 0xFFF) >= 2048) << 24
                    high, lanes = word & 0xFFF, lanes & ~_LOW
                    break
            elif kind == 1:
                lanes |= _NO_ROW
            else:
                if kind == 3:
                    base, polarity = word & 0x7FF, word & 0x800
                mask, width, used = _gather_vectors(words, used - (kind != 3))
                while mask:
                    x = base + trailing_zeros(mask)
                    packed[unsigned(filled)] = lanes & ~_X | polarity | x & 0x7FF | (x >= _NO_BASE) * _NO_ROW
                    filled, mask = filled + 1, mask & (mask - 1)
                base = min(base + width, _NO_BASE)
                if filled >= room:
                    break
        _unpack_evt3(packed[:filled], start_us, columns, count)
        count += filled
    state[0], state[1], state[2], state[3], state[4] = high, offset, lanes, base, polarity
    return used, count

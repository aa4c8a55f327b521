"""Prophesee's RAW (EVT2, EVT2.1, EVT3) and DAT files. RAW times are on Metavision's shifted clock."""

import re
from pathlib import Path

import numpy as np

from evyolo.compiled import inlined, kernel, signed, unsigned
from evyolo.errors import InputError, blame
from evyolo.events import Size
from evyolo.io.formats.decoder import LONGEST_BURST, Decoder, ReadOptions, WordDecoder, read_head, require_whole_header

# Event data may begin with "% " too, but hardly with a whole line of text.
_HEADER_LINE = re.compile(rb"% ?(?:(\w[!-~]*)[ \t]*([ -~\t]*(?:[\xc2-\xf4][\x80-\xbf]+[ -~\t]*)*)|(?<= ))\r?\n")
_SYSTEMS: dict[int, tuple[str, Size]] = {
    **dict.fromkeys((21, 23, 25, 28, 29, 33, 34, 35, 41), ("EVT2", (640, 480))),
    40: ("EVT3", (640, 480)),
    **dict.fromkeys((26, 31, 39), ("EVT2", (1280, 720))),
    **dict.fromkeys((30, 46, 48, 49, 50), ("EVT3", (1280, 720))),
}
_VERSIONS = {"2.0": "EVT2", "2.1": "EVT21", "3.0": "EVT3"}
_NOWHERE = 0x8000  # a coordinate outside every sensor, for events whose place is unknown
_NOT_STARTED = -1


def open_prophesee(path: Path, options: ReadOptions) -> Decoder:
    keys, start, following = _read_header(path)
    with blame("its header is malformed", ValueError, KeyError):
        is_dat = following[:2] in (b"\0\x08", b"\x0c\x08", b"\x0e\x08") and not {"format", "evt"} & keys.keys()
        if is_dat or (path.suffix.lower() == ".dat" and not {"format", "evt", "system_id"} & keys.keys()):
            return _open_dat(path, keys, start, following)
        name, *details = keys.get("format", "").split(";")
        known_name, known_sensor = _SYSTEMS.get(int(keys.get("system_id", -1)), ("", None))
        name = name.upper() or _VERSIONS.get(keys.get("evt", ""), keys.get("evt", known_name))
        sensor = _sensor(keys | dict(detail.partition("=")[::2] for detail in details)) or known_sensor
    if name == "EVT3":
        decoder = WordDecoder(path, start, "<u2", _decode_evt3, [_NOT_STARTED, 0, 0, _NOWHERE, _NOWHERE, 0, 0])
    elif name == "EVT2":
        decoder = WordDecoder(path, start, "<u4", _decode_evt2, [_NOT_STARTED, 0, 0])
    elif name == "EVT21":
        order = keys.get("endianness") or ("legacy" if int(keys.get("system_id", 55)) < 55 else "little")
        decoder = WordDecoder(path, start, "<u8", _decode_evt21, [_NOT_STARTED, 0, order == "legacy", 0])
    else:
        cause = f"its format {name} is not supported" if name else "it has no RAW header that names a format"
        raise InputError(f"{cause}. evyolo reads EVT2, EVT2.1 and EVT3.")
    decoder.format, decoder.sensor = f"RAW {name.replace('21', '2.1')}", sensor
    decoder.dropped_as = "event words before the first time word"
    return decoder


def _read_header(path: Path) -> tuple[dict[str, str], int, bytes]:
    head, keys, end = read_head(path), {}, 0
    while "end" not in keys and (line := _HEADER_LINE.match(head, end)):
        keys[(line[1] or b"").decode().lower()], end = (line[2] or b"").decode(errors="replace").strip(), line.end()
    require_whole_header(head, end, path)
    return keys, end, head[end : end + 2]


def _sensor(keys: dict[str, str]) -> Size | None:
    if "width" in keys and "height" in keys:
        return int(keys["width"]), int(keys["height"])
    if "geometry" not in keys:
        return None
    width, height = keys["geometry"].split("x")
    return int(width), int(height)


def _open_dat(path: Path, keys: dict[str, str], start: int, following: bytes) -> Decoder:
    if start and following not in (b"", b"\0\x08", b"\x0c\x08"):
        raise InputError(f"it holds no pixel events: its type and size bytes are {list(following)}.")
    # DAT times have 32 bits, so evyolo's own files keep the rest in the header.
    state = [int(keys.get("time_offset", 0)) % 2**62, 0, 0]
    decoder = WordDecoder(path, start and start + len(following), "<u8", _decode_dat, state)
    decoder.format, decoder.sensor = "DAT", _sensor(keys)
    return decoder


@inlined
def unwrap32(times: np.ndarray, state: np.ndarray) -> None:
    """Add 2^32 at each wrap of a 32-bit clock. `state` holds what has been added, and the last raw time."""
    added, last, wraps = state[0], state[1], 0
    if not len(times):
        return
    for i in range(1, len(times)):
        wraps += times[unsigned(i - 1)] - times[unsigned(i)] > 1 << 31
    if wraps or last - times[0] > 1 << 31:
        for i in range(len(times)):
            added += (last - times[i] > 1 << 31) << 32
            last = times[i]
            times[i] += added
    else:
        last = times[-1]
        if added:
            times += added
    state[0], state[1] = added, last


@kernel
def _decode_dat(
    words: np.ndarray, state: np.ndarray, t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray
) -> tuple[int, int]:
    count = min(len(words), len(t))
    for i in range(count):
        word = signed(words[i])
        t[i], x[i], y[i], p[i] = word & 0xFFFFFFFF, word >> 32 & 0x3FFF, word >> 46 & 0x3FFF, word >> 60 & 1
    unwrap32(t[:count], state)
    return count, count


@inlined
def _evt2_clock(word: int, high: int, offset: int) -> tuple[int, int]:
    """A time-high word's time, and what to add to it: the wraps so far, less the first such time."""
    new = (word & 0x0FFFFFFF) << 6
    if high == _NOT_STARTED:
        offset = -new
    elif high - new >= (1 << 34) - 64 - 10_000:
        offset += 1 << 34
    return new, offset


@kernel
def _decode_evt2(
    words: np.ndarray, state: np.ndarray, t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray
) -> tuple[int, int]:
    high, offset, count, used = state[0], state[1], 0, min(len(words), len(t))
    for i in range(used):
        word = signed(words[i])
        kind = word >> 28
        if kind <= 1 and high != _NOT_STARTED:
            n = unsigned(count)
            t[n], x[n], y[n], p[n] = high + offset + (word >> 22 & 0x3F), word >> 11 & 0x7FF, word & 0x7FF, kind
            count += 1
        elif kind == 8:
            high, offset = _evt2_clock(word, high, offset)
        elif kind <= 1:
            state[-1] += 1
    state[0], state[1] = high, offset
    return used, count


@inlined
def _lowest_bit(mask: int) -> int:
    # A power of two keeps its logarithm in a float's exponent.
    return signed(np.float32(mask & -mask).view(np.int32) >> 23) - 127


@kernel
def _decode_evt21(
    words: np.ndarray, state: np.ndarray, t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray
) -> tuple[int, int]:
    high, offset, is_legacy, count, used = state[0], state[1], state[2], 0, 0
    while used < len(words) and count + LONGEST_BURST <= len(t):
        pair = signed(words[unsigned(used)])
        used += 1
        word, mask = pair >> 32 & 0xFFFFFFFF, pair & 0xFFFFFFFF
        if is_legacy:
            word, mask = mask, word
        kind = word >> 28
        if kind <= 1 and high != _NOT_STARTED:
            while mask:
                n = unsigned(count)
                t[n], y[n], p[n] = high + offset + (word >> 22 & 0x3F), word & 0x7FF, kind
                x[n] = (word >> 11 & 0x7FF) + _lowest_bit(mask)
                count, mask = count + 1, mask & (mask - 1)
        elif kind == 8:
            high, offset = _evt2_clock(word, high, offset)
        elif kind <= 1:
            state[-1] += 1
    state[0], state[1] = high, offset
    return used, count


@kernel
def _decode_evt3(
    words: np.ndarray, state: np.ndarray, t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray
) -> tuple[int, int]:
    high, offset, now, row, base, polarity = state[0], state[1], state[2], state[3], state[4], state[5]
    count = used = 0
    while high == _NOT_STARTED and used < len(words):
        kind, value = words[used] >> 12, signed(words[used] & 0xFFF)
        if kind == 8:
            high, offset = value, -(max(value - 1, 0) << 12)
            now = offset + (high << 12)
        state[-1] += kind in (2, 4, 5)
        used += 1
    while used < len(words) and count + LONGEST_BURST <= len(t):
        word = signed(words[unsigned(used)])
        used += 1
        kind, value, n = word >> 12, word & 0xFFF, unsigned(count)
        if kind & 0xD == 0:
            # Rows (0) and single events (2) alternate at random. Writing always, and counting only events,
            # spares the processor a branch that it cannot predict.
            t[n], x[n], y[n], p[n] = now, value & 0x7FF, row, value >> 11
            count += kind >> 1
            row = row if kind else value | (value & 0x800) << 4  # a second camera's rows are nowhere
        elif kind == 6:
            now = offset + (high << 12) + value
        elif kind == 3:
            base, polarity = value & 0x7FF, value >> 11
        elif kind in (4, 5):
            mask = value if kind == 4 else value & 0xFF
            while mask:
                n = unsigned(count)
                t[n], x[n], y[n], p[n] = now, base + _lowest_bit(mask), row, polarity
                count, mask = count + 1, mask & (mask - 1)
            base = min(base + (12 if kind == 4 else 8), _NOWHERE)
        elif kind == 8 and value != high:
            offset += (high - value >= 2048) << 24
            high, now = value, offset + (value << 12)
        elif kind == 1:
            row = _NOWHERE
    state[0], state[1], state[2], state[3], state[4], state[5] = high, offset, now, row, base, polarity
    return used, count

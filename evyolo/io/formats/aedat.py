"""iniVation's AEDAT 2.0 and 3.1."""

import re
from pathlib import Path

import numpy as np

from evyolo.compiled import inlined, kernel, signed, unsigned
from evyolo.errors import InputError
from evyolo.events import Size
from evyolo.io.formats.aedat4 import Aedat4
from evyolo.io.formats.decoder import (
    Columns,
    Decoder,
    ReadOptions,
    WordDecoder,
    read_head,
    require_whole_header,
    unwrap32,
)

# A DAVIS event may begin with "#" too, but it has a zero among its first four bytes.
_HEADER = re.compile(rb"(?:#(?![^\0]{0,2}\0)[^\0-\x08\n]*\n)*")
_CHIPS: dict[bytes, Size] = {
    b"DVS128": (128, 128),
    b"TMPDIFF128": (128, 128),
    b"DAVIS128": (128, 128),
    b"DAVIS208": (208, 192),
    b"DAVIS240": (240, 180),
    b"DAVIS346": (346, 260),
    b"DAVIS640": (640, 480),
}
_PACKET_HEAD_BYTES = 28


def open_aedat(path: Path, options: ReadOptions) -> Decoder:
    head = read_head(path)
    version = head[9:12].decode(errors="replace")
    if version == "4.0":
        return Aedat4(path)
    if version not in ("2.0", "3.1"):
        raise InputError(f"AEDAT {version} is not supported. evyolo reads AEDAT 2.0, 3.1 and 4.0.")
    marked_end = re.search(rb"#(!END-HEADER|End Of ASCII Header)\r?\n", head)
    start = marked_end.end() if marked_end else next(_HEADER.finditer(head)).end()
    require_whole_header(head, start, path)
    named = b"".join(re.findall(rb"(?m)^# ?(?:AEChip:|Source \d+:).*", head[:start])).upper()
    chip = next((name for name in _CHIPS if name in named), b"")
    decoder = _Aedat3(path, start) if version == "3.1" else _open_aedat2(path, head, start, chip, options)
    decoder.format, decoder.sensor = f"AEDAT {version}", _CHIPS.get(chip, decoder.sensor)
    return decoder


def _open_aedat2(path: Path, head: bytes, start: int, chip: bytes, options: ReadOptions) -> Decoder:
    addresses = np.frombuffer(head, ">u4", min((len(head) - start) // 4, 2000), start)[::2]
    is_davis = chip.startswith(b"DAVIS") if chip else bool((addresses >> 16).any())
    sensor = _CHIPS.get(chip, options.sensor) if is_davis else (128, 128)
    if sensor is None:
        raise InputError("its header names no known chip, and its rows count from the far edge. Give the sensor size.")
    decoder = WordDecoder(path, start, "<u8", _decode_aedat2, [0, 0, is_davis, *sensor, 0])
    decoder.sensor = sensor
    if not chip:
        decoder.inferred = (f"the addresses are those of a {'DAVIS' if is_davis else 'DVS128'}",)
    return decoder


@inlined
def _swap_bytes(word: int) -> int:
    return (word & 0xFF) << 24 | (word & 0xFF00) << 8 | word >> 8 & 0xFF00 | word >> 24 & 0xFF


@kernel
def _decode_aedat2(words: np.ndarray, state: np.ndarray, columns: Columns) -> tuple[int, int]:
    """Both chips count columns from the right and rows from the bottom."""
    t, x, y, p = columns
    is_davis, right, bottom, count, used = state[2], state[3] - 1, state[4] - 1, 0, min(len(words), len(t))
    last, changed_bits = state[1], 0
    for i in range(used):
        address, n = _swap_bytes(signed(words[i])), unsigned(count)
        t[n] = _swap_bytes(signed(words[i]) >> 32)
        changed_bits |= t[n] ^ last
        if is_davis:
            x[n], y[n], p[n] = right - (address >> 12 & 0x3FF), bottom - (address >> 22 & 0x1FF), address >> 11 & 1
            count += address & 0x80000400 == 0
        else:
            x[n], y[n], p[n] = right - (address >> 1 & 0x7F), bottom - (address >> 8 & 0x7F), ~address & 1
            count += address & 0x8000 == 0
    unwrap32(t[:count], changed_bits, state)
    return used, count


class _Aedat3(WordDecoder):
    dropped_as = "events marked invalid"

    def __init__(self, path: Path, start: int) -> None:
        super().__init__(path, start, "u1", _decode_aedat3, [0, 0, 0, 0])
        self.expected_events //= 4

    def _missing_bytes(self, state: np.ndarray) -> int:
        return int(8 * state[0] + state[1])


@inlined
def _uint32(data: np.ndarray, at: int) -> int:
    a, b, c, d = data[unsigned(at)], data[unsigned(at + 1)], data[unsigned(at + 2)], data[unsigned(at + 3)]
    return signed(a) | signed(b) << 8 | signed(c) << 16 | signed(d) << 24


@kernel
def _decode_aedat3(data: np.ndarray, state: np.ndarray, columns: Columns) -> tuple[int, int]:
    t, x, y, p = columns
    events_left, bytes_to_skip, overflow, count, at = state[0], state[1], state[2], 0, 0
    while True:
        if events_left:
            run = min(events_left, (len(data) - at) // 8, len(t) - count)
            if not run:
                break
            for _ in range(run):
                address, n = _uint32(data, at), unsigned(count)
                t[n], x[n], y[n], p[n] = (
                    overflow + _uint32(data, at + 4),
                    address >> 17,
                    address >> 2 & 0x7FFF,
                    address >> 1 & 1,
                )
                count, at = count + (address & 1), at + 8
                state[-1] += ~address & 1
            events_left -= run
        elif bytes_to_skip and at < len(data):
            skipped = min(bytes_to_skip, len(data) - at)
            bytes_to_skip, at = bytes_to_skip - skipped, at + skipped
        elif at + _PACKET_HEAD_BYTES <= len(data):
            size, capacity = _uint32(data, at + 4) & 0x7FFFFFFF, _uint32(data, at + 16) & 0x7FFFFFFF
            if _uint32(data, at) & 0xFFFF == 1 and size == 8:
                events_left, overflow = (
                    min(capacity, _uint32(data, at + 20)),
                    (_uint32(data, at + 12) & 0x7FFFFFFF) << 31,
                )
            bytes_to_skip, at = size * (capacity - events_left), at + _PACKET_HEAD_BYTES
        else:
            break
    state[0], state[1], state[2] = events_left, bytes_to_skip, overflow
    return at, count

"""Prophesee's RAW and DAT files: their headers, and the records of DAT."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from evyolo.compiled import kernel, signed
from evyolo.errors import InputError, blame
from evyolo.events import Size
from evyolo.io.formats import evt
from evyolo.io.formats.decoder import (
    Columns,
    Decoder,
    ReadOptions,
    WordDecoder,
    read_head,
    require_whole_header,
    spread,
    unwrap32,
)

# Event data may begin with "% " too, but hardly with a whole line of text.
_HEADER_LINE = re.compile(rb"% ?(?:(\w[!-~]*)[ \t]*([ -~\t]*(?:[\xc2-\xf4][\x80-\xbf]+[ -~\t]*)*)|(?<= ))\r?\n")
_SYSTEMS: dict[int, tuple[str, Size]] = {
    **dict.fromkeys((21, 23, 25, 28, 29, 33, 34, 35, 41), ("EVT2", (640, 480))),
    40: ("EVT3", (640, 480)),
    **dict.fromkeys((26, 31, 39), ("EVT2", (1280, 720))),
    **dict.fromkeys((30, 46, 48, 49, 50), ("EVT3", (1280, 720))),
}
_VERSIONS = {"2.0": "EVT2", "2.1": "EVT21", "3.0": "EVT3"}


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
        decoder = WordDecoder(path, start, "<u2", evt.decode_evt3, evt.EVT3_STATE)
    elif name == "EVT2":
        decoder = WordDecoder(path, start, "<u4", evt.decode_evt2, evt.evt2_state())
    elif name == "EVT21":
        order = keys.get("endianness") or ("legacy" if int(keys.get("system_id", 55)) < 55 else "little")
        decoder = WordDecoder(path, start, "<u8", evt.decode_evt21, evt.evt2_state(order == "legacy"))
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
    decoder = _Dat(path, start and start + len(following), "<u8", _decode_dat, state)
    decoder.format, decoder.sensor = "DAT", _sensor(keys)
    return decoder


class _Dat(WordDecoder):
    def probes(self, size: int) -> list[Any]:
        # Where the clock wraps, their times do not ascend, and they are not used.
        return [(self._start + 8 * row, *self._state) for row in spread(self.expected_events, size)]


@kernel
def _decode_dat(words: np.ndarray, state: np.ndarray, columns: Columns) -> tuple[int, int]:
    t, x, y, p = columns
    count, last, changed_bits = min(len(words), len(t)), state[1], 0
    for i in range(count):
        word = signed(words[i])
        t[i], x[i], y[i], p[i] = word & 0xFFFFFFFF, word >> 32 & 0x3FFF, word >> 46 & 0x3FFF, word >> 60 & 1
        changed_bits |= word ^ last
    unwrap32(t[:count], changed_bits, state)
    return count, count

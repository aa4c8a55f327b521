"""iniVation's AEDAT 4: compressed packets of FlatBuffers. Packets stand alone, which gives random access."""

import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import lz4.frame
import numpy as np
import zstandard

from evyolo.errors import InputError, blame
from evyolo.events import Events
from evyolo.io.formats.decoder import CUT_BYTES, MAX_HEADER_BYTES, Block, Decoder

_RECORD = np.dtype({"names": ["t", "x", "y", "p"], "formats": ["<i8", "<u2", "<u2", "u1"], "itemsize": 16})
_MAX_PACKET_BYTES = 256 << 20
_DAMAGE = (struct.error, ValueError, KeyError, IndexError, RuntimeError, ElementTree.ParseError, zstandard.ZstdError)


def _lz4(body: bytes) -> bytes:
    context, rest = lz4.frame.create_decompression_context(), memoryview(body)
    parts: list[bytes] = []
    while len(parts) < _MAX_PACKET_BYTES >> 18:
        part, used, is_finished = lz4.frame.decompress_chunk(context, rest, max_length=1 << 18)
        parts.append(part)
        rest = rest[used:]
        if is_finished or not part:
            break
    return b"".join(parts)


def _zstd(body: bytes) -> bytes:
    return zstandard.ZstdDecompressor().stream_reader(body).read(_MAX_PACKET_BYTES)


_UNPACKERS: list[Callable[[bytes], bytes]] = [bytes, _lz4, _lz4, _zstd, _zstd]


class Aedat4(Decoder):
    format = "AEDAT 4.0"

    def __init__(self, path: Path) -> None:
        self._path, size = path, path.stat().st_size
        with path.open("rb") as file, blame("its header is cut short or damaged", *_DAMAGE):
            (length,) = struct.unpack("<14xI", file.read(18))
            header = file.read(min(length, MAX_HEADER_BYTES))
            self._unpack = _UNPACKERS[_scalar(header, 0, "<I", 0)]
            index_position = _scalar(header, 1, "<q", -1)
            start, count = _vector(header, 2)
            streams = _event_streams(header[start : start + count])
        if not streams:
            raise InputError("it holds no stream of events.")
        self._stream, self.sensor = streams[0]
        if len(streams) > 1:
            self.inferred = (f"of {len(streams)} event streams, the first is read",)
        self._start, self._end = 18 + length, size if index_position < 0 else index_position
        self.expected_events = size // 6

    def blocks(self, cursor: Any, size: int) -> Iterator[Block]:
        cursor = cursor or self._start
        packets: list[Events] = [Events.empty(0, 0)]
        count = cut = 0
        with self._path.open("rb") as file:
            file.seek(cursor)
            while (at := file.tell()) < self._end:
                if count >= size:
                    yield Block(cursor, Events.concatenate(packets))
                    cursor, packets, count = at, [Events.empty(0, 0)], 0
                head = file.read(8)
                stream, length = struct.unpack("<iI", head.ljust(8, b"\xff"))
                body = file.read(min(length, _MAX_PACKET_BYTES))
                if len(body) < length:
                    cut = max(1, len(head) + len(body))
                    break
                if stream == self._stream:
                    with blame(f"its packet at byte {at} is damaged", *_DAMAGE):
                        packets.append(_events(self._unpack(body)))
                    count += len(packets[-1])
        yield Block(cursor, Events.concatenate(packets), {CUT_BYTES: cut})


def _events(packet: bytes) -> Events:
    table = memoryview(packet)[4:]
    start, count = _vector(table, 0)
    rows = np.frombuffer(table, _RECORD, count, start)
    return Events(rows["t"], rows["x"], rows["y"], (rows["p"] > 0).view(np.uint8), 0, 0)


def _event_streams(xml: bytes) -> list[tuple[int, tuple[int, int]]]:
    if re.search(rb"<!(DOCTYPE|ENTITY)", xml):
        raise ValueError("it declares XML entities")
    streams = []
    for node in ElementTree.fromstring(xml).iterfind(".//node[@name='outInfo']/node"):
        values = {each.get("key"): each.text or "" for each in node.iter("attr")}
        if values.get("typeIdentifier") == "EVTS":
            streams.append((int(node.get("name", "")), (int(values["sizeX"]), int(values["sizeY"]))))
    return sorted(streams)


def _field(buffer: bytes | memoryview, number: int) -> int | None:
    """Where a field of the root table lies, or None if it has its default."""
    (table,) = struct.unpack_from("<I", buffer)
    offsets = table - struct.unpack_from("<i", buffer, table)[0]
    if 4 + 2 * number >= struct.unpack_from("<H", buffer, offsets)[0]:
        return None
    (offset,) = struct.unpack_from("<H", buffer, offsets + 4 + 2 * number)
    return table + offset if offset else None


def _scalar(buffer: bytes, number: int, layout: str, default: int) -> int:
    at = _field(buffer, number)
    return default if at is None else struct.unpack_from(layout, buffer, at)[0]


def _vector(buffer: bytes | memoryview, number: int) -> tuple[int, int]:
    """Where a vector's items start, and how many there are."""
    if (at := _field(buffer, number)) is None:
        return 0, 0
    at += struct.unpack_from("<I", buffer, at)[0]
    return at + 4, struct.unpack_from("<I", buffer, at)[0]

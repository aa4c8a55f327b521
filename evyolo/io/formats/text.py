"""Events as text: one a line, with or without a title and a header."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from evyolo.compiled import side_by_side
from evyolo.errors import InputError
from evyolo.io.formats.columns import Layout, role_of
from evyolo.io.formats.decimals import UNTIDY, parse_rows
from evyolo.io.formats.decoder import Block, Decoder, ReadOptions
from evyolo.io.tables import MAX_LINE_BYTES, MAX_TITLE_LINES, NUMBER, SEPARATORS, split_line

_HEAD_BYTES = 1 << 20
_BYTES_A_ROW = 8
_NUMBER = re.compile(f"{NUMBER.pattern}|true|false", NUMBER.flags)


class TextDecoder(Decoder):
    format = "text"
    is_worth_a_thread = False  # it has its own

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self.expected_events = path, path.stat().st_size // 12
        with path.open("rb") as file:
            lines = file.read(_HEAD_BYTES).splitlines(keepends=True)[:MAX_TITLE_LINES]
        texts = [_decoded(line).strip("\r\n") for line in lines]
        first, self._separator = _first_row(texts)
        self._start = sum(map(len, lines[:first]))
        fields = _fields(texts[first], self._separator)
        # The columns to read, by number, each with its name or else its number again.
        self._names = _header(texts[:first], self._separator) or {i: i for i, field in enumerate(fields) if field}
        self._width = max(len(fields), max(self._names) + 1)
        self._layout = Layout(self._read(*next(self._stretches(self._start, _HEAD_BYTES))), options)
        self.inferred = self._layout.inferred

    def blocks(self, cursor: Any, size: int) -> Iterator[Block]:
        def decode(stretch: tuple[bytes, int]) -> Block:
            return Block(stretch[1], self._layout.events(self._read(*stretch)))

        stretches = self._stretches(cursor or self._start, size * _BYTES_A_ROW)
        # With a cursor, only one block may be wanted.
        return map(decode, stretches) if cursor is not None else side_by_side(decode, stretches)

    def _stretches(self, offset: int, length: int) -> Iterator[tuple[bytes, int]]:
        """Whole lines, and where in the file they start."""
        with self._path.open("rb") as file:
            file.seek(offset)
            while text := file.read(length) + file.readline(MAX_LINE_BYTES):
                if not text.endswith(b"\n") and file.peek(1):
                    text = text[: text.rfind(b"\r") + 1 or None]  # lines end in a bare carriage return
                yield text, offset
                offset = file.seek(offset + len(text))

    def _read(self, text: bytes, offset: int) -> dict[Any, np.ndarray]:
        return self._read_clean(text) or self._read_untidy(text, offset)

    def _read_clean(self, text: bytes) -> dict[Any, np.ndarray] | None:
        """The fast way, for text in which every line is a whole row of numbers. Otherwise None."""
        slots = np.full(self._width + 1, -1)
        slots[list(self._names)] = range(len(self._names))
        table = np.empty((len(self._names), len(text) // (2 * len(self._names)) + 1))
        count = parse_rows(np.frombuffer(text + b"\n", np.uint8), ord(self._separator), slots, table)
        return None if count == UNTIDY else dict(zip(self._names.values(), table[:, :count], strict=True))

    def _read_untidy(self, text: bytes, offset: int) -> dict[Any, np.ndarray]:
        rows = []
        for number, line in enumerate(map(_decoded, text.splitlines())):
            fields = _fields(line, self._separator)
            if not fields or (line.startswith("#") and not _looks_like_a_row(fields)):
                continue
            values = [fields[index].lower() for index in self._names if index < len(fields)]
            if (
                len(values) < len(self._names)
                or len(fields) > self._width + 1
                or not all(map(_NUMBER.fullmatch, values))
            ):
                raise InputError(
                    f"line {self._lines_before(offset) + number + 1} is not {len(self._names)} plain numbers: "
                    f"{line[:60].strip()!r}. Mend or delete it."
                )
            rows.append([float({"true": "1", "false": "0"}.get(value, value).replace(",", ".")) for value in values])
        return dict(zip(self._names.values(), np.reshape(rows, (-1, len(self._names))).T, strict=True))

    def _lines_before(self, offset: int) -> int:
        with self._path.open("rb") as file:
            return sum(file.read(min(1 << 20, offset - at)).count(b"\n") for at in range(0, offset, 1 << 20))


def _decoded(text: bytes) -> str:
    return text.decode("utf-8-sig", errors="replace")


def _fields(line: str, separator: str) -> list[str]:
    # Between commas, a quoted comma may group thousands or mark decimals.
    return [field.replace(",", "?") if separator == "," else field for field in split_line(line, separator)]


def _looks_like_a_row(fields: list[str]) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(field)) for field in fields)
    return numbers >= 3 and numbers > sum(map(bool, fields)) / 2


def _first_row(lines: list[str]) -> tuple[int, str]:
    for number, line in enumerate(lines):
        for separator in SEPARATORS:
            if _looks_like_a_row(_fields(line, separator)) and not line.startswith(("# ", "%")):
                return number, separator
    raise InputError("it holds no events: no line near its top is a row of t, x, y and p, as numbers in UTF-8 text.")


def _header(lines: list[str], separator: str) -> dict[int, Any] | None:
    """The columns of t, x, y and p, from the nearest line above the rows that names them."""
    for line in reversed(lines):
        for each in (separator, *SEPARATORS):
            text = re.sub(r"\s+(?=[(\[])", "", line.lstrip("#% "))  # `t [us]` is one name
            names = {index: name for index, name in enumerate(_fields(text, each)) if role_of(name)}
            if {role_of(name) for name in names.values()} == set("txyp"):
                return names
    return None

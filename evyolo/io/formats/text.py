"""Events as text: one a line, with or without a title and a header."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars

from evyolo.errors import InputError
from evyolo.io.formats.columns import Layout, role_of
from evyolo.io.formats.decoder import Block, Decoder, ReadOptions

_HEAD_BYTES = 1 << 20
_MAX_TITLE_LINES = 200
_BYTES_A_ROW = 32
_MAX_LINE_BYTES = 4096
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|true|false", re.IGNORECASE)
_SEPARATORS = (";", "\t", ",", "|", " ")


class TextDecoder(Decoder):
    format = "text"

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self.expected_events = path, path.stat().st_size // 12
        with path.open("rb") as file:
            lines = file.read(_HEAD_BYTES).splitlines(keepends=True)[:_MAX_TITLE_LINES]
        texts = [line.decode("utf-8-sig", errors="replace").strip("\r\n") for line in lines]
        first, self._separator = _first_row(texts)
        self._start = sum(map(len, lines[:first]))
        self._width = len(_fields(texts[first], self._separator))
        self._names = _header(texts[:first], self._separator, self._width)
        _, rows = next(self._tables(self._start, _HEAD_BYTES))
        self._layout = Layout(rows, options)
        self.inferred = self._layout.inferred

    def blocks(self, cursor: Any, size: int) -> Iterator[Block]:
        for offset, rows in self._tables(cursor or self._start, size * _BYTES_A_ROW):
            yield Block(offset, self._layout.events(rows))

    def _tables(self, offset: int, length: int) -> Iterator[tuple[int, dict[Any, np.ndarray]]]:
        with self._path.open("rb") as file:
            file.seek(offset)
            while text := file.read(length) + file.readline(_MAX_LINE_BYTES):
                yield offset, self._parse(text, offset)
                offset += len(text)

    def _parse(self, text: bytes, offset: int) -> dict[Any, np.ndarray]:
        table = self._read_csv(text)
        if table is None:
            table = self._read_csv(self._tidied(text))
        if table is None:
            raise self._find_bad_line(text, offset)
        return {name: table[:, index].to_numpy() for index, name in self._names.items()}

    def _read_csv(self, text: bytes) -> polars.DataFrame | None:
        """None unless every line that is not blank is a whole row of numbers."""
        schema = {str(index): polars.Float64 for index in range(self._width)}
        try:
            table = polars.read_csv(
                text,
                has_header=False,
                separator=self._separator,
                schema=schema,
                comment_prefix="#",
                decimal_comma=self._separator != "," and b"," in text,
                raise_if_empty=False,
            )
        except polars.exceptions.PolarsError:
            return None
        return None if any(table.null_count().row(0)) else table

    def _tidied(self, text: bytes) -> bytes:
        rows = (_fields(line, self._separator) for line in text.decode("utf-8-sig", errors="replace").splitlines())
        lines = "\n".join(self._separator.join(row) for row in rows if row).lower()
        return lines.replace("true", "1").replace("false", "0").encode()

    def _find_bad_line(self, text: bytes, offset: int) -> InputError:
        with self._path.open("rb") as file:
            before = sum(file.read(min(1 << 20, offset - at)).count(b"\n") for at in range(0, offset, 1 << 20))
        for number, line in enumerate(text.decode("utf-8-sig", errors="replace").splitlines(), before + 1):
            fields = _fields(line, self._separator)
            if fields and not line.startswith("#") and not (len(fields) == self._width and _are_numbers(fields)):
                return InputError(f"line {number} is not {self._width} numbers: {line[:60]!r}. Mend or delete it.")
        return InputError(f"the lines from {before + 1} on mix ways of writing numbers.")


def _fields(line: str, separator: str) -> list[str]:
    line = line[:_MAX_LINE_BYTES]
    fields = (
        line.split() if separator == " " else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    )
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _are_numbers(fields: list[str]) -> bool:
    return all(_NUMBER.fullmatch(field) for field in fields)


def _first_row(lines: list[str]) -> tuple[int, str]:
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            if len(fields := _fields(line, separator)) >= 4 and _are_numbers(fields):
                return number, separator
    raise InputError("it holds no events: no line near its top is four numbers in UTF-8 text, such as t, x, y and p.")


def _header(lines: list[str], separator: str, width: int) -> dict[int, Any]:
    """Each column's name, from the nearest line above the rows that names them, or else its number."""
    for line in reversed(lines):
        for each in (separator, *_SEPARATORS):
            names = _fields(line.lstrip("#% "), each)
            if len(names) == width and {role_of(name) for name in names} >= set("txyp"):
                return dict(enumerate(names))
        if len(fields := _fields(line, separator)) >= 3 and sum(_are_numbers([each]) for each in fields) >= 3:
            raise InputError(f"the line {line[:60]!r} is neither a title nor {width} numbers. Mend or delete it.")
    return {index: index for index in range(width)}

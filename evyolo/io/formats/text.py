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
_BYTES_A_ROW = 16
_MAX_LINE_BYTES = 4096
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|true|false", re.IGNORECASE | re.ASCII)
_SEPARATORS = (";", "\t", ",", "|", " ")


class TextDecoder(Decoder):
    format = "text"

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self.expected_events = path, path.stat().st_size // 12
        with path.open("rb") as file:
            lines = file.read(_HEAD_BYTES).splitlines(keepends=True)[:_MAX_TITLE_LINES]
        texts = [_decoded(line).strip("\r\n") for line in lines]
        first, self._separator = _first_row(texts)
        self._start = sum(map(len, lines[:first]))
        fields = _fields(texts[first], self._separator)
        self._width = len(fields)
        # The columns to read, by number, each with its name or else its number again.
        self._names = _header(texts[:first], self._separator) or {i: i for i, field in enumerate(fields) if field}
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
                yield offset, self._read_clean(text) or self._read_untidy(text, offset)
                offset += len(text)

    def _read_clean(self, text: bytes) -> dict[Any, np.ndarray] | None:
        """The fast way, for text in which every line is a whole row of numbers. Otherwise None."""
        has_decimal_comma = self._separator != "," and b"," in text
        number = polars.Float64 if b"." in text or has_decimal_comma else polars.Int64
        schema = {str(i): number if i in self._names else polars.String for i in range(self._width)}
        try:
            table = polars.read_csv(
                text, has_header=False, separator=self._separator, schema=schema, decimal_comma=has_decimal_comma
            )
            columns = {name: table[str(index)] for index, name in self._names.items()}
        except polars.exceptions.PolarsError:
            return None
        if any(column.has_nulls() for column in columns.values()):
            return None
        return {name: column.to_numpy() for name, column in columns.items()}

    def _read_untidy(self, text: bytes, offset: int) -> dict[Any, np.ndarray]:
        rows = []
        for number, line in enumerate(_decoded(text).split("\n")):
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
    line = line[:_MAX_LINE_BYTES].replace("\r", " ")
    split = (
        line.split() if separator == " " else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    )
    fields = [field.strip() for field in split]
    while fields and not fields[-1]:
        fields.pop()
    if separator == ",":
        # Inside quotes, a comma may group thousands or mark decimals.
        fields = [field.replace(",", "?") for field in fields]
    return fields


def _looks_like_a_row(fields: list[str]) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(field)) for field in fields)
    return numbers >= 3 and numbers > sum(map(bool, fields)) / 2


def _first_row(lines: list[str]) -> tuple[int, str]:
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            if _looks_like_a_row(_fields(line, separator)) and not line.startswith(("# ", "%")):
                return number, separator
    raise InputError("it holds no events: no line near its top is a row of t, x, y and p, as numbers in UTF-8 text.")


def _header(lines: list[str], separator: str) -> dict[int, Any] | None:
    """The columns of t, x, y and p, from the nearest line above the rows that names them."""
    for line in reversed(lines):
        for each in (separator, *_SEPARATORS):
            text = re.sub(r"\s+(?=[(\[])", "", line.lstrip("#% "))  # `t [us]` is one name
            names = {index: name for index, name in enumerate(_fields(text, each)) if role_of(name)}
            if {role_of(name) for name in names.values()} == set("txyp"):
                return names
    return None

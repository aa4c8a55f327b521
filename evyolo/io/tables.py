"""Tables in text, as people and spreadsheets save them: any separator, letter case, title lines and empty rows."""

import csv
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from evyolo.errors import InputError, blame
from evyolo.io.files import require_file

SEPARATORS = (";", "\t", ",", "|", " ")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,3})?", re.IGNORECASE | re.ASCII)
MAX_TITLE_LINES = 200
MAX_LINE_BYTES = 4096
_MAX_BYTES = 1 << 30
_FORMULA_STARTS = tuple("=+-@\t\r")


def read_text(path: Path) -> str:
    require_file(path)
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is over the limit of 1 GB for a text file of labels. Split it.")
    with blame(f"{path} is not UTF-8 text, so save it as that", UnicodeError):
        return path.read_text("utf-8-sig")


def split_line(line: str, separator: str) -> list[str]:
    line = line[:MAX_LINE_BYTES].replace("\r", " ")
    split = (
        line.split() if separator == " " else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    )
    fields = [field.strip() for field in split]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def as_cell(text: str) -> str:
    """The apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    separator: str

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.line}"

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")

    def is_number(self, column: str) -> bool:
        return bool(NUMBER.fullmatch(self.cells.get(column, "")))

    def __contains__(self, column: str) -> bool:
        return bool(self.cells.get(column))

    def text(self, column: str) -> str:
        if column not in self:
            raise self.error(f"it has no {column}. Fill it in, or delete the line.")
        cell = self.cells[column]
        return cell[1:] if as_cell(cell[1:]) == cell else cell

    def number(self, column: str) -> float:
        if not math.isfinite(value := float(self._digits(column))):
            raise self.error(f"{column} is {self.cells[column]}, which is too large.")
        return value

    def whole(self, column: str) -> int:
        value = Decimal(self._digits(column))
        # 1.000 may be a thousand, and a spreadsheet's 1.7E+15 has lost its last digits.
        is_unsure = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", self.cells[column]) or int(value.as_tuple().exponent) > 0
        if is_unsure or abs(value) >= 2**62 or value % 1:
            raise self.error(f"{column} is {self.cells[column]}. Write it as a whole number, in plain digits.")
        return int(value)

    def _digits(self, column: str) -> str:
        cell = self.text(column)
        # Between commas, a quoted comma may group thousands or mark decimals.
        if not NUMBER.fullmatch(cell) or (self.separator == "," and "," in cell):
            raise self.error(f"{column} is {cell[:40]!r}, which is no plain number.")
        return cell.replace(",", ".")


def read_table(path: Path, columns: Mapping[str, Sequence[str]], needed: int) -> Iterator[Row]:
    """Rows by column. `columns` gives each one's names in a header, and the first `needed` must be there.

    A file with no header has them in that order.
    """
    lines = [(number, line.strip(" ")) for number, line in enumerate(read_text(path).split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line.strip('\t ,;|"')]
    if not lines:
        return
    start, separator, order = _layout([line for _, line in lines[:MAX_TITLE_LINES]], columns, needed)
    if not order:
        wanted = ", ".join((names or [key])[0] for key, names in list(columns.items())[:needed])
        raise InputError(
            f"{path}, line {lines[max(start - 1, 0)][0]}: it needs a header with {wanted}, or rows of those."
        )
    for number, line in lines[start:]:
        fields = split_line(line, separator)
        if not line.startswith("# ") and _named(fields, columns) != order:
            yield Row(path, number, dict(zip(order, fields, strict=False)), separator)


def _named(fields: list[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    known = {_plain(name): column for column, names in columns.items() for name in names}
    return [known.get(_plain(field), "") for field in fields]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower().replace("µ", "u"))


def _layout(lines: list[str], columns: Mapping[str, Sequence[str]], needed: int) -> tuple[int, str, list[str]]:
    """The first row's index, the separator, and each field's column."""
    splits = [(index, each, split_line(line, each)) for index, line in enumerate(lines) for each in SEPARATORS]
    for index, separator, fields in splits:
        if {*list(columns)[:needed]} <= {*(order := _named(fields, columns))}:
            return index + 1, separator, order
    for index, separator, fields in splits:
        numbers = sum(bool(NUMBER.fullmatch(field)) for field in fields)
        if numbers >= max(needed - 2, 2) and numbers > len(fields) / 2 and not lines[index].startswith("#"):
            # Under a header of other names, the columns could be in any order and unit.
            above = split_line(lines[index - 1], separator) if index and any(columns.values()) else []
            is_header = len(above) >= needed and (separator != " " or any(_named(above, columns)))
            return index, separator, [] if is_header else list(columns)
    return 0, "", []

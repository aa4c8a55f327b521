"""Metavision's box text: time, object, and a command that creates, moves, resizes or deletes its box."""

from dataclasses import replace
from pathlib import Path

from evyolo.errors import InputError
from evyolo.io.label_formats.marks import Document, Mark, grouped, write_lines
from evyolo.io.label_formats.record import Record
from evyolo.io.tables import read_table

_COLUMNS = dict.fromkeys(("time", "object", "command", *"123456"), ())
_ARGUMENTS = {
    "BB_CREATE": ("class", *"xywh"),
    "BB_CREAT": ("class", *"xywh"),  # as Prophesee's manual spells it
    "BB_MOVE": tuple("xy"),
    "BB_RESIZE": tuple("wh"),
    "BB_MOVE_AND_RESIZE": tuple("xywh"),
    "BB_DELETE": (),
}


def read(path: Path, record: Record) -> Document:
    """One box a line. As in Metavision, nothing is interpolated, since the text has no frames."""
    marks: list[Mark] = []
    live: dict[int, tuple[Mark, str]] = {}  # each object's last box, and where it was created
    for row in read_table(path, _COLUMNS, needed=3):
        t, key, command = row.whole("time"), row.whole("object"), row.text("command").upper()
        if command not in _ARGUMENTS:
            raise row.error(f"{row.text('command')} is an unknown command. Use {', '.join(_ARGUMENTS)}.")
        is_new = "class" in _ARGUMENTS[command]
        if is_new == (key in live):
            raise row.error(f"object {key} {'exists already' if is_new else 'was never created, or is deleted'}.")
        if command == "BB_DELETE":
            del live[key]
            continue
        row = replace(
            row, cells=dict(zip((*_ARGUMENTS[command], "confidence"), list(row.cells.values())[3:], strict=False))
        )
        last, created = (Mark(t, row.whole("class"), (0,) * 4), row.where) if is_new else live[key]
        box = tuple(
            row.number(side) if side in _ARGUMENTS[command] else old
            for side, old in zip("xywh", last.box or (), strict=True)
        )
        marks.append(Mark(t, last.label, box, key, row.number("confidence") if "confidence" in row else 1, row.where))
        live[key] = marks[-1], created
    for key, (_, created) in live.items():
        raise InputError(
            f"{created}: object {key} is never closed. If the file is whole, add a line: TIME {key} BB_DELETE"
        )
    return Document(marks, {})


def write(path: Path, marks: list[Mark], record: Record) -> None:
    """An empty frame gets a box with no size."""
    ids = {name: key for key, name in reversed(record.names.items())}
    spare, by_time = max((mark.track for mark in marks), default=0) + 1, grouped(marks, "frame")
    lines: list[str] = []
    live: set[int] = set()
    for t, rows in [*by_time.items(), (max(by_time, default=0) + 1, [])]:
        now = {mark.track if mark.box else spare: mark for mark in rows}
        lines += [f"{t} {key} BB_DELETE" for key in sorted(live - now.keys())]
        for key, mark in now.items():
            command = "BB_MOVE_AND_RESIZE" if key in live else f"BB_CREATE {ids.get(str(mark.label), 0)}"
            lines.append(
                f"{t} {key} {command} {' '.join(f'{each:.4f}' for each in mark.box or (0,) * 4)} {mark.confidence:.6f}"
            )
        live = set(now)
    write_lines(path, lines)

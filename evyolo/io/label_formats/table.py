"""CSV, with the columns of a box file: microseconds and sensor pixels."""

from pathlib import Path

from evyolo.io.label_formats.marks import Document, Mark, as_boxes
from evyolo.io.label_formats.record import Record
from evyolo.io.labels import box_writer
from evyolo.io.tables import read_table

_COLUMNS = {
    "t": ["t", "ts", "time", "timestamp", "t_us", "time_us", "timestamp_us"],
    "x": ["x", "left"],
    "y": ["y", "top"],
    "w": ["w", "width"],
    "h": ["h", "height"],
    "class": ["class_id", "class", "category"],
    "track": ["track_id", "track"],
    "confidence": ["class_confidence", "confidence", "score", "conf"],
    "name": ["class_name", "name", "label"],
}


def read(path: Path, record: Record) -> Document:
    """A row with a time and no box, or one with no size, marks an empty frame."""
    marks: list[Mark] = []
    names: dict[int, str] = {}
    for row in read_table(path, _COLUMNS, needed=5):
        if not any(side in row for side in "xywh"):
            marks.append(Mark(row.whole("t"), 0, None, where=row.where))
            continue
        is_id = row.is_number("class")
        label = row.text("name") if "name" in row else row.whole("class") if is_id else row.text("class")
        if is_id and isinstance(label, str):
            names.setdefault(row.whole("class"), label)
        track, confidence = (
            row.whole("track") if "track" in row else 0,
            row.number("confidence") if "confidence" in row else 1,
        )
        marks.append(Mark(row.whole("t"), label, tuple(map(row.number, "xywh")), track, confidence, row.where))
    return Document(marks, names)


def write(path: Path, marks: list[Mark], record: Record) -> None:
    with box_writer(path, record.names) as append:
        append(as_boxes(marks, record.names))

"""YOLO's text: a file for each labelled picture, with centre and size as shares of it. It has no tracks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from evyolo.io.files import files_below
from evyolo.io.label_formats.marks import Document, Mark, grouped, name_at, read_names, write_lines
from evyolo.io.label_formats.record import Record
from evyolo.io.labels import names_by_id
from evyolo.io.tables import read_table
from evyolo.io.yaml_files import read_yaml

_COLUMNS = dict.fromkeys(("class", "x", "y", "w", "h", "extra", "surplus"), ())


def read(folder: Path, record: Record) -> Document:
    own = read_names([folder, folder.parent], "classes.txt", "obj.names")
    if (description := folder / "data.yaml").is_file():
        own = own or list(names_by_id(read_yaml(description).get("names")).values())
    files = [each for each in files_below(folder, (".txt",)) or [folder] if re.search(r"\d", each.stem)]
    frames = {each: frame for each in files if (frame := record.frame_of(each.name, str(each))) is not None}
    marks = [
        mark for each, frame in frames.items() for mark in read_one(each, frame, record.size, own or record.classes)
    ]
    return Document(marks, dict(enumerate(own)), list(frames.values()))


def read_one(path: Path, frame: int, size: tuple[int, int], names: Sequence[str] = ()) -> Iterator[Mark]:
    for row in read_table(path, _COLUMNS, needed=5):
        x, y, w, h = map(row.number, "xywh")
        if "surplus" in row or max(w, h) > 4 or max(abs(x), abs(y)) > 4:
            raise row.error("it is not a class, then a box's centre and size as shares of the picture.")
        box = (x - w / 2) * size[0], (y - h / 2) * size[1], w * size[0], h * size[1]
        # A sixth column is CVAT's track, or ultralytics' confidence.
        extra = row.number("extra") if "extra" in row else 0
        track, confidence = (0, extra) if 0 < extra < 1 else (int(extra), 1)
        yield Mark(frame, name_at(names, row.whole("class"), 0, row.where), box, track, confidence, row.where)


def write(folder: Path, marks: list[Mark], record: Record) -> None:
    width, height = record.size
    for frame, rows in grouped(marks, "frame").items():
        boxes = [(record.classes.index(str(mark.label)), *mark.box) for mark in rows if mark.box]
        lines = (
            f"{key} {(x + w / 2) / width:.8f} {(y + h / 2) / height:.8f} {w / width:.8f} {h / height:.8f}"
            for key, x, y, w, h in boxes
        )
        write_lines(folder / "labels" / f"{record.picture(frame)}.txt", lines)
    write_lines(folder / "classes.txt", record.classes)
    description = {"train": "images", "val": "images", "names": dict(enumerate(record.classes))}
    write_lines(folder / "data.yaml", [yaml.safe_dump(description, sort_keys=False, allow_unicode=True)])

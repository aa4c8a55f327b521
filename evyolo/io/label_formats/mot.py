"""MOT's gt.txt, as CVAT has it: frames and classes count from 1, and pixels from 0."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evyolo.boxes import Boxes
from evyolo.errors import log
from evyolo.io.files import atomic
from evyolo.io.label_formats.marks import Document, Mark, name_at, read_names, with_empty_as_boxes, write_lines
from evyolo.io.label_formats.record import Record
from evyolo.io.labels import EMPTY_CLASS
from evyolo.io.tables import read_table

_COLUMNS = dict.fromkeys(("frame", "track", "x", "y", "w", "h", "confidence", "class", "visibility", "z"), ())


def read(path: Path, record: Record) -> Document:
    listed, marks, ignored = read_names([path.parent], "labels.txt"), [], 0
    names = listed or ([*record.classes, EMPTY_CLASS] if record.classes else [])
    for row in read_table(path, _COLUMNS, needed=6):
        confidence = row.number("confidence") if "confidence" in row else 1
        # A tracker's results have -1, or a place in the world, where the ground truth has a class.
        number = row.whole("class") if "class" in row and "z" not in row and row.number("class") != -1 else 1
        box, label = tuple(map(row.number, "xywh")), name_at(names, number, 1, row.where)
        if confidence:
            score = confidence if 0 < confidence < 1 else 1
            marks.append(Mark(row.whole("frame") - 1, label, box, max(row.whole("track"), 0), score, row.where))
        ignored += not confidence
    if ignored:
        log.warning(f"{path}: {ignored} boxes that it marks as ignored are left out.")
    return Document(marks, dict(enumerate(listed)))


def _line(frame: int, track: int, box: tuple[float, ...], confidence: float, class_index: int) -> str:
    place = ",".join(f"{value:.4f}" for value in box)
    return f"{frame + 1},{track},{place},{1 if confidence == 1 else f'{max(confidence, 1e-6):.6f}'},{class_index + 1},1"


def write(path: Path, marks: list[Mark], record: Record) -> None:
    names, table = [*record.classes, EMPTY_CLASS], path if path.suffix else path / "gt" / "gt.txt"
    rows = with_empty_as_boxes(marks, record.size)
    write_lines(
        table, (_line(mark.frame, mark.track, box, mark.confidence, names.index(str(mark.label))) for mark, box in rows)
    )
    write_lines(table.with_name("labels.txt"), names)
    if not path.suffix:
        facts = {"name": record.recording, "imDir": "img1", "frameRate": record.fps, "seqLength": len(record.times_us)}
        facts |= {"imWidth": record.size[0], "imHeight": record.size[1], "imExt": ".jpg"}
        write_lines(path / "seqinfo.ini", ["[Sequence]", *(f"{key}={value}" for key, value in facts.items())])


@contextmanager
def results(path: Path) -> Iterator[Callable[[int, Boxes], object]]:
    """Yield a function that appends the boxes of the frame with this index."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8") as file:

        def append(frame: int, boxes: Boxes) -> None:
            columns = (boxes.track_id, boxes.xywh, boxes.confidence, boxes.class_id)
            file.writelines(f"{_line(frame, *row)}\n" for row in zip(*(each.tolist() for each in columns), strict=True))

        yield append

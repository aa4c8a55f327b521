"""A label as the tools have it, and what their formats share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evyolo.boxes import Boxes
from evyolo.errors import InputError
from evyolo.io.labels import EMPTY_CLASS
from evyolo.io.tables import read_text

Box = tuple[float, ...]  # x, y, width, height


class Mark(NamedTuple):
    frame: int  # from 0; or µs, in a format that has no frames
    label: str | int  # a class's name, or its id where the file has no names
    box: Box | None  # None marks a frame that was reviewed and found empty
    track: int = 0
    confidence: float = 1.0
    where: str = ""  # for messages


class Document(NamedTuple):
    marks: list[Mark]
    names: dict[int, str]  # the classes that the file lists
    listed: Sequence[int] = ()  # frames that the file has an entry for, with boxes or without


class Key(NamedTuple):
    mark: Mark
    is_shown: bool
    goes_on: bool  # towards the next key or, with none, to the end


def interpolate(keys: Iterable[Key], frames: int) -> Iterator[Mark]:
    """A track's box in every frame. A key that lies outside the frames is passed on, for the caller to refuse."""
    ordered = sorted(keys, key=lambda key: key.mark.frame)
    held = [key._replace(mark=key.mark._replace(frame=frames)) for key in ordered[-1:]]
    for (mark, is_shown, goes_on), (target, _, _) in pairwise([*ordered, *held]):
        if is_shown:
            yield mark
        if goes_on and mark.box and target.box and mark.frame >= 0:
            for frame in range(mark.frame + 1, min(target.frame, frames)):
                share = (frame - mark.frame) / (target.frame - mark.frame)
                box = tuple(start + share * (end - start) for start, end in zip(mark.box, target.box, strict=True))
                yield mark._replace(frame=frame, box=box)


def grouped(marks: Iterable[Mark], field: str) -> dict[int, list[Mark]]:
    groups = defaultdict(list)
    for mark in marks:
        groups[getattr(mark, field)].append(mark)
    return groups


def one_mark_where_empty(marks: list[Mark]) -> list[Mark]:
    """A frame with boxes needs no mark of being reviewed."""
    boxes = [mark for mark in marks if mark.box]
    filled = {mark.frame for mark in boxes}
    return [*boxes, *{mark.frame: mark for mark in marks if mark.frame not in filled}.values()]


def with_empty_as_boxes(marks: Sequence[Mark], size: tuple[int, int]) -> Iterator[tuple[Mark, Box]]:
    """A video's labels have no entry for a frame, so an empty one gets a box of the class `empty`."""
    spare = max((mark.track for mark in marks), default=0) + 1
    for mark in marks:
        yield (mark, mark.box) if mark.box else (mark._replace(label=EMPTY_CLASS, track=spare), (0, 0, *size))


def tracks(marks: Sequence[Mark], size: tuple[int, int]) -> dict[int, list[tuple[Mark, Box, bool]]]:
    """Each track's marks and boxes, and whether it is in the next frame too."""
    by_track = defaultdict(list)
    for mark, box in with_empty_as_boxes(marks, size):
        by_track[mark.track].append((mark, box))
    shown = {(track, mark.frame) for track, rows in by_track.items() for mark, _ in rows}
    return {
        track: [(mark, box, (track, mark.frame + 1) in shown) for mark, box in rows]
        for track, rows in sorted(by_track.items())
    }


def from_corners(left: float, top: float, right: float, bottom: float) -> Box:
    return left, top, right - left, bottom - top


def corners(box: Box) -> Box:
    return box[0], box[1], box[0] + box[2], box[1] + box[3]


def read_names(folders: Iterable[Path], *file_names: str) -> list[str]:
    """The lines of the first list of classes that is found."""
    found = next((each for folder in folders for name in file_names if (each := folder / name).is_file()), None)
    return [] if found is None else [line.strip() for line in read_text(found).split("\n") if line.strip()]


def name_at(names: Sequence[str], number: int, first: int, where: str) -> str | int:
    """A format's class number, counted from `first`, as a name or else an id from 0."""
    if number < first or (names and number - first >= len(names)):
        raise InputError(f"{where}: class {number} is unknown. This format counts from {first}: {', '.join(names)}.")
    return names[number - first] if names else number - first


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def as_boxes(marks: Sequence[Mark], names: Mapping[int, str]) -> Boxes:
    """From marks in µs and sensor pixels. An empty frame gets a row with no size, of any class `empty`."""
    ids = {name.casefold(): key for key, name in reversed(list(names.items()))}
    classes = []
    for mark in marks:
        key = ids.get(mark.label.casefold()) if isinstance(mark.label, str) else mark.label
        if mark.box and (key is None or key < 0 or (names and key not in names)):
            known = ", ".join(f"{key} {name}" for key, name in list(names.items())[:30])
            raise InputError(
                f"{mark.where}: the class {mark.label!r} is unknown ({known}). Mend it, or add it to the names."
            )
        classes.append(key if mark.box else ids.get(EMPTY_CLASS, min(names, default=0)))
    return Boxes.of(
        [mark.frame for mark in marks],
        [mark.box or (0, 0, 0, 0) for mark in marks],
        np.array(classes, np.int64),
        [mark.confidence for mark in marks],
        [mark.track for mark in marks],
    )

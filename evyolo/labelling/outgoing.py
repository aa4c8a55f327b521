"""From boxes to a tool's files, with their media and their record."""

import filecmp
from dataclasses import replace
from glob import escape
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evyolo.boxes import Boxes
from evyolo.errors import InputError, log
from evyolo.events import Size
from evyolo.io.files import require_writable, writing
from evyolo.io.label_formats import Format
from evyolo.io.label_formats.marks import Mark, one_mark_where_empty
from evyolo.io.label_formats.record import SUFFIX, Record
from evyolo.io.labels import EMPTY_CLASS
from evyolo.labelling.context import Labels
from evyolo.labelling.media import media_paths, record_of_frames, record_of_times, write_media
from evyolo.labelling.tracks import with_unique_tracks


def send(
    labels: Labels,
    target: Path,
    kind: Format,
    name: str,
    sensor: Size | None,
    media: bool,
    overwrite: bool,
    inputs: set[Path],
) -> str:
    """Write all of it in a hidden folder, and move it into place only if that replaces nothing unasked."""
    if target.suffix.lower() not in kind.suffixes:
        forms = " or ".join(each or "a folder" for each in kind.suffixes)
        raise InputError(f"{target}: this format is written as {forms}.")
    folder, stem = (target.parent, target.stem) if target.suffix else (target, name)
    boxes = with_unique_tracks(labels.boxes) if kind.needs_tracks else labels.boxes
    record, frames = _record(labels, name, stem, sensor), labels.frames
    marks = _as_marks(boxes, record, kind.media is not None)
    pictures = media_paths(kind.media, record) if kind.media and media and frames is not None else []
    if kind.media and media and frames is None:
        log.warning(f"The recording {name} was not found, so no pictures go out. Name it with --recording.")

    require_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with writing(target), TemporaryDirectory(prefix=".", dir=folder) as hidden:
        (stage := Path(hidden, folder.absolute().name)).mkdir()
        kind.write(stage / target.name if target.suffix else stage, marks, record)
        if kind.media:
            record.save(stage / f"{stem}{SUFFIX}")
        files = [each.relative_to(stage) for each in stage.rglob("*") if each.is_file()]
        if taken := inputs & {(folder / each).resolve() for each in files}:
            raise InputError(f"{min(taken)} is an input, which evyolo never overwrites. Choose another folder.")
        if not overwrite:
            _require_free(folder, stage, files, pictures, shares_folder=bool(target.suffix))
        if pictures and frames is not None:
            write_media([stage / each for each in pictures], frames, record)
        if overwrite and kind.frame_files:
            for stale in folder.glob(kind.frame_files.format(f"{escape(name)}_{'[0-9]' * 6}")):
                stale.unlink()
        for each in (*pictures, *files):
            (folder / each).parent.mkdir(parents=True, exist_ok=True)
            (stage / each).replace(folder / each)
    shown = f" and {folder / pictures[0]}" if len(pictures) == 1 else f" and {len(pictures)} pictures" * bool(pictures)
    return f"{target}{shown}"


def _record(labels: Labels, name: str, stem: str, sensor: Size | None) -> Record:
    boxes = labels.boxes
    unnamed = {key: f"class_{key}" for key in np.unique(boxes.class_id[boxes.has_area]).tolist()}
    names = dict(sorted((unnamed | labels.names or {0: "object"}).items()))
    if labels.record is not None:
        return replace(labels.record, stem=stem, names=names)
    if labels.frames is not None:
        return record_of_frames(labels.frames, boxes.t, name, stem, names)
    width, height = sensor or np.ceil(boxes.xyxy[:, 2:].max(axis=0, initial=1)).astype(int).tolist()
    return record_of_times(boxes.t, (width, height), name, stem, names)


def _require_free(folder: Path, stage: Path, files: list[Path], pictures: list[Path], shares_folder: bool) -> None:
    """A file that would not change may stay, and so may pictures whose record is the same."""
    same = {each for each in files if (folder / each).is_file() and filecmp.cmp(stage / each, folder / each, False)}
    is_same_record = any(each.name.endswith(SUFFIX) for each in same)
    kept = {*same, *pictures} if is_same_record and shares_folder else set() if is_same_record else same
    if taken := [folder / each for each in (*files, *pictures) if each not in kept and (folder / each).exists()]:
        raise InputError(f"{taken[0]} exists. Choose another name or folder, or add --overwrite.")


def _as_marks(boxes: Boxes, record: Record, in_pictures: bool) -> list[Mark]:
    frames = np.searchsorted(record.times_us, boxes.t) if in_pictures else boxes.t
    xywh = boxes.xywh.astype(float) * (record.zoom if in_pictures else 1)
    columns = (frames, boxes.class_id, xywh, boxes.has_area, boxes.track_id, boxes.confidence)
    marks = [
        Mark(frame, record.names[key], tuple(box), track, confidence) if is_box else Mark(frame, EMPTY_CLASS, None)
        for frame, key, box, is_box, track, confidence in zip(*(each.tolist() for each in columns), strict=True)
    ]
    return sorted(one_mark_where_empty(marks), key=lambda mark: mark.frame)

"""Every conversion goes through `Boxes` in microseconds and sensor pixels."""

from __future__ import annotations

import filecmp
import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from evyolo.boxes import Boxes
from evyolo.data.alignment import label_scale, require_same_clock, without_jitter
from evyolo.errors import InputError, blame, log, require_known
from evyolo.io.files import PathLike, require_writable
from evyolo.io.label_formats import FORMATS, Format, format_to_write, recognise
from evyolo.io.label_formats.marks import Document, Mark, as_boxes
from evyolo.io.label_formats.record import SUFFIX, Record
from evyolo.io.labels import EMPTY_CLASS, holds_boxes, labels_beside, read_boxes, write_boxes, write_names
from evyolo.io.opening import is_recording, open_source
from evyolo.labelling.context import description_of, find_record, name_of, recording_of
from evyolo.labelling.media import media_paths, record_of_frames, record_of_times, write_media
from evyolo.labelling.tracks import with_unique_tracks
from evyolo.model import EventYOLO
from evyolo.sources import as_frames, choose_encoding
from evyolo.sources.base import Frames
from evyolo.sources.settings import Settings, merge

_LONGEST_SIDE = 1280
_MAX_UNPACKED_BYTES = 4 << 30


@dataclass(frozen=True)
class Labels:
    """One recording's boxes, with what is known around them."""

    boxes: Boxes
    names: dict[int, str]
    frames: Frames | None
    record: Record | None = None


def convert_labels(
    source: PathLike,
    target: PathLike,
    format: str | None = None,
    *,
    recording: PathLike | None = None,
    record: PathLike | None = None,
    data: PathLike | None = None,
    names: Sequence[str] | None = None,
    model: EventYOLO | None = None,
    conf: float = 0.25,
    unlabelled: str | None = None,
    media: bool = True,
    overwrite: bool = False,
    **options: Any,
) -> str:
    """Convert, and say what was written. docs/labelling.md describes the arguments.

    `options` are the keys of data.yaml that say how to read the recording and cut it into frames.
    """
    source, target, format = Path(source), Path(target), format and format.lower().replace("_", "-")
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    require_known("format", format or "csv", FORMATS)
    require_known("`unlabelled` value", unlabelled or "skip", ("skip", "empty"))
    comes_back, goes_out = target.suffix.lower() == ".npy", holds_boxes(source) or is_recording(source)
    home = source if goes_out or not comes_back else target
    known, described, labels_in = description_of(home, Path(data) if data else None)
    known, settings = dict(enumerate(names)) if names else known, Settings.parse(merge(described, options))
    path = Path(recording) if recording else source if is_recording(source) else recording_of(home)
    if target.is_file() and (not overwrite or target.resolve() in {each.resolve() for each in (source, path) if each}):
        raise InputError(f"{target} exists. Choose another name or, if it is no input, add --overwrite.")
    frames = None if path is None else _open_frames(path, settings, model)

    if model is not None:
        labels = _predicted(model, frames, conf, source)
    elif goes_out:
        labels = _stored(source, frames, known, labels_in)
    else:
        found = Record.load(Path(record)) if record else None
        labels = _returned(source, target, format if comes_back else None, found, frames, known, settings, unlabelled)

    if comes_back:
        write_boxes(target, labels.boxes)
        if labels.names and not known:
            write_names(target.parent, labels.names)
        written = str(target)
    else:
        kind = FORMATS[format or format_to_write(target)]
        written = _send(labels, target, kind, name_of(path or source), settings, media, overwrite)
    boxes, times = labels.boxes, len(np.unique(labels.boxes.t))
    empty = times - len(np.unique(boxes.t[boxes.has_area]))
    return f"wrote {written}: {boxes.has_area.sum()} boxes in {times} frames, {empty} of them empty"


def _open_frames(path: Path, settings: Settings, model: EventYOLO | None) -> Frames:
    opened = open_source(path, settings.reading)
    frames = as_frames(
        opened, model.encoding if model else choose_encoding([opened], settings, _LONGEST_SIDE), settings.reading
    )
    if not len(frames):
        raise InputError(f"{path} holds no events, so there is nothing to label.")
    return frames


def _predicted(model: EventYOLO, frames: Frames | None, conf: float, source: Path) -> Labels:
    if frames is None:
        raise InputError(f"{source} is no recording, so there is nothing for the model to look at.")
    return Labels(model.boxes(frames, conf=conf), model.names, frames)


def _stored(source: Path, frames: Frames | None, names: dict[int, str], labels_in: str | None) -> Labels:
    path = source if holds_boxes(source) else labels_beside(source)
    boxes = read_boxes(path) if path.exists() else Boxes.concatenate([])
    if frames is not None and len(boxes):
        require_same_clock(boxes.t, frames.bounds, path)
        boxes = replace(boxes, t=without_jitter(boxes.t)).scaled(label_scale(frames, boxes, path, labels_in))
    is_empty = np.isin(boxes.class_id, [key for key, name in names.items() if name.lower() == EMPTY_CLASS])
    boxes = replace(boxes, xywh=boxes.xywh * ~is_empty[:, None])
    return Labels(boxes, names, frames)


def _returned(
    source: Path,
    target: Path,
    format: str | None,
    record: Record | None,
    frames: Frames | None,
    known: dict[int, str],
    settings: Settings,
    unlabelled: str | None,
) -> Labels:
    with _unpacked(source) as place:
        name, file = recognise(place, format)
        has_frames = FORMATS[name].media is not None
        if has_frames:
            record = record or find_record(source, target) or _assumed_record(source, frames, settings)
            if frames is not None and record.recording not in ("", name_of(frames.path)) and target.suffix == ".npy":
                raise InputError(
                    f"{source} labels the frames of {record.recording}, not of {frames.path}. Check OUT, or --record."
                )
        document = FORMATS[name].read(file, record)  # type: ignore[arg-type]
    marks = _timed(document, record, unlabelled) if record and has_frames else _checked(document.marks, frames)
    if not marks:
        raise InputError(
            f"{source} holds no labels{f' of {record.recording}' if record else ''}, so nothing was written."
        )
    names = _names(known, record.names if record else {}, document.names, marks)
    boxes = as_boxes(marks, names)
    return Labels(boxes[np.argsort(boxes.t, kind="stable")], names, frames, record)


@contextmanager
def _unpacked(source: Path) -> Iterator[Path]:
    """Tools export archives. Only their text is unpacked."""
    if source.suffix.lower() != ".zip":
        yield source
        return
    with TemporaryDirectory() as folder:
        with blame(source, zipfile.BadZipFile), zipfile.ZipFile(source) as archive:
            texts = [
                each for each in archive.infolist() if not each.filename.lower().endswith((".jpg", ".png", ".mp4"))
            ]
            if sum(each.file_size for each in texts) > _MAX_UNPACKED_BYTES:
                raise InputError("its labels are over the limit of 4 GB.")
            archive.extractall(Path(folder, source.name), texts)
        yield Path(folder, source.name)


def _assumed_record(source: Path, frames: Frames | None, settings: Settings) -> Record:
    """For frames that evyolo did not write: each is one window, at the sensor's size."""
    if frames is None or "window_us" not in settings.given:
        raise InputError(
            f"{source} counts frames, and their record (x{SUFFIX}) is not beside it. Name it with --record. If evyolo "
            "did not make the frames, give --recording and their period, as in window_ms=50."
        )
    return record_of_times(frames.bounds[:, 1], frames.encoding.sensor, name_of(frames.path), source.stem, {})


def _timed(document: Document, record: Record, unlabelled: str | None) -> list[Mark]:
    """From frames and a picture's pixels to microseconds and the sensor's."""
    count, marks = len(record.times_us), _checked(document.marks, None)
    reviewed = {"empty": range(count), "skip": ()}.get(unlabelled or "", document.listed)
    marks += [Mark(frame, "", None, where=f"{record.picture(frame)}") for frame in reviewed]
    for mark in marks:
        if not 0 <= mark.frame < count:
            raise InputError(
                f"{mark.where}: it lies outside the recording, whose {count} frames end at {record.times_us[-1]:,} µs."
            )
    return [
        mark._replace(
            frame=record.times_us[mark.frame], box=mark.box and tuple(each / record.zoom for each in mark.box)
        )
        for mark in _one_mark_where_empty(marks)
    ]


def _checked(marks: list[Mark], frames: Frames | None) -> list[Mark]:
    # The last window may be silent, and then is no frame.
    first_us, last_us = (-math.inf, math.inf) if frames is None else (frames.start_us, frames.bounds[-1] @ [-1, 2])
    for mark in marks:
        if mark.box and not (all(abs(each) < 1e6 for each in mark.box) and min(mark.box[2:]) >= 0):
            raise InputError(f"{mark.where}: the box has a negative size, or lies far outside any picture.")
        if not 0 <= mark.track < 2**32:
            raise InputError(f"{mark.where}: track {mark.track} is outside the 32 bits that a box file has.")
        if not first_us <= mark.frame <= last_us:
            raise InputError(
                f"{mark.where}: {mark.frame:,} µs is outside the recording ({first_us:,} to {last_us:,} µs)."
            )
    is_object = [mark.box and min(mark.box[2:]) > 0 and str(mark.label).lower() != EMPTY_CLASS for mark in marks]
    return _one_mark_where_empty(
        [
            mark if keep else Mark(mark.frame, "", None, where=mark.where)
            for mark, keep in zip(marks, is_object, strict=True)
        ]
    )


def _one_mark_where_empty(marks: list[Mark]) -> list[Mark]:
    filled = {mark.frame for mark in marks if mark.box}
    return [mark for mark in marks if mark.box] + [
        *{mark.frame: mark for mark in marks if mark.frame not in filled}.values()
    ]


def _names(
    known: Mapping[int, str], sent: Mapping[int, str], listed: Mapping[int, str], marks: list[Mark]
) -> dict[int, str]:
    """The data set's names decide. Without them, those that went out do, and new classes get the next ids."""
    if known:
        return {key: name for key, name in sent.items() if name == f"class_{key}"} | dict(known)
    names = dict(sent or {key: name for key, name in listed.items() if name.lower() != EMPTY_CLASS})
    used = sorted({mark.label for mark in marks if mark.box and isinstance(mark.label, str)})
    for name in listed.values() if names else used:
        if name.casefold() not in {EMPTY_CLASS, *(each.casefold() for each in names.values())}:
            names[max(names, default=-1) + 1] = name
    return names


def _send(
    labels: Labels, target: Path, kind: Format, name: str, settings: Settings, media: bool, overwrite: bool
) -> str:
    """Write all of it in a hidden folder, and move it into place only if that replaces nothing unasked."""
    if target.suffix.lower() not in kind.suffixes:
        raise InputError(
            f"{target}: this format is written as {' or '.join(each or 'a folder' for each in kind.suffixes)}."
        )
    folder, stem = (target.parent, target.stem) if target.suffix else (target, name)
    boxes = with_unique_tracks(labels.boxes) if kind.needs_tracks else labels.boxes
    unnamed = {key: f"class_{key}" for key in np.unique(boxes.class_id[boxes.has_area]).tolist()}
    names = dict(sorted((unnamed | labels.names or {0: "object"}).items()))
    if labels.record is not None:
        record = replace(labels.record, stem=stem, names=names)
    elif labels.frames is not None:
        record = record_of_frames(labels.frames, boxes.t, name, stem, names)
    else:
        width, height = (
            settings.reading.sensor or np.ceil(boxes.xyxy[:, 2:].max(axis=0, initial=1)).astype(int).tolist()
        )
        record = record_of_times(boxes.t, (width, height), name, stem, names)
    if kind.media and labels.frames is None and media:
        log.warning(
            f"The recording {name} was not found, so its labels go out with no pictures. Name it with --recording."
        )

    require_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder) as hidden:
        stage = Path(hidden, folder.absolute().name)
        stage.mkdir()
        kind.write(
            stage / target.name if target.suffix else stage, _as_marks(boxes, record, kind.media is not None), record
        )
        if kind.media:
            record.save(stage / f"{stem}{SUFFIX}")
        files = [each.relative_to(stage) for each in stage.rglob("*") if each.is_file()]
        pictures = media_paths(kind.media, record) if kind.media and labels.frames is not None and media else []
        if not overwrite:
            _require_free(folder, stage, files, pictures, shares_folder=bool(target.suffix))
        if pictures and labels.frames is not None:
            write_media([stage / each for each in pictures], labels.frames, record)
        for below in {each.parent for each in files} if overwrite and not target.suffix else ():
            for stale in (folder / below).glob(f"{name}_{'[0-9]' * 6}.*"):
                stale.unlink()
        for each in (*pictures, *files):
            (folder / each).parent.mkdir(parents=True, exist_ok=True)
            (stage / each).replace(folder / each)
    shown = f" and {folder / pictures[0]}" if len(pictures) == 1 else f" and {len(pictures)} pictures" * bool(pictures)
    return f"{target}{shown}"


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
    return sorted(_one_mark_where_empty(marks), key=lambda mark: mark.frame)

"""From a tool's file to boxes in microseconds and sensor pixels."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evyolo.errors import InputError, blame
from evyolo.io.label_formats import FORMATS, recognise
from evyolo.io.label_formats.marks import Document, Mark, as_boxes, one_mark_where_empty
from evyolo.io.label_formats.record import SUFFIX, Record
from evyolo.io.labels import EMPTY_CLASS
from evyolo.labelling.context import Labels, find_record, name_of
from evyolo.labelling.media import record_of_times
from evyolo.sources.base import Frames

_MAX_UNPACKED_BYTES = 4 << 30


def receive(
    source: Path,
    target: Path,
    format: str | None,
    record: Record | None,
    frames: Frames | None,
    known: dict[int, str],
    own_frames: bool,
    unlabelled: str | None,
) -> Labels:
    """`known` are the data set's names. With `own_frames`, a file that has no record counts the windows of `frames`."""
    with _unpacked(source) as place:
        name, file = recognise(place, format)
        has_frames = FORMATS[name].media is not None
        if has_frames:
            record = record or find_record(source, target) or _assumed_record(source, frames if own_frames else None)
            if frames is not None and record.recording not in ("", name_of(frames.path)) and target.suffix == ".npy":
                raise InputError(
                    f"{source} labels the frames of {record.recording}, not of {frames.path}. Check OUT, or --record."
                )
        elif unlabelled:
            raise InputError(f"{source} has times and no frames, so --unlabelled does not apply.")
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


def _assumed_record(source: Path, frames: Frames | None) -> Record:
    """For frames that evyolo did not write: each is one window, at the sensor's size."""
    if frames is None:
        raise InputError(
            f"{source} counts frames, and their record (x{SUFFIX}) is not beside it. Name it with --record. If evyolo "
            "did not make the frames, give --recording and their period, as in window_ms=50."
        )
    return record_of_times(frames.bounds[:, 1], frames.encoding.sensor, name_of(frames.path), source.stem, {})


def _timed(document: Document, record: Record, unlabelled: str | None) -> list[Mark]:
    """From frames and a picture's pixels to microseconds and the sensor's."""
    count, marks = len(record.times_us), _checked(document.marks, None)
    reviewed = {"empty": range(count), "skip": ()}.get(unlabelled or "", document.listed)
    marks += [Mark(frame, "", None, where=record.picture(frame)) for frame in reviewed]
    for mark in marks:
        if not 0 <= mark.frame < count:
            raise InputError(
                f"{mark.where}: it lies outside the recording, whose {count} frames end at {record.times_us[-1]:,} µs."
            )
    return [
        mark._replace(
            frame=record.times_us[mark.frame], box=mark.box and tuple(each / record.zoom for each in mark.box)
        )
        for mark in one_mark_where_empty(marks)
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
    return one_mark_where_empty(
        [
            mark if keep else Mark(mark.frame, "", None, where=mark.where)
            for mark, keep in zip(marks, is_object, strict=True)
        ]
    )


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

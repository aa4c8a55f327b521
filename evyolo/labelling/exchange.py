"""Every conversion goes through `Boxes` in microseconds and sensor pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evyolo.boxes import Boxes
from evyolo.data.alignment import label_scale, require_same_clock, without_jitter
from evyolo.errors import InputError, require_known
from evyolo.io.files import PathLike
from evyolo.io.label_formats import FORMATS, format_to_write
from evyolo.io.label_formats.record import Record
from evyolo.io.labels import EMPTY_CLASS, holds_boxes, labels_beside, read_boxes, write_boxes, write_names
from evyolo.io.opening import is_recording, open_source
from evyolo.labelling.context import Labels, description_of, name_of, nearest_description, recording_of
from evyolo.labelling.incoming import receive
from evyolo.labelling.outgoing import send
from evyolo.model import EventYOLO
from evyolo.sources import as_frames, choose_encoding
from evyolo.sources.base import Frames
from evyolo.sources.settings import Settings, merge

_LONGEST_SIDE = 1280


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
    description = Path(data) if data else nearest_description(home)
    stated, described, labels_in = description_of(home, description)
    known, settings = dict(enumerate(names)) if names else stated, Settings.parse(merge(described, options))
    path = Path(recording) if recording else source if is_recording(source) else recording_of(home)
    inputs = {each.resolve() for each in (source, path, description) if each}
    if target.is_file() and (not overwrite or target.resolve() in inputs):
        raise InputError(f"{target} exists. Choose another name or, if it is no input, add --overwrite.")
    frames = None if path is None else _open_frames(path, settings, model)

    if model is not None:
        labels = _predicted(model, frames, conf, source)
    elif goes_out:
        labels = _stored(source, frames, known, labels_in)
    else:
        found = Record.load(Path(record)) if record else None
        own_frames = "window_ms" in options
        labels = receive(source, target, format if comes_back else None, found, frames, known, own_frames, unlabelled)

    if comes_back:
        write_boxes(target, labels.boxes)
        if labels.names and not stated:
            write_names(target.parent, labels.names)
        written = str(target)
    else:
        kind = FORMATS[format or format_to_write(target)]
        written = send(labels, target, kind, name_of(path or source), settings.reading.sensor, media, overwrite, inputs)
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

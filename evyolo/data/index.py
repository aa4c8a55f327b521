"""The labelled frames of a split, checked before any long work starts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evyolo.boxes import Boxes
from evyolo.data.alignment import assign_to_frames, pixel_scale, require_same_clock, undecided_scale, without_jitter
from evyolo.data.config import DataConfig
from evyolo.encoding import Encoding
from evyolo.errors import InputError, log
from evyolo.io.label_formats import yolo
from evyolo.io.label_formats.marks import Mark, as_boxes
from evyolo.io.labels import DICTIONARY, labels_beside, names_beside, read_boxes
from evyolo.io.recording import Recording
from evyolo.io.tensors import TensorFile
from evyolo.progress import progress
from evyolo.sampling import evenly
from evyolo.sources import as_frames
from evyolo.sources.base import Frames
from evyolo.sources.event_frames import EventFrames


@dataclass(frozen=True)
class LabelledRecording:
    frames: Frames
    times: np.ndarray  # of the labels to use, ascending; some perhaps with no box
    labelled: np.ndarray  # each of those times' frame
    boxes: Boxes  # at those times, in sensor pixels, with the model's classes
    duration_us: int  # of the part that is the split's
    spacing_us: float  # of all its label times, or 0

    def __iter__(self) -> Iterator[tuple[int, Boxes]]:
        return map(self.__getitem__, range(len(self.times)))

    def __getitem__(self, position: int) -> tuple[int, Boxes]:
        """A labelled frame's index and boxes."""
        first, end = self.boxes.t.searchsorted(self.times[position] + np.arange(2))
        return int(self.labelled[position]), self.boxes[first:end]

    def some_with_boxes(self, most: int) -> list[tuple[int, Boxes]]:
        return [self[each] for each in evenly(np.flatnonzero(np.isin(self.times, self.boxes.t)), most).tolist()]


def index_split(
    config: DataConfig,
    split: str,
    encoding: Encoding,
    files: Sequence[Recording | TensorFile] = (),
    every_time: bool = False,
) -> list[LabelledRecording]:
    """`files` are the split's, if they are open already. `every_time` keeps all the label times of a frame."""
    tally: Counter[str] = Counter()
    opened = progress(files or config.open(split), "files", f"Indexing {split}")
    frames = (as_frames(file, encoding, config.settings.reading) for file in opened)
    recordings = [match_labels(config, split, each, tally, every_time) for each in frames]
    put_on_sensor(config, recordings, tally)
    frame_count, box_count = sum(len(each.labelled) for each in recordings), sum(len(each.boxes) for each in recordings)
    if not box_count:
        raise InputError(f"{config.file}: the {split} split has no usable box. Check its label files and `names:`.")
    notes = "".join(f"; {count} {what}" for what, count in tally.items() if count)
    log.info(f"{split}: {len(recordings)} recordings, {frame_count} labelled frames, {box_count} boxes{notes}")
    return recordings


def match_labels(
    config: DataConfig, split: str, frames: Frames, tally: Counter[str], every_time: bool = False
) -> LabelledRecording:
    """The boxes are still in the label file's pixels."""
    path = labels_beside(frames.path)
    boxes = _map_classes(config, _read_labels(config, frames, path), path)
    if not len(frames):
        raise InputError(f"{frames.path} holds no events. Move it out of the split.")
    if isinstance(frames, EventFrames):
        tally.update(frames.recording.dropped)
        frames.recording.reports = True  # a large file has not been read yet, and says what it drops when it is
    require_same_clock(boxes.t, frames.bounds, path)
    boxes, bounds = replace(boxes, t=without_jitter(boxes.t)), frames.bounds
    times, rows = np.unique(boxes.t, return_counts=True)
    spacing_us = float(np.median(np.diff(times))) if len(times) > 1 else 0
    frame_of, is_last = assign_to_frames(times, bounds)
    is_ours = np.ones(len(bounds), bool)
    if stretches := config.splits.stretches(config.source_of(split), frames.path):
        is_ours = np.any([(start <= bounds[:, 0]) & (bounds[:, 1] <= end) for start, end in stretches], axis=0)
    inside = (frame_of >= 0) & is_ours[frame_of]
    used = inside & (is_last | every_time)
    is_object = (boxes.class_id >= 0) & boxes.xywh[:, 2:].any(axis=1)
    tally["boxes outside their recording's time dropped"] += int(rows[frame_of < 0].sum())
    tally["boxes passed over for a later label of the same frame"] += int(rows[inside & ~used].sum())
    tally["rows mark no object"] += int((np.repeat(used, rows) & ~is_object).sum())
    times, labelled, others = times[used], frame_of[used], np.setdiff1d(np.flatnonzero(is_ours), frame_of[used])
    if config.unlabelled == "empty":
        times, order = np.unique(np.append(times, bounds[others, 1]), return_index=True)
        labelled = np.append(labelled, others)[order]
    else:
        tally["unlabelled frames skipped"] += len(others)
    duration_us = int(np.diff(bounds[:, 1], prepend=frames.start_us)[is_ours].sum())
    kept = boxes[np.repeat(used, rows) & is_object]
    return LabelledRecording(frames, times, labelled, kept, duration_us, spacing_us)


def _read_labels(config: DataConfig, frames: Frames, path: Path) -> Boxes:
    if not path.exists():
        raise InputError(f"{path} is missing. Put the labels of {frames.path.name} there, or move it out of the split.")
    if path.suffix == ".txt":
        # PEDRo's, which are of the one window that the sample holds.
        end_us = int(frames.bounds[-1, 1]) if len(frames) else 0
        return as_boxes([*yolo.read_one(path, end_us, frames.encoding.sensor)] or [Mark(end_us, 0, None)], {})
    if not len(boxes := read_boxes(path)) and not config.unlabelled:
        raise InputError(
            f"{path} is empty: it holds no boxes. Move the recording out of the split, or add to {config.file} "
            "`unlabelled: skip` or, if frames with no label show no object, `unlabelled: empty`."
        )
    return boxes


def _map_classes(config: DataConfig, boxes: Boxes, path: Path) -> Boxes:
    """Renumber to the model's classes, with -1 for a row that marks no object."""
    ids = np.unique(boxes.class_id[boxes.xywh[:, 2:].any(axis=1)]).tolist()
    if unknown := [str(key) for key in ids if key not in config.class_map]:
        raise InputError(
            f"{path} has class {', '.join(unknown)}, but {config.file} names only {len(config.names)} "
            f"(id {', '.join(map(str, config.class_map))}). "
            f"Add to `names:`, or map it, as in `class_map: {{{unknown[0]}: null}}`."
        )
    numbers = {name.casefold(): number for number, name in config.names.items()}
    for key, name in names_beside(path.parent).items():
        if key in ids and config.class_map[key] not in (None, numbers.get(name.casefold(), config.class_map[key])):
            raise InputError(
                f"{path.with_name(DICTIONARY)} calls class {key} {name!r}, but {config.file} gives that name another "
                "id. Make `names:` agree with the label files or, if the dictionary is out of date, delete it."
            )
    targets = np.array([*(-1 if config.class_map[key] is None else config.class_map[key] for key in ids), -1], np.int64)
    return replace(boxes, class_id=targets[np.searchsorted(ids, boxes.class_id)])


def put_on_sensor(config: DataConfig, recordings: list[LabelledRecording], tally: Counter[str]) -> None:
    """Scale the boxes to sensor pixels, and clip them. In place, since a large set's fill much of the memory."""
    for index, scale in enumerate(_label_scales(config, recordings)):
        given = recordings[index].boxes.scaled(scale)
        boxes = given.clipped(*recordings[index].frames.encoding.sensor)
        kept = boxes.has_area
        tally["boxes with no area on the sensor dropped"] += int((~kept).sum())
        tally["boxes clipped to the sensor"] += int((kept & (abs(boxes.xywh - given.xywh) > 0.01).any(axis=1)).sum())
        recordings[index] = replace(recordings[index], boxes=boxes if kept.all() else boxes[kept])


def _label_scales(config: DataConfig, recordings: list[LabelledRecording]) -> list[int]:
    """Sensor pixels in one label pixel. A recording that cannot tell follows the others, if they agree."""
    cells = [each.frames.stored_cell for each in recordings]
    scales = [
        pixel_scale(each.frames, each.boxes, labels_beside(each.frames.path), config.labels_in) for each in recordings
    ]
    in_tensor_pixels = {
        scale > 1
        for scale, cell, each in zip(scales, cells, recordings, strict=True)
        if scale and cell > 1 and len(each.boxes)
    }
    if None in scales and len(in_tensor_pixels) != 1:
        raise undecided_scale(labels_beside(recordings[scales.index(None)].frames.path), config.file)
    if True in in_tensor_pixels and not config.labels_in:
        log.info("Labels are read in tensor pixels, which puts them on the events.")
    return [scale or (cell if True in in_tensor_pixels else 1) for scale, cell in zip(scales, cells, strict=True)]

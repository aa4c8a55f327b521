"""The labelled frames of a split, checked before any long work starts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from evyolo.boxes import Boxes
from evyolo.data.alignment import assign_to_frames, pixel_scale
from evyolo.data.config import DataConfig
from evyolo.encoding import Encoding
from evyolo.errors import InputError, log
from evyolo.io.labels import labels_beside, read_boxes
from evyolo.io.recording import Recording
from evyolo.io.tensors import TensorFile
from evyolo.sources import as_frames
from evyolo.sources.base import Frames
from evyolo.sources.event_frames import EventFrames


@dataclass(frozen=True)
class LabelledRecording:
    frames: Frames
    labelled: np.ndarray  # indices of the frames to use, some perhaps with no box
    boxes: Boxes  # in sensor pixels, with the model's classes
    frame_of: np.ndarray  # each box's frame, ascending

    def __iter__(self) -> Iterator[tuple[int, Boxes]]:
        """Each labelled frame's index and boxes."""
        starts, ends = (self.frame_of.searchsorted(self.labelled, side).tolist() for side in ("left", "right"))
        for index, start, end in zip(self.labelled.tolist(), starts, ends, strict=True):
            yield index, self.boxes[start:end]


def index_split(
    config: DataConfig, split: str, encoding: Encoding, files: Sequence[Recording | TensorFile] = ()
) -> list[LabelledRecording]:
    """`files` are the split's, if they are open already."""
    tally: Counter[str] = Counter()
    opened = tqdm(files or config.open(split), desc=f"Indexing {split}", unit=" files", leave=False, delay=2)
    recordings = [_match_labels(config, as_frames(file, encoding, config.settings.reading), tally) for file in opened]
    scales = _label_scales(config, recordings)
    recordings = [_clip(recording, scale, tally) for recording, scale in zip(recordings, scales, strict=True)]
    frame_count, box_count = sum(len(each.labelled) for each in recordings), sum(len(each.boxes) for each in recordings)
    if not box_count:
        raise InputError(f"{config.file}: the {split} split has no usable box. Check its label files and `names:`.")
    notes = "".join(f"; {count} {what}" for what, count in tally.items() if count)
    log.info(f"{split}: {len(recordings)} recordings, {frame_count} labelled frames, {box_count} boxes{notes}")
    return recordings


def _match_labels(config: DataConfig, frames: Frames, tally: Counter[str]) -> LabelledRecording:
    path, label_path = frames.path, labels_beside(frames.path)
    if not label_path.exists():
        raise InputError(f"{label_path} is missing. Put the labels of {path.name} there, or move it out of the split.")
    boxes = read_boxes(label_path)
    if not len(boxes) and not config.unlabelled_is_empty:
        raise InputError(
            f"{label_path} is empty: it holds no boxes. Move the recording out of the split or, if frames with no "
            f"label show no object, add `unlabelled: empty` to {config.file}."
        )
    boxes = _map_classes(config, boxes, label_path)
    if not len(frames):
        raise InputError(f"{path} holds no events. Move it out of the split.")
    if isinstance(frames, EventFrames):
        tally.update(frames.recording.dropped)
    frame_of, outside = assign_to_frames(boxes.t, frames.bounds, label_path) if len(boxes) else (boxes.t, 0)
    labelled = np.arange(len(frames)) if config.unlabelled_is_empty else np.unique(frame_of[frame_of >= 0])
    tally["boxes outside their recording's time dropped"] += outside
    tally["boxes passed over for a later label of the same frame"] += int((frame_of < 0).sum()) - outside
    tally["rows mark no object"] += int(((frame_of >= 0) & (boxes.class_id < 0)).sum())
    tally["unlabelled frames skipped"] += len(frames) - len(labelled)
    used = (frame_of >= 0) & (boxes.class_id >= 0)
    return LabelledRecording(frames, labelled, boxes[used], frame_of[used])


def _map_classes(config: DataConfig, boxes: Boxes, path: Path) -> Boxes:
    """Renumber to the model's classes, with -1 for a row that marks no object."""
    ids, positions = np.unique(boxes.class_id, return_inverse=True)
    if unknown := [str(key) for key in ids.tolist() if key not in config.class_map]:
        raise InputError(
            f"{path} has class {', '.join(unknown)}, but {config.file} names only {len(config.names)} "
            f"(id {', '.join(map(str, config.class_map))}). "
            f"Add to `names:`, or map it, as in `class_map: {{{unknown[0]}: null}}`."
        )
    targets = [config.class_map[key] for key in ids.tolist()]
    return replace(boxes, class_id=np.array([-1 if each is None else each for each in targets], np.int64)[positions])


def _label_scales(config: DataConfig, recordings: list[LabelledRecording]) -> list[int]:
    """Sensor pixels in one label pixel. A recording that cannot tell follows the others, if they agree."""
    cells = [each.frames.stored_cell for each in recordings]
    if config.labels_in:
        return cells if config.labels_in == "tensor" else [1] * len(cells)
    scales = []
    for each in recordings:
        path = labels_beside(each.frames.path)
        scales.append(pixel_scale(each.frames, each.boxes, each.frame_of, path) if len(each.boxes) else 1)
        each.frames.close()
    in_tensor_pixels = {
        scale > 1
        for scale, cell, each in zip(scales, cells, recordings, strict=True)
        if scale and cell > 1 and len(each.boxes)
    }
    if None in scales and len(in_tensor_pixels) != 1:
        raise InputError(
            f"{labels_beside(recordings[scales.index(None)].frames.path)} may be in sensor pixels or in the smaller "
            f"tensor's pixels: the boxes fit both. Add `labels_in: sensor` or `labels_in: tensor` to {config.file}."
        )
    if True in in_tensor_pixels:
        log.info("Labels are read in tensor pixels, which puts them on the events.")
    return [scale or (cell if True in in_tensor_pixels else 1) for scale, cell in zip(scales, cells, strict=True)]


def _clip(recording: LabelledRecording, scale: int, tally: Counter[str]) -> LabelledRecording:
    given = recording.boxes.scaled(scale)
    boxes = given.clipped(*recording.frames.encoding.sensor)
    kept = boxes.has_area
    tally["boxes with no area on the sensor dropped"] += int((~kept).sum())
    tally["boxes clipped to the sensor"] += int((kept & (abs(boxes.xywh - given.xywh) > 0.01).any(axis=1)).sum())
    return replace(recording, boxes=boxes[kept], frame_of=recording.frame_of[kept])

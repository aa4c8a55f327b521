"""`evyolo convert`: events to events, to tensors or to video."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from evyolo.boxes import Boxes
from evyolo.data.config import settings_in
from evyolo.encoding import UNKNOWN, Encoding
from evyolo.errors import InputError, blame, log
from evyolo.io.event_writers import write_events
from evyolo.io.files import atomic, files_below, require_writable
from evyolo.io.labels import labels_beside, read_boxes, recording_name, write_boxes
from evyolo.io.opening import SUFFIXES, find_recordings, open_source
from evyolo.io.recording import Recording
from evyolo.io.tensors import write_tensors
from evyolo.io.video import VIDEO_SUFFIXES, frame_video
from evyolo.io.yaml_files import read_yaml
from evyolo.progress import progress
from evyolo.sources import as_frames, choose_encoding
from evyolo.sources.base import Frames
from evyolo.sources.settings import Settings, merge
from evyolo.windows import origin
from evyolo.workers import failures_on_all_cores

TENSOR_SUFFIX = ".h5"
EVENT_SUFFIXES = (".hdf5", ".dat", ".npz")
_TARGET_SUFFIXES = (TENSOR_SUFFIX, *EVENT_SUFFIXES, *VIDEO_SUFFIXES)
_VIDEO_SIDE = 1280


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    settings: Settings
    encoding: Encoding | None


def convert(
    source: Path, target: Path, to: str | None = None, encoding: Encoding | None = None, **options: Any
) -> list[Path]:
    """Convert a recording, or a folder of them to the suffix `to`, and return what was written."""
    sources, description = find_recordings(source), source / "data.yaml"
    keys = read_yaml(description) if description.is_file() else {}
    with blame(description):
        described = settings_in(keys)
    settings = Settings.parse(merge(described, options))
    asked = Settings.parse(options)
    if encoding and (asked.given or asked.long_side):
        raise InputError("Give either a model, whose encoding is then used, or encoding settings.")
    jobs = [Job(each, _target(source, each, target, to), settings, encoding) for each in sources]
    inputs = {path.resolve() for path in (files_below(source, SUFFIXES) if source.is_dir() else sources)}
    for job in jobs:
        if job.target.resolve() in inputs:
            raise InputError(f"{job.target} is an input, which evyolo never overwrites. Choose another name or folder.")
    if jobs[0].target.suffix.lower() in EVENT_SUFFIXES and (encoding or asked.given or asked.long_side):
        raise InputError(f"{jobs[0].target} would hold events as they are, so no encoding applies. Write .h5 or .mp4.")
    require_writable(jobs[0].target.parent)
    if len(jobs) == 1:
        _run(jobs[0])
    elif failures := failures_on_all_cores(_run, jobs):
        raise InputError(f"{len(failures)} of {len(jobs)} files were not converted:\n" + "\n".join(failures))
    if keys and jobs[0].target.suffix not in VIDEO_SUFFIXES:
        _carry_description(keys, target / description.name, jobs[0].target.suffix)
    return [job.target for job in jobs]


def _target(place: Path, source: Path, target: Path, to: str | None) -> Path:
    suffix = f".{to.lower().lstrip('.')}" if to else TENSOR_SUFFIX
    if place != source and target.suffix.lower() in _TARGET_SUFFIXES:
        raise InputError(
            f"{place} is a folder, so the output is one too: evyolo convert {place} DIR --to {target.suffix[1:]}"
        )
    if place != source or target.is_dir() or not target.suffix:
        below = source.parent.relative_to(place) if place != source else Path()
        target = target / below / f"{recording_name(source)}{suffix}"
    if target.suffix.lower() not in _TARGET_SUFFIXES:
        raise InputError(f"{target} must end in .h5 (tensors), {', '.join(EVENT_SUFFIXES)} (events) or .mp4 (video).")
    return target


def _run(job: Job) -> None:
    opened, suffix = open_source(job.source, job.settings.reading), job.target.suffix.lower()
    if suffix in EVENT_SUFFIXES:
        if not isinstance(opened, Recording):
            raise InputError(f"{job.source} holds frames, from which its events cannot be had back.")
        labels = _labels_to_carry(job, 0)
        write_events(job.target, progress(opened.chunks(), "chunks"))
    else:
        is_video = suffix in VIDEO_SUFFIXES
        encoding = job.encoding or choose_encoding([opened], job.settings, _VIDEO_SIDE if is_video else 0)
        frames = as_frames(opened, encoding, job.settings.reading)
        if not len(frames):
            raise InputError(f"{job.source} holds no events, so {job.target} was not written.")
        if is_video:
            return _write_video(job.target, frames)
        if encoding.representation == UNKNOWN:
            raise InputError(f"{job.source} does not say how its frames were made. Give `representation`.")
        # Metavision's layout has no start time, so frames and labels move to a clock that starts at 0.
        origin_us = frames.start_us if frames.encoding.period_us else origin(frames.start_us, 1)
        if origin_us:
            log.warning(f"{job.target}: time 0 is {origin_us:,} µs on the clock of {job.source.name}.")
        labels = _labels_to_carry(job, origin_us)
        write_tensors(job.target, progress(frames, "frames"), frames.encoding, origin_us)
    if labels is not None:
        write_boxes(labels_beside(job.target), labels)
    return None


def _labels_to_carry(job: Job, origin_us: int) -> Boxes | None:
    """The boxes to write beside the target, or None if there are none or they are there already."""
    source, target = labels_beside(job.source), labels_beside(job.target)
    if not source.exists():
        return None
    boxes = read_boxes(source)
    boxes = replace(boxes, t=boxes.t - origin_us)
    if not target.exists():
        return boxes
    if all(map(np.array_equal, vars(boxes).values(), vars(read_boxes(target)).values())):
        return None
    raise InputError(
        f"{target} holds other labels than {job.target.name} needs, and is never overwritten. Choose another folder."
    )


def _write_video(path: Path, frames: Frames) -> None:
    with frame_video(path, frames.encoding, {}) as show:
        for frame in progress(frames, "frames"):
            show(frame, None)


def _carry_description(keys: dict[str, Any], target: Path, suffix: str) -> None:
    """The new files state for themselves how to read them."""
    stated = {"path", "sensor", "columns", "time_unit"} | ({"encoding"} if suffix == TENSOR_SUFFIX else set())
    if not target.exists():
        with atomic(target) as partial:
            kept = {key: value for key, value in keys.items() if str(key).lower() not in stated}
            partial.write_text(yaml.safe_dump(kept, sort_keys=False, allow_unicode=True), "utf-8")

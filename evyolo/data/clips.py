"""The labelled clips of a split, read and checked before any long work starts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from evyolo import processes
from evyolo.data.config import DataConfig
from evyolo.data.layouts import folder_labels, has_intervals, natural_order
from evyolo.encoding import Encoding
from evyolo.errors import InputError, log
from evyolo.io.intervals import Interval, intervals_beside, read_intervals
from evyolo.io.recording import Recording
from evyolo.io.tensors import TensorFile
from evyolo.progress import progress
from evyolo.sources import as_frames
from evyolo.sources.base import Frames
from evyolo.sources.clips import Clip, Span, read_clip, span_of
from evyolo.sources.event_frames import EventFrames

Guard = Callable[[], AbstractContextManager[object]]  # around the work on each file
_EMPTY = "clips with no events skipped"


@dataclass(frozen=True)
class ClipFile:
    file: Recording | TensorFile
    path: Path
    label: str  # of the whole file, where it has no intervals
    intervals: list[Interval] | None


@dataclass(frozen=True)
class LabelledClip:
    frames: Frames
    span: Span | None  # None for the whole file
    class_id: int
    duration_us: int
    held: Clip | None  # None where memory is short

    def read(self) -> Clip | None:
        try:
            return self.held or read_clip(self.frames, self.span)
        finally:
            self.frames.close()

    @property
    def name(self) -> str:
        path = self.frames.path
        return f"{path.parent.name}/{path.name}" if self.span is None else f"{path.name}#{self.span[0]}"


def clip_paths(config: DataConfig, split: str, names: Sequence[str] = ()) -> dict[Path, str]:
    """Each file of a split with its class folder's name, or "" where a file of intervals labels it."""
    labels: dict[Path, str] = {}
    for place, paths in config.splits.places(config.source_of(split)).items():
        by_folder = folder_labels(place, paths, [*names, *config.names.values()])
        is_of_intervals = any(map(has_intervals, paths))
        for path in paths:
            if is_of_intervals and not has_intervals(path):
                raise InputError(
                    f"{intervals_beside(path)} is missing. Put the intervals of {path.name} there, or move it out."
                )
            if is_of_intervals or path in by_folder:
                labels[path] = "" if is_of_intervals else by_folder[path]
            elif split not in config.hold_out:
                log.warning(f"{path} is in no class folder, and is passed over.")
    return config.share_of(split, labels)


def open_clips(config: DataConfig, split: str, names: Sequence[str] = (), guard: Guard = nullcontext) -> list[ClipFile]:
    files: list[ClipFile] = []
    for path, label in progress(clip_paths(config, split, names).items(), "files", f"Opening {split}"):
        if path.is_file() and not path.stat().st_size:
            log.warning(f"{path} is empty (0 bytes), and is skipped.")
            continue
        with guard():
            intervals = None if label else read_intervals(intervals_beside(path))
            if intervals and (stretches := config.splits.stretches(config.source_of(split), path)):
                intervals = [
                    row for row in intervals if any(a <= row.start_us and row.end_us <= b for a, b in stretches)
                ]
            files.append(ClipFile(config.open_one(path, not files), path, label, intervals))
    if not files:
        raise InputError(f"{config.file}: the {split} split has no clips. It needs two or more files of each class.")
    return files


def class_names(config: DataConfig, files: Sequence[ClipFile]) -> dict[int, str]:
    """The classes that data.yaml names, or else those of these files."""
    labels = [label for each in files for label in [each.label, *(row.label for row in each.intervals or [])] if label]
    found = {label.casefold(): label for label in sorted(set(labels), reverse=True)}
    names = config.names or dict(enumerate(sorted(found.values(), key=natural_order)))
    if len(names) < 2:
        raise InputError(f"{config.file}: a classifier needs two classes or more, and this has {list(names.values())}.")
    return names


def index_clips(
    config: DataConfig,
    split: str,
    encoding: Encoding,
    names: Mapping[int, str],
    files: Sequence[ClipFile] = (),
    hold: bool = True,
    tally: Counter[str] | None = None,
    guard: Guard = nullcontext,
) -> list[LabelledClip]:
    """`names` are the model's classes, and `files` the split's, if they are open already."""
    tally = Counter() if tally is None else tally
    clips, room = [], hold * processes.memory_for_a_cache()
    files = files or open_clips(config, split, [*names.values()])
    numbers = {name.casefold(): number for number, name in names.items()}
    for each in progress(files, "files", f"Indexing {split}"):
        with guard():
            frames = as_frames(each.file, encoding, config.settings.reading)
            for class_id, span, clip in _read_clips(config, each, frames, numbers, tally):
                room -= clip.nbytes
                clips.append(
                    LabelledClip(frames, span, class_id, clip.end_us - clip.start_us, clip if room > 0 else None)
                )
    if not clips:
        raise InputError(f"{config.file}: the {split} split has no clip with events and a class.")
    notes = "".join(f"; {count} {what}" for what, count in tally.items() if count)
    log.info(f"{split}: {len(clips)} clips of {len({each.class_id for each in clips})} classes{notes}")
    return clips


def require_learnt(train: Sequence[LabelledClip], others: Sequence[LabelledClip], names: Mapping[int, str]) -> None:
    learnt = {each.class_id for each in train}
    if unseen := [each for each in others if each.class_id not in learnt]:
        raise InputError(
            f"{unseen[0].frames.path} has the class {names[unseen[0].class_id]!r}, but the train split has no clip of "
            "it. Give it training clips, or move it out."
        )


def _read_clips(
    config: DataConfig, source: ClipFile, frames: Frames, numbers: Mapping[str, int], tally: Counter[str]
) -> Iterator[tuple[int, Span | None, Clip]]:
    for label, span in _labelled_spans(source, frames, tally):
        if (class_id := _class_id(config, label, numbers, source)) is None:
            tally["clips of no class skipped"] += 1
        elif (clip := read_clip(frames, span)) is None:
            tally[_EMPTY] += 1
            if tally[_EMPTY] <= 3:
                log.warning(f"{source.path} holds no events{f' from {span[0]:,} µs' if span else ''}: skipped.")
        else:
            yield class_id, span, clip
    tally.update(frames.recording.dropped if isinstance(frames, EventFrames) else {})
    frames.close()


def _class_id(config: DataConfig, label: str, numbers: Mapping[str, int], source: ClipFile) -> int | None:
    """A label is a class's name or, where data.yaml has `names:`, its id."""
    name = label
    if label.casefold() not in numbers and label.isdecimal() and int(label) in config.class_map:
        if (own_number := config.class_map[int(label)]) is None:
            return None
        name = config.names[own_number]
    if name.casefold() not in numbers:
        where = source.path if source.intervals is None else intervals_beside(source.path)
        raise InputError(
            f"{where} has the class {name!r}, which is not among those to train on or of the model "
            f"({', '.join(list(numbers)[:30])}). "
            "Every class needs training clips, and a place in `names:` if that is given."
        )
    return numbers[name.casefold()]


def _labelled_spans(source: ClipFile, frames: Frames, tally: Counter[str]) -> Iterator[tuple[str, Span | None]]:
    if not source.intervals:
        tally["recordings with no interval skipped"] += source.intervals is not None
        yield from [(source.label, None)] if source.label else []
        return
    rows = sorted(set(source.intervals), key=lambda row: (row.start_us, row.end_us, row.label))
    start_us, end_us = span_of(frames) or (0, 0)
    last_us = max(row.end_us for row in rows)
    outside = sum(row.end_us <= start_us or row.start_us >= end_us for row in rows)
    # Times in ms or s crowd into the recording's first thousandth.
    if end_us and (2 * outside > len(rows) or last_us <= end_us / 500):
        raise InputError(
            f"{intervals_beside(source.path)} has intervals from {rows[0].start_us:,} to {last_us:,} µs, but its "
            f"recording runs from {start_us:,} to {end_us:,} µs. Times must be microseconds on the recording's clock."
        )
    tally["intervals given twice, used once"] += len(source.intervals) - len(rows)
    tally["intervals repeat a class of their recording"] += len(rows) - len({row.label for row in rows})
    tally["intervals overlap the one before"] += sum(late.start_us < early.end_us for early, late in pairwise(rows))
    yield from ((row.label, (row.start_us, row.end_us)) for row in rows)

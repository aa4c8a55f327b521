"""Stretches of time with a class: DVS128 Gesture's `_labels.csv`, and Metavision's `_labels.npz`."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evyolo.errors import InputError
from evyolo.io.arrays import npz_members
from evyolo.io.files import atomic
from evyolo.io.labels import recording_name
from evyolo.io.tables import as_cell, read_table

_COLUMNS = {
    "class": ["class", "label", "gesture", "class_id", "class_name"],
    "start": ["startTime_usec", "start_us", "start_usec", "start_time_us", "start"],
    "end": ["endTime_usec", "end_us", "end_usec", "end_time_us", "end"],
}
_LONGEST_STEP = 1.5  # in label periods; a longer one is a gap in the labels


class Interval(NamedTuple):
    label: str
    start_us: int
    end_us: int
    confidence: float = 1.0


def intervals_beside(recording: Path) -> Path:
    """The label file that exists or, with none, the name that a CSV file would have."""
    table = recording.with_name(f"{recording_name(recording)}_labels.csv")
    arrays = table.with_suffix(".npz")
    return arrays if not table.exists() and arrays.exists() else table


def read_intervals(path: Path) -> list[Interval]:
    if path.suffix == ".npz":
        return _runs_of_labels(path)
    intervals = []
    for row in read_table(path, _COLUMNS, needed=3):
        label = str(row.whole("class")) if row.is_number("class") else row.text("class")
        intervals.append(each := Interval(label, row.whole("start"), row.whole("end")))
        if each.end_us < each.start_us:
            raise row.error(f"it ends at {each.end_us:,} µs, before it starts at {each.start_us:,}.")
    return intervals


def _runs_of_labels(path: Path) -> list[Interval]:
    """Metavision labels each period at its end. Periods of one class that follow each other become one interval."""
    members = npz_members(path)
    if not {"ts", "labels"} <= members.keys():
        raise InputError(f"{path} needs the arrays ts and labels. It has {', '.join(members) or 'none'}.")
    t, labels = (members[name].whole().reshape(-1) for name in ("ts", "labels"))
    are_numbers = t.dtype.kind in "iuf" and labels.dtype.kind in "iuf" and np.isfinite([*t, *labels]).all()
    if len(t) != len(labels) or not are_numbers:
        raise InputError(f"{path} needs one class id in `labels` for each time in `ts`.")
    if not len(t):
        return []
    t, firsts = np.unique(t.astype(np.int64), return_index=True)
    labels = labels[firsts].astype(np.int64)
    period = int(np.median(np.diff(t))) if len(t) > 1 else int(t[0])
    follows = np.diff(t) <= _LONGEST_STEP * period
    starts = np.where(np.append(False, follows), np.roll(t, 1), t - period)
    runs = np.split(np.arange(len(t)), np.flatnonzero(~follows | (np.diff(labels) != 0)) + 1)
    return [Interval(str(labels[run[0]]), int(starts[run[0]]), int(t[run[-1]])) for run in runs]


def write_intervals(path: Path, intervals: Iterable[Interval]) -> None:
    with atomic(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow([*(names[0] for names in _COLUMNS.values()), "confidence"])
        table.writerows([as_cell(label), start, end, round(score, 4)] for label, start, end, score in intervals)

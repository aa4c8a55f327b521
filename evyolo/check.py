"""`evyolo check`: what is in a data set, what is wrong with it, and a picture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from evyolo import render
from evyolo.data.clips import class_names, index_clips, open_clips, require_learnt
from evyolo.data.config import DataConfig
from evyolo.data.fit import misfits
from evyolo.data.index import LabelledRecording, match_labels, put_on_sensor
from evyolo.data.leaks import leaks
from evyolo.encoding import Encoding
from evyolo.errors import InputError
from evyolo.info import as_text
from evyolo.io.files import require_writable
from evyolo.io.video import save_picture
from evyolo.progress import progress
from evyolo.sampling import evenly
from evyolo.sources import as_frames
from evyolo.sources.choose import choose_clip_encoding, choose_training_encoding, fit_max_count

_TILES_A_SPLIT = 8
_TILE_WIDTH = 400
_INSPECTED_RECORDINGS, _INSPECTED_FRAMES = 100, 256
_SMALL_SIDE = 8  # in a frame's pixels: the network's finest stride
_SHOWN_PROBLEMS = 30


@dataclass
class Findings:
    """Problems stop a run or spoil its result. Notes are worth a look."""

    task: str
    encoding: str = ""
    splits: dict[str, dict[str, Any]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    picture: str | None = None

    def __str__(self) -> str:
        lines = [as_text({"task": self.task, "encoding": self.encoding, **self.splits})]
        lines += [f"note: {each}" for each in self.notes] + [
            f"problem: {each}" for each in self.problems[:_SHOWN_PROBLEMS]
        ]
        verdict = f"{len(self.problems) or 'No'} problem{'s' * (len(self.problems) != 1)} found."
        return "\n".join([*lines, verdict + (f" Look at {self.picture}" if self.picture else "")])

    @contextmanager
    def noting(self) -> Iterator[None]:
        """A bad file does not hide the faults of the others."""
        try:
            yield
        except InputError as error:
            if str(error) not in self.problems:
                self.problems.append(str(error))


def check(config: DataConfig, picture: Path) -> Findings:
    require_writable(picture.parent)
    findings = Findings(config.task)
    tiles = (_check_recordings if config.task == "detect" else _check_clips)(config, findings)
    with findings.noting():
        findings.problems += leaks(config, config.present_splits)
    if missing := [split for split in ("train", "val") if split not in config.present_splits]:
        findings.notes.append(f"{config.file} has no `{missing[0]}:` entry, which training needs.")
    if tiles:
        save_picture(picture, render.contact_sheet(tiles, columns=4))
        findings.picture = str(picture)
    return findings


def _check_recordings(config: DataConfig, findings: Findings) -> list[np.ndarray]:
    tiles: list[np.ndarray] = []
    encoding: Encoding | None = None
    for split in config.present_splits:
        files, recordings, tally = list[Any](), [], Counter[str]()
        with findings.noting():
            for path in config.recordings(split):
                with findings.noting():
                    files.append(config.open_one(path, is_first=not files))
            encoding = encoding or (choose_training_encoding(files, config.settings) if files else None)
        for file in progress(files if encoding else [], "files", f"Indexing {split}"):
            with findings.noting():
                frames = as_frames(file, encoding, config.settings.reading)  # type: ignore[arg-type]
                recordings.append(match_labels(config, split, frames, tally))
        if recordings:
            with findings.noting():
                put_on_sensor(config, recordings, tally)
                findings.encoding = findings.encoding or recordings[0].frames.encoding.describe()
                findings.splits[split] = _describe_recordings(recordings, config.names) | dict(+tally)
                tiles += [_tile(split, *each, config.names) for each in _spread(recordings)]
                _judge_recordings(split, recordings, findings)
    return tiles


def _describe_recordings(recordings: Sequence[LabelledRecording], names: dict[int, str]) -> dict[str, Any]:
    steps = np.concatenate([np.diff(each.times) for each in recordings])
    counts = sum(np.bincount(each.boxes.class_id, minlength=len(names)) for each in recordings)
    sizes = np.concatenate([evenly(each.boxes.xywh, 2000)[:, 2:] for each in recordings])
    quantiles = np.percentile(sizes, [5, 50, 95], axis=0).T.round(1).tolist() if len(sizes) else [None, None]
    return {
        "recordings": len(recordings),
        "duration_s": round(sum(each.duration_us for each in recordings) / 1e6, 2),
        "sensors": sorted({"{}×{}".format(*each.frames.encoding.sensor) for each in recordings}),
        "labelled_frames": sum(len(each.times) for each in recordings),
        "label_rate_hz": round(1e6 / float(np.median(steps)), 2) if len(steps) else None,
        "boxes": int(np.sum(counts)),
        "boxes_by_class": dict(zip(names.values(), np.asarray(counts).tolist(), strict=True)),
        "width_5_50_95%": quantiles[0],
        "height_5_50_95%": quantiles[1],
    }


def _judge_recordings(split: str, recordings: Sequence[LabelledRecording], findings: Findings) -> None:
    facts, notes = findings.splits[split], findings.notes
    if not facts["boxes"]:
        raise InputError(f"the {split} split has no usable box. Check its label files and `names:`.")
    faults, fit = misfits(recordings, _INSPECTED_RECORDINGS, _INSPECTED_FRAMES)
    findings.problems += faults
    if silent := int(fit.is_silent.sum()):
        notes.append(f"{split}: {silent} of {len(fit.is_silent)} sampled boxes lie over no events.")
    for what in ("boxes outside their recording's time dropped", "boxes with no area on the sensor dropped"):
        notes += [f"{split}: {facts[what]} {what}."] if what in facts else []
    if len(facts["sensors"]) > 1:
        notes.append(
            f"{split} mixes sensors, each of which is scaled to the nearest size: {', '.join(facts['sensors'])}."
        )
    if min(facts["width_5_50_95%"][1], facts["height_5_50_95%"][1]) < _SMALL_SIDE * recordings[0].frames.encoding.scale:
        notes.append(f"{split}: half of the boxes are under {_SMALL_SIDE} pixels in a frame. A larger `size` may help.")
    _judge_balance(split, facts["boxes_by_class"], findings)


def _judge_balance(split: str, counts: dict[str, int], findings: Findings) -> None:
    if rare := [f"{name} ({count})" for name, count in counts.items() if 20 * count < max(counts.values())]:
        findings.notes.append(
            f"{split} has under a twentieth as many of {', '.join(rare[:10])} as of its commonest class."
        )


def _spread(recordings: Sequence[LabelledRecording]) -> list[tuple[LabelledRecording, int]]:
    ends = np.cumsum([len(each.times) for each in recordings])
    picks = np.unique((np.arange(_TILES_A_SPLIT if ends[-1] else 0) + 0.5) * ends[-1] // _TILES_A_SPLIT).astype(int)
    numbers = ends.searchsorted(picks, "right")
    return [
        (recordings[number], pick - ends[number] + len(recordings[number].times))
        for number, pick in zip(numbers, picks, strict=True)
    ]


def _tile(split: str, recording: LabelledRecording, position: int, names: dict[int, str]) -> np.ndarray:
    frames, (index, boxes) = recording.frames, recording[position]
    zoom = _TILE_WIDTH / frames.encoding.size[0]
    tile = cv2.resize(render.draw_events(frames[index].data), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    render.draw_boxes(tile, boxes.scaled(zoom / frames.encoding.scale), render.captions(boxes, names, confidence=False))
    render.draw_note(tile, f"{split}/{frames.path.name} {render.clock(recording.times[position] - frames.start_us)}")
    frames.close()
    return tile


def _check_clips(config: DataConfig, findings: Findings) -> list[np.ndarray]:
    tiles: list[np.ndarray] = []
    names, encoding, train = dict[int, str](), None, None
    for split in config.present_splits:
        with findings.noting():
            files, tally = open_clips(config, split, [*names.values()], findings.noting), Counter[str]()
            names = names or class_names(config, files)
            timed = any(each.intervals for each in files)
            encoding = encoding or choose_clip_encoding(
                [each.file for each in files], config.settings, {"parts": 6}, 160, timed
            )
            clips = index_clips(config, split, encoding.encoding, names, files, False, tally, findings.noting)
            durations = np.percentile([each.duration_us / 1e6 for each in clips], [0, 50, 100]).round(3).tolist()
            counts = Counter(each.class_id for each in clips)
            findings.splits[split] = {
                "files": len(files),
                "clips": len(clips),
                "duration_s": round(sum(each.duration_us for each in clips) / 1e6, 2),
                "clip_s_least_median_most": durations,
                "clips_by_class": {name: counts[key] for key, name in names.items()},
            } | dict(+tally)
            findings.notes += [f"{split}: {count} {what}." for what, count in (+tally).items()]
            _judge_balance(split, findings.splits[split]["clips_by_class"], findings)
            shown = [(each, each.read()) for each in evenly(clips, 2 * _TILES_A_SPLIT)]
            drawn = fit_max_count(encoding, [clip for _, clip in shown])
            tiles += [
                render.draw_clip(drawn.encode(clip), names[each.class_id], f"{split}/{each.name}")
                for each, clip in shown
            ]
            train = clips if split == "train" else train
            if train:
                require_learnt(train, clips, names)
    return tiles

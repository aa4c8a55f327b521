"""`val`: a model's scores on a split, from the same results that `predict` gives; or those of box files."""

import math
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from evyolo.boxes import Boxes
from evyolo.data.alignment import assign_to_frames, nearest, without_jitter
from evyolo.data.clips import index_clips
from evyolo.data.config import DataConfig
from evyolo.data.index import LabelledRecording, index_split
from evyolo.encoding import Frame
from evyolo.errors import InputError, log, require_known
from evyolo.inference.classifier import Classifier
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.inference.outputs import output_names
from evyolo.io.labels import read_boxes
from evyolo.io.recording import Recording
from evyolo.metrics.classes import ClassScores, score_classes
from evyolo.metrics.coco import Scorer, Scores
from evyolo.metrics.protocols import PROTOCOLS
from evyolo.progress import progress
from evyolo.sources import choose_encoding

_TOLERANCE_US = 50_000
_SHORTEST_PERIOD_US = 1000


def score_detector(
    detector: Detector, config: DataConfig, split: str, protocol: str | None, thresholds: Thresholds, model: Path
) -> Scores:
    names, protocol = detector.card.names, _protocol(config, protocol)
    if [name.lower() for name in config.names.values()] != [name.lower() for name in names.values()]:
        raise InputError(
            f"{config.file} names {list(config.names.values())}, but {model} detects {list(names.values())}. "
            "Give `names:` as the model has them, and map the labels with `class_map:`."
        )
    every_time, scorer = PROTOCOLS[protocol].is_prophesees, Scorer(names, protocol)
    recordings = index_split(config, split, detector.card.encoding, every_time=every_time)
    with progress(None, "frames", split, sum(len(each.times) for each in recordings)) as bar:
        for recording in recordings:
            frames = recording.frames
            chosen = nearest(recording.times, frames.bounds[:, 1]) if every_time else recording.labelled
            parts = []
            for _, found in detector(frames, thresholds, np.unique(chosen).tolist()):
                parts.append(found)
                bar.update()
            frames.close()
            _add(scorer, recording, recording.times, frames.bounds[chosen, 1], Boxes.concatenate(parts))
    return scorer.scores()


def score_box_files(folder: Path, config: DataConfig, split: str, protocol: str | None) -> Scores:
    """Score any detector's `_bbox.npy` files, one for each of the split's recordings."""
    if config.task != "detect":
        raise InputError(f"{config.file} is classification data, which has no boxes to score.")
    protocol, files = _protocol(config, protocol), config.open(split)
    paths = _box_files(folder, config.recordings(split))
    (spacing_us, ids), encoding = _survey(paths), choose_encoding(files, config.settings)
    period_us = _period(spacing_us, encoding.period_us)
    if period_us and all(isinstance(file, Recording) for file in files):
        encoding = replace(encoding, window_us=period_us, window_events=0, parts=0, step=0, adaptive=False)
    numbers, scorer = _class_numbers(config, ids, folder), Scorer(config.names, protocol)
    for recording, path in zip(index_split(config, split, encoding, files, every_time=True), paths, strict=True):
        found = read_boxes(path)
        classes = np.array([numbers[key] for key in ids], np.int64)[np.searchsorted(ids, found.class_id)]
        found = replace(found, t=without_jitter(found.t), class_id=classes).clipped(*recording.frames.encoding.sensor)
        times, answers = _answering_times(
            recording, np.unique(found.t), period_us, PROTOCOLS[protocol].is_prophesees, path
        )
        _add(scorer, recording, times, answers, found[found.has_area & (classes >= 0)])
    return scorer.scores()


def _protocol(config: DataConfig, given: str | None) -> str:
    require_known("protocol", name := str(given or config.protocol).lower(), PROTOCOLS)
    return name


def _add(scorer: Scorer, recording: LabelledRecording, times: np.ndarray, answers: np.ndarray, found: Boxes) -> None:
    """Each label time gets the detections of one time, its answer."""
    firsts, ends = found.t.searchsorted(answers), found.t.searchsorted(answers, "right")
    counts = ends - firsts
    rows = np.arange(counts.sum()) + np.repeat(firsts - counts.cumsum() + counts, counts)
    labels = recording.boxes[np.isin(recording.boxes.t, times)]
    scorer.add(labels, replace(found[rows], t=np.repeat(times, counts)), len(times))


def _box_files(folder: Path, recordings: list[Path]) -> list[Path]:
    if folder.is_file() and len(recordings) == 1:
        return [folder]
    options = [(folder / f"{name}_bbox.npy", folder / f"{name}.npy") for name in output_names(recordings)]
    paths = [short if short.exists() and not usual.exists() else usual for usual, short in options]
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(
            f"{missing[0]} is missing, as are {len(missing) - 1} more. Each recording of the split needs its file of "
            "detections, even if that is empty."
        )
    return paths


def _survey(paths: list[Path]) -> tuple[int, list[int]]:
    """What all the detections' times are multiples of, and their class ids."""
    period_us, ids = 0, set[int]()
    for found in map(read_boxes, paths):
        period_us, ids = math.gcd(period_us, int(np.gcd.reduce(found.t))), ids | {*np.unique(found.class_id).tolist()}
    return period_us, sorted(ids)


def _period(spacing_us: int, window_us: int) -> int:
    """That of the detector's windows, or 0 if it has none. One longer than the data's would excuse missed frames."""
    if not window_us or spacing_us % window_us:
        return spacing_us if _SHORTEST_PERIOD_US <= spacing_us < window_us else 0
    if spacing_us > window_us:
        log.warning(
            f"The detections are taken to be of {window_us / 1000:g} ms windows, but none lie between multiples of "
            f"{spacing_us / 1000:g} ms. If that is the detector's window, add window_ms={spacing_us / 1000:g}."
        )
    return window_us


def _class_numbers(config: DataConfig, ids: list[int], folder: Path) -> dict[int, int]:
    """Ids count the names from 0, as `predict` writes them, unless only the label files' own ids fit."""
    if {*ids} <= config.names.keys():
        return dict(zip(ids, ids, strict=True))
    if unknown := {*ids} - config.class_map.keys():
        raise InputError(f"{folder} has detections of class {min(unknown)}, which {config.file} does not name or map.")
    return {key: -1 if number is None else number for key, number in config.class_map.items()}


def _answering_times(
    recording: LabelledRecording, found_us: np.ndarray, period_us: int, every_time: bool, path: Path
) -> tuple[np.ndarray, np.ndarray]:
    """The label times to score, and for each the time whose detections answer it. A box file has no row where a
    detector found nothing, so a period, if there is one, says which times it looked at.
    """
    times, (start_us, end_us) = recording.times, recording.frames.bounds[[0, -1], [0, 1]]
    if len(found_us) and (found_us[-1] <= start_us or found_us[0] > end_us + period_us + _TOLERANCE_US):
        raise InputError(
            f"{path} has detections from {found_us[0]:,} to {found_us[-1]:,} µs, but its recording runs from "
            f"{start_us:,} to {end_us:,} µs. Times must be microseconds on the recording's clock."
        )
    if period_us:
        ends = np.arange(recording.frames.start_us // period_us + 1, -(-end_us // period_us) + 1) * period_us
        if every_time:
            return times, ends[nearest(times, ends)]
        window, is_last = assign_to_frames(times, np.column_stack([ends - period_us, ends]))
        return times[is_last], ends[window[is_last]]
    if not len(found_us):
        return times, times
    answers = found_us[nearest(times, found_us)]
    # A time with no detections must not borrow those of the one beside it.
    tolerance_us = min(_TOLERANCE_US, np.median(np.diff(found_us)) / 2) if len(found_us) > 1 else _TOLERANCE_US
    return times, np.where(abs(answers - times) <= tolerance_us, answers, times)


def score_classifier(classifier: Classifier, config: DataConfig, split: str) -> ClassScores:
    card = classifier.card
    clips, engine = index_clips(config, split, card.encoding, card.names), classifier.engine()
    started = time.perf_counter()
    inputs = ((each.class_id, Frame(0, card.clips.encode(each.read()), 0)) for each in progress(clips, "clips", split))
    rows = [(class_id, each.probabilities, each.spike_rates) for class_id, each in classifier.judge(inputs)]
    seconds, (truth, probabilities, rates) = time.perf_counter() - started, map(np.array, zip(*rows, strict=True))
    return score_classes(truth, probabilities, card.names, rates, seconds, engine.description)

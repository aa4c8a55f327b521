"""Writing a classifier's results as text, timelines and captioned videos."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, tee
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from evyolo import render
from evyolo.encoding import Encoding
from evyolo.inference.classifier import Classifier, Sliding, Verdict
from evyolo.inference.outputs import describe_outputs, output_paths
from evyolo.io.intervals import Interval, write_intervals
from evyolo.io.video import VIDEO_SUFFIXES, frame_video
from evyolo.sources.base import Frames
from evyolo.sources.event_frames import EventFrames

_CLASSES_SHOWN = 5
_PICTURE_US = 40_000
_PICTURE_SIDE = 640


@dataclass
class Gestures:
    """A result has `file` and `timeline`. A clip's also has `name`, and `probabilities` with the likeliest first."""

    engine: str
    results: list[dict[str, Any]] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = []
        for result in self.results:
            if "probabilities" in result:
                likeliest = list(result["probabilities"].items())[:_CLASSES_SHOWN]
                lines.append(f"{result['file']}: " + ", ".join(f"{name} {share:.2f}" for name, share in likeliest))
                continue
            lines.append(f"{result['file']}:" + ("" if result["timeline"] else " no gesture"))
            for row in result["timeline"]:
                start, end = (render.clock(row[key] - result["start_us"]) for key in ("start_us", "end_us"))
                lines.append(f"  {start} – {end}  {row['label']} {row['confidence']:.2f}")
        written = describe_outputs(self.outputs)
        return "\n".join(lines + [f"wrote {written}"] * bool(written))


def classify_files(
    classifier: Classifier, recordings: Iterable[Frames], sliding: Sliding
) -> Iterator[tuple[Frames, Verdict]]:
    """The files share one stream, so that a folder of short clips keeps every core busy."""
    owners, inputs = tee((frames, each) for frames in recordings for each in classifier.inputs(frames, sliding))
    for verdict, (frames, _) in zip(classifier(each for _, each in inputs), owners, strict=True):
        yield frames, verdict


def annotate_gestures(
    classifier: Classifier, recordings: list[Frames], sliding: Sliding, video: Path | None, timeline: Path | None
) -> Gestures:
    sources = [each.path for each in recordings]
    videos = output_paths(video, sources, VIDEO_SUFFIXES, ".mp4")
    tables = output_paths(timeline, sources, (".csv",), "_labels.csv")
    summary = Gestures(classifier.engine.description, outputs=[str(path) for path in (*videos, *tables) if path])
    verdicts = tqdm(classify_files(classifier, recordings, sliding), unit=" windows", leave=False, delay=2)
    for (frames, group), video_path, table_path in zip(
        groupby(verdicts, lambda pair: pair[0]), videos, tables, strict=True
    ):
        result, intervals = _result(classifier, (verdict for _, verdict in group), sliding.conf)
        summary.results.append({"file": str(frames.path), **result, "timeline": [row._asdict() for row in intervals]})
        if table_path:
            write_intervals(table_path, intervals)
        if video_path:
            _write_video(video_path, frames, intervals)
    return summary


def _result(classifier: Classifier, verdicts: Iterator[Verdict], conf: float) -> tuple[dict[str, Any], list[Interval]]:
    first, second = next(verdicts), next(verdicts, None)
    result: dict[str, Any] = {"start_us": first.frame.start_us}
    if second is not None:
        return result, classifier.timeline(chain([first, second], verdicts), conf)
    order = np.argsort(-first.probabilities, kind="stable").tolist()
    probabilities = {classifier.card.names[index]: float(first.probabilities[index]) for index in order}
    name, confidence = next(iter(probabilities.items()))
    result |= {"name": name, "probabilities": probabilities}
    return result, [Interval(name, first.frame.start_us, first.frame.t, confidence)]


def _write_video(path: Path, frames: Frames, intervals: Sequence[Interval]) -> None:
    """A clip's own frames are too long to watch, so events are drawn afresh, at the pace of a film."""
    if isinstance(frames, EventFrames):
        sensor = frames.recording.sensor
        shown = Encoding(window_us=_PICTURE_US, max_count=2, sensor=sensor, downscale=-(-max(sensor) // _PICTURE_SIDE))
        frames = EventFrames(frames.recording, shown)
    starts = [each.start_us for each in intervals]
    with frame_video(path, frames.encoding, frames.start_us, {}) as show:
        for frame in frames:
            # The last gesture to start before the frame ends, if it lasts into the frame.
            current = [each for each in intervals[: bisect_right(starts, frame.t)][-1:] if each.end_us > frame.start_us]
            show(frame, "".join(f"{each.label} {each.confidence:.2f}" for each in current))

"""Writing a classifier's results as text, timelines and captioned videos."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np

from evyolo import render
from evyolo.encoding import Encoding
from evyolo.inference.audience import Audience, Outcome
from evyolo.inference.classifier import Classifier, Sliding, Verdict
from evyolo.inference.outputs import output_paths
from evyolo.io.intervals import Interval, write_intervals
from evyolo.io.video import VIDEO_SUFFIXES, frame_video
from evyolo.progress import progress
from evyolo.sources.base import Frames, Inputs
from evyolo.sources.event_frames import EventFrames

_CLASSES_SHOWN = 5
_PICTURE_US = 40_000
_PICTURE_SIDE = 640


@dataclass
class Gestures(Outcome):
    """A result has `file` and `timeline`. A clip's also has `name`, and `probabilities` with the likeliest first."""

    results: list[dict[str, Any]] = field(default_factory=list)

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
        lines += [self.describe_pace()] if self.delay_ms else []
        return "\n".join(lines + [self.describe_outputs()] * bool(self.outputs))


def annotate_gestures(
    classifier: Classifier,
    recordings: Sequence[Inputs],
    sliding: Sliding,
    video: Path | None,
    timeline: Path | None,
    audience: Audience,
) -> Gestures:
    sources = [each.path for each in recordings]
    videos = output_paths(video, sources, VIDEO_SUFFIXES, ".mp4")
    tables = output_paths(timeline, sources, (".csv",), "_labels.csv")
    summary = Gestures(engine=classifier.engine(recordings[0].is_live).description)
    caption, facts = partial(_caption, classifier, sliding.conf), partial(_facts, classifier)
    for frames, group, video_path, table_path in zip(
        recordings, _by_source(classifier, recordings, sliding), videos, tables, strict=True
    ):
        pairs = ((verdict.frame, verdict) for _, verdict in group)
        with closing(
            audience.follow(frames, pairs, {}, video_path if frames.is_live else None, caption, facts)
        ) as seen:
            result, intervals = _result(classifier, (verdict for _, verdict in seen), sliding.conf)
        summary.results.append({"file": str(frames.path), **result, "timeline": [row._asdict() for row in intervals]})
        if table_path:
            write_intervals(table_path, intervals)
        if video_path and isinstance(frames, Frames):
            _write_video(video_path, frames, intervals)
        if audience.has_left:
            break
    audience.conclude(summary, videos[: len(summary.results)] + tables[: len(summary.results)])
    return summary


def _by_source(
    classifier: Classifier, recordings: Sequence[Inputs], sliding: Sliding
) -> Iterator[Iterator[tuple[Inputs, Verdict]]]:
    if recordings[0].is_live:  # each starts only when its turn comes, and may end with no window
        return (classifier([each], sliding) for each in recordings)
    verdicts = progress(classifier(recordings, sliding), "windows")
    return (group for _, group in groupby(verdicts, lambda pair: pair[0]))


def _facts(classifier: Classifier, verdict: Verdict) -> dict[str, Any]:
    order = np.argsort(-verdict.probabilities, kind="stable").tolist()
    probabilities = {classifier.card.names[index]: float(verdict.probabilities[index]) for index in order}
    return {"start_us": verdict.frame.start_us, "name": next(iter(probabilities)), "probabilities": probabilities}


def _caption(classifier: Classifier, conf: float, verdict: Verdict) -> str:
    name, confidence = classifier.card.names[int(verdict.probabilities.argmax())], verdict.probabilities.max()
    return f"{name} {confidence:.2f}" if confidence >= conf and classifier.is_active(verdict) else ""


def _result(classifier: Classifier, verdicts: Iterator[Verdict], conf: float) -> tuple[dict[str, Any], list[Interval]]:
    if len(firsts := list(islice(verdicts, 2))) != 1:
        return {"start_us": firsts[0].frame.start_us if firsts else 0}, classifier.timeline(
            chain(firsts, verdicts), conf
        )
    facts, frame = _facts(classifier, firsts[0]), firsts[0].frame
    return facts, [Interval(facts["name"], frame.start_us, frame.t, facts["probabilities"][facts["name"]])]


def _write_video(path: Path, frames: Frames, intervals: Sequence[Interval]) -> None:
    """A clip's own frames are too long to watch, so events are drawn afresh, at the pace of a film."""
    if isinstance(frames, EventFrames):
        sensor = frames.recording.sensor
        shown = Encoding(window_us=_PICTURE_US, max_count=2, sensor=sensor, downscale=-(-max(sensor) // _PICTURE_SIDE))
        frames = EventFrames(frames.recording, shown)
    starts = [each.start_us for each in intervals]
    with frame_video(path, frames.encoding, {}) as show:
        for frame in frames:
            # The last gesture to start before the frame ends, if it lasts into the frame.
            current = [each for each in intervals[: bisect_right(starts, frame.t)][-1:] if each.end_us > frame.start_us]
            show(frame, "".join(f"{each.label} {each.confidence:.2f}" for each in current))

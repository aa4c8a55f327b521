"""Writing a detector's results as videos, box files and JSON lines."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from evyolo.boxes import Boxes
from evyolo.errors import InputError
from evyolo.inference.audience import Audience, Outcome
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.inference.outputs import output_paths
from evyolo.io.label_formats import mot
from evyolo.io.labels import BOX_SUFFIXES, box_writer
from evyolo.io.video import VIDEO_SUFFIXES
from evyolo.progress import progress
from evyolo.sources.base import Frames, Inputs


@dataclass
class Summary(Outcome):
    recordings: int = 0
    frames: int = 0
    detections: int = 0
    recorded_seconds: float = 0.0
    seconds: float = 0.0

    def __str__(self) -> str:
        pace = f"{self.describe_pace()}," if self.delay_ms else f"{self.frames / self.seconds:.0f} frames/s"
        return (
            f"{self.detections} detections in {self.frames} frames ({self.recorded_seconds:.1f} s recorded), "
            f"{pace} with {self.engine}; "
            + (self.describe_outputs() if self.outputs else "add --video or --boxes to keep them")
        )


def annotate(
    detector: Detector,
    recordings: Sequence[Inputs],
    thresholds: Thresholds,
    video: Path | None,
    boxes: Path | None,
    audience: Audience,
) -> Summary:
    sources, names = [each.path for each in recordings], detector.card.names
    videos = output_paths(video, sources, VIDEO_SUFFIXES, ".mp4")
    box_files = output_paths(boxes, sources, (*BOX_SUFFIXES, ".txt"), "_bbox.npy")
    lengths = {each.path: len(each) for each in recordings if isinstance(each, Frames)}
    if empty := [path for path, length in lengths.items() if not length]:
        raise InputError(f"{empty[0]} holds no events, so there is nothing to detect in. Leave it out.")
    summary, started = Summary(engine=detector.engine(recordings[0]).description), time.perf_counter()
    with progress(None, "frames", total=sum(lengths.values()) or None) as bar:
        for frames, video_path, box_path in zip(recordings, videos, box_files, strict=True):
            bar.set_description_str(frames.path.name, refresh=False)
            results = audience.follow(
                frames, detector(frames, thresholds), names, video_path, lambda found: found, partial(_facts, detector)
            )
            with closing(results), _box_file(box_path, names) as write:
                _keep(frames, results, write, summary, bar)
            if audience.has_left:
                break
    summary.seconds = time.perf_counter() - started
    audience.conclude(summary, videos[: summary.recordings] + box_files[: summary.recordings])
    return summary


def _keep(frames: Inputs, results: Any, write: Callable[[int, Boxes], object], summary: Summary, bar: Any) -> None:
    summary.recordings, before_s = summary.recordings + 1, summary.recorded_seconds
    for index, (frame, found) in enumerate(results):
        if not index:
            start_us = frames.encoding.period_start(frame.start_us, frame.t)
        write(index + frames.skipped, found)
        summary.frames += 1
        summary.detections += len(found)
        summary.recorded_seconds = before_s + (frame.t - start_us) / 1e6
        bar.update()


@contextmanager
def _box_file(path: Path | None, names: Mapping[int, str]) -> Iterator[Callable[[int, Boxes], object]]:
    """Yield a function that takes a window's index and boxes."""
    if path is None:
        yield lambda *_: None
    elif path.suffix.lower() == ".txt":
        with mot.results(path) as write_rows:
            yield write_rows
    else:
        with box_writer(path, names) as write:
            yield lambda _, boxes: write(boxes)


def _facts(detector: Detector, boxes: Boxes) -> dict[str, Any]:
    xywh, confidences = boxes.xywh.astype(float).round(2), boxes.confidence.astype(float).round(4)
    rows = zip(*(each.tolist() for each in (xywh, boxes.class_id, confidences, boxes.track_id)), strict=True)
    return {
        "boxes": [
            dict(zip("xywh", box, strict=True))
            | {"class_id": class_id, "name": detector.card.names[class_id], "confidence": confidence}
            | ({"track_id": track_id} if detector.gives_tracks else {})
            for box, class_id, confidence, track_id in rows
        ]
    }

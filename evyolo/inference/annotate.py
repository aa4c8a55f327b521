"""Writing a detector's results as videos and box files."""

from __future__ import annotations

import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from evyolo.errors import InputError
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.inference.outputs import describe_outputs, output_paths
from evyolo.io.label_formats import mot
from evyolo.io.labels import BOX_SUFFIXES, box_writer
from evyolo.io.video import VIDEO_SUFFIXES, frame_video
from evyolo.sources.base import Frames


@dataclass
class Summary:
    engine: str = ""
    recordings: int = 0
    frames: int = 0
    detections: int = 0
    recorded_seconds: float = 0.0
    seconds: float = 0.0
    outputs: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        written = describe_outputs(self.outputs)
        return (
            f"{self.detections} detections in {self.frames} frames ({self.recorded_seconds:.1f} s recorded), "
            f"{self.frames / self.seconds:.0f} frames/s with {self.engine}; "
            + (f"wrote {written}" if written else "add --video or --boxes to keep them")
        )


def annotate(
    detector: Detector, recordings: list[Frames], thresholds: Thresholds, video: Path | None, boxes: Path | None
) -> Summary:
    sources = [each.path for each in recordings]
    videos = output_paths(video, sources, VIDEO_SUFFIXES, ".mp4")
    box_files = output_paths(boxes, sources, (*BOX_SUFFIXES, ".txt"), "_bbox.npy")
    if empty := [frames.path for frames in recordings if not len(frames)]:
        raise InputError(f"{empty[0]} holds no events, so there is nothing to detect in. Leave it out.")
    summary = Summary(detector.engine(recordings[0].encoding).description, len(recordings))
    started = time.perf_counter()
    with tqdm(total=sum(map(len, recordings)), unit=" frames", leave=False) as progress:
        for frames, video_path, box_path in zip(recordings, videos, box_files, strict=True):
            progress.set_description(frames.path.name)
            _annotate_one(detector, frames, thresholds, video_path, box_path, summary, progress)
    summary.seconds = time.perf_counter() - started
    summary.outputs = [str(path) for path in (*videos, *box_files) if path]
    return summary


def _annotate_one(
    detector: Detector,
    frames: Frames,
    thresholds: Thresholds,
    video: Path | None,
    box_file: Path | None,
    summary: Summary,
    progress: tqdm,
) -> None:
    encoding, names = frames.encoding, detector.card.names
    with ExitStack() as stack:
        show = video and stack.enter_context(frame_video(video, encoding, frames.start_us, names))
        is_mot = box_file and box_file.suffix.lower() == ".txt"
        write_boxes = box_file and stack.enter_context(mot.results(box_file) if is_mot else box_writer(box_file, names))
        for frame, found in detector(frames, thresholds):
            if write_boxes:
                write_boxes(found)
            if show:
                show(frame, found)
            summary.frames += 1
            summary.detections += len(found)
            progress.update()
    summary.recorded_seconds += (frame.t - frames.start_us) / 1e6

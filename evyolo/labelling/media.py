"""The frames that people label: their times, and their pictures."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from evyolo import render
from evyolo.compiled import ahead
from evyolo.data.alignment import assign_to_frames
from evyolo.events import Size
from evyolo.io.label_formats.record import Record
from evyolo.io.video import save_picture, video_writer
from evyolo.progress import progress
from evyolo.sources.base import Frames

_MOST_FPS = 30  # browsers seek frame by frame less surely above this


def record_of_frames(frames: Frames, label_times: np.ndarray, name: str, stem: str, names: Mapping[int, str]) -> Record:
    """Every label time is a frame, so it comes back to the microsecond. Windows with no label fill the gaps."""
    label_times, ends = np.unique(label_times), frames.bounds[:, 1]
    taken = assign_to_frames(label_times, frames.bounds)[0]
    size, zoom = render.readable(frames.encoding.size)
    times = np.union1d(label_times, np.delete(ends, taken[taken >= 0]))
    return Record(
        name, stem, frames.encoding.sensor, size, zoom / frames.encoding.scale, _fps(times), dict(names), times.tolist()
    )


def record_of_times(times: np.ndarray, sensor: Size, name: str, stem: str, names: Mapping[int, str]) -> Record:
    """With no recording to draw, a picture is taken to be the sensor."""
    return Record(name, stem, sensor, sensor, 1, _fps(np.unique(times)), dict(names), np.unique(times).tolist())


def _fps(times: np.ndarray) -> int:
    return int(np.clip(round(1e6 / np.median(np.diff(times))), 1, _MOST_FPS)) if len(times) > 1 else 20


def media_paths(template: str, record: Record) -> list[Path]:
    frames = range(1 if template.endswith(".mp4") else len(record.times_us))
    return [
        Path(template.format(stem=record.stem, picture=record.picture(index), number=index + 1)) for index in frames
    ]


def write_media(paths: list[Path], frames: Frames, record: Record) -> None:
    """A video, or a picture a frame. Nothing is drawn over the events."""
    pictures = progress(ahead(_pictures(frames, record)), "frames", total=len(record.times_us))
    if paths[0].suffix == ".mp4":
        with video_writer(paths[0], record.fps) as append:
            for picture in pictures:
                append(picture)
    else:
        for path, picture in zip(paths, pictures, strict=True):
            save_picture(path, picture)


def _pictures(frames: Frames, record: Record) -> Iterator[np.ndarray]:
    zoom = round(record.zoom * frames.encoding.scale)
    for t in record.times_us:
        yield render.draw_events(frames.at(t).data, record.size, zoom)
    frames.close()

"""Video out, as H.264 that browsers play at the recording's true speed; and ordinary video in."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from evyolo import render
from evyolo.boxes import Boxes
from evyolo.encoding import Encoding, Frame
from evyolo.errors import InputError, blame
from evyolo.io.files import atomic, require_file

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
_SHORTEST_PERIOD_US = 8333  # 120 pictures a second
_TRAIL_US = 1_000_000
_PERIOD_FOR_UNEVEN_WINDOWS_US = 20_000
# Event pictures are mostly noise, on which slower presets and motion search save little.
_X264 = {"preset": "ultrafast", "crf": "26", "g": "1"}


@contextmanager
def frame_video(
    path: Path, encoding: Encoding, start_us: int, names: Mapping[int, str]
) -> Iterator[Callable[[Frame, Boxes | str | None], None]]:
    """Yield a function that shows a frame, with a caption or boxes in sensor pixels, until its time is over."""
    period_us = encoding.period_us or _PERIOD_FOR_UNEVEN_WINDOWS_US
    period_us *= math.ceil(_SHORTEST_PERIOD_US / period_us)
    shown_until_us, trails = start_us, deque[Boxes](maxlen=_TRAIL_US // period_us + 1)

    def show(frame: Frame, marks: Boxes | str | None) -> None:
        nonlocal shown_until_us
        if shown_until_us < frame.t:
            in_frame_pixels = marks.scaled(1 / encoding.scale) if isinstance(marks, Boxes) else marks
            picture = render.video_picture(frame.data, in_frame_pixels, names, frame.t - start_us)
            trails.extend([marks] if isinstance(marks, Boxes) else [])
            render.draw_trails(picture, trails, render.readable(encoding.size)[1] / encoding.scale)
            while shown_until_us < frame.t:
                write(picture)
                shown_until_us += period_us

    with video_writer(path, Fraction(1_000_000, period_us)) as write:
        yield show


@contextmanager
def video_writer(path: Path, fps: Fraction | int) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends a BGR picture with even sides."""
    with (
        atomic(path) as partial,
        av.open(str(partial.absolute()), "w", options={"movflags": "+faststart"}) as container,
    ):
        stream = container.add_stream("libx264", rate=fps, options=_X264)
        stream.pix_fmt = "yuv420p"
        stream.codec_context.colorspace = 6  # BT.601, which OpenCV converts to
        stream.codec_context.thread_count = 1
        count = 0

        def write(picture: np.ndarray) -> None:
            nonlocal count
            if not count:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_numpy_buffer(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), "yuv420p")
            frame.pts = count
            container.mux(stream.encode(frame))
            count += 1

        yield write
        if count:
            container.mux(stream.encode(None))


def save_picture(path: Path, picture: np.ndarray) -> None:
    with atomic(path) as partial:
        cv2.imencode(path.suffix, picture)[1].tofile(partial)


def grey_pictures(path: Path, long_side: int | None) -> Iterator[tuple[int, np.ndarray]]:
    """Each picture, upright and no larger than `long_side`, with its time in µs from the first."""
    require_file(path)
    # FFmpeg follows the addresses in a playlist unless it is held to files.
    with (
        blame(f"{path} is no video that FFmpeg reads", av.FFmpegError),
        av.open(str(path.absolute()), options={"protocol_whitelist": "file"}) as container,
    ):
        if not container.streams.video:
            raise InputError("it has no video stream.")
        stream, first, last_us, size = container.streams.video[0], None, -1, None
        stream.thread_type = "AUTO"
        for index, frame in enumerate(container.decode(stream)):
            seconds = index / (stream.guessed_rate or 25) if frame.time is None else frame.time
            first = seconds if first is None else first
            shrink = min(1, (long_side or math.inf) / max(frame.width, frame.height))
            size = size or (max(1, round(frame.width * shrink)), max(1, round(frame.height * shrink)))
            last_us = max(round((seconds - first) * 1e6), last_us + 1)
            grey = frame.reformat(*size, format="gray", interpolation="AREA").to_ndarray()
            yield last_us, np.rot90(grey, round(frame.rotation / 90))

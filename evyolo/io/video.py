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


Marks = Boxes | str | None  # boxes in sensor pixels, or a caption


class Painter:
    """Draws a recording's frames in turn, with a clock and the tracks' trails."""

    def __init__(self, encoding: Encoding, names: Mapping[int, str]) -> None:
        self._encoding, self._names, self._trails = encoding, names, deque[tuple[int, Boxes]]()
        self._start_us: int | None = None

    def elapsed_us(self, frame: Frame) -> int:
        """Since the start of the first frame that it was given."""
        if self._start_us is None:
            self._start_us = self._encoding.period_start(frame.start_us, frame.t)
        return frame.t - self._start_us

    def __call__(self, frame: Frame, marks: Marks) -> np.ndarray:
        scale = self._encoding.scale
        if not isinstance(marks, Boxes):
            return render.video_picture(frame.data, marks, self._names, self.elapsed_us(frame))
        picture = render.video_picture(frame.data, marks.scaled(1 / scale), self._names, self.elapsed_us(frame))
        self._trails.append((frame.t, marks))
        while self._trails[0][0] < frame.t - _TRAIL_US:
            self._trails.popleft()
        render.draw_trails(picture, [each for _, each in self._trails], render.readable(self._encoding.size)[1] / scale)
        return picture


@contextmanager
def frame_video(path: Path, encoding: Encoding, names: Mapping[int, str]) -> Iterator[Callable[[Frame, Marks], None]]:
    """Yield a function that shows a frame until its time is over."""
    period_us = encoding.period_us or _PERIOD_FOR_UNEVEN_WINDOWS_US
    period_us *= math.ceil(_SHORTEST_PERIOD_US / period_us)
    paint, shown_us = Painter(encoding, names), 0

    def show(frame: Frame, marks: Marks) -> None:
        nonlocal shown_us
        if (pictures := math.ceil((paint.elapsed_us(frame) - shown_us) / period_us)) > 0:
            picture, shown_us = paint(frame, marks), shown_us + pictures * period_us
            for _ in range(pictures):
                write(picture)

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
        codec = stream.codec_context
        codec.pix_fmt, codec.thread_count = "yuv420p", 1
        codec.colorspace = 6  # BT.601, which OpenCV converts to
        count = 0

        def write(picture: np.ndarray) -> None:
            nonlocal count
            if not count:
                codec.height, codec.width = picture.shape[:2]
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
        stream.codec_context.thread_type = "AUTO"
        for index, frame in enumerate(container.decode(stream)):
            seconds = index / (stream.guessed_rate or 25) if frame.time is None else frame.time
            first = seconds if first is None else first
            shrink = min(1, (long_side or math.inf) / max(frame.width, frame.height))
            size = size or (max(1, round(frame.width * shrink)), max(1, round(frame.height * shrink)))
            last_us = max(round((seconds - first) * 1e6), last_us + 1)
            grey = frame.reformat(*size, format="gray", interpolation="AREA").to_ndarray()
            yield last_us, np.rot90(grey, round(frame.rotation / 90))

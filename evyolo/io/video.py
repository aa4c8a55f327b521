"""H.264 video that browsers play, at the recording's true speed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from evyolo.io.files import atomic

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
MAX_FRAMES_A_SECOND = 120
# Event pictures are mostly noise, on which slower presets save little.
_X264 = {"preset": "ultrafast", "crf": "26"}


@contextmanager
def video_writer(path: Path, period_us: int) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends a BGR picture with even sides, shown for `period_us`."""
    with (
        atomic(path) as partial,
        av.open(str(partial.absolute()), "w", options={"movflags": "+faststart"}) as container,
    ):
        stream = container.add_stream("libx264", rate=Fraction(1_000_000, period_us), options=_X264)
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

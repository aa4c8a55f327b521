"""A file, played at the pace at which it was recorded."""

import math
import time
from collections.abc import Iterable
from itertools import count

from evyolo.encoding import Encoding, Frame
from evyolo.io.recording import Recording
from evyolo.sources.live import Arrivals
from evyolo.sources.packets import Cutter
from evyolo.windows import Stream, origin

_LONGEST_PACKET_US, _SHORTEST_PACKET_US = 5000, 1000


class Pace:
    def __init__(self, start_us: int) -> None:
        self._start_us, self._started = start_us, time.perf_counter()

    def wait(self, t_us: int) -> float:
        """Until this time of the recording. Returns when that is, or was, on `perf_counter`."""
        due = self._started + (t_us - self._start_us) / 1e6
        time.sleep(max(0, due - time.perf_counter()))
        return due


def replay_events(recording: Recording, cutter: Cutter, period_us: int) -> Arrivals:
    """In packets, as a camera sends them. With a period, one ends with each window."""
    stream, packet_us = (
        Stream(recording.chunks()),
        max(math.gcd(period_us or 1, _LONGEST_PACKET_US), _SHORTEST_PACKET_US),
    )
    if stream.first_us is None:
        return
    pace = Pace(start_us := origin(stream.first_us, period_us or packet_us))
    for end_us in count(start_us + packet_us, packet_us):
        pieces = list(stream.pieces(end_us - packet_us, end_us, end_us))
        is_last, due = not stream.reaches(end_us), pace.wait(end_us)
        closed = [each for piece in pieces for each in cutter.push(piece)]
        yield closed + (cutter.finish() if is_last else cutter.push(None, end_us)), due
        if is_last:
            return


def replay_frames(frames: Iterable[Frame], encoding: Encoding) -> Arrivals:
    pace = None
    for frame in frames:
        pace = pace or Pace(encoding.period_start(frame.start_us, frame.t))
        yield [lambda frame=frame: frame], pace.wait(frame.t)  # type: ignore[misc]

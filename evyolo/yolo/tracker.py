"""Ultralytics' ByteTrack, on the clock of a recording."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
from ultralytics.engine.results import Boxes as Rows
from ultralytics.trackers.basetrack import TrackState
from ultralytics.trackers.byte_tracker import BYTETracker

from evyolo.boxes import Boxes
from evyolo.encoding import Frame
from evyolo.errors import InputError
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.sources.base import Inputs

_LEAST_CONFIDENCE = 0.1  # weaker detections than `conf` start no track, but keep one going
_SAME_OBJECT = 0.5  # the overlap with a stronger detection at which one starts no track
_OTHER_CLASS = 0.3  # added to the distance, so that a track's class may still flicker where its box fits well


class EventTracker(BYTETracker):
    def __init__(self, conf: float, buffer_s: float) -> None:
        thresholds = {"track_high_thresh": conf, "new_track_thresh": conf, "track_low_thresh": _LEAST_CONFIDENCE}
        super().__init__(SimpleNamespace(track_buffer=0, match_thresh=0.8, fuse_score=True, **thresholds))
        self._buffer_us, self._recent_us = buffer_s * 1e6, deque[int]()

    def follow(self, t_us: int, boxes: Boxes) -> Boxes:
        """The detections that belong to a track, with its id. They come strongest first, for silent windows too."""
        # ByteTrack counts frames, and windows may differ in length.
        self._recent_us.append(t_us)
        while self._recent_us[0] <= t_us - self._buffer_us:
            self._recent_us.popleft()
        self.max_frames_lost = len(self._recent_us)
        is_echo = (np.tril(boxes.iou(boxes), -1) > _SAME_OBJECT).any(axis=1)
        scores = boxes.confidence.clip(max=np.where(is_echo, 0.99 * self.args.track_high_thresh, 1))
        rows = np.column_stack([boxes.xyxy, scores, boxes.class_id]).astype(np.float32)
        tracks = self.update(Rows(rows, (0, 0))).reshape(-1, 8).astype(np.int64)
        tracks = tracks[np.argsort(tracks[:, -1])]
        return replace(boxes[tracks[:, -1]], track_id=tracks[:, 4])

    def get_dists(self, tracks: Sequence[Any], detections: Sequence[Any]) -> np.ndarray:
        differ = np.not_equal.outer([each.cls for each in tracks], [each.cls for each in detections])
        return super().get_dists(tracks, detections) + _OTHER_CLASS * differ

    def multi_predict(self, tracks: Sequence[Any]) -> None:
        # What an event camera loses sight of has most likely stopped, so it is looked for where it was.
        for track in tracks:
            if track.state == TrackState.Lost:
                track.mean[4:] = 0
        super().multi_predict(tracks)


@dataclass(frozen=True)
class TrackingDetector(Detector):
    """Its boxes have track ids, which count from 1 in each recording."""

    gives_tracks: ClassVar[bool] = True
    buffer_s: float

    def __post_init__(self) -> None:
        if not isinstance(self.buffer_s, int | float) or not 0 < self.buffer_s <= 3600:
            raise InputError(f"track_buffer is in seconds, above 0 and 3,600 at most, not {self.buffer_s}.")

    def __call__(
        self, frames: Inputs, thresholds: Thresholds, wanted: Sequence[int] | None = None
    ) -> Iterator[tuple[Frame, Boxes]]:
        tracker = EventTracker(thresholds.conf, self.buffer_s)
        lenient = replace(thresholds, conf=min(thresholds.conf, _LEAST_CONFIDENCE))
        for frame, boxes in super().__call__(frames, lenient, wanted):
            yield frame, tracker.follow(frame.t, boxes)

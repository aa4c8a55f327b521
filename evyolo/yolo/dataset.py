"""Labelled event frames as an ultralytics data set."""

import random
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from ultralytics.data.dataset import YOLODataset
from ultralytics.utils.ops import xywhn2xyxy, xyxy2xywhn

from evyolo import processes
from evyolo.data.views import View
from evyolo.errors import log
from evyolo.planes import canvas_for, pad
from evyolo.progress import progress
from evyolo.sampling import evenly
from evyolo.sources.base import Frames
from evyolo.yolo.augment import Augment

_MAX_OPEN_FILES = 32
_MOST_LISTED_FRAMES = 20_000


class EventDataset(YOLODataset):
    """A sample is one frame, as uint8 (C, H, W), padded with zeros to the network's stride."""

    def __init__(self, views: list[View], hyp: Any, data: dict[str, Any], stride: int, augment: Augment | None) -> None:
        self.augmentation, self._classes, self._views = augment, hyp.classes, views
        width, height = np.max([each.frames.encoding.size for each in views[0].recordings], axis=0).tolist()
        self.canvas = canvas_for((width, height), stride)
        count = _count(len(views[0].rows), hyp.fraction if augment else 1.0)
        self._rows = [view.rows[np.linspace(0, len(view.rows) - 1, count).astype(int)] for view in views]
        self._cached: list[list[np.ndarray]] = []  # every frame of as many views as fit
        self._open: deque[Frames] = deque()
        super().__init__(img_path="", data=data, hyp=hyp, stride=stride, augment=augment is not None)
        room = processes.memory_for_a_cache() * bool(hyp.cache)
        for view in range(min(len(views), int(room / (count * data["channels"] * width * height)))):
            self._cached.append([*progress(self._read(view, range(count)), "frames", "Reading", count)])
        if augment and hyp.cache and not self._cached and views[0].recordings[0].frames.encoding.memory_us:
            log.warning("The frames do not fit the cache, so each sample reads its memory anew. memory_ms=0 is faster.")
        while self._open:
            self._open.pop().close()

    def get_img_files(self, img_path: str) -> list[str]:
        return []  # `get_labels` names the frames

    def get_labels(self) -> list[dict[str, Any]]:
        """Ultralytics draws its plots and class weights from these. For a large data set, a sample does."""
        labels = [self._label(0, index) for index in evenly(range(len(self)), _MOST_LISTED_FRAMES)]
        self.im_files = [label["im_file"] for label in labels]
        return labels

    def _label(self, view: int, index: int) -> dict[str, Any]:
        """Turn top-left boxes in sensor pixels into centre boxes, normalised by the frame's size."""
        number, position = self._rows[view][index]
        recording = self._views[view].recordings[number]
        frames, (frame, boxes) = recording.frames, recording[position]
        boxes = boxes if self._classes is None else boxes[np.isin(boxes.class_id, self._classes)]
        return {
            "im_file": f"{frames.path}#{frame}",
            "cls": boxes.class_id.astype(np.float32)[:, None],
            "bboxes": xyxy2xywhn(boxes.xyxy / frames.encoding.scale, *frames.encoding.size),
            "segments": (),
        }

    def __len__(self) -> int:
        return len(self._rows[0])

    def build_transforms(self, hyp: Any) -> None:
        """None of ultralytics' transforms apply: they assume RGB, and fill with grey."""

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: list[int]) -> list[dict[str, Any]]:
        """Torch's loader asks for a whole batch, whose frames share their past where they come in order."""
        if not self._cached and not self.augmentation:
            return [self._sample(0, *each) for each in zip(indices, self._read(0, indices), strict=True)]
        return [self._sample(view, index, data) for index in indices for view, data in [self._in_any_view(index)]]

    def _in_any_view(self, index: int) -> tuple[int, np.ndarray]:
        choices = len(self._cached or self._views)
        view = random.randrange(choices) if choices > 1 else 0
        return view, self._cached[view][index] if self._cached else next(self._read(view, [index]))

    def _sample(self, view: int, index: int, data: np.ndarray) -> dict[str, Any]:
        label = self._label(view, index)
        height, width = data.shape[1:]
        corners, classes = xywhn2xyxy(label["bboxes"], width, height), label["cls"]
        if self.augmentation:
            data, corners, shown = self.augmentation(data, corners, self.canvas)
            corners, classes = corners[shown], classes[shown]
        return {
            "img": torch.from_numpy(pad(data, self.canvas)),
            "cls": torch.from_numpy(classes),
            "bboxes": torch.from_numpy(xyxy2xywhn(corners.astype(np.float32), *self.canvas)),
            "batch_idx": torch.zeros(len(classes)),
            "im_file": label["im_file"],
            "ori_shape": (height, width),
            "ratio_pad": ((1.0, 1.0), (0, 0)),
        }

    def _read(self, view: int, indices: Iterable[int]) -> Iterator[np.ndarray]:
        """The indices ascend. A recording's samples share one pass, which a memory needs."""
        for number, rows in groupby(self._rows[view][list(indices)].tolist(), itemgetter(0)):
            recording = self._views[view].recordings[number]
            if recording.frames not in self._open:
                self._open.append(recording.frames)
                if len(self._open) > _MAX_OPEN_FILES:
                    self._open.popleft().close()
            wanted = [int(recording.labelled[position]) for _, position in rows]
            yield from (data for _, data in recording.frames.inputs(wanted, self._views[view].memory_share))


def _count(frames: int, fraction: float) -> int:
    """A whole `fraction` is a count."""
    return min(frames, fraction if isinstance(fraction, int) else max(1, round(frames * fraction)))

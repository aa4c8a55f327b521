"""Labelled event frames as an ultralytics data set."""

from collections import deque
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import psutil
import torch
from tqdm import tqdm
from ultralytics.data.dataset import YOLODataset
from ultralytics.utils.ops import xywhn2xyxy, xyxy2xywhn

from evyolo.data.index import LabelledRecording
from evyolo.planes import canvas_for, pad
from evyolo.sources.base import Frames
from evyolo.yolo.augment import Augment

_CACHE_SHARE_OF_FREE_MEMORY = 0.25
_MAX_OPEN_FILES = 32
_MOST_LISTED_FRAMES = 20_000


class EventDataset(YOLODataset):
    """A sample is one frame, as uint8 (C, H, W), padded with zeros to the network's stride."""

    def __init__(
        self, recordings: list[LabelledRecording], hyp: Any, data: dict[str, Any], stride: int, augment: Augment | None
    ) -> None:
        self.recordings, self.augmentation = recordings, augment
        sizes = np.array([each.frames.encoding.size for each in recordings])
        width, height = sizes.max(axis=0).tolist()
        self.canvas = canvas_for((width, height), stride)
        self._classes, self._samples = hyp.classes, _samples(recordings, hyp.fraction if augment else 1.0)
        self._frames: list[np.ndarray] = []
        self._open: deque[Frames] = deque()
        super().__init__(img_path="", data=data, hyp=hyp, stride=stride, augment=augment is not None)
        needed = len(self) * data["channels"] * width * height
        if hyp.cache and needed < _CACHE_SHARE_OF_FREE_MEMORY * psutil.virtual_memory().available:
            self._frames = list(tqdm(self._read(self._samples), "Reading", len(self), leave=False, delay=1))
        while self._open:
            self._open.pop().close()

    def get_img_files(self, img_path: str) -> list[str]:
        return []  # `get_labels` names the frames

    def get_labels(self) -> list[dict[str, Any]]:
        """Ultralytics draws its plots and class weights from these. For a large data set, a sample does."""
        labels = [self._label(index) for index in range(0, len(self), -(-len(self) // _MOST_LISTED_FRAMES))]
        self.im_files = [label["im_file"] for label in labels]
        return labels

    def _label(self, index: int) -> dict[str, Any]:
        """Turn top-left boxes in sensor pixels into centre boxes, normalised by the frame's size."""
        number, position = self._samples[index]
        frames, (frame, boxes) = self.recordings[number].frames, self.recordings[number][position]
        boxes = boxes if self._classes is None else boxes[np.isin(boxes.class_id, self._classes)]
        return {
            "im_file": f"{frames.path}#{frame}",
            "cls": boxes.class_id.astype(np.float32)[:, None],
            "bboxes": xyxy2xywhn(boxes.xyxy / frames.encoding.scale, *frames.encoding.size),
            "segments": (),
        }

    def __len__(self) -> int:
        return len(self._samples)

    def build_transforms(self, hyp: Any) -> None:
        """None of ultralytics' transforms apply: they assume RGB, and fill with grey."""

    def __getitem__(self, index: int) -> dict[str, Any]:
        label = self._label(index)
        data = self._frames[index] if self._frames else next(self._read(self._samples[index, None]))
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

    def _read(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        """A recording's samples share one pass, which a memory needs."""
        for number, rows in groupby(samples.tolist(), itemgetter(0)):
            recording = self.recordings[number]
            if recording.frames not in self._open:
                self._open.append(recording.frames)
                if len(self._open) > _MAX_OPEN_FILES:
                    self._open.popleft().close()
            wanted = [int(recording.labelled[position]) for _, position in rows]
            yield from (data for _, data in recording.frames.inputs(wanted))


def _samples(recordings: list[LabelledRecording], fraction: float) -> np.ndarray:
    """Rows of a recording's number and a position among its labelled frames. A whole `fraction` is a count."""
    counts = [len(each.times) for each in recordings]
    rows = np.column_stack([np.repeat(np.arange(len(counts)), counts), np.concatenate([*map(np.arange, counts)])])
    count = fraction if isinstance(fraction, int) else max(1, round(len(rows) * fraction))
    return rows[np.linspace(0, len(rows) - 1, count).astype(int)] if count < len(rows) else rows

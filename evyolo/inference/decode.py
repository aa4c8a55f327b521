"""From a YOLO head's raw output to boxes.

This runs in float32 outside the network, and only for anchors that pass the threshold. Inside a bfloat16
network a coordinate near 300 would be rounded to 2 pixels.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from evyolo.boxes import Boxes
from evyolo.errors import InputError, require_fraction
from evyolo.events import Size
from evyolo.inference.engine import HeadOutput


@dataclass(frozen=True)
class Thresholds:
    """As ultralytics' arguments of the same names."""

    conf: float = 0.25
    iou: float = 0.7
    max_det: int = 300
    classes: int | list[int] | None = None
    agnostic_nms: bool = False

    def __post_init__(self) -> None:
        require_fraction("conf", self.conf)
        require_fraction("iou", self.iou)
        if not isinstance(self.max_det, int) or self.max_det < 1:
            raise InputError(f"max_det must be a whole number from 1 up, not {self.max_det}.")


@cache
def anchors_of(canvas: Size, strides: tuple[int, ...]) -> np.ndarray:
    """Rows of centre x, centre y and stride, in the head's order."""
    levels = []
    for stride in strides:
        y, x = (np.indices((canvas[1] // stride, canvas[0] // stride)).reshape(2, -1) + 0.5) * stride
        levels.append(np.stack([x, y, np.full_like(x, stride)], axis=1))
    return np.concatenate(levels).astype(np.float32)


def decode(output: HeadOutput, canvas: Size, strides: tuple[int, ...], thresholds: Thresholds, t: int) -> Boxes:
    """Boxes in the canvas's pixels, most confident first."""
    box_logits, class_logits = output
    conf = min(max(thresholds.conf, 1e-12), 1 - 1e-12)
    best = class_logits.max(axis=0)
    chosen = np.flatnonzero(best > math.log(conf / (1 - conf)))
    class_id = class_logits[:, chosen].argmax(axis=0)
    if thresholds.classes is not None:
        wanted = np.isin(class_id, thresholds.classes)
        chosen, class_id = chosen[wanted], class_id[wanted]
    confidence = 1 / (1 + np.exp(-best[chosen]))

    anchors = anchors_of(canvas, strides)[chosen]
    reach = distances(box_logits[:, chosen]).T * anchors[:, 2:]  # left, top, right, bottom
    xywh = np.hstack([anchors[:, :2] - reach[:, :2], reach[:, :2] + reach[:, 2:]])
    groups = class_id * (not thresholds.agnostic_nms)
    kept = cv2.dnn.NMSBoxesBatched(xywh.astype(float), confidence, groups.astype(np.int32), 0.0, thresholds.iou)
    return Boxes.of(t, xywh, class_id, confidence)[np.asarray(kept, int)[: thresholds.max_det]]


def distances(logits: np.ndarray) -> np.ndarray:
    """YOLO26 gives each side's distance. YOLOv8 and YOLO11 give a distribution over whole distances."""
    bins = len(logits) // 4
    if bins == 1:
        return logits
    logits = logits.reshape(4, bins, -1)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return (weights * np.arange(bins, dtype=np.float32)[:, None]).sum(axis=1) / weights.sum(axis=1)

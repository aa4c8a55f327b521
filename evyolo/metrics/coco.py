"""COCO mean average precision, on arrays.

The COCO libraries take a dict for each box, which for the 40 million detections of 1Mpx would not fit in memory.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evyolo.boxes import Boxes
from evyolo.compiled import kernel
from evyolo.errors import InputError
from evyolo.metrics.protocols import PROTOCOLS

Array = np.ndarray
_OVERLAPS, _RECALLS = np.linspace(0.5, 0.95, 10), np.linspace(0, 1, 101)
_MOST_DETECTIONS = 100  # of a class in a frame


@dataclass(frozen=True)
class Scores:
    """Fractions. `map` averages over IoU thresholds from 0.50 to 0.95. Classes with no label are left out."""

    map50: float
    map: float
    ap_by_class: dict[str, float]
    ap50_by_class: dict[str, float]
    frames: int
    labels: int
    protocol: str

    def __str__(self) -> str:
        counts = f"{self.labels} labels in {self.frames} frames"
        return f"{PROTOCOLS[self.protocol].title} mAP50 {self.map50:.3f}, mAP {self.map:.3f} ({counts})"

    def report(self) -> str:
        title = PROTOCOLS[self.protocol].title
        rows = [
            f"  {name:<20} {title} AP50 {self.ap50_by_class[name]:.3f}, AP {ap:.3f}"
            for name, ap in self.ap_by_class.items()
        ]
        return "\n".join([*rows, str(self)])


class Scorer:
    """Takes one recording at a time, and keeps 14 bytes of each detection."""

    def __init__(self, names: Mapping[int, str], protocol: str = "coco") -> None:
        self._names, self._protocol = names, protocol
        self._frames, self._labels = 0, np.zeros(len(names), np.int64)
        self._matches: list[tuple[Array, Array, Array]] = []  # classes, confidences, and a bit for each threshold

    def add(self, labels: Boxes, detections: Boxes, frames: int) -> None:
        """Boxes with the same time are in the same frame. `frames` also counts those that are labelled as empty."""
        protocol = PROTOCOLS[self._protocol]
        labels, detections = labels[protocol.counts(labels)], detections[protocol.counts(detections)]
        if protocol.is_prophesees:
            frames, detections = len(np.unique(labels.t)), detections[np.isin(detections.t, labels.t)]
        labels = labels[np.lexsort((labels.class_id, labels.t))]
        found = detections[np.lexsort((-detections.confidence, detections.class_id, detections.t))]
        hits = _match(labels.t, labels.class_id, labels.xywh, found.t, found.class_id, found.xywh, _OVERLAPS)
        self._matches.append((found.class_id[hits >= 0], found.confidence[hits >= 0], hits[hits >= 0]))
        self._frames += frames
        self._labels += np.bincount(labels.class_id, minlength=len(self._names))

    def scores(self) -> Scores:
        if not self._labels.any():
            raise InputError(f"No label is left under the protocol {self._protocol}: all are too small or too early.")
        classes, confidence, hits = (np.concatenate(each) for each in zip(*self._matches, strict=True))
        ap = {}
        for key in np.flatnonzero(self._labels).tolist():
            ranked = hits[classes == key][np.argsort(-confidence[classes == key], kind="stable")]
            ap[self._names[key]] = [
                _average_precision(ranked >> bit & 1, self._labels[key]) for bit in range(len(_OVERLAPS))
            ]
        by_class, at_half = (
            {name: float(np.mean(each)) for name, each in ap.items()},
            {name: each[0] for name, each in ap.items()},
        )
        means = (float(np.mean(list(each.values()))) for each in (at_half, by_class))
        return Scores(
            next(means), next(means), by_class, at_half, self._frames, int(self._labels.sum()), self._protocol
        )


def _average_precision(is_hit: Array, labels: int) -> float:
    """Precision peaks at hits, so the misses need only be counted."""
    ranks = np.flatnonzero(is_hit) + 1
    hits = np.arange(1, len(ranks) + 1)
    best_from_here = np.maximum.accumulate(np.append(hits / ranks, 0)[::-1])[::-1]
    return float(best_from_here[np.searchsorted(hits / labels, _RECALLS)].mean())


@kernel
def _match(
    t: Array, classes: Array, boxes: Array, found_t: Array, found_classes: Array, found: Array, overlaps: Array
) -> Array:
    """Each detection's hits, as bits; -1 past the most that count. The surest takes the free label it overlaps most."""
    hits, taken, ious = np.zeros(len(found), np.int16), np.zeros(len(t), np.int16), np.empty(len(t))
    first = end = rank = 0
    for i in range(len(found)):
        group = (found_t[i], found_classes[i])
        rank = rank + 1 if i and group == (found_t[i - 1], found_classes[i - 1]) else 0
        if not rank:
            while first < len(t) and (t[first], classes[first]) < group:
                first += 1
            end = first
            while end < len(t) and (t[end], classes[end]) == group:
                end += 1
        if rank >= _MOST_DETECTIONS:
            hits[i] = -1
            continue
        x, y, w, h = np.float64(found[i, 0]), np.float64(found[i, 1]), np.float64(found[i, 2]), np.float64(found[i, 3])
        for j in range(first, end):
            left, top, width, height = (
                np.float64(boxes[j, 0]),
                np.float64(boxes[j, 1]),
                np.float64(boxes[j, 2]),
                np.float64(boxes[j, 3]),
            )
            shared = max(0, min(x + w, left + width) - max(x, left)) * max(0, min(y + h, top + height) - max(y, top))
            ious[j] = shared and shared / (w * h + width * height - shared)
        for bit in range(len(overlaps)):
            best, least = -1, overlaps[bit]
            for j in range(first, end):
                if ious[j] >= least and not taken[j] >> bit & 1:
                    best, least = j, ious[j]
            if best >= 0:
                taken[best] |= 1 << bit
                hits[i] |= 1 << bit
    return hits

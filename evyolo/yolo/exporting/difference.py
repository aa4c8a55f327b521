"""How far an exported model's results lie from its checkpoint's."""

from typing import NamedTuple

import numpy as np

from evyolo.inference.card import DetectorCard
from evyolo.inference.classifier import probabilities_of
from evyolo.inference.decode import anchors_of, distances
from evyolo.inference.engine import Engine, HeadOutput
from evyolo.inference.exported import Metadata


class Difference(NamedTuple):
    """Of each input's likeliest box or class, as the checkpoint has it."""

    inputs: int
    mean_confidence: float
    most_confidence: float
    note: str

    def __str__(self) -> str:
        return (
            f"on {self.inputs} inputs, the difference in confidence is {self.mean_confidence:.2g} on average "
            f"and {self.most_confidence:.2g} at most, and {self.note}"
        )


def measure(source: Engine, exported: Engine, metadata: Metadata, inputs: list[np.ndarray]) -> Difference:
    outputs = [[output for _, output in engine(inputs, np.asarray)] for engine in (source, exported)]
    if isinstance(metadata.card, DetectorCard):
        strides = anchors_of(metadata.canvas, metadata.card.strides)[:, 2]
        confidence, pixels = np.array([_of_best_box(a, b, strides) for a, b in zip(*outputs, strict=True)]).T
        note = f"in a box's edges {pixels.mean():.2g} pixels on average"
    else:
        ours, theirs = (np.array([probabilities_of(each[0]) for each in side]) for side in outputs)
        confidence = abs(ours - theirs)[np.arange(len(ours)), ours.argmax(axis=1)]
        note = f"{(ours.argmax(axis=1) == theirs.argmax(axis=1)).sum()} have the same class"
    return Difference(len(inputs), float(confidence.mean()), float(confidence.max()), note)


def _of_best_box(ours: HeadOutput, theirs: HeadOutput, strides: np.ndarray) -> tuple[float, float]:
    class_id, anchor = np.unravel_index(ours[1].argmax(), ours[1].shape)
    scores = [0.5 * np.tanh(each[1][class_id, anchor] / 2) for each in (ours, theirs)]
    edges = [distances(each[0][:, [anchor]]) * strides[anchor] for each in (ours, theirs)]
    return abs(scores[0] - scores[1]), abs(edges[0] - edges[1]).mean()

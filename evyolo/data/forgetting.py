"""Fitting the memory to a data set's event rate."""

from collections.abc import Sequence

import numpy as np

from evyolo import memory
from evyolo.data.index import LabelledRecording
from evyolo.sampling import evenly

_SAMPLED_RECORDINGS, _SAMPLED_FRAMES = 24, 64
_LEAST = 1.0  # below it, a sensor's noise alone would wipe the memory


def fit_forgetting(recordings: Sequence[LabelledRecording]) -> float:
    """The mean activity at the labelled objects. The memory then holds about one ordinary frame of an object.

    With much more, a moving object smears. With much less, one that passes wipes out those that rest nearby.
    """
    found = []
    for recording in evenly([each for each in recordings if len(each.boxes)], _SAMPLED_RECORDINGS):
        frames = recording.frames
        for index, boxes in recording.some_with_boxes(_SAMPLED_FRAMES):
            x, y = ((boxes.xywh[:, :2] + boxes.xywh[:, 2:] / 2) / frames.encoding.scale).astype(int).T
            found += memory.activity(frames[index].data)[y, x].tolist()
        frames.close()
    return round(max(float(np.mean(found)), _LEAST), 1)

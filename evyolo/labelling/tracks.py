"""Track ids for the tools that need them."""

from collections import Counter
from dataclasses import replace
from itertools import count

import numpy as np

from evyolo.boxes import Boxes

_LEAST_OVERLAP = 0.3


def with_unique_tracks(boxes: Boxes) -> Boxes:
    """Keep each id that one object has. The boxes of any other id are linked from frame to frame by their overlap.

    So a detector's boxes, which all have id 0, arrive in a tool as tracks that are quick to correct.
    """
    shown = boxes[boxes.has_area]
    twice = {
        key
        for (_, key), rows in Counter(zip(shown.t.tolist(), shown.track_id.tolist(), strict=True)).items()
        if rows > 1
    }
    classes = Counter(key for key, _ in set(zip(shown.track_id.tolist(), shown.class_id.tolist(), strict=True)))
    loose = np.flatnonzero(
        boxes.has_area & np.isin(boxes.track_id, [*twice, *(key for key in classes if classes[key] > 1)])
    )
    ids, fresh, before = boxes.track_id.copy(), count(boxes.track_id.max(initial=0) + 1), loose[:0]
    for rows in np.split(loose, np.flatnonzero(np.diff(boxes.t[loose])) + 1):
        overlap = boxes[rows].iou(boxes[before]) * (boxes.class_id[rows, None] == boxes.class_id[before])
        ids[rows] = -1
        while overlap.size and overlap.max() >= _LEAST_OVERLAP:
            new, old = np.unravel_index(overlap.argmax(), overlap.shape)
            ids[rows[new]], overlap[new], overlap[:, old] = ids[before[old]], 0, 0
        ids[rows], before = [next(fresh) if key < 0 else key for key in ids[rows]], rows
    return replace(boxes, track_id=ids)

"""The ways to turn a window of events into planes of numbers."""

from dataclasses import dataclass

import numpy as np

from evyolo.events import Events


@dataclass(frozen=True)
class Representation:
    metavision_name: str
    channels: int = 0  # 0 where it follows from the number of time bins
    signed: bool = False


REPRESENTATIONS = {
    "histogram": Representation("histo", 2),
    "difference": Representation("diff", 2, signed=True),
    "voxel_grid": Representation("event_cube"),
    "time_surface": Representation("timesurface"),
}


def histogram(events: Events) -> np.ndarray:
    """Counts, shaped (2, H, W). Channel 0 is OFF, as in Metavision's files."""
    shape = (2, events.height, events.width)
    cells = np.ravel_multi_index((events.p, events.y, events.x), shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)

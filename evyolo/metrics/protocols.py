"""Which boxes a score counts."""

from dataclasses import dataclass

import numpy as np

from evyolo.boxes import Boxes


@dataclass(frozen=True)
class Protocol:
    title: str
    is_prophesees: bool = False
    diagonal: float = 0  # the least, in sensor pixels
    side: float = 0

    def counts(self, boxes: Boxes) -> np.ndarray:
        """Labels and detections are filtered alike. What fails is removed, and is no region to ignore."""
        width, height = boxes.xywh[:, 2:].T
        is_large = (width**2 + height**2 >= self.diagonal**2) & (width >= self.side) & (height >= self.side)
        return is_large & (boxes.t > _SKIPPED_US) if self.is_prophesees else is_large


_SKIPPED_US = 500_000
PROTOCOLS = {
    "coco": Protocol("COCO"),
    "gen1": Protocol("Prophesee GEN1", True, 30, 10),
    "1mpx": Protocol("Prophesee 1Mpx", True, 60, 20),
}

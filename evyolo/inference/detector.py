"""Frames in, boxes out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from evyolo.boxes import Boxes
from evyolo.encoding import Encoding, Frame
from evyolo.events import Size
from evyolo.inference.card import DetectorCard
from evyolo.inference.decode import Thresholds, decode
from evyolo.inference.engine import Engine
from evyolo.planes import on_canvas, shrinking
from evyolo.sources.base import Inputs


@dataclass(frozen=True)
class Detector:
    """A trained network. `val`, `predict`, live streams and the video all take their boxes from here."""

    gives_tracks: ClassVar[bool] = False
    card: DetectorCard
    engine_for: Callable[[Size, bool], Engine]  # by canvas, and whether it is for a live stream
    fixed_canvas: Size | None  # an exported model's

    def _canvas(self, encoding: Encoding) -> Size:
        return self.fixed_canvas or self.card.canvas(encoding.size)

    def engine(self, frames: Inputs) -> Engine:
        return self.engine_for(self._canvas(frames.encoding), frames.is_live)

    def __call__(
        self, frames: Inputs, thresholds: Thresholds, wanted: Sequence[int] | None = None
    ) -> Iterator[tuple[Frame, Boxes]]:
        """Yield each frame, or each `wanted` one, with its boxes in sensor pixels and at the window's end time."""
        encoding = frames.encoding
        canvas = self._canvas(encoding)
        zoom = shrinking(encoding.size, canvas)  # only a fixed canvas can be too small, for another sensor's frames
        for (frame, _), output in self.engine(frames)(frames.inputs(wanted), lambda pair: on_canvas(pair[1], canvas)):
            boxes = decode(output, canvas, self.card.strides, thresholds, frame.t)
            boxes = boxes.scaled(encoding.scale / zoom).clipped(*encoding.sensor)
            yield frame, boxes[boxes.has_area]

"""Frames in, boxes out."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from evyolo.boxes import Boxes
from evyolo.encoding import Encoding, Frame
from evyolo.events import Size
from evyolo.inference.card import DetectorCard
from evyolo.inference.decode import Thresholds, decode
from evyolo.inference.engine import Engine, paired
from evyolo.planes import canvas_for, pad
from evyolo.sources.base import Frames


class Detector:
    """A trained network. `val`, `predict` and the video all take their boxes from here."""

    gives_tracks = False

    def __init__(self, card: DetectorCard, make_engine: Callable[[Size], Engine]) -> None:
        self.card = card
        self.engine_for = cache(make_engine)

    def canvas(self, encoding: Encoding) -> Size:
        return canvas_for(encoding.size, max(self.card.strides))

    def engine(self, encoding: Encoding) -> Engine:
        return self.engine_for(self.canvas(encoding))

    def __call__(
        self, frames: Frames, thresholds: Thresholds, wanted: Sequence[int] | None = None
    ) -> Iterator[tuple[Frame, Boxes]]:
        """Yield each frame, or each `wanted` one, with its boxes in sensor pixels and at the window's end time."""
        encoding = frames.encoding
        canvas = self.canvas(encoding)
        for (frame, _), output in paired(
            self.engine(encoding), frames.inputs(wanted), lambda pair: pad(pair[1], canvas)
        ):
            boxes = decode(output, canvas, self.card.strides, thresholds, frame.t)
            boxes = boxes.scaled(encoding.scale).clipped(*encoding.sensor)
            yield frame, boxes[boxes.has_area]

"""What must be known of a trained model to run it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from evyolo.encoding import Encoding
from evyolo.events import Size
from evyolo.planes import canvas_for
from evyolo.sources.clips import ClipEncoding

# In an exported file's metadata, and in a checkpoint's `model.yaml`, whose plain data survives averaging and saving.
METADATA_KEY = "evyolo"


@dataclass(frozen=True)
class ModelCard:
    task: ClassVar[str]
    architecture: str
    names: dict[int, str]
    encoding: Encoding

    @property
    def channels(self) -> int:
        """Of the network's input."""
        return self.encoding.input_channels

    @property
    def needs_float32(self) -> bool:
        return False

    def canvas(self, size: Size) -> Size:
        """The network's input, for frames of this size."""
        return size

    def input_shape(self, canvas: Size) -> tuple[int, int, int]:
        return self.channels, canvas[1], canvas[0]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"task": self.task, "names": list(self.names.values()), "encoding": self.encoding.to_dict()}

    @staticmethod
    def from_dict(stored: dict[str, Any]) -> ModelCard:
        stored = stored | {
            "names": dict(enumerate(stored["names"])),
            "encoding": Encoding.from_dict(stored["encoding"]),
        }
        if stored.pop("task") == ClassifierCard.task:
            return ClassifierCard(**stored)
        return DetectorCard(strides=tuple(stored.pop("strides")), **stored)


@dataclass(frozen=True)
class DetectorCard(ModelCard):
    task = "detect"
    strides: tuple[int, ...]

    def canvas(self, size: Size) -> Size:
        return canvas_for(size, max(self.strides))


@dataclass(frozen=True)
class ClassifierCard(ModelCard):
    task = "classify"
    steps: int
    typical_us: int  # the training clips' median duration
    longest_us: int
    least_activity: float  # the mean byte of a quiet training clip
    is_spiking: bool

    @property
    def channels(self) -> int:
        return self.clips.shape[0]

    @property
    def needs_float32(self) -> bool:
        """Rounding would move spikes across their threshold."""
        return self.is_spiking

    @property
    def clips(self) -> ClipEncoding:
        return ClipEncoding(self.encoding, self.steps)

"""What must be known of a trained model to run it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from evyolo.encoding import Encoding


@dataclass(frozen=True)
class ModelCard:
    architecture: str
    names: dict[int, str]
    encoding: Encoding
    strides: tuple[int, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "architecture": self.architecture,
            "names": list(self.names.values()),
            "encoding": self.encoding.to_dict(),
            "strides": list(self.strides),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> ModelCard:
        names, encoding = dict(enumerate(stored["names"])), Encoding.from_dict(stored["encoding"])
        return cls(stored["architecture"], names, encoding, tuple(stored["strides"]))

"""A trained checkpoint, loaded no further than a call needs: torch only where no compiled network will do."""

from functools import cached_property
from pathlib import Path
from typing import Any

from evyolo.errors import InputError
from evyolo.events import Size
from evyolo.inference.cache import ModelCache
from evyolo.inference.card import ClassifierCard, DetectorCard, ModelCard
from evyolo.inference.classifier import Classifier
from evyolo.inference.detector import Detector
from evyolo.inference.engine import Engine, OpenVinoEngine, has_openvino, may_have_cuda
from evyolo.io.files import require_file


class Weights:
    def __init__(self, path: Path, device: str | int | None, fast: bool) -> None:
        if path.suffix.lower() != ".pt":
            raise InputError(f"{path} is no checkpoint or run folder, so it has no weights. Name a trained best.pt.")
        require_file(path)
        self.path, self.device, self.fast, self._cache = path, device, fast, ModelCache(path)

    @cached_property
    def network(self) -> Any:
        from evyolo.yolo.checkpoint import load_checkpoint

        network, _ = load_checkpoint(self.path)
        if ModelCache(self.path).digest != self._cache.digest:
            raise InputError(f"{self.path} changed while in use, as it does during training. Open it again.")
        return network

    @cached_property
    def card(self) -> ModelCard:
        def read() -> ModelCard:
            from evyolo.yolo.checkpoint import card_of

            return card_of(self.network, self.path)

        return self._cache.card(read)

    @cached_property
    def runner(self) -> Detector | Classifier:
        if isinstance(self.card, DetectorCard):
            return Detector(self.card, self._make_engine)
        assert isinstance(self.card, ClassifierCard)
        return Classifier(self.card, self._make_engine)

    def _make_engine(self, canvas: Size) -> Engine:
        can_compile = self.fast and has_openvino()
        if not (can_compile and (self.device == "cpu" or (self.device is None and not may_have_cuda()))):
            from evyolo.yolo.engines import TorchEngine
            from evyolo.yolo.hardware import choose_device

            device = choose_device(self.device)
            if device.type != "cpu" or not can_compile:
                return TorchEngine(self.network, device)

        def convert() -> Any:
            from evyolo.yolo.engines import to_openvino

            return to_openvino(self.network, self.card.channels, canvas)

        # Rounding would move spikes across their threshold.
        is_spiking = isinstance(self.card, ClassifierCard) and self.card.is_spiking
        return OpenVinoEngine(self._cache.network(canvas, convert), in_float32=is_spiking)

"""A trained model's file, loaded no further than a call needs: torch only where no compiled network will do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from evyolo.errors import InputError, blame
from evyolo.events import Size
from evyolo.inference.cache import ModelCache
from evyolo.inference.card import ClassifierCard, DetectorCard, ModelCard
from evyolo.inference.classifier import Classifier
from evyolo.inference.detector import Detector
from evyolo.inference.engine import Engine, may_have_cuda
from evyolo.inference.exported import ExportedFile, OnnxFile, OpenVinoFile, format_of
from evyolo.inference.openvino import has_openvino, openvino_engine
from evyolo.io.files import require_file

Device = str | int | None


def open_weights(path: Path, device: Device, fast: bool) -> "Weights":
    if format := format_of(path):
        return Exported(path, format, device, fast)
    if path.suffix.lower() != ".pt":
        raise InputError(
            f"{path} is no checkpoint, exported model or run folder, so it has no weights. Name a trained best.pt."
        )
    return Checkpoint(path, device, fast)


class Weights(ABC):
    card: ModelCard
    fixed_canvas: Size | None = None

    @abstractmethod
    def _make_engine(self, canvas: Size, live: bool) -> Engine: ...

    @cached_property
    def runner(self) -> Detector | Classifier:
        engine_for = cache(self._make_engine)
        if isinstance(self.card, DetectorCard):
            return Detector(self.card, engine_for, self.fixed_canvas)
        assert isinstance(self.card, ClassifierCard)
        return Classifier(self.card, engine_for)


class Checkpoint(Weights):
    def __init__(self, path: Path, device: Device, fast: bool) -> None:
        require_file(path)
        self.path, self.device, self.fast, self._cache = path, device, fast, ModelCache(path)
        self.card = self._cache.card(self._read_card)

    @cached_property
    def loaded(self) -> tuple[Any, dict[str, Any]]:
        """The network, and the rest of the checkpoint."""
        from evyolo.yolo.checkpoint import load_checkpoint

        loaded = load_checkpoint(self.path)
        if ModelCache(self.path).digest != self._cache.digest:
            raise InputError(f"{self.path} changed while in use, as it does during training. Open it again.")
        return loaded

    def _read_card(self) -> ModelCard:
        from evyolo.yolo.checkpoint import card_of

        return card_of(self.loaded[0], self.path)

    def _make_engine(self, canvas: Size, live: bool) -> Engine:
        can_compile, shape = self.fast and has_openvino(), self.card.input_shape(canvas)
        if not (can_compile and (self.device == "cpu" or (self.device is None and not may_have_cuda()))):
            from evyolo.yolo.engines import checkpoint_engine
            from evyolo.yolo.hardware import choose_device

            device = choose_device(self.device)
            if device.type != "cpu" or not can_compile:
                return checkpoint_engine(self.loaded[0], shape, device, self.fast, live)

        def convert() -> Any:
            from evyolo.yolo.engines import RawHead, to_openvino

            return to_openvino(RawHead(self.loaded[0]), shape)

        return openvino_engine(self._cache.network(canvas, convert), live, self.card.needs_float32)


class Exported(Weights):
    def __init__(self, path: Path, format: str, device: Device, fast: bool) -> None:
        if not path.is_dir():
            require_file(path)
        with blame(path):
            self._file = _opener(format)(path, device, fast)
        self.card, self.fixed_canvas = self._file.metadata

    def _make_engine(self, canvas: Size, live: bool) -> Engine:
        return self._file.engine(live)


def _opener(format: str) -> Callable[[Path, Device, bool], ExportedFile]:
    if format in ("onnx", "openvino"):  # these need no torch
        return OnnxFile if format == "onnx" else OpenVinoFile
    from evyolo.yolo.exporting import FORMATS

    return FORMATS[format].open

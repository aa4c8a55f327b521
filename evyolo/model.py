"""The Python front door. Torch and ultralytics load only when a call needs them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from evyolo.data.config import DataConfig
from evyolo.data.index import index_split
from evyolo.encoding import Encoding
from evyolo.errors import InputError, log, require_known
from evyolo.events import Size
from evyolo.inference.annotate import Summary, annotate
from evyolo.inference.cache import ModelCache
from evyolo.inference.card import ModelCard
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.inference.engine import Engine, OpenVinoEngine, has_openvino, may_have_cuda
from evyolo.io import runs
from evyolo.io.files import PathLike, require_file, require_writable
from evyolo.io.opening import Source, find_recordings, open_source
from evyolo.sources import as_frames
from evyolo.sources.base import Frames
from evyolo.sources.settings import ENCODING_KEYS, READING_KEYS, read_options

if TYPE_CHECKING:
    from evyolo.metrics import Scores
    from evyolo.yolo.predictor import EventResults

DEFAULT_MODEL = "yolo11n.yaml"
Sources = Source | Sequence[Source]


class EventYOLO:
    """A detector for event cameras.

    `model` is an architecture (yolo26n.yaml), a checkpoint (best.pt) or a run folder. `device` is as in
    ultralytics; by default a GPU is used if there is one. On a CPU, `fast=False` runs float32 torch in place
    of the compiled network.
    """

    def __init__(self, model: PathLike = DEFAULT_MODEL, *, device: str | int | None = None, fast: bool = True) -> None:
        self.device, self.fast = device, fast
        self._trained_on: Path | None = None
        self._open(Path(model))

    def _open(self, path: Path) -> None:
        if path.is_dir():
            path = path / "weights" / "best.pt"
        if path.suffix.lower() not in (".pt", ".yaml", ".yml"):
            if path.suffix:
                raise InputError(f"{path} is no model. Give a .pt checkpoint or a .yaml architecture.")
            path = path.with_suffix(".yaml")
        self.path = path
        for loaded in ("_cache", "_network", "_detector"):
            self.__dict__.pop(loaded, None)

    @property
    def card(self) -> ModelCard:
        return self._detector.card

    @property
    def names(self) -> dict[int, str]:
        return self.card.names

    @property
    def encoding(self) -> Encoding:
        return self.card.encoding

    def train(
        self, data: PathLike | None = None, *, out: PathLike | None = None, resume: bool = False, **options: Any
    ) -> Scores:
        """Train, become the best epoch's model, and return its validation scores.

        `options` are ultralytics' arguments, and the keys of data.yaml's `encoding:` block.
        """
        settings = _take(options, ENCODING_KEYS) | ({"size": options.pop("imgsz")} if "imgsz" in options else {})
        config = None if data is None else DataConfig.load(Path(data), **settings)
        options = options if self.device is None else {"device": self.device} | options
        folder = None if out is None else Path(out)
        if resume:
            last = self._checkpoint_to_resume(folder)
            from evyolo.yolo.training import resumed_run

            trainer = resumed_run(last, config, options)
        elif config is None:
            raise InputError("Training needs a data set: give the path of its data.yaml.")
        else:
            folder = _new_run_folder(folder, options)
            from evyolo.yolo.training import new_run

            trainer = new_run(str(self.path), config, folder, options)
        runs.remember(trainer.save_dir)
        try:
            trainer.train()
        except KeyboardInterrupt:
            log.warning(f"To go on: evyolo train {trainer.args.data} --out {trainer.save_dir} --resume")
            raise
        self.device, self._trained_on = options.get("device"), Path(trainer.args.data)
        self._open(trainer.best)
        return self.val(split=trainer.args.split)

    def _checkpoint_to_resume(self, out: Path | None) -> Path:
        if out is not None:
            return out / "weights" / "last.pt"
        return self.path.with_name("last.pt") if self.path.suffix.lower() == ".pt" else runs.newest("last.pt")

    def val(self, data: PathLike | None = None, *, split: str = "val", **options: Any) -> Scores:
        """COCO scores on a split's labelled frames, from the same boxes that `predict` gives."""
        from evyolo.metrics import score

        if (data := data or self._trained_on) is None:
            raise InputError("Validation needs a data set: give the path of its data.yaml.")
        config, limits = DataConfig.load(Path(data)), self._apply({"conf": 0.001} | options)
        _require_same_classes(config, self.names, self.path)
        recordings = index_split(config, split, self.encoding)
        labels, detections = [boxes for recording in recordings for _, boxes in recording], []
        with tqdm(total=len(labels), desc=split, unit=" frames", leave=False, delay=2) as progress:
            for recording in recordings:
                frames = recording.frames
                for _, found in self._detector(map(frames.__getitem__, recording.labelled), frames.encoding, limits):
                    detections.append(found)
                    progress.update()
                frames.close()
        return score(labels, detections, self.names)

    def predict(self, source: Sources, **options: Any) -> Iterator[EventResults]:
        """Stream one result a window, from files, folders or arrays of events.

        Takes conf, iou, max_det, classes, agnostic_nms and device, and the options of `evyolo.read`.
        """
        from evyolo.yolo.predictor import EventPredictor

        recordings, thresholds = self._recordings(source, _take(options, READING_KEYS)), self._apply(options)
        return EventPredictor(self._detector, thresholds)(recordings, stream=True)

    __call__ = predict

    def annotate(
        self, source: Sources, *, video: PathLike | None = None, boxes: PathLike | None = None, **options: Any
    ) -> Summary:
        """Predict straight into a video, a box file (.npy or .csv), or both."""
        recordings, thresholds = self._recordings(source, _take(options, READING_KEYS)), self._apply(options)
        video_path, box_path = (None if target is None else Path(target) for target in (video, boxes))
        return annotate(self._detector, recordings, thresholds, video_path, box_path)

    def _apply(self, options: dict[str, Any]) -> Thresholds:
        """Move to the device that the options name, and return their thresholds."""
        _take(options, ("stream", "verbose"))  # ultralytics' way to ask for what evyolo always does
        if (device := options.pop("device", self.device)) != self.device:
            self.device = device
            self._open(self.path)
        for key in options:
            require_known("option", key, [field.name for field in fields(Thresholds)])
        return Thresholds(**options)

    def _recordings(self, source: Any, options: dict[str, Any]) -> list[Frames]:
        reading = read_options(options)
        sources: list[Source] = []
        for each in source if isinstance(source, list | tuple | Iterator) else [source]:
            sources += find_recordings(Path(each)) if isinstance(each, str | os.PathLike) else [each]
        return [as_frames(open_source(each, reading), self.encoding, reading) for each in sources]

    @cached_property
    def _cache(self) -> ModelCache:
        if self.path.suffix.lower() != ".pt":
            raise InputError(f"{self.path} is an architecture, with no weights. Train it, or name a trained best.pt.")
        require_file(self.path)
        return ModelCache(self.path)

    @cached_property
    def _network(self) -> Any:
        from evyolo.yolo.checkpoint import load_checkpoint

        network, _ = load_checkpoint(self.path)
        if ModelCache(self.path).digest != self._cache.digest:
            raise InputError(f"{self.path} changed while in use, as it does during training. Open it again.")
        return network

    @cached_property
    def _detector(self) -> Detector:
        def read_card() -> ModelCard:
            from evyolo.yolo.checkpoint import card_of

            return card_of(self._network, self.path)

        return Detector(self._cache.card(read_card), self._make_engine)

    def _make_engine(self, canvas: Size) -> Engine:
        can_compile = self.fast and has_openvino()
        if not (can_compile and (self.device == "cpu" or (self.device is None and not may_have_cuda()))):
            from evyolo.yolo.engines import TorchEngine
            from evyolo.yolo.hardware import choose_device

            device = choose_device(self.device)
            if device.type != "cpu" or not can_compile:
                return TorchEngine(self._network, device)

        def convert() -> Any:
            from evyolo.yolo.engines import to_openvino

            return to_openvino(self._network, self.encoding.channels, canvas)

        return OpenVinoEngine(self._cache.network(canvas, convert))


def _new_run_folder(out: Path | None, options: dict[str, Any]) -> Path:
    if out is None:
        parent, name = Path(options.get("project") or runs.RUNS), str(options.get("name") or "train")
        out = parent / name if options.get("exist_ok") else runs.fresh_folder(parent, name)
    if any(out.glob("weights/*.pt")) and not options.get("exist_ok"):
        raise InputError(
            f"{out} already holds a run. Add --resume, choose another --out, or replace it with exist_ok=True."
        )
    require_writable(out)
    return out


def _take(options: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: options.pop(key) for key in keys if key in options}


def _require_same_classes(config: DataConfig, names: dict[int, str], model: Path) -> None:
    if [name.lower() for name in config.names.values()] != [name.lower() for name in names.values()]:
        raise InputError(
            f"{config.file} names {list(config.names.values())}, but {model} detects {list(names.values())}. "
            "Give `names:` as the model has them, and map the labels with `class_map:`."
        )

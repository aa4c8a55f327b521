"""The Python front door. Torch and ultralytics load only when a call needs them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from evyolo.boxes import Boxes
from evyolo.data.config import DataConfig
from evyolo.encoding import Encoding
from evyolo.errors import InputError, log, require_known
from evyolo.inference.annotate import Summary, annotate
from evyolo.inference.card import ModelCard
from evyolo.inference.classifier import Sliding
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.inference.gestures import Gestures, annotate_gestures
from evyolo.io import runs
from evyolo.io.files import PathLike, require_writable
from evyolo.io.opening import Source, find_recordings, open_source
from evyolo.io.recording import Recording
from evyolo.sources import as_frames
from evyolo.sources.base import Frames
from evyolo.sources.settings import ENCODING_KEYS, READING_KEYS, read_options
from evyolo.weights import Weights

if TYPE_CHECKING:
    from evyolo.metrics.classes import ClassScores
    from evyolo.metrics.coco import Scores
    from evyolo.yolo.predictor import EventResults

Sources = Source | Sequence[Source]
Options = TypeVar("Options", Thresholds, Sliding)
_TRACK_BUFFER_S = 4
_KINDS = {"detect": ("a detector", "boxes"), "classify": ("a classifier", "classes of clips")}


class EventYOLO:
    """A detector or classifier for event cameras.

    `model` is an architecture (yolo26n.yaml, vit), a checkpoint (best.pt) or a run folder; by default the data
    that it trains on decides. `device` is as in ultralytics; by default a GPU is used if there is one. On a CPU,
    `fast=False` runs float32 torch in place of the compiled network.
    """

    def __init__(self, model: PathLike = "default", *, device: str | int | None = None, fast: bool = True) -> None:
        self.device, self.fast = device, fast
        self._trained_on: DataConfig | None = None
        self._open(Path(model))

    def _open(self, path: Path) -> None:
        self._name = str(path)
        if (path / "weights").is_dir():
            path = path / "weights" / "best.pt"
        if path.is_file() and path.suffix.lower() not in (".pt", ".yaml", ".yml"):
            raise InputError(f"{path} is no model. Give a .pt checkpoint or a .yaml architecture.")
        is_bare_yaml = not path.suffix and (path.name.startswith("yolo") or Path(f"{path}.yaml").is_file())
        self.path = Path(f"{path}.yaml") if is_bare_yaml else path
        self.__dict__.pop("_weights", None)

    @cached_property
    def _weights(self) -> Weights:
        return Weights(self.path, self.device, self.fast)

    @property
    def card(self) -> ModelCard:
        return self._weights.card

    @property
    def task(self) -> str:
        return self.card.task

    @property
    def names(self) -> dict[int, str]:
        return self.card.names

    @property
    def encoding(self) -> Encoding:
        return self.card.encoding

    def train(
        self, data: PathLike | None = None, *, out: PathLike | None = None, resume: bool = False, **options: Any
    ) -> Scores | ClassScores:
        """Train, become the best epoch's model, and return its validation scores.

        `options` are ultralytics' arguments, the network's own, and the keys of data.yaml's `encoding:` block.
        """
        settings = _take(options, (*ENCODING_KEYS, *READING_KEYS, "path"))
        settings |= {"size": options.pop("imgsz")} if "imgsz" in options else {}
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
            from evyolo.yolo.classify.recipes import OWN_NAMES
            from evyolo.yolo.training import new_run

            # An earlier run's folder may well be named after its model.
            trainer = new_run(Path(self._name) if self._name in OWN_NAMES else self.path, config, folder, options)
        runs.remember(trainer.save_dir)
        try:
            trainer.train()
        except KeyboardInterrupt:
            log.warning(f"To go on: evyolo train --out {trainer.save_dir} --resume")
            raise
        self.device, self._trained_on = options.get("device"), trainer.plan.config
        self._open(trainer.best)
        return self.val(split=trainer.args.split)

    def _checkpoint_to_resume(self, out: Path | None) -> Path:
        if out is not None:
            return out / "weights" / "last.pt"
        return self.path.with_name("last.pt") if self.path.suffix.lower() == ".pt" else runs.newest("last.pt")

    def val(
        self, data: PathLike | None = None, *, split: str = "val", protocol: str | None = None, **options: Any
    ) -> Scores | ClassScores:
        """Scores on a split, from the same results that `predict` gives. `protocol` is coco, gen1 or 1mpx."""
        from evyolo.inference.scoring import score_classifier, score_detector

        settings = _take(options, (*READING_KEYS, "path"))
        if (config := DataConfig.load(Path(data), **settings) if data else self._trained_on) is None:
            raise InputError("Validation needs a data set: give the path of its data.yaml.")
        if options.get("track"):
            raise InputError("`val` scores boxes, and no tracks. Leave `track` out.")
        runner = self._runner(options)
        if config.task != self.task:
            raise InputError(
                f"{self.path} is {_KINDS[self.task][0]}, but the labels of {config.file} are {_KINDS[config.task][1]}. "
                f"Name {_KINDS[config.task][0]} with --model, or train one on this data."
            )
        if isinstance(runner, Detector):
            return score_detector(
                runner, config, split, protocol, _checked(Thresholds, {"conf": 0.001} | options), self.path
            )
        if options or protocol:
            raise InputError(
                f"{self.path} is a classifier, whose validation takes no {', '.join(options) or 'protocol'}."
            )
        return score_classifier(runner, config, split)

    def predict(self, source: Sources, **options: Any) -> Iterator[EventResults]:
        """Stream one result a window or clip, from files, folders or arrays of events.

        Takes device, conf and the options of `evyolo.read`. A detector also takes iou, max_det, classes,
        agnostic_nms, track and track_buffer; a classifier, window_ms and step_ms.
        """
        from evyolo.yolo.predictor import ClipPredictor, EventPredictor

        runner, recordings = self._runner(options), self._recordings(source, options)
        if isinstance(runner, Detector):
            return EventPredictor(runner, _checked(Thresholds, options))(recordings, stream=True)
        return ClipPredictor(runner, _checked(Sliding, options))(recordings, stream=True)

    __call__ = predict

    def annotate(
        self,
        source: Sources,
        *,
        video: PathLike | None = None,
        boxes: PathLike | None = None,
        timeline: PathLike | None = None,
        **options: Any,
    ) -> Summary | Gestures:
        """Predict straight into a video, and a detector's box file (.npy or .csv) or a classifier's timeline (.csv)."""
        runner, recordings = self._runner(options), self._recordings(source, options)
        video_path, box_path, table_path = (None if each is None else Path(each) for each in (video, boxes, timeline))
        if isinstance(runner, Detector):
            if timeline:
                raise InputError(f"{self.path} is a detector, which gives no timeline. Use --boxes.")
            return annotate(runner, recordings, _checked(Thresholds, options), video_path, box_path)
        if boxes:
            raise InputError(f"{self.path} is a classifier, which gives no boxes. Use --timeline.")
        return annotate_gestures(runner, recordings, _checked(Sliding, options), video_path, table_path)

    def boxes(self, source: Source | Frames, **options: Any) -> Boxes:
        """All of a detector's boxes in one recording. Options are as for `predict`."""
        if not isinstance(runner := self._runner(options), Detector):
            raise InputError(f"{self.path} is a classifier, which gives no boxes.")
        (frames,) = [source] if isinstance(source, Frames) else self._recordings(source, options)
        return Boxes.concatenate([found for _, found in runner(frames, _checked(Thresholds, options))])

    def export(self, format: str, out: PathLike | None = None) -> Path:
        """Write the model for another runtime, by default beside its checkpoint, and return the file."""
        require_known("format", format := format.lower(), ["thx"])
        from evyolo.yolo.thx import write_thx

        write_thx(self._weights.network, self.path, target := Path(out or self.path.with_suffix(f".{format}")))
        return target

    def _runner(self, options: dict[str, Any]) -> Any:
        """The detector or classifier, on the device that the options name, and tracking if they ask."""
        _take(options, ("stream", "verbose"))  # ultralytics' way to ask for what evyolo always does
        if (device := options.pop("device", self.device)) != self.device:
            self.device = device
            self._open(self.path)
        runner = self._weights.runner
        if not options.pop("track", False):
            return runner
        if not isinstance(runner, Detector):
            raise InputError(f"{self.path} is a classifier, which gives no boxes to track.")
        from evyolo.yolo.tracker import TrackingDetector

        return TrackingDetector(runner, options.pop("track_buffer", _TRACK_BUFFER_S))

    def _recordings(self, source: Any, options: dict[str, Any]) -> list[Frames]:
        reading = read_options(_take(options, READING_KEYS))
        sources: list[Source] = []
        for each in source if isinstance(source, list | tuple | Iterator) else [source]:
            sources += find_recordings(Path(each)) if isinstance(each, str | os.PathLike) else [each]
        opened, said = [open_source(each, reading) for each in sources], set[str]()
        for each in opened:
            if isinstance(each, Recording):
                each.said = said
        return [as_frames(each, self.encoding, reading) for each in opened]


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


def _checked(kind: type[Options], options: dict[str, Any]) -> Options:
    for key in options:
        require_known("option", key, [field.name for field in fields(kind)])
    return kind(**options)

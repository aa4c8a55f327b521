"""The Python front door. Torch and ultralytics load only when a call needs them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

from evyolo.boxes import Boxes
from evyolo.data.config import DataConfig
from evyolo.encoding import Encoding
from evyolo.errors import InputError, require_known
from evyolo.inference.annotate import Summary, annotate
from evyolo.inference.audience import Audience
from evyolo.inference.card import ModelCard
from evyolo.inference.classifier import Classifier, Sliding
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.inference.exported import format_of
from evyolo.inference.gestures import Gestures, annotate_gestures
from evyolo.inference.inputs import Run
from evyolo.io.files import PathLike
from evyolo.io.opening import Source
from evyolo.sources.base import Frames
from evyolo.sources.settings import READING_KEYS, read_options, take
from evyolo.weights import Checkpoint, Weights, open_weights

if TYPE_CHECKING:
    from evyolo.metrics.classes import ClassScores
    from evyolo.metrics.coco import Scores
    from evyolo.stream import Stream
    from evyolo.yolo.predictor import EventResults

Sources = Source | Iterable[Source]
Options = TypeVar("Options", Thresholds, Sliding)
_TRACK_BUFFER_S = 4
_KINDS = {"detect": ("a detector", "boxes"), "classify": ("a classifier", "classes of clips")}


class EventYOLO:
    """A detector or classifier for event cameras.

    `model` is an architecture (yolo26n.yaml, vit), a checkpoint (best.pt), an exported model (best.onnx) or a run
    folder; by default the data that it trains on decides. `device` is as in ultralytics; by default a GPU is used if
    there is one. `fast=False` runs float32 in place of the compiled or half-precision network.
    """

    def __init__(self, model: PathLike = "default", *, device: str | int | None = None, fast: bool = True) -> None:
        self.device, self.fast = device, fast
        self._trained_on: DataConfig | None = None
        self._open(Path(model))

    def _open(self, path: Path) -> None:
        self._name = str(path)
        if (path / "weights").is_dir():
            path = path / "weights" / "best.pt"
        if path.is_file() and path.suffix.lower() not in (".pt", ".yaml", ".yml") and not format_of(path):
            raise InputError(f"{path} is no model. Give a .pt checkpoint, an exported model or a .yaml architecture.")
        is_bare_yaml = (
            not path.suffix and not format_of(path) and (path.name.startswith("yolo") or Path(f"{path}.yaml").is_file())
        )
        self.path = Path(f"{path}.yaml") if is_bare_yaml else path
        self.__dict__.pop("_weights", None)

    @cached_property
    def _weights(self) -> Weights:
        return open_weights(self.path, self.device, self.fast)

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
        from evyolo.train import train
        from evyolo.yolo import distributed
        from evyolo.yolo.classify.recipes import OWN_NAMES

        options = options if self.device is None else {"device": self.device} | options
        # An earlier run's folder may well be named after its model.
        model = Path(self._name) if self._name in OWN_NAMES else self.path
        run = train(model, Path(data) if data else None, Path(out) if out else None, resume, options)
        self.device, self._trained_on = run.device, run.config
        self._open(run.best)
        return distributed.from_first(lambda: self.val(split=run.split))

    def val(
        self, data: PathLike | None = None, *, split: str = "val", protocol: str | None = None, **options: Any
    ) -> Scores | ClassScores:
        """Scores on a split, from the same results that `predict` gives. `protocol` is coco, gen1 or 1mpx."""
        from evyolo.inference.scoring import score_classifier, score_detector

        settings = take(options, (*READING_KEYS, "path"))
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

    def predict(self, source: Sources, *, realtime: bool = False, **options: Any) -> Iterator[EventResults]:
        """Stream one result a window or clip, from files, folders, arrays, an iterator of packets, or "camera".

        Takes device, conf and the options of `evyolo.read`. A detector also takes iou, max_det, classes,
        agnostic_nms, track and track_buffer; a classifier, window_ms and step_ms.
        """
        from evyolo.yolo.predictor import results_of

        return results_of(run := self._run(options), run.open(source, realtime))

    __call__ = predict

    def stream(self, **options: Any) -> Stream:
        """An object to push packets of events into. Options are as for `predict`."""
        from evyolo.stream import Stream

        return Stream(self._run(options))

    def annotate(
        self,
        source: Sources,
        *,
        video: PathLike | None = None,
        boxes: PathLike | None = None,
        timeline: PathLike | None = None,
        jsonl: TextIO | None = None,
        show: bool = False,
        realtime: bool = False,
        **options: Any,
    ) -> Summary | Gestures:
        """Predict straight into a video, a screen, JSON lines, and a detector's box file or a classifier's timeline."""
        run, audience = self._run(options), Audience(show, jsonl)
        video_path, box_path, table_path = (None if each is None else Path(each) for each in (video, boxes, timeline))
        if isinstance(run.runner, Detector):
            if timeline:
                raise InputError(f"{self.path} is a detector, which gives no timeline. Use --boxes.")
            return annotate(run.runner, run.open(source, realtime), run.options, video_path, box_path, audience)
        if boxes:
            raise InputError(f"{self.path} is a classifier, which gives no boxes. Use --timeline.")
        return annotate_gestures(run.runner, run.open(source, realtime), run.options, video_path, table_path, audience)

    def boxes(self, source: Source | Frames, **options: Any) -> Boxes:
        """All of a detector's boxes in one recording. Options are as for `predict`."""
        if not isinstance((run := self._run(options)).runner, Detector):
            raise InputError(f"{self.path} is a classifier, which gives no boxes.")
        if len(recordings := [source] if isinstance(source, Frames) else run.open(source, False)) > 1:
            raise InputError(f"{source} holds {len(recordings)} recordings, each with its own clock. Name one.")
        return Boxes.concatenate([found for _, found in run.runner(recordings[0], run.options)])

    def export(
        self,
        format: str,
        out: PathLike | None = None,
        *,
        int8: bool = False,
        data: PathLike | None = None,
        report: Callable[[str], object] = print,
    ) -> Path:
        """Write the model for another runtime, by default beside its checkpoint, and return the file.

        It is checked, and INT8 is calibrated, on the train split of `data`: by default, the model's own.
        """
        if not isinstance(self._weights, Checkpoint):
            raise InputError(f"{self.path} is an exported model. Export from its checkpoint, a .pt file.")
        from evyolo.export import export_checkpoint

        config = DataConfig.load(Path(data)) if data else None
        return export_checkpoint(self._weights, format, Path(out) if out else None, int8, config, report)

    def _run(self, options: dict[str, Any]) -> Run:
        runner, reading = self._runner(options), read_options(take(options, READING_KEYS))
        checked = _checked(Thresholds, options) if isinstance(runner, Detector) else _checked(Sliding, options)
        return Run(runner, checked, reading)

    def _runner(self, options: dict[str, Any]) -> Detector | Classifier:
        """On the device that the options name, and tracking if they ask."""
        take(options, ("stream", "verbose"))  # ultralytics' way to ask for what evyolo always does
        if (device := options.pop("device", self.device)) != self.device:
            self.device = device
            self._open(self.path)
        runner = self._weights.runner
        if not options.pop("track", False):
            return runner
        if not isinstance(runner, Detector):
            raise InputError(f"{self.path} is a classifier, which gives no boxes to track.")
        from evyolo.yolo.tracker import TrackingDetector

        return TrackingDetector(**vars(runner), buffer_s=options.pop("track_buffer", _TRACK_BUFFER_S))


def _checked(kind: type[Options], options: dict[str, Any]) -> Options:
    for key in options:
        require_known("option", key, [field.name for field in fields(kind)])
    return kind(**options)

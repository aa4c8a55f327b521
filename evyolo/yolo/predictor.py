"""Streaming prediction, as ultralytics `Results`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from ultralytics.engine.results import Results
from ultralytics.models.yolo.classify import ClassificationPredictor
from ultralytics.models.yolo.detect import DetectionPredictor

from evyolo import render
from evyolo.encoding import Encoding, Frame
from evyolo.inference.classifier import Classifier, Sliding
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.inference.inputs import Run
from evyolo.io.video import save_picture
from evyolo.sources.base import Inputs
from evyolo.yolo.previews import as_boxes
from evyolo.yolo.private import Private

_QUIET: dict[str, Any] = {"mode": "predict", "save": False, "verbose": False}


class EventResults(Results):
    """One window's boxes, in sensor pixels, or `probs`. `t` is its end in µs, and `frame.data` the network's input."""

    def __init__(
        self, frame: Frame, encoding: Encoding, path: str, names: dict[int, str], skipped: int, **found: torch.Tensor
    ) -> None:
        self.t, self.frame, self.encoding, self.skipped = frame.t, frame, encoding, skipped
        super().__init__(np.broadcast_to(np.uint8(0), (*encoding.sensor[::-1], 3)), path, names, **found)
        del self.orig_img  # drawn on first use

    @cached_property
    def orig_img(self) -> np.ndarray:
        return render.draw_events(self.frame.data, self.encoding.sensor, self.encoding.scale)

    def new(self) -> EventResults:
        # Slicing, .cpu() and .numpy() go through here, and would otherwise lose the time.
        return EventResults(self.frame, self.encoding, self.path, self.names, self.skipped)

    def plot(
        self,
        conf: bool = True,
        line_width: int | None = None,
        *,
        img: np.ndarray | None = None,
        labels: bool = True,
        boxes: bool = True,
        pil: bool = False,
        show: bool = False,
        save: bool = False,
        filename: str | None = None,
    ) -> Any:
        """The events with their boxes or class, as BGR at the sensor's size. Ultralytics' own would download a font."""
        picture = (self.orig_img if img is None else img).copy()
        if self.probs is not None and labels:
            render.draw_caption(picture, self.names[self.probs.top1] + f" {self.probs.top1conf:.2f}" * conf)
        if self.boxes is not None and boxes:
            rows = torch.as_tensor(self.boxes.data)
            found = as_boxes(rows[:, :4], rows[:, -1], rows[:, -2])
            found.track_id[:] = rows[:, 4].cpu() if self.boxes.is_track else 0
            texts = render.captions(found, self.names, conf) if labels else [""] * len(found)
            render.draw_boxes(picture, found, texts, line_width)
        if save:
            save_picture(Path(filename or f"{Path(self.path).stem}_{self.t}.jpg"), picture)
        if show:
            Image.fromarray(picture[..., ::-1]).show(self.path)
        return Image.fromarray(picture[..., ::-1]) if pil else picture

    def save(self, filename: str | None = None, **options: Any) -> str:
        filename = filename or f"{Path(self.path).stem}_{self.t}.jpg"
        self.plot(save=True, filename=filename, **options)
        return filename


class _Streaming(Private):
    """Replaces the picture loader, the letterbox and the back end. Results and callbacks are ultralytics' own."""

    def results_of(self, source: Sequence[Inputs]) -> Iterator[EventResults]:
        raise NotImplementedError

    def stream_inference(self, source: Sequence[Inputs], *_: Any) -> Iterator[EventResults]:
        self.run_callbacks("on_predict_start")
        for result in self.results_of(source):
            self.results = [result]
            self.run_callbacks("on_predict_postprocess_end")
            yield from self.results
        self.run_callbacks("on_predict_end")


class EventPredictor(_Streaming, DetectionPredictor):
    def __init__(self, detector: Detector, thresholds: Thresholds) -> None:
        super().__init__(overrides=_QUIET | asdict(thresholds))
        self.model, self.thresholds = detector, thresholds

    def results_of(self, source: Sequence[Inputs]) -> Iterator[EventResults]:
        for frames in source:
            for frame, boxes in self.model(frames, self.thresholds):
                ids = [boxes.track_id] * self.model.gives_tracks
                rows = torch.from_numpy(np.column_stack([boxes.xyxy, *ids, boxes.confidence, boxes.class_id])).float()
                yield EventResults(
                    frame, frames.encoding, str(frames.path), self.model.card.names, frames.skipped, boxes=rows
                )


class ClipPredictor(_Streaming, ClassificationPredictor):
    def __init__(self, classifier: Classifier, sliding: Sliding) -> None:
        super().__init__(overrides=dict(_QUIET))
        self.model, self.sliding = classifier, sliding

    def results_of(self, source: Sequence[Inputs]) -> Iterator[EventResults]:
        card = self.model.card
        for frames, verdict in self.model(source, self.sliding):
            probabilities = torch.from_numpy(verdict.probabilities)
            yield EventResults(
                verdict.frame, card.encoding, str(frames.path), card.names, frames.skipped, probs=probabilities
            )


def results_of(run: Run, sources: Sequence[Inputs]) -> Iterator[EventResults]:
    if isinstance(run.runner, Detector):
        return EventPredictor(run.runner, run.options)(sources, stream=True)
    return ClipPredictor(run.runner, run.options)(sources, stream=True)

"""Streaming prediction, as ultralytics `Results`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image
from ultralytics.engine.results import Results
from ultralytics.models.yolo.detect import DetectionPredictor

from evyolo import render
from evyolo.encoding import Encoding, Frame
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.io.files import atomic
from evyolo.sources.base import Frames
from evyolo.yolo.previews import as_boxes
from evyolo.yolo.private import Private


class EventResults(Results):
    """One window's boxes, in sensor pixels. `t` is the window's end in µs, and `frame.data` the network's input."""

    def __init__(
        self, frame: Frame, encoding: Encoding, path: str, names: dict[int, str], boxes: torch.Tensor | None = None
    ) -> None:
        self.t, self.frame, self.encoding = frame.t, frame, encoding
        super().__init__(np.broadcast_to(np.uint8(0), (*encoding.sensor[::-1], 3)), path, names, boxes)
        del self.orig_img  # drawn on first use

    @cached_property
    def orig_img(self) -> np.ndarray:
        return render.draw_events(self.frame.data, self.encoding.sensor, self.encoding.scale)

    def new(self) -> EventResults:
        # Slicing, .cpu() and .numpy() go through here, and would otherwise lose the time.
        return EventResults(self.frame, self.encoding, self.path, self.names)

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
        """The events with their boxes, as BGR at the sensor's size. Ultralytics' own would download a font."""
        picture = (self.orig_img if img is None else img).copy()
        if boxes:
            rows = torch.as_tensor(self.boxes.data)
            found = as_boxes(rows[:, :4], rows[:, -1], rows[:, -2])
            texts = render.captions(found, self.names, conf) if labels else [""] * len(found)
            render.draw_boxes(picture, found, texts, line_width)
        if save:
            with atomic(Path(filename or f"{Path(self.path).stem}_{self.t}.jpg")) as partial:
                cv2.imencode(partial.suffix, picture)[1].tofile(partial)
        if show:
            Image.fromarray(picture[..., ::-1]).show(self.path)
        return Image.fromarray(picture[..., ::-1]) if pil else picture

    def save(self, filename: str | None = None, **options: Any) -> str:
        filename = filename or f"{Path(self.path).stem}_{self.t}.jpg"
        self.plot(save=True, filename=filename, **options)
        return filename


class EventPredictor(Private, DetectionPredictor):
    """Replaces the picture loader, the letterbox and the back end. Results and callbacks are ultralytics' own."""

    def __init__(self, detector: Detector, thresholds: Thresholds) -> None:
        super().__init__(overrides={"mode": "predict", "save": False, "verbose": False, **asdict(thresholds)})
        self.model, self.thresholds = detector, thresholds

    def stream_inference(self, source: list[Frames], *_: Any) -> Iterator[EventResults]:
        self.run_callbacks("on_predict_start")
        for frames in source:
            for frame, boxes in self.model(frames, frames.encoding, self.thresholds):
                rows = np.column_stack([boxes.xyxy, boxes.confidence, boxes.class_id]).astype(np.float32)
                names = self.model.card.names
                self.results = [EventResults(frame, frames.encoding, str(frames.path), names, torch.from_numpy(rows))]
                self.run_callbacks("on_predict_postprocess_end")
                yield from self.results
        self.run_callbacks("on_predict_end")

"""Validation inside the training loop."""

from typing import Any

import torch
from ultralytics.models.yolo.detect import DetectionValidator
from ultralytics.utils.ops import clip_boxes

from evyolo.yolo.previews import as_boxes, save_preview
from evyolo.yolo.private import Private

_PREVIEW_CONFIDENCE = 0.25


class EventValidator(Private, DetectionValidator):
    def update_metrics(self, preds: list[dict[str, torch.Tensor]], batch: dict[str, Any]) -> None:
        # Prediction cuts boxes to the sensor, so the scores that choose the best epoch do too.
        for found, shape in zip(preds, batch["ori_shape"], strict=True):
            clip_boxes(found["bboxes"], shape)
        super().update_metrics(preds, batch)

    def plot_val_samples(self, batch: dict[str, Any], ni: int) -> None:
        save_preview(self.save_dir / f"val_batch{ni}_labels.jpg", batch, self.names)

    def plot_predictions(self, batch: dict[str, Any], preds: list[dict[str, torch.Tensor]], ni: int) -> None:
        found = [as_boxes(each["bboxes"], each["cls"], each["conf"]) for each in preds]
        confident = [boxes[boxes.confidence >= _PREVIEW_CONFIDENCE] for boxes in found]
        save_preview(self.save_dir / f"val_batch{ni}_pred.jpg", batch, self.names, confident)

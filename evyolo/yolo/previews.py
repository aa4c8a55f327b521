"""Batch previews, drawn as events."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from ultralytics.utils.ops import xywhn2xyxy

from evyolo import render
from evyolo.boxes import Boxes
from evyolo.io.video import save_picture

_MAX_TILES = 16


def as_boxes(corners: torch.Tensor, classes: torch.Tensor, confidence: torch.Tensor | None = None) -> Boxes:
    xywh = torch.cat([corners[:, :2], corners[:, 2:] - corners[:, :2]], dim=1).float().cpu().numpy()
    return Boxes.of(
        0, xywh, classes.flatten().cpu().numpy(), 1 if confidence is None else confidence.float().cpu().numpy()
    )


def save_preview(
    path: Path, batch: dict[str, Any], names: Mapping[int, str], detections: Sequence[Boxes] | None = None
) -> None:
    """Draw a batch with its labels, or with `detections` in their place."""
    tiles = []
    for index, image in enumerate(batch["img"][:_MAX_TILES]):
        tile = render.draw_events((image * 255).round().byte().cpu().numpy())
        rows = batch["batch_idx"] == index
        labels = as_boxes(xywhn2xyxy(batch["bboxes"][rows], *tile.shape[1::-1]), batch["cls"][rows])
        boxes = labels if detections is None else detections[index]
        render.draw_boxes(tile, boxes, render.captions(boxes, names, confidence=detections is not None))
        render.draw_note(tile, Path(batch["im_file"][index]).name)
        tiles.append(tile)
    save_picture(path, render.contact_sheet(tiles))


def save_clip_preview(path: Path, batch: dict[str, Any], names: Mapping[int, str]) -> None:
    clips = (batch["img"][:_MAX_TILES] * 255).round().byte().cpu().numpy()
    rows = zip(clips, batch["cls"].tolist(), batch["im_file"], strict=False)
    save_picture(path, render.contact_sheet([render.draw_clip(data, names[key], file) for data, key, file in rows]))

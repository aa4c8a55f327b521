"""`evyolo info`: what a file holds."""

from pathlib import Path
from typing import Any

import numpy as np

from evyolo.io.files import require_file
from evyolo.io.labels import labels_beside, read_boxes
from evyolo.io.tensors import TensorFile


def describe(path: Path) -> dict[str, Any]:
    """Plain data. What the file does not record is None."""
    require_file(path)
    reader = {".pt": _model, ".npy": _labels}.get(path.suffix.lower(), _tensors)
    return {"file": str(path), **reader(path)}


def _model(path: Path) -> dict[str, Any]:
    from evyolo.model import EventYOLO

    card = EventYOLO(path).card
    width, height = card.encoding.size
    return {
        "kind": "model",
        "architecture": card.architecture,
        "names": list(card.names.values()),
        "frame_shape": [card.encoding.channels, height, width],
        "encoding": card.encoding.to_dict(),
    }


def _labels(path: Path) -> dict[str, Any]:
    boxes = read_boxes(path)
    times = np.unique(boxes.t)
    ids, counts = np.unique(boxes.class_id, return_counts=True)
    facts = {"kind": "labels", "boxes": len(boxes), "label_times": len(times)}
    if not len(boxes):
        return facts
    return facts | {
        "first_us": int(times[0]),
        "last_us": int(times[-1]),
        "rate_hz": round(1e6 / float(np.median(np.diff(times))), 2) if len(times) > 1 else None,
        "boxes_by_class": dict(zip(map(str, ids), counts.tolist(), strict=True)),
        "median_size": np.median(boxes.xywh[:, 2:], axis=0).astype(float).round(1).tolist(),
        "reach": boxes.xyxy[:, 2:].max(axis=0).astype(float).round(1).tolist(),
    }


def _tensors(path: Path) -> dict[str, Any]:
    file, labels = TensorFile(path), labels_beside(path)
    width, height = file.sensor or (None, None)
    return {
        "kind": "tensors",
        "frames": file.length,
        "frame_shape": [file.channels, *file.size[::-1]],
        "dtype": str(file.dtype),
        "representation": file.representation,
        "max_count": file.max_count if file.representation else None,
        "window_us": file.window_us,
        "duration_s": file.window_us and file.length * file.window_us / 1e6,
        "width": width,
        "height": height,
        "labels": str(labels) if labels.exists() else None,
    }


def as_text(facts: dict[str, Any], indent: str = "") -> str:
    lines = []
    for key, value in facts.items():
        label = f"{indent}{key.replace('_', ' ')}"
        if isinstance(value, dict):
            lines += [label, as_text(value, f"{indent}  ")]
        else:
            shown = (
                ", ".join(map(str, value)) if isinstance(value, list) else "not recorded" if value is None else value
            )
            lines.append(f"{label:<18} {shown}")
    return "\n".join(lines)

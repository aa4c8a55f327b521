"""`evyolo info`: what a file holds."""

from pathlib import Path
from typing import Any

import numpy as np

from evyolo.inference.exported import format_of
from evyolo.io.formats.decoder import ReadOptions
from evyolo.io.labels import holds_boxes, labels_beside, read_boxes
from evyolo.io.opening import open_source
from evyolo.io.recording import Recording
from evyolo.io.tensors import TensorFile


def describe(path: Path, reading: ReadOptions) -> dict[str, Any]:
    """Plain data. What the file does not record is None."""
    if path.suffix.lower() == ".pt" or format_of(path):
        return {"file": str(path), **_model(path)}
    if holds_boxes(path):
        return {"file": str(path), **_labels(path)}
    opened, labels = open_source(path, reading), labels_beside(path)
    facts = _events(opened) if isinstance(opened, Recording) else _tensors(opened)
    return {"file": str(path), **facts, "labels": str(labels) if labels.exists() else None}


def _model(path: Path) -> dict[str, Any]:
    from evyolo.model import EventYOLO

    card = EventYOLO(path).card
    width, height = card.encoding.size
    return {
        "kind": "model",
        "task": card.task,
        "architecture": card.architecture,
        "names": list(card.names.values()),
        "frame_shape": [card.channels, height, width],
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


def _events(recording: Recording) -> dict[str, Any]:
    recording.reports = False
    survey = recording.survey
    seconds = (survey.last_us - survey.first_us) / 1e6
    return {
        "kind": "events",
        "format": recording.format,
        "width": recording.sensor[0],
        "height": recording.sensor[1],
        "events": survey.events,
        "first_us": survey.first_us,
        "last_us": survey.last_us,
        "duration_s": seconds,
        "events_per_s": round(survey.events / seconds) if seconds else None,
        "dropped": dict(recording.dropped),
        "inferred": recording.inferred,
    }


def _tensors(file: TensorFile) -> dict[str, Any]:
    width, height = file.sensor or (None, None)
    period_us = file.stated.get("step") or file.stated.get("window_us", 0)
    duration_us = file.length * period_us if file.ends_us is None else int(file.ends_us[-1])
    return {
        "kind": "tensors",
        "frames": file.length,
        "frame_shape": [file.channels, *file.size[::-1]],
        "dtype": str(file.dtype),
        **{key: file.stated.get(key) or None for key in ("representation", "max_count", "window_us")},
        "duration_s": duration_us / 1e6 or None,
        "width": width,
        "height": height,
    }


def as_text(facts: dict[str, Any], indent: str = "", keys_are_names: bool = False) -> str:
    lines = []
    for key, value in facts.items():
        label = indent + (key if keys_are_names else key.replace("_", " "))
        if isinstance(value, dict) and value:
            lines += [label, as_text(value, f"{indent}  ", key.endswith("by_class"))]
        else:
            shown = ", ".join(map(str, value)) if isinstance(value, list | tuple | dict) else value
            lines.append(f"{label:<20} {'–' if shown in (None, '') else shown}")
    return "\n".join(lines)

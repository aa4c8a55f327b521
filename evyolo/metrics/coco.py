"""COCO mean average precision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from faster_coco_eval import COCO, COCOeval_faster

from evyolo.boxes import Boxes


@dataclass(frozen=True)
class Scores:
    """Fractions. `map` averages over IoU thresholds from 0.50 to 0.95."""

    map50: float
    map: float
    ap_by_class: dict[str, float]  # classes with no label are left out
    frames: int
    labels: int

    def __str__(self) -> str:
        return f"COCO mAP50 {self.map50:.3f}, mAP {self.map:.3f} ({self.labels} labels in {self.frames} frames)"

    def report(self) -> str:
        rows = [f"  {name:<20} AP {ap:.3f}" for name, ap in self.ap_by_class.items()]
        return "\n".join([*(rows if len(rows) > 1 else []), str(self)])


def score(labels: Sequence[Boxes], detections: Sequence[Boxes], names: Mapping[int, str]) -> Scores:
    """Score frame by frame: labels[i] and detections[i] are of the same frame."""
    evaluation = COCOeval_faster(_as_coco(labels, names), _as_coco(detections, names), "bbox", print_function=_quiet)
    evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, float("inf")]], ["all"]
    evaluation.params.maxDets = [100]
    evaluation.evaluate()
    evaluation.accumulate()
    ap = evaluation.eval["precision"][..., 0, 0].mean(axis=1)  # IoU threshold × class; -1 with no label
    labelled = ap[0] >= 0
    by_class = {names[key]: float(ap[:, column].mean()) for column, key in enumerate(sorted(names)) if labelled[column]}
    return Scores(
        float(ap[0, labelled].mean()), float(ap[:, labelled].mean()), by_class, len(labels), sum(map(len, labels))
    )


def _as_coco(frames: Sequence[Boxes], names: Mapping[int, str]) -> COCO:
    annotations: list[dict[str, Any]] = []
    for image_id, boxes in enumerate(frames):
        rows = zip(boxes.xywh.tolist(), boxes.class_id.tolist(), boxes.confidence.tolist(), strict=True)
        for box, class_id, confidence in rows:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": class_id,
                    "bbox": box,
                    "area": box[2] * box[3],
                    "score": confidence,
                    "iscrowd": 0,
                }
            )
    images, categories = [{"id": index} for index in range(len(frames))], [{"id": key} for key in names]
    return COCO({"images": images, "categories": categories, "annotations": annotations}, print_function=_quiet)


def _quiet(*_: object) -> None:
    pass

"""The graph that every exported file holds, and its ONNX and OpenVINO forms."""

import io
import logging
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from ultralytics.nn.tasks import BaseModel

from evyolo.errors import import_extra, quietly
from evyolo.inference.card import METADATA_KEY, DetectorCard
from evyolo.inference.decode import anchors_of
from evyolo.inference.engine import DECODED_NAME, INPUT_NAME
from evyolo.inference.exported import OPENVINO_FILES, Metadata, import_onnxruntime
from evyolo.inference.openvino import save_network, without_telemetry
from evyolo.yolo.engines import RawHead, example, to_openvino

_OPSET = 18


@dataclass(frozen=True)
class Job:
    network: BaseModel
    metadata: Metadata
    calibration: list[np.ndarray]  # inputs, for INT8
    device: Any

    @property
    def output_names(self) -> list[str]:
        card = self.metadata.card
        if isinstance(card, DetectorCard):
            return [DECODED_NAME, "box_logits", "class_logits"]
        return [DECODED_NAME, "logits", *["spike_rates"] * card.needs_float32]


class Graph(torch.nn.Module):
    """A `HeadOutput`, after one output that needs no decoding: probabilities, or boxes as ultralytics lays them out."""

    def __init__(self, job: Job, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        card, canvas = job.metadata
        self.head = RawHead(job.network, dtype)
        self.decoding: torch.nn.Module = _Probabilities()
        if isinstance(card, DetectorCard):
            self.decoding = _Boxes(anchors_of(canvas, card.strides), job.network.model[-1].reg_max)
        self.eval()

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        outputs = self.head(frames)
        return self.decoding(*outputs), *outputs


class _Boxes(torch.nn.Module):
    anchors: Tensor
    distances: Tensor

    def __init__(self, anchors: np.ndarray, bins: int) -> None:
        super().__init__()
        self.bins = bins
        self.register_buffer("anchors", torch.tensor(anchors.T[None].copy()))
        self.register_buffer("distances", torch.arange(bins, dtype=torch.float32)[:, None])

    def forward(self, box_logits: Tensor, class_logits: Tensor) -> Tensor:
        reach = box_logits
        if self.bins > 1:
            reach = (box_logits.reshape(1, 4, self.bins, -1).softmax(dim=2) * self.distances).sum(dim=2)
        before, after = (reach * self.anchors[:, 2:]).chunk(2, dim=1)
        return torch.cat([self.anchors[:, :2] + (after - before) / 2, before + after, class_logits.sigmoid()], dim=1)


class _Probabilities(torch.nn.Module):
    def forward(self, logits: Tensor, *_: Tensor) -> Tensor:
        return logits.softmax(dim=1)


def to_onnx(job: Job, dtype: torch.dtype = torch.float32) -> Any:
    onnx, buffer = import_extra("onnx", "onnx", "Writing ONNX"), io.BytesIO()
    names: dict[str, Any] = {"input_names": [INPUT_NAME], "output_names": job.output_names}
    graph, inputs = Graph(job, dtype), (example(job.metadata.shape),)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(graph, inputs, buffer, opset_version=_OPSET, dynamo=False, **names)  # type: ignore[arg-type]
    return onnx.load_from_string(buffer.getvalue())


def write_onnx(job: Job, path: Path) -> None:
    import_onnxruntime()
    model = _quantised(to_onnx(job), job)
    model.metadata_props.add(key=METADATA_KEY, value=job.metadata.to_json())
    path.write_bytes(model.SerializeToString())


def write_openvino(job: Job, folder: Path) -> None:
    model = to_openvino(Graph(job), job.metadata.shape)
    for port, name in zip([*model.inputs, *model.outputs], [INPUT_NAME, *job.output_names], strict=True):
        port.get_tensor().set_names({name})
    model = _quantised(model, job)
    model.set_rt_info(job.metadata.to_json(), [METADATA_KEY])
    folder.mkdir()
    save_network(model, folder / OPENVINO_FILES[0])


def _quantised(model: Any, job: Job) -> Any:
    if not job.calibration:
        return model
    with without_telemetry(), warnings.catch_warnings(action="ignore"), quietly(logging.WARNING):
        nncf = import_extra("nncf", "int8", "INT8")
        is_transformer = "vit" in job.metadata.card.architecture
        return nncf.quantize(
            model,
            nncf.Dataset(job.calibration, lambda data: {INPUT_NAME: data[None]}),
            subset_size=len(job.calibration),
            preset=nncf.QuantizationPreset.MIXED,  # SiLU's values lie almost all on one side of zero
            model_type=nncf.ModelType.TRANSFORMER if is_transformer else None,
            ignored_scope=nncf.IgnoredScope(patterns=[".*decoding.*"], validate=False),
        )

"""Exported models give what their checkpoints give."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from clips import sweep
from helpers import blocks, needs_gpu, python, start, write_data_set, write_h5

from evyolo import EventYOLO
from evyolo.inference.exported import Metadata
from evyolo.io.labels import read_boxes
from evyolo.yolo.checkpoint import load_checkpoint
from evyolo.yolo.exporting import graphs

FORMATS = ["onnx", "openvino", "torchscript", pytest.param("engine", marks=needs_gpu)]


@pytest.fixture(scope="module")
def exported(weights, tmp_path_factory):
    return EventYOLO(weights).export("onnx", tmp_path_factory.mktemp("exported"))


@pytest.mark.parametrize("format", FORMATS)
def test_an_exported_detector_scores_and_predicts_as_its_checkpoint(cli, weights, data_yaml, recording, format):
    done = cli("export", weights, "--format", format, "--out", "out")
    assert done.status == 0 and "difference in confidence" in done.out, done.err
    path = done.out.split("wrote ")[1].strip()
    scores = [cli("val", data_yaml, "--model", each, "--json", "fast=False").json()["map"] for each in (weights, path)]
    assert scores[1] == pytest.approx(scores[0], abs=0.005) and scores[0] > 0.5
    expected, found = (EventYOLO(each, fast=False).boxes(recording, conf=0.5, track=True) for each in (weights, path))
    assert np.allclose(found.xywh, expected.xywh, atol=0.3) and np.array_equal(found.track_id, expected.track_id)
    described = [cli("info", each, "--json").json() | {"file": ""} for each in (weights, path)]
    assert described[0] == described[1] and [each.name[0] for each in Path().iterdir()] == ["o"]


@pytest.mark.parametrize("format", ["onnx", "openvino"])
def test_int8_is_calibrated_on_the_models_own_data_and_keeps_its_scores(cli, weights, data_yaml, format):
    path = EventYOLO(weights).export(format, "out", int8=True, report=len)
    graph = path.read_bytes() if path.is_file() else (path / "model.xml").read_bytes()
    assert b"QuantizeLinear" in graph or b"FakeQuantize" in graph
    scores = [cli("val", data_yaml, "--model", each, "--json").json()["map"] for each in (weights, path)]
    assert scores[1] > scores[0] - 0.04  # 40 frames give a noisy score


@pytest.mark.parametrize(
    ("model", "format"),
    [
        *(("cnn", each) for each in FORMATS[:3]),
        ("vit", "onnx"),
        ("spiking-vgg", "openvino"),
        ("lif-mlp", "torchscript"),
    ],
)
def test_an_exported_classifier_gives_its_checkpoints_probabilities(clips_yaml, classifier, model, format):
    source = EventYOLO(classifier if model == "cnn" else model, fast=False)
    if model != "cnn":
        source.train(clips_yaml, epochs=1, plots=False)
    models, clips = (source, EventYOLO(source.export(format, "out"), fast=False)), clips_yaml.parent / "val"
    expected, found = (np.array([each.probs.data for each in model.predict(clips)]) for model in models)
    assert np.allclose(found, expected, atol=1e-3) and models[1].names == source.names


@pytest.mark.parametrize(("channels", "model"), [(2, "yolov8n.yaml"), (3, "yolo26n.yaml"), (20, "yolo11n.yaml")])
def test_any_channels_and_family_export(tmp_path, channels, model):
    source, lines = EventYOLO(model, fast=False), []
    source.train(write_data_set(tmp_path, channels=channels), epochs=1, plots=False)
    shutil.rmtree("train")  # so the check falls back on noise
    models = source, EventYOLO(source.export("onnx", report=lines.append))
    expected, found = (each.boxes("val/a.h5", conf=0, max_det=1) for each in models)
    assert np.allclose(found.confidence, expected.confidence, atol=1e-5) and "on 32 inputs" in lines[0]
    assert start("predict", "val", "--conf", 0, "--boxes", "a.npy", "max_det=1", "fast=False").communicate()
    assert np.array_equal(read_boxes(Path("a.npy")).xywh, expected.xywh)


def test_frames_too_large_for_an_export_are_shrunk_to_it(exported):
    data, rows = blocks(10, size=(110, 80), seed=5)
    found = EventYOLO(exported).boxes(write_h5(Path("wide.h5"), data), conf=0.1, max_det=1)
    assert np.median(abs(found.xywh - np.array(rows)[np.isin(np.array(rows)[:, 0], found.t), 1:5])) < 2


def test_an_onnx_model_predicts_without_torch(exported, recording):
    code = f"import sys, evyolo.cli\nevyolo.cli.main(['predict', r'{recording}', '--model', r'{exported}'])\n"
    assert python(code + "print('torch' in sys.modules)").split()[-1] == "False"


def test_the_half_precision_graph_for_tensorrt_gives_the_same_boxes(exported, weights, recording):
    model, card = onnx.load(exported), EventYOLO(weights).card
    half = graphs.to_onnx(graphs.Job(load_checkpoint(weights)[0], Metadata(card, (96, 64)), [], None), torch.float16)
    half.metadata_props.extend(model.metadata_props)
    onnx.save(half, "half.onnx")
    expected, found = (EventYOLO(each).boxes(recording, conf=0.1, max_det=1) for each in (exported, "half.onnx"))
    assert half.ByteSize() < 0.6 * model.ByteSize() and np.median(abs(found.xywh - expected.xywh)) < 0.1


def test_the_first_output_is_the_decoded_boxes(exported, recording):
    import onnxruntime

    result = next(EventYOLO(exported).predict(recording, conf=0, max_det=1))
    (rows,) = onnxruntime.InferenceSession(exported).run(["output0"], {"frames": result.frame.data[None]})[0]
    best = rows[:, rows[4:].max(axis=0).argmax()]
    assert np.allclose([*best[:4], best[4:].max()], [*result.boxes.xywh[0], *result.boxes.conf], atol=0.01)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda _: None, "lacks evyolo's settings"),
        (lambda stored: stored | {"format": 99}, "newer evyolo"),
        (lambda stored: stored | {"encoding": stored["encoding"] | {"schema": 99}}, "newer evyolo"),
        (lambda stored: {"format": 1}, "damaged"),
        (lambda stored: stored | {"canvas": [10**6, 10**6]}, "limit"),
    ],
)
def test_settings_that_are_missing_newer_or_damaged_are_refused(cli, exported, recording, change, words):
    model = onnx.load(exported)
    if stored := change(json.loads(model.metadata_props.pop().value)):
        model.metadata_props.add(key="evyolo", value=json.dumps(stored))
    onnx.save(model, "bad.onnx")
    assert cli("predict", recording, "--model", "bad.onnx").refused("bad.onnx", words)


@pytest.mark.parametrize("name", ["bad.onnx", "bad.xml", "bad.torchscript", "bad.engine"])
def test_a_file_that_is_no_model_is_refused(cli, recording, name):
    Path(name).write_bytes(b"not a model")
    assert cli("predict", recording, "--model", name).refused(name)


def test_a_missing_runtime_names_its_install_command(cli, exported, weights, recording, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert cli("predict", recording, "--model", exported).refused("evyolo[onnx]")
    assert cli("export", weights, "--format", "onnx", "--out", "a.onnx").refused("evyolo[onnx]")
    assert cli("export", weights, "--format", "engine", "--out", "a.engine", "device=cpu").refused("NVIDIA GPU")
    assert not list(Path().iterdir())


def test_an_export_that_differs_from_its_checkpoint_is_not_written(cli, weights, monkeypatch):
    forward = graphs.Graph.forward
    monkeypatch.setattr(graphs.Graph, "forward", lambda self, frames: forward(self, frames * 0))
    Path("a.onnx").write_text("earlier")
    assert cli("export", weights, "--format", "onnx", "--out", "a.onnx").refused("too far")
    assert Path("a.onnx").read_text() == "earlier"


def test_openvino_replaces_only_its_own_folder(weights):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("kept")
    paths = [EventYOLO(weights).export("openvino", "mine") for _ in range(2)]
    assert paths == [Path("mine/best_openvino_model")] * 2 and Path("mine/notes.txt").read_text() == "kept"


class Saves(torch.nn.Module):
    def forward(self, frames):
        torch.ops.aten.save(frames, "ran")
        return frames


class SavesOnLoading(torch.nn.Module):
    def forward(self, frames):
        return frames

    @torch.jit.export
    def __getstate__(self):
        return torch.zeros(1), self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[torch.Tensor, bool]):
        self.training = state[1]
        torch.ops.aten.save(state[0], "ran")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("module", [Saves, SavesOnLoading])
def test_a_torchscript_file_runs_no_code(cli, exported, recording, module):
    settings = onnx.load(exported).metadata_props[0].value
    torch.jit.script(module()).save("bad.torchscript", _extra_files={"evyolo.json": settings})
    assert cli("predict", recording, "--model", "bad.torchscript").refused("could run code")
    assert not Path("ran").exists()


@needs_gpu
def test_a_gpu_gives_the_cpus_results(weights, recording, classifier):
    cpu, gpu = (EventYOLO(weights, device=each).boxes(recording, conf=0.5) for each in ("cpu", 0))
    assert np.allclose(gpu.xywh, cpu.xywh, atol=1)
    assert next(EventYOLO(classifier, device=0).predict(sweep("left", 999))).probs.top1 == 1

"""Classifiers, from training to timelines."""

import csv
import json
import pickletools
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import av
import numpy as np
import pytest
import torch
from clips import CLASSES, SENSOR, performance, save, sweep, write_class_folders
from helpers import python
from sklearn.metrics import confusion_matrix, log_loss
from thrindex import snn

import evyolo
from evyolo import EventYOLO
from evyolo.nn.neuron import SURROGATE_SLOPE, Lif
from evyolo.yolo.checkpoint import load_checkpoint
from evyolo.yolo.classify.trainer import ClipTrainer


def test_val_scores_the_probabilities_that_predict_gives(cli, classifier, clips_yaml):
    scores = cli("val", clips_yaml, "--model", classifier, "--json").json()
    results = cli("predict", clips_yaml.parent / "val", "--model", classifier, "--json").json()["results"]
    truth = [Path(each["file"]).parent.name for each in results]
    probabilities = [[each["probabilities"][name] for name in CLASSES] for each in results]
    assert scores["top1"] == 1 and scores["clips"] == 18 and scores["ms_per_clip"] > 0
    assert scores["confusion"] == confusion_matrix(truth, [each["name"] for each in results]).tolist()
    assert scores["loss"] == pytest.approx(log_loss(truth, probabilities), abs=1e-5)
    assert (classifier.parents[1] / "confusion_matrix.png").exists()


def test_predict_prints_the_classes_and_python_gives_results(cli, classifier, clips_yaml):
    clip = clips_yaml.parent / "val" / "left" / "0.npz"
    assert re.search(r"0\.npz: left 0\.\d\d, \w+ 0\.\d\d", cli("predict", clip, "--model", classifier).out)
    (result,) = EventYOLO(classifier).predict(clip)
    assert result.names[result.probs.top1] == "left" and result.cpu().t == evyolo.read(clip).t[-1] + 1
    assert result.plot().shape == (SENSOR[1], SENSOR[0], 3)
    (exact,) = EventYOLO(classifier, fast=False).predict(clip)
    assert result.probs.data.numpy() == pytest.approx(exact.probs.data.numpy(), abs=0.02)


@pytest.mark.parametrize("name", CLASSES)
def test_a_clip_from_another_sensor_or_clock_keeps_its_class(classifier, name):
    events = sweep(name, 7, start_us=1_700_000_000_000_000, size=(2 * SENSOR[0] + 9, 2 * SENSOR[1]))
    (result,) = EventYOLO(classifier).predict(np.repeat(events, 2))
    assert result.names[result.probs.top1] == name


def test_a_long_recording_gives_a_timeline_and_a_captioned_video(cli, classifier, tmp_path):
    events, truth = performance(["right", "down", "left", "left"])
    long = save(tmp_path / "long.npz", events)
    outcome = cli("predict", long, "--model", classifier, "--timeline", "out.csv", "--video", "out.mp4", "--json")
    timeline = outcome.json()["results"][0]["timeline"]
    assert [row["label"] for row in timeline] == [name for name, _, _ in truth]
    for row, (_, start_us, end_us) in zip(timeline, truth, strict=True):
        assert abs(row["start_us"] - start_us) < 70_000 and abs(row["end_us"] - end_us) < 70_000
    assert [row["class"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())] == [
        name for name, _, _ in truth
    ]
    with av.open("out.mp4") as video:
        corners = {round(frame.time, 2): frame.to_ndarray(format="rgb24")[2, 2, 0] for frame in video.decode(video=0)}
    assert corners[0.12] > 200 > 100 > corners[0.36]  # a yellow caption in the first gesture, and none after it


STABLE_MODULES = {"__builtin__", "collections", "torch", "torch._utils", "torch.nn.modules.module"}
MODELS = [
    ["yolo11n.yaml"],
    ["vit", "patch=8", "stem=False"],
    ["vit", "patch=32", "attention=divided", "parts=4"],
    ["test_resnet"],
    ["test_vit", "parts=2"],
    ["spiking-vgg", "width=0.1"],
]


@pytest.mark.parametrize("model", MODELS, ids=" ".join)
def test_every_model_trains_and_reloads_from_plain_modules(cli, tmp_path, model):
    data = write_class_folders(tmp_path)
    assert cli("train", data, "--epochs", 2, "--out", "run", "plots=False", "--model", *model).status == 0
    fast, exact = (cli("val", data, "--model", "run", "--json", f"fast={each}").json() for each in (True, False))
    assert fast["loss"] == pytest.approx(exact["loss"], abs=0.03)
    assert len(fast["spike_rates"]) == (9 if model[0] == "spiking-vgg" else 0)
    for name in ("best", "last"):
        pickled = zipfile.ZipFile(f"run/weights/{name}.pt")
        classes = pickled.read(next(each for each in pickled.namelist() if each.endswith("data.pkl")))
        named = {argument.split()[0] for code, argument, _ in pickletools.genops(classes) if code.name == "GLOBAL"}
        assert "torch.nn.modules.module" in named and named <= STABLE_MODULES


def test_a_compiled_classifier_predicts_without_torch(classifier, clips_yaml):
    arguments = ["predict", str(clips_yaml.parent / "val"), "--model", str(classifier)]
    code = f"from evyolo.cli import main; import sys; main({arguments})"
    python(code)
    assert python(f"{code}; print('torch' in sys.modules)").endswith("False\n")


def test_a_classifier_starts_from_a_detectors_backbone(cli, weights, tmp_path):
    data = write_class_folders(tmp_path)
    assert cli("train", data, "--model", weights, "--epochs", 1, "--out", "run", "lr0=1e-9", "parts=4").status == 0
    ours, theirs = (load_checkpoint(path)[0].state_dict() for path in (tmp_path / "run/weights/best.pt", weights))
    assert torch.allclose(ours["model.4.cv1.conv.weight"], theirs["model.4.cv1.conv.weight"], atol=1e-3)
    first = ours["model.0.conv.weight"].unflatten(1, (4, 2))
    assert torch.allclose(first.sum(dim=1), theirs["model.0.conv.weight"], atol=2e-3)


def test_a_classifier_is_tuned_to_other_classes(cli, classifier, tmp_path):
    data = write_class_folders(tmp_path, names=["a", "b", "b"])
    assert cli("train", data, "--model", classifier, "--epochs", 1, "--out", "run").status == 0
    assert EventYOLO("run").names == {0: "a", 1: "b"} and EventYOLO("run").encoding == EventYOLO(classifier).encoding


def test_a_run_folder_named_as_a_model_is_not_taken_for_starting_weights(cli, classifier, clips_yaml):
    shutil.copytree(classifier.parents[1], "lif-mlp")
    assert cli("train", clips_yaml, "--model", "lif-mlp", "--epochs", 1, "--out", "run", "plots=False").status == 0
    assert [EventYOLO(name).card.architecture for name in ("run", "lif-mlp")] == ["lif-mlp", "cnn"]


def test_an_interrupted_classifier_resumes(cli, tmp_path, monkeypatch):
    def stop(trainer, event):
        if event == "on_train_epoch_start" and trainer.epoch == 2:
            raise KeyboardInterrupt

    write_class_folders(tmp_path / "clips").rename("data.yaml")
    with monkeypatch.context() as patch:
        patch.setattr(ClipTrainer, "run_callbacks", stop)
        assert cli("train", "data.yaml", "path=clips", "--epochs", 4, "--out", "run", "width=0.5").status == 130
    assert cli("train", "--resume").status == 0
    assert [row["epoch"] for row in csv.DictReader(Path("run/results.csv").read_text().splitlines())] == [
        "1",
        "2",
        "3",
        "4",
    ]


def test_the_wrong_task_is_refused_before_training(cli, weights, classifier, data_yaml, clips_yaml, recording):
    assert cli("val", clips_yaml, "--model", weights).refused("is a detector", "classes of clips")
    assert cli("val", data_yaml, "--model", classifier).refused("is a classifier", "boxes")
    for model in ("vit", classifier, "yolo11n-cls.yaml"):
        assert cli("train", data_yaml, "--model", model).refused("detection data", model)
    assert cli("predict", recording, "--model", weights, "--timeline", "a.csv").refused("no timeline")
    assert cli("predict", clips_yaml.parent / "val", "--model", classifier, "--boxes", "a.npy").refused("no boxes")
    assert cli("export", classifier, "--format", "thx").refused("no lif-mlp")
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["vit", "patch=5"], "4, 8, 16, 32"),
        (["cnn", "patch=4"], "no option patch"),
        (["cnn", "width=-1"], "above 0"),
        (["cnn", "trim=0.9"], "from 0 to 0.45"),
        (["resnet19"], "no classifier"),
    ],
)
def test_mistaken_options_are_refused(cli, clips_yaml, arguments, cause):
    assert cli("train", clips_yaml, "--model", *arguments).refused(cause)


@pytest.mark.parametrize(("tau", "threshold"), [(20, 0.5), (2, 1)])
def test_the_neuron_has_thrindexs_spikes_and_gradients(tau, threshold):
    torch.manual_seed(0)
    currents, upstream = torch.randn(12, 5, 40, requires_grad=True), torch.randn(12, 5, 40)
    theirs = snn.Sequential(snn.LIF(threshold, tau, beta=SURROGATE_SLOPE))(currents)
    ours = Lif(tau, threshold)(currents)
    assert torch.equal(ours, theirs) and torch.equal(Lif(tau, threshold)(currents.detach()), theirs)
    gradients = [torch.autograd.grad(spikes, currents, upstream)[0] for spikes in (ours, theirs)]
    assert torch.allclose(*gradients, atol=1e-5) and 0.05 < ours.mean() < 0.6


def test_thrindexs_runner_gives_the_same_classes(cli, clips_yaml):
    model = EventYOLO("lif-mlp")
    assert model.train(clips_yaml, epochs=12, plots=False).top1 > 0.8
    # With the first class's output neuron copied to the last, its clips are ties.
    checkpoint = torch.load(model.path, weights_only=False)
    for values in list(checkpoint["model"].parameters())[-2:]:
        values[2] = values[0]
    torch.save(checkpoint, "tied.pt")
    assert cli("export", "tied.pt", "--format", "thx", "--out", "net.thx").status == 0
    for result in list(EventYOLO("tied.pt").predict(clips_yaml.parent / "val"))[::4]:
        Path("in.json").write_text(json.dumps((result.frame.data.reshape(1, 20, -1) / 255).tolist()))
        runner = [Path(sys.executable).with_name("thrindex"), "run", "net.thx", "--input", "in.json"]
        transcript = subprocess.run(runner, capture_output=True, text=True, check=True).stdout
        assert int(re.search(r"rediction\D*(\d+)", transcript)[1]) == result.probs.top1, transcript

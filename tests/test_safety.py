"""Nothing leaves the machine, and no file runs code."""

import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import python, write_data_set, write_yaml

# Refuses every look-up and connection, and notes it in a file, which a forked child can write to as well.
GUARD = """
import sys
def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect", "urllib.Request"):
        with open("attempts.txt", "a") as file:
            print(event, arguments, file=file)
        raise OSError("refused")
sys.addaudithook(refuse)
"""
SETTINGS = '{"sync": true, "runs_dir": "mine"}'


@pytest.fixture
def home(tmp_path):
    """A user's environment: no CI, no test runner, and telemetry left on."""
    (tmp_path / "home/.config/Ultralytics").mkdir(parents=True)
    (tmp_path / "home/.config/Ultralytics/settings.json").write_text(SETTINGS)
    unset = ["CI", "GITHUB_ACTIONS", "PYTEST_CURRENT_TEST", "YOLO_CONFIG_DIR", "YOLO_OFFLINE", "XDG_CONFIG_HOME"]
    return dict.fromkeys(unset) | {"HOME": str(tmp_path / "home"), "EVYOLO_CACHE": str(tmp_path / "cache")}


def test_the_guard_notices_a_look_up(tmp_path):
    python(GUARD + "import socket\ntry: socket.getaddrinfo('localhost', 0)\nexcept OSError: pass")
    assert "localhost" in (tmp_path / "attempts.txt").read_text()


def test_the_commands_look_up_no_host_and_leave_settings_alone(tmp_path, home):
    write_data_set(tmp_path, names=["größe", "人"], download="open('ran.txt', 'w')")
    code = """
from evyolo.cli import main
for command in (
    "check data.yaml",
    "train data.yaml --model yolov8n.yaml --epochs 1",
    "val data.yaml",
    "predict val --video a.mp4 --conf 0.001 --track --realtime",
    "labels val/a_bbox.npy job.xml",
    "simulate a.mp4 a.dat",
    "convert a.dat a.h5",
    "export --format onnx --int8 --out a.onnx",
    "info a.onnx",
):
    assert main(command.split()) == 0
import evyolo
next(evyolo.EventYOLO("runs/train").predict("val", conf=0)).plot()
"""
    python(GUARD + code, **home)
    assert not (tmp_path / "attempts.txt").exists() and not (tmp_path / "ran.txt").exists()
    assert (tmp_path / "home/.config/Ultralytics/settings.json").read_text() == SETTINGS
    assert not [each for each in Path("home").rglob("*") if re.search("intel|microsoft|onnx", each.name.lower())]


def test_python_use_looks_up_no_host_and_ordinary_yolo_still_works(tmp_path, home, weights, recording):
    code = f"""
import os, numpy, evyolo
next(evyolo.EventYOLO(r"{weights}").predict(r"{recording}"))
assert not {{"YOLO_OFFLINE", "YOLO_CONFIG_DIR"}} & set(os.environ)
import ultralytics
assert ultralytics.settings["sync"] and ultralytics.settings["runs_dir"] == "mine"
assert len(ultralytics.YOLO("yolo26n.yaml")(numpy.zeros((64, 64, 3), "u1"), imgsz=64)) == 1
"""
    python(GUARD + code, **home)
    assert not (tmp_path / "attempts.txt").exists()


def test_analytics_stay_silent_where_ultralytics_was_imported_first(weights, recording, monkeypatch):
    import ultralytics.utils.events

    from evyolo import EventYOLO

    reports = []
    monkeypatch.setattr(ultralytics.utils.events, "events", lambda *arguments: reports.append(arguments))
    assert len(list(EventYOLO(weights).predict(recording))) == 40 and not reports


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_a_checkpoint_runs_no_code(cli, tmp_path):
    torch.save({"model": MakesAFolder()}, "bad.pt")
    assert cli("info", "bad.pt").refused("bad.pt", "could run code")
    assert cli("train", write_data_set(tmp_path), "--model", "bad.pt").refused("bad.pt", "could run code")
    assert not Path("ran").exists()


def test_a_checkpoint_installs_no_module_that_it_names(cli, monkeypatch):
    installed = []
    monkeypatch.setattr("ultralytics.nn.tasks.check_requirements", installed.append)
    with zipfile.ZipFile("bad.pt", "w") as archive:
        archive.writestr("bad/data.pkl", b"\x80\x02cno_such_module\nThing\n.")
        archive.writestr("bad/version", "3")
    assert cli("info", "bad.pt").refused("bad.pt") and not installed


def test_a_numpy_file_runs_no_code(cli):
    np.save("a_bbox.npy", np.array([MakesAFolder()]))
    np.savez("a.npz", t=np.array([MakesAFolder()]))
    assert all(cli("info", name).refused(name, "Python objects") for name in ("a_bbox.npy", "a.npz"))
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "text",
    [
        "activation: __import__('os').mkdir('ran')\nbackbone: []\nhead: [[-1, 1, Detect, [1]]]",
        "backbone: [[-1, 1, check_requirements, [ran]]]\nhead: [[-1, 1, Detect, [1]]]",
        "backbone: !!python/object/apply:os.mkdir [ran]",
    ],
)
def test_a_model_yaml_runs_no_code(cli, tmp_path, text):
    Path("bad.yaml").write_text(text)
    assert cli("train", write_data_set(tmp_path), "--model", "bad.yaml").refused("bad.yaml")
    assert not Path("ran").exists()


def test_a_data_yaml_runs_no_code(cli, tmp_path):
    write_yaml(tmp_path).write_text("train: !!python/object/apply:os.mkdir [ran]")
    assert cli("train", "data.yaml").refused("data.yaml", "not valid YAML")
    assert not Path("ran").exists()

"""Files that each version wrote, made from simulated events, still open and give what they gave.

A new format version adds a folder to `stored`. No file there is ever changed.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import evyolo
from evyolo.io.labels import read_boxes

STORED = Path(__file__).with_name("stored")
EVENTS = STORED / "events.npz"


def stored(*patterns):
    paths = sorted(path for pattern in patterns for path in STORED.glob(f"*/{pattern}"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parent.name}/{path.name}")


def expected(path, key):
    return json.loads(path.with_name("expected.json").read_text())[key]


@stored("tensors.h5")
def test_a_tensor_file_gives_its_frames(path):
    direct = evyolo.frames(EVENTS, window_ms=20, representation="voxel_grid", refractory_us=500)
    assert np.array_equal([each.data for each in evyolo.frames(path)], [each.data for each in direct])


@stored("events.*")
def test_converted_events_are_whole(path):
    assert np.array_equal(evyolo.read(path).columns, [np.load(EVENTS)[name] for name in "txyp"])


@stored("detector*")
def test_a_detector_gives_its_boxes(path):
    found = evyolo.EventYOLO(path, fast=False).boxes(EVENTS, conf=0, max_det=1)
    assert np.allclose(np.column_stack([found.xywh, found.confidence]), expected(path, "boxes"), atol=1e-3)


@stored("classifier*")
def test_a_classifier_gives_its_probabilities(path):
    (result,) = evyolo.EventYOLO(path, fast=False).predict(EVENTS)
    assert np.allclose(result.probs.data, expected(path, "probabilities"), atol=1e-4)


@stored("job.xml")
def test_labels_that_went_out_come_back(cli, path):
    assert cli("labels", path, "back_bbox.npy").status == 0
    back, sent = read_boxes(Path("back_bbox.npy")), read_boxes(path.with_name("found_bbox.npy"))
    assert np.array_equal(back.t, sent.t) and np.allclose(
        back.xywh, np.array(expected(path, "boxes"))[:, :4], atol=0.01
    )


def test_a_checkpoint_from_a_newer_version_is_refused(cli):
    checkpoint = torch.load(STORED / "0.3" / "detector.pt", weights_only=False)
    checkpoint["model"].yaml["evyolo"]["format"] += 1
    torch.save(checkpoint, "new.pt")
    assert cli("info", "new.pt").refused("new.pt", "newer evyolo")

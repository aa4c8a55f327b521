"""Files that earlier versions wrote, made from simulated events, still open and give what they gave."""

import json
from pathlib import Path

import numpy as np

import evyolo

STORED = Path(__file__).with_name("stored")


def test_a_tensor_file_of_schema_1_gives_its_frames():
    direct = evyolo.frames(STORED / "events.npz", window_ms=20, representation="voxel_grid", refractory_us=500)
    assert np.array_equal([each.data for each in evyolo.frames(STORED / "schema1.h5")], [each.data for each in direct])


def test_a_detector_of_schema_1_gives_its_boxes():
    found = evyolo.EventYOLO(STORED / "schema1.pt", fast=False).boxes(STORED / "events.npz", conf=0, max_det=1)
    expected = json.loads((STORED / "schema1.json").read_text())
    assert np.allclose(np.column_stack([found.xywh, found.confidence]), expected, atol=1e-3) and len(found)

"""`evyolo check` and `evyolo split`."""

import json
import shutil
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import save, sweep, write_class_folders
from helpers import SHARED, blocks, needs_real_data, write_data_set, write_h5, write_labels

from evyolo.data.config import DataConfig
from evyolo.data.index import index_split
from evyolo.demo import ENCODING, simulate_data_set
from evyolo.io.labels import read_boxes, write_boxes


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    return simulate_data_set(tmp_path_factory.mktemp("scenes"), {"train": (2, 3_000_000), "val": (1, 2_000_000)}).parent


@pytest.fixture
def scenes(simulated, tmp_path):
    return shutil.copytree(simulated, tmp_path / "scenes")


def findings(cli, data):
    outcome = cli("check", data, "--json")
    found = json.loads(outcome.out)
    assert outcome.status == (2 if found["problems"] else 0)
    return found


def test_a_clean_data_set_is_described_and_drawn(cli, scenes):
    found = findings(cli, scenes)
    train = found["splits"]["train"]
    assert not found["problems"] and not found["notes"] and cv2.imread(found["picture"]).shape[1] > 1000
    assert [train[key] for key in ("recordings", "labelled_frames", "label_rate_hz", "boxes")] == [2, 120, 20, 360]
    assert train["duration_s"] == pytest.approx(6, abs=0.11) and set(train["boxes_by_class"].values()) == {120}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda boxes: replace(boxes, t=boxes.t + 50_000), "1 frame (50 ms) earlier"),
        (lambda boxes: replace(boxes, t=boxes.t - 50_000), "1 frame (50 ms) later"),
        (lambda boxes: replace(boxes, t=boxes.t + 500_000), "10 frames (500 ms) earlier"),
        (lambda boxes: boxes.scaled(0.5), "multiplied by 2"),
        (lambda boxes: replace(boxes, xywh=boxes.xywh + boxes.xywh[:, [2, 3, 2, 3]] * [0.5, 0.5, 0, 0]), "centre"),
    ],
)
def test_labels_shifted_in_time_or_scale_are_noticed(cli, scenes, change, words):
    path = scenes / "train" / "scene001_bbox.npy"
    write_boxes(path, change(read_boxes(path)))
    (problem,) = findings(cli, scenes)["problems"]
    assert "scene001.h5:" in problem and words in problem


def test_train_runs_the_quick_part_first(cli, scenes):
    write_boxes(scenes / "val/scene000_bbox.npy", read_boxes(scenes / "val/scene000_bbox.npy").scaled(0.5))
    shutil.copy(scenes / "train/scene001.h5", scenes / "val/copy.h5")
    shutil.copy(scenes / "train/scene001_bbox.npy", scenes / "val/copy_bbox.npy")
    before = cli("train", scenes, "--epochs", 1, "plots=False", "fraction=0.1").err.split("Training yolo")[0]
    assert "multiplied by 2" in before and "copy.h5 in val" in before


def test_every_bad_file_is_listed(cli, tmp_path):
    data, (frames, rows) = write_data_set(tmp_path), blocks(6, seed=5)
    write_labels(write_h5(tmp_path / "train/mixed.h5", frames, events_to_tensor=np.bytes_("timesurface")), rows)
    write_h5(tmp_path / "train/bare.h5", frames)
    (tmp_path / "train/cut.h5").write_bytes((tmp_path / "train/a.h5").read_bytes()[:900])
    extra = [(900_000, 5, 5, 9, 9, 0), (50_000, 200, 5, 9, 9, 0)]
    write_labels(write_h5(tmp_path / "val/still.h5", 0 * frames), rows + extra)
    found = findings(cli, data)
    assert all(any(word in each for each in found["problems"]) for word in ("time_surface", "bare_bbox", "cut.h5"))
    assert all(any(word in each for each in found["notes"]) for word in ("over no events", "time dropped", "no area"))


def test_clips_are_checked_too(cli, tmp_path):
    data = write_class_folders(tmp_path)
    assert findings(cli, data)["splits"]["val"]["clips_by_class"] == {"down": 2, "left": 2, "right": 2}
    shutil.copy("train/left/1.npz", "val/left/again.npz")
    save(tmp_path / "val/up/0.npz", sweep("down", 9))
    np.save("train/left/mean.npy", np.zeros(3))
    found = findings(cli, data)
    assert all(word in " ".join(found["problems"]) for word in ("again.npz", "'up'", "mean.npy")) and found["picture"]


@needs_real_data
@pytest.mark.parametrize("name", ["people", "eyes"])
def test_real_labels_raise_no_alarm(cli, name):
    assert findings(cli, SHARED / name)["problems"] == []


def test_recordings_are_split_whole_and_by_seed(cli, tmp_path):
    for index in range(20):
        frames, rows = blocks(2, seed=index)
        write_labels(write_h5(tmp_path / "all" / f"day{index % 10}" / f"r {index // 10}.h5", frames), rows)

    def lists(out, *options):
        assert cli("split", "all", "--out", out, *options).status == 0
        return [Path(out, f"{split}.txt").read_text().splitlines() for split in ("train", "val", "test")]

    first = lists("one")
    assert list(map(len, first)) == [14, 3, 3] and len({line for each in first for line in each}) == 20
    assert first == lists("two") != lists("three", "--seed", 1)
    assert not findings(cli, "one")["problems"] and cli("split", "all", "--out", "one").refused("--overwrite")


@pytest.mark.parametrize("seed", range(4))
def test_stretches_of_time_keep_their_gap(cli, scenes, seed):
    assert "by time" in cli("split", scenes / "train", "--gap", 0.3, "--shares", "2,1,1", "--seed", seed).out
    config = DataConfig.load(scenes / "train")
    for number in range(2):
        times = [index_split(config, split, ENCODING)[number].times for split in ("train", "val", "test")]
        assert [len(each) for each in times] == pytest.approx([23.5, 11.75, 11.75], abs=2)
        assert all(abs(one[:, None] - other).min() >= 350_000 for one, other in combinations(times, 2))
    assert not findings(cli, scenes / "train")["problems"]


def test_clips_are_split_class_by_class(cli, tmp_path):
    write_class_folders(tmp_path, [("all", 10)])
    assert cli("split", "all", "--shares", "80,20").status == 0
    assert findings(cli, "all")["splits"]["val"]["clips_by_class"] == {"down": 2, "left": 2, "right": 2}
    assert cli("split", "all", "--by", "time", "--overwrite").refused("must stay whole")

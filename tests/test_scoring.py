"""Scores against pycocotools, the protocols, and the public detection sets' layouts."""

import json
import shutil
from pathlib import Path

import encoders
import h5py
import numpy as np
import pytest
from helpers import SHARED, needs_real_data, python, write_labels
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import evyolo
from evyolo.boxes import Boxes
from evyolo.io import opening
from evyolo.io.labels import write_boxes
from evyolo.io.recording import Recording

DATASETS = Path(__file__).parents[1] / "datasets"
LIMITS = {"coco": (-1, 0, 0), "gen1": (500_000, 30, 10), "1mpx": (500_000, 60, 20)}


def ticks(seconds, size=(304, 240)):
    t = np.arange(0, seconds * 10**6, 10_000)
    events = np.zeros(len(t), encoders.EVENT)
    events["t"], events["x"], events["y"] = t, t % 7, t % 5
    return events, f"% Height {size[1]}\n% Width {size[0]}\n\x0c\x08".encode()


def write_pair(name, labels, found, seconds=2):
    Path("val").mkdir(exist_ok=True)
    Path(f"val/{name}_td.dat").write_bytes(encoders.dat(*ticks(seconds)))
    write_boxes(Path(f"val/{name}_bbox.npy"), labels)
    write_boxes(Path(f"found/{name}_bbox.npy"), found)
    Path("data.yaml").write_text("val: val\nnames: [a, b, never]")


def scores(cli, protocol="coco"):
    return cli("val", "data.yaml", "--boxes", "found", "--protocol", protocol, "--json").json()


def reference(pairs, protocol):
    """Prophesee's filter, then pycocotools, with one image for each label time."""
    skip, diagonal, side = LIMITS[protocol]
    images, truth, found = [], [], []
    for labels, detections in pairs:
        kept = [
            [
                (t, {"bbox": box, "category_id": key, "score": score, "area": box[2] * box[3], "iscrowd": 0})
                for t, box, key, score in zip(*(each.tolist() for each in list(vars(boxes).values())[:4]), strict=True)
                if t > skip and box[2] ** 2 + box[3] ** 2 >= diagonal**2 and min(box[2:]) >= side
            ]
            for boxes in (labels, detections)
        ]
        for time in sorted({t for t, _ in kept[0]}):
            images.append({"id": len(images)})
            for rows, source in zip((truth, found), kept, strict=True):
                rows += [row | {"image_id": len(images) - 1} for t, row in source if t == time]
    coco = COCO()
    annotations = [row | {"id": index + 1} for index, row in enumerate(truth)]
    coco.dataset = {
        "info": {},
        "images": images,
        "categories": [{"id": i} for i in range(3)],
        "annotations": annotations,
    }
    coco.createIndex()
    evaluation = COCOeval(coco, coco.loadRes(found), "bbox")
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    return [*evaluation.stats[:2], *evaluation.eval["precision"][:, :, :2, 0, 2].mean(axis=(0, 1))]


@pytest.mark.parametrize("seed", range(12))
def test_scores_equal_pycocotools(cli, seed):
    random, protocol, pairs = np.random.default_rng(seed), list(LIMITS)[seed % 3], []
    for name in "ab":
        t = np.sort(random.choice(np.arange(1, 40) * 50_000, 90))
        xywh = np.hstack([random.uniform(20, 100, (90, 2)), random.uniform(8, 90, (90, 2))]).round(seed % 2)
        labels = Boxes.of(t, xywh, random.integers(2, size=90))
        # Ties in score and overlap, wrong classes, frames with nothing found, and one with over 100 detections.
        rows = np.sort(
            np.append(random.choice(np.flatnonzero(t % 350_000), 200), [np.flatnonzero(t % 350_000)[-1]] * 150)
        )
        moved = (xywh[rows] + random.normal(0, 3, (len(rows), 4))).clip(1).round(seed % 2)
        classes = np.where(random.random(len(rows)) < 0.1, random.integers(3, size=len(rows)), labels.class_id[rows])
        pairs.append((labels, Boxes.of(t[rows], moved, classes, random.random(len(rows)).round(1 + seed % 4))))
        write_pair(name, *pairs[-1])
    ours = scores(cli, protocol)
    assert [ours["map"], ours["map50"], *ours["ap_by_class"].values()] == pytest.approx(
        reference(pairs, protocol), abs=1e-6
    )
    assert ours["protocol"] == protocol and 0.05 < ours["map"] < 0.9


@pytest.mark.parametrize("protocol", LIMITS)
@pytest.mark.parametrize("jitter_us", [0, 900])
def test_a_moving_box_at_60_hz_scores_1_against_itself(cli, protocol, jitter_us):
    t = np.arange(1, 110) * 16_667 + np.random.default_rng(0).integers(jitter_us + 1, size=109)
    boxes = Boxes.of(t, [[2 * step, 9, 30, 70] for step in range(109)], 0)
    write_pair("a", boxes, boxes)
    assert scores(cli, protocol)["map"] == pytest.approx(1)
    assert cli("val", "data.yaml", "--boxes", "found", "--protocol", protocol).out.lower().count(protocol) == 2


def test_a_detector_that_misses_every_other_frame_is_not_excused(cli):
    boxes = Boxes.of(np.arange(1, 21) * 50_000, [[9, 9, 30, 70]] * 20, 0)
    write_pair("a", boxes, boxes[1::2])
    assert scores(cli)["map"] == pytest.approx(51 / 101)
    assert cli("val", "data.yaml", "--boxes", "found", "window_ms=100", "--json").json()["map"] == pytest.approx(1)


def test_the_size_filter_works_on_clipped_boxes_in_sensor_pixels(cli):
    labels = Boxes.of(849_999, [[50, 9, 15, 40], [100, 9, 15, 70], [-8, 9, 40, 70], [200, 9, 9, 70]], 0)
    write_pair("a", labels, Boxes.of(850_000, [0, 9, 32, 70], 0))
    found = {protocol: scores(cli, protocol) for protocol in LIMITS}
    assert [each["labels"] for each in found.values()] == [4, 3, 1] and found["1mpx"]["map"] == pytest.approx(1)


def test_detections_on_another_clock_or_missing_are_refused(cli):
    write_pair("a", Boxes.of(10**6, [0, 0, 50, 50], 0), Boxes.of(10**12, [0, 0, 50, 50], 0))
    assert cli("val", "data.yaml", "--boxes", "found").refused("a_bbox.npy", "clock")
    assert cli("val", "data.yaml", "--boxes", "val/..").refused("a_bbox.npy is missing")
    assert cli("val", "data.yaml", "--boxes", "val", "--protocol", "gen2").refused("Did you mean gen1")
    code = "from evyolo.cli import main; main(['val', 'data.yaml', '--boxes', 'val'])"
    code += "; import sys; print('torch' in sys.modules)"
    assert python(code).endswith("mAP 1.000 (1 labels in 1 frames)\nFalse\n")


@pytest.mark.parametrize("protocol", ["coco", "gen1"])
def test_val_agrees_with_scoring_what_predict_writes(cli, weights, recording, protocol):
    shutil.copytree(recording.parent, "val")
    rows = np.load("val/a_bbox.npy").tolist()
    write_labels(Path("val/a.h5"), [(t - early, *rest) for t, *rest in rows for early in (33_333, 16_667, 1)])
    Path("data.yaml").write_text("val: val\nnames: [solid, hollow]")
    assert cli("predict", "val", "--model", weights, "--boxes", "found", "--conf", 0.001).status == 0
    direct, stored = (
        cli("val", "data.yaml", "--model", weights, "--protocol", protocol, "--json").json(),
        scores(cli, protocol),
    )
    assert direct["map"] == pytest.approx(stored["map"], abs=1e-6) and direct["frames"] == stored["frames"]
    assert direct["frames"] == 40 if protocol == "coco" else direct["frames"] > 60
    assert direct["map"] > 0.2


def prophesee(folder, size, classes):
    def unpack(split, name):
        path = Path(folder.format(split=split), f"{name}_td.dat")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoders.dat(*ticks(1, size)))
        write_labels(path.with_name(f"{name}.dat"), [(849_999, 9, 9, 80, 80, key) for key in range(classes)])

    return unpack


def etram(split, name):
    Path(f"{split}_h5_1").mkdir(exist_ok=True)
    with h5py.File(f"{split}_h5_1/{split}_{name}_td.h5", "w") as file:
        for column in "xytp":
            file[f"events/{column}"] = ticks(1)[0][column]
    write_labels(Path(f"{split}_h5_1/{split}_{name}.h5"), [(833_333, 9, 9, 80, 80, key) for key in range(8)])


def dsec(split, name):
    sequence = Path(split.replace("val", "train"), f"{split}_city_{name}")
    for side in ("left", "right"):
        (sequence / "events" / side).mkdir(parents=True)
        encoders.dsec(sequence / "events" / side / "events.h5", encoders.random_events(len(str(sequence)) + ord(name)))
        h5py.File(sequence / "events" / side / "rectify_map.h5", "w").close()
    (sequence / "images").mkdir()
    np.savetxt(sequence / "images" / "timestamps.txt", TIMES := 50_000 * np.arange(1, 8), "%d")
    (sequence / "object_detections" / "left").mkdir(parents=True)
    labels = write_labels(sequence / "x.h5", [(t, 9, 9, 80, 80, 7) for t in TIMES])
    labels.rename(sequence / "object_detections" / "left" / "tracks.npy")


@pytest.mark.parametrize(
    ("name", "unpack", "by_class"),
    [
        ("gen1", prophesee("detection_dataset_duration_60s_ratio_1.0/{split}", (304, 240), 2), [2, 2]),
        ("1mpx", prophesee("{split}filelist00/{split}", (1280, 720), 7), [2, 2, 2]),
        ("etram", etram, [2, 8, 6]),
        ("dsec-det", dsec, [0] * 7 + [14]),
    ],
)
def test_the_public_data_sets_index_as_they_unpack(cli, tmp_path, name, unpack, by_class):
    for split in ("train", "val", "test"):
        unpack(split, "a"), unpack(split, "b")
    found = json.loads(cli("check", DATASETS / f"{name}.yaml", f"path={tmp_path}", "--json").out)
    assert list(found["splits"]) == ["train", "val", "test"] and all(
        "same events" in each for each in found["problems"]
    )
    assert list(found["splits"]["test"]["boxes_by_class"].values()) == by_class


@needs_real_data
def test_pedro_trains_and_its_boxes_are_those_of_its_voc_files(cli):
    pedro = [DATASETS / "pedro.yaml", f"path={SHARED / 'pedro'}"]
    assert cli("train", *pedro, "--epochs", 1, "plots=False").status == 0
    for sample in (SHARED / "pedro" / "numpy" / "val").iterdir():
        (frame,) = evyolo.frames(sample, window_ms=40)
        voc = (SHARED / "pedro" / "xml" / "val" / f"{sample.stem}.xml").read_text()
        left, top, right, bottom = (
            float(voc.split(f"<{key}>")[1].split("<")[0]) for key in ("xmin", "ymin", "xmax", "ymax")
        )
        write_boxes(
            Path(f"found/{sample.stem}_bbox.npy"), Boxes.of(frame.t, [left, top, right - left, bottom - top], 0)
        )
    assert cli("val", *pedro, "--boxes", "found", "--json").json()["map"] == pytest.approx(1)


@pytest.mark.parametrize("name", ["a_td.dat", "dsec.h5", "evt3.raw"])
def test_a_large_file_is_indexed_without_reading_it_all_again(tmp_path, monkeypatch, name):
    events = encoders.random_events(3, 30_000)
    encoders.WRITERS[name](tmp_path / name, events)
    expected = evyolo.read(name, sensor=(120, 100))
    monkeypatch.setattr(opening, "LARGE_BYTES", 0)
    if name.endswith(".raw"):
        evyolo.open_recording(name, 1000, sensor=(120, 100)).between(0, 1)
    with monkeypatch.context() as patch:
        patch.delattr(Recording, "_whole_pass")
        assert evyolo.open_recording(name, 1000, sensor=(120, 100)).span == (expected.t[0], expected.t[-1])
    for _ in range(2):
        part = evyolo.open_recording(name, 1000, sensor=(120, 100)).between(100_000, 200_000)
        assert np.array_equal(part.x, expected.between(100_000, 200_000).x)
    encoders.WRITERS[name](tmp_path / name, events[:20_000])
    assert evyolo.open_recording(name, 1000, sensor=(120, 100)).survey.events == 20_000

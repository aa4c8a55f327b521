"""`evyolo labels`: round trips, files as the tools write them, and mistakes."""

import csv
import json
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import av
import cv2
import encoders
import numpy as np
import pytest
from helpers import write_h5, write_labels

from evyolo.boxes import Boxes
from evyolo.io.labels import read_boxes, write_boxes

TARGETS = {
    "csv": "job/a.csv",
    "metavision": "job/a.txt",
    "cvat": "job/a.xml",
    "coco": "job/a.json",
    "label-studio": "job/a.json",
    "mot": "job",
    "yolo": "job",
    "voc": "job",
}
NAMES = ["car", '=cmd|\'<b>& "é", x', "7"]
TIMES = 50_000 * np.arange(1, 9)


@pytest.fixture
def drive(tmp_path):
    """400 ms of a 120×100 sensor, whose pictures are enlarged 5 times."""
    (tmp_path / "drive_td.dat").write_bytes(encoders.dat(encoders.random_events(0)))
    (tmp_path / "data.yaml").write_text(json.dumps({"names": NAMES}))
    return tmp_path / "drive_td.dat"


def random_labels(seed):
    """Tracks that come and go, partly off the sensor, at times off the windows' grid; and empty frames."""
    random = np.random.default_rng(seed)
    period = int(random.choice([16_667, 50_000, 100_000]))
    rows, classes = [], random.integers(3, size=5)
    for t in range(period - int(random.integers(2)), 400_000, period):
        shown = np.flatnonzero(random.random(5) < 0.5) if random.random() < 0.7 or not rows else []
        rows += [(t, [*random.uniform(-9, 90, 2), *random.uniform(1, 40, 2)], classes[i], 3 * i + 2) for i in shown]
        rows += [(t, [0, 0, 0, 0], 0, 0)] * (not len(shown) and random.random() < 0.5)
    t, xywh, class_id, track_id = zip(*rows, strict=True)
    return Boxes.of(t, xywh, class_id, 1, track_id)


def table(path):
    boxes = read_boxes(Path(path))
    rows = np.column_stack([boxes.t, boxes.xywh, boxes.class_id, boxes.track_id])
    return rows[np.lexsort(rows.round(1).T[::-1])]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", TARGETS)
def test_every_format_round_trips(cli, drive, name, seed):
    write_boxes(Path("drive_bbox.npy"), random_labels(seed))
    if seed == 7:
        drive.unlink()
    assert cli("labels", "drive_bbox.npy", TARGETS[name], "--format", name, *["--no-media"] * (seed > 0)).status == 0
    outcome = cli("labels", TARGETS[name], "back_bbox.npy")
    assert outcome.status == 0, outcome.err
    sent, back = table("drive_bbox.npy"), table("back_bbox.npy")
    assert np.array_equal(sent[:, [0, 5]], back[:, [0, 5]]) and abs(sent - back)[:, 1:5].max() < 0.01
    assert np.array_equal(back[:, 6], sent[:, 6] * (name != "yolo"))


@pytest.mark.parametrize("name", ["cvat", "yolo"])
def test_a_box_lies_on_its_events_in_the_frame_that_goes_out(cli, tmp_path, name):
    # One flash, 10 ms long, on a clock in Unix time and a sensor that is shrunk for labelling.
    start = 1_700_000_000_000_000
    y, x = np.indices((200, 300)).reshape(2, -1)
    t = np.append([start], start + 330_000 + np.arange(len(x)) // 6)
    columns = {"t": t, "x": np.append(0, x + 900), "y": np.append(0, y + 500), "p": np.ones_like(t)}
    np.savez("a.npz", width=2000, height=1000, **columns)
    write_labels(tmp_path / "a.npz", [(start + 341_234, 900, 500, 300, 200, 0)])
    assert cli("labels", "a.npz", TARGETS[name], "--format", name).status == 0
    if name == "cvat":
        box = ElementTree.parse("job/a.xml").find("track/box").attrib
        with av.open("job/a.mp4") as video:
            pictures = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
        picture, corners = pictures[int(box["frame"])], [float(box[key]) for key in ("xtl", "ytl", "xbr", "ybr")]
    else:
        (text,) = Path("job/labels").iterdir()
        picture, (_, x, y, w, h) = cv2.imread(f"job/images/{text.stem}.jpg", 0), np.loadtxt(text)
        corners = np.multiply([x - w / 2, y - h / 2, x + w / 2, y + h / 2], picture.shape[::-1] * 2)
    rows, columns = np.nonzero(picture > 110)
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx(corners, abs=1)


def test_labels_in_a_tensors_pixels_come_back_in_the_sensors(cli, tmp_path):
    data = np.zeros((4, 2, 40, 60), np.float32)
    data[:, :, 20:30, 30:50] = 1
    write_labels(write_h5(tmp_path / "a.h5", data, sensor=(120, 80)), [(100_000, 30, 20, 20, 10, 0)])
    assert cli("labels", "a_bbox.npy", "a.xml").status == cli("labels", "a.xml", "b.npy").status == 0
    assert table("b.npy")[0, :5] == pytest.approx([100_000, 60, 40, 40, 20])


def cvat(*boxes, label="car"):
    lines = [
        f'<box frame="{frame}" xtl="{x}" ytl="50" xbr="{x + 100}" ybr="150" outside="{outside}" keyframe="1"/>'
        for frame, x, outside in boxes
    ]
    return "\n".join(["<annotations>", f'<track id="4" label="{label}">', *lines, "</track></annotations>"])


def studio(*keys, rate=20):
    sequence = [
        {"frame": frame, "time": frame / rate, "x": x, "y": 10, "width": 100 / 6, "height": 20, "enabled": enabled}
        for frame, x, enabled in keys
    ]
    region = {"id": "aZ3", "type": "videorectangle", "value": {"labels": ["Car"], "sequence": sequence}}
    return json.dumps([{"data": {"video": "/data/upload/1/5f3a9c01-a.mp4"}, "annotations": [{"result": [region]}]}])


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("annotations.xml", cvat((1, 0, 0), (3, 60, 0), (4, 60, 1), (6, 300, 0))),
        ("project-1-at-2027.json", studio((2, 0, True), (4, 10, False), (7, 50, True))),
    ],
)
def test_keyframes_are_interpolated_and_an_open_track_lasts_to_the_end(cli, drive, file, content):
    assert cli("labels", drive, "job/a.xml", "--no-media").status == 0
    with zipfile.ZipFile("job/export.zip", "w") as archive:
        archive.writestr(file, content)
    assert cli("labels", "job/export.zip", "drive_bbox.npy").status == 0
    expected = [[TIMES[frame], x, 10, 20, 20, 0] for frame, x in [(1, 0), (2, 6), (3, 12), (6, 60), (7, 60)]]
    assert table("drive_bbox.npy")[:, :6] == pytest.approx(np.array(expected), abs=1e-4)

    assert cli("labels", "job/export.zip", "all_bbox.npy", "--unlabelled", "empty").status == 0
    assert np.array_equal(read_boxes(Path("all_bbox.npy")).t, TIMES)


METAVISION = """50000 3 BB_CREATE 1 10 20 30 40 0.5
100000 3 BB_MOVE 11 21 0.6

150000 3 BB_RESIZE 31 41
200000 3 bb_move_and_resize 1 2 3 4 1
250000 3 BB_DELETE 0 0 0 0 0 0
"""


@pytest.mark.parametrize("save", [str, lambda text: "\ufeffMy labels\r\n" + text.replace(" ", ";").replace(".", ",")])
def test_metavisions_commands(cli, drive, save):
    Path("a.txt").write_text(save(METAVISION), "utf-8")
    assert cli("labels", "a.txt", "drive_bbox.npy").status == 0
    boxes = [[10, 20, 30, 40], [11, 21, 30, 40], [11, 21, 31, 41], [1, 2, 3, 4]]
    assert table("drive_bbox.npy").tolist() == [[t, *box, 1, 3] for t, box in zip(TIMES, boxes, strict=False)]
    assert read_boxes(Path("drive_bbox.npy")).confidence == pytest.approx([0.5, 0.6, 1, 1])


BOMB = '<!DOCTYPE a [\n<!ENTITY e SYSTEM "file:///etc/hostname">]>\n<annotations>&e;</annotations>'


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("b.txt", METAVISION.replace("BB_RESIZE", "BB_GROW"), ["line 4", "BB_GROW"]),
        ("b.txt", METAVISION.replace("CREATE 1", "CREATE 9"), ["line 1", "class 9"]),
        ("b.txt", METAVISION.rsplit("\n", 2)[0], ["line 1", "never closed"]),
        ("b.txt", METAVISION.replace("100000 3", "100000 4"), ["line 2", "never created"]),
        ("b.txt", METAVISION.replace("200000", "9000000"), ["line 5", "outside the recording"]),
        ("b.xml", cvat((1, 0, 0), (99, 0, 0)), ["line 4", "8 frames"]),
        ("b.xml", cvat((1, 0, 0), label="cat"), ["line 3", "'cat'"]),
        ("b.xml", cvat((1, 0, 0)).replace("<box", "<polygon"), ["line 3", "no upright box"]),
        ("b.xml", cvat((1, 0, 0))[:-9], ["line 4"]),
        ("b.xml", BOMB, ["line 2", "entity"]),
        ("b.json", studio((6, 0, True), rate=10), ['frameRate="20"']),
        ("b.json", studio((40, 0, False)), ["frame 40", "8 frames"]),
        ("b.json", '{"images": []}', ["not COCO"]),
        ("gt.txt", "1,1,5,5,9,9,1,1,1\n9,1,5,5,9,9,1,1,1", ["line 2", "8 frames"]),
        ("gt.txt", "1,1,5,5,9,9,1,7,1", ["line 1", "class 7"]),
        ("b.csv", "t,x,y,w,h,class\n50000,1,2,-3,4,0", ["line 2", "negative"]),
        ("b.csv", "t,x1,y1,x2,y2,class\n50000,1,2,3,4,0", ["line 1", "header with t, x, y, w, h"]),
        ("b.csv", "t,x,y,w,h,class\n0.05,1,2,3,4,0", ["line 2", "whole number"]),
    ],
)
def test_a_mistake_is_refused_with_its_line(cli, drive, file, content, words):
    assert cli("labels", drive, "job/a.xml", "--no-media").status == 0
    Path("job", file).write_text(content)
    assert cli("labels", f"job/{file}", "drive_bbox.npy").refused(file, *words)
    assert not Path("drive_bbox.npy").exists()


def test_frames_are_never_timed_by_guess(cli, drive):
    Path("b.xml").write_text(cvat((1, 0, 0), (2, 0, 1)))
    assert cli("labels", "b.xml", "drive_bbox.npy").refused("--record", "window_ms")
    shutil.copy(drive, "other.dat")
    assert cli("labels", "other.dat", "elsewhere/a.xml", "--no-media").status == 0
    assert cli("labels", "b.xml", "drive_bbox.npy", "--record", "elsewhere/a.frames.json").refused("other", "drive")
    assert cli("labels", "b.xml", "drive_bbox.npy", "window_ms=20").status == 0
    assert table("drive_bbox.npy")[:, :5].tolist() == [[40_000, 0, 50, 100, 100]]


@pytest.mark.parametrize("name", ["csv", "cvat", "yolo"])
def test_nothing_is_overwritten_unasked(cli, drive, name):
    write_boxes(Path("drive_bbox.npy"), Boxes.of([50_000, 100_000], [[1, 2, 3, 4]] * 2, 0))
    out = ["labels", drive, TARGETS[name], "--format", name]
    assert cli(*out).status == 0
    write_boxes(Path("drive_bbox.npy"), Boxes.of(150_000, [5, 6, 7, 8], 0))
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert cli(*out).refused("--overwrite") and cli("labels", TARGETS[name], "drive_bbox.npy").refused("--overwrite")
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert cli(*out, "--overwrite").status == cli("labels", TARGETS[name], "drive_bbox.npy", "--overwrite").status == 0
    assert table("drive_bbox.npy")[:, 0].tolist() == [150_000]


def test_a_yolo_export_never_replaces_the_data_sets_own_description(cli, drive):
    assert cli("labels", drive, ".", "--format", "yolo", "--overwrite").refused("data.yaml is an input")


def test_a_class_name_stays_text(cli, drive):
    write_boxes(Path("drive_bbox.npy"), Boxes.of(50_000, [1, 2, 3, 4], 1))
    assert cli("labels", drive, "a.csv").status == cli("labels", drive, "a.xml", "--no-media").status == 0
    assert next(csv.DictReader(Path("a.csv").read_text("utf-8").splitlines()))["class_name"] == f"'{NAMES[1]}"
    assert ElementTree.parse("a.xml").find("track").get("label") == NAMES[1]


def test_with_no_names_the_files_own_are_kept_beside_the_boxes(cli):
    Path("a.csv").write_text("Time;X;Y;Width;Height;Label\n50000;1,5;2;3;4;zebra\n60000;1;2;3;4;ant\n70000\n")
    assert cli("labels", "a.csv", "out/a_bbox.npy").status == 0
    assert json.loads(Path("out/label_map_dictionary.json").read_text()) == {"0": "ant", "1": "zebra"}
    assert table("out/a_bbox.npy")[:, [1, 3, 5]].tolist() == [[1.5, 3, 1], [1, 3, 0], [0, 0, 0]]


def test_predictions_go_out_as_tracks_and_come_back_the_same(cli, weights, recording):
    assert cli("predict", recording, "--model", weights, "--boxes", "found.npy").status == 0
    assert cli("labels", recording, "job/a.json", "--format", "label-studio", "--model", weights).status == 0
    (task,) = json.loads(Path("job/a.json").read_text())
    assert {region["value"]["labels"][0] for region in task["predictions"][0]["result"]} == {"solid", "hollow"}
    assert cli("labels", "job/a.json", "back.npy").status == 0
    assert table("back.npy")[:, :6] == pytest.approx(table("found.npy")[:, :6], abs=0.01)


def test_boxes_with_no_tracks_are_linked_by_overlap(cli, drive):
    rows = [(t, x + step, 10, 20, 20, 0) for step, t in enumerate(TIMES) for x in (10, 60)[:: (-1) ** step]]
    write_labels(Path("drive.dat"), rows)
    assert cli("labels", drive, "a.xml", "--no-media").status == 0
    lefts = [[float(box.get("xtl")) / 5 for box in track] for track in ElementTree.parse("a.xml").findall("track")]
    assert lefts == [list(range(10, 18)), list(range(60, 68))]

import csv
import shutil
import signal
import time

import av
import h5py
import numpy as np
import pytest
import torch
from helpers import BARE, blocks, python, start, write_h5
from ultralytics import YOLO
from ultralytics.engine.results import Results
from ultralytics.utils.metrics import box_iou

import evyolo
from evyolo import EventYOLO, InputError

DATA, ROWS = blocks(40, seed=1)  # what the `recording` fixture holds


def mean_overlap(results, scale=1):
    """Of each frame's most confident box with its label."""
    labels = [torch.tensor([[x, y, x + w, y + h]]) * scale for _, x, y, w, h, _ in ROWS]
    pairs = zip(results, labels, strict=True)
    return np.mean([box_iou(result.boxes.xyxy[:1], label).sum().item() for result, label in pairs])


def test_results_stream_with_their_time_and_sit_on_the_objects(weights, recording):
    stream = EventYOLO(weights).predict(recording)
    assert iter(stream) is stream
    results = list(stream)
    assert [result.t for result in results] == [row[0] for row in ROWS]
    assert isinstance(results[0], Results) and results[0].names == {0: "solid", 1: "hollow"}
    assert mean_overlap(results) > 0.75


def test_a_result_keeps_its_time_when_sliced_and_draws_events(weights, recording, tmp_path):
    result = list(EventYOLO(weights).predict(recording))[2]
    assert result[:1].cpu().numpy().t == 150_000
    plain, drawn = result.plot(boxes=False), result.plot()
    assert drawn.shape == (64, 96, 3) and (drawn != plain).any()
    assert (tmp_path / result.save()).stat().st_size > 0


def test_off_is_blue_and_on_is_white(weights, tmp_path):
    data = np.zeros((1, 2, 64, 96), np.float32)
    data[0, 0, 0, 0] = data[0, 1, 0, 1] = 1
    (result,) = EventYOLO(weights).predict(write_h5(tmp_path / "a.h5", data))
    assert result.orig_img[0, :3, ::-1].tolist() == [[64, 126, 201], [216, 223, 236], [30, 37, 52]]


def test_boxes_equal_stock_ultralytics_on_the_same_bytes(weights, recording):
    stock = YOLO(weights)
    for ours in EventYOLO(weights, fast=False).predict(recording, conf=0.1):
        (theirs,) = stock.predict(torch.from_numpy(ours.frame.data)[None] / 255, conf=0.1, verbose=False)
        assert ours.boxes.data.numpy() == pytest.approx(theirs.boxes.data.cpu().numpy(), abs=2e-3)


def test_the_compiled_network_agrees_with_float32_torch(weights, recording):
    fast, plain = (EventYOLO(weights, fast=each).predict(recording) for each in (True, False))
    pairs = [(a.boxes.xyxy[:1], b.boxes.xyxy[:1]) for a, b in zip(fast, plain, strict=True)]
    assert np.median([(a - b).abs().max() for a, b in pairs if len(a) and len(b)]) < 0.2


def test_a_second_run_needs_no_torch_and_a_damaged_cache_is_made_again(weights, recording, tmp_path):
    code = f"""import sys; from evyolo.cli import main
main(["predict", r"{recording}", "--model", r"{weights}", "--boxes", "out.npy", "device=cpu"])
print("torch" in sys.modules)"""

    def run():
        return python(code, EVYOLO_CACHE=str(tmp_path / "cache")).split()[-1], np.load("out.npy").tolist()

    first, second = run(), run()
    for entry in tmp_path.glob("cache/models/*/*"):
        entry.write_bytes(entry.read_bytes()[:-3] + b"bad")
    assert (first, second, run()) == (("True", first[1]), ("False", first[1]), ("True", first[1]))


def test_the_video_is_h264_at_true_speed(cli, weights, recording):
    outcome = cli("predict", recording, "--model", weights, "--video", "new folder/out.mp4")
    assert outcome.status == 0 and outcome.out.count("\n") == 1 and "40 frames" in outcome.out
    with av.open("new folder/out.mp4") as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 20)
        assert (container.duration, len(list(container.decode(stream)))) == (2_000_000, 40)


def test_box_files_hold_the_results_as_event_bbox_and_csv(cli, weights, recording):
    for name in ("out.npy", "out.csv"):
        assert cli("predict", recording, "--model", weights, "--boxes", name).status == 0
    rows, results = np.load("out.npy"), list(EventYOLO(weights).predict(recording))
    assert rows.dtype.itemsize == 40
    assert [rows.dtype.fields[name][1] for name in ("t", "x", "class_id", "class_confidence")] == [0, 8, 24, 32]
    assert rows["t"].tolist() == [result.t for result in results for _ in range(len(result))]
    corners = np.column_stack([rows["x"], rows["y"], rows["x"] + rows["w"], rows["y"] + rows["h"]])
    assert corners == pytest.approx(torch.cat([result.boxes.xyxy for result in results]).numpy(), abs=1e-3)
    with open("out.csv") as file:  # noqa: PTH123
        table = list(csv.DictReader(file))
    assert [float(row["x"]) for row in table] == pytest.approx(rows["x"].tolist())
    assert {row["class_name"] for row in table} == {"solid", "hollow"}


def test_a_class_name_stays_text_in_a_spreadsheet(tmp_path):
    from evyolo.io.labels import box_writer

    with box_writer(tmp_path / "a.csv", {0: "=1+1"}) as write:
        write(evyolo.Boxes.of(5, [1, 2, 3, 4], 0))
    assert (tmp_path / "a.csv").read_text().splitlines()[1].endswith(",'=1+1")


def test_several_recordings_get_an_output_each(cli, weights, tmp_path):
    for name in ("left/a.h5", "right/a.H5"):
        write_h5(tmp_path / "in" / name, DATA[:3])
    assert cli("predict", "in", "--model", weights, "--video", "out.mp4", "--boxes", "found", "--json").json()[
        "outputs"
    ] == ["out_left_a.mp4", "out_right_a.mp4", "found/left_a_bbox.npy", "found/right_a_bbox.npy"]


def test_boxes_are_in_the_pixels_of_each_files_own_sensor(weights, tmp_path):
    model = EventYOLO(weights)
    assert mean_overlap(model.predict(write_h5(tmp_path / "a.h5", DATA, sensor=(384, 256))), 4) > 0.75
    assert mean_overlap(model.predict(write_h5(tmp_path / "b.h5", DATA.repeat(2, 2).repeat(2, 3))), 2) > 0.75


@pytest.mark.parametrize(("data", "attributes"), [(DATA / 2, {"max_incr_per_pixel": 10}), (DATA, BARE)])
def test_other_settings_are_converted_where_that_is_exact(weights, recording, tmp_path, data, attributes):
    model = EventYOLO(weights)
    pairs = zip(model(recording), model(write_h5(tmp_path / "a.h5", data, **attributes)), strict=True)
    assert all(np.array_equal(a.frame.data, b.frame.data) and a.t == b.t for a, b in pairs)


@pytest.mark.parametrize(
    ("data", "attributes", "cause"),
    [
        (DATA, {"delta_t": 100_000}, "100 ms"),
        (DATA, {"max_incr_per_pixel": 2}, "max_incr_per_pixel 2"),
        (DATA, {"events_to_tensor": "timesurface"}, "time_surface"),
        (blocks(2, 6)[0], {}, "6 channels"),
        (DATA * 9, BARE, "values from 0 to 7.2"),
    ],
)
def test_a_file_that_does_not_fit_the_model_is_refused(cli, weights, tmp_path, data, attributes, cause):
    write_h5(tmp_path / "a.h5", data, **attributes)
    assert cli("predict", "a.h5", "--model", weights, "--video", "out.mp4").refused("a.h5", cause)
    assert [path.name for path in tmp_path.iterdir()] == ["a.h5"]


def test_mistakes_are_refused_and_lose_nothing(cli, weights, recording, tmp_path):
    shutil.copytree(recording.parent, "val")
    labels = (tmp_path / "val" / "a_bbox.npy").read_bytes()
    (tmp_path / "cut.pt").write_bytes(weights.read_bytes()[:100_000])
    assert cli("predict", "val").refused("no run", "--model")
    assert cli("predict", "val", "--model", "cut.pt").refused("cut.pt", "cut short")
    assert cli("predict", "val", "--model", "yolo26n.yaml").refused("no weights")
    assert cli("predict", "val", "--model", weights, "--boxes", "val").refused("a_bbox.npy", "never overwrites")
    assert cli("predict", recording, "--model", weights, "--boxes", "val").refused("a_bbox.npy", "never overwrites")
    assert cli("predict", "val", "--model", weights, "--video", "out.gif").refused("out.gif", ".mp4")
    assert cli("predict", "val", "--model", weights, "--video", "cut.pt/a.mp4").refused("cut.pt", "cannot be written")
    assert cli("predict", "val", "--model", weights, "--conf", 25).refused("conf", "0 to 1")
    assert (tmp_path / "val" / "a_bbox.npy").read_bytes() == labels
    with pytest.raises(InputError, match="does not exist"):
        EventYOLO(weights).predict("gone.h5")


def test_ctrl_c_leaves_no_broken_video(weights, tmp_path):
    with h5py.File(tmp_path / "long.h5", "w") as file:
        file.create_dataset("data", (1_000_000, 2, 64, 96), "u1", chunks=(1, 2, 64, 96))
    process = start("predict", "long.h5", "--model", weights, "--video", "out/a.mp4", "--boxes", "out/a.npy")
    while len(list(tmp_path.glob("out/.*"))) < 2:
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1] and process.returncode == 130
    assert not list((tmp_path / "out").iterdir())


def test_json_is_all_that_reaches_stdout(weights, data_yaml, tmp_path):
    code = f'from evyolo.cli import main; main(["val", r"{data_yaml}", "--model", r"{weights}", "--json"])'
    out = python(code, EVYOLO_CACHE=str(tmp_path))
    assert out.startswith('{"map50": ') and out.count("\n") == 1


def test_help_loads_no_library():
    code = "import sys, evyolo.cli\ntry: evyolo.cli.main(['--help'])\nfinally: print('numpy' in sys.modules)"
    assert python(code).split()[-1] == "False"

import csv
import pickle
import signal
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
import yaml
from helpers import SHARED, blocks, needs_real_data, start, write_data_set, write_h5, write_labels, write_yaml
from ultralytics import YOLO
from ultralytics.nn.tasks import DetectionModel, yaml_model_load

from evyolo import EventYOLO
from evyolo.compiled import usable_cores
from evyolo.data.config import DataConfig
from evyolo.yolo.checkpoint import load_checkpoint
from evyolo.yolo.schedule import default_schedule
from evyolo.yolo.training import new_run

QUICK = {"epochs": 1, "plots": False}


def prepared(data, model="yolov8n.yaml", **options):
    trainer = new_run(Path(model), DataConfig.load(data), data.parent / "run", QUICK | options)
    trainer.setup_model()
    return trainer


def test_training_learns_the_boxes(cli, weights, data_yaml):
    scores = cli("val", data_yaml, "--model", weights, "--json").json()
    assert scores["map50"] > 0.9 and 0.5 < scores["map"] <= 1
    assert (scores["frames"], list(scores["ap_by_class"])) == (40, ["solid", "hollow"])


def test_the_run_folder_has_curves_and_previews_in_event_colours(weights):
    run = weights.parents[1]
    assert {"results.png", "BoxPR_curve.png", "confusion_matrix.png", "val_batch0_pred.jpg"} < {
        path.name for path in run.iterdir()
    }
    preview = cv2.imread(str(run / "train_batch0.jpg"))
    assert np.abs(np.median(preview.reshape(-1, 3), axis=0) - (52, 37, 30)).max() < 6


def test_the_checkpoint_is_a_stock_model_that_names_no_evyolo_class(cli, weights):
    assert type(YOLO(weights).model) is DetectionModel
    assert not [name for name in torch.serialization.get_unsafe_globals_in_checkpoint(weights) if "evyolo" in name]
    facts = cli("info", weights, "--json").json()
    assert (facts["frame_shape"], facts["encoding"]["window_us"]) == ([2, 64, 96], 50_000)


@pytest.mark.parametrize(("model", "channels"), [("yolo26n.yaml", 3), ("yolo11n.yaml", 20), ("yolov8s", 1)])
def test_any_family_trains_on_any_channels_and_less_than_a_batch(cli, tmp_path, monkeypatch, model, channels):
    write_data_set(tmp_path / "my set é", train=3, val=2, channels=channels)
    assert cli("train", "my set é/data.yaml", "--model", model, "--epochs", 1, "plots=false").status == 0
    outcome = cli("predict", "my set é/val", "--json")
    assert outcome.json()["frames"] == 2 and "runs/train/weights/best.pt" in outcome.err
    assert EventYOLO("runs/train").encoding.channels == channels


@pytest.mark.parametrize("channels", [2, 3])
def test_samples_are_the_files_bytes_with_centre_boxes_and_zero_padding(tmp_path, channels):
    data = np.zeros((1, channels, 70, 100), np.float32)
    data[0, 0, 10:30, 20:60] = 0.4
    for split in ("train", "val"):
        write_labels(write_h5(tmp_path / split / "a.h5", data), [(50_000, 20, 10, 40, 20, 1)])
    sample = prepared(write_yaml(tmp_path)).build_dataset("val", "val")[0]
    expected = np.zeros((channels, 96, 128), np.uint8)
    expected[0, 10:30, 20:60] = 102
    assert np.array_equal(sample["img"], expected)
    assert sample["bboxes"].tolist() == [pytest.approx([40 / 128, 20 / 96, 40 / 128, 20 / 96])]


def test_size_shrinks_by_averaging_and_keeps_lone_events(tmp_path):
    data = np.zeros((1, 2, 256, 384), np.uint8)
    data[0, 1, 101, 203], data[0, 0, :4, :4] = 1, 200
    for split in ("train", "val"):
        write_labels(write_h5(tmp_path / split / "a.h5", data), [(50_000, 96, 64, 192, 128, 0)])
    sample = prepared(write_yaml(tmp_path, encoding={"size": 96})).build_dataset("val", "val")[0]
    assert sample["img"].shape == (2, 64, 96) and sample["img"].count_nonzero() == 2
    assert (sample["img"][1, 25, 50], sample["img"][0, 0, 0]) == (1, 200)
    assert sample["bboxes"].tolist() == [[0.5] * 4]


def test_a_data_set_that_has_been_read_still_pickles_for_workers(tmp_path):
    dataset = prepared(write_data_set(tmp_path), cache=False).build_dataset("val", "val")
    first = dataset[0]["img"]
    assert torch.equal(pickle.loads(pickle.dumps(dataset))[0]["img"], first)


@pytest.mark.parametrize(("source_channels", "channels"), [(3, 2), (3, 20), (2, 2)])
def test_starting_weights_give_every_channel_a_trained_filter(tmp_path, source_channels, channels):
    source = DetectionModel("yolov8n.yaml", ch=source_channels, nc=5, verbose=False)
    torch.save({"model": source}, tmp_path / "start.pt")
    network = prepared(write_data_set(tmp_path, channels=channels), tmp_path / "start.pt").model
    grey = torch.rand(1, 1, 8, 8)
    answers = [each.model[0].conv(grey.expand(1, each.yaml["channels"], 8, 8)) for each in (source, network)]
    assert torch.allclose(*answers, atol=1e-5)
    assert torch.equal(network.model[1].conv.weight, source.model[1].conv.weight)


def test_published_weights_that_cannot_be_downloaded_are_named(cli, tmp_path, monkeypatch):
    asked = []

    def offline(**request):
        asked.append(request["url"])
        raise ConnectionError("offline")

    monkeypatch.setattr("ultralytics.utils.downloads.safe_download", offline)
    assert cli("train", write_data_set(tmp_path), "--model", "yolo11n.pt").refused(
        "yolo11n.pt", "downloading it failed"
    )
    assert [url.rsplit("/")[-1] for url in asked] == ["yolo11n.pt"]


def test_a_checkpoint_from_the_patched_tutorial_trains_but_does_not_predict_unasked(cli, tmp_path):
    source = DetectionModel("yolov8n.yaml", ch=2, nc=2, verbose=False).half()
    source.yaml["ch"] = source.yaml.pop("channels")  # as YOLOv8 wrote it
    torch.save({"model": source, "ema": None, "epoch": -1, "train_args": {"v5loader": False}}, "tutorial.pt")
    data = write_data_set(tmp_path)
    assert cli("predict", "val", "--model", "tutorial.pt").refused("tutorial.pt", "starting weights")
    assert cli("train", data, "--model", "tutorial.pt", "--epochs", 1, "plots=False", "amp=False").status == 0


@pytest.mark.parametrize("written", ["last.pt", "best.pt"])
def test_ctrl_c_leaves_a_checkpoint_that_resumes(cli, tmp_path, written):
    data, run = write_data_set(tmp_path, train=80), tmp_path / "Jo's run"
    process = start("train", data, "--out", run, "--epochs", 4, "plots=False", "fliplr=0.25")
    while not (run / "weights" / written).exists():
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate()
    assert process.returncode == 130 and "--resume" in errors and "Traceback" not in errors

    assert cli("train", data, "--out", run).refused(run, "--resume")
    assert cli("train", data, "--resume", "--epochs", 4, "fliplr=0.25", "gain=2").status == 0
    with (run / "results.csv").open() as file:
        assert [row["epoch"] for row in csv.DictReader(file)] == ["1", "2", "3", "4"]
    assert load_checkpoint(run / "weights" / "best.pt")[0].yaml["evyolo"]["augment"]["fliplr"] == 0.25
    assert cli("train", data, "--resume").refused("finished")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["mosaic=1.0"], ["mosaic", "RGB"]),
        (["save_json=True"], ["save_json"]),
        (["hsv_h=0.1"], ["hsv_h", "RGB"]),
        (["epocs=3"], ["Did you mean epochs"]),
        (["batch=0"], ["batch=0"]),
        (["lr0=fast"], ["lr0"]),
        (["optimizer=magic"], ["magic"]),
        (["device=7"], ["device=7"]),
        (["--model", "gone.pt"], ["gone.pt", "does not exist"]),
        (["--model", "yolo99n.yaml"], ["yolo99n.yaml"]),
        (["--model", "yolo26n-seg.yaml"], ["Detect"]),
        (["--out", "data.yaml/run"], ["data.yaml/run", "cannot be written"]),
    ],
)
def test_mistaken_options_are_refused(cli, tmp_path, arguments, words):
    assert cli("train", write_data_set(tmp_path), *arguments).refused(*words)


def test_ultralytics_defaults_for_pictures_do_not_apply(tmp_path):
    data = write_data_set(tmp_path, channels=130)  # OpenCV warps 128 at most
    architecture = yaml_model_load("yolov8n.yaml") | {"ch": 3}
    Path("mine.yaml").write_text(yaml.safe_dump(architecture))
    trainer = prepared(data, "mine.yaml", cache="disk", rect=True)
    assert trainer.model.model[0].conv.in_channels == 130 and torch.get_num_threads() == usable_cores()
    assert trainer.args.amp is False  # its check of mixed precision downloads a model
    assert [trainer.build_dataset(split, split)[0]["img"].shape for split in ("train", "val")] == [(130, 64, 96)] * 2
    assert not list(tmp_path.rglob("a.npy")) and not list(tmp_path.rglob("*.cache"))


def test_a_split_with_no_labels_is_named(cli, tmp_path):
    data = write_data_set(tmp_path)
    Path("train/a_bbox.npy").unlink()
    assert cli("train", data).refused("a_bbox.npy is missing")


def test_mixed_encodings_are_refused(cli, tmp_path):
    data = write_data_set(tmp_path)
    write_h5(tmp_path / "val" / "a.h5", blocks(6)[0], delta_t=40_000)
    assert cli("train", data).refused(tmp_path / "val" / "a.h5", "40 ms", "50 ms")


@pytest.mark.parametrize("frames", [500, 5_000, 500_000])
def test_the_schedule_takes_enough_steps_and_warms_up_briefly(frames):
    schedule = default_schedule(frames, on_gpu=True, given={})
    assert frames / schedule["nbs"] * schedule["epochs"] > 2000
    assert schedule["warmup_epochs"] < schedule["epochs"] / 10
    assert frames * schedule["epochs"] <= 5_000_000


@needs_real_data
def test_a_few_epochs_find_real_people(cli):
    data = SHARED / "people" / "data.yaml"
    assert cli("train", data, "--epochs", 5, "plots=False").status == 0
    fast, plain = (cli("val", data, "--json", f"fast={each}").json() for each in (True, False))
    assert fast["frames"] == 174 and fast["map50"] > 0.7
    assert fast["map"] > plain["map"] - 0.01

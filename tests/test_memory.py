"""Memory in the encoding."""

import json
from pathlib import Path

import encoders
import numpy as np
import pytest
from clips import save
from helpers import blocks, write_h5, write_labels, write_yaml
from scipy.ndimage import uniform_filter

import evyolo
from evyolo.data.config import DataConfig
from evyolo.data.index import index_split
from evyolo.data.views import training_views
from evyolo.io.formats.decoder import ReadOptions
from evyolo.sources import as_frames, choose_encoding
from evyolo.sources.settings import Settings

EVENTS = encoders.random_events(0, 30_000, (60, 40), 1_000_000)


def test_the_memory_follows_its_definition():
    plain = np.array([each.data for each in evyolo.frames(EVENTS, max_count=2)], float)
    remembered = np.array([each.data for each in evyolo.frames(EVENTS, max_count=2, memory_ms=300)])
    assert np.array_equal(remembered[:, :2], plain)
    for index, found in enumerate(remembered[:, 2:]):
        total = np.zeros_like(plain[0])
        for frame in plain[max(0, index // 6 * 6 - 6) : index + 1]:
            total = total * np.exp(-uniform_filter(frame.sum(axis=0).clip(0, 255), 13, mode="mirror") / 20) + frame
        assert abs(found - 255 * np.sqrt(total.clip(0, 1020) / 1020)).max() < 1


@pytest.mark.parametrize("seed", range(8))
def test_any_frames_have_the_bytes_of_the_stream(seed):
    random = np.random.default_rng(seed)
    options = {
        "memory_ms": int(random.integers(20, 400)),
        "window_ms": 20,
        "representation": ["histogram", "voxel_grid"][seed % 2],
    }
    streamed = np.array([each.data for each in evyolo.frames(EVENTS, **options)])
    recording = evyolo.open_recording(EVENTS)
    frames = as_frames(recording, choose_encoding([recording], Settings.parse(options)), ReadOptions())
    wanted = np.sort(random.choice(len(streamed), 1 + seed, replace=False)).tolist()
    assert np.array_equal([data for _, data in frames.inputs(wanted)], streamed[wanted])


def test_a_detector_keeps_seeing_what_stopped_and_val_agrees_with_predict(cli, tmp_path):
    for seed, (split, count) in enumerate({"train": 150, "val": 20}.items()):
        # Each block shows in one frame of four, and is labelled in the silent one after. It is forgotten by the next.
        shown, rows = blocks(count, seed=seed)
        data = np.zeros((4 * count, *shown.shape[1:]), np.float32)
        data[0::4] = shown
        write_labels(write_h5(tmp_path / split / "a.h5", data), [(4 * t - 100_000, *rest) for t, *rest in rows])
    data = write_yaml(tmp_path)
    assert cli("train", data, "--model", "yolov8n.yaml", "--epochs", 14, "memory_ms=100", "plots=False").status == 0
    direct = cli("val", data, "--json").json()
    assert cli("predict", "val", "--boxes", "found", "--conf", 0.001, "--video", "a.mp4").status == 0
    assert cli("val", data, "--boxes", "found", "--json").json()["map"] == pytest.approx(direct["map"], abs=1e-6)
    assert (
        direct["map50"] > 0.7
        and json.loads(cli("info", "runs/train/weights/best.pt", "--json").out)["frame_shape"][0] == 4
    )


def test_a_tensor_file_holds_no_memory(cli):
    Path("a.dat").write_bytes(encoders.dat(EVENTS))
    assert cli("convert", "a.dat", "a.h5", "memory_ms=200").status == 0
    assert len(next(evyolo.frames("a.h5")).data) == 2
    stored, direct = ([each.data for each in evyolo.frames(name, memory_ms=200)] for name in ("a.h5", "a.dat"))
    assert np.array_equal(stored, direct)


def test_memory_needs_windows_of_one_duration():
    with pytest.raises(evyolo.InputError, match="one duration"):
        evyolo.frames(EVENTS, window_events=100, memory_ms=500)


def write_steady_square(folder, events_a_pixel):
    """A 64×64 sensor, whose middle 32×32 pixels each fire so often in every window."""
    y, x, _, window = np.indices((32, 32, events_a_pixel, 8)).reshape(4, -1)
    order = np.argsort(window, kind="stable")
    for split in ("train", "val"):
        (folder / split).mkdir()
        t = window[order] * 50_000 + len(split)
        np.savez(folder / split / "a.npz", t=t, x=x[order] + 16, y=y[order] + 16, p=x[order] % 2)
        write_labels(folder / split / "a.npz", [(50_000 * k, 16, 16, 32, 32, 0) for k in range(1, 9)])
    return write_yaml(folder, sensor=[64, 64])


@pytest.mark.parametrize(
    ("options", "memory_us", "forgetting"),
    [({}, 4_000_000, 2 * 51), ({"forgetting": 7, "cache": False}, 4_000_000, 7), ({"memory_ms": 0}, 0, 20)],
)
def test_events_get_a_memory_that_is_fitted_to_their_rate(tmp_path, options, memory_us, forgetting):
    model = evyolo.EventYOLO("yolov8n.yaml")
    model.train(write_steady_square(tmp_path, 2), epochs=1, plots=False, **options)
    assert (model.encoding.memory_us, model.encoding.forgetting) == (memory_us, forgetting)


def test_training_also_sees_windows_that_end_at_the_labels_between(tmp_path):
    # One pixel fires in each 10 ms, further right each time, and is labelled at the end of those 10 ms.
    steps = np.arange(40)
    for split in ("train", "val"):
        path = save(
            tmp_path / split / "a.npz", {"t": steps * 10_000 + 5000, "x": steps, "y": 0 * steps, "p": 0 * steps}
        )
        write_labels(path, [(10_000 * (step + 1), step, 0, 1, 1, 0) for step in steps])
    config = DataConfig.load(write_yaml(tmp_path, sensor=[64, 64]))
    encoding, seen = choose_encoding(config.open("train"), config.settings), set()
    for view in training_views(config, index_split(config, "train", encoding)):
        for index, boxes in view.recordings[0]:
            seen.add(rightmost := int(view.recordings[0].frames[index].data.nonzero()[2].max()))
            assert boxes.xywh[:, 0].tolist() == [rightmost]
    assert len(seen) == 40

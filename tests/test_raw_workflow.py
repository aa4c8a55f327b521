"""Converting, simulating, training and predicting from event files."""

import av
import encoders
import h5py
import numpy as np
import pytest
from encoders import EVENT, random_events
from helpers import SHARED, blocks, needs_real_data, write_labels, write_yaml
from test_predict import DATA, mean_overlap
from test_readers import rows

import evyolo
from evyolo import EventYOLO

UNIX_US = 1_700_000_000_000_000


def events_of(data, zoom=1):
    """Events whose 50 ms histograms are `data`, on a sensor `zoom` times as large."""
    counts = np.rint(5 * data.repeat(zoom, 2).repeat(zoom, 3)).astype(int)
    frame, p, y, x = (np.repeat(each, counts[counts > 0]) for each in np.nonzero(counts))
    events = np.empty(len(x), EVENT)
    events["t"], events["x"], events["y"], events["p"] = frame * 50_000 + 100, x, y, p
    return events


def test_a_model_trained_on_tensors_gives_the_same_boxes_on_their_events(weights, recording, tmp_path):
    np.save("a.npy", events_of(DATA))
    model = EventYOLO(weights)
    for a, b in zip(model.predict(recording), model.predict("a.npy"), strict=True):
        assert a.t == b.t and a.boxes.data.tolist() == b.boxes.data.tolist()


def test_a_model_predicts_on_another_sensor_in_that_sensors_pixels(weights):
    results = list(EventYOLO(weights).predict(events_of(DATA, 3), sensor=(288, 192)))
    assert results[0].plot().shape == (192, 288, 3) and mean_overlap(results, 3) > 0.75


def test_a_file_with_no_sensor_size_takes_the_models(weights):
    (result,) = EventYOLO(weights).predict(np.array([(5, 3, 4, 1)], EVENT))
    assert result.orig_shape == (64, 96)


def test_training_on_events_stores_the_encoding_and_converting_reproduces_it(cli, tmp_path):
    data, labels = blocks(8)
    for split in ("train", "val"):
        (tmp_path / split).mkdir()
        events = events_of(data, 2)
        events["t"] += UNIX_US
        encoders.compound(tmp_path / split / "a_td.h5", events)
        write_labels(tmp_path / split / "a.h5", [(t + UNIX_US, *np.multiply(box, 2), c) for t, *box, c in labels])
        (tmp_path / split / "notes.txt").write_text("Recorded on a Tuesday.")
    block = {"representation": "voxel grid", "bins": 2, "size": 96, "filters": {"roi": [0, 0, 150, 100]}}
    description = write_yaml(tmp_path, sensor=[192, 128], encoding=block)
    assert (
        cli("train", description, "--epochs", 1, "plots=False", "window_ms=100", "step_ms=50", "imgsz=96").status == 0
    )
    model = EventYOLO("runs/train")
    assert model.encoding.describe() == "voxel_grid, 4×64×96, 100 ms windows every 50 ms, roi (0, 0, 150, 100)"

    tuned = EventYOLO("runs/train")
    tuned.train(write_yaml(tmp_path, sensor=[192, 128]), out="tuned", epochs=1, plots=False)
    assert tuned.encoding == model.encoding and tuned.val().frames == 8

    assert cli("convert", "val", "tensors", "--model", "runs/train").status == 0
    for a, b in zip(model.predict("val"), model.predict("tensors"), strict=True):
        assert np.array_equal(a.frame.data, b.frame.data) and a.t - UNIX_US == b.t
    assert np.load("tensors/a_bbox.npy")["t"].tolist() == [row[0] for row in labels]
    assert cli("convert", "val", "plain", "representation=voxel_grid", "bins=2", "size=96").status == 0
    assert cli("predict", "plain", "--model", "tuned").refused("plain/a.h5", "50 ms windows")


@pytest.mark.parametrize("start_us", [0, UNIX_US])
@pytest.mark.parametrize("suffix", ["hdf5", "dat", "npz"])
def test_events_survive_conversion(cli, suffix, start_us):
    events = random_events(0)
    events["t"] += start_us
    np.save("in.npy", events)
    assert cli("convert", "in.npy", f"out.{suffix}", "--sensor", "640x480").status == 0
    back = evyolo.read(f"out.{suffix}")
    assert (rows(back), back.width, back.height) == (events.tolist(), 640, 480)


def test_a_tensor_file_has_metavisions_layout(cli):
    np.save("a.npy", events_of(DATA[:4], 2))
    assert cli("convert", "a.npy", "a.h5", "downscale=2", "--sensor", "192x128").status == 0
    with h5py.File("a.h5") as file:
        data, attributes = file["data"], dict(file["data"].attrs)
        assert (data.chunks, data.compression, data.maxshape[0]) == ((1, 2, 64, 96), "gzip", None)
        assert np.allclose(data[:] / 255, DATA[:4])
    expected = {"events_to_tensor": b"histo", "delta_t": 50_000, "event_input_width": 192, "store_as_uint8": True}
    assert {key: attributes[key] for key in expected} == expected


@pytest.mark.parametrize(
    "options",
    [
        {"representation": "difference"},
        {"representation": "stacked_histogram", "window_events": 500},
        {"representation": "binary", "parts": 3, "refractory_us": 9000},
    ],
)
def test_a_tensor_file_reads_back_as_the_frames_of_its_events(cli, options):
    np.save("a.npy", random_events(0))
    assert cli("convert", "a.npy", "a.h5", *(f"{key}={value}" for key, value in options.items())).status == 0
    for a, b in zip(evyolo.frames("a.npy", **options), evyolo.frames("a.h5"), strict=True):
        assert a.t == b.t and np.array_equal(a.data, b.data)


@pytest.mark.parametrize("option", ["window_ms=50", "window_ms=1", "window_events=300"])
def test_a_video_of_events_runs_at_true_speed(cli, option):
    np.save("a.npy", random_events(0, size=(121, 99)))
    assert cli("convert", "a.npy", "a.mp4", option).status == 0
    with av.open("a.mp4") as container:
        assert container.duration == pytest.approx(400_000, abs=10_000)


def test_a_folder_converts_with_its_labels_and_a_bad_file_stops_no_other(cli, tmp_path):
    for name in ("train/a_td.dat", "val/b_td.dat"):
        (tmp_path / "in" / name).parent.mkdir(parents=True)
        (tmp_path / "in" / name).write_bytes(encoders.dat(random_events(0), b""))
    write_labels(tmp_path / "in" / "val" / "b.h5", [(50_000, 1, 2, 3, 4, 0)])
    write_yaml(tmp_path / "in", sensor=[128, 128])
    assert cli("convert", "in", "out").status == 0
    written = sorted(path.relative_to(tmp_path / "out").as_posix() for path in tmp_path.glob("out/**/*.*"))
    assert written == ["data.yaml", "train/a.h5", "val/b.h5", "val/b_bbox.npy"]
    assert cli("info", "out/val/b.h5", "--json").json()["frame_shape"] == [2, 128, 128]

    (tmp_path / "in" / "bad.raw").write_bytes(b"")
    assert cli("convert", "in", "again", "--to", "npz").refused("1 of 3", "bad.raw", "empty")
    assert len(list(tmp_path.glob("again/*/*.npz"))) == 2


def test_conversion_never_overwrites_an_input_or_other_labels(cli, tmp_path):
    encoders.compound(tmp_path / "a.h5", random_events(0))
    write_labels(tmp_path / "a.h5", [(50_000, 1, 2, 3, 4, 0)])
    write_labels(tmp_path / "b.h5", [(50_000, 9, 9, 9, 9, 0)])
    assert cli("convert", "a.h5", "a.h5").refused("a.h5", "never overwrites")
    assert cli("convert", "a.h5", "b.h5").refused("b_bbox.npy", "never overwritten")
    assert cli("convert", "a.h5", "c.xyz").refused("c.xyz", ".npz")
    assert cli("convert", "a.h5", "c.dat", "refractory_us=5").refused("c.dat", "no encoding applies")
    np.savez("a.npz", original=[1])
    assert cli("convert", ".", ".", "--to", "npz").refused("a.npz", "never overwrites")
    assert len(list(tmp_path.iterdir())) == 4


def test_simulating_a_video_fires_on_at_the_leading_edge_and_off_at_the_trailing_one(cli):
    with av.open("in.mkv", "w") as container:
        stream = container.add_stream("ffv1", rate=25, width=64, height=48, pix_fmt="gray")
        for step in range(11):
            picture = np.full((48, 64), 40, np.uint8)
            picture[10:20, 2 * step : 2 * step + 30] = 220
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        container.mux(stream.encode(None))
    assert cli("simulate", "in.mkv", "out.npz", "--noise-hz", 0).status == 0
    events = evyolo.read("out.npz")
    assert (events.width, events.height, events.y.min(), events.y.max()) == (64, 48, 10, 19)
    assert (events.x[events.p == 1].min(), events.x[events.p == 0].max()) == (30, 19)
    assert 390_000 < events.t[-1] < 400_000
    assert cli("simulate", "out.npz", "again.npz").refused("out.npz", "no video")


@needs_real_data
def test_real_recordings_train_and_predict_with_no_conversion(cli):
    data = SHARED / "eyes" / "data.yaml"
    assert cli("train", data, "--epochs", 1, "fraction=0.1", "plots=False").status == 0
    assert EventYOLO("runs/train").encoding.size == (320, 240)
    assert (
        cli("predict", SHARED / "recordings" / "evt3_sparse.raw", "--video", "a.mp4", "--json").json()["frames"] == 135
    )

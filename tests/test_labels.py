"""Which boxes end up on which frame, and which data sets are refused."""

import json

import numpy as np
import pytest
from helpers import BARE, BOX, TUTORIAL, blocks, write_data_set, write_h5, write_labels, write_yaml

from evyolo import InputError
from evyolo.data.config import DataConfig
from evyolo.data.index import index_split
from evyolo.sources import choose_encoding

LAYOUTS = {
    "tutorial": TUTORIAL,
    "gen1": [*TUTORIAL, ("confidence", "<f4"), ("track_id", "<u4")],
    "1mpx": [("t", "<u8"), *BOX, ("class_id", "u1"), ("class_confidence", "<f4"), ("track_id", "<u4")],
    "EventBbox": np.dtype(
        [("t", "<i8"), *BOX, ("class_id", "<u4"), ("track_id", "<u4"), ("class_confidence", "<f4")], align=True
    ),
    "dsec": [("t", "<u8"), *[(name, "<f8") for name in "xyhw"], ("class_id", "u1"), ("track_id", "<u8")],
}


def indexed(folder, **keys):
    """{frame index: [[x, y, w, h, class], ...]} of the first training recording."""
    config = DataConfig.load(write_yaml(folder, **keys))
    first, *_ = index_split(config, "train", choose_encoding(config.open("train"), config.settings))
    return {index: np.column_stack([boxes.xywh, boxes.class_id]).tolist() for index, boxes in first}


@pytest.fixture
def frames(tmp_path):
    return write_h5(tmp_path / "train" / "a.h5", blocks(40)[0])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_read_by_field_name_and_sorted(tmp_path, frames, layout):
    write_labels(frames, [(100_000, 5, 6, 7, 8, 1), (50_000, 1, 2, 3, 4, 0)], LAYOUTS[layout])
    assert indexed(tmp_path) == {0: [[1, 2, 3, 4, 0]], 1: [[5, 6, 7, 8, 1]]}


def test_a_label_lands_on_the_frame_that_ends_at_or_next_after_it(tmp_path, frames):
    write_labels(frames, [(t, 1, 2, 3, 4, 0) for t in (500_000, 849_999, 1_000_001, 1_849_999)])
    assert list(indexed(tmp_path)) == [9, 16, 20, 36]


@pytest.mark.parametrize(("rate_hz", "jitter_us"), [(25, 0), (60, 1000), (100, 0), (1000, 0)])
def test_each_frame_gets_one_set_of_boxes_from_its_last_label(tmp_path, frames, rate_hz, jitter_us):
    times = np.arange(1, 2 * rate_hz) * 1_000_000 // rate_hz
    times += np.random.default_rng(0).integers(-jitter_us, jitter_us + 1, len(times))
    write_labels(frames, [(t, t / 50_000, y, 3, 4, 0) for t in times for y in (0, 20)])
    for index, boxes in indexed(tmp_path).items():
        last = times[times <= (index + 1) * 50_000].max()
        assert [box[0] for box in boxes] == pytest.approx([last / 50_000] * 2)


def test_rows_of_one_instant_stay_together_when_their_times_differ_by_a_hair(tmp_path, frames):
    write_labels(frames, [(49_999, 1, 1, 5, 5, 0), (50_001, 30, 1, 5, 5, 0), (99_990, 2, 1, 5, 5, 0)])
    assert {index: len(boxes) for index, boxes in indexed(tmp_path).items()} == {0: 2, 1: 1}


def test_a_gap_is_unlabelled_unless_the_data_set_says_empty(tmp_path, frames):
    write_labels(frames, [(t, 1, 2, 3, 4, 0) for t in (950_000, 1_000_000, 1_500_000)])
    assert list(indexed(tmp_path)) == [18, 19, 29]
    everything = indexed(tmp_path, unlabelled="empty")
    assert (len(everything), everything[20], len(everything[29])) == (40, [], 1)


def test_metavisions_dictionary_gives_names_with_gaps_and_an_empty_class(tmp_path, frames):
    (tmp_path / "label_map_dictionary.json").write_text(json.dumps({"0": "empty", "2": "car", "5": "bus"}))
    write_labels(frames, [(50_000, 0, 0, 0, 0, 0), (100_000, 1, 2, 3, 4, 5)])
    assert indexed(tmp_path, names=None) == {0: [], 1: [[1, 2, 3, 4, 1]]}


def test_classes_past_the_names_need_a_mapping(tmp_path, frames):
    write_labels(frames, [(50_000, 1, 2, 3, 4, 7), (50_000, 5, 6, 7, 8, 3)])
    with pytest.raises(InputError, match=r"a_bbox\.npy has class 3, 7"):
        indexed(tmp_path)
    assert indexed(tmp_path, class_map={7: "hollow", 3: None}) == {0: [[1, 2, 3, 4, 1]]}


def test_boxes_are_clipped_to_the_sensor_and_counted(tmp_path, frames, caplog):
    caplog.set_level("INFO", "evyolo")
    write_labels(frames, [(50_000, -8, 2, 20, 4, 0), (50_000, 200, 2, 3, 4, 0), *[(50_000, 1, 2, 3, 4, 1)] * 3])
    assert indexed(tmp_path)[0][:2] == [[0, 2, 12, 4, 0], [1, 2, 3, 4, 1]]
    assert "1 boxes clipped" in caplog.text and "1 boxes with no area" in caplog.text


@pytest.mark.parametrize("label_scale", [1, 2])
def test_a_half_size_tensor_takes_labels_in_either_kind_of_pixel(tmp_path, label_scale):
    data, rows = blocks(20)
    path = write_h5(tmp_path / "train" / "a.h5", data, sensor=(192, 128))
    write_labels(path, [(t, *np.multiply(box, label_scale), class_id) for t, *box, class_id in rows])
    assert indexed(tmp_path)[3] == [[*np.multiply(rows[3][1:5], 2), 1]]


def test_pixels_that_the_files_cannot_settle_are_asked_for(tmp_path):
    path = write_h5(tmp_path / "train" / "a.h5", np.full((4, 2, 64, 96), 0.2), sensor=(192, 128))
    write_labels(path, [(50_000, 10, 10, 20, 20, 0)])
    with pytest.raises(InputError, match="labels_in"):
        indexed(tmp_path)
    assert indexed(tmp_path, labels_in="tensor") == {0: [[20, 20, 40, 40, 0]]}
    assert indexed(tmp_path, labels_in="sensor") == {0: [[10, 10, 20, 20, 0]]}


def test_a_file_with_no_attributes_takes_period_and_sensor_from_the_yaml(tmp_path):
    write_labels(write_h5(tmp_path / "train" / "a.h5", blocks(8)[0], **BARE), [(30_000, 150, 90, 20, 20, 0)])
    with pytest.raises(InputError, match="sensor: "):
        indexed(tmp_path, encoding={"window_ms": 10})
    assert indexed(tmp_path, encoding={"window_ms": 10}, sensor=[192, 128]) == {2: [[150, 90, 20, 20, 0]]}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([], ["is empty"]),
        ([(50_000, np.nan, 2, 3, 4, 0)], ["NaN", "row 0"]),
        ([(50_000, 1, 2, 3, 4, 0), (50_000, 1, 2, -3, 4, 0)], ["negative", "row 1"]),
        ([(50_000, 1, 2, 3, 4, 2)], ["class 2"]),
        ([(t, 1, 2, 3, 4, 0) for t in range(50, 601, 50)], ["50 to 600 µs", "0 to 600,000 µs"]),
        ([(1_700_000_000_000_000, 1, 2, 3, 4, 0)], ["1,700,000,000,000,000", "0 to 600,000 µs"]),
    ],
)
def test_bad_labels_stop_training_before_it_starts(cli, tmp_path, rows, words):
    data = write_data_set(tmp_path)
    path = write_labels(tmp_path / "train" / "a.h5", rows)
    assert cli("train", data).refused(path, *words)
    assert not list(tmp_path.glob("runs/*"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:-10]), "cut short"),
        (lambda path: np.save(path, np.zeros((3, 6))), "no field t"),
        (lambda path: np.save(path, np.array([{}])), "not a plain NumPy array"),
    ],
)
def test_a_damaged_label_file_is_named(cli, tmp_path, damage, cause):
    data = write_data_set(tmp_path)
    damage(tmp_path / "val" / "a_bbox.npy")
    assert cli("train", data).refused(tmp_path / "val" / "a_bbox.npy", cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("train: [", "not valid YAML"),
        ("- train", "key: value"),
        ("train: train\nnames: [a, b]", "no `val:`"),
        ("train: gone\nval: val\nnames: [a, b]", "gone does not exist"),
        ("train: train\nval: val", "`names:`"),
        ("train: train\nval: val\nnames: [a, b]\nsensor: VGA", "[width, height]"),
        ("train: train\nval: val\nnames: [a, b]\nwindow_ms: 10", "`encoding:` block"),
        ("train: train\nval: val\nnames: [a, b]\nencoding: {windw_ms: 10}", "Did you mean window_ms"),
    ],
)
def test_a_mistaken_yaml_is_named_with_the_cause(cli, tmp_path, text, cause):
    data = write_data_set(tmp_path)
    data.write_text(text)
    assert cli("train", data).refused(data, cause)


def test_a_yaml_saved_on_windows_reads_as_a_clean_one(tmp_path):
    write_data_set(tmp_path).write_text("Train: .\\train\r\n\r\nVAL: val\r\ntest:\r\nNames: [no, é]\r\n", "utf-8-sig")
    config = DataConfig.load(tmp_path / "data.yaml")
    assert (config.recordings("train"), config.names) == ([tmp_path / "train" / "a.h5"], {0: "no", 1: "é"})


def test_info_describes_labels(cli, frames):
    facts = cli("info", write_labels(frames, blocks(5)[1]), "--json").json()
    assert (facts["boxes"], facts["rate_hz"], facts["boxes_by_class"]) == (5, 20, {"0": 3, "1": 2})

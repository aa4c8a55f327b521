"""Every layout of classification data, and what can be wrong with it."""

import random
import shutil
from pathlib import Path

import encoders
import numpy as np
import pytest
from clips import CLASSES, SENSOR, performance, save, sweep, write_class_folders
from helpers import SHARED, needs_real_data, write_h5

import evyolo
from evyolo import EventYOLO
from evyolo.data.clips import clip_paths
from evyolo.data.config import DataConfig
from evyolo.io.intervals import read_intervals
from evyolo.sources.clips import ClipEncoding, EventClip
from evyolo.yolo.classify.augment import ClipAugment

DATASETS = Path(__file__).parents[1] / "datasets"
QUICK = ["--epochs", 1, "--out", "run", "plots=False", "width=0.25"]
NAMES = "names: {1: down, 2: left, 3: right}\n"


def write_trial(path, names, seed=0, rows=None):
    events, intervals = performance(names, seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoders.aedat3(events))
    lines = [f"{CLASSES.index(name) + 1},{start},{end}" for name, start, end in intervals] + (rows or [])
    path.with_name(f"{path.stem}_labels.csv").write_text("\r\n".join(["class,startTime_usec,endTime_usec", *lines, ""]))
    return events, intervals


def test_intervals_that_repeat_overlap_or_are_silent_are_counted(cli, classifier, tmp_path):
    extra = ["3,60000,240000", "1,300000,400000", "3,50000,250000"]
    write_trial(tmp_path / "val" / "a.aedat", ["right", "left", "down"], rows=extra)
    Path("data.yaml").write_text(f"val: val\n{NAMES}")
    outcome = cli("val", "data.yaml", "--model", classifier, "--json")
    assert outcome.json()["clips"] == 4
    for note in ("1 intervals given twice", "2 intervals repeat", "1 intervals overlap", "1 clips with no events"):
        assert note in outcome.err


def test_an_interval_and_a_file_of_its_events_score_the_same(cli, classifier, tmp_path):
    events, intervals = performance(CLASSES)
    save(tmp_path / "long" / "a.npz", events)
    Path("long/a_labels.csv").write_text("".join(f"{name};{start};{end}\n" for name, start, end in intervals))
    t = np.arange(50_000, 1_300_000, 50_000)
    ids = np.select([(start < t) & (t <= end) for _, start, end in intervals], [1, 2, 3], 0)
    save(tmp_path / "metavision" / "a.npz", events)
    np.savez("metavision/a_labels.npz", ts=t, labels=ids)
    for name, start, end in intervals:
        save(tmp_path / "short" / name.upper() / "a.npz", events[(events["t"] >= start) & (events["t"] < end)])
    losses = []
    for folder in ("long", "metavision", "short"):
        Path("data.yaml").write_text(f"val: {folder}\n{NAMES}class_map: {{0: null}}")
        losses.append(cli("val", "data.yaml", "--model", classifier, "--json").json()["loss"])
    assert losses[0] == losses[1] == losses[2] < 0.5


@pytest.mark.parametrize("seed", range(30))
def test_a_table_of_intervals_reads_however_it_was_saved(tmp_path, seed):
    choose = random.Random(seed).choice
    rows, separator = [("wave", 0, 1500), ("7", 1200, 3_000_000_000)], choose([",", ";", "\t", " ", ", "])
    order = choose([(0, 1, 2), (1, 2, 0)])
    header = choose([["class", "startTime_usec", "endTime_usec"], ["Label", "START_US", "End_us"]])
    table = [header, *rows] if order[0] or seed % 2 else rows
    lines = choose([[], ["My gestures", ""]]) + [separator.join(str(row[i]) for i in order) for row in table]
    text = choose(["\n", "\r\n", "\r", f"\n{separator * 2}\n"]).join(lines)
    (tmp_path / "a.csv").write_bytes(text.encode(choose(["utf-8", "utf-8-sig"])))
    assert [row[:3] for row in read_intervals(tmp_path / "a.csv")] == rows


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1,500,100", ["line 3", "before it starts"]),
        ("1,1.5E+06,1.6E+06", ["line 3", "plain digits"]),
        ("1,soon,100", ["line 3", "soon"]),
        ("9,50000,250000", ["a_labels.csv", "'9'"]),
    ],
)
def test_a_bad_interval_is_refused(cli, classifier, tmp_path, line, words):
    write_trial(tmp_path / "val" / "a.aedat", ["right"], rows=[line])
    Path("data.yaml").write_text(f"val: val\n{NAMES}")
    assert cli("val", "data.yaml", "--model", classifier).refused(*words)


def test_intervals_in_milliseconds_are_refused(cli, classifier, tmp_path):
    write_trial(tmp_path / "val" / "a.aedat", ["right", "left"])
    Path("val/a_labels.csv").write_text("3,50,250\n2,550,750\n")
    Path("data.yaml").write_text(f"val: val\n{NAMES}")
    assert cli("val", "data.yaml", "--model", classifier).refused("from 50 to 750", "microseconds")


def test_empty_clips_and_stray_files_are_passed_over(cli, tmp_path):
    data = write_class_folders(tmp_path)
    save(tmp_path / "train" / "left" / "silent.npz", sweep("left", 0)[:0])
    for name, text in {
        "left/nothing.npz": "",
        "left/notes.txt": "redo 3",
        "left/Thumbs.db": "x",
        "README.md": "x",
    }.items():
        (tmp_path / "train" / name).write_text(text)
    save(tmp_path / "train" / "loose.npz", sweep("left", 0))
    outcome = cli("train", data, *QUICK)
    assert outcome.status == 0 and "train: 12 clips of 3 classes" in outcome.err
    assert all(name in outcome.err for name in ("silent.npz", "nothing.npz", "loose.npz"))
    assert cli("predict", "train/left/silent.npz").refused("silent.npz", "no events")
    np.save(tmp_path / "train" / "left" / "mean.npy", np.zeros(3))
    assert cli("train", data, "--out", "again").refused("mean.npy") and not Path("again").exists()


@pytest.mark.parametrize("names", ["", "names: [down, left, right, up]\n"])
def test_a_class_that_only_validation_has_is_refused(cli, tmp_path, names):
    data = write_class_folders(tmp_path)
    data.write_text(data.read_text() + names)
    save(tmp_path / "val" / "up" / "a.npz", sweep("down", 0))
    assert cli("train", data, *QUICK).refused("'up'", "training clips") and not Path("run").exists()


@pytest.mark.parametrize("keys", [None, "train: .", "train: .\nval: ."])
def test_class_folders_with_no_split_are_split_with_no_clip_on_both_sides(tmp_path, keys):
    write_class_folders(tmp_path, [("all", 10)])
    if keys:
        Path("all/data.yaml").write_text(keys)
    shutil.copytree("all", "moved")
    here, moved = (
        [
            {path.relative_to(root) for path in clip_paths(DataConfig.load(Path(root)), split)}
            for split in ("train", "val")
        ]
        for root in ("all", "moved")
    )
    assert here == moved and not here[0] & here[1] and len(here[0]) == 24
    assert sorted(path.parent.name for path in here[1]) == sorted(2 * CLASSES)


def histograms(events, count):
    data = np.zeros((count, 2, *SENSOR[::-1]), np.float32)
    np.add.at(data, (events["t"] * count // (events["t"][-1] + 1), events["p"], events["y"], events["x"]), 1)
    return data


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        (
            ".h5",
            lambda path, events: write_h5(
                path, (histograms(events, events["t"][-1] // 10_000) / 5).clip(0, 1), delta_t=10_000
            ),
        ),
        (".npz", lambda path, events: np.savez(path, frames=histograms(events, 16))),
    ],
    ids=["Metavision", "SpikingJelly"],
)
def test_clips_may_be_tensor_files(tmp_path, suffix, write):
    data, model = write_class_folders(tmp_path, [("train", 12), ("val", 3)], write, suffix), EventYOLO(fast=False)
    assert model.train(data, epochs=20, plots=False, width=0.5).top1 == 1
    if suffix == ".h5":
        assert [each.probs.top1 for each in model.predict([sweep(name, 50) for name in CLASSES])] == [0, 1, 2]


def test_clips_converted_with_a_models_encoding_score_the_same(cli, classifier, clips_yaml):
    for name in CLASSES:
        cli("convert", clips_yaml.parent / "val" / name / "0.npz", f"tensors/{name}/0.h5", "--model", classifier)
        shutil.copytree(clips_yaml.parent / "val" / name, f"events/{name}", ignore=shutil.ignore_patterns("[1-9]*"))
    losses = []
    for folder in ("tensors", "events"):
        Path("data.yaml").write_text(f"val: {folder}")
        losses.append(cli("val", "data.yaml", "--model", classifier, "--json").json()["loss"])
    assert losses[0] == losses[1]


def ibm(root):
    for user, split in enumerate(["train"] * 3 + ["test"]):
        write_trial(root / "DvsGesture" / f"user0{user}_led.aedat", CLASSES, user)
        with (root / "DvsGesture" / f"trials_to_{split}.txt").open("a") as file:
            file.write(f"user0{user}_led.aedat\n\n")


def tonic(root):
    for user, split in enumerate(["Train"] * 3 + ["Test"]):
        (folder := root / f"ibmGesture{split}" / f"user0{user}_led").mkdir(parents=True)
        for index, name in enumerate(CLASSES):
            np.save(folder / f"{index}.npy", encoders.table(sweep(name, user), "xypt") / [1, 1, 1, 1000])


def folders(splits, name, suffix, names):
    def write(path, events):
        encoders.WRITERS[name](path, events)

    return lambda root: write_class_folders(root, [(split, 4) for split in splits], write, suffix, names)


@pytest.mark.parametrize(
    ("name", "unpack", "first_class", "test_clips"),
    [
        ("dvs128-gesture", ibm, "hand clap", 3),
        ("dvs128-gesture-tonic", tonic, "hand clap", 3),
        ("n-mnist", folders(["Train", "Test"], "atis.bin", ".bin", ["10", "2", "0"]), "0", 12),
        ("n-caltech101", folders(["Caltech101"], "atis.bin", ".bin", ["ant", "Faces", "bass"]), "ant", 3),
        ("cifar10-dvs", folders(["."], "dvs128.aedat", ".aedat", ["cat", "airplane", "bird"]), "airplane", 3),
        (
            "n-cars",
            folders(["n-cars_train/train", "n-cars_test"], "a_td.dat", "_td.dat", ["cars", "background", "cars"]),
            "background",
            8,
        ),
    ],
)
def test_the_public_data_sets_train_as_they_unpack(tmp_path, name, unpack, first_class, test_clips):
    unpack(tmp_path)
    model = EventYOLO(fast=False)
    model.train(DATASETS / f"{name}.yaml", path=tmp_path, epochs=1, plots=False, width=0.25)
    assert model.val(split="test").clips == test_clips and model.names[0] == first_class
    assert 150_000 < model.card.typical_us < 250_000


def test_default_augmentation_neither_mirrors_nor_reverses():
    encoding = ClipEncoding(evyolo.Encoding(window_us=0, parts=4, sensor=SENSOR), 4)
    clip = EventClip(evyolo.read(sweep("right", 0), sensor=SENSOR))

    def travel(augment):
        columns = augment.of_clip(clip, encoding).reshape(4, -1, SENSOR[0]).sum(axis=1)
        return np.diff([np.average(range(SENSOR[0]), weights=each) for each in columns[::3]])[0]

    random.seed(0)
    travels = [travel(ClipAugment()) for _ in range(100)]
    assert min(travels) > 5 and np.std(travels) > 1
    assert travel(ClipAugment(fliplr=1)) < -5 and travel(ClipAugment(time_reverse=1)) < -5


@needs_real_data
def test_the_default_classifier_learns_real_digits():
    assert EventYOLO().train(SHARED / "digits" / "data.yaml", epochs=6, plots=False).top1 > 0.85

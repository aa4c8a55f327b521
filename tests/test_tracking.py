"""Track ids, in files, videos and results."""

from pathlib import Path

import motmetrics
import numpy as np
import pytest
from helpers import write_h5

from evyolo import Boxes, EventYOLO
from evyolo.io.labels import read_boxes
from evyolo.simulate.street import Street
from evyolo.yolo.tracker import EventTracker


def write_walk(pause_frames):
    """A solid block that walks, vanishes while it rests, and walks on; and a hollow one that never stops."""
    lefts = [*range(2, 32, 3), *[None] * pause_frames, *range(30, 60, 3)]
    data, truth = np.zeros((len(lefts), 2, 64, 96), np.float32), []
    for frame, left in enumerate(lefts):
        other = 66 - frame % 60 if frame % 120 < 60 else 6 + frame % 60
        data[frame, :, 36:62, other : other + 26], data[frame, :, 40:58, other + 4 : other + 22] = 0.8, 0
        truth.append(f"{frame + 1},2,{other},36,26,26,1,2,1\n")
        if left is not None:
            data[frame, :, 3:29, left : left + 26] = 0.8
            truth.append(f"{frame + 1},1,{left},3,26,26,1,1,1\n")
    Path("truth.txt").write_text("".join(truth))
    return write_h5(Path("walk.h5"), data)


def test_ids_last_through_a_pause_and_score_in_motmetrics(cli, weights):
    walk = write_walk(pause_frames=40)
    assert (
        cli(
            "predict", walk, "--model", weights, "--track", "--boxes", "out.txt", "--video", "a.mp4", "--conf", 0.5
        ).status
        == 0
    )
    truth, found = (motmetrics.io.loadtxt(name) for name in ("truth.txt", "out.txt"))
    matches = motmetrics.utils.compare_to_groundtruth(truth, found, "euc", ["X", "Y"], distth=6)
    scores = motmetrics.metrics.create().compute(matches, metrics=["idf1", "num_switches"])
    assert scores["idf1"][0] > 0.9 and scores["num_switches"][0] == 0


@pytest.mark.parametrize(("buffer_s", "ids"), [(2.5, 1), (1.5, 2)])
def test_the_buffer_is_in_seconds(cli, weights, buffer_s, ids):
    walk, options = write_walk(pause_frames=40), {"conf": 0.5, "track": True, "track_buffer": buffer_s}
    model = EventYOLO(weights)
    model.annotate(walk, boxes="out.npy", **options)
    boxes = read_boxes(Path("out.npy"))
    assert len(set(boxes.track_id[boxes.xywh[:, 1] < 20])) == ids and boxes.track_id.min() == 1
    results = list(model.predict([walk, walk], **options))
    assert [key for each in results for key in each.boxes.id.tolist()] == 2 * boxes.track_id.tolist()
    assert results[0].plot().shape == (64, 96, 3)


def test_a_duplicate_starts_no_track_and_a_track_prefers_its_own_class():
    tracker, square, beside = EventTracker(conf=0.25, buffer_s=1), [10, 10, 40, 40], [13, 10, 40, 40]
    for t in range(1, 5):
        assert tracker.follow(t, Boxes.of(t, [square, beside], [0, 1], [0.9, 0.8])).track_id.tolist() == [1]
    found = tracker.follow(5, Boxes.of(5, [[-3, 10, 40, 40], [24, 10, 40, 40]], [1, 0], 0.9))
    assert found[found.track_id == 1].class_id.tolist() == [0]


def test_a_streets_shapes_show_in_their_boxes_and_rest_unseen():
    street = Street((128, 96), 10_000_000, seed=3, shakes=0)
    times, empty = range(100_000, 10_000_000, 100_000), street.picture(-1).astype(int)
    resting = 0
    for t in times:
        boxes, change = street.boxes(t), street.picture(t) != street.picture(t - 50_000)
        if len(boxes) == 1 and street.is_resting(boxes, 50_000).all() and not change.any():
            rows, columns = np.nonzero(abs(street.picture(t) - empty) > 15)
            assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx(
                boxes.xyxy[0], abs=2.1
            )
            resting += 1
    assert resting > 5

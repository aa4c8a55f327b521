"""Seeded properties of augmentation, scoring and simulation."""

import random

import numpy as np
import pytest

from evyolo import Events
from evyolo.demo import simulate_data_set
from evyolo.simulate.camera import Camera
from evyolo.simulate.scene import Scene
from evyolo.yolo.augment import Augment


def extent(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("seed", range(30))
def test_an_augmented_box_still_frames_its_object_on_zeros(seed):
    random.seed(seed)
    left, top = random.randrange(20, 60), random.randrange(15, 30)
    data = np.zeros((6, 70, 100), np.uint8)
    data[:, top : top + 24, left : left + 20] = 100
    augment = Augment(flipud=0.5, scale=0.5, translate=0.2, gain=1)
    moved, corners, shown = augment(data, np.array([[left, top, left + 20, top + 24.0]]), (128, 96))
    assert shown.all() and np.median(moved) == 0
    assert corners[0] == pytest.approx(extent(moved[5] >= 50), abs=0.6)


def test_swapping_polarity_exchanges_off_and_on_within_each_time_bin():
    data = np.arange(4, dtype=np.uint8)[:, None, None] * np.ones((4, 64, 64), np.uint8)
    swapped, _, _ = Augment(0, 0, 0, 0, polarity_swap=1, gain=1)(data, np.zeros((0, 4)), (64, 64))
    assert swapped[:, 9, 9].tolist() == [1, 0, 3, 2]


def test_a_pixel_fires_once_for_each_threshold_that_it_crosses():
    pictures = [(t, np.array([[grey, 90]], np.uint8)) for t, grey in [(0, 40), (1000, 190), (2000, 90)]]
    rise, fall = Camera(threshold=0.2, mismatch=0, noise_hz=0).watch(pictures)
    # log(200 / 50) is 6.93 thresholds, and from the sixth down to log(100 / 50) is 2.53.
    assert rise.t.tolist() == pytest.approx(1000 * np.arange(1, 7) / 6.93, abs=1.5)
    assert (rise.p.tolist(), fall.p.tolist(), rise.x.max()) == ([1] * 6, [0] * 2, 0)


def test_a_still_scene_gives_noise_at_the_stated_rate():
    still = [(t, np.full((100, 100), 128, np.uint8)) for t in range(0, 1_000_001, 100_000)]
    events = Events.concatenate(list(Camera(noise_hz=2).watch(still)))
    assert len(events) == pytest.approx(20_000, rel=0.03) and (np.diff(events.t) >= 0).all()


@pytest.mark.parametrize("seed", range(9))
def test_a_scenes_box_is_the_extent_of_its_shape(seed):
    scene, t = Scene((192, 128), [seed % 3], seed), seed * 700_000
    picture = scene.picture(t).astype(int)
    assert scene.boxes(t).xyxy[0] == pytest.approx(extent((picture < 70) | (picture > 145)), abs=2)


def test_simulated_scenes_form_a_data_set(cli, tmp_path):
    simulate_data_set(tmp_path, {"train": (1, 200_000)})
    assert cli("info", "train/scene000.h5", "--json").json()["frames"] == 4
    assert cli("info", "train/scene000_bbox.npy", "--json").json()["boxes_by_class"] == {"0": 4, "1": 4, "2": 4}

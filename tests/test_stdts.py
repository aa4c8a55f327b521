"""Adaptive segments, density downscaling, cluster denoising and the two-kernel surface."""

import encoders
import numpy as np
import pytest
from encoders import EVENT
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.cluster import DBSCAN

import evyolo
from evyolo.filters import Filters


def blobs(seed, count=600, size=(40, 30), span_us=50_000):
    """Clumps in space and time, among noise."""
    random = np.random.default_rng(seed)
    extent = np.array([span_us, *size])
    centres = random.random((12, 3))[random.integers(12, size=count)]
    points = np.where(random.random((count, 1)) < 0.3, random.random((count, 3)), random.normal(centres, 0.04))
    t, x, y = (points.clip(0, 0.999) * extent).astype(int)[np.argsort(points[:, 0])].T
    return evyolo.read({"t": t, "x": x, "y": y, "p": random.integers(2, size=count)}, sensor=size)


def rows(events):
    return list(zip(*(column.tolist() for column in events.columns), strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_the_densest_share_is_that_of_a_gaussian_kernel_estimate(seed):
    events, share, sigma = blobs(seed), [0.333, 0.1, 0.8][seed % 3], [1.5, 0.7, 3, 6][seed % 4]
    places = np.column_stack([events.x, events.y])
    density = dict(zip(map(tuple, places.tolist()), norm.pdf(cdist(places, places), scale=sigma).sum(1), strict=True))
    kept = Filters(densest=share, density_px=sigma)(events, 50_000)
    expected = sorted(density[x, y] for _, x, y, _ in rows(events))[-round(share * len(events)) :]
    assert sorted(density[x, y] for _, x, y, _ in rows(kept)) == pytest.approx(expected, rel=1e-4)
    assert set(rows(kept)) <= set(rows(events)) and (np.diff(kept.t) >= 0).all()


@pytest.mark.parametrize("seed", range(40))
def test_cluster_denoising_is_dbscan_with_a_size_limit(seed):
    random, events = np.random.default_rng(seed), blobs(seed)
    radius_px, radius_us = random.uniform(0.8, 3.5), int(random.integers(1500, 6000))
    samples, size = int(random.integers(1, 8)), int(random.integers(1, 25))
    points = np.column_stack([events.x / radius_px, events.y / radius_px, events.t / radius_us])
    labels = DBSCAN(eps=1 + 1e-12, min_samples=samples).fit_predict(points)
    keep = (labels >= 0) & (np.bincount(labels + 1)[labels + 1] >= size)
    filters = Filters(cluster_px=radius_px, cluster_us=radius_us, cluster_samples=samples, cluster_size=size)
    assert rows(filters(events, 50_000)) == rows(events[keep])


def test_a_hot_pixel_does_not_make_clustering_quadratic():
    count = 2_000_000
    events = evyolo.read(
        {"t": np.arange(count) // 100, "x": np.full(count, 3), "y": np.full(count, 2), "p": np.ones(count)}
    )
    assert len(Filters(cluster_px=2)(events, 20_000)) == count


def test_the_two_kernel_surface_follows_its_formula():
    events, expected = blobs(0), np.zeros((2, 30, 40))
    fast, slow = 50_000 / 16, 50_000 / 4
    for t, x, y, p in rows(events):
        expected[p, y, x] += np.exp((t - 50_000) / fast) / fast - np.exp((t - 50_000) / slow) / slow
    (frame,) = evyolo.frames(events, representation="two_kernel_surface", max_count=4)
    found = frame.data[1::2].astype(int) - frame.data[0::2]
    assert (
        abs(found - (expected * 50_000 / 4).clip(-1, 1) * 255).max() <= 0.51 and found.min() < -100 < 100 < found.max()
    )


def test_steady_firing_gives_a_surface_near_zero_and_a_burst_does_not():
    steady, burst = [(t, 0, 0, 1) for t in range(250, 50_000, 500)], [(t, 1, 0, 1) for t in range(49_000, 50_000, 10)]
    (frame,) = evyolo.frames(
        np.array(sorted(steady + burst), EVENT), representation="two_kernel_surface", max_count=100
    )
    assert frame.data[:, 0, 0].max() <= 5 and frame.data[3, 0, 1] == 255


def test_adaptive_segments_return_to_their_duration_after_the_rate_changes():
    t = np.concatenate([np.arange(0, 1_000_000, 100), np.arange(1_000_000, 2_000_000, 10), [3_000_000]])
    events = {"t": t, "x": t // 10 % 37, "y": t // 10 % 29, "p": t % 2}
    frames = list(evyolo.frames(events, window_ms=20, adaptive=True, max_count=255))
    starts, ends = np.array([(frame.start_us, frame.t) for frame in frames]).T
    durations = ends - starts
    assert (starts[0], ends[-1]) == (0, 3_000_001) and (starts[1:] == ends[:-1]).all()
    assert durations[starts >= 1_000_000][0] < 12_000 and durations[starts > 2_100_000][0] == 40_000
    assert durations[(starts > 1_300_000) & (ends < 2_000_000)] == pytest.approx(20_000, rel=0.01)
    assert sum(int(frame.data.sum()) for frame in frames) == len(t)


@pytest.mark.parametrize("window", [["window_ms=30"], ["parts=6"]])
def test_the_whole_chain_survives_a_tensor_file(cli, tmp_path, window):
    (tmp_path / "a.dat").write_bytes(encoders.dat(encoders.random_events(0, 9000, (30, 20))))
    pairs = [*window, "adaptive=true", "densest=true", "cluster_px=2", "representation=two_kernel_surface"]
    assert cli("convert", "a.dat", "a.h5", *pairs).status == 0
    direct, stored = (
        list(evyolo.frames("a.dat", **dict(pair.split("=") for pair in pairs))),
        list(evyolo.frames("a.h5")),
    )
    assert [each.t for each in direct] == [each.t for each in stored] and direct[2].data.any()
    assert np.array_equal([each.data for each in direct], [each.data for each in stored])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"densest": 3}, "up to 1"),
        ({"cluster_px": 99}, "up to 16"),
        ({"adaptive": True, "window_events": 9}, "goes with"),
    ],
)
def test_mistaken_settings_are_refused(options, cause):
    with pytest.raises(evyolo.InputError, match=cause):
        evyolo.frames(blobs(0), **options)

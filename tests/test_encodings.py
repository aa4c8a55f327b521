"""Representations, windows and filters, each against a plain loop written from its definition."""

import math

import encoders
import h5py
import hdf5plugin
import numpy as np
import pytest
from encoders import EVENT, random_events
from helpers import write_h5

import evyolo
from evyolo import InputError
from evyolo.io.formats.decoder import ReadOptions
from evyolo.io.opening import open_source
from evyolo.sources import as_frames, choose_encoding
from evyolo.sources.settings import Settings

SIZE, WINDOW = (24, 16), 50_000
EVENTS = random_events(1, 9000, SIZE, 150_000)


def stacked(source=EVENTS, **options):
    return np.stack([frame.data for frame in evyolo.frames(source, **options)]).astype(int)


def metavision(method, shift, max_count=5.0, bins=1, split=True):
    """Float frames, as Metavision's documentation defines them."""
    signed = method == "diff" or not split
    out = np.zeros((3, bins * (1 if signed else 2), SIZE[1] >> shift, SIZE[0] >> shift), np.float32)
    weight = 1 / (max_count * 4**shift)
    for t, x, y, p in EVENTS.tolist():
        cell, tau = out[t // WINDOW, :, y >> shift, x >> shift], t % WINDOW
        if method.endswith("timesurface"):
            cell[2 * (tau * bins // WINDOW) + p] = tau * bins % WINDOW / WINDOW
            continue
        u = tau * bins / WINDOW - 0.5
        shares = {math.floor(u): 1 - u % 1, math.floor(u) + 1: u % 1} if method == "event_cube" else {0: 1}
        for part, share in shares.items():
            if 0 <= part < bins:
                channel = part if signed else 2 * part + p
                cell[channel] = np.clip(cell[channel] + weight * share * (2 * p - 1 if signed else 1), -1, 1)
    return out


@pytest.mark.parametrize("shift", [0, 1, 3])
@pytest.mark.parametrize(
    ("method", "options", "name"),
    [
        ("histo", {}, "histogram"),
        ("histo", {"max_count": 2.5}, "histogram"),
        ("diff", {"max_count": 2}, "difference"),
        ("event_cube", {"bins": 3}, "voxel_grid"),
        ("event_cube", {"bins": 3, "split": False, "max_count": 1}, "signed_voxel_grid"),
        ("timesurface", {}, "time_surface"),
        ("multi_channel_timesurface", {"bins": 3}, "time_surface"),
    ],
)
def test_a_metavision_tensor_and_its_events_give_the_same_frames(tmp_path, method, options, name, shift):
    attributes = {"max_incr_per_pixel": options.get("max_count", 5), "split_polarity": options.get("split", True)}
    values = metavision(method, shift, **options)
    path = write_h5(tmp_path / "a.h5", values, SIZE, events_to_tensor=method, **attributes)
    encoding = choose_encoding([open_source(path, ReadOptions())], Settings())
    from_events = stacked(encoding=encoding)
    assert encoding.representation == name
    signed = from_events[:, 1::2] - from_events[:, 0::2] if encoding.signed else from_events
    assert abs(signed - 255 * values).max() <= 0.502
    # Float32 sums of shares may round to either side of a half.
    assert (from_events != stacked(path)).mean() <= (1e-3 if method == "event_cube" else 0)


def test_metavisions_quantised_histogram_is_averaged_after_saturating(tmp_path):
    counts = np.zeros((3, 2, *SIZE[::-1]))
    np.add.at(counts, (EVENTS["t"] // WINDOW, EVENTS["p"], EVENTS["y"], EVENTS["x"]), 1)
    values = counts.clip(max=3).reshape(3, 2, 8, 2, 12, 2).mean(axis=(3, 5)).astype("f4")
    bits = {"negative_bit_length": 2, "total_bit_length": 4}
    path = write_h5(tmp_path / "a.h5", values, SIZE, events_to_tensor="histo_quantized", **bits)
    encoding = choose_encoding([open_source(path, ReadOptions())], Settings())
    assert np.array_equal(stacked(encoding=encoding), stacked(path))
    assert abs(stacked(path) - 85 * values).max() <= 0.5


def rvt_histograms():
    out = np.zeros((3, 20, *SIZE[::-1]), np.uint8)
    for index in range(3):
        window = EVENTS[EVENTS["t"] // WINDOW == index]
        part = np.minimum(9, 10 * (window["t"] - window["t"][0]) // np.ptp(window["t"]))
        np.add.at(out[index], (10 * window["p"] + part, window["y"], window["x"]), 1)
    return out.clip(max=10)


def test_an_rvt_folder_and_its_events_give_the_same_frames(cli, tmp_path):
    folder = tmp_path / "drive" / "event_representations_v2" / "stacked_histogram_dt=50_nbins=10"
    folder.mkdir(parents=True)
    with h5py.File(folder / "event_representations.h5", "w") as file:
        file.create_dataset("data", data=rvt_histograms(), **hdf5plugin.Blosc("zstd"))
    np.save(folder / "timestamps_us.npy", [99_999, 149_999, 199_999])
    assert np.array_equal(stacked("drive"), stacked(representation="stacked_histogram"))
    assert [frame.t for frame in evyolo.frames("drive")] == [99_999, 149_999, 199_999]

    (tmp_path / "drive" / "labels_v2").mkdir()
    labels = np.array([(149_999, 1, 2, 9, 9, 0)], [(name, "f8") for name in ("t", *"xywh", "class_id")])
    np.savez(tmp_path / "drive" / "labels_v2" / "labels.npz", labels=labels, objframe_idx_2_label_idx=[0])
    (tmp_path / "data.yaml").write_text("train: .\nval: drive\nnames: [car]")
    outcome = cli("train", "data.yaml", "--epochs", 1, "plots=False")
    assert outcome.status == 0 and "1 recordings, 1 labelled frames" in outcome.err


@pytest.mark.parametrize("save", [lambda data: np.save("a.npy", data), lambda data: np.savez("a.npz", frames=data)])
def test_numpy_tensors_are_frames(tmp_path, save):
    save(metavision("histo", 0))
    assert np.array_equal(stacked(next(tmp_path.iterdir()), window_ms=50), stacked())


def test_binary_frames_and_cells_of_any_size():
    expected = np.zeros((3, 4, 6, 8), int)
    channel = EVENTS["t"] % WINDOW // 25_000 * 2 + EVENTS["p"]
    expected[EVENTS["t"][::99] // WINDOW, channel[::99], EVENTS["y"][::99] // 3, EVENTS["x"][::99] // 3] = 255
    assert np.array_equal(stacked(EVENTS[::99], representation="binary", bins=2, downscale=3), expected)


def test_counts_saturate_and_never_wrap():
    crowd = np.array([(5, 0, 0, 1)] * 70_000, EVENT)
    assert [stacked(crowd, max_count=each).max() for each in (5, 300, 65_535)] == [255] * 3


def test_the_limit_on_a_frames_size_counts_the_downscale():
    options = {"sensor": (8000, 8000), "representation": "voxel_grid"}
    assert next(evyolo.frames(EVENTS, downscale=80, **options)).data.shape == (6, 100, 100)
    with pytest.raises(InputError, match="limit"):
        evyolo.frames(EVENTS, **options)


def ends_and_counts(times, **options):
    events = np.array([(t, index, 0, 1) for index, t in enumerate(times)], EVENT)
    return [(frame.t, np.flatnonzero(frame.data[1]).tolist()) for frame in evyolo.frames(events, **options)]


def test_windows_are_half_open_and_silent_ones_are_kept():
    assert ends_and_counts([0, 9999, 10_000, 30_000], window_ms=10) == [
        (10_000, [0, 1]),
        (20_000, [2]),
        (30_000, []),
        (40_000, [3]),
    ]
    assert ends_and_counts([100, 4100], window_ms=10) == [(10_000, [0, 1])]


def test_a_clock_far_from_zero_begins_at_its_first_events_window():
    assert ends_and_counts([10**15 + 23_000], window_ms=10) == [(10**15 + 30_000, [0])]


def test_a_step_shorter_than_the_window_overlaps():
    assert ends_and_counts([1000, 6000, 12_000], window_ms=10, step_ms=5) == [
        (5000, [0]),
        (10_000, [0, 1]),
        (15_000, [1, 2]),
    ]


@pytest.mark.parametrize("chunk_events", [1, 2, 100])
def test_windows_by_count_split_equal_times_and_keep_the_remainder(chunk_events):
    times, options = [1, 5, 5, 5, 5, 8, 9], {"window_events": 3, "chunk_events": chunk_events}
    assert ends_and_counts(times, **options) == [(6, [0, 1, 2]), (9, [3, 4, 5]), (10, [6])]
    assert ends_and_counts(times, step_events=2, **options) == [(6, [0, 1, 2]), (6, [2, 3, 4]), (10, [4, 5, 6])]


def test_equal_parts_cover_the_clip():
    assert ends_and_counts([100, 149, 150, 299], parts=4) == [(150, [0, 1]), (200, [2]), (250, []), (300, [3])]


def after_filter(keep):
    return stacked(EVENTS[keep], sensor=SIZE)


def test_the_refractory_filter_is_as_if_run_over_the_whole_recording():
    last, keep = {}, []
    for t, x, y, _ in EVENTS.tolist():
        keep.append(t - last.get((x, y), -math.inf) > 4000)
        last[x, y] = t
    assert 0.2 < np.mean(keep) < 0.8 and np.array_equal(stacked(refractory_us=4000), after_filter(keep))


def test_the_background_filter_is_as_if_run_over_the_whole_recording():
    last, keep = {}, []
    for t, x, y, _ in EVENTS.tolist():
        around = [last.get((x + i, y + j), -math.inf) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
        keep.append(t - max(around) < 500)
        last[x, y] = t
    assert 0.2 < np.mean(keep) < 0.8 and np.array_equal(stacked(filters={"background_us": 500}), after_filter(keep))


def test_the_region_of_interest_keeps_its_pixels_in_place():
    inside = (EVENTS["x"] >= 3) & (EVENTS["x"] < 13) & (EVENTS["y"] >= 2) & (EVENTS["y"] < 7)
    assert np.array_equal(stacked(roi=[3, 2, 10, 5]), after_filter(inside))


def test_a_hot_pixel_goes_and_an_equally_busy_edge_stays():
    pixels = [(0, 0), *[(9, y) for y in range(3, 8)]]
    events = np.array([(t, x, y, 1) for t in range(0, WINDOW, 1000) for x, y in pixels], EVENT)
    assert np.argwhere(stacked(events, hot_pixel_hz=500)[0, 1]).tolist() == [[y, 9] for y in range(3, 8)]


@pytest.mark.parametrize("seed", range(40))
def test_streaming_and_random_access_give_the_same_bytes_for_any_chunk_size(tmp_path, seed):
    random = np.random.default_rng(seed)
    windows = [{}, {"window_ms": 30, "step_ms": 7}, {"window_events": 400, "step_events": 150}, {"parts": 5}]
    windows += [{"window_ms": 30, "adaptive": True}]
    filters = {"roi": [5, 5, 90, 80], "hot_pixel_hz": 50, "refractory_us": 20_000, "background_us": 60_000}
    filters |= {"densest": 0.5, "cluster_px": 3, "cluster_size": 2}
    options = windows[seed % 5] | {key: value for key, value in filters.items() if random.random() < 0.4}
    names = [
        "histogram",
        "stacked_histogram",
        "binary",
        "difference",
        "voxel_grid",
        "signed_voxel_grid",
        "time_surface",
        "two_kernel_surface",
    ]
    options |= {"representation": names[seed % 8], "downscale": int(random.integers(1, 4))}
    events = random_events(seed)
    events["t"][100:110] -= 300
    (tmp_path / "a.dat").write_bytes(encoders.dat(events))

    expected = stacked("a.dat", **options)
    recording = evyolo.open_recording("a.dat", chunk_events=int(random.integers(1, 300)))
    frames = as_frames(recording, choose_encoding([recording], Settings.parse(options)), ReadOptions())
    order = random.permutation(len(frames))
    assert np.array_equal([frames[index].data for index in order], expected[order])
    assert np.array_equal([frame.data for frame in frames], expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window_ms": 10, "parts": 3}, "one kind of window"),
        ({"window_ms": 10, "step_ms": 20}, "step no longer"),
        ({"window_ms": 0}, "above 0"),
        ({"bins": 4}, "no time bins"),
        ({"representation": "voxels"}, "Did you mean voxel_grid"),
        ({"representation": "voxel_grid", "bins": 10**6}, "limit"),
        ({"roi": [1, 2]}, "x, y, width, height"),
    ],
)
def test_mistaken_settings_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        evyolo.frames(EVENTS, **options)

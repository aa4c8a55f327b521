"""Tensor files, through `evyolo.frames` and `evyolo info`."""

import h5py
import hdf5plugin
import numpy as np
import pytest
from helpers import BARE, blocks, write_h5

import evyolo


def stacked(path, **options):
    return np.stack([frame.data for frame in evyolo.frames(path, **options)])


@pytest.fixture
def counts():
    return np.random.default_rng(0).poisson(1.0, (6, 2, 20, 30))


@pytest.mark.parametrize("dtype", ["<f2", "<f4", "<f8", ">f4", "u1"])
def test_every_number_type_gives_the_same_bytes(tmp_path, counts, dtype):
    expected = counts.clip(max=5) * 51
    path = write_h5(tmp_path / "a.h5", (expected if dtype == "u1" else expected / 255).astype(dtype))
    assert np.array_equal(stacked(path), expected)


def test_frames_end_at_multiples_of_the_files_period(tmp_path, counts):
    path = write_h5(tmp_path / "a.h5", counts.clip(max=5) / 5, delta_t=10_000)
    assert [frame.t for frame in evyolo.frames(path)] == [10_000, 20_000, 30_000, 40_000, 50_000, 60_000]


def test_short_histograms_add_up_to_a_longer_window(tmp_path, counts):
    path = write_h5(tmp_path / "a.h5", counts.clip(max=5) / 5, delta_t=10_000)
    expected = counts.reshape(2, 3, 2, 20, 30).sum(axis=1).clip(max=5) * 51
    assert np.array_equal(stacked(path, window_ms=30), expected)
    with pytest.raises(evyolo.InputError, match=r"a\.h5.*10 ms windows.*25 ms"):
        evyolo.frames(path, window_ms=25)


def test_a_signed_channel_becomes_its_negative_and_positive_parts(tmp_path):
    path = write_h5(tmp_path / "a.h5", np.array([[[[-1, -0.2, 0, 0.4]]]]), events_to_tensor="diff")
    assert stacked(path).tolist() == [[[[255, 51, 0, 0]], [[0, 0, 0, 102]]]]


@pytest.mark.parametrize("dtype", ["f4", "u1", "u2", "i8"])
def test_raw_counts_are_scaled_to_fill_the_bytes(tmp_path, counts, dtype):
    path = write_h5(tmp_path / "a.h5", counts.clip(max=3).astype(dtype), **BARE)
    assert np.array_equal(stacked(path, window_ms=50), counts.clip(max=3) * 85)


def test_a_file_with_no_period_asks_for_one(tmp_path, counts):
    with pytest.raises(evyolo.InputError, match=r"a\.h5.*window_ms"):
        evyolo.frames(write_h5(tmp_path / "a.h5", counts, **BARE))


def test_nan_in_a_frame_is_refused(tmp_path):
    data, _ = blocks(4)
    data[2, 0, 0, 0] = np.nan
    with pytest.raises(evyolo.InputError, match=r"a\.h5: frame 2 .*nan"):
        stacked(write_h5(tmp_path / "a.h5", data))


def test_blosc_and_automatic_chunks_read(tmp_path, counts):
    expected = (counts.clip(max=5) * 51).astype("u1")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("data", data=expected, chunks=(4, 1, 7, 9), **hdf5plugin.Blosc("zstd"))
    assert np.array_equal(stacked(tmp_path / "a.h5", window_ms=50), expected)


def test_info_describes_a_downscaled_file(cli, tmp_path):
    facts = cli("info", write_h5(tmp_path / "a.h5", blocks(4)[0], sensor=(192, 128)), "--json").json()
    assert (facts["frames"], facts["frame_shape"], facts["width"], facts["duration_s"]) == (4, [2, 64, 96], 192, 0.2)


def test_unreadable_files_are_named_with_the_cause(cli, tmp_path):
    whole = write_h5(tmp_path / "a.h5", blocks(20)[0]).read_bytes()
    (tmp_path / "cut.h5").write_bytes(whole[: len(whole) // 2])
    with h5py.File(tmp_path / "flat.h5", "w") as file:
        file["data"] = np.zeros((3, 4))
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("data", (1, 2, 100_000, 100_000), "f4", chunks=True)
    assert cli("info", "cut.h5").refused("cut.h5", "cut short")
    assert cli("info", "flat.h5").refused("flat.h5", "(frames, channels, height, width)")
    assert cli("info", "huge.h5").refused("huge.h5", "limit")
    assert cli("info", "absent.h5").refused("absent.h5", "does not exist")


@pytest.mark.parametrize("seed", range(12))
def test_chunks_of_any_shape_give_the_same_frames(seed, monkeypatch):
    random = np.random.default_rng(seed)
    data = random.integers(0, 256, (23, 2, 9, 11)).astype(["u1", "<u2", ">f4"][seed % 3])
    data[:, :, 5:] *= np.arange(23)[:, None, None, None] > 10
    monkeypatch.setattr("evyolo.io.hdf5._MAX_SLAB_BYTES", int(random.integers(1, 8)) * data[0].nbytes)
    layout = {"chunks": tuple(random.integers(1, data.shape).tolist()), "shuffle": seed % 4 == 1}
    with h5py.File("a.h5", "w") as file:
        stored = file.create_dataset("data", data.shape, data.dtype, compression=["gzip", "lzf"][seed > 8], **layout)
        stored[:, :, :5], stored[11:] = data[:, :, :5], data[11:]  # some chunks are never written
    assert np.array_equal([each.data for each in evyolo.frames("a.h5", 50, full_scale=255)], data)

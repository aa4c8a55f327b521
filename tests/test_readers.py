import json
import pickle
import struct

import aedat
import encoders
import evt3
import fuzz
import h5py
import numpy as np
import pytest
from encoders import EVENT, WRITERS, random_events, raw
from helpers import SHARED, needs_real_data, python

import evyolo
from evyolo import InputError

RECORDINGS = SHARED / "recordings"


def rows(events):
    return list(zip(*(column.tolist() for column in events.columns), strict=True))


def read_bytes(tmp_path, name, data, **options):
    (tmp_path / name).write_bytes(data)
    recording = evyolo.open_recording(tmp_path / name, **options)
    return rows(recording.read()), sum(recording.dropped.values())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_returns_what_was_written_however_it_is_read(tmp_path, name, seed):
    events = random_events(seed)
    WRITERS[name](tmp_path / name, events)
    whole = evyolo.read(tmp_path / name)
    assert rows(whole) == events.tolist()
    assert [column.dtype for column in whole.columns] == ["i8", "u2", "u2", "u1"]

    recording = evyolo.open_recording(tmp_path / name, chunk_events=[1, 37, 600][seed])
    assert [row for chunk in recording.chunks() for row in rows(chunk)] == events.tolist()
    assert not recording.dropped
    for start, end in np.sort(np.random.default_rng(seed).choice(events["t"], (6, 2))).tolist():
        assert rows(recording.between(start, end)) == events[(events["t"] >= start) & (events["t"] < end)].tolist()
    assert rows(pickle.loads(pickle.dumps(recording)).between(0, 9000)) == events[events["t"] < 9000].tolist()


@pytest.mark.parametrize("name", ["structured.npy", "columns.npz", "evt3.raw"])
def test_random_access_in_the_middle_of_a_stream_disturbs_neither(tmp_path, name):
    events = random_events(0, 9000)
    WRITERS[name](tmp_path / name, events)
    recording, streamed = evyolo.open_recording(tmp_path / name, chunk_events=50, sensor=(120, 100)), []
    for chunk in recording.chunks():
        streamed += rows(chunk)
        t = 400_000 - int(chunk.t[0])
        assert rows(recording.between(t, t + 999)) == events[(events["t"] >= t) & (events["t"] < t + 999)].tolist()
    assert streamed == events.tolist()


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_gives_good_events_or_a_message(tmp_path, name):
    whole = fuzz.original(tmp_path, name)
    for seed in range(60):
        (path := tmp_path / f"{seed}_{name}").write_bytes(fuzz.damaged(whole, seed))
        fuzz.assert_good_events_or_message(path, seed)


@needs_real_data
def test_real_recordings_match_independent_decoders():
    for name, expected in json.loads((RECORDINGS / "expected.json").read_text()).items():
        events = evyolo.read(RECORDINGS / name)
        found = {"events": len(events), "span_us": events.t[-1] - events.t[0], "on": events.p.sum()}
        found |= {"sum_x": events.x.sum(), "sum_y": events.y.sum(), "width": events.width, "height": events.height}
        assert {key: found[key] for key in expected} == expected, name


@needs_real_data
def test_real_files_match_the_aedat_and_evt3_packages_event_by_event():
    packets = [each["events"] for each in aedat.Decoder(RECORDINGS / "davis346.aedat4") if "events" in each]
    assert rows(evyolo.read(RECORDINGS / "davis346.aedat4")) == np.concatenate(packets).tolist()
    ours, theirs = evyolo.read(RECORDINGS / "evt3_dense.raw"), evt3.decode_file(str(RECORDINGS / "evt3_dense.raw"))
    assert np.array_equal(ours.x, theirs.x) and np.array_equal(ours.y, theirs.y)
    assert np.ptp(theirs.timestamp.astype(int) - ours.t) == 0


@pytest.mark.parametrize(
    ("chunk", "events"),
    [
        (
            "0e000000e80300000000000002fcf2f101fe1540010740f92c00000000",
            [(1000, 10, 20, 1), (1000, 1279, 719, 0), (1300, 3, 4, 1)],
        ),
        ("0d00000005000000000000000112e3009870c9250000", [(5, 900, 7, 1), (6, 300, 7, 0), (6, 100, 7, 1)]),
        ("0c000000050000000000000003e30051018201", [(5, 10, 7, 1), (5, 11, 7, 1), (5, 15, 7, 0)]),
    ],
)
def test_chunks_from_prophesees_ecf_encoder(tmp_path, chunk, events):
    encoders.ecf_file(tmp_path / "a.hdf5", [bytes.fromhex(chunk)], 3, geometry="1280x720")
    assert rows(evyolo.read(tmp_path / "a.hdf5")) == events
    encoders.ecf_file(tmp_path / "b.hdf5", [bytes.fromhex(chunk)[:-2]], 3, geometry="1280x720")
    with pytest.raises(InputError, match=r"b\.hdf5: it is damaged at event 0"):
        evyolo.read(tmp_path / "b.hdf5")


def test_evt3_is_on_metavisions_shifted_clock(tmp_path):
    words = [0x8000 | 1571, 0x6000 | 2288, 5, 0x2000 | 7]
    assert read_bytes(tmp_path, "a.raw", raw("EVT3", words, "<u2")) == ([(6384, 7, 5, 0)], 0)


def test_evt3_invents_no_wrap_when_time_steps_back_and_sees_a_real_one(tmp_path):
    words = [0x8FFF, 0x6064, 5, 0x2001, 0x6060, 0x2002, 0x8000, 0x6003, 0x2003]
    events, counted = read_bytes(tmp_path, "a.raw", raw("EVT3", words, "<u2"))
    assert ([row[0] for row in events], counted) == ([4196, 4196, 8195], 1)


def test_evt3_events_with_no_row_or_base_or_from_a_second_camera_are_dropped(tmp_path):
    words = [0x8000, 0x2001, 5, 0x4003, 0x0805, 0x2002, 6, 0x2803]
    assert read_bytes(tmp_path, "a.raw", raw("EVT3", words, "<u2")) == ([(0, 3, 6, 1)], 4)


def test_evt2_words_before_the_first_time_are_dropped_and_its_clock_wraps(tmp_path):
    words = [1 << 28 | 5, 8 << 28 | 0xFFFFFFF, 3 << 22 | 6, 8 << 28, 1 << 22 | 7]
    assert read_bytes(tmp_path, "a.raw", raw("EVT2", words, "<u4")) == ([(3, 0, 6, 0), (65, 0, 7, 0)], 1)


def test_raw_data_that_begins_like_a_header_line_loses_nothing(tmp_path):
    body = struct.pack("<3I", 8 << 28 | 0x2025, 5 << 22 | 10, 6 << 22 | 11)
    assert body.startswith(b"% ")
    assert read_bytes(tmp_path, "a.raw", b"% system_ID 21\n" + body) == ([(5, 0, 10, 0), (6, 0, 11, 0)], 0)


def test_a_davis_event_that_begins_with_a_hash_is_no_header_line(tmp_path):
    events = np.array([(2570, 79, 39, 1), (2571, 5, 5, 0)], EVENT)
    assert encoders.davis(events)[-32:-30] == b"#\n"
    assert read_bytes(tmp_path, "a.aedat", encoders.davis(events)) == (events.tolist(), 0)


@pytest.mark.parametrize(("name", "encode"), [("a.dat", encoders.dat), ("a.aedat", encoders.aedat3)])
def test_32_bit_clocks_run_on_past_their_wrap(tmp_path, name, encode):
    events = np.array([(2**32 - 18 + step, 1, 2, 1) for step in range(27)], EVENT)
    assert read_bytes(tmp_path, name, encode(events), chunk_events=1) == (events.tolist(), 0)


@pytest.mark.parametrize("name", ["evt3.raw", "evt21.raw", "a_td.dat", "atis.bin", "v3.aedat", "lz4.aedat4"])
def test_a_cut_file_gives_its_whole_events_and_a_warning(tmp_path, name, caplog):
    events = random_events(0)
    WRITERS[name](tmp_path / name, events)
    found, counted = read_bytes(tmp_path, name, (tmp_path / name).read_bytes()[:-201])
    assert 0.8 * len(events) < len(found) < len(events) and found == events[: len(found)].tolist()
    assert counted and "unfinished event" in caplog.text


@pytest.mark.parametrize(("name", "renamed"), [("evt3.raw", "a.dat"), ("a_td.dat", "a.raw"), ("dsec.h5", "a.bin")])
def test_content_wins_over_a_wrong_extension(tmp_path, name, renamed):
    WRITERS[name](tmp_path / name, random_events(0))
    assert rows(evyolo.read((tmp_path / name).rename(tmp_path / renamed))) == random_events(0).tolist()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.raw", b"", "empty"),
        ("a.raw", bytes(range(200)), "no RAW header"),
        ("a.raw", raw("EVT4", [], "<u4"), "EVT4 is not supported"),
        ("a.raw", raw("EVT3", [], "<u2", (10**9, 10**9)), "limit"),
        ("a.raw", b"% format EVT3;width=x;height=1\n", "malformed"),
        ("a.dat", b"% Version 2\n\x0e\x08", "no pixel events"),
        ("a.dat", encoders.dat(np.array([(9_000_000, 1, 1, 1), (5, 1, 1, 1)], EVENT)), "time runs backwards"),
        ("a.aedat", b"#!AER-DAT1.0\r\n", "not supported"),
        ("a.aedat4", b"#!AER-DAT4.0\r\n\xff\xff\xff\xff", "header is cut short"),
        ("a.bin", np.random.default_rng(0).bytes(5000), "time runs backwards"),
        ("a.npy", b"\x93NUMPY\x01\x00\x10\x00{1: 2, 'a': 3}  ", "not a plain NumPy array"),
        ("a.h5", b"not hdf5", "not HDF5"),
        ("a.jpg", b"\xff\xd8", "no format"),
        ("a.csv", b"t,x,y,p\n", "holds no events"),
        ("a.csv", b"t,x,y,p\n1,2,3,1\n\n2,2,oops,1\n", "line 4"),
        ("a.csv", b"t,x,y,p\n1,2,3,1\n#DIV/0!,2,3,1\n", "line 3"),
        ("a.csv", b't,x,y,p\n"1,018",2,3,1\n', "line 2"),
        ("a.csv", b"t,x,y,p\n1,2,3,7\n", "polarities"),
        ("a.csv", b"t,x,y,p\n1,2,3,1\n99000000000,2,3,1\n", "1 hour"),
        ("a.txt", b"1 10 20 0\n2 11 21 1\n", "--columns"),
        ("a.txt", b"t x y p\n0.5 1 2 1\n0.75 3 1 0\n", "--time-unit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named_with_the_cause(cli, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    assert cli("info", name).refused(name, cause)


def test_a_header_that_claims_a_huge_count_is_refused(cli, tmp_path):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("events", (10**13,), EVENT, chunks=(1000,))
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<i8", "fortran_order": False, "shape": (10**13, 4)})
    assert cli("info", "a.h5").refused("a.h5", "claims")
    assert cli("info", "a.npy").refused("a.npy", "claims")


def test_a_header_alone_gives_no_frames_and_a_message(tmp_path, caplog):
    (tmp_path / "a.raw").write_bytes(raw("EVT3", [], "<u2"))
    assert list(evyolo.frames(tmp_path / "a.raw")) == [] and "a.raw holds no events" in caplog.text


def test_stray_coordinates_are_dropped_and_counted(cli, tmp_path):
    events = random_events(0)
    events["y"][5], events["x"][9], events["x"][11] = 33_014, -1, 65_536 + 3
    encoders.etram(tmp_path / "a.h5", events)
    facts = cli("info", "a.h5", "--json").json()
    assert (facts["events"], facts["dropped"]) == (len(events) - 3, {"events outside the sensor dropped": 3})


def test_the_sensor_comes_from_the_file_then_the_option_then_the_events(tmp_path, caplog):
    for name in ("a_td.dat", "atis.bin"):
        WRITERS[name](tmp_path / name, random_events(0))
    assert evyolo.read("a_td.dat", sensor=(640, 480)).width == 120
    assert evyolo.read("atis.bin", sensor="640x480").width == 640 and not caplog.text
    assert evyolo.read("atis.bin").height == 100 and "inferred that the sensor is 120×100" in caplog.text


@pytest.mark.parametrize(
    "dtype",
    [
        [("x", "<i2"), ("y", "<i2"), ("t", "<i8"), ("p", "?")],
        np.dtype({"names": list("xypt"), "formats": ["<u2", "<u2", "<i2", "<i8"], "offsets": [0, 2, 4, 8]}),
    ],
    ids=["tonic", "metavision"],
)
def test_arrays_in_memory_are_read_and_left_unchanged(dtype):
    events, array = random_events(0), np.zeros(len(random_events(0)), dtype)
    for name in "txyp":
        array[name] = events[name]
    assert rows(evyolo.read(array)) == events.tolist()
    array["t"][50] = array["t"][49] - 1
    before = array.copy()
    assert (np.diff(evyolo.read(array).t) >= 0).all() and np.array_equal(array, before)


@pytest.mark.parametrize(("per_us", "offset"), [(1e-6, 0), (1e-3, 0), (1e-6, 1.7e15), (1000, 1.7e15)])
def test_the_time_unit_is_inferred_where_one_reading_is_left(tmp_path, per_us, offset):
    events = random_events(0)
    events["t"] += int(offset)
    np.save("a.npy", np.column_stack([events["x"], events["y"], events["p"], events["t"] * per_us]))
    assert rows(evyolo.read("a.npy")) == events.tolist()


def test_options_settle_what_the_data_leaves_open(tmp_path):
    (tmp_path / "a.txt").write_text("1 10 20 0\n2 11 21 1\n")
    assert rows(evyolo.read("a.txt", columns="t,y,x,p", time_unit="ms")) == [(1000, 20, 10, 0), (2000, 21, 11, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy recording, 2 events\r\n\r\nTime (ms);X;Y;Polarity\r\n0,5;3;4;1\r\n;;;\r\n1,25;5;6;-1\r\n",
        "# t_ms x y p\n  0.5   3  4 1\n# a note\n 1.25   5  6 0  ",
        ',"x","y","p","t_us"\n0,"3","4",True,500\n1,"5","6",False,1250\n\n',
        "t\tx\ty\tp\t\n500\t3\t4\t1\t\n1250\t5\t6\t0\t\n",
        "t,,x,y,note,p\n500,,3,4,first,1\n1250,,5,6,,0\n",
        "t, x, y, p\n500, 3, 4, 1\n1250, 5, 6, 0\n",
    ],
)
def test_text_as_people_save_it_reads_as_clean_text(tmp_path, text):
    assert read_bytes(tmp_path, "A.CSV", text.encode()) == ([(500, 3, 4, 1), (1250, 5, 6, 0)], 0)


@pytest.mark.parametrize("style", ["%.18e", "%.6f", "%12.9f", "%r"])
def test_numbers_in_text_equal_pythons_reading_of_them(tmp_path, style):
    events = random_events(0)
    lines = [" ".join(style % float(each) for each in (t / 1e6 + 3, x, y, 2 * p - 1)) for t, x, y, p in events.tolist()]
    events["t"] += 3_000_000
    assert read_bytes(tmp_path, "a.txt", "\n".join(lines).encode()) == (events.tolist(), 0)


def test_lines_may_end_in_a_bare_carriage_return(tmp_path):
    events = random_events(0)
    text = "t,x,y,p\r" + "\r".join(",".join(map(str, row)) for row in events.tolist())
    assert read_bytes(tmp_path, "a.csv", text.encode(), chunk_events=50) == (events.tolist(), 0)


def test_reading_and_converting_import_no_torch(tmp_path):
    WRITERS["evt3.raw"](tmp_path / "a.raw", random_events(0))
    code = """import sys; from evyolo.cli import main
assert [main(each.split()) for each in ("info a.raw", "convert a.raw a.h5", "convert a.raw a.mp4")] == [0, 0, 0]
print("torch" in sys.modules)"""
    assert python(code).split()[-1] == "False"


@needs_real_data
def test_real_tables_read_as_numpy_and_h5py_read_them():
    pedro, sign, eye = (next(SHARED.glob(each)) for each in ("pedro/numpy/val/*", "signs/val/*/*", "eyes/val/*.h5"))
    assert np.array_equal(np.column_stack(evyolo.read(pedro).columns), np.load(pedro))
    assert np.array_equal(evyolo.read(sign).columns, [np.load(sign)[name] for name in "txyp"])
    with h5py.File(eye) as file:
        assert rows(evyolo.read(eye)) == file["events"][:].tolist()

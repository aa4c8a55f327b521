"""Packets, replays and cameras."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import av
import encoders
import numpy as np
import pytest
from clips import performance, save
from helpers import start

import evyolo
from evyolo import EventYOLO, InputError
from evyolo.inference import detector
from evyolo.io.formats.decoder import ReadOptions
from evyolo.io.labels import read_boxes
from evyolo.sources import choose_encoding
from evyolo.sources.live import Live
from evyolo.sources.packets import Cutter
from evyolo.sources.settings import Settings


def packets_of(events, seed, most=60):
    return np.split(events, np.sort(np.random.default_rng(seed).integers(0, len(events), most)))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "options",
    [
        {"window_ms": 20, "memory_ms": 60},
        {"window_ms": 30, "step_ms": 7, "refractory_us": 9000, "representation": "time_surface"},
        {"window_events": 150},
        {"window_events": 200, "step_events": 37, "background_us": 20_000},
    ],
)
def test_packets_of_any_size_give_the_files_frames(options, seed):
    events = encoders.random_events(seed, span_us=[300, 400_000][seed > 0])
    events["t"] += seed % 2 * 5_012_345
    encoding = choose_encoding([evyolo.open_recording(events)], Settings.parse(options))
    cutter = Cutter("test", encoding, ReadOptions(), None)
    windows = [each for packet in packets_of(events, seed, 4**seed) for each in cutter.push(packet)] + cutter.finish()
    found, expected = list(Live("test", encoding, windows).inputs()), list(evyolo.frames(events, **options))
    assert [(frame.start_us, frame.t) for frame, _ in found] == [(frame.start_us, frame.t) for frame in expected]
    assert np.array_equal([data for _, data in found], [frame.data for frame in expected])


@pytest.mark.parametrize("options", [{}, {"track": True}])
def test_a_stream_gives_the_files_boxes_as_each_window_closes(weights, events, options):
    model, found = EventYOLO(weights), []
    stream = model.stream(**options)
    for packet in packets_of(events, 0):
        reused = packet.copy()
        found += stream.push(reused)
        reused["x"] = 0
        assert not len(packet) or len(found) == packet["t"][-1] // 50_000
    expected = list(model.predict(events, **options))
    for results in (found + stream.finish(), list(model.predict(iter(packets_of(events, 1)), **options))):
        assert [each.t for each in results] == [each.t for each in expected]
        assert all(np.allclose(a.boxes.data, b.boxes.data, atol=0.05) for a, b in zip(results, expected, strict=True))
    assert sum(len(each.boxes) for each in expected) > 2


def test_the_clock_closes_silent_windows(weights, events):
    stream = EventYOLO(weights).stream()
    assert stream.push(events[:100]) == stream.push(events[:0], now_us=49_999) == []
    assert [each.t for each in stream.push(None, now_us=150_000)] == [50_000, 100_000, 150_000]


def test_a_classifiers_stream_gives_the_files_windows(classifier):
    model, (events, _) = EventYOLO(classifier), performance(["left", "down", "right"])
    expected, found = (list(model.predict(each)) for each in (events, iter(packets_of(events, 0))))
    assert [each.t for each in found] == [each.t for each in expected]
    assert np.allclose([each.probs.data for each in found], [each.probs.data for each in expected], atol=1e-3)


def test_a_packet_out_of_order_is_refused_and_the_stream_goes_on(weights, events):
    stream, (first, second, third) = EventYOLO(weights).stream(), np.array_split(events, 3)
    results = stream.push(first) + stream.push(second)
    with pytest.raises(InputError, match="out of order"):
        stream.push(first)
    assert len(results + stream.push(third) + stream.finish()) == 40


def test_a_larger_sensor_must_be_named(weights, events):
    wide = {name: events[name] * (2 if name in "xy" else 1) for name in "txyp"}
    with pytest.raises(InputError, match="sensor="):
        EventYOLO(weights).stream().push(wide)
    named, carried = EventYOLO(weights).stream(sensor=(192, 128)), EventYOLO(weights).stream()
    assert (
        named.push(wide)[0].orig_shape == carried.push(evyolo.read(wide, sensor=(192, 128)))[0].orig_shape == (128, 192)
    )


@pytest.mark.parametrize("kind", ["events", "tensors"])
def test_a_replay_takes_its_true_time_and_prints_a_line_a_window(cli, weights, events, recording, kind):
    source, started = save(Path("a.npz"), events) if kind == "events" else recording, time.perf_counter()
    done = cli("predict", source, "--model", weights, "--realtime", "--jsonl", "--boxes", "a.npy")
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert time.perf_counter() - started > 2 and len(lines) + lines[-1]["skipped"] == 40 and "delay" in done.err
    expected, written = EventYOLO(weights).boxes(source), read_boxes(Path("a.npy"))
    expected = expected[np.isin(expected.t, [line["t"] for line in lines])]
    printed = [[box[key] for key in "xywh"] for line in lines for box in line["boxes"]]
    assert np.allclose(printed, expected.xywh, atol=0.1) and np.allclose(written.xywh, expected.xywh, atol=0.1)


def test_a_slow_network_skips_to_the_newest_window(cli, weights, events, monkeypatch):
    decode = detector.decode
    monkeypatch.setattr(detector, "decode", lambda *arguments: time.sleep(0.2) or decode(*arguments))
    outputs = ("--boxes", "a.txt", "--video", "a.mp4", "--json")
    summary = cli("predict", save(Path("a.npz"), events), "--model", weights, "--realtime", *outputs).json()
    assert summary["frames"] + summary["skipped"] == 40 and summary["frames"] <= 12
    assert np.loadtxt("a.txt", delimiter=",")[-1, 0] == 40
    with av.open("a.mp4") as video:
        assert video.streams.video[0].frames >= 37


def test_a_slow_reader_of_packets_gets_the_newest_window(weights, events):
    results = EventYOLO(weights).predict(iter(packets_of(events, 0)), realtime=True)
    seen = [time.sleep(0.3) or result for result in results]
    assert len(seen) + seen[-1].skipped == 40 and len(seen) < 10 and seen[-1].t == 2_000_000


def test_a_classifier_replays_into_a_timeline(cli, classifier):
    source = save(Path("a.npz"), performance(["left", "down"])[0])
    options = ("--realtime", "--json", "--timeline", "a.csv", "--video", "a.mp4", "--conf", 0.6)
    timeline = cli("predict", source, "--model", classifier, *options).json()["results"][0]["timeline"]
    assert timeline[-1]["label"] == "down" and "down" in Path("a.csv").read_text() and Path("a.mp4").exists()


def fake_metavision(events):
    class EventsIterator:
        def __init__(self, input_path, delta_t):
            self.delta_t, self.now = delta_t, 0

        def get_size(self):
            return 64, 96

        def get_current_time(self):
            return self.now

        def __iter__(self):
            for self.now in range(self.delta_t, 500_001, self.delta_t):  # noqa: B020
                time.sleep(self.delta_t / 1e6)
                yield events[slice(*events["t"].searchsorted([self.now - self.delta_t, self.now]))]

    return {"metavision_core": None, "metavision_core.event_io": SimpleNamespace(EventsIterator=EventsIterator)}


def fake_neuromorphic_drivers(events):
    rows = events.astype([("t", "<u8"), ("x", "<u2"), ("y", "<u2"), ("on", "?")])

    class Device:
        __enter__ = __exit__ = lambda *_: None

        def properties(self):
            return SimpleNamespace(width=96, height=64)

        def __iter__(self):
            yield SimpleNamespace(ring=None), None
            for now in range(10_000, 500_001, 10_000):
                time.sleep(0.01)
                found = rows[(now - 10_000 <= rows["t"]) & (rows["t"] < now)]
                packet = SimpleNamespace(polarity_events=found, polarity_events_overflow_indices=None)
                yield SimpleNamespace(ring=SimpleNamespace(current_t=now)), packet
            raise RuntimeError("transfer disconnected")

    return {"neuromorphic_drivers": SimpleNamespace(open=lambda iterator_timeout, serial: Device())}


@pytest.mark.parametrize("fake", [fake_metavision, fake_neuromorphic_drivers])
def test_a_camera_that_unplugs_leaves_its_outputs_whole(cli, weights, events, monkeypatch, fake):
    modules = fake(events)
    monkeypatch.setattr("evyolo.io.cameras.find_spec", modules.__contains__)
    monkeypatch.setattr("evyolo.io.cameras.import_module", modules.get)
    assert cli("predict", "camera", "--model", weights, "--boxes", "a.npy", "--video", "a.mp4").refused(
        "unplugged", "a.npy"
    )
    found, expected = read_boxes(Path("a.npy")), EventYOLO(weights).boxes(events)
    assert found.t[-1] == 500_000 and np.allclose(found.xywh, expected[np.isin(expected.t, found.t)].xywh, atol=0.1)
    with av.open("a.mp4") as video:
        assert 5 <= len(list(video.decode())) <= 10


def test_a_camera_needs_a_driver(cli, weights, monkeypatch):
    monkeypatch.setattr("evyolo.io.cameras.find_spec", lambda _: None)
    assert cli("predict", "camera", "--model", weights).refused("evyolo[camera]", "Metavision")


@pytest.fixture
def long_recording(events):
    parts = [events.copy() for _ in range(15)]
    for index, part in enumerate(parts):
        part["t"] += index * 2_000_000
    return save(Path("long.npz"), np.concatenate(parts))


@pytest.mark.parametrize(("how", "status", "words"), [("pipe", 2, "closed its pipe"), ("interrupt", 0, "wrote")])
def test_a_run_that_is_ended_early_closes_its_outputs(weights, long_recording, how, status, words):
    options = ("--realtime", "--jsonl", "--boxes", "a.npy", "--video", "a.mp4")
    process = start("predict", long_recording, "--model", weights, *options)
    lines = [json.loads(process.stdout.readline()) for _ in range(3)]
    process.stdout.close() if how == "pipe" else process.send_signal(signal.SIGINT)
    message = process.stderr.read()
    assert process.wait() == status and words in message and "Exception" not in message, message
    assert lines[-1]["t"] <= read_boxes(Path("a.npy")).t[-1] < 20_000_000
    with av.open("a.mp4") as video:
        assert len(list(video.decode())) >= 3


def test_show_needs_a_display(cli, weights, recording, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert sys.platform != "linux" or cli("predict", recording, "--model", weights, "--show").refused("--show needs")


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")
def test_show_draws_events_and_boxes_in_a_window(weights, long_recording, tmp_path):
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x600x24", "-fbdir", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            environment = os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
            options = ("--model", weights, "--show", "--realtime", "--jsonl")
            process, colours = start("predict", long_recording, *options, env=environment), set()
            for _ in range(10):
                assert process.stdout.readline(), process.stderr.read()
                colours |= {*np.unique(np.fromfile("Xvfb_screen0", np.uint8)[-800 * 600 * 4 :].view("<u4") & 0xFFFFFF)}
            process.terminate()
            assert process.communicate() and process.returncode == 0
        finally:
            server.terminate()
    assert {0x1E2534, 0xFFC83C} <= colours  # the background, and the first class's box

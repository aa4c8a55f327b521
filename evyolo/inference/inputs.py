"""From what a user names (files, folders, arrays, packets, a camera) to what a model runs on."""

import os
import time
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from evyolo.errors import InputError
from evyolo.events import Events, Size
from evyolo.inference.classifier import Classifier
from evyolo.inference.detector import Detector
from evyolo.io.cameras import Packets, camera_serial, open_camera
from evyolo.io.formats.decoder import ReadOptions
from evyolo.io.opening import find_recordings, open_source
from evyolo.io.recording import Recording
from evyolo.sources import as_frames
from evyolo.sources.base import Frames, Inputs
from evyolo.sources.event_frames import EventFrames
from evyolo.sources.live import Arrivals, Live, RealTime
from evyolo.sources.packets import Cutter, can_cut, sensor_of
from evyolo.sources.replay import replay_events, replay_frames

_PATHS, _ARRAYS = (str, os.PathLike), (Events, np.ndarray, Mapping)
STREAM = "the stream"


@dataclass(frozen=True)
class Run:
    """A model with one call's options."""

    runner: Detector | Classifier
    options: Any  # its `Thresholds` or `Sliding`
    reading: ReadOptions

    def open(self, source: Any, realtime: bool) -> list[Inputs]:
        if isinstance(source, Iterable) and not isinstance(source, (*_PATHS, *_ARRAYS, list, tuple)):
            firsts = list(islice(source := iter(source), 1))
            if firsts and not isinstance(firsts[0], _PATHS):
                return [self._packets(chain(firsts, source), sensor_of(firsts[0]), realtime)]
            source = [*firsts, *source]
        if not (sources := source if isinstance(source, list | tuple) else [source]):
            raise InputError("there is nothing to predict on: the source is empty.")
        if serials := [serial for serial in map(camera_serial, sources) if serial is not None]:
            if len(sources) > 1:
                raise InputError("a camera must be the only source.")
            return [self._camera(serials[0])]
        files = self._files(sources)
        return [*map(self._replay, files)] if realtime else [*files]

    def cutter(self, name: str, sensor: Size | None) -> Cutter:
        """Loads the network and the compiled loops first, which would otherwise delay the first window."""
        runner, reading = self.runner, replace(self.reading, sensor=sensor or self.reading.sensor)
        clips = runner.windows(self.options) if isinstance(runner, Classifier) else None
        trial, cutter = (Cutter(name, runner.card.encoding, reading, clips) for _ in range(2))
        zeros = np.zeros(2, np.uint8)
        self._warm_up(
            Live(name, trial.encoding, trial.push(Events(np.arange(2), zeros, zeros, zeros, 1, 1)) + trial.finish())
        )
        return cutter

    def _warm_up(self, trial: Live) -> None:
        runner, options = self.runner, self.options
        deque(runner(trial, options) if isinstance(runner, Detector) else runner([trial], options), maxlen=0)

    def _files(self, sources: Iterable[Any]) -> list[Frames]:
        found = [
            one for each in sources for one in (find_recordings(Path(each)) if isinstance(each, _PATHS) else [each])
        ]
        opened, said = [open_source(each, self.reading) for each in found], set[str]()
        for each in opened:
            if isinstance(each, Recording):
                each.said = said
        return [as_frames(each, self.runner.card.encoding, self.reading) for each in opened]

    def _packets(self, packets: Iterable[Any], sensor: Size | None, realtime: bool) -> Live:
        cutter = self.cutter(STREAM, sensor)
        arrivals = _arrivals(((packet, None) for packet in packets), cutter)
        if realtime:
            return RealTime(STREAM, cutter.encoding, arrivals)
        return Live(STREAM, cutter.encoding, (closed for windows, _ in arrivals for closed in windows))

    def _camera(self, serial: str) -> RealTime:
        self.cutter("camera", None)  # a camera starts sending as it opens, so the slow part comes before
        camera = open_camera(serial)
        cutter = self.cutter("camera", camera.sensor)
        return RealTime(cutter.name, cutter.encoding, _arrivals(camera.packets, cutter))

    def _replay(self, frames: Frames) -> RealTime:
        runner, name, encoding = self.runner, str(frames.path), frames.encoding
        if not len(frames):
            raise InputError(f"{name} holds no events, so there is nothing to play. Leave it out.")
        is_detector = isinstance(runner, Detector)
        if isinstance(frames, EventFrames) and (can_cut(encoding) or not is_detector):
            cutter = self.cutter(name, frames.recording.sensor)
            return RealTime(name, encoding, replay_events(frames.recording, cutter, encoding.period_us * is_detector))
        made = iter(runner.inputs(frames, self.options) if isinstance(runner, Classifier) else frames)
        firsts = list(islice(made, 1))
        self._warm_up(Live(name, encoding, [lambda: firsts[0]] * len(firsts)))
        return RealTime(name, encoding, replay_frames(chain(firsts, made), encoding))


def _arrivals(packets: Packets, cutter: Cutter) -> Arrivals:
    with closing(packets):
        try:
            for events, now_us in packets:
                arrived_at = time.perf_counter()
                yield cutter.push(events, now_us), arrived_at
        finally:
            last = cutter.finish()  # which also reports what was dropped
    yield last, time.perf_counter()

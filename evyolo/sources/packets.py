"""Packets of events in, closed windows out."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evyolo.encoding import Encoding, Frame
from evyolo.errors import InputError, blame, log
from evyolo.events import Events, Size
from evyolo.io.cleaning import BEFORE_ALL_US, MAX_SILENCE_US, clean
from evyolo.io.formats.columns import Layout, split_columns
from evyolo.io.formats.decoder import ReadOptions
from evyolo.io.opening import table_of
from evyolo.sources import slicing
from evyolo.sources.clips import ClipEncoding, EventClip
from evyolo.sources.event_frames import require_for_events
from evyolo.windows import Window

Closed = Callable[[], Frame]  # a window is encoded only if it is needed
_MAX_LATE_US = 1000  # a camera's readout is late by microseconds


class ClipWindows(NamedTuple):
    encoding: ClipEncoding
    window_us: int
    step_us: int


def can_cut(encoding: Encoding) -> bool:
    return bool(encoding.period_us or encoding.window_events)


class Cutter:
    """Checks and copies each packet, so its sender may use the array again. With `clips`, it cuts for a classifier."""

    def __init__(self, name: str, encoding: Encoding, reading: ReadOptions, clips: ClipWindows | None) -> None:
        require_for_events(encoding, name)
        self.name, self.encoding = name, encoding.for_sensor(reading.sensor or encoding.sensor)
        self._reading, self._clips, self._slicer = reading, clips, _slicer(self.encoding, clips)
        self._layout: Layout | None = None
        self._now_us, self._dropped = BEFORE_ALL_US, Counter[str]()

    def push(self, packet: Any, now_us: int | None = None) -> list[Closed]:
        """`now_us` says that no later packet holds an event before that time."""
        with blame(self.name):
            if now_us is not None and now_us - self._now_us > MAX_SILENCE_US and self._now_us != BEFORE_ALL_US:
                raise InputError(
                    f"now_us is {now_us:,}, over an hour after {self._now_us:,} µs. Use the events' clock."
                )
            if (events := self._checked(packet)) is not None:
                self._slicer.add(events)
                self._now_us = int(events.t[-1])
        self._now_us = self._now_us if now_us is None else max(self._now_us, int(now_us))
        return [] if self._now_us == BEFORE_ALL_US else self._lazy(self._slicer.closed(self._now_us))

    def finish(self) -> list[Closed]:
        for what, count in (+self._dropped).items():
            log.warning(f"{self.name}: {count} {what}.")
        return self._lazy(self._slicer.rest())

    def _checked(self, packet: Any) -> Events | None:
        if packet is None or not len(packet) or not any(map(len, (columns := _columns(packet)).values())):
            return None
        is_events = isinstance(packet, Events)
        self._layout = self._layout or Layout(columns, self._reading, "us" if is_events else None)
        if not {*self._layout.keys} <= columns.keys():
            raise InputError(f"a packet has the columns {list(columns)}, where the first had {self._layout.keys}.")
        events, (width, height) = self._layout.events(columns), self.encoding.sensor
        if (first_us := int(events.t[0])) < self._now_us - _MAX_LATE_US:
            raise InputError(
                f"its packets are out of order: one starts at {first_us:,} µs, after the stream had reached "
                f"{self._now_us:,} µs. Give them in order, and start a new stream if the camera's clock restarts."
            )
        if not self._reading.sensor and (events.x.max() >= width or events.y.max() >= height):
            raise InputError(f"it has events outside the model's {width}×{height} sensor. Give sensor=(width, height).")
        events, _ = clean(events, (width, height), self._now_us, self._dropped)
        return replace(events, width=width, height=height) if len(events) else None

    def _lazy(self, cuts: Iterable[slicing.Cut]) -> list[Closed]:
        return [partial(self._encode, *cut) for cut in cuts]

    def _encode(self, window: Window, pieces: list[Events]) -> Frame:
        if self._clips is None:
            return self.encoding.encode(pieces, window)
        clip = EventClip(Events.concatenate(pieces)) if pieces else None
        return Frame(window.end_us, self._clips.encoding.encode(clip), window.start_us)


def sensor_of(packet: Any) -> Size | None:
    return (packet.width, packet.height) if isinstance(packet, Events) else None


def _columns(packet: Any) -> dict[Any, np.ndarray]:
    if isinstance(table := table_of(packet), dict):
        return {name: np.asarray(column) for name, column in table.items()}
    return split_columns(np.asarray(table))


def _slicer(encoding: Encoding, clips: ClipWindows | None) -> slicing.Slicer:
    look_back_us = encoding.filters.look_back_us
    if clips:
        return slicing.Clips(clips.window_us, clips.step_us)
    if not can_cut(encoding):
        raise InputError(
            f"the model sees {encoding.describe_windows()}, which need a whole file. "
            "For a live stream, train with window_ms or window_events."
        )
    if encoding.period_us:
        return slicing.ByDuration(encoding.window_us, encoding.period_us, look_back_us)
    return slicing.ByCount(encoding.window_events, encoding.step or encoding.window_events, look_back_us)

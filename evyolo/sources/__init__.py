"""A file, seen through an Encoding, as a sequence of frames. Training and prediction both read through here."""

from collections.abc import Iterator
from typing import Any

from evyolo.encoding import Encoding, Frame
from evyolo.errors import InputError
from evyolo.events import Events
from evyolo.io.formats.decoder import ReadOptions
from evyolo.io.opening import Source, open_source
from evyolo.io.recording import CHUNK_EVENTS, Recording
from evyolo.io.tensors import TensorFile
from evyolo.sources.base import Frames
from evyolo.sources.choose import choose_encoding
from evyolo.sources.event_frames import EventFrames
from evyolo.sources.settings import Settings, read_options
from evyolo.sources.tensor_frames import TensorFrames


def as_frames(opened: Recording | TensorFile, encoding: Encoding, reading: ReadOptions) -> Frames:
    if isinstance(opened, TensorFile):
        return TensorFrames(opened, encoding, reading.sensor)
    return EventFrames(opened, encoding)


def open_recording(source: Source, chunk_events: int = CHUNK_EVENTS, **options: Any) -> Recording:
    """Open events for streaming (`chunks()`) and random access (`between(t0, t1)`). Options are as for `read`."""
    opened = open_source(source, read_options(options), chunk_events)
    if isinstance(opened, TensorFile):
        raise InputError(f"{opened.path} holds frames, from which its events cannot be had back. Use evyolo.frames.")
    return opened


def read(source: Source, **options: Any) -> Events:
    """All the events of a file or array.

    Where it does not say them, give `sensor=(width, height)`, `columns="x,y,t,p"` or `time_unit="ms"`.
    """
    return open_recording(source, **options).read()


def frames(
    source: Source,
    window_ms: float | None = None,
    *,
    encoding: Encoding | None = None,
    chunk_events: int = CHUNK_EVENTS,
    **options: Any,
) -> Iterator[Frame]:
    """Stream windows. Each has `.t`, its end in µs, and `.data`, uint8 shaped (C, H, W).

    Options are those of `read`, and the keys of data.yaml's `encoding:` block. Or pass a model's `encoding`.
    """
    settings = Settings.parse(options | {"window_ms": window_ms})
    opened = open_source(source, settings.reading, chunk_events)
    inputs = as_frames(opened, encoding or choose_encoding([opened], settings), settings.reading).inputs()
    return (Frame(frame.t, data, frame.start_us) for frame, data in inputs)

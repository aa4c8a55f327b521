"""The settings that turn a window of events into the bytes that a network sees."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np

from evyolo import memory, windows
from evyolo.errors import InputError, require_known, require_version
from evyolo.events import Events, Size, require_sensor_within_limit
from evyolo.filters import Filters
from evyolo.planes import average_blocks
from evyolo.representations import REPRESENTATIONS, Grid
from evyolo.windows import MAX_WINDOWS, Window

SCHEMA = 3
MAX_CHANNELS = 256
MAX_FRAME_BYTES = 1 << 28
MAX_SATURATION = 65_535
_MAX_MEMORY_FRAMES = 100_000
UNKNOWN = "tensor"  # the representation of a tensor file that does not say how it was made


@dataclass(frozen=True, eq=False)
class Frame:
    """One encoded window, which holds events with start_us <= time < t."""

    t: int
    data: np.ndarray  # uint8 (C, H, W); 0 means no events
    start_us: int


@dataclass(frozen=True)
class Encoding:
    """Plain data, stored in every model. docs/encodings.md describes each setting."""

    representation: str = "histogram"
    channels: int = 2
    window_us: int = 50_000  # one of these three is above 0
    window_events: int = 0
    parts: int = 0
    step: int = 0  # in the window's unit; 0 for a whole window
    adaptive: bool = False  # windows follow the event rate, and last about as long as they would without
    max_count: float = 5.0  # events a sensor pixel that reach 255
    filters: Filters = field(default_factory=Filters)
    sensor: Size = (1, 1)
    downscale: int = 1  # the side, in sensor pixels, of a cell whose events are summed
    pool: int = 1  # the side, in cells, of a block that is then averaged
    signed: bool = False  # values have a sign, so each channel of a tensor file becomes two
    full_scale: float = 0.0  # an unknown tensor's value that reaches 255; 0 for 1.0 in floats and 255 in bytes
    memory_us: int = 0  # how long, at least, a detector's input keeps the last events of each place
    forgetting: float = 20.0  # the activity, as a mean byte, at which that memory keeps 1/e of a count

    def __post_init__(self) -> None:
        require_known("representation", self.representation, [*REPRESENTATIONS, UNKNOWN])
        require_sensor_within_limit(self.sensor)
        window = [self.window_us, self.window_events, self.parts]
        if sorted(window)[:2] != [0, 0] or not 0 <= self.step <= max(window[:2]) or not any(window):
            raise InputError(
                "a window needs one of window_ms, window_events and parts, and a step no longer than itself."
            )
        if self.adaptive and (self.window_events or self.step):
            raise InputError("`adaptive` goes with window_ms or parts, and with no step.")
        if self.memory_us and not self.period_us <= self.memory_us <= _MAX_MEMORY_FRAMES * self.period_us:
            raise InputError(
                f"`memory_ms` needs windows of one duration, and must last from 1 to {_MAX_MEMORY_FRAMES:,} of them."
            )
        if min(self.downscale, self.pool) < 1 or not 0 < self.max_count * self.downscale**2 <= MAX_SATURATION:
            raise InputError(f"max_count × downscale² must be above 0, and {MAX_SATURATION:,} at most.")
        require_frame_within_limit(self.channels, math.prod(self.sensor) / self.downscale**2)

    @property
    def scale(self) -> int:
        """Sensor pixels along one side of a frame's pixel."""
        return self.downscale * self.pool

    @property
    def size(self) -> Size:
        return -(-self.sensor[0] // self.scale), -(-self.sensor[1] // self.scale)

    @property
    def period_us(self) -> int:
        """The time from one frame to the next, or 0 where the events decide it."""
        return 0 if self.adaptive else self.window_us and (self.step or self.window_us)

    def period_start(self, start_us: int, end_us: int) -> int:
        """Where the time that a window stands for begins. One that overlaps the last reaches further back."""
        return end_us - self.period_us if self.period_us else start_us

    @property
    def input_channels(self) -> int:
        """A window's own, and those of its memory."""
        return self.channels + memory.CHANNELS * bool(self.memory_us)

    def new_memory(self, share: float = 1) -> memory.Memory:
        """An empty one, which lasts this share of the setting."""
        return memory.Memory(math.ceil(share * self.memory_us / self.period_us), self.forgetting, self.size)

    def for_sensor(self, sensor: Size) -> Encoding:
        """For another camera: cells of the size that brings its frames nearest to this one's."""
        if sensor == self.sensor:
            return self
        downscale = nearest_factor(max(sensor) / max(self.size))
        filters = self.filters.rescaled(self.sensor, sensor)
        return replace(self, sensor=sensor, downscale=downscale, pool=1, filters=filters)

    def cut(self, first_us: int, last_us: int, count: int, chunks: Callable[[], Iterable[Events]]) -> np.ndarray:
        """Rows of `Window` fields, for `count` events. `chunks` is called only where the events decide the windows."""
        step = self.step or self.window_us or self.window_events
        if (self.parts or (count if self.window_events else last_us - first_us) // step) > MAX_WINDOWS:
            raise InputError(f"it would give over {MAX_WINDOWS:,} frames, which is the limit. Use longer windows.")
        if not count:
            return np.empty((0, 2), np.int64)
        if self.window_events:
            return windows.by_count(chunks(), self.window_events, step)
        if self.adaptive:
            target_us = self.window_us or (last_us - first_us) // self.parts + 1
            return windows.adaptive(chunks(), first_us, last_us, target_us)
        if self.parts:
            return windows.equal_parts(first_us, last_us, self.parts)
        return windows.by_duration(first_us, last_us, self.window_us, step)

    def encode(self, pieces: Iterable[Events], window: Window) -> Frame:
        """Encode a window from its events and those of `filters.look_back_us` before it, in any pieces."""
        start_us, end_us, skip, count = window
        if self.filters or count >= 0:
            events = Events.concatenate([*pieces] or [Events.empty(*self.sensor)])
            history = int(events.t.searchsorted(start_us)) + skip
            events = events[: history + count] if count >= 0 else events
            duration_us = end_us - start_us + self.filters.look_back_us
            pieces = [self.filters(events, duration_us, history) if self.filters else events[history:]]
        width, height = -(-self.sensor[0] // self.downscale), -(-self.sensor[1] // self.downscale)
        saturation = self.max_count * self.downscale**2
        grid = Grid(start_us, max(end_us - start_us, 1), self.channels // 2, height, width, self.downscale, saturation)
        return Frame(
            end_us, average_blocks(REPRESENTATIONS[self.representation].build(pieces, grid), self.pool), start_us
        )

    def describe_windows(self) -> str:
        if self.adaptive:
            return (
                f"about {self.parts} adaptive segments"
                if self.parts
                else f"adaptive {self.window_us / 1000:g} ms segments"
            )
        if self.parts:
            return f"{self.parts} equal parts"
        if self.window_events:
            return f"{self.window_events}-event windows" + (f" every {self.step} events" if self.step else "")
        return f"{self.window_us / 1000:g} ms windows" + (f" every {self.step / 1000:g} ms" if self.step else "")

    def describe(self) -> str:
        shape = f"{self.channels}×{self.size[1]}×{self.size[0]}"
        extras = f", {self.filters}" * bool(self.filters) + f", {self.memory_us / 1000:g} ms of memory" * bool(
            self.memory_us
        )
        return f"{self.representation}, {shape}, {self.describe_windows()}{extras}"

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Encoding:
        require_version("encoding schema", stored["schema"], SCHEMA)
        settings = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        roi = stored["filters"]["roi"]
        settings["filters"] = Filters(**{**stored["filters"], "roi": roi and tuple(roi)})
        settings["sensor"] = tuple(stored["sensor"])
        return cls(**settings)


def require_frame_within_limit(channels: int, pixels: float) -> None:
    if not 0 < channels <= MAX_CHANNELS:
        raise InputError(f"{channels} channels are outside the limit of 1 to {MAX_CHANNELS}.")
    if channels * pixels > MAX_FRAME_BYTES:
        raise InputError(f"a frame of this size is over the limit of {MAX_FRAME_BYTES >> 20} MB. Downscale it.")


def nearest_factor(ratio: float) -> int:
    """The whole number from 1 up that is nearest to `ratio` as a factor: 1.45 is nearer to 2 than to 1."""
    below = max(1, math.floor(ratio))
    return below + (ratio * ratio > below * (below + 1))

"""A tensor file's frames as an encoding wants them: converted where that is exact, and otherwise refused."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from evyolo.encoding import UNKNOWN, Encoding, Frame, nearest_factor
from evyolo.errors import InputError, blame
from evyolo.events import Size
from evyolo.filters import Filters
from evyolo.io.tensors import TensorFile
from evyolo.planes import average_blocks, pad, quantise
from evyolo.representations import REPRESENTATIONS
from evyolo.sources.base import Frames


def natural_scale(file: TensorFile) -> float:
    """The stored value that stands for 1.0."""
    return file.full_scale or (1 if file.dtype.kind == "f" else 255)


def cell_side(sensor: Size, size: Size) -> int:
    sides = range(max(1, sensor[0] // (size[0] + 1)), sensor[0] + 1)
    fitting = [side for side in sides if all(abs(a / side - b) < 1 for a, b in zip(sensor, size, strict=True))]
    if not fitting:
        raise InputError(
            f"frames of {size[0]}×{size[1]} are not a {sensor[0]}×{sensor[1]} sensor divided by a whole number. "
            "Check `sensor: [width, height]`."
        )
    return min(fitting, key=lambda side: abs(sensor[0] / side - size[0]))


class TensorFrames(Frames):
    """What the file does not state is taken to be as the encoding has it."""

    def __init__(self, file: TensorFile, encoding: Encoding, sensor: Size | None = None) -> None:
        self.path, self._file = file.path, file
        with blame(file.path):
            self.encoding = self._fit_size(encoding, file.sensor or sensor)
            self._merged = self._count_frames_in_a_window()
            self._full_scale = self._fit_values()

    def _fit_size(self, encoding: Encoding, sensor: Size | None) -> Encoding:
        file = self._file
        is_as_trained = (abs(np.divide(encoding.sensor, encoding.downscale) - file.size) < 1).all()
        sensor = sensor or (encoding.sensor if is_as_trained else file.size)
        self.stored_cell = side = cell_side(sensor, file.size)
        downscale = file.stated.get("downscale", side)
        if sensor != encoding.sensor:
            pool = side // downscale * nearest_factor(max(file.size) / max(encoding.size))
            return replace(encoding.for_sensor(sensor), downscale=downscale, pool=pool)
        if downscale != encoding.downscale or encoding.scale % side:
            raise _misfit(f"a downscale of {side}", f"{encoding.downscale}")
        return encoding

    def _count_frames_in_a_window(self) -> int:
        wanted, stated = self.encoding, self._file.stated
        if "window_us" not in stated:
            if not wanted.period_us:
                raise _misfit("no frame times", wanted.describe_windows())
            return 1
        stored = replace(
            wanted, **{key: stated.get(key, 0) for key in ("window_us", "window_events", "parts", "step", "adaptive")}
        )
        if stored == wanted:
            return 1
        adds_up = wanted.representation == "histogram" and not (wanted.filters or wanted.step or stored.step)
        if not (adds_up and stored.period_us and wanted.period_us) or wanted.window_us % stored.window_us:
            raise _misfit(stored.describe_windows(), wanted.describe_windows())
        return wanted.window_us // stored.window_us

    def _fit_values(self) -> float:
        file, encoding = self._file, self.encoding
        name = file.stated.get("representation")
        if encoding.representation != UNKNOWN and name not in (None, UNKNOWN, encoding.representation):
            raise _misfit(f"a {name}", f"a {encoding.representation}")
        if file.channels * (1 + encoding.signed) != encoding.channels:
            raise _misfit(f"{file.channels} channels", f"{encoding.channels // (1 + encoding.signed)}")
        if name is not None and (filters := file.stated.get("filters", Filters())) != encoding.filters:
            raise _misfit(str(filters), str(encoding.filters))
        full_scale = encoding.full_scale or natural_scale(file)
        if encoding.representation == UNKNOWN or name is None:
            return full_scale
        if name == UNKNOWN:
            raise _misfit("another kind of frame", f"a {encoding.representation}")
        max_count = file.stated["max_count"] if REPRESENTATIONS[name].max_count else encoding.max_count
        # Counts that saturate later still hold all that is needed, unless they were rounded to bytes.
        keeps_counts = not encoding.signed and (file.dtype.kind == "f" or file.full_scale)
        if max_count < encoding.max_count or (max_count > encoding.max_count and not keeps_counts):
            raise _misfit(f"max_incr_per_pixel {max_count:g}", f"{encoding.max_count:g}")
        return full_scale * encoding.max_count / max_count

    @cached_property
    def bounds(self) -> np.ndarray:
        ends, encoding = self._file.ends_us, self.encoding
        if ends is None:
            ends = np.arange(1, -(-self._file.length // self._merged) + 1) * encoding.period_us
        starts = ends - encoding.window_us if encoding.period_us else np.append(min(0, ends[0] - 1), ends[:-1])
        return np.column_stack([starts, ends])

    def __getitem__(self, index: int) -> Frame:
        first, encoding = index * self._merged, self.encoding
        values = self._read(first)
        for other in range(first + 1, min(first + self._merged, self._file.length)):
            values = np.add(values, self._read(other), dtype=np.float32)
        data = average_blocks(quantise(values, self._full_scale, encoding.signed), encoding.scale // self.stored_cell)
        start_us, end_us = self.bounds[index].tolist()
        return Frame(end_us, pad(data, encoding.size), start_us)

    def __iter__(self) -> Iterator[Frame]:
        try:
            yield from map(self.__getitem__, range(len(self)))
        finally:
            self.close()

    def _read(self, index: int) -> np.ndarray:
        values = self._file.read(index)
        values = np.ascontiguousarray(values, np.uint8 if values.dtype == np.uint8 else np.float32)
        low, high = values.min(), values.max()
        limit = np.inf if self.encoding.full_scale else natural_scale(self._file) * 1.001
        if not (-limit if self.encoding.signed else 0) <= low <= high <= limit:
            raise InputError(
                f"{self.path}: frame {index} has values from {low:g} to {high:g}, which do not fit the encoding "
                f"({self.encoding.describe()}). If they are raw counts, train with `encoding: {{full_scale: N}}`."
            )
        return values

    def close(self) -> None:
        self._file.close()


def _misfit(has: str, needed: str) -> InputError:
    return InputError(
        f"it has {has}, but the encoding needs {needed}, and no exact conversion exists. Use the recording that it "
        "was made from, make it again (`evyolo convert IN OUT --model W`), or train on files like it."
    )

"""A file, seen through an Encoding, as a sequence of frames. Training and prediction both read through here."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from evyolo.encoding import UNKNOWN, Encoding, Frame, average_blocks, nearest_factor, pad, quantise
from evyolo.errors import InputError, blame, log
from evyolo.events import Size
from evyolo.io.files import PathLike, files_below
from evyolo.io.tensors import SUFFIXES, TensorFile
from evyolo.representations import REPRESENTATIONS

_SAMPLED_FRAMES = 32
_SAMPLED_FILES = 8


@dataclass(frozen=True)
class Settings:
    """What the user said about the files and their encoding. None leaves it to the files."""

    sensor: Size | None = None
    window_us: int | None = None
    representation: str | None = None
    max_count: float | None = None
    full_scale: float | None = None
    long_side: int | None = None


def find_recordings(place: Path) -> list[Path]:
    """The file itself, or the recordings in a folder."""
    if not place.exists():
        raise InputError(f"{place} does not exist.")
    found = files_below(place, SUFFIXES) if place.is_dir() else [place]
    if not found:
        raise InputError(f"{place} holds no recordings ({', '.join(SUFFIXES)}).")
    return found


def choose_encoding(paths: list[Path], settings: Settings) -> Encoding:
    """The encoding to train with: the user's settings, then the first file's, then what the values show."""
    files = [TensorFile(path) for path in paths[:: -(-len(paths) // _SAMPLED_FILES)]]
    first = files[0]
    window_us = settings.window_us or first.window_us
    if window_us is None:
        raise InputError(
            f"{first.path} does not record its frame period. Give it in data.yaml, as `encoding: {{window_ms: 50}}`."
        )
    values = np.concatenate([_sample_values(file) for file in files])
    representation = first.representation or settings.representation or UNKNOWN
    full_scale = settings.full_scale or _full_scale_of(values, described=representation != UNKNOWN)
    signed = bool((values < 0).any())
    if full_scale or representation == UNKNOWN or (signed and not REPRESENTATIONS[representation].signed):
        representation = UNKNOWN
        log.info(
            f"{first.path}: values are scaled so that {full_scale or _natural_scale(first.dtype):g} is the brightest."
        )
    else:
        signed = REPRESENTATIONS[representation].signed
    if settings.representation not in (None, representation, first.representation):
        raise InputError(f"{first.path} holds a {representation}, which cannot become a {settings.representation}.")
    sensor = first.sensor or settings.sensor or first.size
    with blame(first.path):
        return Encoding(
            representation,
            first.channels * (1 + signed),
            window_us,
            settings.max_count or first.max_count,
            sensor,
            _cell_side(sensor, first.size),
            signed=signed,
            full_scale=full_scale,
        ).with_long_side(settings.long_side)


def _sample_values(file: TensorFile) -> np.ndarray:
    indices = np.unique(np.linspace(0, file.length - 1, _SAMPLED_FRAMES).astype(int))
    return np.concatenate([values[(values != 0) & np.isfinite(values)] for values in map(file.read, indices)])


def _natural_scale(dtype: np.dtype) -> float:
    return 1 if dtype.kind == "f" else 255


def _full_scale_of(values: np.ndarray, described: bool) -> float:
    """0 where the values fill their type's usual range. Raw counts get a scale that few of them pass."""
    if not len(values):
        return 0
    magnitudes, natural = np.abs(values.astype(np.float32)), _natural_scale(values.dtype)
    if magnitudes.max() <= natural * 1.001 and (described or magnitudes.max() >= natural / 4):
        return 0
    return float(np.quantile(magnitudes, 0.999, method="higher"))


def _cell_side(sensor: Size, size: Size) -> int:
    side = max(1, round(sensor[0] / size[0]))
    if any(abs(pixels / side - cells) >= 1 for pixels, cells in zip(sensor, size, strict=True)):
        raise InputError(
            f"frames of {size[0]}×{size[1]} are not a {sensor[0]}×{sensor[1]} sensor divided by a whole number. "
            "Check `sensor: [width, height]`."
        )
    return side


class Frames:
    """A tensor file's frames as `encoding` wants them: converted where that is exact, and otherwise refused."""

    def __init__(self, path: Path, encoding: Encoding, sensor: Size | None = None) -> None:
        self.path = path
        self._file = file = TensorFile(path)
        with blame(path):
            self.encoding = self._fit_size(encoding, file.sensor or sensor)
            self._merged = self._count_frames_in_a_window()
            self._full_scale = self._fit_values()
        file.close()

    def _fit_size(self, encoding: Encoding, sensor: Size | None) -> Encoding:
        size = self._file.size
        trained_cells = np.divide(encoding.sensor, encoding.downscale)
        sensor = sensor or (encoding.sensor if (abs(trained_cells - size) < 1).all() else size)
        side = _cell_side(sensor, size)
        if sensor != encoding.sensor:
            pool = nearest_factor(max(size) / max(encoding.size))
            return replace(encoding, sensor=sensor, downscale=side, pool=pool)
        if side != encoding.downscale:
            raise _misfit(f"cells of {side}×{side} pixels", f"{encoding.downscale}×{encoding.downscale}")
        return encoding

    def _count_frames_in_a_window(self) -> int:
        wanted = self.encoding.window_us
        stored = self._file.window_us or wanted
        if stored != wanted and (wanted % stored or self.encoding.representation != "histogram"):
            raise _misfit(f"{stored / 1000:g} ms frames", f"{wanted / 1000:g} ms")
        return wanted // stored

    def _fit_values(self) -> float:
        file, encoding = self._file, self.encoding
        if UNKNOWN not in (encoding.representation, file.representation or UNKNOWN) and (
            file.representation != encoding.representation
        ):
            raise _misfit(f"a {file.representation}", f"a {encoding.representation}")
        if file.channels * (1 + encoding.signed) != encoding.channels:
            raise _misfit(f"{file.channels} channels", f"{encoding.channels // (1 + encoding.signed)}")
        full_scale = encoding.full_scale or _natural_scale(file.dtype)
        if encoding.representation == UNKNOWN or file.representation is None:
            return full_scale
        if file.representation == UNKNOWN:
            raise _misfit("another kind of frame", f"a {encoding.representation}")
        # A histogram that saturates later still holds every count that one saturating sooner does.
        can_saturate_sooner = encoding.representation == "histogram" and file.dtype.kind == "f"
        if file.max_count < encoding.max_count or (file.max_count > encoding.max_count and not can_saturate_sooner):
            raise _misfit(f"max_incr_per_pixel {file.max_count:g}", f"{encoding.max_count:g}")
        return full_scale * encoding.max_count / file.max_count

    @cached_property
    def bounds(self) -> np.ndarray:
        """The start and end time of each window, shaped (N, 2)."""
        return (np.arange(len(self))[:, None] + (0, 1)) * self.encoding.window_us

    def __len__(self) -> int:
        return -(-self._file.length // self._merged)

    def __getitem__(self, index: int) -> Frame:
        first, encoding = index * self._merged, self.encoding
        values = self._read(first)
        for other in range(first + 1, min(first + self._merged, self._file.length)):
            values = np.add(values, self._read(other), dtype=np.float32)
        data = pad(average_blocks(quantise(values, self._full_scale, encoding.signed), encoding.pool), encoding.size)
        return Frame((index + 1) * encoding.window_us, data, index * encoding.window_us)

    def __iter__(self) -> Iterator[Frame]:
        try:
            yield from map(self.__getitem__, range(len(self)))
        finally:
            self.close()

    def _read(self, index: int) -> np.ndarray:
        values = self._file.read(index)
        values = values if values.dtype == np.uint8 else values.astype(np.float32, copy=False)
        low, high = values.min(), values.max()
        limit = np.inf if self.encoding.full_scale else _natural_scale(self._file.dtype) * 1.001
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
        f"it has {has}, but the model's encoding needs {needed}, and no exact conversion exists. "
        "Make the file again with the model's settings (`evyolo info MODEL` lists them), or train on files like it."
    )


def frames(source: PathLike, window_ms: float | None = None, sensor: Size | None = None) -> Iterator[Frame]:
    """Stream a file's windows. Each has `.t`, its end in µs, and `.data`, uint8 shaped (C, H, W)."""
    settings = Settings(sensor, round(window_ms * 1000) if window_ms else None)
    encoding = replace(choose_encoding([Path(source)], settings), pool=1)
    return iter(Frames(Path(source), encoding, sensor))

"""A contrast-threshold event camera."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from evyolo.errors import InputError
from evyolo.events import Events

# The offset stands for dark current: without it, the darkest pixels would fire on every grey level.
_LOG_INTENSITY = np.log(np.arange(256, dtype=np.float32) + 10)
_HOT_HZ = 300


@dataclass(frozen=True)
class Camera:
    """A pixel fires each time its log intensity has moved by its threshold since it last fired."""

    threshold: float = 0.2
    mismatch: float = 0.1  # spread of the threshold between pixels, as a share of it
    noise_hz: float = 0.3  # random events a second at each pixel
    seed: int = 0
    hot_pixels: int = 0

    def __post_init__(self) -> None:
        if not (0.02 <= self.threshold <= 5 and 0 <= self.noise_hz <= 100 and self.seed >= 0):
            raise InputError(
                "the threshold must be from 0.02 to 5, the noise from 0 to 100 Hz, and the seed 0 or more."
            )

    def watch(self, pictures: Iterable[tuple[int, np.ndarray]]) -> Iterator[Events]:
        """From (time in µs, uint8 grey picture) pairs, yield the events between each picture and the next."""
        random, remaining = np.random.default_rng(self.seed), iter(pictures)
        start_us, picture = next(remaining)
        height, width = picture.shape
        spread = random.normal(1, self.mismatch, picture.size).clip(0.5, 1.5)
        per_threshold = (1 / (self.threshold * spread)).astype(np.float32)
        before = _LOG_INTENSITY.take(picture.ravel()) * per_threshold
        reference = before.copy()
        hot = np.random.default_rng([self.seed, 1]).integers(picture.size, size=self.hot_pixels)
        for end_us, picture in remaining:
            after = _LOG_INTENSITY.take(picture.ravel()) * per_threshold
            pixel, share, polarity = _crossings(reference, before, after)
            noise = random.poisson(self.noise_hz * picture.size * (end_us - start_us) / 1e6)
            stuck = np.repeat(hot, random.poisson(_HOT_HZ * (end_us - start_us) / 1e6, len(hot)))
            pixel = np.concatenate([pixel, random.integers(picture.size, size=noise), stuck])
            polarity = np.concatenate([polarity, random.random(noise) < 0.5, np.ones(len(stuck), bool)])
            share = np.concatenate([share, random.random(noise + len(stuck))])
            t = start_us + (share * (end_us - start_us)).astype(np.int64).clip(0, end_us - start_us - 1)
            y, x = np.divmod(pixel, width)
            events = Events(t, x.astype(np.uint16), y.astype(np.uint16), polarity.astype(np.uint8), width, height)
            yield events[np.argsort(t, kind="stable")]
            start_us, before = end_us, after


def _crossings(reference: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each crossing's pixel, share of the interval and polarity. Levels count in thresholds; `reference` moves on."""
    fired = np.flatnonzero(abs(after - reference) >= 1)
    steps = np.trunc(after[fired] - reference[fired])
    counts = abs(steps).astype(np.intp)
    pixel, sign = np.repeat(fired, counts), np.repeat(np.sign(steps), counts)
    ordinal = np.arange(len(pixel)) - np.repeat(counts.cumsum() - counts, counts) + 1
    change = np.maximum(abs(after[pixel] - before[pixel]), 1e-6)
    share = abs(reference[pixel] + sign * ordinal - before[pixel]) / change
    reference[fired] += steps
    return pixel, share, sign > 0

"""Dropping events. Each filter looks back a fixed time, so a window is the same however the file is read."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from evyolo.compiled import kernel, unsigned
from evyolo.events import Events, Size
from evyolo.filters import noise
from evyolo.filters.clusters import in_clusters
from evyolo.filters.density import in_densest


@dataclass(frozen=True)
class Filters:
    """Applied in this order. Each is off while its first setting is 0 or None."""

    roi: tuple[int, int, int, int] | None = None  # x, y, width and height in sensor pixels
    hot_pixel_hz: float = 0
    refractory_us: int = 0
    background_us: int = 0
    densest: float = 0  # the share of a window's events to keep
    density_px: float = 1.5  # the Gaussian kernel's standard deviation
    cluster_px: float = 0  # the radius of a neighbourhood in space
    cluster_us: int = 0  # and in time; 0 for half the window
    cluster_samples: int = 4  # the events in a core's neighbourhood, itself included
    cluster_size: int = 10

    def __bool__(self) -> bool:
        return bool(self.roi or self.hot_pixel_hz or self.look_back_us or self.densest or self.cluster_px)

    def __str__(self) -> str:
        changed = [each.name for each in fields(self) if getattr(self, each.name) != each.default]
        return ", ".join(f"{name} {getattr(self, name)}" for name in changed) or "no filters"

    @property
    def look_back_us(self) -> int:
        return self.refractory_us + self.background_us

    def rescaled(self, old: Size, new: Size) -> Filters:
        """For another sensor: the region covers the same share of it."""
        if self.roi is None:
            return self
        x, y, width, height = (round(value * new[i % 2] / old[i % 2]) for i, value in enumerate(self.roi))
        return replace(self, roi=(x, y, width, height))

    def __call__(self, events: Events, duration_us: int, history: int = 0) -> Events:
        """Filter events that span `duration_us`. The first `history` of them only inform the rest."""
        keep = np.ones(len(events), np.bool_)
        if self.roi:
            noise.keep_inside(events.x, events.y, keep, self.roi)
        if self.hot_pixel_hz:
            noise.drop_hot(events, keep, self.hot_pixel_hz * duration_us / 1e6)
        if self.refractory_us and len(events):
            noise.drop_refractory(events, keep, self.refractory_us)
        if self.background_us and len(events):
            noise.drop_lonely(events, keep, self.background_us)
        keep[:history] = False
        events = _kept(events, keep)
        if self.densest and len(events):
            events = _kept(events, in_densest(events, self.densest, self.density_px))
        if self.cluster_px and len(events):
            radius_us = self.cluster_us or (duration_us - self.look_back_us) / 2
            events = _kept(
                events, in_clusters(events, self.cluster_px, radius_us, self.cluster_samples, self.cluster_size)
            )
        return events


def _kept(events: Events, keep: np.ndarray) -> Events:
    kept = Events.empty(events.width, events.height, len(events))
    return kept[: _gather(*events.columns, keep, kept.columns)]


@kernel
def _gather(
    t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray, keep: np.ndarray, kept: tuple[np.ndarray, ...]
) -> int:
    kept_t, kept_x, kept_y, kept_p = kept
    count = 0
    for i in range(len(keep)):
        n = unsigned(count)
        kept_t[n], kept_x[n], kept_y[n], kept_p[n] = t[i], x[i], y[i], p[i]
        count += keep[i]
    return count

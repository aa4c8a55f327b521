"""Cluster denoising: DBSCAN in space and time, in a fixed number of steps for each event.

Events lie on a grid and come in time order. Cores at one pixel that are all in reach of an event are in
reach of each other, so the nearest in time stands for them all.
"""

import numpy as np

from evyolo.compiled import kernel, unsigned
from evyolo.events import Events

Array = np.ndarray
_NONE = -1


def in_clusters(events: Events, radius_px: float, radius_us: float, min_samples: int, min_size: int) -> Array:
    """Which events are in clusters of `min_size` or more. A neighbourhood is the ellipsoid with these radii."""
    margin = int(radius_px)
    width, height = int(events.x.max()) + 1 + 2 * margin, int(events.y.max()) + 1 + 2 * margin
    down, right = np.indices((2 * margin + 1, 2 * margin + 1)).reshape(2, -1) - margin
    squares = (down**2 + right**2) / radius_px**2
    near = np.argsort(squares, kind="stable")[: np.count_nonzero(squares <= 1)]
    offsets, reaches = (down * width + right)[near], (radius_us * np.sqrt(1 - squares[near])).astype(np.int64)
    cells = (events.y.astype(np.int32) + margin) * width + events.x + margin
    return _denoise(events.t, cells, np.empty(width * height, np.int32), offsets, reaches, min_samples, min_size)


@kernel
def _denoise(t: Array, cells: Array, last: Array, offsets: Array, reaches: Array, samples: int, size: int) -> Array:
    neighbours = np.ones(len(t), np.int32)
    for direction in (1, -1):
        _count_neighbours(t, cells, last, offsets, reaches, direction, neighbours, samples)
    is_core = neighbours >= samples
    cluster = _chain_cores(t, cells, last, offsets, reaches, is_core)
    for direction in (1, -1):
        _attach_borders(t, cells, last, offsets, reaches, direction, is_core, cluster)
    sizes = np.bincount(cluster, minlength=len(t) + 1)
    return (cluster < len(t)) & (sizes[cluster] >= size)


@kernel
def _count_neighbours(
    t: Array, cells: Array, last: Array, offsets: Array, reaches: Array, direction: int, counts: Array, enough: int
) -> None:
    """Add the neighbours that come before each event in this direction, until it has enough."""
    last[:] = _NONE
    previous = np.empty(len(t), np.int32)  # at the same pixel
    for step in range(len(t)):
        i = unsigned(step if direction > 0 else len(t) - 1 - step)
        count = counts[i]
        for k in range(len(offsets)):
            if count >= enough:
                break
            j = last[unsigned(cells[i] + offsets[k])]
            while j != _NONE and count < enough and abs(t[i] - t[unsigned(j)]) <= reaches[k]:
                count, j = count + 1, previous[unsigned(j)]
        counts[i], previous[i] = count, last[unsigned(cells[i])]
        last[unsigned(cells[i])] = i


@kernel
def _chain_cores(t: Array, cells: Array, last: Array, offsets: Array, reaches: Array, is_core: Array) -> Array:
    """Each core's cluster, named by its first core. Any other event gets the number of events."""
    last[:] = _NONE
    parent = np.full(len(t), len(t), np.int32)
    for i in np.flatnonzero(is_core):
        parent[i] = own = i
        for k in range(len(offsets)):
            j = last[unsigned(cells[i] + offsets[k])]
            if j != _NONE and t[i] - t[unsigned(j)] <= reaches[k]:
                while parent[unsigned(j)] != j:
                    parent[unsigned(j)] = parent[unsigned(parent[unsigned(j)])]
                    j = parent[unsigned(j)]
                parent[unsigned(max(own, j))] = min(own, j)
                own = min(own, j)
        last[unsigned(cells[i])] = i
    for i in np.flatnonzero(is_core):
        parent[i] = parent[parent[i]]
    return parent


@kernel
def _attach_borders(
    t: Array, cells: Array, last: Array, offsets: Array, reaches: Array, direction: int, is_core: Array, cluster: Array
) -> None:
    """An event beside cores of several clusters joins the one that starts first, as in scikit-learn."""
    last[:] = _NONE
    for step in range(len(t)):
        i = unsigned(step if direction > 0 else len(t) - 1 - step)
        if is_core[i]:
            last[unsigned(cells[i])] = i
            continue
        for k in range(len(offsets)):
            j = last[unsigned(cells[i] + offsets[k])]
            if j != _NONE and abs(t[i] - t[unsigned(j)]) <= reaches[k]:
                cluster[i] = min(cluster[i], cluster[unsigned(j)])

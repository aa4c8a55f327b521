"""The same recording in two splits, under any name."""

import math
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from evyolo.data.clips import clip_paths
from evyolo.data.config import DataConfig
from evyolo.io.labels import labels_beside

_TELLING_LABEL_BYTES = 1024  # fewer boxes than fill this could be the same by chance
_COMPARED_BYTES = 1 << 16


class _Use(NamedTuple):
    split: str
    path: Path
    stretches: list[tuple[float, float]]


def leaks(config: DataConfig, splits: list[str]) -> list[str]:
    """One message for each pair of splits that share events. Parts of one recording that do not overlap are no leak."""
    uses = [
        _Use(split, path, [*config.splits.stretches(config.source_of(split), path)] or [(-math.inf, math.inf)])
        for split in splits
        for path in (config.recordings(split) if config.task == "detect" else clip_paths(config, split))
    ]
    shared: dict[tuple[str, str], dict[Path, Path]] = defaultdict(dict)
    for group in _same_content(uses):
        for first, second in combinations(group, 2):
            overlaps = any(a < d and c < b for a, b in first.stretches for c, d in second.stretches)
            if first.split != second.split and overlaps:
                shared[first.split, second.split][first.path] = second.path
    messages = []
    for (one, other), pairs in shared.items():
        path, twin = next(iter(pairs.items()))
        where = (
            f"is in both {one} and {other}"
            if path == twin
            else f"in {one} has the same events or labels as {twin} in {other}"
        )
        more = f" That holds for {len(pairs) - 1} more." * (len(pairs) > 1)
        messages.append(f"{path} {where}, so scores will be too high.{more}")
    return messages


def _same_content(uses: list[_Use]) -> list[list[_Use]]:
    """A copy has the same bytes, and a conversion to another format the same labels."""
    by_size = defaultdict(list)
    for use in uses:
        labels = labels_beside(use.path)
        has_labels = labels.is_file() and labels.stat().st_size >= _TELLING_LABEL_BYTES
        for file in [use.path] * use.path.is_file() + [labels] * has_labels:
            by_size[file.stat().st_size].append((use, file))
    groups = defaultdict(list)
    for size, members in by_size.items():
        for use, file in members if size and len({use.split for use, _ in members}) > 1 else ():
            groups[size, hash(_sample(file, size))].append(use)
    return list(groups.values())


def _sample(path: Path, size: int) -> bytes:
    """A small file whole, and of a large one its start, middle and end."""
    with path.open("rb") as file:
        if size <= 64 * _COMPARED_BYTES:
            return file.read()
        return b"".join(
            file.read(_COMPARED_BYTES) for at in (0, size // 2, size - _COMPARED_BYTES) if file.seek(at) == at
        )

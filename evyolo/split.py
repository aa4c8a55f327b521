"""`evyolo split`: lists of recordings, or of stretches of them, for train, val and test. No file is moved."""

import os
import random
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from evyolo.data.layouts import folder_labels, has_intervals, hold_out
from evyolo.data.splits import SPLITS, stretch_line
from evyolo.errors import InputError, require_known
from evyolo.io.files import atomic
from evyolo.io.intervals import intervals_beside, read_intervals
from evyolo.io.labels import labels_beside, names_beside, read_boxes
from evyolo.io.opening import find_recordings
from evyolo.io.yaml_files import read_yaml

_FEWEST_FOR_WHOLE_RECORDINGS = 5


def split_folder(
    folder: Path,
    out: Path | None = None,
    shares: Sequence[float] = (0.7, 0.15, 0.15),
    by: str | None = None,
    gap_s: float = 2.0,
    seed: int = 0,
    overwrite: bool = False,
) -> str:
    """Write train.txt, val.txt, test.txt and data.yaml, and say what they hold."""
    if not 2 <= len(shares) <= 3 or min(shares[:2]) <= 0 or min(shares) < 0 or not 0 <= gap_s < 1e9:
        raise InputError(
            "--shares takes those of train, val and test, as in 70,15,15 or 80,20; and --gap takes seconds."
        )
    require_known("way to split", by or "time", ("recording", "time"))
    wanted = {split: share / sum(shares) for split, share in zip(SPLITS, shares, strict=False) if share}
    out, paths = out or folder, find_recordings(folder)
    labelled = dict.fromkeys((path for path in paths if labels_beside(path).exists() or has_intervals(path)), "")
    if not (labels := labelled or folder_labels(folder, paths, ())):
        raise InputError(f"{folder} has no recording with labels beside it, and no class folders.")
    by = by or ("time" if 0 < len(labelled) < _FEWEST_FOR_WHOLE_RECORDINGS else "recording")
    if by == "time" and not labelled:
        raise InputError(f"{folder} holds clips, each of which must stay whole. Split it by recording.")

    lines: dict[str, list[str]] = {split: [] for split in wanted}
    split_of = hold_out(labels, {split: share for split, share in wanted.items() if split != "train"}, seed)
    for path in labels:
        name = Path(os.path.relpath(path, out)).as_posix()
        if by == "recording":
            lines[split_of[path]].append(name)
        else:
            for split, (start_us, end_us) in _stretches(path, wanted, round(gap_s * 1e6), seed).items():
                lines[split].append(stretch_line(name, start_us, end_us))
    if empty := [split for split in wanted if not lines[split]]:
        raise InputError(f"{folder} has too few recordings to give {empty[0]} one. Use --by time, or fewer --shares.")

    texts = {out / f"{split}.txt": "".join(f"{line}\n" for line in each) for split, each in lines.items()}
    texts[out / "data.yaml"] = yaml.safe_dump(
        _description(folder, [*wanted], [*labelled]), sort_keys=False, allow_unicode=True
    )
    if not overwrite and (taken := [path for path in texts if path.exists()]):
        raise InputError(f"{taken[0]} exists. Choose another --out, or add --overwrite.")
    for path, text in texts.items():
        with atomic(path) as partial:
            partial.write_text(text, "utf-8")
    counts = ", ".join(f"{split} {len(each)}" for split, each in lines.items())
    left = f"; {len(paths) - len(labels)} files with no labels left out" * (len(paths) > len(labels))
    return f"wrote {out / 'data.yaml'}, split by {by}: {counts} {'stretches' if by == 'time' else 'files'}{left}"


def _stretches(path: Path, shares: dict[str, float], gap_us: int, seed: int) -> dict[str, tuple[int, int]]:
    """One unbroken stretch for each split, in a seeded order, sharing out the labelled time that the gaps leave."""
    if has_intervals(path):
        times = np.ravel([(row.start_us, row.end_us) for row in read_intervals(intervals_beside(path))])
    else:
        times = read_boxes(labels_beside(path)).t
    usable_us = int(np.ptp(times)) - (len(shares) - 1) * gap_us if len(times) else 0
    if usable_us * min(shares.values()) < gap_us / 10 + 1:
        raise InputError(f"{path} has too little labelled time for gaps of {gap_us / 1e6:g} s. Use a shorter --gap.")
    order = random.Random(f"{seed}/{path.name}").sample(list(shares), len(shares))
    edges = int(times.min()) + (np.cumsum([0, *(shares[split] for split in order)]) * usable_us).round().astype(
        np.int64
    )
    spans = [
        [start + index * gap_us, end + index * gap_us] for index, (start, end) in enumerate(pairwise(edges.tolist()))
    ]
    # The first label's window starts before it, and the last one's may end after it.
    spans[0][0], spans[-1][1] = min(spans[0][0], 0), spans[-1][1] + max(gap_us, 1_000_000)
    return {split: (start, end) for split, (start, end) in zip(order, spans, strict=True)}


def _description(folder: Path, splits: list[str], labelled: list[Path]) -> dict[str, Any]:
    """With the keys of the folder's own data.yaml, if it has one, but for those that say where files are."""
    keys = read_yaml(folder / "data.yaml") if (folder / "data.yaml").exists() else {}
    keys = {key: value for key, value in keys.items() if str(key).lower() not in (*SPLITS, "path", "hold_out")}
    if labelled and "names" not in map(str.lower, map(str, keys)):
        ids = {
            key
            for path in labelled
            if not has_intervals(path)
            for key in read_boxes(labels_beside(path)).class_id.tolist()
        }
        names = names_beside(folder) or names_beside(labelled[0].parent) or {key: f"class_{key}" for key in sorted(ids)}
        keys |= {"names": names} if names else {}
    return {split: f"{split}.txt" for split in splits} | keys

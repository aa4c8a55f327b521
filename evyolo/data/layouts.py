"""How classification data says its classes: by folder, by a file of intervals, or by tonic's file names."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from evyolo.io.intervals import intervals_beside
from evyolo.io.labels import recording_name

_TONIC_TRIAL = re.compile(r"user\d\d_\w+")


def is_tonic_gesture(clip: Path) -> bool:
    """As `user01_led/0.npy`, whose name is its class, and whose columns are x, y, p and milliseconds."""
    return clip.suffix == ".npy" and clip.stem.isdecimal() and bool(_TONIC_TRIAL.fullmatch(clip.parent.name))


def folder_labels(place: Path, clips: Sequence[Path], names: Collection[str]) -> dict[Path, str]:
    """Each clip's class folder: the first below `place`, passing any that only wraps the others.

    A clip that lies beside the class folders has none. For a list of clips, `place` is the folder that holds them all.
    """
    if not place.is_dir():
        place = Path(os.path.commonpath([clip.parent for clip in clips] or [place]))
        place = place.parent if any(clip.parent == place for clip in clips) else place
    below, known = [clip.parts[len(place.parts) : -1] for clip in clips], {name.casefold() for name in names}
    while all(len(parts) > 1 and parts[0] == below[0][0] for parts in below) and below[0][0].casefold() not in known:
        below = [parts[1:] for parts in below]
    labels = {clip: parts[0] for clip, parts in zip(clips, below, strict=True) if parts}
    return labels | {clip: clip.stem for clip in clips if is_tonic_gesture(clip)}


def hold_out(labels: Mapping[Path, str], shares: Mapping[str, float], seed: int = 0) -> dict[Path, str]:
    """Give whole files to splits, a share of each class. Names decide, so every machine gets the same."""
    groups: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    uses = Counter(map(recording_name, labels))
    for path, label in labels.items():
        # The clips of one trial stay together.
        if is_tonic_gesture(path):
            groups[""][path.parent.name].append(path)
        else:
            name = recording_name(path)
            groups[label.casefold()][f"{path.parent.name}/{name}" if not label and uses[name] > 1 else name].append(
                path
            )
    split_of: dict[Path, str] = {}
    for label, files in groups.items():
        order = sorted(
            files, key=lambda name: hashlib.sha256(f"{seed}/{label}/{name}".encode(errors="replace")).digest()
        )
        held = [split for split, share in shares.items() for _ in range(max(1, round(share * len(order))))]
        for name, split in zip(order, held[: len(order) - 1] + ["train"] * len(order), strict=False):
            split_of |= dict.fromkeys(files[name], split)
    return split_of


def has_intervals(recording: Path) -> bool:
    return intervals_beside(recording).exists()


def natural_order(name: str) -> list[int | str]:
    """2 comes before 10."""
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d+)", name))]

"""The files of each split, and the task that their labels are for."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from typing import Any

from evyolo.data.layouts import folder_labels, has_intervals
from evyolo.errors import InputError, blame
from evyolo.io.labels import labels_beside
from evyolo.io.opening import find_recordings
from evyolo.io.tables import read_text
from evyolo.sources.clips import Span

SPLITS = ("train", "val", "test")
_STRETCH = re.compile(r"(.+)#t=(-?\d+\.?\d*),(\d+\.?\d*)")
_FOLDER_NAMES = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


def as_path(value: Any) -> Path:
    if not isinstance(value, str | int | Path):
        raise InputError("`path`, `train`, `val` and `test` take file or folder names.")
    return Path(str(value).strip().replace("\\", "/")).expanduser()


def splits_in(folder: Path) -> dict[str, str]:
    """The splits of a folder that no data.yaml describes. Without a train folder, all of it is to be split."""
    found = {_FOLDER_NAMES.get(each.name.lower()): each.name for each in sorted(folder.glob("*/"))}
    return {split: found[split] for split in SPLITS if split in found} if "train" in found else {"train": "."}


def entries_below(root: Path, values: list[Any]) -> list[Path]:
    """A pattern stands for what matches it, and else for itself, so that a message can name it."""
    patterns = [as_path(each) for each in values]
    matches = [sorted(root.glob(str(each))) if "*" in str(each) and not each.is_absolute() else [] for each in patterns]
    return [path for pattern, found in zip(patterns, matches, strict=True) for path in found or [root / pattern]]


def stretch_line(name: str, start_us: int, end_us: int) -> str:
    """A list's line for part of a recording, in seconds, as in a URL's media fragment."""
    return f"{name}#t={Decimal(start_us).scaleb(-6)},{Decimal(end_us).scaleb(-6)}"


class Splits:
    def __init__(self, file: Path, entries: dict[str, list[Path]]) -> None:
        self.file, self.entries = file, entries
        self._found: dict[str, dict[Path, list[Path]]] = {}
        self._stretches: dict[tuple[str, Path], list[Span]] = defaultdict(list)

    def places(self, split: str) -> dict[Path, list[Path]]:
        """Each of a split's folders, files or lists, with the recordings in it."""
        if split not in self.entries:
            raise InputError(f"{self.file} has no `{split}:` entry. Add one that names a folder of recordings.")
        if split not in self._found:
            with blame(f"{self.file}, `{split}:`"):
                self._found[split] = {entry: self._recordings_in(split, entry) for entry in self.entries[split]}
        return self._found[split]

    def task(self, names: Collection[str], ids: Collection[int]) -> str:
        """Box files mean detection. Interval files mean classification, and so do folders that could be classes."""
        present = [split for split, entries in self.entries.items() if all(each.exists() for each in entries)]
        if not present and names:
            return "detect"
        places = self.places(present[0] if present else "train")
        paths = [path for each in places.values() for path in each]
        if any(labels_beside(path).exists() for path in paths):
            return "detect"
        if any(map(has_intervals, paths)):
            return "classify"
        folders = {
            label.casefold() for place, each in places.items() for label in folder_labels(place, each, names).values()
        }
        known = {*(name.casefold() for name in names), *map(str, ids)}
        return "classify" if (folders & known if names else folders) else "detect"

    def stretches(self, split: str, recording: Path) -> list[Span]:
        """The parts of a recording that are the split's, or none if all of it is."""
        self.places(split)
        return self._stretches.get((split, recording), [])

    def _recordings_in(self, split: str, entry: Path) -> list[Path]:
        if entry.suffix.lower() != ".txt":
            return find_recordings(entry)
        found = []
        for line in filter(str.strip, read_text(entry).split("\n")):
            name, *seconds = stretch.groups() if (stretch := _STRETCH.fullmatch(line.strip())) else [line]
            for path in find_recordings(Path(os.path.abspath(entry.parent / as_path(name)))):  # noqa: PTH100
                found.append(path)
                if seconds:
                    start_us, end_us = (int(Decimal(each).scaleb(6)) for each in seconds)
                    self._stretches[split, path].append((start_us, end_us))
        return found

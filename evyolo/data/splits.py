"""The files of each split, and the task that their labels are for."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from evyolo.data.layouts import folder_labels, has_intervals
from evyolo.errors import InputError, blame
from evyolo.io.labels import labels_beside
from evyolo.io.opening import find_recordings

SPLITS = ("train", "val", "test")
_FOLDER_NAMES = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


def as_path(value: Any) -> Path:
    if not isinstance(value, str | int | Path):
        raise InputError("`path`, `train`, `val` and `test` take file or folder names.")
    return Path(str(value).strip().replace("\\", "/")).expanduser()


def splits_in(folder: Path) -> dict[str, str]:
    """The splits of a folder that no data.yaml describes. Without a train folder, all of it is to be split."""
    found = {_FOLDER_NAMES.get(each.name.lower()): each.name for each in sorted(folder.glob("*/"))}
    return {split: found[split] for split in SPLITS if split in found} if "train" in found else {"train": "."}


class Splits:
    def __init__(self, file: Path, entries: dict[str, list[Path]]) -> None:
        self.file, self.entries = file, entries
        self._found: dict[str, dict[Path, list[Path]]] = {}

    def places(self, split: str) -> dict[Path, list[Path]]:
        """Each of a split's folders, files or lists, with the recordings in it."""
        if split not in self.entries:
            raise InputError(f"{self.file} has no `{split}:` entry. Add one that names a folder of recordings.")
        if split not in self._found:
            with blame(f"{self.file}, `{split}:`"):
                self._found[split] = {entry: _recordings_in(entry) for entry in self.entries[split]}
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


def _recordings_in(entry: Path) -> list[Path]:
    if entry.suffix.lower() != ".txt":
        return find_recordings(entry)
    with blame(entry, OSError, UnicodeError):
        lines = entry.read_text("utf-8-sig").splitlines()
    return [path for line in lines if line.strip() for path in find_recordings(entry.parent / as_path(line))]

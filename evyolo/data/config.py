"""Reading data.yaml."""

from __future__ import annotations

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from evyolo.data.layouts import hold_out, is_tonic_gesture
from evyolo.data.splits import SPLITS, Splits, as_path, entries_below, splits_in
from evyolo.errors import InputError, blame, log, require_known
from evyolo.io.files import PathLike
from evyolo.io.formats.decoder import ReadOptions
from evyolo.io.labels import EMPTY_CLASS, NEEDS_NAMES, names_beside, names_by_id
from evyolo.io.opening import open_source
from evyolo.io.recording import Recording
from evyolo.io.tensors import TensorFile
from evyolo.io.yaml_files import read_yaml
from evyolo.metrics.protocols import PROTOCOLS
from evyolo.sources.settings import ENCODING_KEYS, READING_KEYS, Settings, merge

_LABEL_KEYS = ("names", "nc", "class_map", "labels_in", "unlabelled")
_KEYS = (*SPLITS, *READING_KEYS, *_LABEL_KEYS, "path", "encoding", "hold_out", "protocol")
_HELD_OUT = {"val": 0.2, "test": 0.1}


@dataclass(frozen=True)
class DataConfig:
    """A data set as its YAML file describes it. docs/data.md lists the keys."""

    file: Path
    splits: Splits
    task: str  # detect or classify
    names: dict[int, str]  # the model's classes, from 0; none where class folders or intervals are to give them
    class_map: dict[int, int | None]  # id in the label files → the model's class, or None for no object
    settings: Settings
    labels_in: str | None
    unlabelled: str | None  # skip or empty
    protocol: str
    hold_out: dict[str, float]  # the shares of the train split's files that other splits take
    overrides: dict[str, Any]  # those that decide where the files are, and how they read

    @classmethod
    def load(cls, file: Path, path: PathLike | None = None, **overrides: Any) -> DataConfig:
        """`path` replaces the file's own, and `overrides` its reading and encoding settings."""
        file = file / "data.yaml" if (file / "data.yaml").exists() else file
        keys = {} if file.is_dir() else lower_keys(read_yaml(file))
        kept = {key: overrides[key] for key in READING_KEYS if key in overrides}
        with blame(file):
            _warn_of_unknown_keys(file, keys)
            root = (file if file.is_dir() else file.parent) / as_path(keys.get("path", "."))
            if path is not None:
                root, kept = as_path(path), kept | {"path": str(as_path(path).absolute())}
            keys |= {} if keys.keys() & SPLITS else splits_in(root)
            entries = {name: entries_below(root, _as_list(keys[name])) for name in SPLITS if name in keys}
            settings = Settings.parse(merge(settings_in(keys), overrides))
            splits, by_id = Splits(file, entries), _names_by_id(keys, root)
            task = splits.task(by_id.values(), by_id)
            names, class_map = _classes(keys, by_id, task)
            labels_in = _choice(keys, "labels_in", ("sensor", "tensor"))
            unlabelled = _choice(keys, "unlabelled", ("skip", "empty"))
            protocol = _choice(keys, "protocol", tuple(PROTOCOLS)) or "coco"
            shares = _hold_out(keys, entries, task)
            return cls(file, splits, task, names, class_map, settings, labels_in, unlabelled, protocol, shares, kept)

    def open(self, split: str) -> list[Recording | TensorFile]:
        return [self.open_one(path, not index) for index, path in enumerate(self.recordings(split))]

    def open_one(self, path: Path, is_first: bool) -> Recording | TensorFile:
        """What is inferred of a split's first recording is logged, and the same is not said of every other."""
        reading = self.settings.reading
        if is_tonic_gesture(path):
            reading = ReadOptions(reading.sensor or (128, 128), tuple("xypt"), "ms")
        if isinstance(file := open_source(path, reading), Recording):
            file.reports = is_first
        return file

    def recordings(self, split: str) -> list[Path]:
        places = self.splits.places(self.source_of(split))
        return list(self.share_of(split, {path: "" for paths in places.values() for path in paths}))

    def source_of(self, split: str) -> str:
        return "train" if split in self.hold_out else split

    def share_of(self, split: str, labels: dict[Path, str]) -> dict[Path, str]:
        """Of the files of `source_of(split)`, each with its class, those that are the split's."""
        if not self.hold_out or self.source_of(split) != "train":
            return labels
        split_of = hold_out(labels, self.hold_out)
        return {path: label for path, label in labels.items() if split_of[path] == split}

    @property
    def present_splits(self) -> list[str]:
        return [split for split in SPLITS if split in self.splits.entries or split in self.hold_out]


def lower_keys(keys: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).strip().lower(): value for key, value in keys.items() if value not in (None, "")}


def _warn_of_unknown_keys(file: Path, keys: dict[str, Any]) -> None:
    for key in keys.keys() - {*_KEYS, "channels"}:
        if key in ENCODING_KEYS:
            raise InputError(f"`{key}:` belongs in the `encoding:` block. Indent it below a line `encoding:`.")
        close = get_close_matches(key, _KEYS, n=1)
        log.warning(f"{file}: `{key}:` is ignored." + (f" Did you mean `{close[0]}:`?" if close else ""))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _hold_out(keys: dict[str, Any], entries: dict[str, list[Path]], task: str) -> dict[str, float]:
    given = keys.get("hold_out", {})
    if task == "detect" and not given:
        return {}
    are_shares = isinstance(given, dict) and all(isinstance(each, float) and each > 0 for each in given.values())
    if not are_shares or given.keys() - _HELD_OUT.keys() or sum(given.values()) >= 1:
        raise InputError(
            "`hold_out:` takes the shares of the training files to set aside, as in {val: 0.1, test: 0.1}."
        )
    is_train = {split: entries.get(split) == entries.get("train") for split in _HELD_OUT}
    if both := [split for split in given if split in entries and not is_train[split]]:
        raise InputError(f"`{both[0]}:` has its own files, and a share in `hold_out:` as well. Keep one.")
    wanted = [split for split in _HELD_OUT if split in given or is_train[split] or split not in (*entries, "test")]
    return {split: given.get(split, _HELD_OUT[split]) for split in wanted}


def _choice(keys: dict[str, Any], key: str, choices: tuple[str, ...]) -> str | None:
    if key not in keys:
        return None
    require_known(f"`{key}:` value", value := str(keys[key]).lower(), choices)
    return value


def _names_by_id(keys: dict[str, Any], root: Path) -> dict[int, str]:
    count = keys["nc"] if isinstance(keys.get("nc"), int) else 0
    numbered = {index: f"class_{index}" for index in range(min(count, 10_000))}
    return names_by_id(keys.get("names")) or names_beside(root) or numbered


def _classes(keys: dict[str, Any], by_id: dict[int, str], task: str) -> tuple[dict[int, str], dict[int, int | None]]:
    """Number the model's classes from 0. Ids may have gaps, and those with the same name merge."""
    if task == "detect" and not by_id:
        raise InputError(f"{NEEDS_NAMES} Clips to classify go in a folder for each class.")
    objects = dict.fromkeys(name for name in by_id.values() if task == "classify" or name.lower() != EMPTY_CLASS)
    numbers = {name: number for number, name in enumerate(objects)}
    class_map = {key: numbers.get(name) for key, name in by_id.items()}
    given = keys.get("class_map", {})
    if not isinstance(given, dict) or not all(str(key).isdecimal() for key in given):
        raise InputError("`class_map:` takes label ids to names, as in `class_map: {3: car, 5: null}`.")
    targets: dict[Any, int | None] = {None: None} | class_map | numbers
    for key, target in given.items():
        require_known("`class_map:` target", target, targets)
        class_map[int(key)] = targets[target]
    return dict(enumerate(objects)), class_map


def settings_in(keys: dict[Any, Any]) -> dict[str, Any]:
    """The keys of a data.yaml that `Settings.parse` takes."""
    keys = lower_keys(keys)
    if not isinstance(block := keys.get("encoding", {}), dict):
        raise InputError("`encoding:` must be a block of settings, as in `encoding: {window_ms: 50}`.")
    return lower_keys(block) | {key: keys[key] for key in READING_KEYS if key in keys}

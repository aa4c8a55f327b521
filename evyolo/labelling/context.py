"""What lies around a label file: its recording, its class names, and the record of its frames."""

from dataclasses import dataclass
from glob import escape
from pathlib import Path
from typing import Any

from evyolo.boxes import Boxes
from evyolo.data.config import lower_keys, settings_in
from evyolo.errors import InputError, blame, log
from evyolo.io.label_formats.record import SUFFIX, Record
from evyolo.io.labels import names_beside, names_by_id, recording_name
from evyolo.io.opening import is_recording
from evyolo.io.yaml_files import read_yaml
from evyolo.sources.base import Frames
from evyolo.sources.settings import READING_KEYS

_LEVELS_UP = 3
_SHOWN_SETTINGS = (
    *READING_KEYS,
    "window_ms",
    "step_ms",
    "window_events",
    "step_events",
    "representation",
    "full_scale",
)


@dataclass(frozen=True)
class Labels:
    """One recording's boxes, with what is known around them."""

    boxes: Boxes
    names: dict[int, str]
    frames: Frames | None
    record: Record | None = None


def name_of(path: Path) -> str:
    """`drive` for drive_td.dat, and for drive_bbox.npy."""
    return recording_name(path).removesuffix("_bbox")


def recording_of(labels: Path) -> Path | None:
    beside = sorted(each for each in labels.parent.glob(f"{escape(name_of(labels))}*") if is_recording(each))
    return next((each for each in beside if name_of(each) == name_of(labels)), None)


def _folders_around(path: Path) -> list[Path]:
    return [each for each in (path.absolute(), *path.absolute().parents[:_LEVELS_UP]) if each.is_dir()]


def nearest_description(path: Path) -> Path | None:
    return next((each / "data.yaml" for each in _folders_around(path) if (each / "data.yaml").is_file()), None)


def description_of(path: Path, file: Path | None) -> tuple[dict[int, str], dict[str, Any], str | None]:
    """Class names, settings and `labels_in` for a box file, from its data.yaml."""
    if file is None:
        return next(filter(None, map(names_beside, _folders_around(path))), {}), {}, None
    keys = lower_keys(read_yaml(file))
    with blame(file):
        names = names_by_id(keys.get("names")) or names_beside(file.parent) or names_beside(path.parent)
        settings = {key: value for key, value in settings_in(keys).items() if key in _SHOWN_SETTINGS}
    return names, settings, str(keys.get("labels_in", "")).lower() or None


def find_record(source: Path, target: Path) -> Record | None:
    """Beside the tool's file or above it, or beside the target: the one of the same name, or the only one."""
    for folder in (*_folders_around(source), target.parent):
        records = [Record.load(each) for each in sorted(folder.glob(f"*{SUFFIX}"))]
        of_source = [each for each in records if each.stem == source.stem]
        fitting = of_source or [each for each in records if each.recording == name_of(target)] or records
        if len({(each.recording, each.zoom, *each.times_us) for each in fitting}) > 1:
            raise InputError(
                f"{folder} holds several records of frames. Name the one of {source.name}: --record x{SUFFIX}"
            )
        if fitting:
            log.info(f"The frames are those of {fitting[0].recording}, by {folder / fitting[0].stem}{SUFFIX}")
            return fitting[0]
    return None

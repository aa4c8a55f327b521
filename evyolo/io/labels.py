"""Box files: `_bbox.npy` in every layout that Prophesee's data sets use, and CSV for detections."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from evyolo.boxes import Boxes
from evyolo.errors import InputError, blame
from evyolo.io import layouts, rvt
from evyolo.io.arrays import NumpyArray, npz_members
from evyolo.io.files import atomic, require_file
from evyolo.io.tables import as_cell

EVENT_BBOX = np.dtype(
    {
        "names": ["t", "x", "y", "w", "h", "class_id", "track_id", "class_confidence"],
        "formats": ["<i8", "<f4", "<f4", "<f4", "<f4", "<u4", "<u4", "<f4"],
        "itemsize": 40,
    }
)
BOX_SUFFIXES = (".npy", ".csv")
DICTIONARY = "label_map_dictionary.json"
EMPTY_CLASS = "empty"  # Metavision's mark for a frame that was reviewed and holds no object
NEEDS_NAMES = "`names:` must list the classes, as in `names: [car, pedestrian]` or `names: {0: car}`."


def recording_name(recording: Path) -> str:
    """`a` for a.h5, a_td.dat and a_td.dat.h5."""
    if recording.is_dir():
        return recording.name
    if sequence := layouts.dsec_sequence(recording):
        return sequence.name
    return re.sub(r"(_td|_cd)?(\.dat)?$", "", recording.stem, count=1, flags=re.IGNORECASE)


def labels_beside(recording: Path) -> Path:
    if rvt.is_recording(recording):
        return rvt.labels_of(recording)
    exact = recording.with_name(f"{recording.stem}_bbox.npy")
    usual = exact if exact.exists() else recording.with_name(f"{recording_name(recording)}_bbox.npy")
    return usual if usual.exists() else layouts.labels_of(recording) or usual


def holds_boxes(path: Path) -> bool:
    if path.name.lower().endswith("_bbox.npy") or path.name == "labels.npz":
        return True
    return path.suffix.lower() == ".npy" and path.is_file() and "class_id" in (NumpyArray(path).dtype.names or ())


def names_by_id(names: Any) -> dict[int, str]:
    """From a list of names, or from ids with names."""
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names) if isinstance(names, list) else [])
    if (names and not pairs) or not all(str(key).isdecimal() and isinstance(name, str | int) for key, name in pairs):
        raise InputError(NEEDS_NAMES)
    return dict(sorted((int(key), str(name)) for key, name in pairs))


def names_beside(folder: Path) -> dict[int, str]:
    """Those of Metavision's dictionary, if the folder has one."""
    with blame(folder / DICTIONARY, ValueError):
        return names_by_id(json.loads((folder / DICTIONARY).read_bytes())) if (folder / DICTIONARY).exists() else {}


def write_names(folder: Path, names: Mapping[int, str]) -> None:
    with atomic(folder / DICTIONARY) as partial:
        partial.write_text(json.dumps(names, ensure_ascii=False, indent=2), "utf-8")


def _load_rows(path: Path) -> np.ndarray:
    require_file(path)
    if not path.stat().st_size:
        raise InputError(f"{path} is empty (0 bytes).")
    array = npz_members(path).get("labels") if path.suffix.lower() == ".npz" else NumpyArray(path)
    if array is None:
        raise InputError(f"{path} has no array 'labels'.")
    return array.whole().reshape(-1)


def read_boxes(path: Path) -> Boxes:
    """Read by field name, whatever the order and widths, and sort by time."""
    rows = _load_rows(path)
    present = {name.lower(): name for name in rows.dtype.names or ()}

    def column(*names: str, default: int | None = None) -> np.ndarray | int:
        name = next((present[name] for name in names if name in present), None)
        if name is not None:
            return rows[name]
        if default is None and len(rows):
            raise InputError(
                f"{path} has no field {' or '.join(names)}. Boxes need the fields t (or ts), x, y, w, h and class_id; "
                f"it has {', '.join(present) or 'no named fields'}."
            )
        return np.full(len(rows), default or 0)

    t, class_id = column("t", "ts"), column("class_id")
    x, y, w, h = map(column, "xywh")
    _refuse_rows(
        path, ~np.logical_and.reduce([np.isfinite(each) for each in (t, x, y, w, h, class_id)]), "NaN or infinity"
    )
    _refuse_rows(path, np.minimum(w, h) < 0, "a negative width or height")
    confidence, track_id = column("class_confidence", "confidence", default=1), column("track_id", default=0)
    boxes = Boxes.of(t, np.stack([x, y, w, h], axis=1), class_id, confidence, track_id)
    return boxes[np.argsort(boxes.t, kind="stable")] if (np.diff(boxes.t) < 0).any() else boxes


def _refuse_rows(path: Path, bad: np.ndarray, cause: str) -> None:
    if bad.any():
        raise InputError(
            f"{path} has {cause} in {bad.sum()} of its boxes, first in row {bad.argmax()}. Mend or drop them."
        )


@contextmanager
def box_writer(path: Path, names: Mapping[int, str]) -> Iterator[Callable[[Boxes], object]]:
    """Yield a function that appends boxes to a Metavision `EventBbox` array, or to a CSV file."""
    with atomic(path) as partial:
        writer = _csv_writer(partial, names) if path.suffix.lower() == ".csv" else _npy_writer(partial)
        with writer as write:
            yield write


def write_boxes(path: Path, boxes: Boxes) -> None:
    with box_writer(path, {}) as write:
        write(boxes)


def _as_event_bbox(boxes: Boxes) -> np.ndarray:
    rows = np.zeros(len(boxes), EVENT_BBOX)
    columns = (boxes.t, *boxes.xywh.T, boxes.class_id, boxes.track_id, boxes.confidence)
    for name, values in zip(EVENT_BBOX.names or (), columns, strict=True):
        rows[name] = values
    return rows


@contextmanager
def _npy_writer(path: Path) -> Iterator[Callable[[Boxes], object]]:
    # NumPy pads the header so that the row count can grow in place.
    header = np.lib.format.header_data_from_array_1_0(np.zeros(0, EVENT_BBOX))
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        start = file.tell()
        yield lambda boxes: file.write(_as_event_bbox(boxes).tobytes())
        count = (file.tell() - start) // EVENT_BBOX.itemsize
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (count,)})


@contextmanager
def _csv_writer(path: Path, names: Mapping[int, str]) -> Iterator[Callable[[Boxes], object]]:
    text = {key: as_cell(name) for key, name in names.items()}
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow([*(EVENT_BBOX.names or ()), "class_name"])
        yield lambda boxes: table.writerows([*row, text.get(row["class_id"], "")] for row in _as_event_bbox(boxes))

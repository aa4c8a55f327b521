"""Box files: `_bbox.npy` in every layout that Prophesee's data sets use, and CSV for detections."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from evyolo.boxes import Boxes
from evyolo.errors import InputError
from evyolo.io import rvt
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


def recording_name(recording: Path) -> str:
    """`a` for a.h5, a_td.dat and a_td.dat.h5."""
    if recording.is_dir():
        return recording.name
    return re.sub(r"(_td|_cd)?(\.dat)?$", "", recording.stem, count=1, flags=re.IGNORECASE)


def labels_beside(recording: Path) -> Path:
    if rvt.is_recording(recording):
        return rvt.labels_of(recording)
    exact = recording.with_name(f"{recording.stem}_bbox.npy")
    return exact if exact.exists() else recording.with_name(f"{recording_name(recording)}_bbox.npy")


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
    xywh = np.stack([column(name) for name in "xywh"], axis=1)
    _refuse_rows(path, ~np.isfinite(xywh).all(axis=1) | ~np.isfinite(t) | ~np.isfinite(class_id), "NaN or infinity")
    _refuse_rows(path, xywh[:, 2:].min(axis=1) < 0, "a negative width or height")
    confidence, track_id = column("class_confidence", "confidence", default=1), column("track_id", default=0)
    boxes = Boxes.of(t, xywh, class_id, confidence, track_id)
    return boxes[np.argsort(boxes.t, kind="stable")]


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

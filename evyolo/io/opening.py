"""From a path to its reader. A file's first bytes decide its format, and its suffix only where they cannot."""

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from evyolo.errors import InputError, blame, log
from evyolo.events import Events
from evyolo.io import layouts, rvt
from evyolo.io.files import PathLike, files_below, require_file
from evyolo.io.formats.columns import TableDecoder, role_of
from evyolo.io.formats.decoder import Decoder, ReadOptions
from evyolo.io.labels import holds_boxes, labels_beside, recording_name
from evyolo.io.recording import CHUNK_EVENTS, Recording
from evyolo.io.tensors import TensorFile

Source = PathLike | Events | np.ndarray | Mapping[str, np.ndarray]

# First bytes, suffixes, and the opener in `formats`, which is imported when a file needs it.
_FORMATS = [
    (b"\x89HDF", (".h5", ".hdf5"), "containers.open_h5"),
    (b"% ", (".raw", ".dat"), "prophesee.open_prophesee"),
    (b"#!AER-DAT", (".aedat4", ".aedat"), "aedat.open_aedat"),
    (b"PK\x03\x04", (".npz",), "containers.open_npz"),
    (b"\x93NUMPY", (".npy",), "containers.open_npy"),
    (None, (".bin",), "atis.open_atis"),
    (None, (".csv", ".tsv", ".txt"), "text.TextDecoder"),
]
SUFFIXES = [suffix for _, suffixes, _ in _FORMATS for suffix in suffixes]
LARGE_BYTES = 32 << 20  # from here up, a pass over a file costs more than keeping its index
_TEXT_SUFFIXES = _FORMATS[-1][1]


def open_source(source: Source, options: ReadOptions, chunk_events: int = CHUNK_EVENTS) -> Recording | TensorFile:
    if isinstance(source, Events | np.ndarray | Mapping):
        with blame("the array"):
            return Recording("the array", _in_memory(source, options), options.sensor, chunk_events)
    path = Path(source)
    if rvt.is_recording(path):
        return rvt.open_tensors(path)
    require_file(path)
    with blame(path, OSError):
        opened = _opener(path)(path, options)
    if isinstance(opened, TensorFile):
        return opened
    status = path.stat()
    is_large, changes = status.st_size >= LARGE_BYTES, (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    identity = (path.resolve(), *changes, options) if is_large else None
    return Recording(str(path), opened, options.sensor, chunk_events, identity)


def _in_memory(source: Any, options: ReadOptions) -> Decoder:
    decoder = TableDecoder("arrays", table_of(source), options, "us" if isinstance(source, Events) else None)
    decoder.sensor = (source.width, source.height) if isinstance(source, Events) else None
    return decoder


def table_of(source: Any) -> Any:
    """A dict of the event columns of `Events` or a mapping. An array is a table already."""
    if isinstance(source, Events):
        return dict(zip("txyp", source.columns, strict=True))
    if isinstance(source, Mapping):
        return {name: column for name, column in source.items() if role_of(name)} or np.zeros(0)
    return source


def _opener(path: Path) -> Callable[[Path, ReadOptions], Decoder | TensorFile]:
    with path.open("rb") as file:
        head = file.read(4096)
    if not head:
        raise InputError("it is empty (0 bytes).")
    suffix = path.suffix.lower()
    # Text may open with a "% " comment, and an ATIS event with the same two bytes.
    is_own_suffix = suffix in (*_TEXT_SUFFIXES, ".bin") and not any(key in head for key in (b"% evt ", b"% format "))
    by_content = [
        name
        for magic, _, name in _FORMATS
        if magic and head.startswith(magic) and (len(magic) > 2 or not is_own_suffix)
    ]
    by_suffix = [name for _, suffixes, name in _FORMATS if suffix in suffixes]
    if not by_content + by_suffix:
        raise InputError(f"it is in no format that evyolo reads ({', '.join(SUFFIXES)}).")
    module, name = (by_content + by_suffix)[0].split(".")
    return getattr(import_module(f"evyolo.io.formats.{module}"), name)


def find_recordings(place: Path) -> list[Path]:
    """The file itself, or the recordings in a folder: one for each name, where it is there in several formats."""
    if not place.exists():
        raise InputError(f"{place} does not exist.")
    if not place.is_dir():
        return [place]
    files = [path for path in files_below(place, SUFFIXES) if not path.stem.lower().endswith(("_bbox", "_labels"))]
    chosen: dict[tuple[Path, str], Path] = {}
    for path in sorted(files, key=lambda each: SUFFIXES.index(each.suffix.lower())):
        if folder := rvt.recording_around(path):
            chosen[folder, ""] = folder
        elif sequence := layouts.dsec_sequence(path):
            chosen[sequence, ""] = layouts.dsec_events(sequence)
        elif path.suffix.lower() not in _TEXT_SUFFIXES or _is_table(path):
            first = chosen.setdefault((path.parent, recording_name(path)), path)
            if first != path:
                log.info(f"{path} is passed over for {first.name}, which has the same name.")
    if not chosen:
        raise InputError(f"{place} holds no recordings ({', '.join(SUFFIXES)}).")
    return sorted(chosen.values())


def is_recording(path: Path) -> bool:
    """Whether it is events or frames in a binary format. Text could as well be labels."""
    is_binary = path.suffix.lower() in SUFFIXES and path.suffix.lower() not in _TEXT_SUFFIXES
    return rvt.is_recording(path) or (is_binary and not holds_boxes(path))


def _is_table(path: Path) -> bool:
    """Whether a text file is a recording, and not a note or a list that lies among them."""
    with path.open("rb") as file:
        head = file.read(1 << 16)
    is_mostly_digits = sum(map(head.count, b"0123456789")) > 0.4 * len(head)
    is_other = path.stem.lower() in ("train", "val", "test") or b"BB_" in head or b"class_id" in head
    return labels_beside(path).exists() or (is_mostly_digits and not is_other)

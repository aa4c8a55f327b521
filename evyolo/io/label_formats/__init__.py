"""The files of labelling tools. Each format reads and writes `Marks`, and has one row here."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evyolo.errors import InputError
from evyolo.io.files import files_below
from evyolo.io.label_formats import coco, cvat, label_studio, metavision, mot, table, voc, yolo
from evyolo.io.label_formats.marks import Document, Mark
from evyolo.io.label_formats.record import SUFFIX, Record
from evyolo.io.labels import DICTIONARY


@dataclass(frozen=True)
class Format:
    read: Callable[[Path, Record], Document]
    write: Callable[[Path, list[Mark], Record], None]
    suffixes: tuple[str, ...]  # of what it writes; "" for a folder
    media: str | None  # a video's or each picture's name. None where boxes are in µs and sensor pixels.
    needs_tracks: bool = False  # an object has one id, which no other in its frame has
    frame_files: str = ""  # where each frame has a file of labels, its name


FORMATS = {
    "csv": Format(table.read, table.write, (".csv",), None),
    "metavision": Format(metavision.read, metavision.write, (".txt",), None, True),
    "cvat": Format(cvat.read, cvat.write, (".xml",), "{stem}.mp4", True),
    "coco": Format(coco.read, coco.write, (".json",), coco.PICTURES),
    "label-studio": Format(label_studio.read, label_studio.write, (".json",), "{stem}.mp4", True),
    "mot": Format(mot.read, mot.write, ("", ".txt"), "img1/{number:06d}.jpg", True),
    "yolo": Format(yolo.read, yolo.write, ("",), "images/{picture}.jpg", frame_files="labels/{}.txt"),
    "voc": Format(voc.read, voc.write, ("",), "JPEGImages/{picture}.jpg", frame_files="Annotations/{}.xml"),
}


def format_to_write(target: Path) -> str:
    """The one that the name mentions, or else the first with its suffix."""
    fitting = [name for name, each in FORMATS.items() if target.suffix.lower() in each.suffixes]
    words = re.findall("[a-z]+", target.stem.lower().replace("studio", " studio"))
    named = [name for name in fitting if name.split("-")[-1] in words or (name, words) == ("mot", ["gt"])]
    if not named and not (fitting and target.suffix):
        raise InputError(f"{target} does not say which format to write. Add --format: {', '.join(FORMATS)}.")
    return (named or fitting)[0]


def recognise(source: Path, wanted: str | None = None) -> tuple[str, Path]:
    """The format of a file, or of a tool's export folder, and the file or folder for its reader."""
    files = files_below(source, (".xml", ".json", ".txt", ".csv")) if source.is_dir() else [source]
    files = [each for each in files if not each.name.endswith(SUFFIX) and each.name != DICTIONARY]
    found = [(name, each) for each in files if (name := _format_of(each, source.is_dir()))]
    if wanted and not source.is_dir():
        return wanted, source
    found = [(name, each) for name, each in found if wanted in (None, name)]
    # A tool's export may hold lists and notes in text, which pass for YOLO's files.
    found = [(name, each) for name, each in found if name != "yolo"] or found
    kinds = {(name, source if name in ("yolo", "voc") else each) for name, each in found}
    if len(kinds) != 1:
        cause = "several sets of labels, so name one" if kinds else "no labels that evyolo knows. Say which they are"
        raise InputError(f"{source} holds {cause}, or add --format: {', '.join(FORMATS)}.")
    return kinds.pop()


def _format_of(path: Path, in_folder: bool) -> str | None:
    with path.open("rb") as file:
        head = file.read(1 << 16).lower()
    suffix = path.suffix.lower()
    if suffix == ".xml":
        return "cvat" if b"<annotations" in head else "voc" if b"<annotation" in head else None
    if suffix == ".json":
        is_list = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
        return "label-studio" if is_list or b'"from_name"' in head else "coco"
    if re.search(rb"\bbb_[a-z]", head):
        return "metavision"
    if path.name.lower() == "gt.txt":
        return "mot"
    return {".txt": "yolo" if in_folder else "mot", ".csv": "csv"}.get(suffix)

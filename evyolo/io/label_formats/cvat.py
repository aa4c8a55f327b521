"""CVAT's XML, version 1.1. It writes the form for video, and also reads the form for images."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from evyolo.errors import InputError
from evyolo.io.label_formats.marks import Document, Key, Mark, corners, from_corners, interpolate, tracks
from evyolo.io.label_formats.markup import WHERE, add, number, read_xml, text, write_xml
from evyolo.io.label_formats.record import Record
from evyolo.io.labels import EMPTY_CLASS

_CORNERS = ("xtl", "ytl", "xbr", "ybr")


def read(path: Path, record: Record) -> Document:
    root, marks = read_xml(path), list[Mark]()
    if root.tag != "annotations":
        raise InputError(f"{path} is not CVAT's XML, which opens with <annotations>.")
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise InputError(f"{path} holds several tasks. Export each video's task by itself.")
    stated = root.find("meta//original_size")
    size = (0.0, 0.0) if stated is None else (number(stated, "width"), number(stated, "height"))
    # A track that is never closed lasts to the end of the job.
    frames = min(len(record.times_us), int(number(root, "meta/*/stop_frame", 1e18)) + 1)
    for track in root.iterfind("track"):
        label, keys = text(track, "label"), []
        for each in _shapes(track):
            mark, is_shown = (
                _mark(each, int(number(each, "frame")), label, size, record),
                not number(each, "outside", 0),
            )
            keys.append(Key(mark._replace(track=int(number(track, "id", 0))), is_shown, is_shown))
        marks += interpolate(keys, frames)
    for image in root.iterfind("image"):
        if (frame := record.frame_of(text(image, "name"), image.attrib[WHERE])) is not None:
            size = number(image, "width", 0), number(image, "height", 0)
            marks += [_mark(each, frame, text(each, "label"), size, record) for each in _shapes(image)]
    return Document(marks, dict(enumerate(text(each, "name") for each in root.iterfind("meta//labels/label"))))


def _shapes(parent: Element) -> Iterator[Element]:
    for shape in parent:
        if shape.tag not in ("attribute", "tag"):
            if shape.tag != "box" or number(shape, "rotation", 0) % 180:
                raise InputError(f"{shape.get(WHERE)}: this <{shape.tag}> is no upright box. Redraw or delete it.")
            yield shape


def _mark(shape: Element, frame: int, label: str, size: tuple[float, float], record: Record) -> Mark:
    box, where = from_corners(*(number(shape, key) for key in _CORNERS)), shape.attrib[WHERE]
    return Mark(frame, label, record.fitted(box, size, where), where=where)


def write(path: Path, marks: list[Mark], record: Record) -> None:
    root, frames = Element("annotations"), len(record.times_us)
    SubElement(root, "version").text = "1.1"
    task = add(
        add(root, "meta"),
        "task",
        name=record.recording,
        size=frames,
        mode="interpolation",
        start_frame=0,
        stop_frame=frames - 1,
    )
    labels = add(task, "labels")
    for name in (*record.classes, EMPTY_CLASS):
        add(labels, "label", name=name, type="rectangle", attributes="")
    add(task, "original_size", width=record.size[0], height=record.size[1])
    for track_id, rows in tracks(marks, record.size).items():
        track = SubElement(root, "track", id=str(track_id), label=str(rows[0][0].label))
        for mark, box, goes_on in rows:
            keys = {key: f"{value:.4f}" for key, value in zip(_CORNERS, corners(box), strict=True)}
            keys |= {"occluded": "0", "keyframe": "1", "z_order": "0"}
            SubElement(track, "box", {"frame": str(mark.frame), "outside": "0"} | keys)
            if not goes_on and mark.frame + 1 < frames:
                SubElement(track, "box", {"frame": str(mark.frame + 1), "outside": "1"} | keys)
    write_xml(path, root)

"""Pascal VOC's XML: a file for each labelled picture. Corners count from 0, as in CVAT and LabelImg."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from evyolo.io.files import files_below
from evyolo.io.label_formats.marks import Document, Mark, corners, from_corners, grouped, read_names, write_lines
from evyolo.io.label_formats.markup import WHERE, add, number, read_xml, text, write_xml
from evyolo.io.label_formats.record import Record

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(folder: Path, record: Record) -> Document:
    marks, listed = [], []
    for path in files_below(folder, (".xml",)) or [folder]:
        if (frame := record.frame_of(path.name, str(path))) is None:
            continue
        listed.append(frame)
        root = read_xml(path)
        size = number(root, "size/width", 0), number(root, "size/height", 0)
        for each in root.iterfind("object"):
            box, where = from_corners(*(number(each, f"bndbox/{key}") for key in _CORNERS)), each.attrib[WHERE]
            track = int(number(each, "attributes/attribute[name='track_id']/value", 0))
            marks.append(Mark(frame, text(each, "name"), record.fitted(box, size, where), track, where=where))
    names = [line.split(":")[0] for line in read_names([folder], "labelmap.txt") if not line.startswith("#")]
    return Document(marks, dict(enumerate(name for name in names if name != "background")), listed)


def write(folder: Path, marks: list[Mark], record: Record) -> None:
    by_frame = grouped(marks, "frame")
    for frame, rows in by_frame.items():
        root = Element("annotation")
        SubElement(root, "filename").text = f"{record.picture(frame)}.jpg"
        add(root, "size", width=record.size[0], height=record.size[1], depth=3)
        for mark in rows:
            if mark.box:
                each = add(root, "object", name=mark.label, truncated=0, difficult=0)
                add(
                    each,
                    "bndbox",
                    **{key: f"{value:.4f}" for key, value in zip(_CORNERS, corners(mark.box), strict=True)},
                )
                add(add(each, "attributes"), "attribute", name="track_id", value=mark.track)
        write_xml(folder / "Annotations" / f"{record.picture(frame)}.xml", root)
    subset = record.recording.replace("_", "-")  # VOC keeps names with an underscore for lists of one class
    write_lines(folder / "ImageSets" / "Main" / f"{subset}.txt", map(record.picture, by_frame))
    write_lines(folder / "labelmap.txt", ["background:::", *(f"{name}:::" for name in record.classes)])

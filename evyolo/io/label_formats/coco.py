"""COCO's JSON. A picture that is listed with no box is empty, and one that is not listed is unlabelled."""

from pathlib import Path

from evyolo.errors import InputError, blame
from evyolo.io.label_formats.marks import Document, Mark
from evyolo.io.label_formats.markup import read_json, write_json
from evyolo.io.label_formats.record import Record

PICTURES = "{stem}_frames/{picture}.jpg"


def read(path: Path, record: Record) -> Document:
    content, marks = read_json(path), []
    with blame(
        f"{path} is not COCO's JSON, with images, annotations and categories",
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
    ):
        names = {each["id"]: str(each["name"]) for each in content["categories"]}
        images = {each["id"]: (each, record.frame_of(each["file_name"], str(path))) for each in content["images"]}
        for index, each in enumerate(content["annotations"]):
            where = f"{path}, annotation {each.get('id', index)}"
            if each["image_id"] not in images or each["category_id"] not in names:
                raise InputError(
                    f"{where}: its image {each['image_id']} or its class {each['category_id']} is not listed."
                )
            image, frame = images[each["image_id"]]
            if frame is not None:
                extras = each.get("attributes", {}) | each
                box = record.fitted(
                    tuple(map(float, each["bbox"])), (image.get("width", 0), image.get("height", 0)), where
                )
                track, confidence = int(extras.get("track_id", 0)), float(extras.get("score", 1))
                marks.append(Mark(frame, names[each["category_id"]], box, track, confidence, where))
        listed = [frame for _, frame in images.values() if frame is not None]
        return Document(marks, dict(enumerate(name for _, name in sorted(names.items()))), listed)


def write(path: Path, marks: list[Mark], record: Record) -> None:
    width, height = record.size
    images = [
        {"id": frame + 1, "file_name": f"{record.picture(frame)}.jpg", "width": width, "height": height}
        for frame in sorted({mark.frame for mark in marks})
    ]
    annotations = [
        {"id": index + 1, "image_id": mark.frame + 1, "category_id": record.classes.index(str(mark.label)) + 1}
        | {"bbox": [round(value, 4) for value in mark.box], "area": mark.box[2] * mark.box[3], "iscrowd": 0}
        | {"segmentation": [], "attributes": {"track_id": mark.track}}
        | ({"score": mark.confidence} if mark.confidence < 1 else {})
        for index, mark in enumerate(marks)
        if mark.box
    ]
    categories = [{"id": index + 1, "name": name, "supercategory": ""} for index, name in enumerate(record.classes)]
    write_json(
        path, {"info": {}, "licenses": [], "images": images, "annotations": annotations, "categories": categories}
    )

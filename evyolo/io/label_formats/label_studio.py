"""Label Studio's JSON for video: boxes in percent, on frames that count from 1."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from evyolo.errors import InputError, blame, log
from evyolo.io.label_formats.marks import Document, Key, Mark, interpolate, tracks
from evyolo.io.label_formats.markup import read_json, write_json, write_xml
from evyolo.io.label_formats.record import Record
from evyolo.io.labels import EMPTY_CLASS

_SIDES = ("x", "y", "width", "height")
_OWN_ID = re.compile(r"track(\d{1,9})")


def read(path: Path, record: Record) -> Document:
    content = read_json(path)
    with blame(
        f"{path} is not Label Studio's full JSON export", AttributeError, IndexError, KeyError, TypeError, ValueError
    ):
        regions = _regions(path, content if isinstance(content, list) else [content], record)
        own = [_OWN_ID.fullmatch(str(region.get("id"))) for region in regions]
        fresh = count(max((int(match[1]) for match in own if match), default=0) + 1)
        ids = [int(match[1]) if match else next(fresh) for match in own]
        keys = [list(_keys(path, region, track, record)) for region, track in zip(regions, ids, strict=True)]
    return Document([mark for each in keys for mark in interpolate(each, len(record.times_us))], {})


def _regions(path: Path, tasks: list[Any], record: Record) -> list[Any]:
    video = re.compile(rf"(.*[/=])?(\w{{8}}-)?{re.escape(record.stem)}\.mp4")
    ours = [
        task for task in tasks if len(tasks) == 1 or any(video.fullmatch(str(each)) for each in task["data"].values())
    ]
    if len(ours) != 1:
        raise InputError(f"{path} has {len(ours)} tasks for {record.stem}.mp4, where one is needed.")
    done = [each for each in ours[0].get("annotations", []) if not each.get("was_cancelled")]
    if len(done) != 1:
        log.warning(f"{path} has {len(done)} annotations, so its last {'one' if done else 'prediction'} is taken.")
    results = [each["result"] for each in done or ours[0].get("predictions", []) if isinstance(each, dict)]
    regions = [region for region in (results or [[]])[-1] if region["type"] != "relation"]
    if other := {region["type"] for region in regions} & {"rectanglelabels", "rectangle", "polygonlabels"}:
        raise InputError(f"{path} has {min(other)} on pictures. Export those as COCO, and convert that file.")
    return [region for region in regions if region["type"] == "videorectangle"]


def _keys(path: Path, region: Any, track: int, record: Record) -> Iterator[Key]:
    value = region["value"]
    for key in value["sequence"]:
        where = f"{path}, region {region.get('id')}, frame {key['frame']}"
        if not value.get("labels") or key.get("rotation", 0) % 360:
            raise InputError(f"{where}: the box is rotated, or has no label. Mend or delete it.")
        if "time" in key and abs(key["time"] * record.fps - key["frame"]) > 1.01:
            raise InputError(
                f"{where}: it is at {key['time']:.2f} s, so the project counts frames at another rate than the "
                f'video has. Set frameRate="{record.fps}" in its <Video> tag, and check the boxes.'
            )
        box = tuple(float(key[side]) / 100 * record.size[index % 2] for index, side in enumerate(_SIDES))
        mark = Mark(int(key["frame"]) - 1, str(value["labels"][0]), box, track, where=where)
        yield Key(mark, True, bool(key.get("enabled", True)))


def write(path: Path, marks: list[Mark], record: Record) -> None:
    """A task to import, and beside it the labelling interface, with the video's frame rate."""
    regions, frames = [], len(record.times_us)
    for track, rows in tracks(marks, record.size).items():
        sequence = [
            {"frame": mark.frame + 1, "time": (mark.frame + 1) / record.fps, "enabled": goes_on, "rotation": 0}
            | {side: 100 * box[index] / record.size[index % 2] for index, side in enumerate(_SIDES)}
            for mark, box, goes_on in rows
        ]
        value = {
            "framesCount": frames,
            "duration": frames / record.fps,
            "labels": [rows[0][0].label],
            "sequence": sequence,
        }
        regions.append(
            {"id": f"track{track}", "from_name": "box", "to_name": "video", "type": "videorectangle", "value": value}
        )
    kind = "predictions" if any(mark.confidence < 1 for mark in marks) else "annotations"
    task = {"data": {"video": f"/data/local-files/?d={path.parent.name}/{record.stem}.mp4"}}
    write_json(path, [task | ({kind: [{"result": regions}]} if regions else {})])

    view = Element("View")
    labels = SubElement(view, "Labels", name="labels", toName="video")
    labels.extend(Element("Label", value=name) for name in (*record.classes, EMPTY_CLASS))
    SubElement(view, "Video", name="video", value="$video", frameRate=str(record.fps))
    SubElement(view, "VideoRectangle", name="box", toName="video")
    write_xml(path.with_name(f"{record.stem}.interface.xml"), view, declared=False)

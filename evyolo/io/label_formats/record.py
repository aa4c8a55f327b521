"""The record that goes out with a video or pictures: each frame's time, and the scale of its pixels."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath

from evyolo.errors import InputError, blame, require_version
from evyolo.events import Size
from evyolo.io.label_formats.marks import Box
from evyolo.io.labels import EMPTY_CLASS
from evyolo.io.tables import read_text

SUFFIX = ".frames.json"
FORMAT = 1
_NUMBERED = re.compile(r"(.*?)[_-]?(\d+)(_(jpe?g|png)\.rf\.\w+)?")


@dataclass(frozen=True)
class Record:
    recording: str  # its name, with no folder or suffix
    stem: str  # of the files that went out
    sensor: Size
    size: Size  # of a picture
    zoom: float  # picture pixels in a sensor pixel
    fps: int
    names: dict[int, str]  # by their ids in the box file
    times_us: list[int]  # each frame's label time, at which its window ends

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(name for name in self.names.values() if name.lower() != EMPTY_CLASS))

    def picture(self, frame: int) -> str:
        return f"{self.recording}_{frame:06d}"

    def frame_of(self, picture: str, where: str) -> int | None:
        """From a picture's name, as tools change it. None if it is another recording's."""
        name = PureWindowsPath(picture).name
        if not (match := _NUMBERED.fullmatch(re.sub(r"\.(jpe?g|png|txt|xml)$", "", name, flags=re.IGNORECASE))):
            raise InputError(
                f"{where}: {name} does not end in a frame number. Keep the pictures' names as they went out."
            )
        is_ours = match[1] in ("", "frame", self.recording) or re.fullmatch(
            rf"\w{{8}}-{re.escape(self.recording)}", match[1]
        )
        return int(match[2]) if is_ours else None

    def fitted(self, box: Box, size: tuple[float, float], where: str) -> Box:
        """From the pixels of a picture that a tool may have resized."""
        width, height = size if all(size) else self.size
        if abs(width * self.size[1] / self.size[0] - height) > 2:
            raise InputError(
                f"{where}: its pictures are {width:g}×{height:g}, but those of {self.recording} were "
                f"{self.size[0]}×{self.size[1]}. Name the record that went out with them: --record x{SUFFIX}"
            )
        return tuple(
            value * scale for value, scale in zip(box, [self.size[0] / width, self.size[1] / height] * 2, strict=True)
        )

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False), "utf-8")

    @classmethod
    def load(cls, path: Path) -> Record:
        with blame(
            f"{path} is no record of frames as evyolo writes it", ValueError, KeyError, TypeError, AttributeError
        ):
            stored = json.loads(read_text(path))
            require_version("format", stored.pop("format"), FORMAT)
            stored["names"] = {int(key): str(name) for key, name in stored["names"].items()}
            stored["times_us"] = [int(each) for each in stored["times_us"]]
            return cls(sensor=tuple(stored.pop("sensor")), size=tuple(stored.pop("size")), **stored)

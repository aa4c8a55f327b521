"""Pictures of frames and boxes. All are BGR, as in OpenCV and ultralytics."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

import cv2
import numpy as np

from evyolo.boxes import Boxes
from evyolo.events import Size

BACKGROUND, ON, OFF = (52, 37, 30), (236, 223, 216), (201, 126, 64)
# Warm and green hues, which stand clear of the blue and white events.
_CLASS_COLOURS = [(60, 200, 255), (120, 230, 90), (170, 110, 255), (50, 130, 255), (110, 255, 230), (255, 140, 220)]
_READABLE_WIDTH = 640
_CLIP_TILE = 144
_FONT = cv2.FONT_HERSHEY_SIMPLEX


@cache
def _palette() -> np.ndarray:
    """BGRA as one word, at 256 × OFF + ON. The root keeps a lone event visible beside a saturated edge."""
    off, on = np.indices((256, 256))
    level = np.maximum(off, on)[..., None] / 255
    strength = np.minimum(1, 1.5 * np.sqrt(level))
    colour = np.where((on >= off)[..., None], ON, OFF) * strength + np.multiply(BACKGROUND, 1 - strength)
    return cv2.cvtColor(colour.round().astype(np.uint8), cv2.COLOR_BGR2BGRA).view(np.uint32).ravel()


def draw_events(data: np.ndarray, size: Size | None = None, zoom: float = 1) -> np.ndarray:
    """Draw uint8 (C, H, W), enlarged by `zoom` on a picture of `size`. Even channels are OFF, odd ones ON."""
    off, on = (data[0::2].max(axis=0), data[1::2].max(axis=0)) if len(data) > 1 else (data[0] * 0, data[0])
    words = _palette().take(off.astype(np.uint16) << 8 | on)
    picture = cv2.cvtColor(words.view(np.uint8).reshape(*on.shape, 4), cv2.COLOR_BGRA2BGR)
    if zoom != 1:
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    if size is None or size == picture.shape[1::-1]:
        return picture
    picture = picture[: size[1], : size[0]]
    below, right = size[1] - picture.shape[0], size[0] - picture.shape[1]
    return cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_CONSTANT, value=BACKGROUND)


def captions(boxes: Boxes, names: Mapping[int, str], confidence: bool = True) -> list[str]:
    rows = zip(boxes.class_id.tolist(), boxes.track_id.tolist(), boxes.confidence.tolist(), strict=True)
    return [names[key] + f" #{track}" * bool(track) + f" {score:.2f}" * confidence for key, track, score in rows]


def draw_boxes(picture: np.ndarray, boxes: Boxes, texts: Sequence[str], line_width: int | None = None) -> None:
    """Draw in place, with the first box on top. The boxes are in the picture's pixels."""
    line_width = line_width or max(1, round(max(picture.shape) / 350))
    rows = zip(boxes.xyxy.round().astype(int).tolist(), boxes.class_id.tolist(), texts, strict=True)
    for (left, top, right, bottom), class_id, text in reversed(list(rows)):
        colour = _CLASS_COLOURS[class_id % len(_CLASS_COLOURS)]
        cv2.rectangle(picture, (left, top), (right, bottom), colour, line_width)
        if text:
            tag = _tag(text, _text_scale(picture), BACKGROUND, colour)
            _paste(picture, tag, left - line_width // 2, top - len(tag))


def draw_trails(picture: np.ndarray, history: Sequence[Boxes], zoom: float) -> None:
    """Join the centres that each track of the last frame has had."""
    if not history or not history[-1].track_id.any():
        return
    boxes, now = Boxes.concatenate(history), history[-1]
    centres = (zoom * (boxes.xywh[:, :2] + boxes.xywh[:, 2:] / 2)).round().astype(np.int32)
    for track, class_id in zip(now.track_id.tolist(), now.class_id.tolist(), strict=True):
        cv2.polylines(
            picture, [centres[boxes.track_id == track]], False, _CLASS_COLOURS[class_id % len(_CLASS_COLOURS)], 2
        )


def draw_note(picture: np.ndarray, text: str) -> None:
    """Write in the bottom-left corner."""
    _paste(picture, _tag(text, _text_scale(picture), ON, BACKGROUND), 0, len(picture))


def draw_caption(picture: np.ndarray, text: str) -> None:
    """Write in the top-left corner, large."""
    if text:
        _paste(picture, _tag(text, max(0.4, max(picture.shape) / 640), BACKGROUND, _CLASS_COLOURS[0]), 0, 0)


def draw_clip(data: np.ndarray, caption: str, note: str = "") -> np.ndarray:
    """A clip's beginning, middle and end, side by side."""
    pairs, zoom = data.reshape(-1, 2 - len(data) % 2, *data.shape[1:]), _CLIP_TILE / max(data.shape[1:])
    thirds = [each.max(axis=0) for each in np.array_split(pairs, min(3, len(pairs)))]
    picture = np.hstack([draw_events(each, zoom=max(1, int(zoom))) for each in thirds])
    draw_caption(picture, caption)
    if note:
        draw_note(picture, note)
    return picture


def clock(t_us: int) -> str:
    minutes, milliseconds = divmod(t_us // 1000, 60_000)
    return f"{minutes:02d}:{milliseconds / 1000:06.3f}"


def readable(size: tuple[int, ...]) -> tuple[Size, int]:
    """The size, with even sides, of a frame enlarged until text is readable; and the factor."""
    zoom = max(1, round(_READABLE_WIDTH / max(size)))
    return (size[0] * zoom + size[0] * zoom % 2, size[1] * zoom + size[1] * zoom % 2), zoom


def video_picture(data: np.ndarray, marks: Boxes | str | None, names: Mapping[int, str], elapsed_us: int) -> np.ndarray:
    """A frame with a clock, and a caption or boxes in frame pixels."""
    size, zoom = readable(data.shape[:0:-1])
    picture = draw_events(data, size, zoom)
    if isinstance(marks, str):
        draw_caption(picture, marks)
    elif marks:
        draw_boxes(picture, marks.scaled(zoom), captions(marks, names))
    draw_note(picture, clock(elapsed_us))
    return picture


def contact_sheet(pictures: Sequence[np.ndarray], columns: int | None = None) -> np.ndarray:
    """Lay pictures out in a grid."""
    height, width = np.max([each.shape[:2] for each in pictures], axis=0) + 2
    tiles = [np.pad(each, [(2, height - each.shape[0]), (2, width - each.shape[1]), (0, 0)]) for each in pictures]
    columns = columns or math.ceil(math.sqrt(len(tiles)))
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)])


def _text_scale(picture: np.ndarray) -> float:
    return max(0.4, max(picture.shape) / 1200)


@lru_cache(maxsize=1024)
def _tag(text: str, scale: float, ink: tuple[int, ...], paper: tuple[int, ...]) -> np.ndarray:
    (width, _), _ = cv2.getTextSize(text, _FONT, scale, 1)
    height = round(36 * scale)
    tag = np.full((height, width + 8, 3), paper, np.uint8)
    cv2.putText(tag, text, (4, round(0.75 * height)), _FONT, scale, ink, 1, cv2.LINE_AA)
    return tag


def _paste(picture: np.ndarray, tag: np.ndarray, left: int, top: int) -> None:
    """Copy `tag` in, moved as far as it must be to stay inside the picture."""
    tag = tag[: picture.shape[0], : picture.shape[1]]
    top = min(max(top, 0), picture.shape[0] - tag.shape[0])
    left = min(max(left, 0), picture.shape[1] - tag.shape[1])
    picture[top : top + tag.shape[0], left : left + tag.shape[1]] = tag

"""Putting labels on the right frame and the right pixel."""

from pathlib import Path

import numpy as np

from evyolo.boxes import Boxes
from evyolo.errors import InputError
from evyolo.sources.base import Frames

_JITTER_US = 2000
_SAMPLED_FRAMES = 24
_DECISIVE_RATIO = 2


def assign_to_frames(t: np.ndarray, bounds: np.ndarray, path: Path) -> tuple[np.ndarray, int]:
    """Each sorted label time's frame, or -1; and the count of labels outside the recording.

    A label belongs to the window that ends at or next after it. Of several label times in one window only
    the last is used, so that no object is labelled twice.
    """
    given, t = t, _without_jitter(t)
    frame = np.searchsorted(bounds[:, 1], t)
    inside = (frame < len(bounds)) & (t > bounds[frame.clip(max=len(bounds) - 1), 0])
    _require_same_clock(given, inside, bounds, path)
    last_in_frame = t[np.searchsorted(np.where(inside, frame, frame - 0.5), frame, side="right") - 1]
    return np.where(inside & (t == last_in_frame), frame, -1), int((~inside).sum())


def _without_jitter(t: np.ndarray) -> np.ndarray:
    """Give one time to the rows of one labelled instant, where their times differ by a hair."""
    starts = np.flatnonzero(np.diff(t, prepend=t[0] - 2 * _JITTER_US) > _JITTER_US)
    lengths = np.diff(starts, append=len(t))
    is_high_rate = (t[starts + lengths - 1] - t[starts] > 2 * _JITTER_US).any()
    return t if is_high_rate else np.repeat(t[starts], lengths)


def _require_same_clock(t: np.ndarray, inside: np.ndarray, bounds: np.ndarray, path: Path) -> None:
    start, end = bounds[0, 0], bounds[-1, 1]
    # Times in ms or s crowd into the recording's first thousandth.
    crowded = t[-1] <= end / 500 and np.median(np.diff(np.unique(t), prepend=0)) <= _JITTER_US
    if crowded or inside.mean() < 0.5:
        raise InputError(
            f"{path} has labels from {t[0]:,} to {t[-1]:,} µs, but its recording runs from {start:,} to {end:,} µs. "
            "Label times must be microseconds on the recording's clock; check the frame period too."
        )


def pixel_scale(frames: Frames, boxes: Boxes, frame_of: np.ndarray, path: Path) -> int | None:
    """Sensor pixels in one label pixel, for a tensor that is smaller than its sensor. None if undecided."""
    encoding = frames.encoding
    centres = boxes.xywh[:, :2] + boxes.xywh[:, 2:] / 2
    if (centres > encoding.sensor).any(axis=1).mean() > 0.25:
        raise InputError(
            f"{path} has boxes out to x = {boxes.xyxy[:, 2].max():.0f}, y = {boxes.xyxy[:, 3].max():.0f}, past the "
            f"{encoding.sensor[0]}×{encoding.sensor[1]} sensor. Give its size in data.yaml: `sensor: [width, height]`."
        )
    cell = frames.stored_cell
    if cell == 1 or (centres * cell > encoding.sensor).any(axis=1).mean() > 0.05:
        return 1
    # Both readings fit the frame, so ask which one puts the boxes on the events.
    as_sensor, as_tensor = np.zeros(2), np.zeros(2)
    labelled = np.unique(frame_of)
    for index in labelled[:: -(-len(labelled) // _SAMPLED_FRAMES)]:
        activity, shown = frames[index].data.sum(axis=0), boxes[frame_of == index]
        as_sensor += _activity_and_area(activity, shown.scaled(1 / encoding.scale))
        as_tensor += _activity_and_area(activity, shown.scaled(cell / encoding.scale))
    sensor_density, tensor_density = as_sensor[0] / max(as_sensor[1], 1), as_tensor[0] / max(as_tensor[1], 1)
    if sensor_density > _DECISIVE_RATIO * tensor_density:
        return 1
    return cell if tensor_density > _DECISIVE_RATIO * sensor_density else None


def _activity_and_area(activity: np.ndarray, boxes: Boxes) -> tuple[int, int]:
    corners = boxes.clipped(*activity.shape[::-1]).xyxy.round().astype(int)
    patches = [activity[top:bottom, left:right] for left, top, right, bottom in corners]
    return sum(patch.sum() for patch in patches), sum(patch.size for patch in patches)

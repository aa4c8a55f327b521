"""Putting labels on the right frame and the right pixel."""

from pathlib import Path

import numpy as np

from evyolo.boxes import Boxes
from evyolo.errors import InputError
from evyolo.sampling import evenly
from evyolo.sources.base import Frames

_JITTER_US = 2000
_SAMPLED_FRAMES = 24
_DECISIVE_RATIO = 2


def assign_to_frames(times: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each of the ascending label times' frame, or -1 outside the recording; and whether it is its frame's last.

    A label belongs to the window that ends at or next after it. Training uses only the last label time of a
    window, so that no object is labelled twice.
    """
    frame = np.searchsorted(bounds[:, 1], times)
    inside = (frame < len(bounds)) & (times > bounds[frame.clip(max=len(bounds) - 1), 0])
    frame = np.where(inside, frame, -1)
    return frame, inside & (frame != np.append(frame[1:], -1))


def nearest(times: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each time, the index of the nearest of the ascending others; of two, the later."""
    return np.searchsorted(others[1:] + others[:-1], 2 * times, "right")


def without_jitter(t: np.ndarray) -> np.ndarray:
    """Give one time to the rows of one labelled instant, where their times differ by a hair."""
    starts = np.flatnonzero(np.diff(t, prepend=t[:1] - 2 * _JITTER_US) > _JITTER_US)
    lengths = np.diff(starts, append=len(t))
    is_high_rate = (t[starts + lengths - 1] - t[starts] > 2 * _JITTER_US).any()
    return t if is_high_rate else np.repeat(t[starts], lengths)


def require_same_clock(label_times: np.ndarray, bounds: np.ndarray, path: Path) -> None:
    if not len(t := np.unique(label_times)):
        return
    start, end, inside = bounds[0, 0], bounds[-1, 1], assign_to_frames(t, bounds)[0] >= 0
    # Times in ms or s crowd into the recording's first thousandth.
    crowded = t[-1] <= end / 500 and np.median(np.diff(t, prepend=0)) <= _JITTER_US
    if crowded or inside.mean() < 0.5:
        raise InputError(
            f"{path} has labels from {t[0]:,} to {t[-1]:,} µs, but its recording runs from {start:,} to {end:,} µs. "
            "Label times must be microseconds on the recording's clock; check the frame period too."
        )


def label_scale(frames: Frames, boxes: Boxes, path: Path, labels_in: str | None) -> int:
    if (scale := pixel_scale(frames, boxes, path, labels_in)) is None:
        raise undecided_scale(path, Path("data.yaml"))
    return scale


def undecided_scale(labels: Path, description: Path) -> InputError:
    return InputError(
        f"{labels} may be in sensor pixels or in the smaller tensor's pixels: the boxes fit both. "
        f"Add `labels_in: sensor` or `labels_in: tensor` to {description}."
    )


def pixel_scale(frames: Frames, boxes: Boxes, path: Path, labels_in: str | None) -> int | None:
    """Sensor pixels in one label pixel, for a tensor that is smaller than its sensor. None if undecided."""
    if labels_in or not len(boxes):
        return frames.stored_cell if labels_in == "tensor" else 1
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
    times = np.unique(boxes.t)
    for t in evenly(times, _SAMPLED_FRAMES):
        activity, shown = frames.at(t).data.sum(axis=0), boxes[boxes.t == t]
        as_sensor += _activity_and_area(activity, shown.scaled(1 / encoding.scale))
        as_tensor += _activity_and_area(activity, shown.scaled(cell / encoding.scale))
    frames.close()
    sensor_density, tensor_density = as_sensor[0] / max(as_sensor[1], 1), as_tensor[0] / max(as_tensor[1], 1)
    if sensor_density > _DECISIVE_RATIO * tensor_density:
        return 1
    return cell if tensor_density > _DECISIVE_RATIO * sensor_density else None


def _activity_and_area(activity: np.ndarray, boxes: Boxes) -> tuple[int, int]:
    corners = boxes.clipped(*activity.shape[::-1]).xyxy.round().astype(int)
    patches = [activity[top:bottom, left:right] for left, top, right, bottom in corners]
    return sum(patch.sum() for patch in patches), sum(patch.size for patch in patches)

"""Arrays shaped (C, H, W): scaling them to bytes, shrinking and padding them."""

import cv2
import numpy as np

from evyolo.events import Size

# Added before rounding, so that exact halves go up however the floats that led to them were rounded.
TIE_BREAK = 0.00105


def quantise(values: np.ndarray, full_scale: float, signed: bool = False) -> np.ndarray:
    """Scale (C, H, W) values to bytes. A signed channel becomes two: its negative part, then its positive part."""
    if not signed:
        rows = cv2.convertScaleAbs(values.reshape(-1, values.shape[-1]), alpha=255 / full_scale, beta=TIE_BREAK)
        return rows.reshape(values.shape)
    parts = np.empty((2 * len(values), *values.shape[1:]), np.uint8)
    for index, part in enumerate(parts):
        plane, gain = values[index // 2], (1 if index % 2 else -1) * 255 / full_scale
        cv2.addWeighted(plane, gain, plane, 0, TIE_BREAK, part, cv2.CV_8U)  # what falls below 0 becomes 0
    return parts


def average_blocks(data: np.ndarray, side: int) -> np.ndarray:
    """Shrink uint8 (C, H, W) by averaging blocks. A block that holds anything stays above zero."""
    if side == 1:
        return data
    channels, height, width = data.shape
    height, width = -(-height // side), -(-width // side)
    rows = pad(data, (width * side, height * side)).reshape(channels * height * side, -1).astype(np.float32)
    means = cv2.resize(rows, (width, channels * height), interpolation=cv2.INTER_AREA)
    return np.maximum(quantise(means[None], 255)[0], means > 0).reshape(channels, height, width)


def pad(data: np.ndarray, size: Size) -> np.ndarray:
    """Grow (C, H, W) to `size` with zeros on the right and below, so that no box moves."""
    if data.shape[:0:-1] == size:
        return data
    padded = np.zeros((len(data), size[1], size[0]), data.dtype)
    padded[:, : data.shape[1], : data.shape[2]] = data
    return padded


def canvas_for(size: Size, stride: int) -> Size:
    """The network's input size: whole strides, and at least two, so that batch normalisation has values to average."""
    return max(2, -(-size[0] // stride)) * stride, max(2, -(-size[1] // stride)) * stride


def resize(data: np.ndarray, zoom: float) -> np.ndarray:
    """Scale (C, H, W) plane by plane, since OpenCV averages areas for four channels at most."""
    if zoom == 1:
        return data
    size = [max(1, round(side * zoom)) for side in data.shape[:0:-1]]
    return np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in data])


def shrinking(size: tuple[int, ...], canvas: Size) -> float:
    """The zoom, 1 at most, at which a frame of this size fits the canvas."""
    return min(1, canvas[0] / size[0], canvas[1] / size[1])


def on_canvas(data: np.ndarray, canvas: Size) -> np.ndarray:
    return pad(resize(data, shrinking(data.shape[:0:-1], canvas)), canvas)


def fit(data: np.ndarray, size: Size) -> np.ndarray:
    """Scale (C, H, W) to fill `size` as far as its proportions allow, in the middle."""
    if data.shape[:0:-1] == size:
        return data
    data = resize(data, min(size[0] / data.shape[2], size[1] / data.shape[1]))
    left, top = (size[0] - data.shape[2]) // 2, (size[1] - data.shape[1]) // 2
    return pad(np.pad(data, [(0, 0), (top, 0), (left, 0)]), size)


def resample_time(frames: np.ndarray, steps: int) -> np.ndarray:
    """(N, C, H, W) to (steps, C, H, W), each step the mean of the frames that it covers."""
    if len(frames) == steps:
        return frames
    rows = frames.reshape(len(frames), -1)
    return cv2.resize(rows, (rows.shape[1], steps), interpolation=cv2.INTER_AREA).reshape(steps, *frames.shape[1:])

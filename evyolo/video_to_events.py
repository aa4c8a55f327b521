"""`evyolo simulate`: an ordinary video to events."""

from itertools import chain
from pathlib import Path

from evyolo.errors import InputError
from evyolo.io.event_writers import write_events
from evyolo.io.video import grey_pictures
from evyolo.progress import progress
from evyolo.simulate.camera import Camera


def simulate(video: Path, target: Path, camera: Camera, long_side: int | None = None) -> int:
    """Write the events that `camera` would give if it watched the video, and count them."""
    if target.resolve() == video.resolve():
        raise InputError(f"{target} is the input, which evyolo never overwrites.")
    pictures = grey_pictures(video, long_side)
    if (first := next(pictures, None)) is None:
        raise InputError(f"{video} holds no pictures.")
    return write_events(target, camera.watch(progress(chain([first], pictures), "pictures")))

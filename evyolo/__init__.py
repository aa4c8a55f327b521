"""Object detection and gesture classification for event cameras, on ultralytics YOLO."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evyolo.boxes import Boxes
    from evyolo.encoding import Encoding
    from evyolo.errors import InputError
    from evyolo.events import Events
    from evyolo.model import EventYOLO
    from evyolo.sources import frames, open_recording, read

__version__ = "0.3.0"
__all__ = ["Boxes", "Encoding", "EventYOLO", "Events", "InputError", "frames", "open_recording", "read"]

_HOMES = {
    "Boxes": "boxes",
    "Encoding": "encoding",
    "EventYOLO": "model",
    "Events": "events",
    "InputError": "errors",
    "frames": "sources",
    "open_recording": "sources",
    "read": "sources",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `evyolo --help` loads no library.
    if name not in _HOMES:
        raise AttributeError(f"module 'evyolo' has no attribute {name!r}")
    return getattr(import_module(f"evyolo.{_HOMES[name]}"), name)

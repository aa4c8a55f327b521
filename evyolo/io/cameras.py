"""Cameras, through Metavision or neuromorphic-drivers. Neither adapter has run on hardware."""

import re
from collections.abc import Callable, Generator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from evyolo.errors import InputError, log, reword
from evyolo.events import Size

Packets = Generator[tuple[Any, int | None], None, None]  # events, and the time that the camera has reached
_SLICE_US = 1000
_TIMEOUT_S = 0.1
_DRIVER_ERRORS = (ImportError, OSError, RuntimeError, ValueError)


class Camera(NamedTuple):
    sensor: Size
    packets: Packets


def camera_serial(source: object) -> str | None:
    """The serial of `camera:SERIAL`, an empty one for `camera`, and otherwise None. A file of that name wins."""
    match = re.fullmatch(r"camera(?::(.+))?", str(source)) if isinstance(source, str | Path) else None
    return (match[1] or "") if match and not Path(match[0]).exists() else None


def open_camera(serial: str) -> Camera:
    drivers: dict[str, Callable[[str], Camera]] = {
        "metavision_core": _metavision,
        "neuromorphic_drivers": _neuromorphic,
    }
    failures = []
    for name in filter(find_spec, drivers):
        try:
            sensor, packets = drivers[name](serial)
            return Camera(sensor, _until_unplugged(packets))
        except _DRIVER_ERRORS as error:
            failures.append(f"{name}: {error}")
    if failures:
        raise InputError(f"no camera opens ({'; '.join(failures)}). Check its cable, and that no other program has it.")
    raise InputError("a camera needs a driver. Install Prophesee's Metavision, or pip install 'evyolo[camera]'")


def _until_unplugged(packets: Packets) -> Packets:
    with reword(lost := "the camera stopped sending, as it does when unplugged", *_DRIVER_ERRORS):
        yield from packets
    raise InputError(f"{lost}.")


def _metavision(serial: str) -> Camera:
    slices = import_module("metavision_core.event_io").EventsIterator(serial, delta_t=_SLICE_US)
    height, width = slices.get_size()
    return Camera((width, height), ((events, slices.get_current_time()) for events in slices))


def _neuromorphic(serial: str) -> Camera:
    device = import_module("neuromorphic_drivers").open(iterator_timeout=_TIMEOUT_S, serial=serial or None)

    def packets() -> Packets:
        with device:
            for status, packet in device:
                if packet is not None and packet.polarity_events_overflow_indices is not None:
                    log.warning("The camera's driver lost events: they came faster than they were read.")
                yield packet and packet.polarity_events, status.ring and status.ring.current_t

    return Camera((device.properties().width, device.properties().height), packets())

"""This process's place in a training run of several, and starting such a run on one machine."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence

import psutil

from evyolo.errors import InputError

_POLL_S = 0.2
_CACHE_SHARE_OF_FREE_MEMORY = 0.25


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def count_here() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK", 0))


def is_first() -> bool:
    """The first process alone writes files and reports."""
    return count() == 1 or int(os.environ.get("RANK", 0)) == 0


def memory_for_a_cache() -> float:
    """In bytes. The processes on one machine share it."""
    return _CACHE_SHARE_OF_FREE_MEMORY * psutil.virtual_memory().available / count_here()


def devices_in(device: object) -> list[str]:
    words = map(str, device) if isinstance(device, list | tuple) else str("" if device is None else device).split(",")
    return [word.strip().removeprefix("cuda:") for word in words if word.strip()]


def launch(arguments: Sequence[str], processes: int) -> None:
    """Run an evyolo command as torchrun would, over loopback. When one process fails, the others are stopped."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    shared |= dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE"), str(processes))
    shared |= {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    children = [
        subprocess.Popen(
            [sys.executable, "-m", "evyolo", *arguments],
            env=os.environ | shared | dict.fromkeys(("RANK", "LOCAL_RANK"), str(rank)),
            stdout=subprocess.DEVNULL,
        )
        for rank in range(processes)
    ]
    try:
        while None in (statuses := [child.poll() for child in children]) and not any(statuses):
            time.sleep(_POLL_S)
    finally:
        for child in children:
            child.terminate()
            child.wait()
    if any(statuses):
        raise InputError(f"training on {processes} devices stopped. A process has said why, above.")

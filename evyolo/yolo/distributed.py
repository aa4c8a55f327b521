"""Training in several processes, with torch's DistributedDataParallel. With one process, all of this is a no-op."""

import atexit
import math
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from ultralytics.data import build_dataloader

from evyolo import processes
from evyolo.errors import InputError, reword
from evyolo.yolo.hardware import choose_device

Value = TypeVar("Value")
_PATIENCE = timedelta(hours=3)  # the others wait while the first process validates


def join(device: object) -> object:
    """Meet the other processes, and return this one's device: its own of a list, or by default the GPU of its rank."""
    if processes.count() == 1:
        return device
    named, rank = processes.devices_in(device), processes.local_rank()
    if named in ([], ["cuda"], ["cpu"]):
        own = str(rank) if named == ["cuda"] or (not named and torch.cuda.is_available()) else "cpu"
    elif len(named) == processes.count_here():
        own = named[rank]
    else:
        raise InputError(
            f"device={device} must name one device for each of the {processes.count_here()} processes here."
        )
    on_gpu = choose_device(own).type == "cuda"
    if not dist.is_initialized():
        with reword("the training processes could not meet", RuntimeError, ValueError):
            dist.init_process_group("nccl" if on_gpu and dist.is_nccl_available() else "gloo", timeout=_PATIENCE)
        atexit.register(dist.destroy_process_group)
    return own


def from_first(make: Callable[[], Value]) -> Value:
    """Only the first process calls `make`. All get its value, or its InputError."""
    if processes.count() == 1:
        return make()
    shared: list[Any] = [None]
    try:
        shared = [make()] if processes.is_first() else shared
    except InputError as error:
        shared = [error]
    dist.broadcast_object_list(shared)
    if isinstance(shared[0], InputError):
        raise shared[0]
    return shared[0]


def wrap(network: torch.nn.Module, device: torch.device) -> torch.nn.Module:
    ids = [device.index] if device.type == "cuda" else None
    # A batch with no labels leaves the box branch unused.
    return torch.nn.parallel.DistributedDataParallel(network, ids, find_unused_parameters=True)


def loader(dataset: Any, batch: int, workers: int, shuffle: bool, device: torch.device) -> Any:
    """Each sample goes to one process, once an epoch. Torch would repeat some, to make the shares equal."""
    if (count := processes.count()) == 1 or not shuffle:
        return build_dataloader(dataset, batch, workers, shuffle, -1 if count == 1 else dist.get_rank(), device=device)
    if len(dataset) < count or not batch:
        raise InputError(f"{count} processes need as many training samples, and a batch of {count} or more.")
    # All must take as many steps, so a share's one further sample may not start a batch of its own.
    while math.ceil(len(dataset) // count / batch) != math.ceil(math.ceil(len(dataset) / count) / batch):
        batch += 1
    built = build_dataloader(dataset, batch, workers, shuffle, dist.get_rank(), device=device)
    built.sampler.total_size, built.sampler.num_samples = len(dataset), len(range(dist.get_rank(), len(dataset), count))
    return built

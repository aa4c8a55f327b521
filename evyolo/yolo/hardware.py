"""Getting the most from the processor or GPU at hand."""

import ctypes
import platform
from typing import Any

import torch
from ultralytics.utils.torch_utils import select_device

from evyolo import processes
from evyolo.compiled import usable_cores
from evyolo.errors import blame

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def choose_device(name: object) -> torch.device:
    with blame(f"device={name}", ValueError):
        device = select_device("" if name is None else name, verbose=False)
    use_every_core()
    return device


def use_every_core() -> None:
    """Ultralytics leaves one core idle, which on a small machine is half of them."""
    torch.set_num_threads(max(1, usable_cores() // processes.count_here()))


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's activations back to the kernel, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TRIM_THRESHOLD, (1 << 31) - 1)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def forward_in_bfloat16(network: torch.nn.Module, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """A forward pre-hook that turns `network(batch)` into `network(batch, predictions)`.

    Ultralytics' loop has no bfloat16 on a CPU, and on a GPU its loss would round box corners to 8 bits.
    This way the layers run in bfloat16 and the loss in float32.
    """
    batch = arguments[0]
    if not isinstance(batch, dict):
        return None
    with torch.autocast(batch["img"].device.type, torch.bfloat16):
        predictions = network.forward(batch["img"])
    return batch, _in_float32(predictions)


def _in_float32(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_float32(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_in_float32, value))
    # The loss reads only the shapes and the dtype of the feature maps.
    return (
        [torch.empty(()).to(item.device).expand(item.shape) for item in value]
        if isinstance(value, list)
        else value.float()
    )

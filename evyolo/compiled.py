"""Compiled loops, and the threads that let them overlap."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import numba
import psutil

Item = TypeVar("Item")

inlined = numba.njit(inline="always")
signed = numba.int64
unsigned = numba.uint64  # as an index, it spares the test for a negative one


def kernel(function: Callable[..., Any]) -> Any:
    """A kernel's indexing is unchecked, so each compares any index that a file decides with its array's length."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # a read-only install, for a user with no home
        compiled.enable_caching()
    return compiled


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)


def ahead(items: Iterable[Item], depth: int = 3) -> Iterator[Item]:
    """Yield the same items, computing the next few on another thread."""
    remaining, finished = iter(items), object()
    with ThreadPoolExecutor(1) as pool:
        pending: deque[Any] = deque(pool.submit(next, remaining, finished) for _ in range(depth))
        while (item := pending.popleft().result()) is not finished:
            pending.append(pool.submit(next, remaining, finished))
            yield item


def side_by_side(function: Callable[[Any], Item], inputs: Iterable[Any], threads: int = 2) -> Iterator[Item]:
    """As `map`, on several threads, and reading only a few inputs ahead."""
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Any] = deque()
        for each in inputs:
            pending.append(pool.submit(function, each))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

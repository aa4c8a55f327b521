"""Progress bars."""

import multiprocessing
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, unit: str, title: str = "", total: int | None = None) -> tqdm:
    """It shows once the work has taken a second, and only on a terminal. A worker process shows none."""
    is_shown = sys.stderr is not None and sys.stderr.isatty() and multiprocessing.parent_process() is None
    return tqdm(items, title, total, unit=f" {unit}", leave=False, delay=1, disable=not is_shown)

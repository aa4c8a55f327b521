"""Looking at a part of many things."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

Items = TypeVar("Items", bound=Sequence[Any] | np.ndarray)


def evenly(items: Items, most: int) -> Items:
    """At most so many, at equal steps from the first."""
    return items[:: max(1, -(-len(items) // most))]  # type: ignore[return-value]

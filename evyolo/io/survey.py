"""What one pass over a recording finds. That of a large file is kept in the cache."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evyolo.events import Size
from evyolo.io.files import CACHE_VERSION, cache_folder, cached


@dataclass(frozen=True)
class Survey:
    events: int
    first_us: int
    last_us: int
    extent: Size
    dropped: dict[str, int]
    cursors: np.ndarray  # of each block that holds events
    block_ends_us: np.ndarray  # the last time in each of those blocks


def kept_survey(identity: object, make: Callable[[], Survey]) -> Survey:
    name = hashlib.sha256(repr((identity, CACHE_VERSION)).encode(errors="replace")).hexdigest()[:32]
    content = cached(
        cache_folder() / "surveys" / name, lambda: json.dumps(vars(make()), default=np.ndarray.tolist).encode()
    )
    stored = json.loads(content)
    arrays = {key: np.array(stored[key], np.int64) for key in ("cursors", "block_ends_us")}
    return Survey(**stored | arrays | {"extent": tuple(stored["extent"])})

"""Compiled networks on disk, keyed by the checkpoint's content. A lost or damaged entry is made again."""

import hashlib
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evyolo.errors import log
from evyolo.events import Size
from evyolo.inference.card import ModelCard
from evyolo.inference.openvino import core, save_network
from evyolo.io.files import CACHE_VERSION, cache_folder, cached

_KEPT_MODELS = 20


class ModelCache:
    def __init__(self, weights: Path) -> None:
        with weights.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        self._folder = cache_folder() / "models" / f"{self.digest[:32]}-{CACHE_VERSION}"

    def card(self, read: Callable[[], ModelCard]) -> ModelCard:
        stored = self._entry("card", lambda: json.dumps(read().to_dict()).encode())
        return ModelCard.from_dict(json.loads(stored))

    def network(self, canvas: Size, convert: Callable[[], Any]) -> Any:
        """The network in OpenVINO's form, for inputs of this size."""

        def serialise() -> bytes:
            log.info("Compiling the model for this machine; later runs skip this.")
            with TemporaryDirectory() as folder:
                graph = Path(folder, "network.xml")
                save_network(convert(), graph)
                return graph.read_bytes() + b"\0" + graph.with_suffix(".bin").read_bytes()

        graph, _, weights = self._entry(f"{canvas[0]}x{canvas[1]}-{version('openvino')}", serialise).partition(b"\0")
        return core().read_model(graph, weights)

    def _entry(self, name: str, make: Callable[[], bytes]) -> bytes:
        is_new, content = not self._folder.exists(), cached(self._folder / name, make)
        with suppress(OSError):
            models = sorted(self._folder.parent.iterdir(), key=lambda each: -each.stat().st_mtime) if is_new else []
            for old in models[_KEPT_MODELS:]:
                shutil.rmtree(old)
        return content

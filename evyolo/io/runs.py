"""Run folders: where the next one goes, and which is the newest."""

import hashlib
from contextlib import suppress
from itertools import count
from pathlib import Path

from evyolo.errors import InputError
from evyolo.io.files import cache_folder

RUNS = Path("runs")


def fresh_folder(parent: Path, name: str) -> Path:
    """The first of name, name2, name3 and so on that is free."""
    candidates = (parent / f"{name}{number if number > 1 else ''}" for number in count(1))
    return next(folder for folder in candidates if not folder.exists())


def _pointer() -> Path:
    return cache_folder() / "runs" / hashlib.sha256(bytes(Path.cwd())).hexdigest()[:32]


def remember(run: Path) -> None:
    """Note a run that was started from this folder, since it may lie anywhere."""
    with suppress(OSError):
        _pointer().parent.mkdir(parents=True, exist_ok=True)
        _pointer().write_text(str(run.absolute()), "utf-8")


def newest(checkpoint: str) -> Path:
    """The newest best.pt or last.pt below ./runs, or in the run that was last started from here."""
    found = list(RUNS.glob(f"**/weights/{checkpoint}"))
    with suppress(OSError, ValueError):
        found += Path(_pointer().read_text("utf-8")).glob(f"weights/{checkpoint}")
    if not found:
        raise InputError(
            f"There is no run with a weights/{checkpoint} in {RUNS.absolute()}. "
            "Name a checkpoint with --model, or train one: evyolo train data.yaml"
        )
    return max(found, key=lambda path: path.stat().st_mtime_ns)

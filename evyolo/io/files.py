"""Finding inputs, and writing outputs whole or not at all."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from evyolo import __version__
from evyolo.errors import InputError, blame

PathLike = str | os.PathLike[str]
CACHE_VERSION = __version__  # part of each entry's key, so that no release reads what another wrote


def cache_folder() -> Path:
    return Path(os.environ.get("EVYOLO_CACHE") or platformdirs.user_cache_dir("evyolo"))


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} {'is a folder, where a file is needed' if path.is_dir() else 'does not exist'}.")


def files_below(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files with these suffixes, in any letter case and at any depth. Hidden ones are passed over."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() in suffixes)


def require_writable(folder: Path) -> None:
    """Prove that the folder, or the nearest one above it that exists, takes a file."""
    with blame(f"{folder} cannot be written to, so choose another folder", OSError):
        existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        tempfile.TemporaryFile(dir=existing).close()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """The error of a full disk names no file, or only a temporary one."""
    try:
        yield
    except (FileNotFoundError, BrokenPipeError):
        raise
    except OSError as error:
        raise InputError(f"{path} was not written: {os.strerror(error.errno) if error.errno else error}.") from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`. What is written there becomes `path` if the block ends well."""
    require_writable(path.parent)
    if path.is_dir():
        raise InputError(f"{path} is a folder, where a file name is needed.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        with writing(path):
            yield partial
            if partial.exists():
                partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def cached(path: Path, make: Callable[[], bytes]) -> bytes:
    """An entry of the cache, made again if it is lost or damaged. A cache that cannot be written costs only time."""
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return stored[32:]
    content = make()
    with suppress(OSError, InputError), atomic(path) as partial:
        partial.write_bytes(hashlib.sha256(content).digest() + content)
    return content

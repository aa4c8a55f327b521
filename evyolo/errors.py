"""How evyolo tells its user that something is wrong."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from typing import Any

log = logging.getLogger("evyolo")


class InputError(ValueError):
    """A mistake that the user can mend. The message names the file, the cause and the fix."""


@contextmanager
def blame(subject: object, *kinds: type[Exception]) -> Iterator[None]:
    """Put `subject` in front of an InputError, or of a library's exception of the given kinds."""
    caught: tuple[type[Exception], ...] = (InputError, *kinds)
    try:
        yield
    except caught as error:
        if isinstance(error, InputError) and str(error).startswith(str(subject)):
            raise
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise InputError(f"{subject}: {cause}") from error


@contextmanager
def quietly(level: int = logging.INFO) -> Iterator[None]:
    """Hold back a library's log, up to this level."""
    before = logging.root.manager.disable
    logging.disable(max(before, level))
    try:
        yield
    finally:
        logging.disable(before)


@contextmanager
def reword(message: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a library's exception of the given kinds into an InputError. One of ours passes unchanged."""
    try:
        yield
    except InputError:
        raise
    except kinds as error:
        raise InputError(f"{message}: {error}") from error


def require_known(what: str, name: object, known: Any) -> None:
    """Refuse a name that is not among `known`, with the nearest one as a hint."""
    if name not in list(known):
        close = get_close_matches(str(name), [str(each) for each in known], n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(map(str, known))}."
        raise InputError(f"unknown {what} {name!r}. {hint}")


def require_version(what: str, stored: int, newest: int) -> None:
    if stored > newest:
        raise InputError(f"it has {what} {stored}, from a newer evyolo. Upgrade evyolo.")


def require_fraction(name: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError(f"{name} must be a fraction from 0 to 1, not {value}.")


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """A library that only some users need."""
    with reword(f"{purpose} needs {module}: pip install 'evyolo[{extra}]'. Importing it failed", ImportError):
        return import_module(module)

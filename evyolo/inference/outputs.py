"""Where each recording's results go, checked before any is computed."""

from pathlib import Path

from evyolo.errors import InputError
from evyolo.io.files import require_writable
from evyolo.io.intervals import intervals_beside
from evyolo.io.labels import labels_beside, recording_name
from evyolo.io.opening import SUFFIXES


def output_names(sources: list[Path]) -> list[str]:
    """Recordings of one name in several folders also get their folder's."""
    names = [recording_name(source) for source in sources]
    return (
        names if len(set(names)) == len(names) else [f"{each.absolute().parent.name}_{each.stem}" for each in sources]
    )


def output_paths(target: Path | None, sources: list[Path], suffixes: tuple[str, ...], ending: str) -> list[Path | None]:
    """One checked output a source: `target` itself, `target` with each source's name added, or files in that folder."""
    if target is None:
        return [None] * len(sources)
    names = output_names(sources)
    if target.is_dir() or not target.suffix:
        paths = [target / f"{name}{ending}" for name in names]
    elif target.suffix.lower() not in suffixes:
        raise InputError(f"{target} must end in {' or '.join(suffixes)}, or be a folder.")
    else:
        paths = [target] if len(sources) == 1 else [target.with_stem(f"{target.stem}_{name}") for name in names]
    if len(set(paths)) < len(paths):
        raise InputError(f"{target}: several recordings have the same name and folder name. Run them one at a time.")
    neighbours = [each for each in paths[0].parent.glob("*") if each.suffix.lower() in SUFFIXES]
    labels = [beside(each) for each in sources + neighbours for beside in (labels_beside, intervals_beside)]
    inputs = {path.resolve() for path in (*sources, *labels)}
    for path in paths:
        if path.exists() and path.resolve() in inputs:
            raise InputError(
                f"{path} holds a recording or its labels, which evyolo never overwrites. Choose another name."
            )
    require_writable(paths[0].parent)
    return list(paths)

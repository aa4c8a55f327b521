"""Public data sets whose labels do not lie beside their recordings: DSEC-Det and PEDRo."""

from pathlib import Path

_DSEC_EVENTS = ("events", "left", "events.h5")
_DSEC_FOLDERS = ("events", "images", "object_detections", "calibration", "disparity")


def dsec_sequence(path: Path) -> Path | None:
    """The sequence that any of its files belongs to."""
    names = reversed(path.parts[-4:-1])
    sequence = next((path.parents[up].parent for up, name in enumerate(names) if name in _DSEC_FOLDERS), None)
    return sequence if sequence and dsec_events(sequence).exists() else None


def dsec_events(sequence: Path) -> Path:
    return sequence.joinpath(*_DSEC_EVENTS)


def is_pedro_sample(path: Path) -> bool:
    """As numpy/train/frame0000009.npy, which is one window of events."""
    return path.suffix == ".npy" and path.absolute().parent.parent.name == "numpy" and path.stem.startswith("frame")


def labels_of(recording: Path) -> Path | None:
    if is_pedro_sample(recording):
        split = recording.absolute().parent
        return split.parent.parent / "yolo" / split.name / f"{recording.stem}.txt"
    sequence = dsec_sequence(recording)
    return sequence and sequence / "object_detections" / "left" / "tracks.npy"

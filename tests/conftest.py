import json
import os
import tempfile
from dataclasses import dataclass

import h5py
import numpy as np
import pytest
from clips import write_class_folders
from helpers import write_data_set

_scratch = tempfile.TemporaryDirectory()
os.environ["EVYOLO_CACHE"] = os.environ["YOLO_CONFIG_DIR"] = _scratch.name

import evyolo.yolo  # noqa: E402  (before any test imports ultralytics, so that it stays offline)
from evyolo.cli import main  # noqa: E402


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        """Exit status 2, nothing on stdout, and a last message that holds all these words."""
        assert (self.status, self.out) == (2, ""), self.err
        message = self.err[self.err.rindex("evyolo: ") :]
        assert all(str(word) in message for word in words), message
        return True


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The command line takes the log over for its process.
    monkeypatch.setattr(evyolo.errors.log, "propagate", True)
    monkeypatch.setattr(evyolo.errors.log, "handlers", [])


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        return Outcome(main(list(map(str, arguments))), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def data_yaml(tmp_path_factory):
    return write_data_set(tmp_path_factory.mktemp("blocks"), train=240, val=40)


@pytest.fixture(scope="session")
def weights(data_yaml):
    """A detector that has learnt the blocks."""
    model = evyolo.EventYOLO("yolov8n.yaml")
    model.train(data=data_yaml, out=data_yaml.parent / "run", epochs=12)
    return model.path


@pytest.fixture(scope="session")
def recording(data_yaml):
    return data_yaml.parent / "val" / "a.h5"


@pytest.fixture(scope="session")
def events(recording):
    """The recording's frames as events, each pixel's at random times in its window."""
    with h5py.File(recording) as file:
        counts = (file["data"][:] * 5).round().astype(int)
    frame, p, y, x = np.repeat(np.nonzero(counts), counts[counts > 0], axis=1)
    t = frame * 50_000 + np.random.default_rng(0).integers(0, 50_000, len(frame))
    return np.sort(np.rec.fromarrays([t, x, y, p], names=list("txyp")).view(np.ndarray), order="t")


@pytest.fixture(scope="session")
def clips_yaml(tmp_path_factory):
    return write_class_folders(tmp_path_factory.mktemp("sweeps"), (("train", 16), ("val", 6)))


@pytest.fixture(scope="session")
def classifier(clips_yaml):
    """The default classifier, which has learnt the sweeps."""
    model = evyolo.EventYOLO()
    model.train(data=clips_yaml, out=clips_yaml.parent / "run", epochs=20)
    return model.path

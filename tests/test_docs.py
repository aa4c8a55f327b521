"""The commands and snippets of the README and the manual run as written, but for training only one epoch."""

import re
import shlex
import shutil
import zipfile
from pathlib import Path

import encoders
import numpy as np
import pytest
from clips import performance, save, sweep, write_class_folders
from helpers import python, write_labels, write_yaml

import evyolo
from evyolo.io.labels import read_boxes
from evyolo.io.video import video_writer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs" / "benchmarks.md"})]
# These install, or need hardware or a download. `.ci/run` runs the README's installs and its demo.
NOT_RUN = re.compile(r"^(python3 -m venv|pip |torchrun |thrindex |\. )|\bcamera\b|device=0|datasets/gen1")


def blocks_in(page):
    return re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page.read_text("utf-8"))


@pytest.fixture
def workspace(events, recording, weights, monkeypatch):
    """The files that the pages name."""
    boxes = read_boxes(recording.with_name("a_bbox.npy"))
    labelled = ["train/a", "val/a", *(f"recordings/hall{number}" for number in range(3, 8))]
    for index, name in enumerate([*labelled, "drive", "drive2", "recordings/hall1", "recordings/hall2"]):
        path, part = Path(f"{name}.raw"), events[index : events["t"].searchsorted(1_000_000)]
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(encoders.evt2(part).replace(b"120", b"96", 1).replace(b"100", b"64", 1))
        if name in labelled:
            write_labels(path, [(t, *box, key) for t, box, key in zip(*[*vars(boxes[:20]).values()][:3], strict=True)])
    write_yaml(Path(), names=["person", "dog"])
    write_class_folders(Path("gestures"))
    save(Path("clip.npz"), sweep("left", 0))
    Path("routine.aedat").write_bytes(encoders.dvs128(performance(["left", "down"])[0]))
    with video_writer(Path("walk.mp4"), 25) as write:
        for left in range(10):
            write(np.pad(np.full((20, 20, 3), 255, np.uint8), [(20, 24), (5 * left, 76 - 5 * left), (0, 0)]))
    shutil.copy(weights, "best.pt")
    train = evyolo.EventYOLO.train
    monkeypatch.setattr(
        evyolo.EventYOLO, "train", lambda *given, **options: train(*given, **options | {"epochs": 1, "plots": False})
    )


def play_the_user(cli, words):
    """Do what a page leaves to its reader before this command."""
    if export := next((word for word in words if word.endswith(".zip")), None):
        with zipfile.ZipFile(export, "w") as archive:
            sent = next(Path("job").glob("*.xml")).read_text()
            box = '<box frame="0" outside="0" xtl="70" ytl="70" xbr="300" ybr="300"/>'
            archive.writestr(
                "annotations.xml",
                sent.replace("</annotations>", f'<track id="0" label="person">{box}</track></annotations>'),
            )
    if "results" in words:
        assert cli("predict", "val", "--model", "best.pt", "--boxes", "results").status == 0


@pytest.mark.parametrize("page", [each for each in PAGES if blocks_in(each)], ids=lambda page: page.name)
def test_a_pages_commands_and_snippets_run(cli, workspace, page):
    names, ran = {"evyolo": evyolo}, 0
    for kind, text in blocks_in(page):
        for line in text.splitlines() if kind == "sh" else ():
            if not NOT_RUN.search(line):
                program, *words = shlex.split(line, comments=True)
                play_the_user(cli, words)
                done, ran = cli(*words), ran + 1
                assert program == "evyolo" and done.status == 0, f"{line}\n{done.out}\n{done.err}"
        if kind == "python" and "onnxruntime" not in text:
            exec(text, names)
    assert ran


def test_the_onnx_snippet_needs_only_numpy_and_gives_evyolos_boxes():
    (snippet,) = [text for _, text in blocks_in(ROOT / "docs" / "deploy.md") if "import onnxruntime" in text]
    shutil.copy(ROOT / "tests/stored/0.3/detector.onnx", "best.onnx")
    shutil.copy(ROOT / "tests/stored/events.npz", "drive.npz")
    hide = "import sys; sys.modules.update(dict.fromkeys(['evyolo', 'torch', 'cv2', 'scipy']))\n"
    rows = np.array([line.split() for line in python(hide + snippet).splitlines()])
    expected = evyolo.EventYOLO("best.onnx").boxes("drive.npz", conf=0, max_det=1)
    assert np.allclose(rows[:, 2].astype(float), expected.confidence, atol=1e-3)
    assert np.allclose(rows[1:, 3:].astype(float), expected.xywh[1:], atol=0.01)  # the first is clipped to the sensor


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]

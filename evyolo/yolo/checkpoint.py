"""Model files: loaded without running their code, and adapted to event channels."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from ultralytics.nn import tasks
from ultralytics.nn.modules import Detect
from ultralytics.utils import downloads

from evyolo.data.config import DataConfig
from evyolo.encoding import Encoding
from evyolo.errors import InputError, blame, quietly, require_version
from evyolo.inference.card import METADATA_KEY, ClassifierCard, DetectorCard, ModelCard
from evyolo.io.files import cache_folder, require_file
from evyolo.io.yaml_files import read_yaml
from evyolo.yolo.classify.network import EventClassifier

FORMAT = 1  # of what evyolo stores under its key; a file that names none has the first
_FIRST_LAYER = "model.0.conv.weight"
_PLAIN_ACTIVATION = re.compile(r"(torch\.)?nn\.[A-Z]\w*\((\w+=)?[\w.]*\)")


@contextmanager
def plainly_named(path: Path) -> Iterator[str]:
    """A copy to give to ultralytics, which rewrites some paths, as those with an apostrophe, and then looks online."""
    with TemporaryDirectory() as folder:
        yield str(shutil.copyfile(path, Path(folder, "weights.pt")))


def load_checkpoint(path: Path) -> tuple[tasks.BaseModel, dict[str, Any]]:
    """The network, in float32, and the rest of the checkpoint."""
    require_file(path)
    try:
        with plainly_named(path) as copy:
            checkpoint, _ = tasks.torch_safe_load(copy, safe_only=True)
    except Exception as error:
        raise InputError(
            f"{path} is cut short, is no ultralytics checkpoint, or holds Python objects that could run code "
            f"({type(error.__cause__ or error).__name__}). Use a .pt file as training wrote it."
        ) from error
    network = checkpoint.get("ema") or checkpoint.get("model")
    if type(network) is torch.nn.Module and hasattr(network, "yaml"):
        return _rebuild_classifier(network, path), checkpoint
    is_detector = isinstance(network, tasks.DetectionModel) and type(network.model[-1]) is Detect
    if not is_detector and not (isinstance(network, tasks.ClassificationModel) and hasattr(network, "yaml")):
        raise InputError(f"{path} is no YOLO box detector or classifier. Use a YOLOv8, YOLO11 or YOLO26 model.")
    with blame(path):
        require_plain_architecture(network.yaml, ("Detect", "Classify"))
    return network.float().eval(), checkpoint


def _rebuild_classifier(stored: Any, path: Path) -> EventClassifier:
    with blame(path, AssertionError, AttributeError, KeyError, RuntimeError, TypeError, ValueError), quietly():
        if stored.yaml["network"] == "yolo":
            require_plain_architecture(stored.yaml["options"], ("Classify",))
        network = EventClassifier(stored.yaml)
        network.load_state_dict(stored.state_dict())
        network.names = stored.names
    return network.eval()


def find_starting_weights(name: str) -> Path:
    """The file itself or, where the user names one of ultralytics' published models, its download."""
    if Path(name).exists() or name not in downloads.GITHUB_ASSETS_NAMES:
        return Path(name)
    path = cache_folder() / "downloads" / name
    with blame(
        f"{name} is not here, and downloading it failed. Give its path, or a .yaml to start from scratch", OSError
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        return Path(downloads.attempt_download_asset(path))


def load_architecture(name: str, heads: tuple[str, ...]) -> dict[str, Any]:
    """A model YAML: the user's own file, or one that ultralytics ships."""
    if Path(name).is_file():
        read_yaml(Path(name))  # for its limits and messages
    try:
        architecture = tasks.yaml_model_load(name)
    except (FileNotFoundError, ValueError) as error:
        raise InputError(f"{name} is no file and no ultralytics model. Try yolo26n.yaml or yolo11s.yaml.") from error
    with blame(name):
        require_plain_architecture(architecture, heads)
    return architecture


def require_plain_architecture(architecture: dict[str, Any], heads: tuple[str, ...]) -> None:
    """Ultralytics evaluates `activation`, and calls whatever a layer's name refers to."""
    if not _PLAIN_ACTIVATION.fullmatch(str(architecture.get("activation") or "nn.SiLU()")):
        raise InputError("`activation:` must be a torch.nn class, as in nn.ReLU().")
    with blame(
        "`backbone:` and `head:` must list layers as [from, repeats, module, args]", KeyError, TypeError, ValueError
    ):
        layers = [str(name) for _, _, name, _ in architecture["backbone"] + architecture["head"]]
    for name in layers:
        layer = getattr(torch.nn, name[3:], None) if name.startswith("nn.") else getattr(tasks, name, None)
        if not (isinstance(layer, type) and issubclass(layer, torch.nn.Module)) or issubclass(layer, tasks.BaseModel):
            raise InputError(f"{name} is no network layer.")
    if not layers or layers[-1] not in heads:
        raise InputError(
            f"its last layer is not {' or '.join(heads)}. Use a YOLOv8, YOLO11 or YOLO26 model that has it."
        )


def card_of(network: tasks.BaseModel, path: Path) -> ModelCard:
    if METADATA_KEY not in network.yaml:
        raise InputError(
            f"{path} was not trained by evyolo, so it does not say which frames it expects. "
            f"Use it as starting weights: evyolo train data.yaml --model {path}"
        )
    with blame(path, AttributeError, KeyError, TypeError):
        require_version("format", network.yaml[METADATA_KEY].get("format", 1), FORMAT)
        encoding = Encoding.from_dict(network.yaml[METADATA_KEY]["encoding"])
    if isinstance(network, EventClassifier):
        facts = {"steps": network.yaml["shape"]["steps"], "is_spiking": network.is_spiking} | network.yaml["clips"]
        return ClassifierCard(network.yaml["name"], dict(network.names), encoding, **facts)
    strides = tuple(int(stride) for stride in network.stride)
    return DetectorCard(Path(network.yaml.get("yaml_file", "custom")).stem, dict(network.names), encoding, strides)


def data_of(network: tasks.BaseModel, checkpoint: dict[str, Any]) -> DataConfig:
    """The data set that it was trained on."""
    overrides = network.yaml[METADATA_KEY].get("data_overrides", {})
    return DataConfig.load(Path(str(checkpoint.get("train_args", {}).get("data"))), **overrides)


def adapt_first_layer(network: tasks.BaseModel, source: tasks.BaseModel, in_steps: bool = False) -> None:
    """Give every event channel an equal share of the source's grey filter, where the channel counts differ.

    Ultralytics would give OFF the red filter and ON the green one, and leave channels past three random.
    With `in_steps`, the source saw events too, so each of a clip's frames gets a share of its own filters.
    """
    weight, trained = network.state_dict().get(_FIRST_LAYER), source.state_dict().get(_FIRST_LAYER)
    if weight is None or trained is None or weight.shape[1] == trained.shape[1]:
        return
    if weight[:, 0].shape == trained[:, 0].shape:
        filters = trained if in_steps and not weight.shape[1] % trained.shape[1] else trained.sum(dim=1, keepdim=True)
        copies = weight.shape[1] // filters.shape[1]
        weight.copy_(filters.repeat(1, copies, 1, 1) / copies)

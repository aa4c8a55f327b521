"""Ultralytics' training loop, fed with events."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from ultralytics.engine.trainer import BaseTrainer
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.torch_utils import strip_optimizer, unwrap_model

from evyolo import processes
from evyolo.data.config import DataConfig
from evyolo.data.views import View, training_views
from evyolo.encoding import Encoding
from evyolo.errors import log, quietly
from evyolo.inference.card import METADATA_KEY
from evyolo.io.files import atomic
from evyolo.yolo import distributed, hardware
from evyolo.yolo.augment import Augment
from evyolo.yolo.checkpoint import FORMAT, adapt_first_layer, load_checkpoint, plainly_named
from evyolo.yolo.dataset import EventDataset
from evyolo.yolo.previews import save_preview
from evyolo.yolo.private import Private
from evyolo.yolo.validator import EventValidator

_AVERAGED_SHARE_OF_RUN = 0.03


@dataclass(frozen=True)
class Plan:
    """What a run needs besides ultralytics' arguments."""

    config: DataConfig
    splits: dict[str, list[Any]]  # labelled recordings or clips
    names: dict[int, str]
    encoding: Encoding
    augment: Augment
    start: Any  # a network whose weights to start from, or a detector's architecture
    mixed_precision: bool = True


class EventTraining(Private, BaseTrainer):
    """What training a detector and training a classifier share."""

    last: Path
    best: Path
    model: Any

    def __init__(self, overrides: dict[str, Any], plan: Plan) -> None:
        self.plan = plan
        with quietly():
            super().__init__(overrides=overrides)
        self.in_bfloat16 = plan.mixed_precision and hardware.has_bfloat16(self.device)
        hardware.use_every_core()
        if self.device.type == "cpu":
            hardware.keep_freed_memory()
        torch.backends.cudnn.benchmark = not self.args.deterministic  # every batch has one shape

    def check_resume(self, overrides: dict[str, Any]) -> None:
        if last := self.args.resume:
            with plainly_named(Path(last)) as self.args.resume:
                super().check_resume(overrides)
            self.args.model = self.args.resume = last
        else:
            super().check_resume(overrides)

    def get_dataset(self) -> dict[str, Any]:
        # Ultralytics' own reader would download a font, and run a `download:` key.
        splits, names = {name: name for name in self.plan.splits}, self.plan.names
        return {**splits, "names": names, "nc": len(names), "channels": self.plan.encoding.input_channels}

    def build_network(self, metadata: dict[str, Any]) -> torch.nn.Module:
        """The network to train, with `metadata` in its `yaml`."""
        raise NotImplementedError

    def setup_model(self) -> dict[str, Any] | None:
        plan = self.plan
        metadata = {"encoding": plan.encoding.to_dict(), "augment": asdict(plan.augment), "bfloat16": self.in_bfloat16}
        metadata |= {"format": FORMAT, "data_overrides": plan.config.overrides}
        self.model = self.build_network({METADATA_KEY: metadata})
        precision = "bfloat16" if self.in_bfloat16 else "float32"
        log.info(f"Training {self.args.model} on {self.device} in {precision}, {self.batch_size} samples a batch")
        if self.device.type == "cpu":
            self.model.to(memory_format=torch.channels_last)
        return load_checkpoint(Path(self.args.resume))[1] if self.resume else None

    def _build_train_pipeline(self) -> None:
        # Until here ultralytics is left to think that it runs alone, as its own set-up has no place for CPUs.
        if processes.count() > 1:
            self.world_size, self.model = processes.count(), distributed.wrap(self.model, self.device)
        super()._build_train_pipeline()

    def get_dataloader(self, dataset_path: str, batch_size: int = 16, rank: int = 0, mode: str = "train") -> Any:
        dataset = self.build_dataset(dataset_path, mode)
        return distributed.loader(dataset, batch_size, self.args.workers, mode == "train", self.device)

    def build_optimizer(self, *args: Any, **kwargs: Any) -> torch.optim.Optimizer:
        optimizer = super().build_optimizer(*args, **kwargs)
        if isinstance(optimizer, torch.optim.Adam | torch.optim.AdamW) and self.device.type == "cpu":
            return type(optimizer)([group | {"fused": True} for group in optimizer.param_groups], fused=True)
        return optimizer

    def _setup_train(self) -> None:
        super()._setup_train()
        # Ultralytics' weight average takes thousands of steps to start, which a short run never has.
        horizon = max(1.0, _AVERAGED_SHARE_OF_RUN * self.epochs * len(self.train_loader) / self.accumulate)
        self.ema.decay = partial(_average_decay, horizon)
        if self.in_bfloat16:
            # Added after the average was copied, so that no checkpoint holds the hook.
            unwrap_model(self.model).register_forward_pre_hook(hardware.forward_in_bfloat16)
        if not self.resume and self.args.save and processes.is_first():
            self.epoch = -1
            self.save_model()

    def resume_training(self, ckpt: dict[str, Any] | None) -> None:
        # A run that was stopped in its first epoch starts again from its first weights.
        if ckpt is not None and ckpt["epoch"] >= 0:
            super().resume_training(ckpt)

    def _clear_memory(self, threshold: float | None = None) -> None:
        # A collection over all of torch's objects takes as long as a small model's epoch.
        if self.device.type != "cpu":
            super()._clear_memory(threshold)

    def save_model(self) -> bool:
        """Ultralytics writes in place, so an interrupt would cut the only checkpoint short."""
        last, best = self.last, self.best
        try:
            with atomic(last) as self.last, atomic(best) as self.best:
                saved = super().save_model()
                if self.epoch < 0:
                    self.best.unlink(missing_ok=True)
        finally:
            self.last, self.best = last, best
        return saved

    def final_eval(self) -> None:
        """Draw the best epoch's curves, and drop the optimiser from the checkpoints."""
        if processes.is_first() and not self.best.exists():
            self.best_fitness = self.fitness
            self.save_model()
        if self.args.plots:
            self.ema.ema.load_state_dict(distributed.from_first(lambda: load_checkpoint(self.best)[0].state_dict()))
            self.validator.args.plots = self.stopper.possible_stop = True
            self.validator(self)
        for path in (self.best, self.last) if processes.is_first() else ():
            with atomic(path) as stripped, quietly():
                strip_optimizer(path, str(stripped), {"git": {}})  # which would name the repository around ultralytics


class EventTrainer(EventTraining, DetectionTrainer):
    """Trains a stock DetectionModel, whose `yaml` also carries the encoding."""

    def build_dataset(self, img_path: str, mode: str = "train", batch: int | None = None) -> EventDataset:
        stride = int(unwrap_model(self.model).stride.max())
        recordings = self.plan.splits[img_path]
        if mode != "train":
            return EventDataset([View(recordings)], self.args, self.data, stride, None)
        views = training_views(self.plan.config, recordings)
        return EventDataset(views, self.args, self.data, stride, self.plan.augment)

    def build_network(self, metadata: dict[str, Any]) -> DetectionModel:
        start = self.plan.start
        weights = None if isinstance(start, dict) else start
        with quietly():
            network = self.get_model((start if weights is None else weights.yaml) | metadata, weights, verbose=False)
        if weights is not None:
            adapt_first_layer(network, weights)
        return network

    def get_validator(self) -> EventValidator:
        return EventValidator(self.test_loader, self.save_dir, dict(vars(self.args)), self.callbacks)

    def preprocess_batch(self, batch: dict[str, Any]) -> dict[str, Any]:
        batch["img"] = batch["img"].contiguous(memory_format=torch.channels_last)
        return super().preprocess_batch(batch)

    def plot_training_samples(self, batch: dict[str, Any], ni: int) -> None:
        save_preview(self.save_dir / f"train_batch{ni}.jpg", batch, self.plan.names)


def _average_decay(horizon: float, step: int) -> float:
    return 1 - 1 / max(1.0, min(horizon, step / 10))

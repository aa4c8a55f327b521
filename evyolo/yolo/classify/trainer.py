"""Ultralytics' classification trainer and validator, fed with clips."""

from typing import Any

import torch
from ultralytics.models.yolo.classify import ClassificationTrainer, ClassificationValidator
from ultralytics.utils.torch_utils import unwrap_model

from evyolo.data.clips import LabelledClip
from evyolo.sources.clips import ClipEncoding
from evyolo.yolo.classify.augment import ClipAugment
from evyolo.yolo.classify.recipes import RECIPES
from evyolo.yolo.previews import save_clip_preview
from evyolo.yolo.private import Private
from evyolo.yolo.trainer import EventTraining

_TIE_BREAK = 0.001  # of two epochs with the same top-1, the one with the lower loss is the better


class ClipDataset(torch.utils.data.Dataset):
    """A sample is one clip, as uint8 (steps × C, H, W)."""

    def __init__(self, clips: list[LabelledClip], encoding: ClipEncoding, augment: ClipAugment | None) -> None:
        self.clips, self.encoding, self.augmentation = clips, encoding, augment

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, index: int) -> dict[str, Any]:
        each, augment = self.clips[index], self.augmentation
        data = augment.of_clip(each.read(), self.encoding) if augment else self.encoding.encode(each.read())
        return {"img": torch.from_numpy(data), "cls": each.class_id, "im_file": each.name}


class ClipValidator(Private, ClassificationValidator):
    def preprocess(self, batch: dict[str, Any]) -> dict[str, Any]:
        batch = super().preprocess(batch)
        batch["img"] /= 255
        return batch

    def get_stats(self) -> dict[str, float]:
        return super().get_stats() | {
            "fitness": self.metrics.top1 - _TIE_BREAK * float(self.loss["loss"]) / len(self.dataloader)
        }

    def plot_val_samples(self, batch: dict[str, Any], ni: int) -> None:
        save_clip_preview(self.save_dir / f"val_batch{ni}_labels.jpg", batch, self.names)

    def plot_predictions(self, batch: dict[str, Any], preds: torch.Tensor, ni: int) -> None:
        save_clip_preview(self.save_dir / f"val_batch{ni}_pred.jpg", batch | {"cls": preds.argmax(dim=1)}, self.names)


class ClipTrainer(EventTraining, ClassificationTrainer):
    def build_dataset(self, img_path: str, mode: str = "train", batch: int | None = None) -> ClipDataset:
        plan, clips = self.plan, self.plan.splits[img_path]
        encoding = ClipEncoding(plan.encoding, unwrap_model(self.model).yaml["shape"]["steps"])
        return ClipDataset(clips, encoding, plan.augment if mode == "train" else None)  # type: ignore[arg-type]

    def build_network(self, metadata: dict[str, Any]) -> torch.nn.Module:
        self.plan.start.yaml |= metadata
        return self.plan.start.requires_grad_()

    def get_validator(self) -> ClipValidator:
        return ClipValidator(self.test_loader, self.save_dir, dict(vars(self.args)), self.callbacks)

    def preprocess_batch(self, batch: dict[str, Any]) -> dict[str, Any]:
        batch = super().preprocess_batch(batch)
        batch["img"] = batch["img"].float().div_(255)
        return batch

    def optimizer_step(self) -> None:
        if norm := RECIPES[unwrap_model(self.model).yaml["network"]].gradient_norm:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), norm)
        super().optimizer_step()

    def save_model(self) -> bool:
        network = self.ema.ema
        self.ema.ema = network.stored()
        try:
            return super().save_model()
        finally:
            self.ema.ema = network

    def plot_training_samples(self, batch: dict[str, Any], ni: int) -> None:
        save_clip_preview(self.save_dir / f"train_batch{ni}.jpg", batch, self.plan.names)

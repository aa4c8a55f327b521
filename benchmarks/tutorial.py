"""The baseline: the recipe of Prophesee's YOLO tutorial, rebuilt on today's ultralytics.

    python benchmarks/tutorial.py train DATA.yaml OUT [--repaired] [--model M] [--epochs N]
    python benchmarks/tutorial.py video WEIGHTS RECORDING OUT.mp4
    python benchmarks/tutorial.py boxes WEIGHTS RECORDING

It keeps the tutorial's faults unless --repaired, but for the frame period, and it gets every core.
"""

import argparse
import json
import os
import time
from pathlib import Path

os.environ["YOLO_OFFLINE"] = "1"

import cv2
import h5py
import numpy as np
import torch
import yaml
from ultralytics import YOLO
from ultralytics.data.augment import Compose, Format, LetterBox, RandomFlip, RandomPerspective
from ultralytics.data.dataset import YOLODataset
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.utils.torch_utils import strip_optimizer

IMGSZ = 320
CORES = len(os.sched_getaffinity(0))


class ZeroFilledPerspective(RandomPerspective):
    """Ultralytics fills with 114 and has no setting for it, so shift the values there and back."""

    def __call__(self, labels):
        labels["img"] = labels["img"] + 114
        labels = super().__call__(labels)
        labels["img"] = labels["img"] - 114
        return labels


class Histograms(YOLODataset):
    def __init__(self, *args, repaired, **kwargs):
        self.repaired = repaired
        super().__init__(*args, **kwargs)

    def get_img_files(self, folder):
        return sorted(map(str, Path(folder).glob("*.h5")))

    def get_labels(self):
        labels = []
        for name in self.im_files:
            boxes = np.load(name.replace(".h5", "_bbox.npy"))
            with h5py.File(name) as file:
                count, _, height, width = file["data"].shape
                period = int(file["data"].attrs["delta_t"])
            for index in range(count):
                rows = boxes[boxes["ts"] == (index + 1) * period]
                centred = np.stack([rows["x"] + rows["w"] / 2, rows["y"] + rows["h"] / 2, rows["w"], rows["h"]], 1)
                labels.append(
                    {
                        "im_file": f"{name}#{index}",
                        "shape": (height, width),
                        "cls": rows["class_id"].astype(np.float32)[:, None],
                        "bboxes": centred / np.float32([width, height, width, height]),
                        "segments": [],
                        "normalized": True,
                        "bbox_format": "xywh",
                    }
                )
        self.im_files = [label["im_file"] for label in labels]
        return labels

    def load_image(self, i, rect_mode=True):
        name, index = self.im_files[i].split("#")
        with h5py.File(name) as file:
            frame = file["data"][int(index)].transpose(1, 2, 0) * (255 if self.repaired else 1)
        return np.ascontiguousarray(frame), frame.shape[:2], frame.shape[:2]

    def build_transforms(self, hyp):
        steps = [LetterBox((IMGSZ, IMGSZ), scaleup=False, padding_value=0 if self.repaired else 114)]
        if self.augment:
            perspective = ZeroFilledPerspective if self.repaired else RandomPerspective
            steps += [perspective(translate=hyp.translate, scale=hyp.scale), RandomFlip(hyp.fliplr, "horizontal")]
        return Compose([*steps, Format(bbox_format="xywh", normalize=True, batch_idx=True)])


class Trainer(DetectionTrainer):
    repaired = False

    def get_dataset(self):
        file = Path(self.args.data)
        keys = yaml.safe_load(file.read_text())
        splits = {split: str(file.parent / keys[split]) for split in ("train", "val")}
        return splits | {"names": keys["names"], "nc": len(keys["names"]), "channels": 2}

    def build_dataset(self, img_path, mode="train", batch=None):
        training = mode == "train"
        options = {"imgsz": IMGSZ, "batch_size": batch, "augment": training, "rect": not training}
        return Histograms(img_path=img_path, hyp=self.args, data=self.data, repaired=self.repaired, **options)

    def final_eval(self):
        strip_optimizer(self.best)


def time_epochs(trainer):
    """A list that fills with each epoch's training samples a second, validation left out."""
    rates, starts = [], []
    trainer.add_callback("on_train_epoch_start", lambda _: starts.append(time.perf_counter()))
    trainer.add_callback(
        "on_train_epoch_end",
        lambda _: rates.append(len(trainer.train_loader.dataset) / (time.perf_counter() - starts[-1])),
    )
    return rates


def train(options):
    settings = {"model": options.model, "data": options.data, "epochs": options.epochs, "save_dir": options.out}
    settings |= {"imgsz": IMGSZ, "amp": False, "plots": False, "device": options.device}
    settings |= {"batch": 8, "nbs": 8, "warmup_epochs": 1} if options.repaired else {}
    trainer = Trainer(overrides=settings)
    trainer.repaired = options.repaired
    torch.set_num_threads(CORES)
    rates = time_epochs(trainer)
    trainer.train()
    print(json.dumps({"map": float(trainer.best_fitness), "samples_a_second": float(np.median(rates))}))


def video(options):
    model, writer = YOLO(options.weights), None
    model.add_callback("on_predict_start", lambda _: torch.set_num_threads(CORES))
    with h5py.File(options.recording) as file:
        for frame in file["data"]:
            (result,) = model(frame.transpose(1, 2, 0) * 255, imgsz=IMGSZ, verbose=False, device=options.device)
            picture = np.full((*frame.shape[1:], 3), (52, 37, 30), np.uint8)
            picture[frame[0] > 0], picture[frame[1] > 0] = (236, 223, 216), (201, 126, 64)
            writer = writer or cv2.VideoWriter(options.out, cv2.VideoWriter_fourcc(*"mp4v"), 20, picture.shape[1::-1])
            writer.write(result.plot(img=picture))
    writer.release()


def boxes(options):
    """The loop without its drawing, and without its start-up."""
    model, times = YOLO(options.weights), []
    model.add_callback("on_predict_start", lambda _: torch.set_num_threads(CORES))
    with h5py.File(options.recording) as file:
        for frame in file["data"]:
            model(frame.transpose(1, 2, 0) * 255, imgsz=IMGSZ, verbose=False, device=options.device)
            times.append(time.perf_counter())
    print(json.dumps({"frames_a_second": 1 / float(np.diff(times[10:]).mean())}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(required=True)
    for function, names in {train: "data out", video: "weights recording out", boxes: "weights recording"}.items():
        command = commands.add_parser(function.__name__)
        command.set_defaults(run=function)
        command.add_argument("--device", default="cpu")
        for name in names.split():
            command.add_argument(name)
    commands.choices["train"].add_argument("--repaired", action="store_true")
    commands.choices["train"].add_argument("--model", default="yolov8n.yaml")
    commands.choices["train"].add_argument("--epochs", type=int, default=10)
    parsed = parser.parse_args()
    parsed.run(parsed)

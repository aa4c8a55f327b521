"""Training in two processes, on CPUs, over gloo on loopback."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from helpers import write_data_set

import evyolo

# Notes each sample that a process trains on, and its weights at the end.
SCRIPT = """
import json, os, evyolo, evyolo.yolo
from ultralytics.utils.callbacks import default_callbacks

seen = []

def watch(trainer):
    prepare = trainer.preprocess_batch
    def noting(batch):
        seen.extend(f"{trainer.epoch} {name}" for name in batch["im_file"])
        return prepare(batch)
    trainer.preprocess_batch = noting

def note(trainer):
    weights = sum(each.double().abs().sum().item() for each in trainer.model.parameters())
    json.dump({"seen": seen, "weights": weights}, open(f"rank{os.environ['RANK']}.json", "w"))

default_callbacks["on_train_start"].append(watch)
default_callbacks["on_train_epoch_end"].append(note)
print("score", evyolo.EventYOLO("yolov8n.yaml").train("data.yaml", epochs=2, batch=8, memory_ms=100).map)
"""


def test_torchrun_shows_each_sample_once_and_leaves_one_run(tmp_path):
    write_data_set(tmp_path, train=17)  # shares of 9 and 8 would give three batches of 4, and two
    Path("script.py").write_text(SCRIPT)
    torchrun = "torch.distributed.run --nproc-per-node 2 --rdzv-backend static --master-addr 127.0.0.1 --master-port"
    command = [sys.executable, "-m", *torchrun.split(), str(20_000 + os.getpid() % 10_000), "script.py"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    assert done.returncode == 0, done.stderr[-3000:]
    first, second = (json.loads(Path(f"rank{rank}.json").read_text()) for rank in range(2))
    seen = Counter(first["seen"] + second["seen"])
    assert len(seen) == 2 * 17 and set(seen.values()) == {1} and len(first["seen"]) == 2 * 9
    assert first["weights"] == second["weights"] and done.stdout.count("score") == 2
    assert sorted(map(str, Path("runs").rglob("*.pt"))) == [
        f"runs/train/weights/{name}.pt" for name in ("best", "last")
    ]
    assert evyolo.EventYOLO("runs/train").encoding.memory_us == 100_000


def test_a_list_of_devices_starts_its_own_processes_and_learns(cli, clips_yaml):
    done = cli("train", clips_yaml, "--epochs", 20, "device=cpu,cpu", "plots=False")
    assert done.status == 0, done.err
    assert cli("val", clips_yaml, "--json").json()["top1"] > 0.9


def test_a_device_that_is_not_there_is_refused_before_any_process_starts(cli, data_yaml):
    assert cli("train", data_yaml, "device=90,91").refused("device=90")
    assert not Path("runs").exists()

"""Classifiers: accuracy, the papers' experiments, and speed beside the libraries.

    python benchmarks/gestures.py DATA_FOLDER WORK_FOLDER [accuracy] [patches] [stdts] [filters] [neuron] [mlp] [clip]

DATA_FOLDER holds `digits` and `signs`. A training run that is already in the work folder is not repeated, and
several copies of this script share the runs out. `clip` uses the models that `accuracy` leaves.
Needs snntorch, spikingjelly, thrindex, scipy and scikit-learn.
"""

import math
import sys
import time
from pathlib import Path
from statistics import mean, median

import numpy as np
from common import EVYOLO, run, trained

import evyolo
from evyolo.filters import Filters

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
SETS = ("digits", "signs")
STAGES = {
    "All four stages": [],
    "Equal parts for adaptive segments": ["adaptive=false"],
    "No density downscaling": ["densest=0"],
    "Keeping two thirds": ["densest=0.667"],
    "Keeping a sixth": ["densest=0.167"],
    "No cluster denoising": ["cluster_px=0"],
    "Histograms for the surface": ["representation=histogram"],
    "No stage": ["adaptive=false", "densest=0", "cluster_px=0", "representation=histogram"],
}


def summary(runs):
    if None in runs:
        return "running"
    best, last = [each["top1"] for each in runs], [each["epochs"][-1] for each in runs]
    final = mean(each["metrics/accuracy_top1"] for each in last)
    return (
        f"best epoch {mean(best):.3f} {np.round(best, 3)}, last {final:.3f}, "
        f"loss {mean(each['loss'] for each in runs):.2f}, {mean(each['time'] for each in last):.0f} s"
    )


def accuracy(data, work):
    for model, seeds, sets in [
        ("cnn", 3, SETS),
        ("lif-mlp", 3, SETS[:1]),
        ("vit", 3, SETS),
        ("spiking-vgg", 1, SETS),
        ("yolo11n.yaml", 1, SETS),
    ]:
        for name in sets:
            runs = [trained(data / name, work, model, "epochs=60", f"seed={seed}") for seed in range(seeds)]
            print(f"{model} on {name}: {summary(runs)}", flush=True)


def patches(data, work):
    from matplotlib.figure import Figure

    figure = Figure((12, 3.4), layout="constrained")
    curves = {"metrics/accuracy_top1": "Validation top-1", "val/loss": "Validation loss", "time": "Seconds"}
    axes = figure.subplots(1, len(curves))
    for patch in (4, 8, 16, 32):
        result = trained(data / "signs", work, "vit", "epochs=30", "stem=False", f"patch={patch}")
        print(f"patch {patch}: {summary([result])}", flush=True)
        for axis, (key, title) in zip(axes, curves.items(), strict=True):
            axis.plot(
                *np.array([(row["epoch"], row[key]) for row in result["epochs"]] if result else [[0, 0]]).T, label=patch
            )
            axis.set(title=title, xlabel="Epoch")
    axes[0].legend(title="Patch")
    figure.savefig(PICTURES / "patches.png", dpi=80)


def stdts(data, work):
    for title, pairs in STAGES.items():
        print(f"{title}: {summary([trained(data / 'digits', work, 'spiking-vgg', 'epochs=20', *pairs)])}", flush=True)


def best_seconds(function, repeats=5):
    function()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def filters(data, work):
    from scipy.ndimage import gaussian_filter
    from scipy.stats import gaussian_kde
    from sklearn.cluster import DBSCAN

    clip = evyolo.read(data / "signs" / "train" / "sign02" / "00.npz", sensor=(128, 128))
    density, clusters = Filters(densest=1 / 3), Filters(cluster_px=2, cluster_us=100_000)

    def scipy_grid(events):
        blurred = gaussian_filter(
            np.histogram2d(events.y, events.x, 128, [[0, 128]] * 2)[0], 1.5, mode="constant", truncate=5
        )
        return events[np.sort(np.argsort(-blurred[events.y, events.x], kind="stable")[: len(events) // 3])]

    for events in (clip[: len(clip) // 8], clip):
        places = np.array([events.x, events.y], float)
        points = np.column_stack([events.x / 2, events.y / 2, events.t / 100_000])
        for title, ours, theirs in [
            ("density, gaussian_kde", density, lambda places=places: gaussian_kde(places)(places)),
            ("density, gaussian_filter", density, lambda events=events: scipy_grid(events)),
            ("clusters, DBSCAN", clusters, lambda points=points: DBSCAN(1, min_samples=4).fit(points)),
        ]:
            seconds = best_seconds(lambda ours=ours, events=events: ours(events, 1), 20)
            ratio = best_seconds(theirs, 1) / seconds
            print(f"{title}, {len(events)} events: {len(events) / seconds / 1e6:.0f} M/s, {ratio:.0f}×")
    for copies in (1, 10, 100):
        events = clip[np.repeat(np.arange(len(clip)), copies)]
        cost = [
            1e9 * best_seconds(lambda each=each, events=events: each(events, 1)) / len(events)
            for each in (density, clusters)
        ]
        print(f"{len(events)} events, as long and wide: density {cost[0]:.1f} ns an event, clusters {cost[1]:.1f}")


def neuron(data, work):
    import snntorch
    import torch
    from spikingjelly.activation_based import functional
    from spikingjelly.activation_based.neuron import LIFNode
    from thrindex import snn

    from evyolo.nn.neuron import Lif

    decay = math.exp(-1 / 20)
    leaky = snntorch.Leaky(decay, 0.5)
    node = LIFNode(1 / (1 - decay), False, 0.5, None, step_mode="m")

    def with_snntorch(currents):
        spikes, potential = [], torch.zeros_like(currents[0])
        for current in currents:
            spike, potential = leaky(current, potential)
            spikes.append(spike)
        return torch.stack(spikes)

    def with_spikingjelly(currents):
        functional.reset_net(node)
        return node(currents)

    neurons = {"evyolo": Lif(20, 0.5), "snnTorch": with_snntorch, "SpikingJelly": with_spikingjelly}
    neurons["thrindex"] = snn.Sequential(snn.LIF(0.5, 20))
    for shape in [(20, 32, 1024), (8, 10, 34 * 34 * 16)]:
        currents, upstream = torch.randn(shape, requires_grad=True), torch.randn(shape)
        seconds = {
            name: best_seconds(lambda: torch.autograd.grad(each(currents), currents, upstream), 30)  # noqa: B023
            for name, each in neurons.items()
        }
        print(
            shape,
            ", ".join(
                f"{name} {1000 * each:.2f} ms ({each / seconds['evyolo']:.1f}×)" for name, each in seconds.items()
            ),
        )


def mlp(data, work):
    """Whole epochs. thrindex gets its frames ready in memory; evyolo encodes and augments each clip as it goes."""
    import torch
    from thrindex import snn
    from tutorial import time_epochs

    from evyolo.data.config import DataConfig
    from evyolo.yolo.training import new_run

    files = sorted(data.glob("digits/train/*/*"))
    frames = [
        [each.data for each in evyolo.frames(file, parts=20, representation="binary", sensor=(34, 34))]
        for file in files
    ]
    spikes, classes = (
        torch.tensor(np.array(frames)).flatten(2) / 255,
        torch.tensor([int(file.parent.name) for file in files]),
    )
    widths = [(2312, 1024), (1024, 256), (256, 10)]
    for batch in (32, 128):
        trainer = new_run(
            Path("lif-mlp"),
            DataConfig.load(data / "digits"),
            work / "timed",
            {"epochs": 6, "plots": False, "batch": batch},
        )
        rates = time_epochs(trainer)
        trainer.train()
        network = snn.Sequential(*(layer for each in widths for layer in (snn.Dense(*each), snn.LIF(0.5, 20))))
        optimizer = torch.optim.Adam(network.parameters(), 5e-4)

        def epoch(network=network, optimizer=optimizer, batch=batch):
            for rows in torch.randperm(len(files)).split(batch):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(
                    network(spikes[rows].transpose(0, 1)).mean(0), classes[rows]
                ).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
                optimizer.step()

        ours, theirs = max(rates), len(files) / best_seconds(epoch)
        print(f"lif-mlp, batch {batch}, clips/s: evyolo {ours:.0f}, thrindex {theirs:.0f}, {ours / theirs:.1f}×")


def clip(data, work):
    for name in SETS:
        model, files = evyolo.EventYOLO(work / f"{name}_cnn_epochs=60_seed=0"), sorted(data.glob(f"{name}/val/*/*"))
        for method in (model.annotate, lambda file, model=model: list(model.predict(file))):
            times = [best_seconds(lambda file=file, method=method: method(file), 1) for file in files]
            print(f"{name}, file to class: median {1000 * median(times):.1f} ms, most {1000 * max(times):.1f} ms")
        seconds = min(run(*EVYOLO, "predict", files[0], "--model", model.path)[0] for _ in range(3))
        print(f"{name}, the whole command on one clip: {seconds:.2f} s")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (accuracy, patches, stdts, filters, neuron, mlp, clip)}
    data_folder, folder = Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    evyolo.errors.log.setLevel("ERROR")
    for part in sys.argv[3:] or parts:
        parts[part](data_folder, folder)

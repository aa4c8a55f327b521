"""Top-1 accuracy, and what goes with it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

_WIDEST_TABLE = 30


@dataclass(frozen=True)
class ClassScores:
    top1: float
    top5: float
    loss: float  # cross-entropy, whatever the model trained on
    clips: int
    names: list[str]
    confusion: list[list[int]]  # a row for each true class, and a column for each predicted one
    spike_rates: list[float]  # each spiking layer's share of neurons that fire in a step
    ms_per_clip: float  # from events in memory to probabilities
    engine: str

    def __str__(self) -> str:
        rates = f"; spike rates {', '.join(f'{rate:.3f}' for rate in self.spike_rates)}" if self.spike_rates else ""
        return (
            f"top-1 {self.top1:.3f}, loss {self.loss:.3f} ({self.clips} clips, {self.ms_per_clip:.2f} ms each){rates}"
        )

    def report(self) -> str:
        """Each class's accuracy and, where it fits a terminal, its row of the confusion matrix."""
        width, cell = max(map(len, ["true", *self.names])), len(str(max(map(max, self.confusion)))) + 2
        columns = range(len(self.names) if len(self.names) <= _WIDEST_TABLE else 0)
        lines = [f"{'':>3} {'true':<{width}} top-1" + "".join(f"{index:>{cell}}" for index in columns)]
        for number, (name, row) in enumerate(zip(self.names, self.confusion, strict=True)):
            share = f"{row[number] / sum(row):.3f}" if sum(row) else "    –"
            lines.append(f"{number:>3} {name:<{width}} {share}" + "".join(f"{row[i] or '.':>{cell}}" for i in columns))
        return "\n".join([*lines, str(self)])


def score_classes(
    truth: np.ndarray,
    probabilities: np.ndarray,
    names: Mapping[int, str],
    spike_rates: np.ndarray,
    seconds: float,
    engine: str,
) -> ClassScores:
    ranked = np.argsort(-probabilities, axis=1, kind="stable")
    confusion = np.bincount(truth * len(names) + ranked[:, 0], minlength=len(names) ** 2).reshape(len(names), -1)
    return ClassScores(
        top1=float((ranked[:, 0] == truth).mean()),
        top5=float((ranked[:, :5] == truth[:, None]).any(axis=1).mean()),
        loss=float(-np.log(probabilities[np.arange(len(truth)), truth].clip(1e-12)).mean()),
        clips=len(truth),
        names=list(names.values()),
        confusion=confusion.tolist(),
        spike_rates=spike_rates.mean(axis=0).tolist(),
        ms_per_clip=1000 * seconds / len(truth),
        engine=engine,
    )

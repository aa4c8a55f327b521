"""`lif-mlp` as a thrindex artifact."""

from pathlib import Path
from typing import Any

from evyolo.errors import InputError, import_extra
from evyolo.io.files import atomic
from evyolo.nn.spiking import LifMlp


def write_thx(network: Any, source: Path, target: Path) -> None:
    if not isinstance(mlp := network.model[0], LifMlp):
        raise InputError(f"{source} is no lif-mlp, the one model that thx holds. Train it with --model lif-mlp.")
    if target.suffix.lower() != ".thx":
        raise InputError(f"{target} must end in .thx.")
    import_extra("thrindex", "thx", "Writing thx")
    from thrindex import snn
    from thrindex.compile import compile_model

    layers = []
    for linear in mlp.dense_layers():
        dense = snn.Dense(linear.in_features, linear.out_features)
        dense.linear.load_state_dict(linear.state_dict())
        layers += [dense, snn.LIF(threshold=mlp.neuron.threshold, tau_mem=float(mlp.neuron.tau), reset="subtract")]
    with atomic(target) as partial:
        compile_model(snn.Sequential(*layers), partial)

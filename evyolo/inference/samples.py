"""Inputs on which to calibrate and check an exported model."""

import math

import numpy as np

from evyolo.data.clips import index_clips, open_clips
from evyolo.data.config import DataConfig
from evyolo.data.index import index_split
from evyolo.errors import InputError
from evyolo.inference.card import ClassifierCard
from evyolo.inference.exported import Metadata
from evyolo.planes import on_canvas
from evyolo.sampling import evenly

_RECORDINGS = 30


def training_inputs(config: DataConfig, metadata: Metadata, most: int) -> list[np.ndarray]:
    """From the train split alone, so that `val` still measures what INT8 costs."""
    card, canvas = metadata
    if config.task != card.task:
        raise InputError(f"{config.file} is data to {config.task}, but the model is to {card.task}. Give its own data.")
    if isinstance(card, ClassifierCard):
        files = evenly(open_clips(config, "train", [*card.names.values()]), most)
        clips = index_clips(config, "train", card.encoding, card.names, files, hold=False)
        return [card.clips.encode(each.read()) for each in evenly(clips, most)]
    recordings = index_split(config, "train", card.encoding, evenly(config.open("train"), _RECORDINGS))
    inputs, total = [], sum(len(each.labelled) for each in recordings)
    for each in recordings:
        wanted = evenly(np.unique(each.labelled), math.ceil(most * len(each.labelled) / total)).tolist()
        inputs += [on_canvas(data, canvas) for _, data in each.frames.inputs(wanted)]
        each.frames.close()
    return inputs


def noise_inputs(metadata: Metadata, most: int) -> list[np.ndarray]:
    """From sparse to dense."""
    random, shape = np.random.default_rng(0), metadata.shape
    return [
        random.integers(0, 256, shape, np.uint8) * (random.random(shape) < share)
        for share in np.geomspace(0.01, 0.3, most)
    ]

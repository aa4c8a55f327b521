"""`val`: a model's scores on a split, from the same results that `predict` gives."""

import time
from pathlib import Path

import numpy as np
from tqdm import tqdm

from evyolo.data.clips import index_clips
from evyolo.data.config import DataConfig
from evyolo.data.index import index_split
from evyolo.encoding import Frame
from evyolo.errors import InputError
from evyolo.inference.classifier import Classifier
from evyolo.inference.decode import Thresholds
from evyolo.inference.detector import Detector
from evyolo.metrics.classes import ClassScores, score_classes
from evyolo.metrics.coco import Scores, score


def score_detector(detector: Detector, config: DataConfig, split: str, thresholds: Thresholds, model: Path) -> Scores:
    names = detector.card.names
    if [name.lower() for name in config.names.values()] != [name.lower() for name in names.values()]:
        raise InputError(
            f"{config.file} names {list(config.names.values())}, but {model} detects {list(names.values())}. "
            "Give `names:` as the model has them, and map the labels with `class_map:`."
        )
    recordings = index_split(config, split, detector.card.encoding)
    labels, detections = [boxes for recording in recordings for _, boxes in recording], []
    with tqdm(total=len(labels), desc=split, unit=" frames", leave=False, delay=2) as progress:
        for recording in recordings:
            frames = recording.frames
            for _, found in detector(map(frames.__getitem__, recording.labelled), frames.encoding, thresholds):
                detections.append(found)
                progress.update()
            frames.close()
    return score(labels, detections, names)


def score_classifier(classifier: Classifier, config: DataConfig, split: str) -> ClassScores:
    card = classifier.card
    clips, engine = index_clips(config, split, card.encoding, card.names), classifier.engine
    started = time.perf_counter()
    inputs = (Frame(0, card.clips.encode(each.read()), 0) for each in tqdm(clips, split, leave=False, delay=2))
    probabilities, rates = zip(*((each.probabilities, each.spike_rates) for each in classifier(inputs)), strict=True)
    seconds, truth = time.perf_counter() - started, np.array([each.class_id for each in clips])
    return score_classes(truth, np.array(probabilities), card.names, np.array(rates), seconds, engine.description)

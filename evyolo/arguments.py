"""The command line's arguments."""

import argparse
import sys
from ast import literal_eval
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from evyolo import __version__, commands


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="evyolo", description="Object detection and gesture classification for event cameras."
    )
    parser.add_argument("--version", action="version", version=f"evyolo {__version__}")
    parser.set_defaults(json=False, jsonl=False)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[argparse.Namespace], commands.Report], purpose: str, pairs: str = "") -> Any:
        sub = subparsers.add_parser(
            name, help=purpose, description=purpose, epilog=pairs and f"key=value pairs: {pairs}"
        )
        sub.set_defaults(run=run, takes_pairs=bool(pairs))
        return sub

    demo = command("demo", commands.demo, "simulate events, train, predict and write a video, all offline")
    demo.add_argument("--out", type=Path, metavar="DIR", help="default: runs/demo")

    labels = command("labels", commands.labels, "convert between box files and labelling tools", "window_ms")
    labels.add_argument(
        "source", type=Path, metavar="IN", help="a recording, a _bbox.npy, or a tool's file, folder or zip"
    )
    labels.add_argument("target", type=Path, metavar="OUT", help="a _bbox.npy, or a file or folder for a tool")
    labels.add_argument(
        "--format", help="cvat, label-studio, mot, coco, yolo, voc, metavision or csv; default: by name"
    )
    labels.add_argument(
        "--names", type=_words, metavar="A,B", help="the classes; default: those of the nearest data.yaml"
    )
    labels.add_argument("--data", type=Path, metavar="YAML", help="take the classes and the window from this data.yaml")
    labels.add_argument("--model", metavar="W", help="send this detector's boxes out, to be corrected")
    labels.add_argument("--recording", type=Path, metavar="FILE", help="default: the one beside the box file")
    labels.add_argument(
        "--record", type=Path, metavar="FILE", help="the .frames.json that went out; default: found nearby"
    )
    labels.add_argument("--unlabelled", choices=("skip", "empty"), help="what a frame that comes back with no box is")
    labels.add_argument("--no-media", dest="media", action="store_false", help="write no video or pictures")

    split = command("split", commands.split, "split a folder into train, val and test, and write its data.yaml")
    split.add_argument("folder", type=Path, metavar="FOLDER")
    split.add_argument("--out", type=Path, metavar="DIR", help="where the lists and data.yaml go; default: FOLDER")
    split.add_argument("--shares", type=numbers, default=(70, 15, 15), metavar="T,V,T", help="default: 70,15,15")
    split.add_argument("--by", choices=("recording", "time"), help="default: time for fewer than 5 recordings")
    split.add_argument("--gap", type=float, default=2, metavar="S", help="seconds between stretches; default: 2")
    split.add_argument("--seed", type=int, default=0)

    check = command(
        "check", commands.check, "describe a data set, find its faults, and draw its labels", "as in data.yaml"
    )
    check.add_argument("data", type=Path, help="the data set's YAML file")
    check.add_argument("--out", type=Path, metavar="DIR", help="for the contact sheet; default: runs/check")

    train = command(
        "train",
        commands.train,
        "train a detector or a classifier",
        "ultralytics' arguments, such as batch=16 imgsz=320 device=0",
    )
    train.add_argument("data", type=Path, nargs="?", help="the data set's YAML file")
    train.add_argument(
        "--model", metavar="M", help="such as yolo11s.yaml, cnn, vit, spiking-vgg, lif-mlp, or weights (.pt)"
    )
    train.add_argument("--epochs", type=int, metavar="N", help="default: by the size of the data set")
    train.add_argument("--out", type=Path, metavar="DIR", help="the run folder; default: runs/train")
    train.add_argument("--resume", action="store_true", help="go on with the run in --out, or with the newest")

    inference_pairs = "iou, max_det, classes, agnostic_nms, device, fast"
    val = command("val", commands.val, "score a model on labelled recordings or clips", inference_pairs)
    val.add_argument("data", type=Path, help="the data set's YAML file")
    val.add_argument("--split", default="val", choices=("train", "val", "test"))
    val.add_argument("--protocol", metavar="P", help="coco, gen1 or 1mpx; default: data.yaml's, or coco")
    val.add_argument("--boxes", type=Path, metavar="DIR", help="score these _bbox.npy files in place of a model")

    predict = command(
        "predict",
        commands.predict,
        "detect objects or classify gestures",
        f"{inference_pairs}; for classifiers, window_ms, step_ms",
    )
    predict.add_argument(
        "sources", type=Path, nargs="+", metavar="SOURCE", help="files or folders; or camera, or camera:SERIAL"
    )
    predict.add_argument("--video", type=Path, metavar="OUT", help="an .mp4 file, or a folder")
    predict.add_argument("--boxes", type=Path, metavar="OUT", help="an .npy, .csv or MOT .txt file, or a folder")
    predict.add_argument("--track", action="store_true", help="give each object an id; track_buffer=4 is in seconds")
    predict.add_argument("--timeline", type=Path, metavar="OUT", help="a classifier's .csv file, or a folder")
    predict.add_argument("--show", action="store_true", help="in a window; Esc ends the run")
    predict.add_argument("--realtime", action="store_true", help="play files at their true pace, as from a camera")
    predict.add_argument("--jsonl", action="store_true", help="print one JSON line a window to stdout, as it closes")

    export = command("export", commands.export, "write a model for another runtime", "device")
    export.add_argument("model", nargs="?", metavar="W", help="a checkpoint or run folder; default: the newest run")
    export.add_argument("--format", help="onnx, openvino, torchscript, engine (TensorRT), or thx for lif-mlp")
    export.add_argument("--int8", action="store_true", help="for onnx and openvino")
    export.add_argument("--data", type=Path, metavar="YAML", help="to calibrate and check on; default: the model's own")
    export.add_argument("--out", type=Path, metavar="FILE", help="default: beside the checkpoint")

    info = command("info", commands.info, "describe a recording, tensor file, label file or model")
    info.add_argument("file", type=Path)

    encoding_pairs = "the keys of data.yaml's encoding block, such as window_ms=10 representation=voxel_grid size=320"
    convert = command("convert", commands.convert, "turn events into tensors, other events or a video", encoding_pairs)
    convert.add_argument("source", type=Path, metavar="IN", help="a recording, or a folder of them")
    convert.add_argument("target", type=Path, metavar="OUT", help=".h5 (tensors); .hdf5, .dat, .npz (events); .mp4")
    convert.add_argument("--to", metavar="SUFFIX", help="the format, where OUT is a folder; default: h5")
    convert.add_argument("--model", metavar="W", help="use this model's encoding")

    simulate = command("simulate", commands.simulate, "turn an ordinary video into events")
    simulate.add_argument("video", type=Path, metavar="VIDEO")
    simulate.add_argument("target", type=Path, metavar="OUT", help="an .hdf5, .dat or .npz file")
    simulate.add_argument("--threshold", type=float, default=0.2, metavar="C", help="of log intensity; default: 0.2")
    simulate.add_argument("--noise-hz", type=float, default=0.1, metavar="F", help="at each pixel; default: 0.1")
    simulate.add_argument("--size", type=int, metavar="N", help="shrink the long side to N pixels")
    simulate.add_argument("--seed", type=int, default=0)

    for sub in (predict, labels):
        sub.add_argument("--conf", type=float, default=0.25, metavar="C", help="least confidence; default: 0.25")
    for sub in (labels, split):
        sub.add_argument("--overwrite", action="store_true", help="replace files that exist")
    for sub in (predict, info, convert, labels):
        unsaid = sub.add_argument_group("for files that do not say it themselves")
        unsaid.add_argument("--sensor", metavar="WxH", help="such as 640x480")
        unsaid.add_argument("--columns", metavar="ORDER", help="such as x,y,t,p")
        unsaid.add_argument("--time-unit", metavar="U", help="s, ms, us or ns")
    for sub in (val, predict):
        sub.add_argument("--model", metavar="W", help="a checkpoint, export or run folder; default: the newest run")
    for sub in (val, predict, info, check):
        sub.add_argument("--json", action="store_true", help="print one JSON object, and nothing else, to stdout")
    return parser


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def numbers(text: str) -> list[float]:
    return [float(word) for word in _words(text)]


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    pairs = [word for before, word in zip(["", *words], words, strict=False) if _is_pair(before, word)]
    parser = _parser()
    options = parser.parse_args([word for word in words if word not in pairs])
    if pairs and not options.takes_pairs:
        parser.error(f"unrecognized arguments: {' '.join(pairs)}")
    if options.jsonl and options.json:
        parser.error("give --json or --jsonl, not both")
    options.settings = {key: _typed(value) for key, _, value in (pair.partition("=") for pair in pairs)}
    options.data = options.settings.pop("data", getattr(options, "data", None))
    return options


def _is_pair(before: str, word: str) -> bool:
    is_a_flags_value = before in ("--out", "--model", "--video", "--boxes", "--timeline", "--names")
    return "=" in word and word.partition("=")[0].isidentifier() and not is_a_flags_value and not Path(word).exists()


def _typed(text: str) -> Any:
    try:
        return literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text

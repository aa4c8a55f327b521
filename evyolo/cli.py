"""The command line: its output and its exit status."""

import argparse
import atexit
import gc
import json
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from evyolo import commands
from evyolo.arguments import parse
from evyolo.errors import InputError, log

_USER_MISTAKE, _INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    options.stdout = sys.stdout
    _prepare_process()
    try:
        # Libraries print their progress to stdout, which is kept for the result.
        with redirect_stdout(sys.stderr):
            report = options.run(options)
        _print(report, options)
        return _USER_MISTAKE if report.found_mistakes else 0
    except InputError as error:
        print(f"evyolo: {error}", file=sys.stderr)
    except OSError as error:
        subject = "stdout" if isinstance(error, BrokenPipeError) else error.filename or "a file"
        print(f"evyolo: {subject}: {error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("evyolo: interrupted", file=sys.stderr)
        return _INTERRUPTED
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and print a traceback
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return _USER_MISTAKE


def _print(report: commands.Report, options: argparse.Namespace) -> None:
    if text := json.dumps(report.facts) if options.json else report.text:
        encoding, file = sys.stdout.encoding or "utf-8", sys.stderr if options.jsonl else sys.stdout
        print(text.encode(encoding, "replace").decode(encoding), file=file, flush=True)


def _prepare_process() -> None:
    from evyolo import processes
    from evyolo.io.files import cache_folder

    # Ultralytics creates and rewrites its settings file on import. This way it is not the user's.
    os.environ["YOLO_CONFIG_DIR"] = str(cache_folder())
    # On pictures this small, OpenCV's threads cost more than they save.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    atexit.register(gc.freeze)  # spares a last collection over all of torch's objects
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO if processes.is_first() else logging.ERROR)
    log.propagate = False

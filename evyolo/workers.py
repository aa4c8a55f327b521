"""Independent jobs, in a process for each core."""

import logging
import multiprocessing
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from tqdm import tqdm

from evyolo.compiled import usable_cores
from evyolo.errors import InputError
from evyolo.progress import progress


def failures_on_all_cores(run: Callable[[Any], object], jobs: Sequence[Any]) -> list[str]:
    """A job that fails does not stop the others."""
    workers = min(usable_cores(), len(jobs))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        outcomes = pool.map(partial(_try, run), jobs, chunksize=1 + len(jobs) // (50 * workers))
        return [each for each in progress(outcomes, "files", total=len(jobs)) if each]
    except KeyboardInterrupt:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    logging.basicConfig(format="%(message)s")
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a stopped worker would leave behind
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _try(run: Callable[[Any], object], job: Any) -> str | None:
    # When stopped, unwind first, so that the unfinished file is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(job)
    except InputError as error:
        return str(error)
    except KeyboardInterrupt:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return None

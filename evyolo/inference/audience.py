"""Those who take results as they come: a screen and a stream of JSON lines. Either may end the run early."""

import json
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO, TypeVar

import numpy as np

from evyolo.encoding import Frame
from evyolo.errors import InputError
from evyolo.io.screen import screen
from evyolo.io.video import Marks, Painter, frame_video
from evyolo.sources.base import Inputs
from evyolo.sources.live import RealTime
from evyolo.sources.replay import Pace

Found = TypeVar("Found")
_KEPT_DELAYS = 100_000
_SCREEN_PERIOD_S = 1 / 60


@dataclass(kw_only=True)
class Outcome:
    engine: str = ""
    outputs: list[str] = field(default_factory=list)
    skipped: int = 0  # windows that a live stream passed over to keep up
    delay_ms: dict[str, float] | None = None  # a live stream's, from a window's closing to its result

    def describe_outputs(self) -> str:
        return "wrote " + (", ".join(self.outputs) if len(self.outputs) <= 2 else f"{len(self.outputs)} files")

    def describe_pace(self) -> str:
        delays = "delay {median:.1f} ms, and {p99:.1f} ms at the 99th percentile".format(**self.delay_ms or {})
        return f"{self.skipped} windows skipped, {delays}"


class Audience:
    """A run that it ends, or that a live source ends, keeps its outputs. `conclude` then raises any failure."""

    def __init__(self, show: bool = False, jsonl: TextIO | None = None) -> None:
        self._show, self._jsonl, self.has_left = show, jsonl, False
        self._failure: InputError | None = None
        self._delays, self._skipped = deque[float](maxlen=_KEPT_DELAYS), 0

    def follow(
        self,
        frames: Inputs,
        results: Iterable[tuple[Frame, Found]],
        names: Mapping[int, str],
        video: Path | None,
        as_marks: Callable[[Found], Marks],
        as_facts: Callable[[Found], dict[str, Any]],
    ) -> Generator[tuple[Frame, Found], None, None]:
        """Pass one source's results on, after presenting each."""
        with ExitStack() as stack:
            painters = [stack.enter_context(frame_video(video, frames.encoding, names))] if video else []
            painters += [stack.enter_context(self._on_screen(frames, names))] if self._show else []
            if isinstance(frames, RealTime):
                stack.enter_context(_on_interrupt(lambda: self._leave(frames)))
            for frame, found in self._until_it_fails(frames, results):
                pace = self._pace_of(frames)
                if self._jsonl:
                    self._write_line(frames, {"source": str(frames.path), "t": frame.t, **as_facts(found), **pace})
                for paint in painters:
                    paint(frame, as_marks(found))
                yield frame, found
                if self.has_left:
                    break
            self._skipped += frames.skipped

    def conclude(self, outcome: Outcome, paths: list[Path | None]) -> None:
        outcome.outputs, outcome.skipped = [str(path) for path in paths if path and path.exists()], self._skipped
        if self._failure:
            kept = f" With the results so far, evyolo {outcome.describe_outputs()}." * bool(outcome.outputs)
            raise InputError(f"{str(self._failure).rstrip('.')}.{kept}") from self._failure
        if self._delays:
            quantiles = np.percentile(self._delays, [50, 99, 100]).round(2).tolist()
            outcome.delay_ms = dict(zip(("median", "p99", "max"), quantiles, strict=True))

    def _leave(self, frames: Inputs, failure: InputError | None = None) -> None:
        self.has_left, self._failure = True, self._failure or failure
        if isinstance(frames, RealTime):
            frames.is_stopped = True

    def _until_it_fails(self, frames: Inputs, results: Iterable[Any]) -> Iterator[Any]:
        try:
            yield from results
        except InputError as error:
            if not frames.is_live:
                raise
            self._leave(frames, error)

    def _pace_of(self, frames: Inputs) -> dict[str, Any]:
        if not isinstance(frames, RealTime):
            return {}
        self._delays.append(frames.delay_ms)
        return {"skipped": frames.skipped, "delay_ms": round(self._delays[-1], 2)}

    def _write_line(self, frames: Inputs, facts: dict[str, Any]) -> None:
        try:
            print(json.dumps(facts), file=self._jsonl, flush=True)
        except BrokenPipeError:
            self._leave(frames, InputError("the program that read the JSON lines closed its pipe."))

    @contextmanager
    def _on_screen(self, frames: Inputs, names: Mapping[int, str]) -> Iterator[Callable[[Frame, Marks], None]]:
        paint, pace, shown_at = Painter(frames.encoding, names), None, 0.0

        def present(frame: Frame, marks: Marks) -> None:
            nonlocal pace, shown_at
            if not frames.is_live:  # a file would go by too fast to watch
                (pace := pace or Pace(frame.t)).wait(frame.t)
            if time.perf_counter() - shown_at > _SCREEN_PERIOD_S:
                shown_at = time.perf_counter()
                show(paint(frame, marks))

        with screen(f"evyolo: {frames.path.name}", lambda: self._leave(frames)) as show:
            yield present


@contextmanager
def _on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C is how a live run ends, so it must not cut a file short. Only the main thread gets signals."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: stop()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

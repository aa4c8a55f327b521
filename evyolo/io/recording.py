"""A file of events, in any format: streamed in chunks, or read at any time."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from evyolo.compiled import ahead
from evyolo.errors import blame, log
from evyolo.events import MAX_SIDE, Events, Size, require_sensor_within_limit
from evyolo.io.cleaning import BEFORE_ALL_US, clean
from evyolo.io.formats.decoder import Block, Decoder
from evyolo.io.survey import Survey, kept_survey

CHUNK_EVENTS = 1 << 17
_MOST_RESERVED_EVENTS = 1 << 27
_PROBED_EVENTS = 4096


class Recording:
    """Events that come out sorted and inside the sensor. `dropped` counts what that took, once all is read."""

    def __init__(
        self,
        name: str,
        decoder: Decoder,
        sensor: Size | None = None,
        chunk_events: int = CHUNK_EVENTS,
        identity: object = None,
    ) -> None:
        """A large file has an `identity`, under which its survey is kept on disk."""
        self._identity = identity
        self.name, self.format, self.inferred = name, decoder.format, list(decoder.inferred)
        self._decoder, self._chunk_events = decoder, chunk_events
        self.known_sensor = decoder.sensor or sensor
        self.dropped: Counter[str] = Counter()
        self.reports = True  # whether to log what was inferred and dropped, after the first whole pass
        self.said: set[str] = set()  # inferences that were logged already, of this or of the files beside it
        self._survey: Survey | None = None
        self._recent: dict[int, Events] = {}
        with blame(name):
            require_sensor_within_limit(self.known_sensor or (1, 1))

    @property
    def sensor(self) -> Size:
        return self.known_sensor or self.survey.extent

    @property
    def extent(self) -> Size:
        """How far the events reach. Finding out reports nothing, since the sensor may yet be assumed."""
        reports, self.reports = self.reports, False
        try:
            return self.survey.extent
        finally:
            self.reports = reports

    def assume_sensor(self, sensor: Size) -> None:
        """If the file records no size, take this one, or a larger one where its events reach further."""
        if self.known_sensor is None:
            self.known_sensor = max(sensor[0], self.extent[0]), max(sensor[1], self.extent[1])
            if self.known_sensor != self.extent:
                self.inferred[-1] = f"the sensor is {self.sensor[0]}×{self.sensor[1]}, as the encoding has it"
            self._report()

    def chunks(self) -> Iterator[Events]:
        """All events in order, some at a time. No chunk is empty."""
        sensor = self.sensor
        chunks = (_sized(events, sensor) for events in self._whole_pass())
        return self._ahead(chunks) if self._decoder.is_worth_a_thread else chunks

    def read(self) -> Events:
        whole, count = Events.empty(0, 0, min(self._decoder.expected_events, _MOST_RESERVED_EVENTS)), 0
        for events in self._ahead(self._whole_pass()):
            end = count + len(events)
            for column, part in zip(whole.columns, events.columns, strict=True):
                if end > len(column):
                    column.resize(end + end // 2, refcheck=False)
                column[count:end] = part
            count = end
        for column in whole.columns:
            column.resize(count, refcheck=False)
        return _sized(whole, self.sensor)

    def _ahead(self, chunks: Iterator[Events]) -> Iterator[Events]:
        """A short clip is read in less time than a thread takes to start."""
        return chunks if 0 < self._decoder.expected_events <= self._chunk_events else ahead(chunks)

    def between(self, start_us: int, end_us: int) -> Events:
        """The events with start_us <= t < end_us. The first call reads the whole file once, to index it."""
        return Events.concatenate([*self.pieces(start_us, end_us)] or [Events.empty(*self.sensor)])

    def pieces(self, start_us: int, end_us: int) -> Iterator[Events]:
        ends = self.survey.block_ends_us
        first, last = ends.searchsorted([start_us, end_us]).tolist()
        for index in range(first, min(last + 1, len(ends))):
            yield self._block(index).between(start_us, end_us)

    def _block(self, index: int) -> Events:
        if index not in self._recent:
            survey = self.survey
            with blame(self.name, OSError):
                block = next(self._decoder.blocks(survey.cursors[index].tolist(), self._chunk_events))
                events, _ = self._clean(block, survey.block_ends_us[index - 1] if index else BEFORE_ALL_US, Counter())
            # Neighbouring windows share blocks.
            self._recent = dict(list(self._recent.items())[-1:]) | {index: _sized(events, self.sensor)}
        return self._recent[index]

    @property
    def survey(self) -> Survey:
        if self._survey is None and self._identity is not None:
            self._adopt(kept_survey((self._identity, self.known_sensor, self._chunk_events), self._fresh_survey))
        return self._fresh_survey()

    @cached_property
    def span(self) -> tuple[int, int] | None:
        """The first and last event's times. A large file that can be entered anywhere is not read whole for them."""
        if self._identity is not None and self._survey is None:
            with blame(self.name, OSError):
                blocks = [
                    next(self._decoder.blocks(cursor, _PROBED_EVENTS))
                    for cursor in self._decoder.probes(_PROBED_EVENTS)
                ]
                times = [self._clean(block, BEFORE_ALL_US, Counter())[0].t for block in blocks]
            self._decoder.close()
            if times and all(map(len, times)) and all(early[0] <= late[0] for early, late in pairwise(times)):
                return int(times[0][0]), int(times[-1][-1])
        return (self.survey.first_us, self.survey.last_us) if self.survey.events else None

    def _fresh_survey(self) -> Survey:
        while self._survey is None:
            deque(self._whole_pass(), maxlen=0)
        return self._survey

    def _adopt(self, survey: Survey) -> None:
        if self._survey is None:
            self._survey, self.dropped = survey, Counter(survey.dropped)
            if self.known_sensor is None:
                self.inferred.append(f"the sensor is {survey.extent[0]}×{survey.extent[1]}, the events' extent")
            self._report()

    def _whole_pass(self) -> Iterator[Events]:
        dropped: Counter[str] = Counter()
        ends: list[int] = []
        cursors, count, first_us, extent = [], 0, 0, (1, 1)
        try:
            with blame(self.name, OSError):
                for block in self._decoder.blocks(None, self._chunk_events):
                    events, reach = self._clean(block, ends[-1] if ends else BEFORE_ALL_US, dropped)
                    if len(events):
                        first_us = first_us if count else int(events.t[0])
                        count, extent = count + len(events), (max(extent[0], reach[0]), max(extent[1], reach[1]))
                        cursors.append(block.cursor)
                        ends.append(int(events.t[-1]))
                        yield events
        finally:
            self._decoder.close()
        last_us, table = ends[-1] if ends else 0, np.array(cursors, np.int64)
        self._adopt(Survey(count, first_us, last_us, extent, dict(+dropped), table, np.array(ends, np.int64)))

    def _report(self) -> None:
        if not self.reports:
            return
        if (inferred := "; ".join(self.inferred)) and inferred not in self.said:
            self.said.add(inferred)
            log.warning(f"{self.name}: inferred that {inferred}.")
        for what, count in self.dropped.items():
            log.warning(f"{self.name}: {count} {what}.")
        if not self.survey.events:
            log.warning(f"{self.name} holds no events.")

    def _clean(self, block: Block, floor_us: int, dropped: Counter[str]) -> tuple[Events, Size]:
        dropped.update(block.dropped)
        return clean(block.events, self.known_sensor or (MAX_SIDE, MAX_SIDE), floor_us, dropped)

    def close(self) -> None:
        """Let go of the file and of decoded blocks. It opens again when next read."""
        self._decoder.close()
        self._recent = {}


def _sized(events: Events, sensor: Size) -> Events:
    return replace(events, width=sensor[0], height=sensor[1])

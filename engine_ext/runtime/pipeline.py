"""Takes runs through the stations, so that the first need not stand idle while the others work.

In a prompt it goes on to the next chunk. In a reply it may begin the window that will follow if
every guess of this one is right.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from engine_ext._native import MAX_WINDOW, Cancel
from engine_ext.devices.profiler import DRAFTS, NEVER, WAIT_FOR_CARD, Floats
from engine_ext.runtime.station import Input, Station

Handed = Future[list[Input]]


@dataclass(frozen=True, eq=False)
class Work:
    """`then` hands the result to the draft head, perhaps on the last station's thread."""

    inputs: Sequence[Input]
    tokens: int
    then: Callable[[], None] | None = None

    def is_same(self, other: "Work") -> bool:
        pairs = zip(self.inputs, other.inputs, strict=True)
        return self.tokens == other.tokens and all(np.array_equal(a, b) for (_, a), (_, b) in pairs)


class Pipeline:
    """A chunk counts as run once the first station is done with it, so `drain` before a look.

    The later stations always finish it. If they fail, every call from then on raises their fault.
    Their time is booked to whichever step is current when they are done.
    """

    def __init__(self, stations: Sequence[Station]) -> None:
        self._first, *self._later = stations
        self._own_thread, *self._threads = (
            ThreadPoolExecutor(1, "arclight-card") for _ in stations
        )
        self._under_way: deque[tuple[Handed, Floats | None]] = deque()
        self._begun: tuple[Work, Handed] | None = None

    @property
    def is_idle(self) -> bool:
        return not (self._under_way or self._begun)

    def run(self, work: Work, ahead: Work | None, cancel: Cancel, seconds: Floats | None) -> None:
        """`ahead` is begun after a window. It counts only if it is the next work that is run."""
        if work.tokens > MAX_WINDOW and self._later:
            return self._run_chunk(work, cancel, seconds)
        self.drain(seconds)
        if self._begun and self._begun[0].is_same(work):
            inputs, self._begun = self._begun[1].result(), None
        else:
            self.take_back()
            inputs = self._first.run(work.inputs, work.tokens, cancel, seconds)
        if ahead:
            handed = self._own_thread.submit(self._first.run_on_trial, ahead.inputs, ahead.tokens)
            self._begun = ahead, handed
        for station in self._later:
            inputs = station.run(inputs, work.tokens, cancel, seconds)
        return self._finish(work, seconds)

    def drain(self, seconds: Floats | None = None, leaving: int = 0) -> None:
        while len(self._under_way) > leaving:
            chunk, own = self._under_way[0]
            chunk.result()
            self._under_way.popleft()
            if seconds is not None and own is not None:
                seconds += own

    def take_back(self) -> None:
        """Undo the window that was begun ahead, if there is one."""
        if self._begun:
            self._begun[1].result()
            self._begun = None
            self._first.undo_trial()

    def close(self) -> None:
        for thread in (self._own_thread, *self._threads):
            thread.shutdown()
        self._under_way.clear()
        self._begun = None

    def _run_chunk(self, work: Work, cancel: Cancel, seconds: Floats | None) -> None:
        self.take_back()
        handed = Handed()
        handed.set_result(self._first.run(work.inputs, work.tokens, cancel, seconds))
        began = time.perf_counter()
        self.drain(seconds, leaving=len(self._later) - 1)
        self._first.profiler.add(seconds, None, WAIT_FOR_CARD, time.perf_counter() - began)
        own = None if seconds is None else np.zeros_like(seconds)
        for station, thread in zip(self._later, self._threads, strict=True):
            handed = thread.submit(self._continue, station, handed, work, own)
        self._under_way.append((handed, own))

    def _continue(
        self, station: Station, handed: Handed, work: Work, seconds: Floats | None
    ) -> list[Input]:
        inputs = station.run(handed.result(), work.tokens, NEVER, seconds)
        if station is self._later[-1]:
            self._finish(work, seconds)
        return inputs

    def _finish(self, work: Work, seconds: Floats | None) -> None:
        if work.then:
            with self._first.profiler.hosting(seconds, DRAFTS):
                work.then()

"""Takes runs through the devices, so that the first need not stand idle while the others work.

In a prompt it goes on to the next chunk. In a reply it may begin the span that will follow if
every draft of this one is right.
"""

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np

from engine_ext._native import Cancel
from engine_ext.devices.profiler import DRAFTS, WAIT_FOR_CARD, Floats
from engine_ext.executor.device_runner import DeviceRunner
from engine_ext.executor.streamed_layers import StreamedLayers
from engine_ext.executor.work import Input, Work

Handed = Future[Sequence[Input]]


class Pipeline:
    """A whole chunk counts as run once the first device is done with it, so `drain` before a look.

    The later devices always finish it. If they fail, every call until `reset` raises their fault.
    Their time is booked to whichever step is current when they are done.
    """

    def __init__(
        self, runners: Sequence[DeviceRunner], streamed: StreamedLayers | None = None
    ) -> None:
        self._runners, self._streamed = runners, streamed
        self._first, *self._later = runners
        self._own_thread, *self._threads = (ThreadPoolExecutor(1, "arclight-gpu") for _ in runners)
        self._under_way: deque[tuple[Handed, Floats | None]] = deque()
        self._begun: tuple[Work, Handed] | None = None
        self._paused: Sequence[Input] = ()  # the inputs of a chunk that is part-way through

    @property
    def is_idle(self) -> bool:
        return not (self._under_way or self._begun)

    def decode(self, work: Work, seconds: Floats | None, ahead: Work | None = None) -> None:
        """`ahead` is begun meanwhile. It counts only if it is the next work that is run."""
        self.drain(seconds)
        if self._begun:
            wait([self._begun[1]])  # it may be reading the rows that are to be compared
        if self._begun and work.is_same(self._begun[0]):
            inputs, self._begun = self._begun[1].result(), None
        else:
            self._take_back()
            inputs = self._first.run(work, work.rows, seconds)
        if ahead:
            self._begun = ahead, self._own_thread.submit(self._first.run_on_trial, ahead)
        for runner in self._later:
            inputs = runner.run(work, inputs, seconds)
        self._finish(work, seconds)

    def prefill(self, work: Work, layers: range, cancel: Cancel, seconds: Floats | None) -> None:
        """Take a chunk through some layers. Raises `CancelledError` if that was cut short."""
        self._take_back()
        is_last = layers.stop == self._runners[-1].partition.layers.stop
        streamed = self._streamed if self._streamed and self._streamed.suits(work) else None
        if self._later and layers.start == 0 and is_last and not streamed:
            return self._overlap(work, cancel, seconds)
        self.drain(seconds)
        inputs = self._paused if layers.start else work.rows
        for runner in self._runners:
            own = runner.partition.layers
            if part := range(max(own.start, layers.start), min(own.stop, layers.stop)):
                taker = streamed if streamed and runner is self._first else runner
                inputs = taker.run(work, inputs, seconds, part, cancel)
        self._paused = () if is_last else inputs
        return self._finish(work, seconds) if is_last else None

    def drain(self, seconds: Floats | None = None, leaving: int = 0) -> None:
        while len(self._under_way) > leaving:
            chunk, own = self._under_way[0]
            chunk.result()
            self._under_way.popleft()
            if seconds is not None and own is not None:
                seconds += own

    def settle(self) -> None:
        """Leave the devices' memory just as the runs so far have made it."""
        self.drain()
        self._take_back()

    def reset(self) -> None:
        """Let all that is under way end, and forget it."""
        wait([handed for handed, _ in self._under_way] + ([self._begun[1]] if self._begun else []))
        self._under_way.clear()
        self._begun, self._paused = None, ()

    def close(self) -> None:
        self.reset()
        for thread in (self._own_thread, *self._threads):
            thread.shutdown()
        if self._streamed:
            self._streamed.close()

    def _take_back(self) -> None:
        if self._begun:
            self._begun[1].result()
            self._begun = None
            self._first.slots.restore()

    def _overlap(self, work: Work, cancel: Cancel, seconds: Floats | None) -> None:
        handed = Handed()
        handed.set_result(self._first.run(work, work.rows, seconds, cancel=cancel))
        began = time.perf_counter()
        self.drain(seconds, leaving=len(self._later) - 1)
        self._first.profiler.add(seconds, None, WAIT_FOR_CARD, time.perf_counter() - began)
        own = None if seconds is None else np.zeros_like(seconds)
        for runner, thread in zip(self._later, self._threads, strict=True):
            handed = thread.submit(self._continue, runner, handed, work, own)
        self._under_way.append((handed, own))

    def _continue(
        self, runner: DeviceRunner, handed: Handed, work: Work, seconds: Floats | None
    ) -> Sequence[Input]:
        inputs = runner.run(work, handed.result(), seconds)
        if runner is self._later[-1]:
            self._finish(work, seconds)
        return inputs

    def _finish(self, work: Work, seconds: Floats | None) -> None:
        if work.then:
            with self._first.profiler.hosting(seconds, DRAFTS):
                work.then()

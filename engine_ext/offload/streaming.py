"""Brings a prompt's absent experts to the device in waves, ahead of the compute.

While a layer's other ops run, its likeliest experts are already on their way. Once it has been
routed, only those that were picked follow.
"""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine_ext.offload.policy import Rates
from engine_ext.offload.store import ExpertStore
from engine_ext.placement import Tier

BUFFERS = 3  # that the staging memory is cut into: one is computed while the others fill
LIKELY_PICKS = 1.5  # that an expert must expect from the chunk, to be sent unasked


@dataclass(frozen=True)
class _Wave:
    layer: int
    buffer: int
    staged: dict[int, int]  # each expert's address
    starting: Future[list[Future[None]]]  # gives the copies' jobs
    reads_disk: bool

    @property
    def has_landed(self) -> bool:
        return self.starting.done() and all(job.done() for job in self.starting.result())


class Stream:
    """For some MoE `layers` of one chunk. `expected` is its picks, as [layers, experts]."""

    def __init__(self, store: ExpertStore, expected: Rates, layers: range) -> None:
        self.waits = np.zeros((len(expected), 2))  # seconds, for the link and for the disk
        self._store = store
        self._expected, self._layers = expected, layers
        self._absent = (store.directory.tiers != store.own).reshape(expected.shape)
        slots = store.need_staging().addresses
        count = max(1, len(slots) // BUFFERS)
        self._buffer_bytes = count * slots.step
        self._free = list(slots[: len(slots) - count + 1 : count])
        self._waves: deque[_Wave] = deque()
        self._guesses: list[int] = []
        self._sender = ThreadPoolExecutor(1, "arclight-stream")  # so that the device is not idle

    def __enter__(self) -> Self:
        self._store.device.wait()  # a decode run may still be reading the staging memory
        self._guess(self._layers.start)
        self._send(self._layers.start, self._guesses)
        return self

    def __exit__(self, *_: object) -> None:
        self._sender.shutdown()
        jobs = [job for wave in self._waves for job in wave.starting.result()]
        wait([job for job in jobs if not job.cancel()])

    def passes(self, layer: int, picked: NDArray[np.bool_]) -> Iterator[None]:
        """At each yield, run the layer's experts: the tables then name some not yet computed."""
        store, waves = self._store, self._waves
        sent = {expert for wave in waves for expert in wave.staged}
        due = [e for e in np.flatnonzero(picked & self._absent[layer]).tolist() if e not in sent]
        self._guess(layer + 1)
        is_first = True
        try:
            while is_first or due or (waves and waves[0].layer == layer):
                self._send(layer, due)
                if not due:
                    self._send(layer + 1, self._guesses)
                landed = self._landed(layer, at_least_one=not is_first)
                staged = {e: address for wave in landed for e, address in wave.staged.items()}
                store.tables.show(layer, staged, with_resident=is_first)
                yield
                store.device.wait()
                self._free += (wave.buffer for wave in landed)
                is_first = False
        finally:
            store.tables.restore(layer)
        self._send(layer + 1, self._guesses)

    def _guess(self, layer: int) -> None:
        self._guesses = []
        if layer in self._layers:
            expected = self._expected[layer]
            likely = np.flatnonzero(self._absent[layer] & (expected >= LIKELY_PICKS))
            self._guesses = likely[np.argsort(-expected[likely], kind="stable")].tolist()

    def _send(self, layer: int, experts: list[int]) -> None:
        """Takes from the head of `experts` as many as the free buffers hold."""
        store = self._store
        while experts and self._free:
            size, buffer = store.layers[layer].expert_bytes, self._free.pop()
            slots = range(buffer, buffer + self._buffer_bytes - size + 1, size)
            staged = dict(zip(experts, slots, strict=False))
            del experts[: len(staged)]
            first = layer * self._absent.shape[1]
            starting = self._sender.submit(self._start, first, staged)
            reads_disk = Tier.FILE in store.directory.tiers[first:][list(staged)]
            self._waves.append(_Wave(layer, buffer, staged, starting, reads_disk))

    def _start(self, first: int, staged: dict[int, int]) -> list[Future[None]]:
        store = self._store
        return store.start([store.plan_copy(first + e, store.own, at) for e, at in staged.items()])

    def _landed(self, layer: int, *, at_least_one: bool) -> list[_Wave]:
        waves, landed = self._waves, []
        if at_least_one:
            began = time.perf_counter()
            wait(waves[0].starting.result())
            self.waits[layer, int(waves[0].reads_disk)] += time.perf_counter() - began
        while waves and waves[0].layer == layer and waves[0].has_landed:
            for job in waves[0].starting.result():
                job.result()
            landed.append(waves.popleft())
        return landed

"""One device, with the layers that it runs."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.devices.arena import Arena, device_faults
from engine_ext.devices.profiler import NEVER, TRANSFERS, WAIT_FOR_CARD, Floats, Profiler
from engine_ext.graph.graph import Segment
from engine_ext.graph.layout import ALIGNMENT
from engine_ext.graph.ops import Pointer
from engine_ext.graph.storage import Storage
from engine_ext.offload.body import RoutedBody
from engine_ext.placement import Part, Tier
from engine_ext.runtime.backup import StateBackup

Input = tuple[Pointer, NDArray[Any]]


class PlainBody:
    """Layers whose weights are all in the arena."""

    def __init__(self, body: Segment, arena: Arena, profiler: Profiler) -> None:
        self.segments = [arena.bind(body, profiler.count, profiler.of)]
        self._profiler = profiler

    def run(self, tokens: int, cancel: _native.Cancel, seconds: Floats | None) -> None:
        self._profiler.run(self.segments[0], tokens, cancel, seconds)


class Station:
    """`outgoing` is what the next one needs of a run, which was sized for `capacity` tokens.

    `tags` say which blocks of its streamed caches are resident.
    """

    def __init__(
        self,
        arena: Arena,
        body: PlainBody | RoutedBody,
        profiler: Profiler,
        outgoing: Sequence[Storage] = (),
        capacity: int = 1,
        tags: Sequence[Storage] = (),
    ) -> None:
        self.arena, self.body, self.profiler = arena, body, profiler
        self._outgoing = {each: each.nbytes // capacity for each in outgoing}
        self.backup: StateBackup | None = None  # for a station that may run ahead
        self._tags = tags
        self._stale_tags: Sequence[Storage] = ()

    def write(self, where: Pointer, array: NDArray[Any]) -> None:
        """From outside a run, and so perhaps to cells of which a copy is resident."""
        self._stale_tags = self._tags
        self.arena.write(where, array)

    def run(
        self, inputs: Sequence[Input], tokens: int, cancel: _native.Cancel, seconds: Floats | None
    ) -> list[Input]:
        """Gives the next station's inputs: what this hands on, and those that it did not change."""
        with device_faults():
            for tags in self._stale_tags:
                self.arena.write(tags, np.full(tags.nbytes // 4, -1, np.int32))
            self._stale_tags = ()
            with self.profiler.hosting(seconds, TRANSFERS):
                for where, values in inputs:
                    if self.arena.holds(where):
                        self.arena.write(where, values)
            self.body.run(tokens, cancel, seconds)
            if not self._outgoing:
                return []
            began, handed = time.perf_counter(), []
            for storage, per_token in self._outgoing.items():
                handed.append((storage, np.empty(per_token * tokens, np.uint8)))
                self.arena.read(*handed[-1])
        self.profiler.add(seconds, None, WAIT_FOR_CARD, time.perf_counter() - began)
        return [*(each for each in inputs if each[0] not in self._outgoing), *handed]

    def run_on_trial(self, inputs: Sequence[Input], tokens: int) -> list[Input]:
        """A window that `undo_trial` can take back, with the one before it still open."""
        assert self.backup is not None
        with device_faults():
            self.backup.save()
        return self.run(inputs, tokens, NEVER, None)

    def undo_trial(self) -> None:
        assert self.backup is not None
        with device_faults():
            self.backup.restore()

    def tend(self) -> None:
        """Let the expert cache answer to what other programs take of a card."""
        if isinstance(self.body, RoutedBody):
            with device_faults():
                self.body.cache.tend()

    def as_it_is(self, part: Part) -> Part:
        """The part that was planned, with the experts' slots as they now are."""
        if not isinstance(self.body, RoutedBody):
            return part
        store = self.body.cache.store
        slots = {tier: {s: store.slot_count(tier, s) for s in part.experts} for tier in Tier}
        slots[Tier.FILE] = {
            size: max(0, count - sum(each[size] for each in slots.values()))
            for size, count in part.experts.items()
        }
        return replace(part, slots=slots, staging=store.staging_bytes if store.staging else 0)

    def bytes_by_use(self) -> dict[str, int]:
        """What is allocated now in the device's own memory."""
        sizes = self.arena.layout.bytes_by_use()
        sizes["buffers"] += self.backup.nbytes if self.backup else 0
        if isinstance(self.body, RoutedBody):
            store = self.body.cache.store
            sizes["weights"] += store.tables.nbytes
            sizes["experts"] += store.nbytes(store.own)
            sizes["buffers"] += store.staging.nbytes if store.staging else 0
        return sizes

    def read_bandwidth(self, most_bytes: int, sweeps: int) -> float:
        """Bytes a second, in the best of some sweeps over the weights in the device's memory."""
        spans = self.arena.weight_spans()
        if isinstance(self.body, RoutedBody):
            store = self.body.cache.store
            spans += [(s.buffer.address, s.nbytes) for s in store.slabs if s.tier == store.own]
        left = most_bytes // ALIGNMENT * ALIGNMENT
        with device_faults():
            checksum = _native.Buffer(self.arena.device, 4, False)
            sweep, swept = _native.Segment(self.arena.device, 1, 1), 0
            for address, size in spans:
                if nbytes := min(size, left - swept):
                    sweep.add("Sweep", (address, nbytes // 4, checksum.address), 0)
                    swept += nbytes
            return swept / min(sum(sweep.run_timed(1, NEVER) or ()) for _ in range(sweeps))

    def close(self) -> None:
        if isinstance(self.body, RoutedBody):
            self.body.close()

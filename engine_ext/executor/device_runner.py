"""One device, with the layers that it runs."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from engine_ext import _native
from engine_ext.devices.arena import Arena, new_segment
from engine_ext.devices.body import Body
from engine_ext.devices.profiler import (
    EMBED,
    NEVER,
    TRANSFERS,
    WAIT_FOR_CARD,
    Floats,
    Profiler,
    seconds_of,
)
from engine_ext.errors import OutOfMemoryError
from engine_ext.events import Phase
from engine_ext.executor.slots import Slots
from engine_ext.executor.work import Input, Ports, Work, values_of
from engine_ext.graph.graph import Graph
from engine_ext.graph.layout import ALIGNMENT
from engine_ext.graph.partition import Partition
from engine_ext.graph.streaming import streams_of
from engine_ext.offload.body import RoutedBody
from engine_ext.offload.cache import ExpertCache
from engine_ext.placement import Part, Tier


class DeviceRunner:
    """`arena` has the weights and the KV pools, and each of the `passes` its own scratch.

    Further slots take up to `spare_bytes`, and then borrow from the expert cache.
    """

    def __init__(
        self,
        graph: Graph,
        partition: Partition,
        device: _native.Device,
        profiler: Profiler,
        experts: ExpertCache | None = None,
        *,
        miss_route: str = "auto",
        runs_ahead: bool = False,
        spare_bytes: int = 0,
    ) -> None:
        self.partition, self.profiler, self.experts = partition, profiler, experts
        self.runs_ahead = runs_ahead
        self.arena = Arena(device, partition.lasting_layout)
        self.passes: dict[Phase, Arena] = {
            phase: Arena(device, partition.pass_layout(phase), self.arena)
            for phase in get_args(Phase)
        }
        self.slots = Slots(device, self.arena.layout.slot_bytes, backup=runs_ahead)
        self.body = (
            RoutedBody(partition, self.passes, profiler, experts, miss_route)
            if experts
            else Body(partition, self.passes, profiler)
        )
        self.ports = {
            phase: Ports(graph, graph.windows, arena, self.slots)
            for phase, arena in self.passes.items()
        }
        self._spare_bytes = spare_bytes
        self._tags = [op.tags for op in streams_of(partition.forms[0])]
        self.forget_resident_kv()

    def forget_resident_kv(self) -> None:
        """A streamed pool has been written from outside a run."""
        self._stale_tags = self._tags

    def run(
        self,
        work: Work,
        inputs: Sequence[Input],
        seconds: Floats | None = None,
        layers: range | None = None,
        cancel: _native.Cancel = NEVER,
    ) -> Sequence[Input]:
        """A chunk may pass only some `layers` now. With the last, this gives the next device's
        inputs: what it hands on, and those that it did not change."""
        own, arena = self.partition.layers, self.passes[work.phase]
        layers = layers or own
        for tags in self._stale_tags:
            self.arena.write(tags, np.full(tags.nbytes // 4, -1, np.int32))
        self._stale_tags = []
        late, unread = self.partition.late_input, None
        if layers.start == own.start:
            if late and late.layer in layers:
                unread = next((x for x in inputs if x[0] is late.port and callable(x[1])), None)
            with self.profiler.hosting(seconds, TRANSFERS):
                self.ports[work.phase].write(work.spans, [x for x in inputs if x is not unread])

        def write_late() -> None:
            if unread:
                with self.profiler.hosting(seconds, EMBED):
                    arena.write(unread[0], values_of(unread))

        if late and unread and work.phase == "prefill":
            self.body.prefill(work.tokens, range(layers.start, late.layer), cancel, seconds)
            write_late()
            layers = range(late.layer, layers.stop)
        if work.phase == "decode":
            self.body.decode(work.tokens, seconds, write_late)
        else:
            self.body.prefill(work.tokens, layers, cancel, seconds)
        if layers.stop < own.stop or not (outgoing := self.partition.outgoing):
            return inputs
        began = time.perf_counter()
        handed = [(each, np.empty(each.size(work.tokens), np.uint8)) for each in outgoing]
        for where, values in handed:
            arena.read(where, values)
        self.profiler.add(seconds, None, WAIT_FOR_CARD, time.perf_counter() - began)
        return [*(each for each in inputs if each[0] not in outgoing), *handed]

    def run_on_trial(self, work: Work) -> Sequence[Input]:
        """A span that `slots.restore` can take back, with the one before it still open."""
        self.slots.save(work.spans[0].slot)
        return self.run(work, work.rows)

    def add_slot(self, slot: int, *, may_borrow: bool) -> bool:
        lacking = len(self.slots.buffers) * self.slots.slot_bytes - self._spare_bytes
        if lacking > 0 and not (may_borrow and self.experts and self.experts.lend(lacking)):
            return False
        try:
            self.slots.add(slot)
        except (OutOfMemoryError, MemoryError):
            return False
        return True

    def tend(self) -> None:
        """Let the expert cache take back its loans, and answer to what other programs take."""
        if self.experts:
            if (len(self.slots.buffers) - 1) * self.slots.slot_bytes <= self._spare_bytes:
                self.experts.take_back()
            self.experts.tend()

    def as_it_is(self, part: Part) -> Part:
        """The part that was planned, with the experts' slots as they now are."""
        if not self.experts:
            return part
        store = self.experts.store
        slots = {tier: {s: store.slot_count(tier, s) for s in part.experts} for tier in Tier}
        slots[Tier.FILE] = {
            size: max(0, count - sum(each[size] for each in slots.values()))
            for size, count in part.experts.items()
        }
        return replace(part, slots=slots, staging=store.staging_bytes if store.staging else 0)

    def bytes_by_use(self) -> Counter[str]:
        """What is allocated now in the device's own memory."""
        slots = self.slots
        sizes = Counter(cache=len(slots.buffers) * slots.slot_bytes, buffers=slots.backup_bytes)
        for arena in (self.arena, *self.passes.values()):
            sizes.update(arena.layout.bytes_by_use())
        if self.experts:
            store = self.experts.store
            sizes["weights"] += store.tables.nbytes
            sizes["experts"] += store.nbytes(store.own)
            sizes["buffers"] += store.staging.nbytes if store.staging else 0
        return sizes

    def read_bandwidth(self, max_bytes: int, sweeps: int) -> float:
        """Bytes a second, in the best of some sweeps over the weights in the device's memory."""
        spans = self.arena.weight_spans()
        if self.experts:
            store = self.experts.store
            spans += [(s.buffer.address, s.nbytes) for s in store.slabs if s.tier == store.own]
        left = max_bytes // ALIGNMENT * ALIGNMENT
        checksum = _native.Buffer(self.arena.device, 4, False)
        sweep, swept = new_segment(self.arena.device, "decode", 1), 0
        for address, size in spans:
            if nbytes := min(size, left - swept):
                sweep.add("Sweep", (address, nbytes // 4, checksum.address), 0)
                swept += nbytes
        return swept / min(seconds_of(sweep) for _ in range(sweeps))

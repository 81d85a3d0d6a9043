"""Runs a decode run on a GPU that lacks some experts, with no Python between the layers.

With every absent expert mirrored, the run needs nothing of the CPU. Otherwise a native relay stops
at each layer, for the CPU to compute its share while the GPU does the rest.
"""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from engine_ext import _native
from engine_ext._native import MAX_DECODE_TOKENS
from engine_ext.devices.arena import Arena
from engine_ext.devices.body import Bind, DecodeRun
from engine_ext.devices.profiler import (
    WAIT_FOR_CPU,
    WAIT_FOR_DISK,
    WAIT_FOR_LINK,
    Floats,
    Profiler,
    seconds_of,
)
from engine_ext.graph import ops
from engine_ext.graph.fused_ops import basic_ops
from engine_ext.graph.graph import Node
from engine_ext.graph.layout import Layout
from engine_ext.graph.miss_ops import AssignPicks, FetchExperts
from engine_ext.graph.moe_layers import MoELayer
from engine_ext.graph.partition import Partition
from engine_ext.graph.storage import Address, Port
from engine_ext.offload.cache import ExpertCache
from engine_ext.offload.helpers import Helpers
from engine_ext.offload.routes import Costs, choose_route, link_quotas
from engine_ext.placement import Tier
from engine_ext.placement.command_graphs import max_relay_graphs
from engine_ext.placement.speed import hit_rate

TRIALS = 7
RUNS_PER_CHOICE = 16


class Misses:
    """`bind` makes a decode segment on the GPU, and `log` gives each layer's place in the log."""

    def __init__(
        self,
        partition: Partition,
        cache: ExpertCache,
        profiler: Profiler,
        bind: Bind,
        log: Sequence[Address],
        asked: str,
    ) -> None:
        self._partition, self._cache, self._profiler = partition, cache, profiler
        self._layers, self._log = partition.moe_layers, log
        *self._legs, self._rest = _cut_after_experts(partition.whole)
        self._used = used = self._layers[0].routing.used
        device, picks = cache.store.device, MAX_DECODE_TOKENS * used
        self._mirror_quotas, self._relay_quotas = Port(4 * (used + 1)), Port(4 * (used + 1))
        self._sources = Port(8 * picks)
        ports = self._mirror_quotas, self._relay_quotas, self._sources
        self._controls = Arena(device, _layout_of(*ports))
        self._helpers = Helpers(cache.store, "decode", MAX_DECODE_TOKENS)
        moved = self._helpers.shared | {port: self._controls.address(port) for port in ports}
        self._bind = partial(bind, moved=moved)
        self._mirrored: DecodeRun | None = None
        self._relay: _native.Relay | None = None

        self.costs = self._measure() if asked != "mirror" else None
        quotas = link_quotas(asked, used, self.costs)
        self._controls.write(self._relay_quotas, np.array(quotas, np.int32))
        self._controls.write(self._mirror_quotas, np.arange(used + 1, dtype=np.int32))
        self._relay_fetches = any(quotas)
        self.route = "cpu" if asked == "auto" else asked
        self._chooses, self._runs = asked == "auto" and self.costs is not None, 0
        if self._chooses:
            self._choose_route()

    def run(self, tokens: int, seconds: Floats | None, write_late: Callable[[], None]) -> None:
        self._runs += 1
        if self._chooses and self._cache.adapts and self._runs % RUNS_PER_CHOICE == 0:
            self._choose_route()
        if self.route == "mirror" and not self._cache.needs_cpu():
            self._mirrored = self._mirrored or self._bind_mirrored()
            self._mirrored.run(tokens, seconds, write_late)
            return

        def load(layer: int) -> None:
            self._cache.fetch(layer, self._helpers.posted[: tokens * self._used])

        self._relay = self._relay or self._bind_relay()
        write_late()
        self._profiler.book(self._relay.run(tokens, seconds is not None, load), seconds)

    def _choose_route(self) -> None:
        """By the recent misses, and before there are any by their forecast."""
        assert self.costs
        cache, directory = self._cache, self._cache.store.directory
        if cache.tokens >= RUNS_PER_CHOICE:
            hits = cache.recent_hits / cache.recent_picks
        else:
            hits = hit_rate(directory.counts[Tier.VRAM] / directory.sizes.size)
        self.route = choose_route(self.costs, self._used, 1 - hits)

    def _halves(self, index: int, *, posting: bool) -> tuple[list[Node], list[Node]]:
        """A layer's nodes up to the assigning of its picks, and those after."""
        layer, tables, helpers = self._layers[index], self._cache.store.tables, self._helpers
        nodes = self._legs[index]
        routed = 1 + max(
            at
            for at, node in enumerate(nodes)
            if any(_feeds(op, layer) for op in basic_ops(node.op))
        )
        assign = AssignPicks(
            layer.routing,
            layer.tables[0],
            tables.mirror(index),
            self._relay_quotas if posting else self._mirror_quotas,
            self._log[index],
            self._sources,
            helpers.posted_port if posting else None,
            layer.x,
            helpers.posted_x(layer) if posting else None,
            self._partition.late_norms.get(layer.x),
        )
        fetch = [] if posting and not self._relay_fetches else [self._fetching(index)]
        return [*nodes[:routed], replace(nodes[routed - 1], op=assign)], fetch + nodes[routed:]

    def _fetching(self, index: int) -> Node:
        layer, slots = self._layers[index], self._cache.store.tables.slots(index)
        fetch = FetchExperts(self._sources, slots, self._used, layer.expert_bytes)
        return Node(fetch, layer.layer, WAIT_FOR_LINK)

    def _bind_mirrored(self) -> DecodeRun:
        halves = (self._halves(index, posting=False) for index in range(len(self._layers)))
        nodes = [node for lead, own in halves for node in lead + own] + self._rest
        return DecodeRun(self._partition, nodes, self._bind, self._profiler)

    def _bind_relay(self) -> _native.Relay:
        helpers, legs = self._helpers, []
        taking: list[Node] = []
        for index, layer in enumerate(self._layers):
            lead, own = self._halves(index, posting=True)
            segments = self._bind(taking + lead), self._bind(own)
            waits = (self._profiler.index(layer.layer, w) for w in (WAIT_FOR_CPU, WAIT_FOR_DISK))
            table = helpers.tables[layer.tables[0]]
            legs.append((*segments, helpers.segments[index], table, next(waits), next(waits)))
            taking = [helpers.taking(layer)]
        last = self._bind(taking + self._rest)
        arrays = (helpers.posted, helpers.order, helpers.starts)
        posted, order, starts = (each.ctypes.data for each in arrays)
        experts = len(helpers.starts) - 1
        relay = _native.Relay(legs, last, posted, order, starts, experts, self._used)
        if limit := max_relay_graphs(self._cache.store.part.device, len(legs)):
            relay.max_graphs = limit
        return relay

    def _measure(self) -> Costs | None:
        """On mirrored experts, other ones each time so that no cache holds them."""
        directory = self._cache.store.directory
        mirrored = (directory.tiers == Tier.MIRROR).reshape(directory.shape)
        if not len(layers := np.flatnonzero(mirrored.any(axis=1))):
            return None
        link, cpu = [], []
        for trial in range(TRIALS):
            index = int(layers[trial * len(layers) // TRIALS])
            experts = np.flatnonzero(mirrored[index])[: (self._used + 1) // 2]
            sources = np.zeros(self._used, np.uint64)
            sources[: len(experts)] = directory.addresses[index * directory.shape[1] + experts]
            self._controls.write(self._sources, sources)
            fetch = self._bind([self._fetching(index)])
            link.append(seconds_of(fetch) / len(experts))
            self._helpers.post(experts.astype(np.int32))
            helper = self._helpers.segments[index]
            cpu.append(seconds_of(helper) / len(experts))
        return Costs(statistics.median(link), statistics.median(cpu))


def _cut_after_experts(nodes: list[Node]) -> list[list[Node]]:
    """The nodes up to each MoE layer's last routed product, and then the rest."""
    ends = {
        op.routing: end
        for end, node in enumerate(nodes, 1)
        for op in basic_ops(node.op)
        if isinstance(op, ops.ExpertMatmul)
    }
    return [nodes[start:end] for start, end in pairwise((0, *ends.values(), len(nodes)))]


def _feeds(op: ops.Op, layer: MoELayer) -> bool:
    """Whether it gives the layer's picks or its input, which are posted together."""
    out = getattr(op, "out", None)
    return out == layer.routing or (
        isinstance(out, ops.Rows) and out.data.storage is layer.x.data.storage
    )


def _layout_of(*ports: Port) -> Layout:
    layout = Layout()
    for port in ports:
        layout.places[port] = layout.reserve("buffers", port.nbytes)
    return layout

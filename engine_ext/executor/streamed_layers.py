"""Takes long chunks through the processor's layers on the GPU, while their weights flow past.

The weights, the KV and the recurrent state stay in RAM, where decoding needs them. The GPU has
room for one layer's, and fills each part of that room anew as soon as it has been used. Where it
can, it borrows the room from its own weights, and puts those back after each run.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from engine_ext import _native
from engine_ext.batch import Span
from engine_ext.devices.profiler import TRANSFERS, WAIT_FOR_LINK, Floats
from engine_ext.executor.device_runner import DeviceRunner
from engine_ext.executor.work import Input, Work
from engine_ext.graph.fused_ops import basic_ops
from engine_ext.graph.graph import Graph, Node, Segment
from engine_ext.graph.layout import aligned
from engine_ext.graph.ops import KVWrite
from engine_ext.graph.partition import by_layer
from engine_ext.graph.storage import Constant, Panels, Pool, Storage
from engine_ext.offload.store import COPIERS, PAGED_SOURCE, PAGED_TARGET
from engine_ext.sequence import RELEASED

# The processor is done with fewer tokens before the link has carried the weights.
MIN_STREAMED_TOKENS = 32

Transfer = tuple[int, int, int]  # to, from, bytes


@dataclass(frozen=True)
class _Stage:
    """Nodes up to the next product. `room` is where their weights lie on the GPU."""

    layer: int
    segment: _native.Segment
    room: range
    weights: list[Transfer]
    read: list[Pool]
    written: list[Pool]
    pools: dict[Storage, int]


class StreamedLayers:
    """`gpu` runs them in its own prefill pass, so their output is where its own layers begin."""

    def __init__(
        self, host: DeviceRunner, gpu: DeviceRunner, graph: Graph, *, borrows: bool
    ) -> None:
        self._host, self._gpu = host, gpu
        self._windows, self._block_size = graph.windows, graph.config.block_size
        self._device, self._profiler = gpu.arena.device, gpu.profiler
        self._caches = {op.cache.data: op.cache for op in host.partition.kv_writes}
        indices = host.partition.layers
        layers = by_layer(gpu.partition.streamed, indices)
        sizes = [
            max(sum(aligned(each.nbytes) for each in _named(nodes, kind)) for nodes in layers)
            for kind in (Panels | Constant, Pool)
        ]
        nbytes = sum(sizes) + host.slots.slot_bytes
        self._copiers = ThreadPoolExecutor(COPIERS, "arclight-layers")
        self._own = None if borrows else _native.Buffer(self._device, nbytes, False)
        self._displaced = np.empty(nbytes if borrows else 0, np.uint8)
        self._weights = self._own.address if self._own else self._borrow(nbytes)
        self._pools, self._slot = self._weights + sizes[0], self._weights + sum(sizes)
        self.nbytes = nbytes if self._own else 0  # of VRAM
        self._stages = [
            stage
            for layer, nodes in zip(indices, layers, strict=True)
            for stage in self._bind(layer, nodes)
        ]
        self._unsent: deque[_Stage] = deque()
        self._sent: deque[tuple[_Stage, list[Future[None]]]] = deque()

    def suits(self, work: Work) -> bool:
        return work.tokens >= MIN_STREAMED_TOKENS

    def run(
        self,
        work: Work,
        inputs: Sequence[Input],
        seconds: Floats | None,
        layers: range,
        cancel: _native.Cancel,
    ) -> Sequence[Input]:
        """As `DeviceRunner.run`, for the host's layers."""
        (span,), partition = work.spans, self._host.partition
        state = self._slot, self._host.slots.address(span.slot), self._host.slots.slot_bytes
        self._device.wait()  # for whatever still reads the borrowed weights
        try:
            self._unsent.extend(each for each in self._stages if each.layer in layers)
            with self._profiler.hosting(seconds, TRANSFERS):
                self._send()
                self._device.copy_aside([state], PAGED_SOURCE)
                if layers.start == partition.layers.start:
                    self._gpu.ports["prefill"].write(work.spans, inputs, self._slot)
            while self._sent:
                self._compute(span, seconds, cancel)
            with self._profiler.hosting(seconds, TRANSFERS):
                self._device.copy_aside([_reversed(state)], PAGED_TARGET)
        finally:
            with self._profiler.hosting(seconds, TRANSFERS):
                self._leave_room()
        if layers.stop < partition.layers.stop:
            return inputs
        return [each for each in inputs if each[0] not in partition.outgoing]

    def close(self) -> None:
        self._copiers.shutdown()

    def _borrow(self, nbytes: int) -> int:
        address, size = max(self._gpu.arena.weight_spans(), key=lambda span: span[1])
        assert size >= nbytes
        self._device.wait()
        self._device.copy_aside([(self._displaced.ctypes.data, address, nbytes)], PAGED_TARGET)
        return address

    def _bind(self, layer: int, nodes: list[Node]) -> Iterator[_Stage]:
        arena = self._host.arena
        pools = _in_a_row(_named(nodes, Pool), self._pools)
        weights = _in_a_row(_named(nodes, Panels | Constant), self._weights)
        places = pools | weights
        places.update(arena.layout.slot.items())
        for part in _stages_of(nodes):
            own = _named(part, Panels | Constant)
            starts = [weights[each] for each in own]
            ends = [weights[each] + each.nbytes for each in own]
            ops = [op for node in part for op in basic_ops(node.op)]
            yield _Stage(
                layer,
                self._gpu.body.bind("prefill", part, places),
                range(min(starts, default=0), max(ends, default=0)),
                [(weights[each], arena.address(each), each.nbytes) for each in own],
                _named(part, Pool),
                [op.cache.data for op in ops if isinstance(op, KVWrite)],
                pools,
            )

    def _send(self) -> None:
        """Start the copies of as many stages as have their room free."""
        while self._unsent and not any(
            _overlap(self._unsent[0].room, each.room) for each, _ in self._sent
        ):
            stage = self._unsent.popleft()
            self._sent.append((stage, self._copy(stage.weights)))

    def _compute(self, span: Span, seconds: Floats | None, cancel: _native.Cancel) -> None:
        (stage, copies), began = self._sent[0], time.perf_counter()
        entries = self._blocks(stage, stage.read, span, 0)
        self._device.copy_aside(entries, PAGED_SOURCE)
        for copy in copies:
            copy.result()
        self._profiler.add(seconds, stage.layer, WAIT_FOR_LINK, time.perf_counter() - began)
        self._profiler.run(stage.segment, span.length, cancel, seconds)
        self._sent.popleft()
        with self._profiler.hosting(seconds, TRANSFERS):
            entries = self._blocks(stage, stage.written, span, span.start)
            self._device.copy_aside(list(map(_reversed, entries)), PAGED_TARGET)
        self._send()

    def _blocks(self, stage: _Stage, pools: list[Pool], span: Span, start: int) -> list[Transfer]:
        """The copies to the GPU of a sequence's blocks from token `start` on, in their places."""
        transfers = []
        for pool in pools:
            size, table = (
                self._caches[pool].block_bytes,
                span.tables[self._windows.index(pool.window)],
            )
            to, source = stage.pools[pool], self._host.arena.address(pool)
            blocks = table[start // self._block_size : -(-span.end // self._block_size)]
            transfers += [(to + size * n, source + size * n, size) for n in blocks if n != RELEASED]
        return transfers

    def _copy(self, transfers: list[Transfer]) -> list[Future[None]]:
        """One thread cannot stage as fast as a link carries, so each takes a share of each."""
        shares: list[list[Transfer]] = [[] for _ in range(COPIERS)]
        for to, source, nbytes in transfers:
            step = aligned(-(-nbytes // COPIERS))
            for share, at in zip(shares, range(0, nbytes, step), strict=False):
                share.append((to + at, source + at, min(step, nbytes - at)))
        return [self._copiers.submit(self._device.copy_aside, own, PAGED_SOURCE) for own in shares]

    def _leave_room(self) -> None:
        """Also after a run that was cut short."""
        wait([copy for _, copies in self._sent for copy in copies])
        self._sent.clear()
        self._unsent.clear()
        self._device.wait()
        if nbytes := self._displaced.nbytes:
            for copy in self._copy([(self._weights, self._displaced.ctypes.data, nbytes)]):
                copy.result()


def _named(nodes: list[Node], kind: Any) -> list[Any]:
    return [each for each in dict.fromkeys(Segment(0, nodes).storages()) if isinstance(each, kind)]


def _in_a_row(storages: list[Pool | Panels | Constant], address: int) -> dict[Storage, int]:
    starts = accumulate((aligned(each.nbytes) for each in storages), initial=address)
    return dict(zip(storages, starts, strict=False))


def _stages_of(nodes: list[Node]) -> list[list[Node]]:
    stages: list[list[Node]] = [[]]
    for node in nodes:
        if _named([node], Panels) and _named(stages[-1], Panels):
            stages.append([])
        stages[-1].append(node)
    return stages


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _reversed(transfer: Transfer) -> Transfer:
    return transfer[1], transfer[0], transfer[2]

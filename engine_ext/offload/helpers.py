"""The processor's side of a miss: it computes some of a GPU's picks, from experts in RAM."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.devices.arena import Arena, host_array
from engine_ext.graph import ops
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.layout import Layout, aligned
from engine_ext.graph.miss_ops import TakePicks
from engine_ext.graph.moe_layers import MoELayer
from engine_ext.graph.storage import Address, Port, Scratch, Storage
from engine_ext.offload.store import ExpertStore


class Helpers:
    """A segment for each block, for up to `tokens`. The blocks were recorded for `capacity`.

    The ports are in pinned memory, which both sides see. `posted` has the expert of each pick that
    is the processor's, and -1 for the others.
    """

    def __init__(self, store: ExpertStore, capacity: int, tokens: int) -> None:
        blocks, routing = store.blocks, store.blocks[0].routing
        picks = tokens * routing.used
        self.posted_port, self._marks_port = Port(4 * picks), Port(4 * picks)
        self._x_port = Port(4 * tokens * max(block.x.stride for block in blocks))
        self._results_port = Port(4 * picks * max(block.picks.stride for block in blocks))
        ports = (self.posted_port, self._marks_port, self._x_port, self._results_port)
        self._pinned = [_native.Buffer(store.device, p.nbytes, False, pinned=True) for p in ports]
        self.shared: dict[Storage, int] = {
            port: buffer.address for port, buffer in zip(ports, self._pinned, strict=True)
        }
        self.posted = host_array(self.shared[self.posted_port], picks, np.int32)
        self._marks = host_array(self.shared[self._marks_port], picks, np.int32)
        self.x = host_array(self.shared[self._x_port], self._x_port.nbytes // 4, np.float32)
        self.x[:] = 0
        self.order = np.zeros(picks, np.int32)
        self.starts = np.zeros(routing.expert_count + 1, np.int32)
        self.tables = store.tables.on_host()

        segments = [Segment(tokens, _with_rounding(block)) for block in blocks]
        known = [self._known_places(block) for block in blocks]
        offsets = [_offsets(*each, capacity) for each in zip(segments, known, strict=True)]
        self._scratch = _native.Buffer(store.processor, max(end for _, end in offsets), False)
        arena, start = Arena(store.processor, Layout()), self._scratch.address
        self.segments = [
            arena.bind(segment, moved=places | {each: start + at for each, at in own.items()})
            for segment, places, (own, _) in zip(segments, known, offsets, strict=True)
        ]

    def posted_x(self, block: MoELayer) -> ops.Rows:
        return replace(block.x, data=Address(self._x_port, 0))

    def taking(self, block: MoELayer, *, posted_by_host: bool = False) -> Node:
        """The GPU's op that fetches the results."""
        experts = self._marks_port if posted_by_host else block.routing.experts
        results = replace(block.picks, data=Address(self._results_port, 0))
        return replace(block.nodes[-1], op=TakePicks(experts, results, block.picks))

    def post(self, posted: NDArray[np.int32]) -> None:
        """From the host. In a window the GPU posts, and the relay sorts."""
        self.posted[: len(posted)] = posted
        self._marks[: len(posted)] = np.where(posted >= 0, -1, 0)
        order = np.argsort(posted, kind="stable")[np.count_nonzero(posted < 0) :]
        self.order[: len(order)] = order
        self.starts[:] = np.searchsorted(posted[order], np.arange(len(self.starts)))

    def _known_places(self, block: MoELayer) -> dict[Storage, int]:
        pointers = {
            block.x.data: self.shared[self._x_port],
            block.picks.data: self.shared[self._results_port],
            block.routing.experts: self.posted.ctypes.data,
            block.routing.order: self.order.ctypes.data,
            block.routing.starts: self.starts.ctypes.data,
        }
        places: dict[Storage, int] = {table: self.tables[table] for table in block.tables}
        for pointer, address in pointers.items():
            at = pointer if isinstance(pointer, Address) else Address(pointer, 0)
            places[at.storage] = address - at.offset
        return places


def _with_rounding(block: MoELayer) -> list[Node]:
    """The block's entries, after the quantising of x if that was done before them."""
    made = {node.op.out for node in block.nodes if isinstance(node.op, ops.Quantize)}
    inputs = {op.groups: op.x for op in block.products if op.groups and op.groups not in made}
    rounding = [replace(block.nodes[0], op=ops.Quantize(x, out)) for out, x in inputs.items()]
    return rounding + block.nodes


def _offsets(
    segment: Segment, known: dict[Storage, int], capacity: int
) -> tuple[dict[Storage, int], int]:
    """Places for the rest of its scratch, cut down from `capacity` tokens, and where they end."""
    offsets: dict[Storage, int] = {}
    end = 0
    for each in dict.fromkeys(segment.storages()):
        if isinstance(each, Scratch) and each not in known:
            offsets[each], end = end, end + aligned(each.nbytes // capacity * segment.capacity)
    return offsets, end

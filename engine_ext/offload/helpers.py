"""The CPU's side of a miss: it computes some of a GPU's picks, from experts in RAM."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.devices.arena import Arena, host_array
from engine_ext.events import Phase
from engine_ext.graph import ops
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.layout import Layout, aligned
from engine_ext.graph.miss_ops import TakePicks
from engine_ext.graph.moe_layers import MoELayer
from engine_ext.graph.storage import Address, Port, Scratch, Storage
from engine_ext.offload.store import ExpertStore


class Helpers:
    """A segment for each layer, for up to `tokens`.

    The ports are in pinned memory, which both sides see. `posted` has the expert of each pick that
    is the CPU's, and -1 for the others.
    """

    def __init__(self, store: ExpertStore, phase: Phase, tokens: int) -> None:
        layers, routing = store.layers, store.layers[0].routing
        picks = tokens * routing.used
        self.posted_port, self._marks_port = Port(4 * picks), Port(4 * picks)
        self._x_port = Port(4 * tokens * max(layer.x.stride for layer in layers))
        self._results_port = Port(4 * picks * max(layer.picks.stride for layer in layers))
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

        segments = [Segment(tokens, _with_rounding(layer)) for layer in layers]
        constants = {each: values.ctypes.data for each, values in store.adjustments.items()}
        known = [self._known_places(layer) | constants for layer in layers]
        offsets = [_offsets(*each) for each in zip(segments, known, strict=True)]
        self._scratch = _native.Buffer(store.cpu, max(end for _, end in offsets), False)
        arena, start = Arena(store.cpu, Layout()), self._scratch.address
        self.segments = [
            arena.bind(
                segment, phase, moved=places | {each: start + at for each, at in own.items()}
            )
            for segment, places, (own, _) in zip(segments, known, offsets, strict=True)
        ]

    def posted_x(self, layer: MoELayer) -> ops.Rows:
        return replace(layer.x, data=Address(self._x_port, 0))

    def taking(self, layer: MoELayer, *, posted_by_host: bool = False) -> Node:
        """The GPU's op that fetches the results."""
        experts = self._marks_port if posted_by_host else layer.routing.topk_ids
        results = replace(layer.picks, data=Address(self._results_port, 0))
        return replace(layer.nodes[-1], op=TakePicks(experts, results, layer.picks))

    def post(self, posted: NDArray[np.int32]) -> None:
        """From the host. In a decode run the GPU posts, and the relay sorts."""
        self.posted[: len(posted)] = posted
        self._marks[: len(posted)] = np.where(posted >= 0, -1, 0)
        order = np.argsort(posted, kind="stable")[np.count_nonzero(posted < 0) :]
        self.order[: len(order)] = order
        self.starts[:] = np.searchsorted(posted[order], np.arange(len(self.starts)))

    def _known_places(self, layer: MoELayer) -> dict[Storage, int]:
        pointers = {
            layer.x.data: self.shared[self._x_port],
            layer.picks.data: self.shared[self._results_port],
            layer.routing.topk_ids: self.posted.ctypes.data,
            layer.routing.order: self.order.ctypes.data,
            layer.routing.starts: self.starts.ctypes.data,
        }
        places: dict[Storage, int] = {table: self.tables[table] for table in layer.tables}
        for pointer, address in pointers.items():
            at = pointer if isinstance(pointer, Address) else Address(pointer, 0)
            places[at.storage] = address - at.offset
        return places


def _with_rounding(layer: MoELayer) -> list[Node]:
    """The layer's entries, after the quantising of x if that was done before them."""
    made = {node.op.out for node in layer.nodes if isinstance(node.op, ops.Quantize)}
    inputs = {op.groups: op.x for op in layer.products if op.groups and op.groups not in made}
    rounding = [replace(layer.nodes[0], op=ops.Quantize(x, out)) for out, x in inputs.items()]
    return rounding + layer.nodes


def _offsets(segment: Segment, known: dict[Storage, int]) -> tuple[dict[Storage, int], int]:
    """Places for the rest of its scratch, and where they end."""
    offsets: dict[Storage, int] = {}
    end = 0
    for each in dict.fromkeys(segment.storages()):
        if isinstance(each, Scratch) and each not in known:
            offsets[each], end = end, end + aligned(each.size(segment.capacity))
    return offsets, end

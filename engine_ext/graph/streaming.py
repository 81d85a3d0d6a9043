"""Rewrites sparse attention so that its keys and values lie in host memory.

The op is field for field as in `native/stream_ops.h`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from engine_ext.graph import ops
from engine_ext.graph.fused_ops import GpuOp
from engine_ext.graph.graph import Node
from engine_ext.graph.ops import KVCache, Pointer, Record, Selection
from engine_ext.graph.storage import State, Storage

STREAMING_STAGE = "cache streaming"


@dataclass(frozen=True)
class StreamedCache(Record):
    staged: KVCache
    whole: Storage
    resident: Storage


@dataclass(frozen=True)
class StreamCells(GpuOp):
    step: Pointer
    selection: Selection
    keys: StreamedCache
    values: StreamedCache
    slots: int
    tags: Storage


def sparse_attention(nodes: Iterable[Node]) -> Iterator[tuple[Node, ops.Attention]]:
    """Only these pay: dense attention would draw all its cells over the link for each token."""
    return ((e, e.op) for e in nodes if isinstance(e.op, ops.Attention) and e.op.selection)


def streams_of(nodes: Iterable[Node]) -> list[StreamCells]:
    return [node.op for node in nodes if isinstance(node.op, StreamCells)]


def streamed(nodes: Sequence[Node], resident: int) -> list[Node]:
    """The same computation, with `resident` cells of each layer on the device.

    The storage of each cache stays what it was, so whoever reads or writes it need not know.
    """
    staged: dict[KVCache, KVCache] = {}
    shared: dict[tuple[int, int], State] = {}
    for _, op in sparse_attention(nodes):
        for role, cache in enumerate((op.keys, op.values)):
            fresh = State(cache.data.nbytes, recurrent=False)
            staged[cache] = replace(cache, data=shared.setdefault((role, fresh.nbytes), fresh))

    rewritten = []
    for node in nodes:
        match node.op:
            case ops.Store() as store if store.cache in staged:
                rewritten.append(replace(node, op=replace(store, cache=staged[store.cache])))
            case ops.Attention() as op if op.selection:
                keys, values = staged[op.keys], staged[op.values]
                rewritten.append(Node(_stream(op, staged, resident), node.layer, STREAMING_STAGE))
                rewritten.append(replace(node, op=replace(op, keys=keys, values=values)))
            case _:
                rewritten.append(node)
    return rewritten


def _stream(op: ops.Attention, staged: dict[KVCache, KVCache], resident: int) -> StreamCells:
    assert op.selection is not None
    slots = max(1, resident // op.selection.block_size)
    cells = slots * op.selection.block_size
    keys, values = (
        StreamedCache(staged[each], each.data, State(each.data.nbytes // each.cells * cells, False))
        for each in (op.keys, op.values)
    )
    return StreamCells(op.step, op.selection, keys, values, slots, State(4 * slots, False))

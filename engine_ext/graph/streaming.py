"""Rewrites sparse attention so that its keys and values lie in host memory.

The op is field for field as in `native/stream_ops.h`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from engine_ext.graph import ops
from engine_ext.graph.fused_ops import GpuOp
from engine_ext.graph.graph import Node
from engine_ext.graph.ops import KVCache, Pointer, Record, Selection
from engine_ext.graph.storage import Pool, Storage

STREAMING_STAGE = "cache streaming"


@dataclass(frozen=True)
class StreamedKV(Record):
    staged: KVCache
    whole: Storage
    resident: Storage


@dataclass(frozen=True)
class StreamKV(GpuOp):
    tokens: Pointer
    selection: Selection
    keys: StreamedKV
    values: StreamedKV
    lines: int
    tags: Storage


def sparse_attention(nodes: Iterable[Node]) -> Iterator[tuple[Node, ops.Attention]]:
    """Only these pay: dense attention would draw all its entries over the link for each token."""
    return ((e, e.op) for e in nodes if isinstance(e.op, ops.Attention) and e.op.selection)


def streams_of(nodes: Iterable[Node]) -> list[StreamKV]:
    return [node.op for node in nodes if isinstance(node.op, StreamKV)]


def streamed(nodes: Sequence[Node], resident: int) -> list[Node]:
    """The same computation, with `resident` entries of each layer on the device.

    The storage of each cache stays what it was, so whoever reads or writes it need not know.
    """
    staged: dict[KVCache, KVCache] = {}
    shared: dict[tuple[int, int], Pool] = {}
    for _, op in sparse_attention(nodes):
        for role, cache in enumerate((op.keys, op.values)):
            fresh = Pool(cache.data.nbytes)
            staged[cache] = replace(cache, data=shared.setdefault((role, fresh.nbytes), fresh))

    rewritten = []
    for node in nodes:
        match node.op:
            case ops.KVWrite() as store if store.cache in staged:
                rewritten.append(replace(node, op=replace(store, cache=staged[store.cache])))
            case ops.Attention() as op if op.selection:
                keys, values = staged[op.keys], staged[op.values]
                rewritten.append(Node(_stream(op, staged, resident), node.layer, STREAMING_STAGE))
                rewritten.append(replace(node, op=replace(op, keys=keys, values=values)))
            case _:
                rewritten.append(node)
    return rewritten


def _stream(op: ops.Attention, staged: dict[KVCache, KVCache], resident: int) -> StreamKV:
    assert op.selection is not None
    lines = max(1, resident // op.selection.stride)
    entries = lines * op.selection.stride
    keys, values = (
        StreamedKV(staged[each], each.data, Pool(entries * each.block_bytes >> each.block_bits))
        for each in (op.keys, op.values)
    )
    return StreamKV(op.tokens, op.selection, keys, values, lines, Pool(4 * lines))

"""Cuts a plan's body into a section for each device. It is arithmetic alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from engine_ext.graph.fusion import fuse, fused
from engine_ext.graph.graph import Graph, Node, Segment
from engine_ext.graph.layout import Layout, lay_out
from engine_ext.graph.moe_layers import MoELayer, find_moe_layers
from engine_ext.graph.ops import Record
from engine_ext.graph.storage import Scratch, Storage
from engine_ext.graph.streaming import streamed


@dataclass(frozen=True)
class Span:
    """What a section is cut for."""

    first_layer: int
    on_gpu: bool
    complete: bool  # whether the device starts with all of its experts
    resident_cells: int | None = None  # of a cache that is streamed


@dataclass(frozen=True)
class Partition:
    """One device's entries, fused for it, in one or both of two forms that compute the same.

    `whole` is for a device that has all its experts. Otherwise the host must step in around each
    block: `pieces` has the entries before each block and those of it, and `rest` what follows.
    """

    capacity: int
    blocks: list[MoELayer]
    whole: list[Node]
    pieces: list[tuple[list[Node], list[Node]]]
    rest: list[Node]
    outgoing: list[Storage]  # what the next section needs: the same share of each for each token
    layout: Layout

    @property
    def forms(self) -> list[list[Node]]:
        cut = [node for before, experts in self.pieces for node in before + experts] + self.rest
        return [form for form in (self.whole, cut) if form]


def partition_graph(graph: Graph, spans: Sequence[Span]) -> tuple[Graph, list[Partition]]:
    """The plan as it will be run, and its sections. The last is laid out with the heads."""
    groups = _by_layer(graph.body.nodes, [span.first_layer for span in spans])
    groups = [
        streamed(group, span.resident_cells) if span.resident_cells else group
        for span, group in zip(spans, groups, strict=True)
    ]
    capacity = graph.body.capacity
    named = [dict.fromkeys(Segment(capacity, group).storages()) for group in groups]
    named[-1] |= dict.fromkeys(graph.head.storages())
    embeddings = {lookup.out for lookup in graph.lookups}  # a residual stream may start as one

    ends = replace(graph, body=Segment(capacity))
    ends = fuse(ends) if spans[-1].on_gpu else ends
    partitions: list[Partition] = []
    for index, (span, group) in enumerate(zip(spans, groups, strict=True)):
        outgoing: list[Storage] = [
            each
            for each in dict.fromkeys(each for earlier in named[: index + 1] for each in earlier)
            if (isinstance(each, Scratch) or each in embeddings)
            and any(each in later for later in named[index + 1 :])
        ]
        kept = [graph.step, graph.positions, *outgoing, *(partitions[-1].outgoing if index else ())]
        others = []
        if index == len(spans) - 1:
            kept, others = kept + graph.kept, ends.segments[1:]
        partitions.append(_partition(group, span, capacity, outgoing, kept, others))
    body = Segment(capacity, [node for partition in partitions for node in partition.forms[0]])
    return replace(ends, body=body), partitions


def _by_layer(nodes: Sequence[Node], starts: Sequence[int]) -> list[list[Node]]:
    """An entry outside the layers stays with those before it."""
    groups: list[list[Node]] = [[]]
    for node in nodes:
        if len(groups) < len(starts) and node.layer == starts[len(groups)]:
            groups.append([])
        groups[-1].append(node)
    return groups


def _partition(
    nodes: list[Node],
    span: Span,
    capacity: int,
    outgoing: list[Storage],
    kept: list[Storage],
    others: list[Segment],
) -> Partition:
    ready = fused if span.on_gpu else list
    blocks, rest = find_moe_layers(nodes)
    whole = ready(nodes) if span.complete else []
    forms = [Segment(capacity, whole)] if whole else []
    pieces = []
    # A GPU may have to give experts up later, to another program.
    if blocks and (span.on_gpu or not span.complete):
        pieces, rest = [(ready(b.before), ready(b.nodes)) for b in blocks], ready(rest)
        steps = [e for before, experts in pieces for e in (*before, _as_one(experts))]
        forms.append(Segment(capacity, steps + rest))
    tables = {table for block in blocks for table in block.tables}
    layout = lay_out([forms[0], *others], kept, tables, forms[1:])
    return Partition(capacity, blocks, whole, pieces, rest if pieces else [], outgoing, layout)


@dataclass(frozen=True)
class _Repeated(Record):
    """Ops that are run several times over, so that none may reuse another's memory."""

    nodes: list[Node]

    def storages(self) -> Iterator[Storage]:
        return Segment(0, self.nodes).storages()


def _as_one(nodes: list[Node]) -> Node:
    return replace(nodes[0], op=_Repeated(nodes))  # type: ignore[arg-type]

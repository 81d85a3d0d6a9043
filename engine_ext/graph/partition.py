"""Cuts a graph's body into a partition for each device. It is arithmetic alone."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain

from engine_ext._native import MAX_DECODE_TOKENS
from engine_ext.events import Phase
from engine_ext.graph.fusion import fuse, fused
from engine_ext.graph.graph import Graph, Node, Segment, kv_writes
from engine_ext.graph.late_norms import LateNorms, find_late_norms
from engine_ext.graph.layout import Layout, lay_out_lasting, lay_out_pass
from engine_ext.graph.moe_layers import MoELayer, find_moe_layers
from engine_ext.graph.ops import KVWrite, Record
from engine_ext.graph.storage import Port, Scratch, Storage
from engine_ext.graph.streaming import streamed


@dataclass(frozen=True)
class Target:
    """What a partition is cut for."""

    layers: range
    on_gpu: bool
    complete: bool = True  # whether the device starts with all of its experts
    resident_tokens: int | None = None  # of a KV pool that is streamed
    streams_layers: bool = False  # whether it also takes prompts through the processor's layers


@dataclass(frozen=True)
class LateInput:
    """A lookup's rows, which the host can read while the layers before `layer` run."""

    port: Port
    layer: int


@dataclass(frozen=True)
class Partition:
    """One device's nodes, fused for it, in one or both of two forms that compute the same.

    `whole` is for a device that has all its experts, and for any GPU's decode. Otherwise the host
    steps in around each MoE layer: `pieces` has the nodes before each and those of it, and `rest`
    what follows.
    """

    layers: range
    chunk: int
    complete: bool  # as its target
    moe_layers: list[MoELayer]
    whole: list[Node]
    pieces: list[tuple[list[Node], list[Node]]]
    rest: list[Node]
    kv_writes: list[KVWrite]  # one for each pool, as it was recorded
    outgoing: list[Scratch | Port]  # what the next partition needs of a run
    kept: list[Storage]
    heads: Graph | None  # in the last: the graph without its body
    late_norms: LateNorms
    lookups: list[Port]  # for all rows but the embeddings
    streamed: list[Node] = field(default_factory=list)  # the processor's layers, fused for this

    @property
    def forms(self) -> list[list[Node]]:
        cut = [node for before, experts in self.pieces for node in before + experts] + self.rest
        return [form for form in (self.whole, cut) if form]

    @property
    def nodes(self) -> list[Node]:
        """Of every form, and of the head."""
        head = self.heads.head.nodes if self.heads else []
        return [node for form in (*self.forms, head) for node in form]

    def capacity(self, phase: Phase) -> int:
        return self.chunk if phase == "prefill" else MAX_DECODE_TOKENS

    @cached_property
    def late_input(self) -> LateInput | None:
        for port in self.lookups:
            if (layer := self._first_layer_with(port)) in self.layers[1:]:
                return LateInput(port, layer)
        return None

    @cached_property
    def lasting_layout(self) -> Layout:
        """The routed experts are the expert cache's to place."""
        tables = {table for layer in self.moe_layers for table in layer.tables}
        others = self.heads.segments if self.heads else []
        return lay_out_lasting([Segment(self.chunk, self.forms[0]), *others], tables)

    def pass_layout(self, phase: Phase) -> Layout:
        """Each pass has its own, since a prefill may pause between layers while others decode."""
        cut = [node for before, experts in self.pieces for node in (*before, _as_one(experts))]
        before = self.streamed if phase == "prefill" else []
        whole = self.whole if self.complete or phase == "decode" else []
        own = (nodes for nodes in (whole, cut + self.rest) if nodes)
        forms = [Segment(self.capacity(phase), before + nodes) for nodes in own]
        if self.heads and phase == "decode":
            segments, kept = [forms[0], *self.heads.segments], self.kept + self.heads.kept
            return lay_out_pass(segments, kept, forms[1:])
        return lay_out_pass(forms[:1], self.kept, forms[1:])

    def _first_layer_with(self, storage: Storage) -> int:
        """The first that names it in any form; if none does, the end of the layers."""
        groups = (zip(self.layers, by_layer(form, self.layers), strict=True) for form in self.forms)
        naming = (
            layer for layer, nodes in chain(*groups) if storage in Segment(0, nodes).storages()
        )
        return min(naming, default=self.layers.stop)


def partition_graph(graph: Graph, targets: Sequence[Target]) -> list[Partition]:
    groups = by_layer(graph.body.nodes, [each.layers.start for each in targets])
    groups = _with_shared_kv(groups, graph.draft.body.nodes if graph.draft else [])
    named = [dict.fromkeys(Segment(0, group).storages()) for group in groups]
    named[-1][graph.hidden.data.storage] = None
    embeddings = {lookup.out for lookup in graph.lookups}  # a residual stream may start as one

    partitions: list[Partition] = []
    for index, (target, nodes) in enumerate(zip(targets, groups, strict=True)):
        outgoing = [
            each
            for each in dict.fromkeys(each for earlier in named[: index + 1] for each in earlier)
            if isinstance(each, Scratch) or (isinstance(each, Port) and each in embeddings)
            if any(each in later for later in named[index + 1 :])
        ]
        incoming = partitions[-1].outgoing if partitions else []
        is_last = index == len(targets) - 1
        partition = _partition(graph, target, nodes, incoming, outgoing, is_last=is_last)
        if target.streams_layers:
            partition = replace(partition, streamed=fused(groups[0]))
        partitions.append(partition)
    return partitions


def by_layer(nodes: Iterable[Node], starts: Sequence[int]) -> list[list[Node]]:
    """A group for each of `starts`. A node outside the layers stays with those before it."""
    groups: list[list[Node]] = [[] for _ in starts]
    index = 0
    for node in nodes:
        while index + 1 < len(starts) and (node.layer or 0) >= starts[index + 1]:
            index += 1
        groups[index].append(node)
    return groups


def _with_shared_kv(groups: list[list[Node]], draft: list[Node]) -> list[list[Node]]:
    """Where a cut parts a KV write from a layer that reads it, the reader's device repeats it."""
    writes: dict[Storage, Node] = {}
    completed = []
    for group in groups:
        readers = Segment(0, group + draft if group is groups[-1] else group)
        borrowed = [writes[s] for s in dict.fromkeys(readers.storages()) if s in writes]
        completed.append([replace(node, layer=group[0].layer) for node in borrowed] + group)
        writes |= {node.op.cache.data: node for node in group if isinstance(node.op, KVWrite)}
    return completed


def _partition(
    graph: Graph,
    target: Target,
    nodes: list[Node],
    incoming: list[Scratch | Port],
    outgoing: list[Scratch | Port],
    *,
    is_last: bool,
) -> Partition:
    writes, heads = kv_writes(nodes), None
    kept: list[Storage] = [*incoming, *outgoing]
    if is_last:
        heads = replace(graph, body=Segment(1))
        heads = fuse(heads) if target.on_gpu else heads
        writes += kv_writes(graph.draft.body.nodes) if graph.draft else []
        kept.append(graph.hidden.data.storage)
    if target.resident_tokens:
        nodes = streamed(nodes, target.resident_tokens)

    late = find_late_norms(nodes, kept) if target.on_gpu else {}
    ready = partial(fused, late=late) if target.on_gpu else list
    moe_layers, rest = find_moe_layers(nodes)
    whole, pieces = ready(nodes) if target.complete or target.on_gpu else [], []
    # A GPU may have to give experts up later, to another program or for a slot.
    if moe_layers and (target.on_gpu or not target.complete):
        pieces = [(ready(layer.before), ready(layer.nodes)) for layer in moe_layers]
    rest = ready(rest) if pieces else []
    return Partition(
        layers=target.layers,
        chunk=graph.body.capacity,
        complete=target.complete,
        moe_layers=moe_layers,
        whole=whole,
        pieces=pieces,
        rest=rest,
        kv_writes=writes,
        outgoing=outgoing,
        kept=kept,
        heads=heads,
        late_norms=late,
        lookups=[each.out for each in graph.lookups[1:]],
    )


@dataclass(frozen=True)
class _Repeated(Record):
    """Ops that are run several times over, so that none may reuse another's memory."""

    nodes: list[Node]

    def storages(self) -> Iterator[Storage]:
        return Segment(0, self.nodes).storages()


def _as_one(nodes: list[Node]) -> Node:
    return replace(nodes[0], op=_Repeated(nodes))  # type: ignore[arg-type]

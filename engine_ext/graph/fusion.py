"""Rewrites a graph for a GPU, where a launch costs as much as reading several megabytes.

First, ops that feed one another become one. Then independent ops of one kind share a launch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

from engine_ext.graph import ops
from engine_ext.graph.fused_ops import (
    MAX_STREAMS,
    ActivateAndQuantize,
    GatedAttention,
    GatedDeltaNet,
    HeadSteps,
    PrepareHeads,
    Product,
    Products,
    WriteAndNorm,
    basic_ops,
)
from engine_ext.graph.fused_order import Ahead, independent
from engine_ext.graph.graph import Graph, Node
from engine_ext.graph.late_norms import LateNorms, is_plain
from engine_ext.graph.ops import Op, Rows
from engine_ext.graph.recorder import MAX_HEAD
from engine_ext.weights.formats import PANEL_ROWS

GROUP_SIZE = 32

# Takes the next op and others with it, and gives the op that does their work; None if it cannot.
Rule = Callable[[Ahead], Op | None]


def fuse(graph: Graph) -> Graph:
    body, head = (replace(each, nodes=fused(each.nodes)) for each in (graph.body, graph.head))
    return replace(graph, body=body, head=head, draft=graph.draft and fuse(graph.draft))


def fused(nodes: Sequence[Node], late: LateNorms | None = None) -> list[Node]:
    """Fewer nodes that leave the same values in memory, but for the outputs of `late` norms."""
    product = partial(_product, late=late or {})
    chains = (product, _delta_net, _head_steps, _two_norms, _norm, _attention, _activation)
    return list(_rewrite(list(_rewrite(nodes, chains)), (_side_by_side,)))


def _rewrite(nodes: Sequence[Node], rules: Sequence[Rule]) -> Iterator[Node]:
    ahead = Ahead(nodes)
    while ahead:
        for rule in (*rules, _unchanged):
            if op := rule(ahead):
                yield replace(max(ahead.settle(), key=_weight_bytes), op=op)
                break
            ahead.put_back()


def _unchanged(ahead: Ahead) -> Op | None:
    return ahead.take(Op)


def _weight_bytes(node: Node) -> int:
    """A fused op's time is booked where most of its weights are, or else to its first part."""
    total = 0
    for op in basic_ops(node.op):
        if isinstance(op, ops.Matmul):
            total += op.weight.panels.nbytes
        elif isinstance(op, ops.ExpertMatmul):
            total += op.weights.table.panels.nbytes * op.routing.used
    return total


def _rounding(ahead: Ahead, x: Rows, span: int = GROUP_SIZE) -> ops.Quantize | None:
    """The op that quantises x, unless a group would straddle two work-groups' spans."""
    return None if span % GROUP_SIZE else ahead.take(ops.Quantize, lambda op: op.x == x)


def _gate(ahead: Ahead, x: Rows) -> ops.Activate | None:
    """The op that multiplies x by a function of something that is already there."""
    return ahead.take(
        ops.Activate,
        lambda op: (
            op.times == x
            and all(independent(replace(op, times=None), each.op) for each in ahead.taken)
        ),
    )


def _product(ahead: Ahead, late: LateNorms) -> Products | None:
    dense = ahead.take(ops.Matmul)
    routed = None if dense else ahead.take(ops.ExpertMatmul)
    if not (product := dense or routed):
        return None
    out = product.out

    def activates(op: ops.Activate) -> bool:
        width = op.x.width
        if op.times is None:
            return op.x == out.columns(0, min(width, out.width))
        halves = 2 * width == out.width and [op.x, op.times] == out.split(width, width)
        return halves and width % PANEL_ROWS == 0

    def reads(op: ops.ReadStreams) -> bool:
        fits = op.out.width % PANEL_ROWS == 0 and out.width <= MAX_STREAMS * op.out.width
        return op.gates == out and fits and op.streams.data.storage is not out.data.storage

    norm = ahead.take(ops.RmsNorm, lambda op: op.x == out and op.out in late)
    activate = None if norm else ahead.take(ops.Activate, activates)
    read = None if norm or activate or routed else ahead.take(ops.ReadStreams, reads)
    finish = norm or activate or read
    rounding = _rounding(ahead, finish.out) if finish else None
    input_norm, output_norm = late.get(product.x), late[norm.out] if norm else None
    return Products(Product(dense, routed, activate, read, norm, rounding, input_norm, output_norm))


def _delta_net(ahead: Ahead) -> GatedDeltaNet | None:
    if not (convolve := ahead.take(ops.Convolve, lambda op: not op.accumulate)):
        return None

    def is_fed(op: ops.DeltaNet) -> bool:
        inputs = [op.queries, op.keys, op.values]
        widths = [each.width for each in inputs]
        return sum(widths) == convolve.out.width and inputs == convolve.out.split(*widths)

    if not (net := ahead.take(ops.DeltaNet, is_fed)):
        return None
    norm = ahead.take(
        ops.RmsNorm, lambda op: (op.x, op.span) == (net.out, net.value_size) and is_plain(op)
    )
    if not (norm and (gate := _gate(ahead, norm.out))):
        return None
    return GatedDeltaNet(convolve, net, norm, gate, _rounding(ahead, gate.out, norm.span))


def _head_steps(ahead: Ahead) -> PrepareHeads | None:
    last: ops.Convolve | ops.RmsNorm | ops.Rope | None
    size: int | None = None

    def follows(x: Rows, head_size: int) -> bool:
        fits = head_size <= MAX_HEAD and size in (None, head_size)
        return fits and (last is None or x == last.out)

    last = convolve = ahead.take(ops.Convolve, lambda op: not op.accumulate)
    if norm := ahead.take(ops.RmsNorm, lambda op: follows(op.x, op.span) and is_plain(op)):
        last, size = norm, norm.span
    if rope := ahead.take(ops.Rope, lambda op: follows(op.x, op.head_size)):
        last, size = rope, rope.head_size
    store = ahead.take(ops.KVWrite, lambda op: follows(op.x, op.cache.head_size))
    return PrepareHeads(HeadSteps(convolve, norm, rope, store)) if rope or store else None


def _two_norms(ahead: Ahead) -> WriteAndNorm | None:
    if not (post := ahead.take(ops.RmsNorm, lambda op: op.accumulate and op.span == op.x.width)):
        return None
    norm = ahead.take(ops.RmsNorm, lambda op: (op.x, op.span) == (post.out, post.span))
    return WriteAndNorm(None, None, post, norm, _rounding(ahead, norm.out)) if norm else None


def _norm(ahead: Ahead) -> WriteAndNorm | None:
    mix = ahead.take(ops.MixExperts)
    if mix and mix.accumulate:
        norm = ahead.take(ops.RmsNorm, lambda op: (op.x, op.span) == (mix.out, mix.out.width))
        return WriteAndNorm(mix, None, None, norm, _rounding(ahead, norm.out)) if norm else None
    write = ahead.take(ops.WriteStreams, lambda op: mix is None or op.x == mix.out)
    if mix and not write:
        return None
    norm = ahead.take(
        ops.RmsNorm, lambda op: write is None or (op.x, op.span) == (write.streams, write.x.width)
    )
    if not norm:
        return None
    return WriteAndNorm(mix, write, None, norm, _rounding(ahead, norm.out, norm.span))


def _attention(ahead: Ahead) -> GatedAttention | None:
    if not (attention := ahead.take(ops.Attention)):
        return None
    gate = _gate(ahead, attention.out)
    rounding = _rounding(ahead, (gate or attention).out, attention.value_size)
    return GatedAttention(attention, gate, rounding)


def _activation(ahead: Ahead) -> ActivateAndQuantize | None:
    if (activate := ahead.take(ops.Activate)) and (rounding := _rounding(ahead, activate.out)):
        return ActivateAndQuantize(activate, rounding)
    return None


def _side_by_side(ahead: Ahead) -> Op | None:
    if not isinstance(leader := ahead.first.op, Products | PrepareHeads):
        return None
    kind = type(leader)
    members: list[Any] = []

    def is_free(op: Op) -> bool:
        return all(independent(op, each.op) for each in ahead.taken)

    while len(members) < len(fields(kind)) and (op := ahead.take(kind, is_free)):
        members.append(vars(op)["first"])
    return kind(*members)

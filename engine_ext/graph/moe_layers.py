"""Finds the routed experts among a body's ops."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from engine_ext.graph import ops
from engine_ext.graph.graph import Node
from engine_ext.graph.layout import aligned
from engine_ext.graph.storage import ExpertTable


@dataclass(frozen=True)
class MoELayer:
    """One layer's experts. An expert is stored whole: its matrices lie one after another."""

    before: list[Node]  # all since the previous one, the routing included
    nodes: list[Node]  # from the first routed product to the last
    picks: ops.Rows  # what they give

    @cached_property
    def products(self) -> list[ops.ExpertMatmul]:
        return [each.op for each in self.nodes if isinstance(each.op, ops.ExpertMatmul)]

    @property
    def layer(self) -> int | None:
        return self.nodes[0].layer

    @property
    def routing(self) -> ops.Routing:
        return self.products[0].routing

    @property
    def x(self) -> ops.Rows:
        return self.products[0].x

    @cached_property
    def tables(self) -> list[ExpertTable]:
        return [each.weights.table for each in self.products]

    @cached_property
    def offsets(self) -> list[int]:
        """Where each matrix begins within an expert, and last where the expert ends."""
        return list(accumulate((aligned(each.panels.nbytes) for each in self.tables), initial=0))

    @property
    def expert_bytes(self) -> int:
        return self.offsets[-1]


def find_moe_layers(nodes: Sequence[Node]) -> tuple[list[MoELayer], list[Node]]:
    """The MoE layers among unfused nodes, and the nodes after the last of them."""
    layers, start = [], 0
    routed: list[int] = []
    for index, node in enumerate(nodes):
        if isinstance(node.op, ops.ExpertMatmul):
            routed.append(index)
        elif isinstance(node.op, ops.MixExperts):
            first, end = routed[0], routed[-1] + 1
            layers.append(MoELayer([*nodes[start:first]], [*nodes[first:end]], node.op.picks))
            start, routed = end, []
    return layers, [*nodes[start:]]

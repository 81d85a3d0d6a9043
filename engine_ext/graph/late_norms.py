"""Finds the norms that a GPU can share between the products on either side of them."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import pairwise

from engine_ext.graph import ops
from engine_ext.graph.graph import Node
from engine_ext.graph.ops import Op, Record, Rows
from engine_ext.graph.storage import Scratch, Storage
from engine_ext.weights.formats import PANEL_ROWS


@dataclass(frozen=True)
class LateNorm(Record):
    """As in `native/late_norm.h`."""

    squares: Scratch
    width: int
    epsilon: float


LateNorms = dict[Rows, LateNorm]  # by the norm's output


def find_late_norms(nodes: Sequence[Node], kept: Container[Storage] = ()) -> LateNorms:
    """Among all of a device's unfused nodes. What is `kept` has readers elsewhere."""
    users: dict[Storage, list[Op]] = defaultdict(list)
    for node in nodes:
        for storage in set(node.op.storages()):
            users[storage].append(node.op)

    def can_be_late(norm: ops.RmsNorm) -> bool:
        out = norm.out.data.storage
        return (
            is_plain(norm)
            and norm.span == norm.x.width
            and norm.span % PANEL_ROWS == 0
            and out not in kept
            and all(op is norm or _is_product_of(op, norm.out) for op in users[out])
        )

    return {
        norm.out: LateNorm(
            Scratch(token_bytes=4 * norm.span // PANEL_ROWS), norm.span, norm.epsilon
        )
        for product, norm in pairwise(node.op for node in nodes)
        if isinstance(product, ops.Matmul) and isinstance(norm, ops.RmsNorm)
        if product.out == norm.x and can_be_late(norm)
    }


def is_plain(norm: ops.RmsNorm) -> bool:
    return not (norm.accumulate or norm.gain)


def _is_product_of(op: Op, x: Rows) -> bool:
    """Rounding counts, since only products read what it gives."""
    return isinstance(op, ops.Matmul | ops.ExpertMatmul | ops.Quantize) and op.x == x

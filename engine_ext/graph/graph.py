"""A recorded model: what to run, in which order, and where the host's data goes in and out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.ops import KVType, Op, Rows, Store
from engine_ext.graph.storage import Port, State, Storage
from engine_ext.weights.header import TensorInfo

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Limits:
    """What a plan is sized for."""

    context: int
    chunk: int  # the most tokens in one run
    cache_type: KVType


@dataclass(frozen=True)
class Node:
    """An op, with where its time is booked. `layer` is None outside the layers."""

    op: Op
    layer: int | None
    stage: str


@dataclass
class Segment:
    """Ops that run in order on one device, on up to `capacity` tokens."""

    capacity: int
    nodes: list[Node] = field(default_factory=list)

    def storages(self) -> Iterator[Storage]:
        for node in self.nodes:
            yield from node.op.storages()


@dataclass(frozen=True)
class Lookup:
    """Rows that the host reads from a table in the file, so that the table is never loaded."""

    table: TensorInfo
    row_ids: Callable[[Ids, int], Ids]  # (the sequence so far, where the new tokens start)
    scale: float
    out: Port


@dataclass(frozen=True)
class Graph:
    """`body` takes tokens through the layers; `head` gives the logits of a few of them."""

    limits: Limits
    layers: int
    body: Segment
    head: Segment
    lookups: tuple[Lookup, ...]  # the first gives the tokens' embeddings
    stores: tuple[Store, ...]  # one for each cache
    step: Port  # a `Step` of ops.h
    positions: Port  # three for each token of the context
    first_output: Port  # which of the body's rows the head starts at
    hidden: Rows  # what the body hands to the head
    logits: Rows
    draft: "Graph | None" = None  # the head that guesses the tokens after the next
    given: Rows | None = None  # in a draft's plan: where the host puts rows of `hidden`

    @property
    def segments(self) -> list[Segment]:
        return [self.body, self.head, *(self.draft.segments if self.draft else ())]

    @property
    def kept(self) -> list[Storage]:
        """What the host reads or writes, whether or not an op names it too."""
        own = [self.step, self.positions, self.hidden.data.storage, self.logits.data.storage]
        return own + (self.draft.kept if self.draft else [])

    @property
    def vocabulary(self) -> int:
        return self.logits.width

    @property
    def stages(self) -> tuple[str, ...]:
        """The stage names, in the order in which a token meets them."""
        nodes = self.body.nodes + self.head.nodes
        return tuple(dict.fromkeys(["embed", *(node.stage for node in nodes)]))

    def states(self) -> list[State]:
        """Not the draft's."""
        return [each for each in dict.fromkeys(self.body.storages()) if isinstance(each, State)]

"""A recorded model: what to run, in which order, and where the host's data goes in and out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from engine_ext.config import EngineConfig
from engine_ext.graph.ops import Attention, KVWrite, Op, Rows
from engine_ext.graph.storage import ExpertTable, Port, State, Storage
from engine_ext.request import Ids
from engine_ext.weights.header import TensorInfo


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
    image_id: int | None = None  # the row that an image's tokens take, if not that of their id


@dataclass(frozen=True)
class Graph:
    """`body` takes tokens through the layers; `head` gives the logits of a few of them."""

    config: EngineConfig
    layers: int
    body: Segment
    head: Segment
    lookups: tuple[Lookup, ...]  # the first gives the tokens' embeddings
    tokens: Port  # a `TOKEN` for each
    tables: dict[int, Port]  # the spans' block tables, by the sliding window of the KV group
    outputs: Port  # which of the body's rows the head takes
    hidden: Rows  # what the body hands to the head
    logits: Rows
    draft: "Graph | None" = None  # the head that drafts the tokens after the next
    given: Rows | None = None  # in a draft's graph: where the host puts rows of `hidden`
    deepstack: Port | None = None  # takes what an image's vectors have beyond the embeddings
    borrows_kv: bool = False  # of a draft's graph: whether it attends to the model's KV

    @property
    def segments(self) -> list[Segment]:
        return [self.body, self.head, *(self.draft.segments if self.draft else ())]

    @property
    def kept(self) -> list[Storage]:
        """What the host reads, whether or not an op names it too."""
        own = [self.hidden.data.storage, self.logits.data.storage]
        return own + (self.draft.kept if self.draft else [])

    @property
    def vocabulary(self) -> int:
        return self.logits.width

    @property
    def windows(self) -> tuple[int, ...]:
        """Of each KV group. The first has none, and is there even if no layer is in it."""
        return tuple(sorted({0, *self.tables, *(self.draft.tables if self.draft else ())}))

    @property
    def whole_images(self) -> bool:
        """Whether an image's tokens see each other, and so must be in one run."""
        return any(isinstance(n.op, Attention) and n.op.whole_images for n in self.body.nodes)

    @property
    def storing_layers(self) -> int:
        """How many layers a token must pass if its logits are not wanted.

        That is all of them, unless the last ones only read the KV of others.
        """
        if any(isinstance(each, State | ExpertTable) for each in self.body.storages()):
            return self.layers
        writers = (node.layer or 0 for node in self.body.nodes if isinstance(node.op, KVWrite))
        return 1 + max(writers, default=self.layers - 1)

    @property
    def stages(self) -> tuple[str, ...]:
        """The stage names, in the order in which a token meets them."""
        nodes = self.body.nodes + self.head.nodes
        return tuple(dict.fromkeys(["embed", *(node.stage for node in nodes)]))


def kv_writes(nodes: Iterable[Node]) -> list[KVWrite]:
    """Among nodes that are not yet fused."""
    return [node.op for node in nodes if isinstance(node.op, KVWrite)]

"""Which ops may be moved ahead of which, judged by the memory that they read and write."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from engine_ext.graph import ops
from engine_ext.graph.fused_ops import basic_ops
from engine_ext.graph.graph import Node
from engine_ext.graph.ops import Op, Record, Rows
from engine_ext.graph.storage import Address, Storage
from engine_ext.graph.streaming import StreamKV

REACH = 12  # how far ahead a partner is looked for

_WRITTEN_FIELDS = {"out", "cache", "history", "state", "log", "ids"}

Kind = TypeVar("Kind", bound=Op)


@dataclass(frozen=True)
class _Touch:
    storage: Storage
    writes: bool
    rows: Rows | None = None  # the part of the storage, if not all of it

    def clashes(self, other: "_Touch") -> bool:
        """With another of the same storage."""
        if not (self.writes or other.writes):
            return False
        if self.rows is None or other.rows is None or self.rows.stride != other.rows.stride:
            return True
        left, right = sorted((self.rows, other.rows), key=lambda rows: rows.data.offset)
        distance = (right.data.offset - left.data.offset) // 4
        return not left.width <= distance <= left.stride - right.width


_Footprint = dict[Storage, list[_Touch]]


def _touches(op: Record) -> Iterator[_Touch]:
    for part in basic_ops(op):
        for name, value in vars(part).items():
            in_place = isinstance(part, ops.WriteStreams) and name == "streams"
            writes = in_place or name in _WRITTEN_FIELDS or isinstance(part, StreamKV)
            if isinstance(value, Rows):
                yield _Touch(value.data.storage, writes, value)
            elif isinstance(value, ops.KVCache):  # no op writes the block tables
                yield _Touch(value.data, writes)
            elif isinstance(value, Record):
                yield from (_Touch(storage, writes) for storage in value.storages())
            elif isinstance(value, Address):
                yield _Touch(value.storage, writes)
            elif isinstance(value, Storage):
                yield _Touch(value, writes)


def independent(one: Record, other: Record) -> bool:
    """Whether the two may run in either order, or at once."""
    return _are_apart(_footprint(one), _footprint(other))


def _footprint(op: Record) -> _Footprint:
    footprint: _Footprint = defaultdict(list)
    for touch in _touches(op):
        footprint[touch.storage].append(touch)
    return footprint


def _are_apart(one: _Footprint, other: _Footprint) -> bool:
    shared = one.keys() & other.keys()
    return not any(a.clashes(b) for each in shared for a in one[each] for b in other[each])


class Ahead:
    """The ops that are still to be placed. Taking is tentative until `settle`."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = list(nodes)
        self.taken: list[Node] = []
        self._footprints: dict[int, _Footprint] = {}  # by the node's id

    def __bool__(self) -> bool:
        return bool(self._nodes)

    @property
    def first(self) -> Node:
        return self._nodes[0]

    def take(self, kind: type[Kind], suits: Callable[[Kind], bool] = lambda _: True) -> Kind | None:
        """The first op that suits and can run straight after those already taken."""
        passed: list[Node] = []
        for node in self._nodes[: REACH if self.taken else 1]:
            if any(node is each for each in self.taken):
                continue
            op = node.op
            if isinstance(op, kind) and suits(op) and self._may_pass(node, passed):
                self.taken.append(node)
                return op
            passed.append(node)
        return None

    def put_back(self) -> None:
        self.taken = []

    def settle(self) -> list[Node]:
        """Remove what was taken, and give it."""
        taken, self.taken = self.taken, []
        near = self._nodes[:REACH]
        self._nodes[:REACH] = [each for each in near if not any(each is gone for gone in taken)]
        return taken

    def _may_pass(self, node: Node, others: Sequence[Node]) -> bool:
        return all(_are_apart(self._footprint(node), self._footprint(each)) for each in others)

    def _footprint(self, node: Node) -> _Footprint:
        if id(node) not in self._footprints:
            self._footprints[id(node)] = _footprint(node.op)
        return self._footprints[id(node)]

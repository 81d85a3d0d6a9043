"""The ops, field for field as in `native/ops.h`, which says what each of them computes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import accumulate
from typing import Literal

from engine_ext.graph.storage import Address, ExpertTable, Panels, Storage

Pointer = Storage | Address
CacheRole = Literal["keys", "values", "index"]


class Record:
    """A struct of `ops.h`."""

    def storages(self) -> Iterator[Storage]:
        """All the memory that it names."""
        for value in vars(self).values():
            if isinstance(value, Record):
                yield from value.storages()
            elif isinstance(value, Address):
                yield value.storage
            elif isinstance(value, Storage):
                yield value


class Op(Record):
    """What a device runs."""


class KVType(IntEnum):
    F32 = 0
    F16 = 1
    INT8 = 2
    ROTATED_INT8 = 3

    def nbytes(self, head_size: int) -> int:
        """Of one cell."""
        if self >= KVType.INT8:
            return head_size + 4 * -(-head_size // 128)
        return head_size * (4 if self is KVType.F32 else 2)

    def for_role(self, role: CacheRole) -> "KVType":
        """With 8 bits, keys are rotated. The indexer's are few, and decide much: they keep 16."""
        if self is not KVType.INT8 or role == "values":
            return self
        return KVType.ROTATED_INT8 if role == "keys" else KVType.F16


class Activation(IntEnum):
    IDENTITY = 0
    SILU = 1
    SIGMOID = 2


@dataclass(frozen=True)
class Rows(Record):
    data: Address
    width: int
    stride: int
    per_token: int = 1

    def columns(self, first: int, width: int) -> "Rows":
        """A view of part of each row."""
        data = Address(self.data.storage, self.data.offset + 4 * first)
        return replace(self, data=data, width=width)

    def split(self, *widths: int) -> list["Rows"]:
        """Views of the consecutive parts that make up each row."""
        starts = accumulate(widths, initial=0)
        return [self.columns(first, width) for first, width in zip(starts, widths, strict=False)]


@dataclass(frozen=True)
class Matrix(Record):
    panels: Panels
    format: int
    rows: int
    columns: int


@dataclass(frozen=True)
class ExpertMatrices(Record):
    table: ExpertTable
    format: int
    rows: int
    columns: int


@dataclass(frozen=True)
class KVCache(Record):
    data: Storage
    type: KVType
    heads: int
    cells: int
    head_size: int

    def stretches(self, first: int, end: int) -> list[tuple[Address, int]]:
        """Where the cells from `first` up to `end` lie, as starts and sizes in bytes."""
        cell = self.type.nbytes(self.head_size)
        starts = ((head * self.cells + first) * cell for head in range(self.heads))
        return [(Address(self.data, start), (end - first) * cell) for start in starts]


@dataclass(frozen=True)
class Selection(Record):
    blocks: Pointer
    block_size: int
    budget: int


@dataclass(frozen=True)
class Routing(Record):
    experts: Pointer
    weights: Pointer
    order: Pointer
    starts: Pointer
    expert_count: int
    used: int


@dataclass(frozen=True)
class Copy(Op):
    x: Rows
    first_row: Pointer | None
    accumulate: bool
    out: Rows


@dataclass(frozen=True)
class Quantize(Op):
    x: Rows
    out: Pointer


@dataclass(frozen=True)
class Matmul(Op):
    x: Rows
    groups: Pointer | None
    weight: Matrix
    bias: Pointer | None
    scale: float
    accumulate: bool
    out: Rows


@dataclass(frozen=True)
class RmsNorm(Op):
    x: Rows
    span: int
    weight: Pointer
    weight_width: int
    epsilon: float
    out: Rows


@dataclass(frozen=True)
class Activate(Op):
    x: Rows
    function: Activation
    times: Rows | None
    out: Rows


@dataclass(frozen=True)
class RopeAngles(Op):
    step: Pointer
    positions: Pointer
    frequencies: Pointer
    axes: Pointer
    lag: int
    out: Rows


@dataclass(frozen=True)
class Rope(Op):
    x: Rows
    angles: Rows
    head_size: int
    adjacent: bool
    out: Rows


@dataclass(frozen=True)
class Store(Op):
    step: Pointer
    x: Rows
    every: int
    cache: KVCache


@dataclass(frozen=True)
class Attention(Op):
    step: Pointer
    queries: Rows
    keys: KVCache
    values: KVCache
    selection: Selection | None
    scale: float
    out: Rows


@dataclass(frozen=True)
class SelectBlocks(Op):
    step: Pointer
    queries: Rows
    keys: KVCache
    out: Selection


@dataclass(frozen=True)
class Route(Op):
    logits: Rows
    out: Routing


@dataclass(frozen=True)
class ExpertMatmul(Op):
    x: Rows
    groups: Pointer | None
    weights: ExpertMatrices
    routing: Routing
    out: Rows


@dataclass(frozen=True)
class MixExperts(Op):
    picks: Rows
    routing: Routing
    shared: Rows | None
    shared_gate: Rows | None
    scale: float
    accumulate: bool
    out: Rows


@dataclass(frozen=True)
class Convolve(Op):
    step: Pointer
    x: Rows
    weight: Pointer
    taps: int
    dilation: int
    history: Pointer
    function: Activation
    accumulate: bool
    out: Rows


@dataclass(frozen=True)
class DeltaNet(Op):
    step: Pointer
    queries: Rows
    keys: Rows
    values: Rows
    alpha: Rows
    beta: Rows
    decay: Pointer
    alpha_bias: Pointer
    key_size: int
    value_size: int
    state: Pointer
    log: Pointer
    out: Rows


@dataclass(frozen=True)
class ReadStreams(Op):
    streams: Rows
    gates: Rows
    out: Rows


@dataclass(frozen=True)
class WriteStreams(Op):
    x: Rows
    gates: Rows
    streams: Rows


@dataclass(frozen=True)
class GateStreams(Op):
    x: Rows
    keys: Rows
    queries: Rows
    out: Rows


@dataclass(frozen=True)
class Sweep(Op):
    words: Pointer
    count: int
    out: Pointer

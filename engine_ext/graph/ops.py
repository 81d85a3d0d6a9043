"""The ops, field for field as in `native/ops.h`, which says what each of them computes."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import accumulate

from engine_ext._native import TOKEN_BYTES
from engine_ext.config import KVType
from engine_ext.graph.storage import Address, Constant, ExpertTable, Panels, Pool, State, Storage

Pointer = Storage | Address


# `Token` of ops.h, which says where each token of a run stands.
TOKEN = struct.Struct("8iQi4x")
assert TOKEN.size == TOKEN_BYTES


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


class Activation(IntEnum):
    IDENTITY = 0
    SILU = 1
    SIGMOID = 2
    GELU = 3
    SQUARED_RELU = 4
    SOFT_CAP = 5
    CLAMPED_SWIGLU = 6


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
    panels: Panels | Constant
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
    data: Pool
    type: KVType
    heads: int
    head_size: int
    block_bits: int
    max_entries: int
    shift: int
    tables: Pointer

    @property
    def block_bytes(self) -> int:
        return self.heads * self.type.nbytes(self.head_size) << self.block_bits


@dataclass(frozen=True)
class Selection(Record):
    ids: Pointer
    stride: int
    top_k: int


@dataclass(frozen=True)
class Routing(Record):
    topk_ids: Storage
    topk_weights: Pointer
    order: Pointer
    starts: Pointer
    expert_count: int
    used: int


@dataclass(frozen=True)
class Copy(Op):
    x: Rows
    rows: Pointer | None
    accumulate: bool
    out: Rows
    scale: float = 1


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
    row_scales: Pointer | None = None


@dataclass(frozen=True)
class HeadMatmul(Op):
    x: Rows
    groups: Pointer | None
    weight: Matrix
    work: Pointer
    out: Rows


@dataclass(frozen=True)
class RmsNorm(Op):
    x: Rows
    span: int
    weight: Pointer
    weight_width: int
    epsilon: float
    out: Rows
    accumulate: bool = False
    gain: Pointer | None = None


@dataclass(frozen=True)
class Activate(Op):
    x: Rows
    function: Activation
    times: Rows | None
    out: Rows
    limit: float = 0


@dataclass(frozen=True)
class RopeAngles(Op):
    tokens: Pointer
    frequencies: Pointer
    axes: Pointer
    out: Rows
    scale: float = 1
    growth: float = 0
    period: int = 1


@dataclass(frozen=True)
class Rope(Op):
    x: Rows
    angles: Rows
    head_size: int
    adjacent: bool
    out: Rows


@dataclass(frozen=True)
class KVWrite(Op):
    tokens: Pointer
    x: Rows
    stride: int
    cache: KVCache


@dataclass(frozen=True)
class Attention(Op):
    tokens: Pointer
    queries: Rows
    keys: KVCache
    values: KVCache
    selection: Selection | None
    window: int
    scale: float
    out: Rows
    value_size: int
    sinks: Pointer | None = None
    whole_images: bool = False


@dataclass(frozen=True)
class SelectKeys(Op):
    tokens: Pointer
    queries: Rows
    keys: KVCache
    out: Selection


@dataclass(frozen=True)
class Route(Op):
    logits: Rows
    out: Routing
    by_sigmoid: bool = False
    bias: Pointer | None = None
    normalise: bool = True
    scale: float = 1


@dataclass(frozen=True)
class ExpertMatmul(Op):
    x: Rows
    groups: Pointer | None
    weights: ExpertMatrices
    routing: Routing
    out: Rows
    bias: Pointer | None = None
    row_scales: Pointer | None = None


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
    tokens: Pointer
    x: Rows
    weight: Pointer
    taps: int
    dilation: int
    history: State
    function: Activation
    accumulate: bool
    out: Rows
    bias: Pointer | None = None


@dataclass(frozen=True)
class DeltaNet(Op):
    tokens: Pointer
    queries: Rows
    keys: Rows
    values: Rows
    alpha: Rows
    beta: Rows
    decay: Pointer
    alpha_bias: Pointer
    key_size: int
    value_size: int
    state: State
    log: State
    out: Rows
    repeats: int = 1


@dataclass(frozen=True)
class Mamba2(Op):
    tokens: Pointer
    queries: Rows
    keys: Rows
    values: Rows
    dt: Rows
    decay: Pointer
    dt_bias: Pointer
    skip: Pointer
    key_size: int
    value_size: int
    state: State
    log: State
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

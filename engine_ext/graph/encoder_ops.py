"""The ops of the vision and text encoders, field for field as in `native/encoder_ops.h`."""

from dataclasses import dataclass
from enum import IntEnum

from engine_ext.graph.ops import Op, Pointer, Rows


class EncoderOp(Op):
    """An op that language models do not use."""


class Gelu(IntEnum):
    NONE = 0
    TANH = 1
    ERF = 2


@dataclass(frozen=True)
class Linear(EncoderOp):
    x: Rows
    weight: Pointer
    format: int
    row_bytes: int
    bias: Pointer
    gelu: Gelu
    accumulate: bool
    exact: bool
    out: Rows
    limits: Pointer | None = None


@dataclass(frozen=True)
class LayerNorm(EncoderOp):
    x: Rows
    weight: Pointer
    bias: Pointer
    epsilon: float
    out: Rows


@dataclass(frozen=True)
class Rotate(EncoderOp):
    x: Rows
    angles: Rows


@dataclass(frozen=True)
class FullAttention(EncoderOp):
    queries: Rows
    keys: Rows
    values: Rows
    length: int
    head_size: int
    exact: bool
    out: Rows


@dataclass(frozen=True)
class VarlenAttention(EncoderOp):
    queries: Rows
    keys: Rows
    values: Rows
    starts: Pointer
    head_size: int
    causal: bool
    exact: bool
    out: Rows

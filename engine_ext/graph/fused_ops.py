"""The GPUs' own ops, field for field as in `native/fused_ops.h`."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine_ext.graph import ops
from engine_ext.graph.late_norms import LateNorm
from engine_ext.graph.ops import Op, Pointer, Record, Rows

MAX_STREAMS = 4  # that a `Product` can read
MAX_TOP_LOGITS = 1024


class GpuOp(Op):
    """An op that the CPU back end does not run."""


@dataclass(frozen=True)
class TopLogits(GpuOp):
    logits: Rows
    count: int
    ids: Pointer
    values: Pointer


class Fused(Record):
    """Made of other ops, in the order in which they run."""


def basic_ops(op: Record) -> Iterator[Op]:
    """The ops that `op` stands for: itself, unless it is fused."""
    if isinstance(op, Fused):
        for part in filter(None, vars(op).values()):
            yield from basic_ops(part)
    elif isinstance(op, Op):
        yield op


@dataclass(frozen=True)
class Product(Fused):
    dense: ops.Matmul | None = None
    routed: ops.ExpertMatmul | None = None
    activate: ops.Activate | None = None
    read: ops.ReadStreams | None = None
    norm: ops.RmsNorm | None = None
    quantize: ops.Quantize | None = None
    input_norm: LateNorm | None = None
    output_norm: LateNorm | None = None


@dataclass(frozen=True)
class Products(Fused, GpuOp):
    first: Product
    second: Product | None = None
    third: Product | None = None


@dataclass(frozen=True)
class ActivateAndQuantize(Fused, GpuOp):
    activate: ops.Activate
    quantize: ops.Quantize


@dataclass(frozen=True)
class WriteAndNorm(Fused, GpuOp):
    mix: ops.MixExperts | None
    write: ops.WriteStreams | None
    post: ops.RmsNorm | None
    norm: ops.RmsNorm
    quantize: ops.Quantize | None


@dataclass(frozen=True)
class HeadSteps(Fused):
    convolve: ops.Convolve | None
    norm: ops.RmsNorm | None
    rope: ops.Rope | None
    store: ops.KVWrite | None


@dataclass(frozen=True)
class PrepareHeads(Fused, GpuOp):
    first: HeadSteps
    second: HeadSteps | None = None
    third: HeadSteps | None = None
    fourth: HeadSteps | None = None
    fifth: HeadSteps | None = None


@dataclass(frozen=True)
class GatedAttention(Fused, GpuOp):
    attention: ops.Attention
    gate: ops.Activate | None
    quantize: ops.Quantize | None


@dataclass(frozen=True)
class GatedDeltaNet(Fused, GpuOp):
    convolve: ops.Convolve
    net: ops.DeltaNet
    norm: ops.RmsNorm
    gate: ops.Activate
    quantize: ops.Quantize | None

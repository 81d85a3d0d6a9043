"""The GPUs' ops for absent experts, field for field as in `native/miss_ops.h`."""

from dataclasses import dataclass

from engine_ext.graph.fused_ops import GpuOp
from engine_ext.graph.late_norms import LateNorm
from engine_ext.graph.ops import Pointer, Routing, Rows


@dataclass(frozen=True)
class AssignPicks(GpuOp):
    routing: Routing
    resident: Pointer
    mirrored: Pointer
    link_quotas: Pointer
    log: Pointer
    sources: Pointer
    posted: Pointer | None
    x: Rows
    posted_x: Rows | None
    norm: LateNorm | None = None


@dataclass(frozen=True)
class FetchExperts(GpuOp):
    sources: Pointer
    slots: Pointer
    used: int
    bytes: int


@dataclass(frozen=True)
class TakePicks(GpuOp):
    experts: Pointer
    results: Rows
    out: Rows

"""The part of the model files' vocabulary that takes each token by itself."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from engine_ext._native import INT8_GROUP_BYTES
from engine_ext.graph import ops
from engine_ext.graph.adjustments import bias_of, row_scales_of, scales_fit
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.lora import Detour
from engine_ext.graph.model_weights import ModelWeights, Weight
from engine_ext.graph.ops import Activation, Routing, Rows
from engine_ext.graph.storage import Address, Constant, ExpertTable, Panels, Scratch
from engine_ext.weights.adapters import Updates
from engine_ext.weights.formats import PANEL_ROWS

MAX_EXPERTS, MAX_EXPERTS_USED = 4096, 32


class RowRecorder:
    """Set `stage` to say where the time of the ops that follow is booked."""

    def __init__(self, model: ModelWeights, segment: Segment, updates: Updates) -> None:
        self.stage = "embed"
        self._model = self._scope = model
        self._segment = segment
        self._updates = updates
        self._adapted: set[str] = set()
        self._quantized: dict[Rows, Scratch] = {}

    # Row by row

    def linear(self, x: Rows, weight: Weight, scale: float = 1) -> Rows:
        out = self._rows(weight.rows)
        for panels, part in self._by_format(x, weight, 1, out):
            matrix = ops.Matrix(panels, panels.format.id, panels.rows, panels.columns)
            groups = self._groups(x, panels)
            bias, scales = bias_of(panels), row_scales_of(panels)
            self._record(ops.Matmul(x, groups, matrix, bias, scale, False, part, scales))
        if adapted := self._updates.keys() & (run.tensor.name for run in weight.runs):
            self._adapted |= adapted
            detour = Detour(weight, self._updates)
            low = self._rows(detour.down.rows)
            self._record(ops.Matmul(x, None, detour.down, None, 1, False, low, detour.scales))
            self._record(ops.Matmul(low, None, detour.up, None, scale, True, out))
        return out

    def head_linear(self, x: Rows, weight: Weight, beside: Rows | None = None) -> Rows:
        """Each head of x meets its own matrix, and is followed by its share of `beside`."""
        (run,) = weight.runs
        (columns, rows), heads = run.tensor.shape[:2], math.prod(run.tensor.shape[2:])
        fits = x.width == heads * columns and columns % run.tensor.format.packed_values == 0
        self._scope.require(fits and not (run.bias or run.scale), f"tensor {run.tensor.name}")
        self._scope.require(beside is None or beside.width % (4 * heads) == 0, "heads")
        if heads > MAX_EXPERTS_USED or rows % PANEL_ROWS:
            self._scope.refuse(
                f"its latent attention has {heads} heads of {rows}, and Arclight runs up to "
                f"{MAX_EXPERTS_USED} of a multiple of {PANEL_ROWS}, so choose another model"
            )
        panels, x = Panels((replace(run, count=heads * rows),)), self._by_heads(x, heads)
        matrix = ops.Matrix(panels, panels.format.id, panels.rows, columns)
        out = self._dense_rows(heads * rows + (beside.width if beside else 0))
        each, work = self._by_heads(out, heads), Scratch(16 * heads, 8 * heads)
        if beside:
            rest = each.columns(rows, each.width - rows)
            self._record(ops.Copy(self._by_heads(beside, heads), None, False, rest))
        groups = self._groups(x, panels)
        self._record(ops.HeadMatmul(x, groups, matrix, work, each.columns(0, rows)))
        return out

    def norm(
        self,
        x: Rows,
        weight: Constant | None,
        span: int | None = None,
        *,
        epsilon: float | None = None,
    ) -> Rows:
        """RMS norm of each `span` values. A weight as wide as the span serves all of them."""
        span = span or x.width
        weight = weight or Constant(4 * span, lambda _: np.ones(span, np.float32))
        weight_width = weight.nbytes // 4
        self._scope.require(x.width % span == 0 and weight_width in (span, x.width), "norms")
        epsilon = epsilon or self._model.number("attention.layer_norm_rms_epsilon")
        out = self._rows(x.width)
        self._record(ops.RmsNorm(x, span, weight, weight_width, epsilon, out))
        return out

    def activate(
        self, function: Activation, x: Rows, times: Rows | None = None, *, limit: float = 0
    ) -> Rows:
        self._scope.require(times is None or times.width == x.width, "gates")
        out = self._rows(x.width, x.per_token)
        self._record(ops.Activate(x, function, times, out, limit))
        return out

    def scale(self, x: Rows, factor: float) -> Rows:
        out = self._rows(x.width)
        self._record(ops.Copy(x, None, False, out, factor))
        return out

    def repeat(self, x: Rows, times: int) -> Rows:
        out = self._rows(times * x.width)
        self._record(ops.Copy(x, None, False, out))
        return out

    def join(self, *parts: Rows) -> Rows:
        """The parts, side by side."""
        out = self._rows(sum(part.width for part in parts))
        for part, place in zip(parts, out.split(*(part.width for part in parts)), strict=True):
            self._record(ops.Copy(part, None, False, place))
        return out

    def add(self, x: Rows, y: Rows, scale: float = 1, *, gain: Constant | None = None) -> None:
        """x += scale * y. This uses y up: the op that has just made it writes to x instead.

        If that op is a norm, the sum can be multiplied by a `gain` of one value.
        """
        self._scope.require(x.width == y.width, "residual stream")
        self._changed(x)
        nodes = self._segment.nodes
        op: ops.Op
        match nodes[-1].op if nodes else None:
            case ops.RmsNorm(accumulate=False) as op if op.out == y and scale == 1:
                op = replace(op, accumulate=True, out=x, gain=gain)
            case _ if gain:
                raise ValueError("a gain needs a norm")
            case ops.Matmul(accumulate=False) | ops.MixExperts(accumulate=False) as op if (
                op.out == y
            ):
                op = replace(op, scale=op.scale * scale, accumulate=True, out=x)
            case ops.Convolve(accumulate=False) as op if op.out == y and scale == 1:
                op = replace(op, accumulate=True, out=x)
            case _:
                return self._record(ops.Copy(y, None, True, x, scale))
        nodes[-1] = replace(nodes[-1], op=op)
        return None

    # Experts

    def route(
        self,
        logits: Rows,
        used: int,
        *,
        sigmoid: bool = False,
        bias: Constant | None = None,
        normalise: bool = True,
        scale: float = 1,
    ) -> Routing:
        """By the softmax, or by each logit's `sigmoid`, to which a `bias` is added to choose."""
        fits = used <= MAX_EXPERTS_USED and used <= logits.width <= MAX_EXPERTS
        self._scope.require(fits, "experts")
        self._scope.require(bias is None or (sigmoid and bias.nbytes == 4 * logits.width), "router")
        ids, weights, order = (Scratch(token_bytes=4 * used) for _ in range(3))
        out = Routing(ids, weights, order, Scratch(4 * (logits.width + 1)), logits.width, used)
        self._record(ops.Route(logits, out, sigmoid, bias, normalise, scale))
        return out

    def expert_linear(self, x: Rows, weight: Weight, routing: Routing) -> Rows:
        """A row for each pick. x has a row for each token, or for each pick."""
        out = self._rows(weight.rows, routing.used)
        for panels, part in self._by_format(x, weight, routing.expert_count, out):
            table = ExpertTable(panels, routing.expert_count)
            matrices = ops.ExpertMatrices(table, panels.format.id, panels.rows, panels.columns)
            groups, bias, scales = self._groups(x, panels), bias_of(panels), row_scales_of(panels)
            self._record(ops.ExpertMatmul(x, groups, matrices, routing, part, bias, scales))
        return out

    def mix_experts(
        self, picks: Rows, routing: Routing, shared: Rows | None = None, gate: Rows | None = None
    ) -> Rows:
        self._scope.require(shared is None or shared.width == picks.width, "shared expert")
        out = self._rows(picks.width)
        self._record(ops.MixExperts(picks, routing, shared, gate, 1, False, out))
        return out

    # Residual streams

    def read_streams(self, streams: Rows, gates: Rows, width: int) -> Rows:
        self._scope.require(gates.width == streams.width, "hyper-connections")
        out = self._rows(width)
        self._record(ops.ReadStreams(streams, gates, out))
        return out

    def write_streams(self, streams: Rows, x: Rows, gates: Rows) -> None:
        self._scope.require(x.width * gates.width == streams.width, "hyper-connections")
        self._changed(streams)
        self._record(ops.WriteStreams(x, gates, streams))

    def gate_streams(self, x: Rows, keys: Rows, queries: Rows) -> Rows:
        self._scope.require(keys.width == queries.width and keys.width % x.width == 0, "streams")
        out = self._rows(keys.width)
        self._record(ops.GateStreams(x, keys, queries, out))
        return out

    def split(self, x: Rows, *widths: int) -> list[Rows]:
        """Views of the consecutive parts that make up each row."""
        self._scope.require(sum(widths) == x.width and min(widths) > 0, "projections")
        return x.split(*widths)

    def _record(self, op: ops.Op) -> None:
        self._segment.nodes.append(Node(op, self._scope.index, self.stage))

    def _rows(self, width: int, per_token: int = 1) -> Rows:
        stride = -(-width // 16) * 16  # every row starts on a cache line
        scratch = Scratch(token_bytes=4 * stride * per_token)
        return Rows(Address(scratch, 0), width, stride, per_token)

    def _dense_rows(self, width: int) -> Rows:
        return Rows(Address(Scratch(token_bytes=4 * width), 0), width, width)

    def _by_heads(self, x: Rows, heads: int) -> Rows:
        """A row for each head. They are evenly spaced only if nothing lies between the tokens."""
        if x.stride != x.width:
            spaced, x = x, self._dense_rows(x.width)
            self._record(ops.Copy(spaced, None, False, x))
        return Rows(x.data, x.width // heads, x.width // heads, heads)

    def _changed(self, x: Rows) -> None:
        """x is about to be changed in place, so its quantised copies no longer serve."""
        stale = [rows for rows in self._quantized if rows.data.storage is x.data.storage]
        for rows in stale:
            del self._quantized[rows]

    def _by_format(
        self, x: Rows, weight: Weight, experts: int, out: Rows
    ) -> Iterator[tuple[Panels, Rows]]:
        """Each stretch of the weight that has one format, and its part of the output."""
        for run in weight.runs:
            shape, block = run.tensor.shape, run.tensor.format.packed_values
            fits = shape[0] == x.width and math.prod(shape[2:]) == experts and x.width % block == 0
            self._scope.require(fits and scales_fit(run), f"tensor {run.tensor.name}")
        stretches = groupby(weight.runs, lambda run: run.tensor.format)
        matrices = [Panels(tuple(runs)) for _, runs in stretches]
        return zip(matrices, out.split(*(each.rows for each in matrices)), strict=True)

    def _groups(self, x: Rows, panels: Panels) -> Scratch | None:
        """x as 8-bit groups, if these weights need that. It is quantised once for all of them."""
        if not panels.format.quantised:
            return None
        if x not in self._quantized:
            groups = x.width // 32 * x.per_token
            self._quantized[x] = Scratch(token_bytes=groups * INT8_GROUP_BYTES)
            self._record(ops.Quantize(x, self._quantized[x]))
        return self._quantized[x]

"""The vocabulary of the model files. A call computes nothing: it checks sizes, and records ops."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from engine_ext._native import INT8_GROUP_BYTES, MAX_DECODE_TOKENS, MAX_ROLLBACK
from engine_ext.config import EngineConfig, KVRole
from engine_ext.graph import ops
from engine_ext.graph.adjustments import bias_of, row_scales_of, scales_fit
from engine_ext.graph.graph import Graph, Lookup, Node, Segment
from engine_ext.graph.lora import Detour
from engine_ext.graph.model_weights import ModelWeights, Weight
from engine_ext.graph.ops import Activation, KVCache, Routing, Rows, Selection
from engine_ext.graph.storage import (
    Address,
    Constant,
    ExpertTable,
    Panels,
    Pool,
    Port,
    Scratch,
    State,
)
from engine_ext.request import Ids
from engine_ext.weights.adapters import Updates, refuse_target
from engine_ext.weights.formats import PANEL_ROWS
from engine_ext.weights.header import TensorInfo

# The GPU kernels hold a head in registers.
MAX_HEAD = 576  # a latent one, with its rotated part
MAX_VALUE_HEAD = 512
MAX_SMALL_HEAD = 256  # of an indexer, or of a recurrent layer
MAX_EXPERTS, MAX_EXPERTS_USED = 4096, 32
DRAFT_CHUNK = 256  # tokens that a draft head reads at a time


class KV(NamedTuple):
    keys: KVCache
    values: KVCache
    value_size: int


class Recorder:
    """Set `stage` to say where the time of the ops that follow is booked."""

    def __init__(
        self,
        model: ModelWeights,
        config: EngineConfig,
        *,
        target: Graph | None = None,
        updates: Updates | None = None,
    ) -> None:
        """A draft head has a `target`, which is the graph of the model that it drafts for."""
        is_draft = target is not None
        self.stage = "embed"
        self._target, self._borrows_kv = target, False
        self._model = self._scope = model
        self._config = config
        self._updates = updates or {}
        self._adapted: set[str] = set()
        # A draft head's entry is made of the next token too, so it lies in that token's block.
        self._shift = int(is_draft)
        self._body = self._segment = Segment(DRAFT_CHUNK if is_draft else config.chunk)
        self._head = Segment(MAX_DECODE_TOKENS)
        self._layer_count = 0
        self._lookups: list[Lookup] = []
        self._tokens = Port(token_bytes=ops.TOKEN.size)
        self._tables: dict[int, Port] = {}
        self._outputs = Port(token_bytes=4)
        self._quantized: dict[Rows, Scratch] = {}
        self._given: Rows | None = None
        self._hidden: Rows | None = None
        self._deepstack: Port | None = None

    @property
    def context(self) -> int:
        """The most tokens that a sequence may have."""
        return self._config.context

    # The frame of a model

    def lookup(
        self,
        table: TensorInfo,
        row_ids: Callable[[Ids, int], Ids],
        count: int,
        scale: float = 1,
        *,
        image_id: int | None = None,
    ) -> Rows:
        """For each token, `count` rows of a table that stays in the file, side by side.

        With an `image_id`, that is the row for an image's tokens.
        """
        width = count * table.shape[0]
        port = Port(token_bytes=4 * width)
        self._lookups.append(Lookup(table, row_ids, scale, port, image_id))
        return Rows(Address(port, 0), width, width)

    def given(self, width: int) -> Rows:
        """For a draft head: the state from which each of its tokens was chosen."""
        self._given = Rows(Address(Port(token_bytes=4 * width), 0), width, width)
        return self._given

    def embed(self, scale: float = 1) -> Rows:
        table = self._model.tensor("token_embd")
        if "token_embd.scale" in self._model:  # which a tied output would apply, and a lookup not
            self._model.refuse("its embeddings have a scale beside them, so choose another file")
        return self.lookup(table, lambda tokens, start: tokens[start:], 1, scale)

    def deepstack(self, width: int, count: int) -> list[Rows]:
        """What an image's vectors hold after their embeddings, in `count` parts. Text has zeros."""
        self._deepstack = Port(token_bytes=4 * width * count)
        whole = Rows(Address(self._deepstack, 0), width * count, width * count)
        return whole.split(*[width] * count)

    def layers(self) -> Iterator[ModelWeights]:
        """Each layer in turn, without the draft head that some files count among them."""
        for index in range(self._model.layer_count()):
            yield self.enter(index)
        self._scope = self._model

    def enter(self, index: int) -> ModelWeights:
        """The layer to which the ops that follow belong."""
        self._scope, self._layer_count = self._model.layer(index), index + 1
        return self._scope

    def outputs(self, x: Rows, state: Rows | None = None) -> Rows:
        """The rows of the tokens whose logits are wanted. What follows runs on those alone.

        A draft head's next round is given x, or else `state`.
        """
        self.stage = "head"
        self._segment, self._hidden = self._head, state or x
        out = self._rows(x.width)
        self._record(ops.Copy(x, self._outputs, False, out))
        return out

    def finish(self, logits: Rows) -> Graph:
        table = self._model.tensor("token_embd")
        self._scope.require(table.shape[1:] == (logits.width,), "vocabulary")
        for name in self._updates.keys() & self._model.used - self._adapted:
            refuse_target(self._updates[name][0])
        assert self._hidden is not None
        return Graph(
            self._config,
            self._layer_count,
            self._body,
            self._head,
            tuple(self._lookups),
            self._tokens,
            self._tables,
            self._outputs,
            self._hidden,
            logits,
            given=self._given,
            deepstack=self._deepstack,
            borrows_kv=self._borrows_kv,
        )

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

    # Attention

    def rope_angles(
        self,
        frequencies: Constant,
        axes: Constant,
        scale: float = 1,
        *,
        growth: float = 0,
        period: int = 1,
    ) -> Rows:
        """What they turn is also scaled, by scale * (1 + growth * ln(1 + position // period))."""
        out = self._rows(frequencies.nbytes // 2)
        self._record(ops.RopeAngles(self._tokens, frequencies, axes, out, scale, growth, period))
        return out

    def rope(self, x: Rows, angles: Rows, head_size: int, *, adjacent: bool = False) -> Rows:
        self._scope.require(angles.width <= head_size and x.width % head_size == 0, "heads")
        out = self._rows(x.width)
        self._record(ops.Rope(x, angles, head_size, adjacent, out))
        return out

    def kv_write(self, keys: Rows, values: Rows, head_dim: int, *, window: int = 0) -> KV:
        """With a sliding `window`, a token attends to so many of the latest."""
        self._scope.require(keys.width == values.width, "heads")
        self._check_head(keys, head_dim, MAX_VALUE_HEAD)
        return KV(
            self._write(keys, head_dim, "keys", window=window),
            self._write(values, head_dim, "values", window=window),
            head_dim,
        )

    def latent_write(self, latent: Rows, rotated: Rows) -> KV:
        """One entry for all heads, which is the key. Its latent part is also the value."""
        entry = self.join(latent, rotated)
        self._check_head(latent, latent.width, MAX_VALUE_HEAD)
        self._check_head(entry, entry.width, MAX_HEAD)
        cache = self._write(entry, entry.width, "values")
        return KV(cache, cache, latent.width)

    def target_kv(self, window: bool) -> KV:
        """For a draft head that has none of its own: the model's last, sliding or not."""
        assert self._target is not None
        readers = [n.op for n in self._target.body.nodes if isinstance(n.op, ops.Attention)]
        suitable = [op for op in readers if bool(op.window) == window and not op.selection]
        self._scope.require(bool(suitable), "shared KV")
        op, self._borrows_kv = suitable[-1], True
        keys, values = (replace(c, tables=self._table(op.window)) for c in (op.keys, op.values))
        return KV(keys, values, op.value_size)

    def attention(
        self,
        queries: Rows,
        kv: KV,
        scale: float,
        selection: Selection | None = None,
        *,
        sinks: Constant | None = None,
        whole_images: bool = False,
    ) -> Rows:
        """`kv` may be an earlier layer's. With `whole_images`, an image's tokens see each other."""
        keys, values, value_size = kv
        heads = queries.width // keys.head_size
        self._scope.require(queries.width % (keys.heads * keys.head_size) == 0, "heads")
        self._scope.require(sinks is None or sinks.nbytes == 4 * heads, "sinks")
        out, window = self._rows(heads * value_size), keys.data.window
        assert not (selection and (window or whole_images))
        self._record(
            ops.Attention(
                self._tokens, queries, keys, values, selection, window, scale, out,
                value_size, sinks, whole_images,
            )
        )  # fmt: skip
        return out

    def select(self, queries: Rows, keys: Rows, stride: int, top_k: int) -> Selection:
        """The indexer. It keeps the key of the last of each `stride` tokens, and ranks those."""
        self._scope.require(top_k > 0, "indexer")
        if self._config.block_size % stride:
            self._scope.refuse(
                f"its indexer takes {stride} tokens at a time, and Arclight runs powers of 2, "
                "so choose another model"
            )
        self._check_head(queries, keys.width, MAX_SMALL_HEAD)
        cache = self._write(keys, keys.width, "index", stride=stride)
        top_k = min(top_k, cache.max_entries)
        out = Selection(Scratch(token_bytes=4 * top_k), stride, top_k)
        self._record(ops.SelectKeys(self._tokens, queries, cache, out))
        return out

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

    # Along the sequence

    def convolve(
        self,
        x: Rows,
        kernel: Constant,
        function: Activation,
        dilation: int = 1,
        *,
        bias: Constant | None = None,
    ) -> Rows:
        """`kernel` is [taps, channels], and its last tap meets the current token."""
        taps = kernel.nbytes // (4 * x.width)
        self._scope.require(taps * dilation <= 1024, "convolution")
        self._scope.require(bias is None or bias.nbytes == 4 * x.width, "convolution")
        reach = (taps - 1) * dilation
        history = State(4 * x.width * (reach + MAX_ROLLBACK), reach + MAX_ROLLBACK, reach)
        out = self._rows(x.width)
        self._record(
            ops.Convolve(
                self._tokens, x, kernel, taps, dilation, history, function, False, out, bias
            )
        )
        return out

    def delay(self, x: Rows, tokens: int) -> Rows:
        """Each token gets the row of the one so many places earlier, or zeros."""
        kernel = np.zeros((tokens + 1, x.width), np.float32)
        kernel[0] = 1
        return self.convolve(x, Constant(kernel.nbytes, lambda _: kernel), Activation.IDENTITY)

    def delta_net(
        self,
        qkv: list[Rows],
        alpha: Rows,
        beta: Rows,
        decay: Constant,
        alpha_bias: Constant,
        key_size: int,
        *,
        grouped: bool = False,
    ) -> Rows:
        """Value heads take the key heads in turn or, if `grouped`, neighbours share one."""
        (q, k, v), heads = qkv, alpha.width
        state, log = self._recurrent_state(k, v, heads, key_size)
        repeats = heads * key_size // k.width if grouped else 1
        out = self._rows(v.width)
        self._record(
            ops.DeltaNet(
                self._tokens, q, k, v, alpha, beta, decay, alpha_bias,
                key_size, v.width // heads, state, log, out, repeats,
            )
        )  # fmt: skip
        return out

    def mamba2(
        self,
        x: Rows,
        b: Rows,
        c: Rows,
        dt: Rows,
        *,
        decay: Constant,
        dt_bias: Constant,
        skip: Constant,
        state_size: int,
    ) -> Rows:
        """`dt` has a value for each head, and b and c have `state_size` for each group of heads."""
        self._scope.require(b.width == c.width, "state")
        state, log = self._recurrent_state(b, x, dt.width, state_size)
        out = self._rows(x.width)
        self._record(
            ops.Mamba2(
                self._tokens, c, b, x, dt, decay, dt_bias, skip,
                state_size, x.width // dt.width, state, log, out,
            )
        )  # fmt: skip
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
            self._record(ops.Copy(x, None, False, x := self._dense_rows(x.width)))
        return Rows(x.data, x.width // heads, x.width // heads, heads)

    def _recurrent_state(
        self, keys: Rows, values: Rows, heads: int, key_size: int
    ) -> tuple[State, State]:
        """A matrix for each head, and the log of its latest changes."""
        self._check_head(keys, key_size, MAX_SMALL_HEAD)
        fits = values.width % heads == 0 and heads % (keys.width // key_size) == 0
        self._scope.require(fits, "recurrent heads")
        ring = 2 * MAX_ROLLBACK
        log = State(4 * ring * (heads * (key_size + 1) + values.width), ring)
        return State(4 * key_size * values.width), log

    def _changed(self, x: Rows) -> None:
        """x is about to be changed in place, so its quantised copies no longer serve."""
        stale = [rows for rows in self._quantized if rows.data.storage is x.data.storage]
        for rows in stale:
            del self._quantized[rows]

    def _write(
        self, x: Rows, head_dim: int, role: KVRole, *, stride: int = 1, window: int = 0
    ) -> KVCache:
        config, heads = self._config, x.width // head_dim
        kv, entries = config.kv.for_role(role), config.block_size // stride
        pool = Pool(config.num_blocks(window) * heads * entries * kv.nbytes(head_dim), role, window)
        cache = KVCache(
            pool, kv, heads, head_dim, entries.bit_length() - 1, -(-config.context // stride),
            self._shift, self._table(window),
        )  # fmt: skip
        self._record(ops.KVWrite(self._tokens, x, stride, cache))
        return cache

    def _table(self, window: int) -> Port:
        blocks = self._config.blocks_for(self._config.context)
        return self._tables.setdefault(window, Port(4 * MAX_DECODE_TOKENS * blocks))

    def _check_head(self, x: Rows, size: int, most: int) -> None:
        self._scope.require(x.width % size == 0, "heads")
        if size > most or size % 4:
            self._scope.refuse(
                f"its heads have {size} values, and Arclight runs multiples of 4 up to "
                f"{most}, so choose another model"
            )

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

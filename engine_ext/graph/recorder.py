"""The vocabulary of the model files. A call computes nothing: it checks sizes, and records ops."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine_ext._native import MAX_DECODE_TOKENS, MAX_ROLLBACK
from engine_ext.config import EngineConfig, KVRole
from engine_ext.graph import ops
from engine_ext.graph.graph import Graph, Lookup, Segment
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, KVCache, Rows, Selection
from engine_ext.graph.row_recorder import RowRecorder
from engine_ext.graph.storage import Address, Constant, Pool, Port, Scratch, State
from engine_ext.request import Ids
from engine_ext.weights.adapters import Updates, refuse_target
from engine_ext.weights.header import TensorInfo

# The GPU kernels hold a head in registers.
MAX_HEAD = 576  # a latent one, with its rotated part
MAX_VALUE_HEAD = 512
MAX_SMALL_HEAD = 256  # of an indexer, or of a recurrent layer
DRAFT_CHUNK = 256  # tokens that a draft head reads at a time


class KV(NamedTuple):
    keys: KVCache
    values: KVCache
    value_size: int


class Recorder(RowRecorder):
    """Adds the frame of a model, and the ops by which a token meets those before it."""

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
        self._body = Segment(DRAFT_CHUNK if is_draft else config.chunk)
        super().__init__(model, self._body, updates or {})
        self._target, self._borrows_kv = target, False
        self._config = config
        # A draft head's entry is made of the next token too, so it lies in that token's block.
        self._shift = int(is_draft)
        self._head = Segment(MAX_DECODE_TOKENS)
        self._layer_count = 0
        self._lookups: list[Lookup] = []
        self._tokens = Port(token_bytes=ops.TOKEN.size)
        self._tables: dict[int, Port] = {}
        self._outputs = Port(token_bytes=4)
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

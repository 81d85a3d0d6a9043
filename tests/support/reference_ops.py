"""Every op in plain NumPy, in double precision, one token at a time where that is clearest."""

import math

import numpy as np

from engine_ext.config import KVType
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.ops import Activation
from engine_ext.graph.storage import Address
from engine_ext.weights.formats import FORMATS
from tests.support.blocks import oracle_values

SPAN = 64  # values of an 8-bit entry that share a scale
TOKEN = np.dtype(
    [
        *((name, "i4") for name in ("index", "offset", "length", "committed", "table")),
        *(("position", "i4", 3), ("slot", "u8"), ("ahead", "i4"), ("padding", "i4")),
    ]
)
INT8_GROUP = np.dtype([("codes", "i1", 32), ("scale", "f4"), ("sum", "f4"), ("halves", "f4", 2)])


def sigmoid(x):
    return 0.5 + 0.5 * np.tanh(np.float64(x) / 2)


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


GELUS = {
    Gelu.NONE: lambda x: x,
    Gelu.TANH: lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    Gelu.ERF: lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2))),
}
ACTIVATIONS = {
    Activation.IDENTITY: lambda x: x,
    Activation.SILU: lambda x: x * sigmoid(x),
    Activation.SIGMOID: sigmoid,
    Activation.GELU: GELUS[Gelu.TANH],
    Activation.SQUARED_RELU: lambda x: np.maximum(x, 0) ** 2,
}


def entry_layout(type, size):
    if type < KVType.INT8:
        return np.dtype([("values", "f2" if type is KVType.F16 else "f4", size)])
    return np.dtype([("codes", "i1", size), ("scales", "f2", (2 * math.ceil(size / SPAN / 2),))])


def rotation(cache):
    span = math.gcd(cache.head_size, SPAN) if cache.type is KVType.ROTATED_INT8 else 1
    hadamard = np.ones((1, 1))
    while len(hadamard) < span:
        hadamard = np.kron([[1, 1], [1, -1]], hadamard)
    return np.kron(np.eye(cache.head_size // span), hadamard)


def matrix_of(panels, expert=0):
    parts = []
    for run in panels.runs:
        count = run.count * panels.format.row_bytes(panels.columns)
        blocks = np.fromfile(run.tensor.path, np.uint8, count, offset=run.offset(expert))
        parts.append(oracle_values(panels.format, blocks))
    return np.concatenate(parts).reshape(-1, panels.columns).astype(np.float64)


class Reference:
    """Runs ops on `memory`, which maps each storage to its bytes. Methods are named for the ops."""

    def __init__(self, memory):
        self.memory = memory
        self.tokens, self.phase = 0, "decode"

    def run(self, ops, tokens, phase):
        self.tokens, self.phase = tokens, phase
        for op in ops:
            getattr(self, type(op).__name__)(op)

    def array(self, pointer, dtype=np.float32):
        storage, offset = vars(pointer).values() if isinstance(pointer, Address) else (pointer, 0)
        data, size = self.memory[storage][offset:], np.dtype(dtype).itemsize
        return data[: len(data) // size * size].view(dtype)

    def view(self, rows, count=None):
        shape, strides = (count or self.tokens * rows.per_token, rows.width), (4 * rows.stride, 4)
        data = self.array(rows.data)
        return np.ndarray(shape, np.float32, data, strides=strides)

    def get(self, rows, *shape):
        values = self.view(rows).astype(np.float64)
        return values.reshape(len(values), *shape) if shape else values

    def put(self, rows, values, accumulate=False):
        out = self.view(rows)
        out[:] = np.reshape(values, out.shape) + (out if accumulate else 0)

    def tokens_of(self, op):
        """The `slot` of each is the number of its span."""
        return self.array(op.tokens, TOKEN)[: self.tokens]

    def state(self, state, token, *shape):
        own = self.array(state).reshape(-1, state.nbytes // 4)[token["slot"]]
        return own[: math.prod(shape)].reshape(shape)

    def pool(self, cache, token, indices):
        """The entries as they are stored, and the index of some of a sequence's among them."""
        entries = self.array(cache.data, entry_layout(cache.type, cache.head_size))
        per_block = cache.heads << cache.block_bits
        entries = entries[: len(entries) // per_block * per_block]
        blocks, places = np.divmod(np.add(indices, cache.shift), 1 << cache.block_bits)
        blocks = self.array(cache.tables, np.int32)[token["table"] + blocks]
        pool = entries.reshape(-1, cache.heads, 1 << cache.block_bits).swapaxes(0, 1)
        return pool, (slice(None), blocks, places)

    def cached(self, cache, token, indices):
        """What some entries stand for, [heads, indices, head_size]."""
        pool, where = self.pool(cache, token, indices)
        entries = pool[where]
        if cache.type < KVType.INT8:
            return entries["values"]
        scales = np.float64(entries["scales"]).repeat(SPAN, -1)[..., : cache.head_size]
        turning = rotation(cache)  # its own inverse, but for a factor
        return (entries["codes"] * scales) @ turning / (turning[0] @ turning[0])

    def inputs(self, op):
        if op.groups is None:
            return self.get(op.x)
        count = self.tokens * op.x.per_token * op.x.width // 32
        groups = self.array(op.groups, INT8_GROUP)[:count]
        return (groups["codes"] * np.float64(groups["scale"])[:, None]).reshape(-1, op.x.width)

    def adjusted(self, op, sums, expert=0):
        own = slice(expert * sums.shape[1], (expert + 1) * sums.shape[1])
        scaled = sums * self.array(op.row_scales)[own] if op.row_scales else sums
        return scaled + self.array(op.bias)[own] if op.bias else scaled

    def picks(self, routing):
        count = self.tokens * routing.used
        ids, weights = self.array(routing.topk_ids, np.int32), self.array(routing.topk_weights)
        return ids[:count], weights[:count]

    def chosen(self, selection, number, token):
        count = min((token["index"] + 1) // selection.stride, selection.top_k)
        return self.array(selection.ids, np.int32)[number * selection.top_k :][:count]

    def Copy(self, op):
        x = self.view(op.x)
        if op.rows:
            rows = self.array(op.rows, np.int32)[: self.tokens]
            x = self.view(op.x, rows.max() + 1)[rows]
        self.put(op.out, op.scale * np.tile(x, op.out.width // op.x.width), op.accumulate)

    def Quantize(self, op):
        x = self.view(op.x).reshape(-1, 32)
        largest = np.abs(x).max(1)
        inverse = np.divide(np.float32(127), largest, np.zeros_like(largest), where=largest > 0)
        groups = self.array(op.out, INT8_GROUP)[: len(x)]
        groups["codes"] = np.rint(x * inverse[:, None])
        groups["scale"] = largest / 127
        groups["sum"] = groups["scale"] * groups["codes"].sum(1)
        groups["halves"] = groups["scale"][:, None] * groups["codes"].reshape(-1, 2, 16).sum(2)

    def Matmul(self, op):
        product = self.inputs(op) @ matrix_of(op.weight.panels).T
        self.put(op.out, op.scale * self.adjusted(op, product), op.accumulate)

    def HeadMatmul(self, op):
        matrices = matrix_of(op.weight.panels).reshape(op.x.per_token, op.out.width, -1)
        x = self.inputs(op).reshape(self.tokens, op.x.per_token, -1)
        self.put(op.out, np.einsum("hrc,thc->thr", matrices, x))

    def RmsNorm(self, op):
        x = self.get(op.x, -1, op.span)
        normed = x / np.sqrt((x**2).mean(-1, keepdims=True) + op.epsilon)
        weighted = normed.reshape(-1, op.weight_width) * self.array(op.weight)[: op.weight_width]
        self.put(op.out, weighted, op.accumulate)
        if op.gain:
            self.view(op.out)[:] *= self.array(op.gain)[0]

    def Activate(self, op):
        x, times = self.get(op.x), 1 if op.times is None else self.get(op.times)
        if op.function is Activation.SOFT_CAP:
            value = op.limit * np.tanh(x / op.limit)
        elif op.function is Activation.CLAMPED_SWIGLU:
            x, times = np.minimum(x, op.limit), np.clip(times, -op.limit, op.limit) + 1
            value = x * sigmoid(1.702 * x)
        else:
            value = ACTIVATIONS[op.function](x)
        self.put(op.out, value * times)

    def RopeAngles(self, op):
        pairs = op.out.width // 2
        axes = self.array(op.axes, np.int32)[:pairs]
        positions = self.tokens_of(op)["position"][:, axes]
        angles = np.float64(np.float32(positions) * self.array(op.frequencies)[:pairs])
        growth = op.growth * np.log1p(self.tokens_of(op)["position"][:, :1] // op.period)
        self.put(op.out, op.scale * (1 + growth) * np.hstack([np.cos(angles), np.sin(angles)]))

    def Rope(self, op):
        x, pairs = self.get(op.x, -1, op.head_size), np.arange(op.angles.width // 2)
        cos, sin = np.split(self.get(op.angles, 1, -1), 2, axis=-1)
        first, second = (2 * pairs, 2 * pairs + 1) if op.adjacent else (pairs, pairs + len(pairs))
        a, b = x[..., first], x[..., second]
        x[..., first], x[..., second] = a * cos - b * sin, b * cos + a * sin
        self.put(op.out, x)

    def KVWrite(self, op):
        for token, x in zip(self.tokens_of(op), self.get(op.x, op.cache.heads, -1), strict=True):
            if (token["index"] + 1) % op.stride != 0:
                continue
            pool, where = self.pool(op.cache, token, int(token["index"]) // op.stride)
            entries = pool[:, int(where[1]), int(where[2])]
            if op.cache.type < KVType.INT8:
                entries["values"] = x
                continue
            rotated = np.float32(x @ rotation(op.cache))
            for span, first in enumerate(range(0, op.cache.head_size, SPAN)):
                values = rotated[:, first : first + SPAN]
                entries["scales"][:, span] = np.abs(values).max(1) / 127
                scales = np.float32(entries["scales"][:, span, None])
                inverse = np.divide(1, scales, np.zeros_like(scales), where=scales > 0)
                codes = np.rint(values * inverse).clip(-127, 127)
                entries["codes"][:, first : first + SPAN] = codes

    def Attention(self, op):
        out, queries = [], self.get(op.queries, op.keys.heads, -1, op.keys.head_size)
        for number, (token, q) in enumerate(zip(self.tokens_of(op), queries, strict=True)):
            seen = np.arange(token["index"] + 1)[-op.window :]
            if op.whole_images:
                seen = np.arange(seen[0], token["index"] + token["ahead"] + 1)
            if op.selection:
                strides = seen // op.selection.stride
                in_tail = strides == (token["index"] + 1) // op.selection.stride
                seen = seen[np.isin(strides, self.chosen(op.selection, number, token)) | in_tail]
            keys, values = (self.cached(each, token, seen) for each in (op.keys, op.values))
            scores = op.scale * q @ keys.transpose(0, 2, 1)
            if op.sinks:
                sinks = self.array(op.sinks)[: math.prod(q.shape[:2])].reshape(*q.shape[:2], 1)
                scores = np.concatenate([scores, sinks], -1)
            out.append(softmax(scores)[..., : len(seen)] @ values[..., : op.value_size])
        self.put(op.out, out)

    def SelectKeys(self, op):
        queries = self.get(op.queries, -1, op.keys.head_size)
        for number, (token, q) in enumerate(zip(self.tokens_of(op), queries, strict=True)):
            keys = self.cached(op.keys, token, np.arange((token["index"] + 1) // op.out.stride))[0]
            scores = np.maximum(q @ keys.T, 0).sum(0)
            best = np.argsort(-scores, kind="stable")[: op.out.top_k]
            self.chosen(op.out, number, token)[:] = np.sort(best)

    def Route(self, op):
        logits, (experts, weights) = self.get(op.logits), self.picks(op.out)
        scores = sigmoid(logits) if op.by_sigmoid else softmax(logits)
        ranked = scores + self.array(op.bias)[: op.logits.width] if op.bias else logits
        best = np.argsort(-ranked, kind="stable")[:, : op.out.used]
        scores = np.take_along_axis(scores, best, 1)
        experts[:] = best.ravel()
        weights[:] = op.scale * (scores / (scores.sum(1)[:, None] if op.normalise else 1)).ravel()

    def ExpertMatmul(self, op):
        x = self.inputs(op).repeat(op.routing.used // op.x.per_token, axis=0)
        experts, out = self.picks(op.routing)[0], self.view(op.out)
        for expert in np.unique(experts).tolist():
            matrix = matrix_of(op.weights.table.panels, expert)
            out[experts == expert] = self.adjusted(op, x[experts == expert] @ matrix.T, expert)

    def MixExperts(self, op):
        weighted = self.get(op.picks) * self.picks(op.routing)[1][:, None]
        total = weighted.reshape(self.tokens, op.routing.used, -1).sum(1)
        if op.shared:
            total += (sigmoid(self.get(op.shared_gate)) if op.shared_gate else 1) * self.get(
                op.shared
            )
        self.put(op.out, op.scale * total, op.accumulate)

    def Convolve(self, op):
        width, ring = op.x.width, (op.taps - 1) * op.dilation + 8
        weight = self.array(op.weight)[: op.taps * width].reshape(op.taps, width)
        out = []
        for token, x in zip(self.tokens_of(op), self.get(op.x), strict=True):
            history = self.state(op.history, token, ring, width)
            history[token["index"] % ring] = x
            taps = token["index"] - op.dilation * np.arange(op.taps)[::-1]
            out.append(np.float64(weight * history[taps % ring])[taps >= 0].sum(0))
        bias = self.array(op.bias)[:width] if op.bias else 0
        self.put(op.out, ACTIVATIONS[op.function](np.array(out) + bias), op.accumulate)

    def scan(self, op, q, k, a, delta_of):
        """S'q for each token. `delta_of` takes the token's number and S before it."""
        heads, keys, values = q.shape[1], op.key_size, op.value_size

        def advanced(state, entry):
            k, delta, a = np.split(np.float64(entry), [keys, keys + values], axis=1)
            return a[:, None] * state + k[:, :, None] * delta[:, None]

        out = []
        for t, token in enumerate(self.tokens_of(op)):
            stored = self.state(op.state, token, heads, keys, values)
            log = self.state(op.log, token, 16, heads, keys + values + 1)
            if token["offset"] == 0:
                state = np.float64(stored) if token["committed"] else np.zeros(stored.shape)
                for index in range(token["committed"], token["index"]):
                    state = advanced(state, log[index % 16])
                stored[:] = state
            entry = np.hstack([k[t], delta_of(t, state), a[t]])
            state = advanced(state, entry)
            out.append(np.einsum("hkv,hk->hv", state, q[t]))
            if self.phase == "decode":
                log[token["index"] % 16] = entry
            else:
                stored[:] = state
        return np.array(out)

    def DeltaNet(self, op):
        heads = op.alpha.width

        def unit(rows):
            x = self.get(rows, -1, op.key_size)
            x = x / np.sqrt((x**2).sum(-1, keepdims=True) + 1e-6)
            return x[:, np.arange(heads) // op.repeats % x.shape[1]]

        def delta_of(t, state):
            return beta[t] * (v[t] - a[t] * np.einsum("hkv,hk->hv", state, k[t]))

        q, k = unit(op.queries) / np.sqrt(op.key_size), unit(op.keys)
        v, beta = self.get(op.values, heads, -1), sigmoid(self.get(op.beta))[..., None]
        softplus = np.logaddexp(0, self.get(op.alpha) + self.array(op.alpha_bias)[:heads])
        a = np.exp(self.array(op.decay)[:heads] * softplus)[..., None]
        self.put(op.out, self.scan(op, q, k, a, delta_of))

    def Mamba2(self, op):
        heads, groups = op.dt.width, op.keys.width // op.key_size
        c, b = (self.get(x, groups, -1).repeat(heads // groups, 1) for x in (op.queries, op.keys))
        x = self.get(op.values, heads, -1)
        step = np.logaddexp(0, self.get(op.dt) + self.array(op.dt_bias)[:heads])[..., None]
        a = np.exp(self.array(op.decay)[:heads, None] * step)
        y = self.scan(op, c, b, a, lambda t, _: step[t] * x[t])
        self.put(op.out, y + self.array(op.skip)[:heads, None] * x)

    def ReadStreams(self, op):
        gates, streams = (self.get(each, -1, op.out.width) for each in (op.gates, op.streams))
        self.put(op.out, (sigmoid(gates) * streams).mean(1))

    def WriteStreams(self, op):
        self.put(op.streams, 2 * sigmoid(self.get(op.gates, -1, 1)) * self.get(op.x, 1, -1), True)

    def GateStreams(self, op):
        keys, queries = (self.get(each, -1, op.x.width) for each in (op.keys, op.queries))
        match = (keys * queries).sum(-1, keepdims=True) / np.sqrt(op.x.width)
        gate = sigmoid(np.sign(match) * np.sqrt(np.maximum(np.abs(match), 1e-6)))
        self.put(op.out, gate * self.get(op.x, 1, -1))

    def Sweep(self, op):
        words = self.array(op.words, np.uint32)[: op.count]
        self.array(op.out, np.uint32)[0] ^= np.bitwise_xor.reduce(words)

    # The encoders'

    def Linear(self, op):
        blocks = self.array(op.weight, np.uint8)[: op.out.width * op.row_bytes]
        weight = oracle_values(FORMATS[op.format], blocks).reshape(op.out.width, -1)
        limits = self.array(op.limits)[:4] if op.limits else 2 * [-np.inf, np.inf]
        sums = self.get(op.x).clip(*limits[:2]) @ weight.T + self.array(op.bias)[: op.out.width]
        self.put(op.out, GELUS[op.gelu](sums.clip(*limits[2:])), op.accumulate)

    def LayerNorm(self, op):
        x, width = self.get(op.x), op.x.width
        normed = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + op.epsilon)
        self.put(op.out, normed * self.array(op.weight)[:width] + self.array(op.bias)[:width])

    def Rotate(self, op):
        x, angles = (self.get(each, -1, 2, op.angles.width // 2) for each in (op.x, op.angles))
        turned = (x[:, :, 0] + 1j * x[:, :, 1]) * (angles[:, :, 0] + 1j * angles[:, :, 1])
        self.put(op.x, np.stack([turned.real, turned.imag], 2))

    def FullAttention(self, op):
        every = Reference(self.memory)
        every.tokens = op.length
        keys, values = (every.get(each, -1, op.head_size) for each in (op.keys, op.values))
        scores = np.einsum("qhd,khd->hqk", self.get(op.queries, -1, op.head_size), keys)
        self.put(op.out, np.einsum("hqk,khd->qhd", softmax(scores / op.head_size**0.5), values))

    def VarlenAttention(self, op):
        queries = self.get(op.queries, -1, op.head_size)
        keys, values = (
            self.get(each, -1, op.head_size).repeat(op.queries.width // op.keys.width, 1)
            for each in (op.keys, op.values)
        )
        rows, starts = np.arange(self.tokens), list(self.array(op.starts, np.int32))
        sequence = np.searchsorted(starts[: starts.index(self.tokens)], rows, "right")
        seen = (sequence[:, None] == sequence) & ((rows[:, None] >= rows) | (not op.causal))
        scores = np.where(seen, np.einsum("qhd,khd->hqk", queries, keys), -np.inf)
        self.put(op.out, np.einsum("hqk,khd->qhd", softmax(scores / op.head_size**0.5), values))

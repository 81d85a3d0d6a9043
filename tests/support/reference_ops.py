"""Every op in plain NumPy, in double precision, one token at a time where that is clearest."""

import math

import numpy as np

from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.ops import Activation, KVType
from engine_ext.graph.storage import Address
from engine_ext.weights.formats import FORMATS
from tests.support.blocks import oracle_values

SPAN = 64  # values of an 8-bit cell that share a scale
INT8_GROUP = np.dtype([("codes", "i1", 32), ("scale", "f4"), ("sum", "f4"), ("halves", "f4", 2)])


def sigmoid(x):
    return 0.5 + 0.5 * np.tanh(np.float64(x) / 2)


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


ACTIVATIONS = {
    Activation.IDENTITY: lambda x: x,
    Activation.SILU: lambda x: x * sigmoid(x),
    Activation.SIGMOID: sigmoid,
}
GELUS = {
    Gelu.NONE: lambda x: x,
    Gelu.TANH: lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    Gelu.ERF: lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2))),
}


def cell_layout(type, size):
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
        self.tokens = 0

    def run(self, ops, tokens):
        self.tokens = tokens
        for op in ops:
            getattr(self, type(op).__name__)(op)

    def array(self, pointer, dtype=np.float32):
        storage, offset = vars(pointer).values() if isinstance(pointer, Address) else (pointer, 0)
        data, size = self.memory[storage][offset:], np.dtype(dtype).itemsize
        return data[: len(data) // size * size].view(dtype)

    def view(self, rows, first=0):
        shape, strides = (self.tokens * rows.per_token, rows.width), (4 * rows.stride, 4)
        data = self.array(rows.data)[first * rows.stride :]
        return np.ndarray(shape, np.float32, data, strides=strides)

    def get(self, rows, *shape):
        values = self.view(rows).astype(np.float64)
        return values.reshape(len(values), *shape) if shape else values

    def put(self, rows, values, accumulate=False):
        out = self.view(rows)
        out[:] = np.reshape(values, out.shape) + (out if accumulate else 0)

    def start(self, op):
        return int(self.array(op.step, np.int32)[0])

    def cells(self, cache):
        """As they are stored, [heads, cells]."""
        count = cache.heads * cache.cells
        cells = self.array(cache.data, cell_layout(cache.type, cache.head_size))[:count]
        return cells.reshape(cache.heads, cache.cells)

    def cached(self, cache, indices):
        """What some cells stand for, [heads, indices, head_size]."""
        cells = self.cells(cache)[:, indices]
        if cache.type < KVType.INT8:
            return cells["values"]
        scales = np.float64(cells["scales"]).repeat(SPAN, -1)[..., : cache.head_size]
        return (cells["codes"] * scales) @ np.linalg.inv(rotation(cache))

    def inputs(self, op):
        if op.groups is None:
            return self.get(op.x)
        count = self.tokens * op.x.per_token * op.x.width // 32
        groups = self.array(op.groups, INT8_GROUP)[:count]
        return (groups["codes"] * np.float64(groups["scale"])[:, None]).reshape(-1, op.x.width)

    def picks(self, routing):
        count = self.tokens * routing.used
        return self.array(routing.experts, np.int32)[:count], self.array(routing.weights)[:count]

    def chosen(self, selection, token, index):
        count = min((index + 1) // selection.block_size, selection.budget)
        return self.array(selection.blocks, np.int32)[token * selection.budget :][:count]

    def Copy(self, op):
        first = 0 if op.first_row is None else self.array(op.first_row, np.int32)[0]
        self.put(op.out, np.tile(self.view(op.x, first), op.out.width // op.x.width), op.accumulate)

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
        bias = 0 if op.bias is None else self.array(op.bias)[: op.weight.rows]
        product = self.inputs(op) @ matrix_of(op.weight.panels).T
        self.put(op.out, op.scale * (product + bias), op.accumulate)

    def RmsNorm(self, op):
        x = self.get(op.x, -1, op.span)
        normed = x / np.sqrt((x**2).mean(-1, keepdims=True) + op.epsilon)
        self.put(
            op.out, normed.reshape(-1, op.weight_width) * self.array(op.weight)[: op.weight_width]
        )

    def Activate(self, op):
        times = 1 if op.times is None else self.get(op.times)
        self.put(op.out, ACTIVATIONS[op.function](self.get(op.x)) * times)

    def RopeAngles(self, op):
        pairs = op.out.width // 2
        indices = np.maximum(self.start(op) + np.arange(self.tokens) - op.lag, 0)
        axes = self.array(op.axes, np.int32)[:pairs]
        positions = self.array(op.positions, np.int32)[3 * indices[:, None] + axes]
        angles = np.float64(np.float32(positions) * self.array(op.frequencies)[:pairs])
        self.put(op.out, np.hstack([np.cos(angles), np.sin(angles)]))

    def Rope(self, op):
        x, pairs = self.get(op.x, -1, op.head_size), np.arange(op.angles.width // 2)
        cos, sin = np.split(self.get(op.angles, 1, -1), 2, axis=-1)
        first, second = (2 * pairs, 2 * pairs + 1) if op.adjacent else (pairs, pairs + len(pairs))
        a, b = x[..., first], x[..., second]
        x[..., first], x[..., second] = a * cos - b * sin, b * cos + a * sin
        self.put(op.out, x)

    def Store(self, op):
        for index, x in enumerate(self.get(op.x, op.cache.heads, -1), self.start(op)):
            if (index + 1) % op.every != 0:
                continue
            cells = self.cells(op.cache)[:, index // op.every]
            if op.cache.type < KVType.INT8:
                cells["values"] = x
                continue
            rotated = np.float32(x @ rotation(op.cache))
            for span, first in enumerate(range(0, op.cache.head_size, SPAN)):
                values = rotated[:, first : first + SPAN]
                cells["scales"][:, span] = np.abs(values).max(1) / 127
                scales = np.float32(cells["scales"][:, span, None])
                inverse = np.divide(1, scales, np.zeros_like(scales), where=scales > 0)
                cells["codes"][:, first : first + SPAN] = np.rint(values * inverse).clip(-127, 127)

    def Attention(self, op):
        out = []
        for token, q in enumerate(self.get(op.queries, op.keys.heads, -1, op.keys.head_size)):
            index = self.start(op) + token
            seen = np.arange(index + 1)
            if op.selection:
                blocks = seen // op.selection.block_size
                in_tail = blocks == (index + 1) // op.selection.block_size
                seen = seen[np.isin(blocks, self.chosen(op.selection, token, index)) | in_tail]
            keys, values = self.cached(op.keys, seen), self.cached(op.values, seen)
            out.append(softmax(op.scale * q @ keys.transpose(0, 2, 1)) @ values)
        self.put(op.out, out)

    def SelectBlocks(self, op):
        for token, q in enumerate(self.get(op.queries, -1, op.keys.head_size)):
            index = self.start(op) + token
            keys = self.cached(op.keys, slice((index + 1) // op.out.block_size))[0]
            scores = np.maximum(q @ keys.T, 0).sum(0)
            best = np.argsort(-scores, kind="stable")[: op.out.budget]
            self.chosen(op.out, token, index)[:] = np.sort(best)

    def Route(self, op):
        logits, (experts, weights) = self.get(op.logits), self.picks(op.out)
        best = np.argsort(-logits, kind="stable")[:, : op.out.used]
        experts[:] = best.ravel()
        weights[:] = softmax(np.take_along_axis(logits, best, 1)).ravel()

    def ExpertMatmul(self, op):
        x = self.inputs(op).repeat(op.routing.used // op.x.per_token, axis=0)
        experts, out = self.picks(op.routing)[0], self.view(op.out)
        for expert in np.unique(experts).tolist():
            matrix = matrix_of(op.weights.table.panels, expert)
            out[experts == expert] = x[experts == expert] @ matrix.T

    def MixExperts(self, op):
        weighted = self.get(op.picks) * self.picks(op.routing)[1][:, None]
        total = weighted.reshape(self.tokens, op.routing.used, -1).sum(1)
        if op.shared:
            total += sigmoid(self.get(op.shared_gate)) * self.get(op.shared)
        self.put(op.out, op.scale * total, op.accumulate)

    def Convolve(self, op):
        width, slots = op.x.width, (op.taps - 1) * op.dilation + 8
        history = self.array(op.history)[: slots * width].reshape(slots, width)
        weight = self.array(op.weight)[: op.taps * width].reshape(op.taps, width)
        out = []
        for index, x in enumerate(self.get(op.x), self.start(op)):
            history[index % slots] = x
            taps = index - op.dilation * np.arange(op.taps)[::-1]
            out.append(np.float64(weight * history[taps % slots])[taps >= 0].sum(0))
        self.put(op.out, ACTIVATIONS[op.function](np.array(out)), op.accumulate)

    def DeltaNet(self, op):
        start, settled = self.array(op.step, np.int32)[:2]
        heads, keys, values = op.alpha.width, op.key_size, op.value_size
        stored = self.array(op.state)[: heads * keys * values].reshape(heads, keys, values)
        log = self.array(op.log)[: 16 * heads * (keys + values + 1)].reshape(16, heads, -1)

        def advanced(state, node):
            k, delta, a = np.split(np.float64(node), [keys, keys + values], axis=1)
            return a[:, None] * state + k[:, :, None] * delta[:, None]

        def unit(rows):
            x = self.get(rows, -1, keys)
            x = x / np.sqrt((x**2).sum(-1, keepdims=True) + 1e-6)
            return x[:, np.arange(heads) % x.shape[1]]

        state = np.float64(stored) if settled else np.zeros(stored.shape)
        for index in range(settled, start):
            state = advanced(state, log[index % 16])
        stored[:] = state

        q, k, v = unit(op.queries) / np.sqrt(keys), unit(op.keys), self.get(op.values, heads, -1)
        softplus = np.logaddexp(0, self.get(op.alpha) + self.array(op.alpha_bias)[:heads])
        a = np.exp(self.array(op.decay)[:heads] * softplus)[..., None]
        beta, out = sigmoid(self.get(op.beta))[..., None], []
        for t in range(self.tokens):
            delta = beta[t] * (v[t] - a[t] * np.einsum("hkv,hk->hv", state, k[t]))
            node = np.hstack([k[t], delta, a[t]])
            state = advanced(state, node)
            out.append(np.einsum("hkv,hk->hv", state, q[t]))
            if self.tokens <= 8:
                log[(start + t) % 16] = node
        if self.tokens > 8:
            stored[:] = state
        self.put(op.out, out)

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

    # The vision encoder's

    def Linear(self, op):
        blocks = self.array(op.weight, np.uint8)[: op.out.width * op.row_bytes]
        weight = oracle_values(FORMATS[op.format], blocks).reshape(op.out.width, -1)
        sums = self.get(op.x) @ weight.T + self.array(op.bias)[: op.out.width]
        self.put(op.out, GELUS[op.gelu](sums), op.accumulate)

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

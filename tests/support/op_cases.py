"""The one table of op cases. A case builds its operands, and gives the ops to run on them."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from engine_ext.config import KVType
from engine_ext.graph import ops
from engine_ext.graph.ops import Activation
from engine_ext.weights.formats import FORMATS
from tests.support.op_bench import GUARD_BYTES

TYPES = [format.name for format in FORMATS.values()]
SOME_TOKENS = (1, 3, 37)
F32, F16, INT8, ROTATED_INT8 = KVType


@dataclass(frozen=True)
class Case:
    build: object
    tokens: int
    arguments: tuple

    @property
    def name(self):
        words = (getattr(each, "name", each) for each in (*self.arguments, f"{self.tokens}t"))
        return "-".join([self.build.__name__, *map(str, words)])

    def ops(self, operands):
        return self.build(operands, *self.arguments)


CASES = []


def cases(tokens, *arguments, table=CASES):
    def register(build):
        for count, each in product(tokens, arguments or [()]):
            table.append(Case(build, count, each if isinstance(each, tuple) else (each,)))
        return build

    return register


@cases(SOME_TOKENS, (70, 1, False), (96, 4, False), (2560, 1, True))
def copy(o, width, times, accumulate):
    return [ops.Copy(o.rows(width), None, accumulate, o.rows(times * width))]


@cases((3,), False, True)
def copy_scaled(o, accumulate):
    return [ops.Copy(o.rows(36, 5), None, accumulate, o.rows(36, 5), 0.3)]


@cases((1, 8))
def copy_chosen_rows(o):
    rows = o.integers(*o.rng.permutation(o.tokens + 5)[: o.tokens])
    return [ops.Copy(o.rows(100, spare_tokens=5), rows, False, o.rows(100))]


@cases((1, 5, 70), *((name, 75, 768, True) for name in TYPES))
@cases((1, 2, 3, 4, 6, 7, 8, 9, 130), ("Q4_0", 33, 96, False), ("F32", 4, 40, False))
@cases((1, 4), ("Q5_K", 200, 6144, False), ("BF16", 324, 10240, False), ("BF16", 2100, 320, False))
def matmul(o, type_name, rows, columns, with_extras):
    x, weight = o.rows(columns), o.matrix(type_name, rows, columns)
    o.values(x)[0, :32] = 0  # a group with no scale
    quantize, groups = o.quantized(x, weight.panels)
    bias, scale = (o.floats(rows), 0.25) if with_extras else (None, 1)
    return [*quantize, ops.Matmul(x, groups, weight, bias, scale, with_extras, o.rows(rows))]


@cases((1, 6, 70), ("NVFP4", 2880), ("F8_E4M3", 72), ("Q8_0", 2880))
def matmul_with_row_scales(o, type_name, columns):
    *quantize, op = matmul(o, type_name, 75, columns, True)
    return [*quantize, replace(op, row_scales=o.floats(75))]


@cases((1, 8, 37), ("Q8_0", 20, 64, 192), ("F32", 3, 32, 40), ("Q4_K", 32, 32, 512))
def head_matmul(o, type_name, heads, rows, columns):
    x, weight = o.rows(columns, heads), o.matrix(type_name, heads * rows, columns)
    quantize, groups = o.quantized(x, weight.panels)
    work = o.array(np.zeros(heads * (16 + 8 * o.tokens), np.uint8), False)
    return [*quantize, ops.HeadMatmul(x, groups, weight, work, o.rows(rows, heads))]


@cases(SOME_TOKENS, (576, 576, 576), (200, 20, 20), (1024, 256, 256), (10240, 2560, 10240))
def rms_norm(o, width, span, weight_width):
    x = o.rows(width, scale=0.003)  # small enough for epsilon to matter
    return [ops.RmsNorm(x, span, o.floats(weight_width), weight_width, 1e-5, o.rows(width))]


@cases(SOME_TOKENS, (2816, False), (100, True), (5376, True))
def rms_norm_added(o, width, with_gain):
    gain = o.array(np.array([0.7], np.float32)) if with_gain else None
    return [replace(*rms_norm(o, width, width, width), accumulate=True, gain=gain)]


@cases(
    SOME_TOKENS, *product(list(Activation)[:-1], (False, True)), (Activation.CLAMPED_SWIGLU, True)
)
def activate(o, function, gated):
    x, times = o.rows(101, 3, scale=3), o.rows(101, 3, scale=2) if gated else None
    o.values(x)[0, :2] = (-200, 100)
    return [ops.Activate(x, function, times, o.rows(101, 3), 2.5)]


@cases(SOME_TOKENS)
def rope_angles(o):
    frequencies = o.array((1e7 ** -(np.arange(11) / 11)).astype(np.float32))
    axes = o.integers(*np.arange(11) % 3)
    return [ops.RopeAngles(o.spans(50), frequencies, axes, o.rows(22))]


@cases((3,), 0, 0.1)
def rope_angles_scaled(o, growth):
    return [replace(*rope_angles(o), scale=1.3, growth=growth, period=16384)]


@cases((1, 37), (512, 512, False), (512, 128, False))
@cases(SOME_TOKENS, *product((64, 256), (20, 64), (False, True)))
def rope(o, size, turned, adjacent):
    return [ops.Rope(o.rows(3 * size), o.rows(turned), size, adjacent, o.rows(3 * size))]


@cases((2, 37), (F16, 512, 1, 0), (F16, 576, 1, 0))
@cases((2, 8, 37), *product((F16, F32), (20, 128), (1, 4), (0, 1)))
def kv_write(o, type, size, stride, shift):
    return [
        ops.KVWrite(o.spans(14), o.rows(3 * size), stride, o.cache(type, 3, size, stride, shift))
    ]


@cases((2, 37), (ROTATED_INT8, 512), (INT8, 576))
@cases((2, 37), *product((INT8, ROTATED_INT8), (20, 32, 64, 96, 256)))
def kv_write_int8(o, type, size):
    x = o.rows(3 * size)
    # Whole numbers rotate exactly, so no code is in doubt.
    o.values(x)[:] = o.rng.integers(-999, 1000, (o.tokens, 3 * size))
    o.values(x)[0, :size] = 0  # an entry with no scale
    o.values(x)[1, :size] /= 2**24  # and one whose scale is subnormal, and so coarse
    return [ops.KVWrite(o.spans(15), x, 1, o.cache(type, 3, size))]


def attention_op(o, type, heads, key_heads, size, selection=None, window=0, shift=0):
    roles = ("keys", "values")
    keys, values = (o.cache(type.for_role(role), key_heads, size, 1, shift) for role in roles)
    queries, out = o.rows(heads * size, scale=2), o.rows(heads * size)
    return ops.Attention(o.run, queries, keys, values, selection, window, size**-0.5, out, size)


@cases((1, 8, 9, 70), (F16, 9, 3, 64, 0), (F32, 5, 5, 20, 31), (F16, 24, 2, 256, 600))
@cases((1, 3), (F16, 7, 1, 128, 4500))
@cases((1, 8, 30), (INT8, 9, 3, 64, 40), (INT8, 2, 2, 20, 0), (INT8, 24, 2, 256, 300))
@cases((2, 30), (INT8, 4, 2, 96, 70))
@cases((1, 8, 70), (F16, 4, 2, 64, 30, 0, 1), (INT8, 4, 2, 128, 700, 0, 1))
@cases((1, 8, 70), (F16, 4, 2, 64, 3, 7), (F32, 4, 2, 32, 100, 33), (INT8, 8, 2, 128, 1500, 1024))
@cases((1, 8, 37), (F16, 8, 1, 512, 300), (INT8, 4, 2, 512, 40), (F32, 2, 1, 512, 9))
def attention(o, type, heads, key_heads, size, start, window=0, shift=0):
    o.spans(start)
    return [attention_op(o, type, heads, key_heads, size, None, window, shift)]


@cases((1, 8, 70), (F16, 0, 0), (F32, 30, 7), (INT8, 700, 0), (F16, 700, 128))
def attention_with_sinks(o, type, start, window):
    return [replace(*attention(o, type, 16, 2, 64, start, window), sinks=o.floats(16, scale=4))]


@cases((8, 70), (F16, 0, 0), (F32, 30, 7), (INT8, 700, 128), (F16, 600, 9))
def attention_within_images(o, type, start, window):
    return [replace(*attention(o, type, 4, 2, 64, start, window), whole_images=True)]


@cases((1, 8, 37), (F16, 20, 512, 64, 300), (INT8, 5, 512, 64, 40), (F32, 3, 32, 16, 9))
def latent_attention(o, type, heads, latent, rotated, start):
    tokens, size = o.spans(start), latent + rotated
    cache, queries, out = o.cache(type, 1, size), o.rows(heads * size), o.rows(heads * latent)
    return [ops.Attention(tokens, queries, cache, cache, None, 0, 2 * size**-0.5, out, latent)]


@cases(
    (1, 8, 37), (F32, 4, 2, 64, 0, 4, 4), (F16, 6, 2, 32, 17, 2, 5), (F16, 24, 2, 256, 2047, 4, 512)
)
@cases((2, 11), (F16, 4, 1, 32, 40000, 4, 512))
@cases((1, 8, 37), (INT8, 6, 2, 128, 50, 4, 8), (F16, 4, 2, 64, 90, 4, 8, 1))
def sparse_attention(o, type, heads, key_heads, size, start, stride, top_k, shift=0):
    tokens, selection = o.spans(start), o.selection(stride, top_k)
    keys = o.cache(type.for_role("index"), 1, 32, stride, shift)
    queries = o.rows(4 * 32)
    # Whole numbers keep the scores exact and make ties, so the choice is beyond doubt.
    o.values(queries)[:] = o.rng.integers(-3, 4, (o.tokens, 128))
    entries = o.memory[keys.data][:-GUARD_BYTES].view(o.types[keys.data])
    entries[:] = o.rng.integers(-2, 3, len(entries))
    attend = attention_op(o, type, heads, key_heads, size, selection, shift=shift)
    return [ops.SelectKeys(tokens, queries, keys, selection), attend]


@cases(SOME_TOKENS, (8, 8), (33, 3), (512, 10))
def route(o, experts, used):
    logits = o.rows(experts)
    o.values(logits)[0] = o.rng.integers(0, 3, experts)  # ties
    return [ops.Route(logits, o.routing(experts, used))]


@cases((1, 37), *product((8, 600), ("softmax", "sigmoid", "biased"), (False, True)))
def route_by_scores(o, experts, scoring, normalise):
    bias = o.floats(experts, scale=0.3) if scoring == "biased" else None
    routing = o.routing(experts, 4)
    return [ops.Route(o.rows(experts), routing, scoring != "softmax", bias, normalise, 2.5)]


@cases((1, 40), *((name, 5, 2, False) for name in TYPES))
@cases((1, 4, 8, 150), *product(("Q4_0", "F32"), (4, 70), (3,), (False, True)))
def expert_matmul(o, type_name, experts, used, row_for_each_pick):
    routing, weights = o.routing(experts, used), o.experts(type_name, 40, 256, experts)
    x = o.rows(256, used if row_for_each_pick else 1)
    quantize, groups = o.quantized(x, weights.table.panels)
    matmul = ops.ExpertMatmul(x, groups, weights, routing, o.rows(40, used))
    return [ops.Route(o.rows(experts), routing), *quantize, matmul]


@cases((1, 8, 40), ("MXFP4", True, False), ("NVFP4", False, True), ("F32", True, True))
def expert_matmul_adjusted(o, type_name, with_bias, with_scales):
    *before, op = expert_matmul(o, type_name, 5, 2, False)
    bias, scales = (o.floats(5, 40) if wanted else None for wanted in (with_bias, with_scales))
    return [*before, replace(op, bias=bias, row_scales=scales)]


@cases(SOME_TOKENS, False, True)
def mix_experts(o, with_extras):
    routing, picks = o.routing(9, 4), o.rows(300, 4)
    shared, gate, scale = (o.rows(300), o.rows(1), 0.22) if with_extras else (None, None, 1)
    mix = ops.MixExperts(picks, routing, shared, gate, scale, with_extras, o.rows(300))
    return [ops.Route(o.rows(9), routing), mix]


@cases(SOME_TOKENS)
def mix_experts_with_no_gate(o):
    route, mix = mix_experts(o, True)
    return [route, replace(mix, shared_gate=None)]


@cases((1, 8, 12, 37), *product((0, 2, 45), (1, 3)))
def convolve(o, start, dilation):
    tokens = o.spans(start)
    width, function = 600, Activation.SILU if dilation == 1 else Activation.IDENTITY
    x, weight, history = o.rows(width), o.floats(4, width), o.state(3 * dilation + 8, width)
    out = o.rows(width)
    return [ops.Convolve(tokens, x, weight, 4, dilation, history, function, dilation > 1, out)]


@cases((1, 8, 37))
def convolve_with_bias(o):
    return [replace(*convolve(o, 2, 1), bias=o.floats(600))]


@cases((1, 8, 70), (0, 0, 32, 32), (5, 0, 20, 44), (35, 27, 128, 128), (40, 40, 128, 128))
def delta_net(o, start, committed, key_size, value_size):
    heads, key_heads, tokens = 6, 2, o.spans(start, committed)
    q, k, v = (o.rows(n) for n in (key_heads * key_size, key_heads * key_size, heads * value_size))
    alpha, beta, alpha_bias = o.rows(heads), o.rows(heads), o.floats(heads)
    o.values(alpha)[0, 0] = 120  # too large for a naive softplus
    decay = o.array(-o.rng.uniform(0.02, 0.5, heads).astype(np.float32))
    state = o.state(heads, key_size, value_size)
    log = o.state(16, heads, key_size + value_size + 1, scale=0.5)
    return [
        ops.DeltaNet(
            tokens, q, k, v, alpha, beta, decay, alpha_bias,
            key_size, value_size, state, log, o.rows(heads * value_size),
        )
    ]  # fmt: skip


@cases((1, 8, 70))
def delta_net_grouped(o):
    return [replace(*delta_net(o, 35, 27, 32, 32), repeats=3)]


@cases((1, 8, 70), (0, 0, 16, 8), (5, 0, 20, 44), (35, 27, 128, 64), (40, 40, 256, 80))
def mamba2(o, start, committed, key_size, value_size):
    (net,) = delta_net(o, start, committed, key_size, value_size)
    return [
        ops.Mamba2(
            net.tokens, net.queries, net.keys, net.values, net.alpha, net.decay, net.alpha_bias,
            o.floats(net.alpha.width), key_size, value_size, net.state, net.log, net.out,
        )
    ]  # fmt: skip


@cases(SOME_TOKENS, (3, 100), (4, 2560))
def streams(o, count, width):
    wide = count * width
    return [
        ops.ReadStreams(o.rows(wide), o.rows(wide), o.rows(width)),
        ops.WriteStreams(o.rows(width), o.rows(count), o.rows(wide)),
        ops.GateStreams(o.rows(width), o.rows(wide), o.rows(wide), o.rows(wide)),
    ]


@cases((1,), 64, 64 * 5001)
def sweep(o, count):
    words = o.array(o.rng.integers(0, 2**32, count, np.uint32))
    return [ops.Sweep(words, count, o.array(np.array([5], np.uint32)))]

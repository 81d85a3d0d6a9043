"""Chains of basic ops, each with the fused ops that it must become."""

from dataclasses import replace
from itertools import product

import numpy as np

from engine_ext.config import KVType
from engine_ext.graph import fused_ops, ops
from engine_ext.graph.ops import Activation
from tests.support.op_cases import Case, attention_op

CASES = []
BECOMES = {}


def chain(becomes, tokens, *arguments):
    def register(build):
        BECOMES[build] = becomes
        CASES.extend(Case(build, count, each) for count, each in product(tokens, arguments or [()]))
        return build

    return register


def rounded(o, x):
    return ops.Quantize(x, o.array(np.zeros(o.tokens * x.per_token * x.width * 2, np.uint8), False))


def linear(o, type_name, rows, columns, out=None):
    """The ops that must come first, and the product."""
    x, weight = o.rows(columns), o.matrix(type_name, rows, columns)
    quantize, groups = o.quantized(x, weight.panels)
    return quantize, ops.Matmul(x, groups, weight, None, 0.5, False, out or o.rows(rows))


def swiglu(o, both):
    gate, up = both.split(both.width // 2, both.width // 2)
    activate = ops.Activate(gate, Activation.SILU, up, o.rows(gate.width, both.per_token))
    return [activate, rounded(o, activate.out)]


@chain([fused_ops.Products], (1, 5, 11), ("BF16", 10240), ("Q8_0", 96), ("Q5_K", 6144))
def low_rank(o, type_name, columns):
    before, matmul = linear(o, type_name, 68, columns)
    activate = ops.Activate(matmul.out.columns(0, 64), Activation.SILU, None, o.rows(64))
    return [*before, matmul, activate, rounded(o, activate.out)]


@chain([fused_ops.Products], (1, 6, 11), (Activation.GELU,), (Activation.CLAMPED_SWIGLU,))
def other_gates(o, function):
    before, matmul = linear(o, "MXFP4", 128, 2880)
    activate, rounding = swiglu(o, matmul.out)
    return [*before, matmul, replace(activate, function=function, limit=1.5), rounding]


@chain([fused_ops.Products], (1, 8, 11), ("BF16", 4), ("Q8_0", 3), ("F32", 1))
def read_streams(o, type_name, count):
    before, matmul = linear(o, type_name, count * 96, 320)
    read = ops.ReadStreams(o.rows(count * 96), matmul.out, o.rows(96))
    return [*before, matmul, read, rounded(o, read.out)]


@chain([fused_ops.Products], (1, 4, 8, 11), ("IQ2_S", 2560), ("IQ1_M", 256), ("F16", 40))
def three_products(o, type_name, columns):
    routing, weights = o.routing(6, 3), o.experts(type_name, 128, columns, 6)
    x = o.rows(columns)
    quantize, groups = o.quantized(x, weights.table.panels)
    routed = ops.ExpertMatmul(x, groups, weights, routing, o.rows(128, 3))
    before, gated = linear(o, "Q6_K", 64, 512)
    _, long = linear(o, "BF16", 33, 4096)
    return [
        ops.Route(o.rows(6), routing), *quantize, *before,
        long, gated, *swiglu(o, gated.out), routed, *swiglu(o, routed.out),
    ]  # fmt: skip


@chain([fused_ops.Products, fused_ops.ActivateAndQuantize], (1, 3, 11))
def halves_of_two_formats(o):
    both = o.rows(128)
    gate_out, up_out = both.split(64, 64)
    before, gate = linear(o, "Q4_K", 64, 256, gate_out)
    _, up = linear(o, "BF16", 64, 256, up_out)
    return [*before, gate, up, *swiglu(o, both)]


@chain([fused_ops.WriteAndNorm], (1, 8, 11), (4, 2560, True), (3, 96, True), (2, 4160, False))
def write_and_norm(o, count, width, mixes):
    y, streams, routing = o.rows(width), o.rows(count * width), o.routing(12, 10)
    mix = ops.MixExperts(o.rows(width, 10), routing, o.rows(width), o.rows(1), 1, False, y)
    weight = o.floats(count * width)
    norm = ops.RmsNorm(streams, width, weight, count * width, 1e-6, o.rows(count * width))
    before = [ops.Route(o.rows(12), routing), mix] if mixes else []
    return [*before, ops.WriteStreams(y, o.rows(count), streams), norm, rounded(o, norm.out)]


@chain([fused_ops.WriteAndNorm], (1, 8, 11), (2080,), (96,))
def mix_and_norm(o, width):
    x, routing = o.rows(width), o.routing(12, 8)
    mix = ops.MixExperts(o.rows(width, 8), routing, o.rows(width), o.rows(1), 0.5, True, x)
    norm = ops.RmsNorm(x, width, o.floats(width), width, 1e-6, o.rows(width))
    return [ops.Route(o.rows(12), routing), mix, norm, rounded(o, norm.out)]


@chain([fused_ops.WriteAndNorm], (1, 8, 11), (5376, True), (96, False))
def two_norms(o, width, has_gain):
    x, gain = o.rows(width), o.floats(1) if has_gain else None
    post = ops.RmsNorm(o.rows(width), width, o.floats(width), width, 1e-8, x, True, gain)
    norm = ops.RmsNorm(x, width, o.floats(width), width, 1e-6, o.rows(width))
    return [post, norm, rounded(o, norm.out)]


def around_a_norm(o, width, columns):
    """A product, the norm of its result, and three products of that."""
    before, first = linear(o, "BF16", width, columns)
    first = replace(first, accumulate=True)
    norm = ops.RmsNorm(first.out, width, o.floats(width), width, 0.3, o.rows(width))
    experts, routing, rounding = (
        o.experts("Q4_0", 64, width, 6),
        o.routing(6, 3),
        rounded(o, norm.out),
    )
    x, groups = norm.out, rounding.out
    exact = ops.Matmul(x, None, o.matrix("F32", 6, width), o.floats(6), 1, False, o.rows(6))
    gated = ops.Matmul(x, groups, o.matrix("Q8_0", 64, width), None, 1, False, o.rows(64))
    return [
        *before, first, norm, exact, ops.Route(exact.out, routing), rounding,
        gated, swiglu(o, gated.out)[0],
        ops.ExpertMatmul(x, groups, experts, routing, o.rows(64, 3)),
    ]  # fmt: skip


@chain([fused_ops.PrepareHeads], (1, 8, 13), (256, False), (20, True))
def heads(o, size, adjacent):
    tokens, angles = o.spans(14), o.rows(12)

    def turned(x):
        norm = ops.RmsNorm(x, size, o.floats(size), size, 1e-6, o.rows(x.width))
        return [norm, ops.Rope(norm.out, angles, size, adjacent, o.rows(x.width))]

    def stored(x, stride=1):
        return ops.KVWrite(tokens, x, stride, o.cache(KVType.F32, x.width // size, size, stride))

    pooled, history = o.rows(size), o.state(11, size)
    pool = ops.Convolve(
        tokens, o.rows(size), o.floats(4, size), 4, 1, history, Activation.IDENTITY, False, pooled
    )
    index, keys = turned(pooled), turned(o.rows(2 * size))
    return [
        pool, *index, stored(index[-1].out, 4), *turned(o.rows(4 * size)),
        *turned(o.rows(6 * size)), *keys, stored(keys[-1].out), stored(o.rows(2 * size)),
    ]  # fmt: skip


@chain([fused_ops.GatedAttention], (1, 8, 11), (256, True), (64, False))
def gated_attention(o, size, gated):
    o.spans(150)
    attention = attention_op(o, KVType.F16, 6, 2, size)
    gate = ops.Activate(o.rows(6 * size), Activation.SIGMOID, attention.out, o.rows(6 * size))
    steps = [attention, gate] if gated else [attention]
    return [*steps, rounded(o, steps[-1].out)]


@chain([fused_ops.GatedDeltaNet], (1, 8, 11), (128, 128, 35, 27), (20, 32, 2, 0), (256, 96, 9, 9))
def gated_delta_net(o, key_size, value_size, start, committed):
    heads, keys, tokens = 4, 2 * key_size, o.spans(start, committed)
    values = heads * value_size
    width = 2 * keys + values
    convolve = ops.Convolve(
        tokens, o.rows(width), o.floats(4, width), 4, 1, o.state(11, width),
        Activation.SILU, False, o.rows(width),
    )  # fmt: skip
    net = ops.DeltaNet(
        tokens, *convolve.out.split(keys, keys, values), o.rows(heads), o.rows(heads),
        o.array(-o.rng.uniform(0.02, 0.5, heads).astype(np.float32)), o.floats(heads),
        key_size, value_size, o.state(heads, key_size, value_size),
        o.state(16, heads, key_size + value_size + 1, scale=0.5), o.rows(values),
    )  # fmt: skip
    norm = ops.RmsNorm(net.out, value_size, o.floats(value_size), value_size, 1e-6, o.rows(values))
    gate = ops.Activate(o.rows(values), Activation.SIGMOID, norm.out, o.rows(values))
    return [convolve, net, norm, gate, rounded(o, gate.out)]


@chain([fused_ops.Products, fused_ops.Products], (3,))
def a_product_of_a_product(o):
    _, first = linear(o, "F32", 64, 32)
    _, second = linear(o, "F32", 32, 64)
    return [first, replace(second, x=first.out)]

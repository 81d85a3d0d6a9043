"""The cases of the encoders' ops, in the form of `op_cases.py`."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine_ext.graph import encoder_ops
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.weights.formats import format_named
from tests.support import op_cases
from tests.support.blocks import random_blocks

CASES = []
cases = partial(op_cases.cases, table=CASES)


def linear_op(o, x, type_name, stored, rows, gelu=Gelu.NONE, accumulate=False):
    format, weight = format_named(type_name), o.array(stored.view(np.uint8))
    return encoder_ops.Linear(
        x, weight, format.id, format.row_bytes(x.width), o.floats(rows), gelu, accumulate,
        type_name == "F32", o.rows(rows),
    )  # fmt: skip


@cases((1, 55), ("F32", 2, 1, Gelu.NONE, False), ("F32", 394, 37, Gelu.ERF, True))
@cases((7,), ("F32", 64, 300, Gelu.TANH, False), ("Q4_0", 64, 16, Gelu.NONE, False))
@cases((101,), ("F16", 770, 70, Gelu.TANH, True), ("Q8_0", 416, 260, Gelu.ERF, False))
@cases((13,), ("BF16", 4304, 17, Gelu.NONE, False))
def linear(o, type_name, columns, rows, gelu, accumulate):
    stored = random_blocks(format_named(type_name), rows * columns, o.rng)
    return [linear_op(o, o.rows(columns), type_name, stored, rows, gelu, accumulate)]


@cases((1, 55))
def linear_within_limits(o):
    limits = o.array(np.array([-0.5, 1, -4, 6], np.float32))
    return [replace(*linear(o, "F32", 70, 37, Gelu.TANH, True), limits=limits)]


@cases((1, 300))
def layer_norm(o):
    x = o.rows(70)
    o.values(x)[:] += 5
    return [encoder_ops.LayerNorm(x, o.floats(70), o.floats(70), 0.1, o.rows(70))]


@cases((1, 9))
def rotate(o):
    return [encoder_ops.Rotate(o.rows(3 * 72), o.rows(72))]


@cases((1,), *((1, 1, 2, 1, exact) for exact in (True, False)))
@cases((70,), *((389, 3, 72, 1, exact) for exact in (True, False)))
@cases((200,), *((200, 2, 64, 4, exact) for exact in (True, False)))
@cases((17,), *((600, 1, 128, 1, exact) for exact in (True, False)))
def full_attention(o, length, heads, size, sharpness, exact):
    queries, out = o.rows(heads * size, scale=sharpness), o.rows(heads * size)
    keys, values = (o.rows(heads * size, spare_tokens=length - o.tokens) for _ in range(2))
    return [encoder_ops.FullAttention(queries, keys, values, length, size, exact, out)]


@cases((1,), ((0,), 1, 1, 2, True, False))
@cases((290,), *(((0, 1, 66, 73), 3, 1, 32, False, exact) for exact in (True, False)))
@cases((420,), *(((0, 17), 2, 2, 128, True, exact) for exact in (True, False)))
def varlen_attention(o, starts, kv_heads, group, size, causal, exact):
    queries, out = (o.rows(kv_heads * group * size) for _ in range(2))
    keys, values = (o.rows(kv_heads * size) for _ in range(2))
    bounds = o.integers(*starts, o.tokens)
    return [encoder_ops.VarlenAttention(queries, keys, values, bounds, size, causal, exact, out)]

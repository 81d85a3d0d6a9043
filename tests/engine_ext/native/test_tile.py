"""The kernels on the tile, in each of its mappings that a device can run.

The twins are the instructions' specifications as plain code, over the same lane layouts. So the
SYCL CPU device checks both of DPAS's layouts, and a card checks its matrix units as well.
"""

import numpy as np
import pytest

from engine_ext.config import KVType
from engine_ext.devices import choose_device
from engine_ext.graph import ops
from engine_ext.weights.formats import FORMATS
from tests.conftest import BACKENDS
from tests.support.op_bench import (
    GUARD_BYTES,
    Operands,
    assert_matches_reference,
    opened,
    run_on_device,
    tolerance_for,
)
from tests.support.op_cases import attention_op
from tests.support.reference_ops import Reference, entry_layout

GPUS = [name for name, options in BACKENDS.items() if options.device != "cpu"]
QUANTISED = [each.name for each in FORMATS.values() if each.quantised]


@pytest.fixture(params=[(gpu, other) for gpu in GPUS for other in (False, True)], ids=str)
def open_mapping(request):
    gpu, other = request.param
    words = "" if not other else "lanes=8" if choose_device(gpu).kind == "cpu" else "matrix=0"
    return lambda more="": opened(gpu, f"{words} blas=0 {more}")


def product(o, type_name, rows, columns, *extras):
    x, weight = o.rows(columns), o.matrix(type_name, rows, columns)
    quantize, groups = o.quantized(x, weight.panels)
    return [*quantize, ops.Matmul(x, groups, weight, *(extras or (None, 1, False)), o.rows(rows))]


@pytest.mark.parametrize("cores", [1, 40], ids=["whole", "split"])
@pytest.mark.parametrize("type_name", [each.name for each in FORMATS.values()])
def test_a_prompts_product(open_mapping, type_name, cores, tmp_path):
    o, columns = Operands(75, tmp_path), 200 if "F" in type_name[:2] else 768
    op_list = product(o, type_name, 290, columns, o.floats(290), 0.25, True)
    assert_matches_reference(
        open_mapping(f"cores={cores}"), o, op_list, tolerance_for(op_list, o, on_gpu=True)
    )


@pytest.mark.parametrize(("type_name", "per_token"), [("IQ2_S", 1), ("Q4_K", 3), ("BF16", 1)])
def test_experts_with_many_picks_and_with_few(open_mapping, type_name, per_token, tmp_path):
    o = Operands(200, tmp_path)
    logits, routing, x = o.rows(7), o.routing(7, 3), o.rows(256, per_token)
    o.values(logits)[:] += (1, -9, 2, -1, 0, 1, -2.5)
    weights = o.experts(type_name, 262, 256, 7)
    quantize, groups = o.quantized(x, weights.table.panels)
    matmul = ops.ExpertMatmul(x, groups, weights, routing, o.rows(262, 3))
    op_list = [ops.Route(logits, routing), *quantize, matmul]
    assert_matches_reference(open_mapping(), o, op_list, tolerance_for(op_list, o, on_gpu=True))


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("type_name", QUANTISED)
def test_decode_gets_the_same_bits_on_the_tile(gpu, type_name, tmp_path):
    lanes = "lanes=8" if choose_device(gpu).kind == "cpu" else ""  # unlike the plain kernel's
    o = Operands(8, tmp_path)
    op_list = product(o, type_name, 70, 1312 if type_name == "Q8_0" else 1280)

    def result(tokens, tile_from):
        device = opened(gpu, f"{lanes} decode_tile_tokens={tile_from}")
        after = Reference(run_on_device(device, o, op_list, tokens))
        after.tokens = tokens
        return after.view(op_list[-1].out)

    plain = result(8, 9)
    for tokens in 5, 8:
        np.testing.assert_array_equal(result(tokens, 1), plain[:tokens])


@pytest.mark.parametrize("tokens", [3, 45])
@pytest.mark.parametrize(
    ("type", "heads", "size", "start", "window"),
    [
        (KVType.F16, 6, 64, 70, 0),
        (KVType.INT8, 2, 100, 600, 0),
        (KVType.INT8, 20, 128, 30, 21),
        (KVType.F16, 3, 256, 300, 280),
    ],
)
def test_attention(open_mapping, tokens, type, heads, size, start, window, tmp_path):
    o = Operands(tokens, tmp_path)
    o.spans(start)
    op_list = [attention_op(o, type, heads, 1, size, None, window)]
    tolerance = tolerance_for(op_list, o, on_gpu=True)
    assert_matches_reference(open_mapping("cores=40"), o, op_list, tolerance)


@pytest.mark.parametrize("size", [1e-2, 2e4])
def test_decode_over_small_and_large_8_bit_values_in_several_steps(open_mapping, size, tmp_path):
    o = Operands(1, tmp_path)
    o.spans(34_000)
    op = attention_op(o, KVType.INT8, 2, 1, 32)
    o.memory[op.values.data][:-GUARD_BYTES].view(entry_layout(KVType.INT8, 32))["scales"] *= size
    assert_matches_reference(open_mapping(), o, [op], tolerance_for([op], o, on_gpu=True))

import numpy as np
import pytest

from engine_ext.config import KVType
from engine_ext.graph import ops
from engine_ext.graph.encoder_graph import Upload
from engine_ext.graph.encoder_ops import EncoderOp
from engine_ext.graph.fused_ops import GpuOp
from tests.support.op_bench import Operands, assert_matches_reference, run_on_device, tolerance_for
from tests.support.op_cases import CASES
from tests.support.reference_ops import Reference


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_op_matches_the_reference(backend, device, case, tmp_path):
    operands = Operands(case.tokens, tmp_path)
    op_list = case.ops(operands)
    tolerance = tolerance_for(op_list, operands, on_gpu=backend.device != "cpu")
    assert_matches_reference(device, operands, op_list, tolerance)


def test_every_op_has_a_case(tmp_path):
    builders = {case.build: case for case in CASES}.values()
    covered = {type(op) for case in builders for op in case.ops(Operands(case.tokens, tmp_path))}
    assert covered == set(ops.Op.__subclasses__()) - {GpuOp, EncoderOp, Upload}


@pytest.mark.parametrize("fault", [np.nan, np.inf])
@pytest.mark.parametrize("tokens", [1, 20])
def test_a_fault_in_the_input_survives_quantising(device, fault, tokens, tmp_path):
    operands = Operands(tokens, tmp_path)
    x, weight, out = operands.rows(64), operands.matrix("Q8_0", 32, 64), operands.rows(32)
    operands.values(x)[0, 40] = fault
    quantize, groups = operands.quantized(x, weight.panels)
    matmul = ops.Matmul(x, groups, weight, None, 1, False, out)

    operands.memory = run_on_device(device, operands, [*quantize, matmul])

    assert not np.isfinite(operands.values(out)[0]).any()
    assert np.isfinite(operands.values(out)[1:]).all()


@pytest.mark.parametrize("fault", [np.nan, np.inf])
@pytest.mark.parametrize("type", [KVType.INT8, KVType.ROTATED_INT8])
def test_a_fault_survives_an_int8_cache(device, type, fault, tmp_path):
    operands = Operands(1, tmp_path)
    tokens, x, cache = operands.spans(2), operands.rows(128), operands.cache(type, 1, 128)
    operands.values(x)[0, 70] = fault

    after = run_on_device(device, operands, [ops.KVWrite(tokens, x, 1, cache)])

    pool, where = Reference(after).pool(cache, {"table": 0}, 2)
    assert np.isfinite(pool[where]["scales"][0]).tolist() == [True, False]


@pytest.mark.parametrize("tokens", [2, 20])
def test_routing_on_nan_picks_valid_experts_and_passes_the_fault_on(device, tokens, tmp_path):
    operands = Operands(tokens, tmp_path)
    logits, routing = operands.rows(40), operands.routing(40, 3)
    operands.values(logits)[0] = np.nan

    after = run_on_device(device, operands, [ops.Route(logits, routing)])

    experts = set(after[routing.topk_ids].view(np.int32)[:3].tolist())
    assert len(experts) == 3
    assert experts <= set(range(40))
    assert np.isnan(after[routing.topk_weights].view(np.float32)[:3]).all()

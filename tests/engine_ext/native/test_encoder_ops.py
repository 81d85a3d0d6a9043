import numpy as np
import pytest

from engine_ext import _native
from engine_ext.graph.encoder_ops import EncoderOp, VarlenAttention
from engine_ext.weights.formats import format_named
from tests.conftest import BACKENDS
from tests.support.encoder_cases import CASES, linear_op
from tests.support.op_bench import Operands, assert_matches_reference, opened, run_on_device


@pytest.fixture(scope="module", params=_native.instruction_sets())
def cpu(request):
    return _native.open_cpu(3, request.param)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_op_matches_the_reference(cpu, case, tmp_path):
    operands = Operands(case.tokens, tmp_path)
    (op,) = case.ops(operands)
    assert_matches_reference(cpu, operands, [op], 2e-5 if getattr(op, "exact", True) else 5e-3)


@pytest.mark.parametrize("gpu", [name for name, each in BACKENDS.items() if each.device != "cpu"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_gpu_matches_the_reference_or_says_what_it_lacks(gpu, case, tmp_path):
    operands = Operands(case.tokens, tmp_path)
    (op,) = case.ops(operands)
    is_odd = getattr(op, "head_size", 4) % 4 or getattr(op, "format", 0) == format_named("Q4_0").id
    if is_odd or isinstance(op, VarlenAttention):
        with pytest.raises(ValueError, match="only the CPU"):
            run_on_device(opened(gpu), operands, [op])
    else:
        tolerance = 1e-4 if getattr(op, "exact", True) else 2e-2
        assert_matches_reference(opened(gpu), operands, [op], tolerance)


def test_every_op_has_a_case(tmp_path):
    covered = {type(op) for case in CASES for op in case.ops(Operands(case.tokens, tmp_path))}
    assert covered == set(EncoderOp.__subclasses__())


def test_integer_products_neither_overflow_nor_hide_a_fault(cpu, tmp_path):
    operands = Operands(5, tmp_path)
    x = operands.values(rows := operands.rows(768))
    x[:] = 0
    x[0], x[1, 7], x[2], x[4, 700] = 1, -3e9, 1e-9, np.nan
    weight = np.stack([np.ones(768), np.eye(768)[7], np.zeros(768)]).astype(np.float16)
    op = linear_op(operands, rows, "F16", weight, 3)
    operands.memory[op.bias][:12] = 0

    operands.memory = run_on_device(cpu, operands, [op])

    np.testing.assert_allclose(operands.values(op.out), x @ weight.T.astype(float), rtol=1e-3)

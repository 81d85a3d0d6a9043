from pathlib import Path

import pytest

from engine_ext.config import EngineConfig, KVType
from engine_ext.graph import ops
from engine_ext.graph.fused_ops import Fused, GpuOp, PrepareHeads, WriteAndNorm, basic_ops
from engine_ext.graph.fused_order import independent
from engine_ext.graph.fusion import fuse, fused
from engine_ext.graph.graph import Node
from engine_ext.graph.late_norms import find_late_norms
from engine_ext.graph.ops import Activation
from engine_ext.models import record
from engine_ext.weights.model_file import open_model
from tests.support.fused_cases import BECOMES, CASES, around_a_norm
from tests.support.op_bench import Operands

FIXTURES = Path(__file__).parents[2] / "fixtures"
MODELS = [*sorted((FIXTURES / "tiny").glob("*.gguf")), FIXTURES / "flash-next-tiny" / "tiny.gguf"]


def fused_list(op_list):
    return [node.op for node in fused([Node(op, None, "test") for op in op_list])]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_chain_becomes_its_fused_ops(case, tmp_path):
    kinds = [type(op) for op in fused_list(case.ops(Operands(case.tokens, tmp_path)))]
    becomes = BECOMES[case.build]
    assert kinds[-len(becomes) :] == becomes
    assert set(kinds[: -len(becomes)]) <= {ops.Route, ops.Quantize}


def test_every_fused_op_has_a_case():
    kinds = {kind for kind in GpuOp.__subclasses__() if issubclass(kind, Fused)}
    assert kinds == {kind for becomes in BECOMES.values() for kind in becomes}


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_fusing_keeps_every_op_and_every_dependency(path):
    graph = record(open_model(path), EngineConfig(128, 16, KVType.F16))
    before = [node.op for node in graph.body.nodes]
    nodes = fuse(graph).body.nodes
    place = {id(op): i for i, op in enumerate(op for e in nodes for op in basic_ops(e.op))}

    assert len(nodes) < (1 if path.stem.startswith("nemotron") else 0.8) * len(before)
    assert sorted(place[id(op)] for op in before) == list(range(len(before)))
    for i, earlier in enumerate(before):
        overtaking = (op for op in before[i:] if place[id(op)] < place[id(earlier)])
        assert all(independent(op, earlier) for op in overtaking)


def test_queries_keys_and_values_are_prepared_in_one_launch():
    graph = record(open_model(FIXTURES / "tiny" / "qwen3.gguf"), EngineConfig(128, 16, KVType.F16))
    assert sum(isinstance(node.op, PrepareHeads) for node in fuse(graph).body.nodes) == graph.layers


def test_a_norm_between_products_takes_no_launch(tmp_path):
    nodes = [Node(op, None, "test") for op in around_a_norm(Operands(1, tmp_path), 96, 64)]
    late = find_late_norms(nodes)
    assert len(late) == 1
    assert not any(isinstance(node.op, WriteAndNorm) for node in fused(nodes, late))


def test_a_norm_that_anything_else_reads_is_not_late(tmp_path):
    o = Operands(1, tmp_path)
    nodes = [Node(op, None, "test") for op in around_a_norm(o, 96, 64)]
    (normed,) = find_late_norms(nodes)
    copy = Node(ops.Copy(normed, None, False, o.rows(96)), None, "test")
    assert not find_late_norms([*nodes, copy])
    assert not find_late_norms(nodes, [normed.data.storage])


def test_an_op_is_not_moved_past_one_that_changes_its_input(tmp_path):
    o = Operands(1, tmp_path)
    activate = ops.Activate(o.rows(64), Activation.SILU, None, o.rows(64))
    rounding = ops.Quantize(activate.out, o.floats(24))
    touching = ops.Copy(o.rows(8), None, True, activate.out.columns(56, 8))
    beside = ops.Copy(o.rows(4), None, True, activate.out.columns(64, 4))

    assert fused_list([activate, touching, rounding]) == [activate, touching, rounding]
    assert len(fused_list([activate, beside, rounding])) == 2

"""The checks themselves: that they reach every op, and notice when one goes wrong."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from engine_ext import _native
from engine_ext.config import EngineConfig, EngineOptions, KVType
from engine_ext.devices import choose_device
from engine_ext.doctor import trials
from engine_ext.doctor.first_use import prepare_device
from engine_ext.doctor.specimens import CHECKS, checks_for
from engine_ext.executor.assembly import assemble_whole
from engine_ext.graph import ops
from engine_ext.models import record
from engine_ext.weights.model_file import open_model

FLASH_NEXT = Path(__file__).parents[2] / "fixtures" / "tiny" / "qwen4exp.gguf"


def answers(folder, *tasks):
    request = {"device": asdict(choose_device("cpu")), "paths": {}, "folder": folder}
    return list(trials.serve(request | {"tasks": tasks}))[1:]


def op_types(graph):
    return {type(node.op) for node in graph.body.nodes + graph.head.nodes}


def before_loading(monkeypatch, action):
    """It gets the graph of the device under test, which is the processor here."""

    def assemble(graph, device, *, fused):
        if fused:
            action(graph)
        return assemble_whole(graph, device, fused=False)

    monkeypatch.setattr(trials, "assemble_whole", assemble)


@pytest.fixture
def tamper(monkeypatch):
    """Changes the ops that the device under test gets, and not those of the reference."""

    def install(change):
        def rewrite(graph):
            graph.body.nodes[:] = [replace(each, op=change(each.op)) for each in graph.body.nodes]

        before_loading(monkeypatch, rewrite)

    return install


def test_every_check_passes_on_the_processor_and_a_models_checks_reach_its_ops(
    tmp_path, monkeypatch
):
    reached = []
    before_loading(monkeypatch, lambda graph: reached.append(op_types(graph)))
    assert [each["fault"] for each in answers(tmp_path, *CHECKS)] == [None] * len(CHECKS)

    file, by_check = open_model(FLASH_NEXT), dict(zip(CHECKS, reached, strict=True))
    checked = set().union(*(by_check[name] for name in checks_for(file, KVType.F16)))
    assert op_types(record(file, EngineConfig(64, 64, KVType.F16))) <= checked


@pytest.mark.parametrize(
    ("check", "kind", "change"),
    [
        ("attention", ops.Attention, lambda op: {"scale": 1.2 * op.scale}),
        ("attention", ops.Rope, lambda op: {"adjacent": True}),
        ("attention, f32 cache", ops.RmsNorm, lambda op: {"epsilon": 0.2}),
        ("sparse attention", ops.Attention, lambda op: {"selection": None}),
        ("delta net", ops.DeltaNet, lambda op: {"alpha": op.beta}),
        ("residual streams", ops.Convolve, lambda op: {"dilation": 2}),
        ("residual streams", ops.GateStreams, lambda op: {"keys": op.queries}),
        ("Q4_K matrices", ops.Matmul, lambda op: {"scale": 1.05}),
        ("Q8_0 matrices", ops.Matmul, lambda op: {"scale": float("nan")}),
        ("IQ2_S experts", ops.MixExperts, lambda op: {"shared": None, "shared_gate": None}),
        ("F16 experts", ops.Activate, lambda op: {"function": ops.Activation.IDENTITY}),
    ],
)
def test_a_wrong_kernel_is_noticed(tmp_path, tamper, check, kind, change):
    tamper(lambda op: replace(op, **change(op)) if isinstance(op, kind) else op)
    assert answers(tmp_path, check)[0]["fault"]


def test_memory_that_loses_a_write_is_noticed(monkeypatch):
    class Aliasing(_native.Buffer):
        def write(self, offset, array):
            super().write(offset, np.zeros_like(array) if len(array) > 1 and not offset else array)

    info = replace(choose_device("cpu"), free_bytes=1 << 29)
    device = _native.open_cpu(1, "portable")
    assert min(trials.measure_memory(device, info)["figures"].values()) > 0
    monkeypatch.setattr(_native, "Buffer", Aliasing)
    assert "other bytes" in trials.measure_memory(device, info)["fault"]


def test_the_sycl_device_passes_its_first_use(tmp_path):
    options, steps = EngineOptions(device="sycl"), []
    file = open_model(FLASH_NEXT.with_name("llama3.gguf"))
    device, paths = prepare_device(options, file, tmp_path, lambda step, _: steps.append(step))
    assert device.warnings == choose_device("sycl").warnings
    assert set(vars(paths).values()) == {None}  # it is not timed, so the back end chooses
    assert "Compiling and checking GPU kernels: attention" in steps

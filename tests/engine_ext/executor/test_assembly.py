"""Loading: that it follows the plan, and that it leaves nothing behind."""

import gc
import threading
from dataclasses import replace

import psutil
import pytest

from engine_ext import _native
from engine_ext._native import Cancel
from engine_ext.config import EngineOptions, KVType
from engine_ext.errors import CancelledError, DeviceError
from engine_ext.graph.partition import Target, partition_graph
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.models import record
from engine_ext.placement import Tier, find_machine, plan_memory
from engine_ext.weights.model_file import open_model
from tests.support.described_models import family_model, flash_next
from tests.support.described_pcs import B60, B580, pc
from tests.support.placements import GPUS, PAIRS
from tests.support.real_models import real_model
from tests.support.tiny_models import FLASH_NEXT, TINY

MIB = 1 << 20


@pytest.fixture
def buffers(monkeypatch):
    """The bytes of every buffer that is alive, with no help from the garbage collector."""
    alive = {}

    class Counted(_native.Buffer):
        def __init__(self, device, nbytes, *more, **keywords):
            super().__init__(device, nbytes, *more, **keywords)
            alive[id(self)] = nbytes

        def __del__(self):
            alive.pop(id(self), None)

    monkeypatch.setattr(_native, "Buffer", Counted)
    gc.disable()
    yield alive
    gc.enable()


def forecast(plan):
    return sum(each.nbytes for each in plan.accounts if each.name != "Disk")


@pytest.mark.parametrize(
    ("name", "machine"),
    [
        *(("flash-next", each) for each in (pc(64, B580), pc(64, B60, B60), pc(64))),
        *((name, pc(64, B580)) for name in ("gemma4-e4b", "gemma4-26b-a4b", "gpt-oss-20b")),
        *((name, pc(64, B580, B580)) for name in ("nemotron-30b-a3b", "glm-4.7-flash")),
    ],
)
def test_the_forecast_at_full_size_is_what_is_laid_out(name, machine):
    model = flash_next() if name == "flash-next" else family_model(name)
    placement = plan_memory(model, EngineOptions(kv="f16"), machine)
    graph = record(model, placement.config)
    targets = [Target(p.layers, p.on_gpu, p.complete, p.resident_tokens) for p in placement.parts]
    for part, partition in zip(placement.parts, partition_graph(graph, targets), strict=True):
        layouts = partition.lasting_layout, *map(partition.pass_layout, ("prefill", "decode"))
        laid_out = sum(sum(each.bytes_by_use().values()) + each.slot_bytes for each in layouts)
        # Each card is allowed the buffers of the largest layer, which only one of them has.
        assert -MIB < part.fixed_bytes - laid_out < 0.03 * sum(part.bytes_by_use.values())


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("smollm2", {"device": "cpu"}),
        ("granite", {"device": "cpu", "ram_limit_mib": 500}),
        *(("granite", {"device": PAIRS[gpu], "vram_limit_mib": 300}) for gpu in GPUS),
    ],
)
def test_the_forecast_is_what_is_allocated(name, changes, buffers):
    path, options = real_model(name, "Q4_0"), EngineOptions(context=2048, **changes)
    plan = plan_memory(open_model(path), options, find_machine(options))
    with load_engine(path, options) as engine:
        assert sum(buffers.values()) == pytest.approx(forecast(plan), rel=0.03)
        for runner, part in zip(engine.executor.runners, plan.parts, strict=True):
            assert sum(runner.bytes_by_use().values()) <= part.budget


def test_there_is_no_second_copy_of_the_weights():
    path, process = real_model("granite", "Q4_0"), psutil.Process()
    before = process.memory_info().rss
    with load_engine(path, EngineOptions(device="cpu", context=64)):
        assert process.memory_info().rss - before < 1.1 * path.stat().st_size


@pytest.mark.parametrize("device", ["cpu", *(PAIRS[gpu] for gpu in GPUS)])
def test_twenty_switches_leak_nothing(device, buffers):
    options = EngineOptions(device=device, context=64, threads=2, miss_route="both")
    process, sizes, threads = psutil.Process(), [], threading.active_count()
    for turn in range(24):
        path = (FLASH_NEXT, TINY["granitemoe"], TINY["llama3"])[turn % 3]
        with load_engine(path, replace(options, expert_cache_mib=turn % 2)) as engine:
            all_logits(engine, list(range(12)), 10)
        assert (buffers, threading.active_count()) == ({}, threads)
        sizes.append(process.memory_info().rss)
    assert max(sizes[-6:]) - max(sizes[:12]) < 32 * MIB


@pytest.mark.parametrize("device", ["cpu", *GPUS])
def test_a_load_shows_progress_and_can_be_cancelled(device, buffers):
    options, cancel, shares = EngineOptions(device=device, expert_cache_mib=100), Cancel(), []

    def progress(share):
        shares.append(share)
        if share > 0.1:
            cancel.set()

    try:
        load_engine(real_model("granite", "Q4_0"), replace(options, context=64), progress, cancel)
    except CancelledError:
        shares.append("cancelled")
    assert shares.pop() == "cancelled"
    assert shares == sorted(shares)
    assert 0 < shares[0] <= shares[-2] <= 0.1 < shares[-1] < 1  # pinning a slab is one large step
    assert not buffers


def test_a_model_that_does_not_fit_is_refused():
    with pytest.raises(DeviceError, match=r"needs at least .* of RAM"):
        load_engine(FLASH_NEXT, EngineOptions(device="cpu", ram_limit_mib=1))


@pytest.mark.parametrize("gpu", GPUS)
def test_a_card_that_takes_no_layer_is_not_passed_over_in_silence(gpu):
    options = EngineOptions(device=gpu, context=64, vram_limit_mib=1, vram_reserve_mib=1)
    with load_engine(FLASH_NEXT, options) as engine:
        assert (engine.device.backend, engine.config.kv) == ("CPU", KVType.F16)
        assert "Not one layer fits" in engine.device.warnings[-1]
        assert engine.placement.parts[0].expert_bytes(Tier.RAM) > 0

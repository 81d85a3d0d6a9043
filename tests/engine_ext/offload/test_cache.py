"""The expert cache at work, on the tiny Flash-Next."""

import os
import shutil
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from engine_ext._native import Cancel
from engine_ext.config import EngineOptions
from engine_ext.devices import FastPaths
from engine_ext.errors import CancelledError, ModelFileError, OutOfMemoryError
from engine_ext.events import Home
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.offload import yielding
from engine_ext.offload.misses import RUNS_PER_CHOICE, Misses
from engine_ext.offload.routes import Costs
from engine_ext.offload.store import ExpertStore
from engine_ext.placement import Tier
from tests.support.placements import GPUS, loaded, on_cards, short_of_ram
from tests.support.tiny_models import FLASH_NEXT

TOKENS = list(range(100, 124))
MIB = 1 << 20


def options_for(device, **changes):
    return EngineOptions(device=device, kv="f32", context=128, spec=0, threads=2, **changes)


def the_cache(engine):
    (cache,) = engine.executor.experts.caches
    return cache


def hit_rate(engine, tokens):
    experts = engine.executor.experts
    before = experts.tally()
    all_logits(engine, tokens, 1)
    hits, picks = np.subtract(experts.tally(), before)
    return hits / picks


def assert_sound(store):
    """No slot has two experts, or is both free and taken, or has been lost."""
    directory = store.directory
    for tier in (Tier.VRAM, Tier.MIRROR, Tier.RAM):
        slots = [at for slab in store.slabs if slab.tier == tier for at in slab.addresses]
        free = [at for (each, _), ats in directory.free.items() if each == tier for at in ats]
        assert sorted([*directory.addresses[directory.tiers == tier].tolist(), *free]) == sorted(
            slots
        )


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("planner", [on_cards, short_of_ram])
def test_it_adapts_to_the_routing_and_remembers(gpu, planner, tmp_path, monkeypatch):
    options, habit = options_for(gpu, expert_cache_mib=1), [7] * 24
    monkeypatch.setattr("engine_ext.load.prepare_device", lambda *given: (given[-1], FastPaths()))
    with loaded(FLASH_NEXT, options, planner, records=tmp_path) as engine:
        cache = the_cache(engine)
        cache.adapts = False
        expected, cold = all_logits(engine, habit, 1), hit_rate(engine, habit)
        cache.adapts, patience = True, time.monotonic() + 120
        while hit_rate(engine, habit) < cold + 0.25:
            assert time.monotonic() < patience
        np.testing.assert_allclose(all_logits(engine, habit, 1), expected, atol=2e-4)
        cache.adaptation.stop()
        assert_sound(cache.store)
    with loaded(FLASH_NEXT, options, planner, records=tmp_path) as engine:
        engine.executor.experts.hold_still()
        assert hit_rate(engine, habit) > cold + 0.25


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("cache_mib", [None, 2])
@pytest.mark.parametrize("ram", [8 << 30, 0], ids=["ram", "no-ram"])
def test_it_gives_way_and_grows_back(gpu, cache_mib, ram, monkeypatch):
    monkeypatch.setattr(yielding, "available_ram", lambda: ram)
    options = options_for(gpu, expert_cache_mib=cache_mib, vram_reserve_mib=1)
    with loaded(FLASH_NEXT, options, on_cards) as engine:
        cache, expected, ours = (
            the_cache(engine),
            all_logits(engine, TOKENS),
            sum(engine.memory.values()),
        )
        before, others = engine.memory, 0
        cache.free_vram = lambda: max(1, MIB - others + ours - sum(engine.memory.values()))

        others = MIB * 3 // 2
        for _ in range(3):
            engine.on_idle()
        assert cache.free_vram() >= MIB / 4
        assert engine.placement.fit == ("ram" if ram or cache_mib else "disk")  # spare slots serve
        assert engine.placement.parts[0].bytes_by_use["experts"] == engine.memory["experts"]
        for chunk in (None, 4):
            np.testing.assert_allclose(all_logits(engine, TOKENS, chunk), expected, atol=2e-4)

        others = 0
        for _ in range(3 * yielding.CALM_LOOKS):
            engine.on_idle()
        assert engine.memory == before
        for chunk in (None, 4):
            np.testing.assert_allclose(all_logits(engine, TOKENS, chunk), expected, atol=2e-4)
        cache.adaptation.stop()
        assert_sound(cache.store)


@pytest.mark.parametrize("gpu", GPUS)
def test_an_unknown_reading_of_free_memory_changes_nothing(gpu):
    with loaded(FLASH_NEXT, options_for(gpu), on_cards) as engine:
        the_cache(engine).free_vram = lambda: 0
        engine.on_idle()
        assert engine.placement.fit == "vram"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody change an open model")
@pytest.mark.parametrize("device", ["cpu", *GPUS])
@pytest.mark.parametrize("chunk", [None, 1])
def test_a_file_that_shrinks_is_an_error_and_loses_no_slot(device, chunk, tmp_path):
    path = shutil.copy(FLASH_NEXT, tmp_path / "model.gguf")
    with loaded(path, options_for(device, expert_cache_mib=0), short_of_ram) as engine:
        embeddings = (
            engine.file.tensors["token_embd.weight"],
            engine.file.tensors["per_layer_token_embd.weight"],
        )
        experts = [each for name, each in engine.file.tensors.items() if "_exps" in name]
        cut = max(min(each.offset for each in experts), *(e.offset + e.nbytes for e in embeddings))
        os.truncate(path, cut)
        with pytest.raises(ModelFileError, match=r"has (become shorter|been changed)"):
            all_logits(engine, TOKENS, chunk)
        assert_sound(the_cache(engine).store)


@pytest.mark.parametrize("gpu", GPUS)
def test_a_prompt_that_is_cancelled_between_waves_spoils_nothing(gpu, monkeypatch):
    with load_engine(
        FLASH_NEXT, options_for(gpu, expert_cache_mib=1, miss_route="mirror")
    ) as engine:
        expected, cancel, start = all_logits(engine, TOKENS), Cancel(), ExpertStore.start
        calls = iter(range(99))

        def starting(store, copies):
            if next(calls) == 4:
                cancel.set()
            return start(store, copies)

        feeder = engine.feeder()
        with monkeypatch.context() as patch, pytest.raises(CancelledError):  # noqa: PT012
            patch.setattr(ExpertStore, "start", starting)
            list(feeder.feed(np.array(TOKENS), cancel))
        feeder.close()
        np.testing.assert_allclose(all_logits(engine, TOKENS, 4), expected, atol=2e-4)


@pytest.mark.parametrize("gpu", GPUS)
def test_the_route_follows_the_recent_misses(gpu, monkeypatch):
    monkeypatch.setattr(Misses, "_measure", lambda _: Costs(link=1e-3, cpu=1e-3))
    tokens = TOKENS[: RUNS_PER_CHOICE + 2]
    with load_engine(FLASH_NEXT, options_for(gpu)) as engine:
        expected = all_logits(engine, tokens)
    with load_engine(FLASH_NEXT, options_for(gpu, expert_cache_mib=1)) as engine:
        cache = the_cache(engine)
        all_logits(engine, tokens, 1)
        for hits, route in ((0.99, "mirror"), (0.3, "both"), (0.99, "mirror")):
            cache.recent_hits, cache.recent_picks = hits * 1e9, 1e9
            np.testing.assert_allclose(all_logits(engine, tokens, 1), expected, atol=2e-4)
            assert engine.executor.experts.routes == [route]


@pytest.mark.parametrize("gpu", GPUS)
def test_memory_that_cannot_be_pinned_is_ordinary(gpu, monkeypatch):
    allocate = ExpertStore._allocate

    def refusing(store, tier, *sizes):
        if tier == Tier.MIRROR:
            raise OutOfMemoryError("The GPU is out of memory.")
        return allocate(store, tier, *sizes)

    with load_engine(FLASH_NEXT, options_for(gpu)) as engine:
        expected = all_logits(engine, TOKENS)
    monkeypatch.setattr(ExpertStore, "_allocate", refusing)
    with load_engine(
        FLASH_NEXT, options_for(gpu, expert_cache_mib=1, miss_route="mirror")
    ) as engine:
        assert engine.placement.parts[0].expert_bytes(Tier.MIRROR) == 0
        np.testing.assert_allclose(all_logits(engine, TOKENS, 4), expected, atol=2e-4)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize(
    ("route", "planner", "wait"),
    [("mirror", on_cards, "link"), ("cpu", on_cards, "CPU"), ("auto", short_of_ram, "disk")],
)
def test_the_map_and_the_waits_are_reported(gpu, route, planner, wait):
    options = replace(options_for(gpu), expert_cache_mib=1, miss_route=route)
    with loaded(FLASH_NEXT, options, planner) as engine:
        stages = engine.executor.profiler.stages
        steps = list(engine.feeder().feed(np.array(TOKENS[:8]), chunk=1, timed=True))
        found = engine.executor.experts.map()
    assert sum(step.seconds[:, stages.index(f"wait for {wait}")].sum() for step in steps) > 0
    assert np.count_nonzero(found.homes == Home.VRAM) <= MIB // (96 << 10)
    assert (found.homes == Home.DISK).any() == (wait == "disk")
    np.testing.assert_allclose(found.heat.sum(axis=1), 3, rtol=1e-4)
    assert 0 < found.hit_rate < 1

"""The tiny Flash-Next's indexer picks 4 strides of 4 tokens, from the 20th token on."""

from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.graph.streaming import streams_of
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.placement import plan_memory
from tests.support.described_models import flash_next
from tests.support.described_pcs import B60, pc
from tests.support.placements import GPUS, PAIRS, loaded, on_cards
from tests.support.tiny_models import FLASH_NEXT, TINY, reply_ids

TOKENS = np.random.default_rng(0).integers(0, 100, 90)
SAMPLING = SamplingParams(temperature=0.5, seed=1, max_tokens=20)


def options_for(device, **more):
    return EngineOptions(device=device, context=127, **more)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize(
    ("path", "kv", "resident"),
    [(FLASH_NEXT, "int8", 4), (FLASH_NEXT, "f32", 24), (TINY["qwen4exp"], "f16", 100)],
    ids=["one slot", "some slots", "two layers"],
)
def test_streaming_gives_the_very_same_logits(gpu, path, kv, resident):
    whole = options_for(gpu, kv=kv, spec=0)
    with (
        load_engine(path, whole) as plain,
        load_engine(path, replace(whole, kv_resident=resident)) as engine,
    ):
        assert streams_of(engine.executor.runners[0].partition.nodes)
        for tokens, chunk in (TOKENS, 37), (TOKENS, 3), (TOKENS[::-1], 8), (TOKENS[:40], 1):
            np.testing.assert_array_equal(
                all_logits(engine, tokens, chunk), all_logits(plain, tokens, chunk)
            )


@pytest.mark.parametrize("gpu", GPUS)
def test_it_works_with_speculation_snapshots_a_split_and_few_experts_at_hand(gpu):
    """Each prompt's blocks are resident in the slots that the other's snapshot then needs."""
    prompts = [TOKENS.tolist(), TOKENS[::-1].tolist()] * 2
    plain = options_for(gpu, kv="f32", spec=0, snapshot_ram_mib=0)
    with load_engine(FLASH_NEXT, plain) as engine:
        expected = [reply_ids(engine, prompt, SAMPLING)[0] for prompt in prompts[:2]] * 2
    everything = options_for(PAIRS[gpu], kv="f32", spec=3, kv_resident=120, expert_cache_mib=1)
    with load_engine(FLASH_NEXT, everything) as engine:
        replies = [reply_ids(engine, prompt, SAMPLING) for prompt in prompts]
        assert [part.resident_tokens for part in engine.placement.parts] == [None, 120]
    assert [tokens for tokens, _ in replies] == expected
    assert [finished.reused_tokens for _, finished in replies] == [0, 0, 89, 89]
    assert all(finished.drafted for _, finished in replies)


@pytest.mark.parametrize("gpu", GPUS)
def test_the_plan_foresees_what_streaming_allocates(gpu):
    options = EngineOptions(device=gpu, context=65536, kv_resident=4096, spec=0)
    with loaded(TINY["qwen4exp"], options, on_cards) as engine:
        assert engine.executor.graph.config.kv.name == "INT8"
        (part,), (runner,) = engine.placement.parts, engine.executor.runners
        pinned = sum(s.nbytes for s in runner.arena.layout.slabs if s.use == "streamed cache")
        assert engine.memory["cache"] == pytest.approx(part.cache, rel=0.03)
        assert pinned == pytest.approx(part.host_cache, rel=0.001)


def test_a_long_cache_is_streamed_where_its_vram_would_go_to_experts():
    def part(card, **options):
        return plan_memory(flash_next(), EngineOptions(**options), pc(64, card)).parts[0]

    streamed, whole = part(B60, context=262144), part(B60, context=262144, kv_resident=0)
    assert (streamed.resident_tokens, whole.resident_tokens) == (32768, None)
    gained = streamed.bytes_by_use["experts"] - whole.bytes_by_use["experts"]
    assert gained == pytest.approx(whole.cache - streamed.cache, rel=0.01)
    assert gained > 2 << 30
    assert part(B60, context=32768).resident_tokens is None

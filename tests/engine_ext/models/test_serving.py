"""The newer families under all that the engine does around a model, in Q8_0."""

from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from tests.engine_ext.test_batching import assert_same_bits
from tests.support.placements import GPUS, PAIRS
from tests.support.tiny_models import TINY, quantised, reply_ids

ROUTED = ["gemma4-moe", "gpt-oss", "nemotron_h_moe", "deepseek2", "lfm2moe", "granitehybrid"]
NAMES = [*ROUTED, "gemma4-small", "gemma3", "qwen3vl", "qwen3next", "mistral3", "muse-glimmer"]
SMALL = EngineOptions(device="cpu", context=256, block_size=16, prefill_chunk=24, threads=2)
GREEDY = SamplingParams(temperature=0, max_tokens=10)
TOKENS = np.random.default_rng(0).integers(1, 95, 120).tolist()


@pytest.mark.parametrize("device", ["cpu", *GPUS])
@pytest.mark.parametrize("name", NAMES)
def test_logits_are_the_same_in_company(name, device, tmp_path):
    path = quantised(TINY[name], tmp_path / "q.gguf")
    with load_engine(path, replace(SMALL, device=device, kv="int8")) as engine:
        assert_same_bits(engine)


@pytest.mark.parametrize("name", NAMES)
def test_a_cached_prefix_and_drafts_leave_the_reply_as_it_was(name):
    options = replace(SMALL, kv="f32")
    with load_engine(TINY[name], replace(options, spec=3)) as engine:
        first, _ = reply_ids(engine, TOKENS[:90], GREEDY)
        prompt = TOKENS[:90] + first + TOKENS[90:]
        reply, end = reply_ids(engine, prompt, GREEDY)
    assert end.reused_tokens >= 80
    with load_engine(TINY[name], replace(options, spec=0)) as engine:
        assert reply == reply_ids(engine, prompt, GREEDY)[0]


def assert_matches_transformers(engine, name):
    reference = dict(np.load(TINY[name].with_suffix(".npz")))
    for chunk in 29, 4:
        logits = all_logits(engine, reference["tokens"][:40].tolist(), chunk)
        np.testing.assert_allclose(logits, reference["logits"][:40], atol=2e-4)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("route", ["mirror", "cpu"])
@pytest.mark.parametrize("name", ROUTED)
def test_with_no_expert_on_the_card(name, route, gpu):
    options = replace(SMALL, device=gpu, kv="f32", spec=0, expert_cache_mib=0, miss_route=route)
    with load_engine(TINY[name], options) as engine:
        assert_matches_transformers(engine, name)
        hits, picks = engine.executor.experts.tally()
        assert hits == 0 < picks


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("name", ["gemma4-small", "qwen3vl", "nemotron_h_moe", "deepseek2"])
def test_split(name, gpu):
    with load_engine(TINY[name], replace(SMALL, device=PAIRS[gpu], kv="f32", spec=0)) as engine:
        assert len(engine.placement.parts) == 2
        assert_matches_transformers(engine, name)

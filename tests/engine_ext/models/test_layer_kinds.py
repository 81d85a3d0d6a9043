"""What the executor does about shared KV, whole images and layers that differ from each other."""

import re
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.errors import EngineError
from engine_ext.events import ExpertMap, Logprob, PromptLogprobs, StepTimings
from engine_ext.load import load_engine
from engine_ext.logits import all_logits, draft_logits
from engine_ext.request import PromptImage, Request
from engine_ext.weights.model_file import open_model
from tests.support.gguf_files import f32_tensor, f32_values
from tests.support.placements import GPUS, PAIRS, loaded, short_of_ram, short_of_vram
from tests.support.tiny_models import TINY, replies_together, reply_ids, rewritten

CPU = EngineOptions(device="cpu", kv="f32", context=256, block_size=16, prefill_chunk=24, spec=0)
ASSISTANT = str(TINY["gemma4"].with_suffix("") / "assistant.gguf")
GREEDY = SamplingParams(temperature=0, max_tokens=12)
TOKENS = np.random.default_rng(0).integers(1, 95, 100).tolist()


def log_softmax(logits):
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def events_of(engine, kind, prompt, **more):
    events = engine.generate(Request(prompt, GREEDY, logprobs=0, **more))
    return [each for each in events if isinstance(each, kind)]


def image_for(engine, start, tokens):
    vectors = np.random.default_rng(0).normal(size=(tokens, engine.executor.graph.hidden.width))
    return PromptImage(start, vectors.astype(np.float32))


@pytest.mark.parametrize("name", ["gemma3", "gemma4"])
@pytest.mark.parametrize("start", [10, 38], ids=["over a chunk's end", "into the last tokens"])
def test_a_prompts_chunks_keep_an_image_whole(name, start):
    with load_engine(TINY[name], replace(CPU, prefill_chunk=64)) as engine:
        images = (image_for(engine, start, 20),)
        expected = log_softmax(all_logits(engine, TOKENS[:60], images=images)[-1])
    with load_engine(TINY[name], CPU) as engine:
        first, *_ = events_of(engine, Logprob, TOKENS[:60], images=images)
    assert first.logprob == pytest.approx(expected.max(), abs=1e-4)


def test_an_image_may_end_a_prompt_but_not_outgrow_a_chunk():
    with load_engine(TINY["gemma3"], CPU) as engine:
        reply, _ = reply_ids(engine, TOKENS[:30], GREEDY, images=(image_for(engine, 10, 20),))
        assert len(reply) == GREEDY.max_tokens
        with pytest.raises(EngineError, match="raise the prompt chunk"):
            engine.add(Request(TOKENS, images=(image_for(engine, 10, 25),)))


def test_a_chunk_skips_the_layers_that_share_kv_unless_it_is_scored():
    with load_engine(TINY["gemma4-small"], CPU) as engine:
        storing = engine.executor.storing_layers
        assert storing < engine.layers
        events = events_of(engine, StepTimings | Logprob, TOKENS)
        chunk = next(each for each in events if isinstance(each, StepTimings))
        first = next(each for each in events if isinstance(each, Logprob))
        (scored,) = events_of(engine, PromptLogprobs, TOKENS, prompt_logprobs=True)
        expected = log_softmax(all_logits(engine, TOKENS))

    assert np.flatnonzero(chunk.seconds[:-1].any(axis=1)).tolist() == list(range(storing))
    assert first.logprob == pytest.approx(expected[-1].max(), abs=1e-4)
    found = [each.logprob for each in scored.rest]
    np.testing.assert_allclose(found, expected[range(99), TOKENS[1:]], atol=1e-4)


def test_an_assistants_drafts_leave_replies_as_they_were():
    def talk(engine):
        asked = [Request(TOKENS[first:], GREEDY) for first in (0, 30, 95)]
        replies = [tokens for tokens, _ in replies_together(engine, asked)]
        later, end = reply_ids(engine, TOKENS + replies[0] + TOKENS[:20], GREEDY)
        assert end.reused_tokens >= len(TOKENS)
        return [*replies, later], end.drafted

    with load_engine(TINY["gemma4"], replace(CPU, mtp=ASSISTANT, spec=3, spec_min_p=0)) as engine:
        replies, drafted = talk(engine)
    with load_engine(TINY["gemma4"], CPU) as engine:
        assert talk(engine) == (replies, 0)
    assert drafted > 0


@pytest.mark.parametrize("name", ["nemotron_h_moe", "deepseek2"])
def test_the_monitor_gets_every_layers_time_and_the_layers_that_have_experts(name):
    with load_engine(TINY[name], CPU) as engine:
        events = events_of(engine, StepTimings | ExpertMap, TOKENS)
        routed = [
            n for n in range(engine.layers) if f"blk.{n}.ffn_up_exps.weight" in engine.file.tensors
        ]
        assert 0 < len(routed) < engine.layers
    maps = [each for each in events if isinstance(each, ExpertMap)]
    assert {(each.layers, len(each.homes)) for each in maps} == {(tuple(routed), len(routed))}
    assert all(each.seconds.any(axis=1).all() for each in events if isinstance(each, StepTimings))


def assert_as_on_the_cpu(engine, lengths=(40, 1, 5, 36, 3)):
    with load_engine(engine.file.path, CPU) as plain:
        expected = all_logits(plain, TOKENS[: sum(lengths)])
    with closing(engine.feeder()) as feeder:
        runs = np.split(np.array(TOKENS), np.cumsum(lengths))[:-1]
        logits = [feeder.logits(step) for run in runs for step in feeder.feed(run)]
    np.testing.assert_allclose(np.concatenate(logits), expected, atol=2e-4)


@pytest.mark.parametrize("name", ["gpt-oss", "gemma4-moe", "nemotron_h_moe"])
def test_experts_from_the_file(name, tmp_path):
    """The fixtures have too few experts for any to be left there, so they are given more."""
    file, rng = open_model(TINY[name]), np.random.default_rng(0)
    tensors = [
        f32_tensor(key, values * rng.uniform(0.5, 1.5, values.shape))
        for key, info in file.tensors.items()
        if re.search(r"_exps|exp_probs|gate_inp\.(weight|bias)", key)
        for values in [f32_values(info).repeat(16, axis=0)]
    ]
    count = f"{file.architecture}.expert_count"
    path = rewritten(file.path, tmp_path / "more.gguf", {count: 16 * file.metadata[count]}, tensors)
    with loaded(path, CPU, short_of_ram) as engine:
        assert engine.placement.fit == "disk"
        assert_as_on_the_cpu(engine)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("name", ["gemma4", "gemma4-small", "nemotron_h", "lfm2"])
def test_the_processors_layers_streamed_through_the_gpu(name, gpu):
    with loaded(TINY[name], replace(CPU, device=gpu, prefill_chunk=40), short_of_vram) as engine:
        assert engine.executor.streamed
        assert_as_on_the_cpu(engine)


@pytest.mark.parametrize("gpu", GPUS)
def test_a_cut_between_layers_that_share_kv(gpu):
    with load_engine(TINY["gemma4-small"], CPU) as engine:
        cut = str(engine.executor.storing_layers)
    options = replace(CPU, device=PAIRS[gpu], layer_split=cut)
    with load_engine(TINY["gemma4-small"], options) as engine:
        assert_as_on_the_cpu(engine)


@pytest.mark.parametrize("gpu", GPUS)
def test_an_assistant_reads_the_kv_of_layers_on_another_card(gpu):
    options = replace(CPU, mtp=ASSISTANT, spec=None)
    with load_engine(TINY["gemma4"], options) as engine:
        expected, cut = draft_logits(engine, TOKENS[:30]), str(engine.layers - 1)
    with load_engine(
        TINY["gemma4"], replace(options, device=PAIRS[gpu], layer_split=cut)
    ) as engine:
        np.testing.assert_allclose(draft_logits(engine, TOKENS[:30]), expected, atol=2e-4)

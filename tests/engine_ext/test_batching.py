"""A sequence gets the same bits alone as in company, on quantised weights, whatever is on."""

from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.errors import NotANumberError
from engine_ext.events import Failed, Finished, PromptProgress, Sampled
from engine_ext.executor.feeder import decode_together
from engine_ext.load import load_engine
from engine_ext.request import Priority, PromptImage, Request
from engine_ext.scheduler import scheduler
from tests.support.placements import GPUS, PAIRS, loaded, on_cards, short_of_ram
from tests.support.tiny_models import FLASH_NEXT, TINY, quantised, replies_together

SMALL = {"context": 256, "block_size": 16, "prefill_chunk": 24, "threads": 2}
SAMPLING = SamplingParams(temperature=1, seed=1, max_tokens=14)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantised")
    head = FLASH_NEXT.with_name("mtp-tiny.gguf")
    sources = {"flash-next": FLASH_NEXT, "mtp-tiny": head}
    sources |= {name: TINY[name] for name in ("llama3", "granitemoe", "qwen3", "qwen35moe")}
    return {name: quantised(path, folder / f"{name}.gguf") for name, path in sources.items()}


def prompt(seed, length):
    return np.random.default_rng(seed).integers(1, 60, length).tolist()


def requests(*lengths, **changes):
    sampling = replace(SAMPLING, **changes)
    return [Request(prompt(seed, length), sampling) for seed, length in enumerate(lengths)]


def texts(engine, asked):
    return [tokens for tokens, _ in replies_together(engine, asked)]


def one_by_one(path, options, asked):
    with load_engine(path, replace(options, spec=0)) as engine:
        return [texts(engine, [each])[0] for each in asked]


def assert_same_bits(engine):
    """Eleven tokens a step, which make two runs."""
    depths, widths = (37, 1, 20, 9, 50), (1, 3, 1, 4, 2)
    with ExitStack() as stack:
        alone, together = (
            [stack.enter_context(closing(engine.feeder())) for _ in depths] for _ in range(2)
        )
        for feeders in alone, together:
            for seed, (feeder, depth) in enumerate(zip(feeders, depths, strict=True)):
                list(feeder.feed(np.array(prompt(seed, depth))))
        for step in range(3):
            tokens = [np.array(prompt(step, width)) for width in widths]
            _, logits = decode_together(dict(zip(together, tokens, strict=True)))
            for feeder, own, found in zip(alone, tokens, logits, strict=True):
                (expected,) = decode_together({feeder: own})[1]
                np.testing.assert_array_equal(found.values, expected.values)


@pytest.mark.parametrize("name", ["llama3", "granitemoe", "qwen35moe", "flash-next"])
def test_logits_are_the_same_in_company(backend, models, name):
    with load_engine(models[name], replace(backend, kv="int8", **SMALL)) as engine:
        assert_same_bits(engine)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize(
    "changes",
    [
        {"expert_cache_mib": 0, "miss_route": "mirror"},
        {"expert_cache_mib": 0, "miss_route": "both"},
        {"kv_resident": 8, "context": 1024},
        {"layer_split": "2"},
    ],
    ids=["mirror", "both", "streamed", "split"],
)
def test_logits_are_the_same_in_company_wherever_the_model_lies(gpu, models, changes):
    device = PAIRS[gpu] if "layer_split" in changes else gpu
    options = EngineOptions(device=device, **SMALL | {"context": 1024} | changes)
    with loaded(models["flash-next"], options, on_cards) as engine:
        engine.executor.experts.hold_still()
        assert_same_bits(engine)


@pytest.mark.parametrize("name", ["qwen3", "flash-next"])
@pytest.mark.parametrize("spec", [0, None, 3])
def test_replies_are_the_same_in_company(backend, models, name, spec, monkeypatch):
    monkeypatch.setattr(scheduler, "PREFILL_SECONDS", 0)  # a layer for each step
    options, asked = replace(backend, spec=spec, **SMALL), requests(3, 70, 30, 9, 45)
    with load_engine(models[name], options) as engine:
        assert texts(engine, asked) == one_by_one(models[name], options, asked)


@pytest.mark.parametrize("gpu", GPUS)
def test_replies_are_the_same_with_everything_on(gpu, models, monkeypatch):
    monkeypatch.setattr(scheduler, "PREFILL_SECONDS", 0)
    vectors = np.random.default_rng(0).normal(size=(12, 128)).astype(np.float32)
    asked = requests(5, 60, 40)
    asked[1] = replace(asked[1], images=(PromptImage(20, vectors, (3, 4)),))
    plain = EngineOptions(device=gpu, **SMALL)
    everything = replace(
        plain, device=PAIRS[gpu], spec=2, kv_resident=16, expert_cache_mib=0, miss_route="mirror"
    )
    with loaded(models["flash-next"], everything, on_cards) as engine:
        assert texts(engine, asked) == one_by_one(models["flash-next"], plain, asked)


def test_replies_are_the_same_with_experts_read_from_the_file(monkeypatch):
    monkeypatch.setattr(scheduler, "PREFILL_SECONDS", 0)
    options, asked = EngineOptions(device="cpu", spec=0, **SMALL), requests(5, 60, 40)
    with loaded(FLASH_NEXT, options, short_of_ram) as engine:
        assert texts(engine, asked) == one_by_one(FLASH_NEXT, options, asked)


@pytest.mark.parametrize("name", ["qwen3", "flash-next"])
@pytest.mark.parametrize("ram_mib", [0, 64], ids=["recomputed", "swapped"])
def test_a_sequence_that_is_set_aside_resumes_with_the_same_text(backend, models, name, ram_mib):
    changes = {"context": 128, "max_spare_blocks": 0, "snapshot_ram_mib": ram_mib, "spec": 2}
    options, asked = replace(backend, **SMALL | changes), requests(30, 28, 11, max_tokens=50)
    with load_engine(models[name], options) as engine:
        ids = [engine.add(each) for each in asked]
        replies = [engine.scheduler.replies[id] for id in ids]
        while engine.is_busy:
            engine.step()
        assert sum(each.preemptions for each in replies) > 0
        assert engine.stats.blocks_used == 0
    written = [each.seq.tokens[each.seq.num_prompt_tokens :].tolist() for each in replies]
    assert written == one_by_one(models[name], options, asked)


@pytest.mark.parametrize("name", ["qwen3", "flash-next"])
@pytest.mark.parametrize("head_start", [0, 3, 200], ids=["at once", "reading", "writing"])
def test_a_request_reads_only_what_it_does_not_share_with_a_running_one(models, name, head_start):
    system, end = prompt(0, 2000), frozenset({0})
    sampling = replace(SAMPLING, temperature=0, max_tokens=400, frequency_penalty=-2)
    first, second = (Request([*system, 0, *prompt(n, 40)], sampling, end_ids=end) for n in (1, 2))
    with load_engine(models[name], EngineOptions(device="cpu", context=4096, spec=0)) as engine:
        running = engine.add(first)
        for _ in range(head_start):
            engine.step()
        newcomer = engine.add(second)
        while not (progress := [event for id, event in engine.step() if id == newcomer]):
            pass
        assert running in engine.scheduler.replies
        assert progress[0].done >= 2000
        assert engine.stats.cached_tokens == progress[0].done
        assert engine.stats.blocks_used <= 9 + 2


def test_the_others_get_tokens_while_a_chunk_is_read(models, monkeypatch):
    monkeypatch.setattr(scheduler, "PREFILL_SECONDS", 0)
    short, long = requests(4, 200, max_tokens=50)
    with load_engine(
        models["flash-next"], EngineOptions(device="cpu", context=512, spec=0)
    ) as engine:
        engine.add(short)
        engine.step()
        engine.add(long)
        events = [event for _ in range(engine.layers) for _, event in engine.step()]
    assert sum(isinstance(each, Sampled) for each in events) == engine.layers
    assert [each.done for each in events if isinstance(each, PromptProgress)] == [0, 192]


def test_the_windows_chat_sets_a_client_aside_when_only_one_may_run(models):
    client, chat = requests(20, 20)
    with load_engine(models["qwen3"], EngineOptions(device="cpu", parallel=1)) as engine:
        first = engine.add(client)
        engine.step()
        second, ends = engine.add(replace(chat, priority=Priority.HIGH)), []
        while engine.is_busy:
            ends += [id for id, event in engine.step() if isinstance(event, Finished)]
    assert ends == [second, first]


class Faulty:
    def __init__(self, error):
        self.error = error

    def restrict(self, logits):
        if self.error:
            raise self.error
        logits[:] = np.nan

    def accept(self, token):
        pass


@pytest.mark.parametrize(("error", "kind"), [(None, NotANumberError), (KeyError(), KeyError)])
def test_a_nan_or_a_bad_constraint_fails_one_request_alone(models, error, kind):
    options, (good, bad) = EngineOptions(device="cpu", **SMALL), requests(5, 30)
    with load_engine(models["flash-next"], options) as engine:
        ids, events = [engine.add(good), engine.add(replace(bad, constraint=Faulty(error)))], []
        while engine.is_busy:
            events += engine.step()
    tokens = [each.token for id, each in events if isinstance(each, Sampled)]
    assert [tokens] == one_by_one(models["flash-next"], options, [good])
    assert [(id, type(e.error)) for id, e in events if isinstance(e, Failed)] == [(ids[1], kind)]


def test_a_bug_fails_the_running_requests_and_the_next_ones_work(models, monkeypatch):
    options, asked = EngineOptions(device="cpu", **SMALL), requests(5, 30)
    with load_engine(models["flash-next"], options) as engine:
        ids = [engine.add(each) for each in asked]
        engine.step()
        with monkeypatch.context() as patch:
            patch.setattr(engine.executor.head, "run", None)
            failed = [id for id, event in engine.step() if isinstance(event, Failed)]
        assert (failed, engine.is_busy) == (ids, False)
        assert texts(engine, asked) == one_by_one(models["flash-next"], options, asked)


@pytest.mark.parametrize("gpu", GPUS)
def test_further_slots_are_borrowed_from_the_expert_cache_and_given_back(gpu):
    options, asked = EngineOptions(device=gpu, spec=0, **SMALL), requests(5, 6, 7)
    with loaded(FLASH_NEXT, options, on_cards) as engine:
        engine.executor.runners[0]._spare_bytes = 0
        before = engine.memory
        for each in asked:
            engine.add(each)
        engine.step()
        assert engine.stats.running == 3
        assert engine.memory["experts"] < before["experts"]
        assert sum(engine.memory.values()) <= sum(before.values())
        while engine.is_busy:
            engine.step()
        engine.on_idle()
        assert engine.memory == before

from dataclasses import replace

import numpy as np
import pytest

from engine_ext import load
from engine_ext._native import Cancel
from engine_ext.config import EngineOptions, KVType, SamplingParams
from engine_ext.devices import FastPaths, choose_device
from engine_ext.errors import CancelledError, EngineError
from engine_ext.events import PromptProgress, ReplyText, Sampled, StepTimings
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.request import Request
from engine_ext.text.output_parser import OutputParser
from engine_ext.text.prompting import Prompter
from engine_ext.text.reply_request import ReplyRequest
from tests.support.described_pcs import B580
from tests.support.gguf_files import f32_tensor
from tests.support.real_models import real_model
from tests.support.tiny_models import TINY, reply_ids, rewritten

CPU = EngineOptions(device="cpu", context=128, snapshot_ram_mib=0)
GREEDY = SamplingParams(temperature=0, max_tokens=24)
QUESTION = {"role": "user", "content": "In one short sentence: what is the capital of France?"}


@pytest.fixture
def engine():
    with load_engine(real_model("smollm2"), CPU) as engine:
        yield engine


def reply(engine, messages=(QUESTION,), sampling=GREEDY):
    asked = ReplyRequest(messages)
    prepared = Prompter(engine).prepare(asked)
    parser = OutputParser(asked, prepared, engine.tokenizer, sampling.stop)
    request = Request(prepared.prompt.tokens, sampling, end_ids=prepared.end_ids, parser=parser)
    *events, finished = engine.generate(request)
    return "".join(each.answer for each in events if isinstance(each, ReplyText)), finished, events


@pytest.mark.parametrize(("name", "quant"), [("smollm2", "Q8_0"), ("granite", "Q4_0")])
def test_a_real_model_knows_a_fact(backend, name, quant):
    with load_engine(real_model(name, quant), replace(backend, context=128)) as engine:
        prompt = engine.tokenizer.encode("Rome is in Italy. Berlin is in Germany. Paris is in")
        tokens, _ = reply_ids(engine, prompt, replace(GREEDY, max_tokens=3))
        assert engine.tokenizer.decode(tokens).startswith(" France")


def test_a_reply_reports_its_progress_timings_and_counts(engine):
    text, finished, events = reply(engine)

    assert text == "The capital of France is Paris."
    assert (finished.reason, finished.reused_tokens, finished.reply_tokens) == ("stop", 0, 7)
    assert min(finished.prefill_tps, finished.decode_tps, finished.first_token_seconds) > 0
    progress = [(each.done, each.total) for each in events if isinstance(each, PromptProgress)]
    total = finished.prompt_tokens
    assert progress == [(0, total), (total - 8, total), (total, total)]
    timings = [each for each in events if isinstance(each, StepTimings)]
    assert [each.phase for each in timings[:2]] == ["prefill", "decode"]
    assert timings[1].seconds.shape == (31, len(timings[1].stages))


def test_the_next_turn_reads_only_what_is_new_and_answers_the_same(engine):
    text, first, _ = reply(engine)
    turns = [QUESTION, {"role": "assistant", "content": text}]
    turns.append({"role": "user", "content": "And what is the capital of Italy?"})

    follow_up, second, _ = reply(engine, turns)

    assert second.reused_tokens == first.prompt_tokens + first.reply_tokens
    assert "Rome" in follow_up
    with load_engine(real_model("smollm2"), CPU) as fresh:
        assert follow_up == reply(fresh, turns)[0]


@pytest.mark.parametrize(
    ("change", "text", "reason"),
    [
        ({"max_tokens": 2}, "The capital", "length"),
        ({"stop": ("nce is",)}, "The capital of Fra", "stop"),
        ({"stop": ("capital city",), "max_tokens": 2}, "The capital", "length"),
        ({"stop": (". And",)}, "The capital of France is Paris.", "stop"),
    ],
)
def test_what_ends_a_reply(engine, change, text, reason):
    got, finished, _ = reply(engine, sampling=replace(GREEDY, **change))
    assert (got, finished.reason) == (text, reason)


def test_a_reply_that_fills_the_context_says_so(engine):
    _, finished = reply_ids(engine, engine.tokenizer.encode(" and" * 125), GREEDY)
    assert (finished.reason, finished.reply_tokens) == ("context", 4)


def test_a_seed_gives_the_same_reply_again(engine):
    def story(seed):
        asked = [{"role": "user", "content": "Tell a story."}]
        return reply(engine, asked, SamplingParams(temperature=1.5, seed=seed, max_tokens=12))[0]

    assert story(2) != story(1) == story(1)


@pytest.mark.parametrize(("after", "reply_tokens"), [(PromptProgress, 0), (Sampled, 1)])
def test_cancelling_ends_with_finished_and_the_next_reply_is_whole(engine, after, reply_tokens):
    cancel = Cancel()
    for event in engine.generate(
        Request(engine.template.encode([QUESTION]).tokens, GREEDY), cancel
    ):
        if isinstance(event, after):
            cancel.set()
    assert (event.reason, event.reply_tokens) == ("cancelled", reply_tokens)
    assert reply(engine)[0] == "The capital of France is Paris."


def test_nan_is_an_error_and_never_text(backend, tmp_path):
    poisoned = f32_tensor("blk.3.ffn_norm.weight", np.where(np.arange(576) == 9, np.nan, 1))
    path = rewritten(real_model("smollm2", "Q4_0"), tmp_path / "nan.gguf", tensors=[poisoned])
    with load_engine(path, replace(backend, context=16)) as engine:
        *events, failed = engine.generate(Request([1, 2], GREEDY))
        assert "NaN" in failed.message
        assert not any(isinstance(each, Sampled) for each in events)
        with pytest.raises(EngineError, match="NaN"):
            all_logits(engine, [1, 2])


def test_a_fall_back_to_the_cpu_takes_the_cpus_cache_precision(monkeypatch):
    monkeypatch.setattr(load, "needed_devices", lambda *_: (B580,))
    monkeypatch.setattr(load, "prepare_device", lambda *_: (choose_device("cpu"), FastPaths()))
    with load_engine(TINY["qwen3"], EngineOptions()) as engine:
        assert engine.config.kv is KVType.F16


def test_only_the_requests_own_end_ids_end_a_reply(engine):
    prompt = engine.template.encode([QUESTION]).tokens
    (*_, stop), _ = reply_ids(engine, prompt, GREEDY, end_ids=engine.template.end_ids)
    through, finished = reply_ids(engine, prompt, replace(GREEDY, max_tokens=9), end_ids={-1})
    assert (through[6], finished.reason) == (stop, "length")
    assert through[7] in engine.template.end_ids


def test_loading_reports_progress_and_can_be_cancelled():
    shares, cancel = [], Cancel()
    load_engine(real_model("smollm2"), CPU, shares.append).close()
    assert len(shares) > 5
    assert shares == sorted(shares)
    assert shares[-1] == 1

    with pytest.raises(CancelledError):
        load_engine(real_model("smollm2"), CPU, lambda _: cancel.set(), cancel)


def test_the_files_own_sampling_is_recommended_where_it_is_sound(tmp_path):
    own = {"temp": 0.6, "top_k": 20, "top_p": 7.0}
    keys = {f"general.sampling.{key}": value for key, value in own.items()}
    with load_engine(rewritten(TINY["qwen3"], tmp_path / "model.gguf", keys), CPU) as engine:
        assert engine.recommended_sampling == SamplingParams(temperature=0.6, top_k=20)

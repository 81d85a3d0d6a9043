"""Log-probabilities, the logit bias, DRY and the reasoning budget."""

from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.dry import MAX_MATCH, penalise_repeats
from engine_ext.errors import EngineError
from engine_ext.events import Logprob, PromptLogprobs
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.request import Request
from engine_ext.sampler import Sampler
from engine_ext.text.budget import ReasoningBudget
from engine_ext.text.reasoning import THINK
from engine_ext.text.tools.offer import JsonFormat
from tests.support.constraints import BYTE_LEVEL, TOOL_FORMATS, allows, constraints_for
from tests.support.tiny_models import FLASH_NEXT, TINY, reply_ids

SMALL = EngineOptions(device="cpu", context=256, block_size=16, prefill_chunk=24, threads=1)
GREEDY = SamplingParams(temperature=0, max_tokens=12)
PROMPT = np.random.default_rng(0).integers(1, 60, 61).tolist()


@pytest.fixture(scope="module", params=[TINY["llama3"], FLASH_NEXT], ids=["dense", "drafting"])
def engine(request):
    with load_engine(request.param, SMALL) as engine:
        yield engine


def log_softmax(logits):
    return logits - np.log(np.exp(logits.astype(np.float64)).sum(-1, keepdims=True))


def test_logprobs_are_the_models_own_in_company_and_despite_a_cached_prefix(engine):
    reply_ids(engine, PROMPT, GREEDY)
    sampling = replace(GREEDY, temperature=1.5, seed=1, repeat_penalty=1.5)
    lengths = (61, 5, 1)
    asked = [Request(PROMPT[:n], sampling, logprobs=3, prompt_logprobs=True) for n in lengths]
    engine.add(Request(PROMPT[::-1], GREEDY))
    found = {engine.add(each): [] for each in asked}
    while engine.is_busy:
        for id, event in engine.step():
            if isinstance(event, PromptLogprobs | Logprob):
                found[id] += event.rest if isinstance(event, PromptLogprobs) else [event]
    for length, entries in zip(lengths, found.values(), strict=True):
        tokens = [PROMPT[0], *(each.token for each in entries)]
        assert (tokens[:length], len(tokens)) == (PROMPT[:length], length + 12)
        for entry, row in zip(entries, log_softmax(all_logits(engine, tokens[:-1])), strict=True):
            assert entry.logprob == pytest.approx(row[entry.token], abs=0.02)
            assert [x.logprob for x in entry.top] == pytest.approx(np.sort(row)[:-4:-1], abs=0.02)


def test_a_bias_bans_a_token_or_demands_it(engine):
    usual, _ = reply_ids(engine, PROMPT, GREEDY)
    assert usual[0] not in reply_ids(engine, PROMPT, GREEDY, logit_bias={usual[0]: -100})[0]
    assert reply_ids(engine, PROMPT, GREEDY, logit_bias={7: 100})[0] == [7] * 12
    with pytest.raises(EngineError, match="logit_bias"):
        engine.add(Request(PROMPT, logit_bias={engine.vocabulary: 1}))


def test_a_ban_for_good_needs_only_the_best_logits(engine):
    banned = reply_ids(engine, PROMPT, GREEDY)[0][:4]
    soft, hard = (dict.fromkeys(banned, each) for each in (-1e9, -np.inf))
    assert Sampler(Request(PROMPT, GREEDY, logit_bias=hard)).candidates(0) == 1 + len(hard)
    expected, _ = reply_ids(engine, PROMPT, GREEDY, logit_bias=soft)
    assert reply_ids(engine, PROMPT, GREEDY, logit_bias=hard)[0] == expected


def test_a_prefill_alone_warms_the_cache(engine):
    prompt = [9, *PROMPT]
    tokens, end = reply_ids(engine, prompt, GREEDY, prefill_only=True)
    assert (tokens, end.reason, end.reused_tokens) == ([], "length", 0)
    assert reply_ids(engine, [*prompt, 1, 2], GREEDY)[1].reused_tokens == len(prompt)


def test_dry_ends_a_loop(engine):
    looping = {"logit_bias": {7: 100}}
    assert set(reply_ids(engine, PROMPT, replace(GREEDY, dry_multiplier=50), **looping)[0]) != {7}


def test_dry_is_its_plain_definition():
    random, params = np.random.default_rng(0), SamplingParams(dry_multiplier=0.8)
    for _ in range(200):
        history = random.choice(4, random.integers(1, 70), p=[0.03, 0.75, 0.17, 0.05])
        expected, logits = np.zeros(4), np.zeros(4, np.float32)
        for at, token in enumerate(history):
            length = 0
            while length < min(at, MAX_MATCH) and 0 != history[at - 1 - length] == history[~length]:
                length += 1
            if token and length >= 2:
                expected[token] = min(expected[token], -min(0.8 * 1.75 ** (length - 2), 1e9))
        penalise_repeats(logits, history, params, lambda token: token == 0)
        np.testing.assert_allclose(logits, expected, rtol=1e-6)


def written(wish, budget, *, opened=True, constraint=None):
    """By a model that wants to write `wish`, and takes it up again after a forced token."""
    wanted, tokens = BYTE_LEVEL.encode(wish), []
    limit = ReasoningBudget(budget, BYTE_LEVEL, THINK, opened)
    sampler = Sampler(Request([0], GREEDY, constraint=constraint, budget=limit))
    while wanted and len(tokens) < 40:
        logits = np.zeros((1, BYTE_LEVEL.size), np.float32)
        logits[0, wanted[0]] = 1
        logits[0, list(BYTE_LEVEL.end_ids)] = 0.5
        tokens += sampler.sample(logits, None, np.zeros(1, np.int64))
        if tokens[-1] in BYTE_LEVEL.end_ids:
            return BYTE_LEVEL.decode(tokens[:-1])
        wanted = wanted[tokens[-1] == wanted[0] :]
    return BYTE_LEVEL.decode(tokens)


def test_a_budget_closes_the_reasoning_and_nothing_else():
    assert written("XYZXYZ", 3) == "XYZ\n</think>\n\nXYZ"
    assert written("<think>XYZ", 0, opened=False) == "<think>\n</think>\n\nXYZ"
    assert written("X€Y", 2) == "X€\n</think>\n\nY"  # of three tokens
    assert written("XY</think>ZZZZ", 3) == "XY</think>ZZZZ"
    assert written("XYZ<think>XYZ", 1, opened=False) == "XYZ<think>XYZ"


def test_a_format_still_holds_after_the_budget():
    form = JsonFormat({"const": 7})
    constraint = constraints_for(TOOL_FORMATS[0]).make(None, form, "opened")
    assert written("XYZXYZ", 3, constraint=constraint) == "XYZ\n</think>\n\n7"


@pytest.mark.parametrize("tool_format", TOOL_FORMATS)
@pytest.mark.parametrize("reasoning", ["none", "optional"])
def test_tools_that_are_only_listed_cannot_be_called(tool_format, reasoning):
    def allowed(text):
        return allows(constraints_for(tool_format).make(None, None, reasoning), text)

    assert allowed("It is <b>warm</b>.")
    assert not allowed(tool_format.opening + '{"name": "f"')

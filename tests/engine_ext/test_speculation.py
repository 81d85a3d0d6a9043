from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from tests.support.real_models import real_model
from tests.support.tiny_models import FLASH_NEXT, TINY, reply_ids

PROMPT = np.random.default_rng(1).integers(0, 60, 21).tolist()
GREEDY = SamplingParams(temperature=0, max_tokens=45)
CPU = EngineOptions(device="cpu", context=80)
MODELS = pytest.mark.parametrize(
    "path", [FLASH_NEXT, TINY["granitemoe"]], ids=["recurrent", "plain"]
)


def script_drafts(engine, drafts):
    """Lets the real head work as usual, but checks the drafts that the test gives."""
    drafter = engine.scheduler.drafter
    propose = drafter.propose

    def scripted(seqs, limits, tokens):
        propose(seqs, limits, tokens)
        return [drafts(seq, limits[seq]) if seq in limits else [] for seq in seqs]

    drafter.propose = scripted


@MODELS
def test_a_draft_may_be_rejected_at_any_position(backend, path):
    with load_engine(path, replace(backend, context=80, spec=0)) as engine:
        expected, _ = reply_ids(engine, PROMPT, GREEDY)
    rights = iter([*range(8), 7, 7])

    def draft(seq, most):
        right, written = next(rights), seq.num_tokens - len(PROMPT)
        return [token ^ (at == right) for at, token in enumerate(expected[written:][:most])]

    with load_engine(path, replace(backend, context=80, spec=2)) as engine:
        script_drafts(engine, draft)
        tokens, finished = reply_ids(engine, PROMPT, GREEDY)
    assert tokens == expected
    assert (finished.drafted, finished.accepted) == (9 * 7, sum(range(8)) + 7)


@MODELS
@pytest.mark.parametrize("spec", [None, 1, 3, 7])
@pytest.mark.parametrize("temperature", [0, 0.8])
def test_a_reply_is_the_same_with_speculation_and_without(path, spec, temperature):
    sampling = replace(GREEDY, temperature=temperature, seed=5, repeat_penalty=1.05)
    replies = []
    for depth in (0, spec):
        with load_engine(path, replace(CPU, spec=depth)) as engine:
            replies.append(reply_ids(engine, PROMPT + PROMPT[:9], sampling)[0])
    assert replies[0] == replies[1]


def test_sampled_tokens_have_the_models_own_distribution():
    """The likeliest token is always drafted, which would show if drafts were favoured."""
    sampling = SamplingParams(temperature=1, top_k=3, top_p=1, max_tokens=3)
    with load_engine(TINY["qwen3"], CPU) as engine:

        def chances(tokens):
            logits = all_logits(engine, PROMPT + tokens)[-1].astype(np.float64)
            best = np.argsort(-logits)[:3]
            return zip(
                best.tolist(), np.exp(logits[best]) / np.exp(logits[best]).sum(), strict=True
            )

        exact = {(a, b): p * q for a, p in chances([]) for b, q in chances([a])}
        likeliest = dict(sorted(exact, key=exact.get))
        script_drafts(engine, lambda seq, most: [likeliest.get(seq.tokens[-1], 0)][:most])
        replies = [reply_ids(engine, PROMPT, replace(sampling, seed=seed)) for seed in range(600)]

    counts = Counter(tuple(tokens[:2]) for tokens, _ in replies)
    assert set(counts) == set(exact)
    assert 100 < sum(finished.accepted for _, finished in replies) < 500
    chi_squared = sum((counts[pair] - 600 * p) ** 2 / (600 * p) for pair, p in exact.items())
    assert chi_squared < 26.1  # 8 degrees of freedom, p = 0.001


@pytest.mark.parametrize(
    ("change", "context", "ends", "count", "reason"),
    [
        ({"max_tokens": 5}, 80, False, 5, "length"),
        ({}, len(PROMPT) + 4, False, 5, "context"),
        ({}, 80, True, 3, "stop"),
    ],
)
def test_a_reply_can_end_in_the_middle_of_a_span(change, context, ends, count, reason):
    sampling = replace(GREEDY, temperature=5, seed=2)
    with load_engine(FLASH_NEXT, CPU) as engine:
        expected, _ = reply_ids(engine, PROMPT, sampling)
    with load_engine(FLASH_NEXT, replace(CPU, context=context)) as engine:
        script_drafts(engine, lambda seq, most: (PROMPT + expected)[seq.num_tokens :][:most])
        tokens, finished = reply_ids(
            engine, PROMPT, replace(sampling, **change), end_ids=set(expected[3:4] * ends)
        )
    assert (tokens, finished.reason) == (expected[:count], reason)


def test_the_head_stops_below_the_confidence_asked_for():
    def drafted(min_p):
        with load_engine(FLASH_NEXT, replace(CPU, spec=3, spec_min_p=min_p)) as engine:
            return reply_ids(engine, PROMPT, replace(GREEDY, max_tokens=6))[1].drafted

    assert drafted(1) == 0 < drafted(0)


def test_a_real_model_that_copies_has_its_drafts_accepted():
    text = "".join(f"def add_{n}(x):\n    return x + {n}\n\n" for n in (3, 17, 42, 8))
    with load_engine(real_model("smollm2"), replace(CPU, context=256, spec=7)) as engine:
        prompt = engine.tokenizer.encode(text * 2 + "def add_3(x):")
        tokens, finished = reply_ids(engine, prompt, replace(GREEDY, max_tokens=40))
        reply = engine.tokenizer.decode(tokens)
    assert text.startswith("def add_3(x):" + reply)
    assert finished.accepted >= 30

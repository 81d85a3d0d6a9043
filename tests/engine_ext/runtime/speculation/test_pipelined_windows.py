from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.engine import Engine
from engine_ext.runtime import generation
from engine_ext.runtime.speculation.speculator import Speculator
from tests.support.placements import GPUS, PAIRS
from tests.support.tiny_models import FLASH_NEXT, TINY, reply_ids, talking

PROMPT = np.random.default_rng(1).integers(0, 60, 40).tolist()
SAMPLING = SamplingParams(temperature=3, seed=1, max_tokens=50)
pytestmark = pytest.mark.parametrize("gpu", GPUS)


@pytest.mark.parametrize("path", [FLASH_NEXT, TINY["granitemoe"]], ids=["recurrent", "plain"])
def test_a_head_start_is_used_or_undone_and_the_reply_is_the_same(gpu, path, monkeypatch):
    monkeypatch.setattr(generation, "TIMING_INTERVALS", (1e9, 1e9))
    options = EngineOptions(device=PAIRS[gpu], context=96, kv="f32", pipeline_windows="on", spec=2)
    with talking(path, replace(options, spec=0)) as engine:
        assert not engine.sequence.runner.can_run_ahead
        expected, _ = reply_ids(engine, PROMPT, SAMPLING)
    wrong = {10, 15, 21, 22, 28, 35}  # within a window, at its end, and in the one begun ahead

    def head(tokens):
        written = len(tokens) - len(PROMPT)
        return ((token ^ (at in wrong), 1) for at, token in enumerate(expected[written:], written))

    with talking(path, options) as engine:
        first, trials, undone = engine.sequence.runner.stations[0], [], []
        run, undo = first.run_on_trial, first.undo_trial
        first.run_on_trial = lambda *arguments: trials.append(1) or run(*arguments)
        first.undo_trial = lambda: undone.append(1) or undo()
        engine._speculator = Speculator(head, options)
        assert reply_ids(engine, PROMPT, SAMPLING)[0] == expected
        assert 3 <= len(undone) <= len(trials) - 3
        # A reply that ends with a window begun leaves a state that the next can go on from.
        stop = replace(SAMPLING, stop=(f"{expected[3]} {expected[4]} ",))
        assert reply_ids(engine, PROMPT, stop)[0] == expected[:3]
        assert reply_ids(engine, PROMPT, SAMPLING)[0] == expected


def test_the_draft_head_follows_chunks_that_overlap_across_the_cards(gpu):
    reference = dict(np.load(FLASH_NEXT.with_name("reference.npz")))
    options = EngineOptions(device=PAIRS[gpu], context=96, kv="f32", prefill_chunk=20)
    with Engine(FLASH_NEXT, options) as engine:
        list(engine.sequence.feed(reference["tokens"]))
        logits = engine.sequence.head.logits(engine.sequence.tokens)
    np.testing.assert_allclose(logits, reference["mtp_logits"][-len(logits) :], atol=2e-4)

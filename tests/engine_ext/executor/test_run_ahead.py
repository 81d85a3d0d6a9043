from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.load import load_engine
from engine_ext.scheduler import scheduler
from engine_ext.scheduler.drafter import Drafter
from tests.support.placements import GPUS, PAIRS
from tests.support.tiny_models import FLASH_NEXT, TINY, reply_ids

PROMPT = np.random.default_rng(1).integers(0, 60, 40).tolist()
SAMPLING = SamplingParams(temperature=3, seed=1, max_tokens=50)
pytestmark = pytest.mark.parametrize("gpu", GPUS)


@pytest.mark.parametrize("path", [FLASH_NEXT, TINY["granitemoe"]], ids=["recurrent", "plain"])
def test_a_head_start_is_used_or_undone_and_the_reply_is_the_same(gpu, path, monkeypatch):
    monkeypatch.setattr(scheduler, "TIMING_INTERVALS", (1e9, 1e9))
    options = EngineOptions(device=PAIRS[gpu], context=96, kv="f32", pipeline_windows="on", spec=2)
    with load_engine(path, replace(options, spec=0)) as engine:
        assert not engine.executor.runners[0].runs_ahead
        expected, _ = reply_ids(engine, PROMPT, SAMPLING)
    wrong = {10, 15, 21, 22, 28, 35}  # within a span, at its end, and in the one begun ahead

    def head(seqs):
        written = seqs[0].num_tokens - len(PROMPT)
        return (
            [(token ^ (at in wrong), 1)] for at, token in enumerate(expected[written:], written)
        )

    with load_engine(path, options) as engine:
        first, trials, undone = engine.executor.runners[0], [], []
        run, undo = first.run_on_trial, first.slots.restore
        first.run_on_trial = lambda *arguments: trials.append(1) or run(*arguments)
        first.slots.restore = lambda: undone.append(1) or undo()
        engine.scheduler.drafter = Drafter(head, options, can_run_ahead=True)
        assert reply_ids(engine, PROMPT, SAMPLING)[0] == expected
        assert 3 <= len(undone) <= len(trials) - 3
        # A reply that ends with a span begun leaves a state that the next can go on from.
        end = expected.index(expected[4])
        assert reply_ids(engine, PROMPT, SAMPLING, end_ids={expected[4]})[0] == expected[:end]
        assert reply_ids(engine, PROMPT, SAMPLING)[0] == expected


def test_the_draft_head_follows_chunks_that_overlap_across_the_cards(gpu):
    reference = dict(np.load(FLASH_NEXT.with_name("reference.npz")))
    options = EngineOptions(device=PAIRS[gpu], context=96, kv="f32", prefill_chunk=20)
    with load_engine(FLASH_NEXT, options) as engine:
        feeder = engine.feeder()
        list(feeder.feed(reference["tokens"][:-4]))
        list(feeder.feed(reference["tokens"][-4:]))
        *_, logits = engine.executor.draft.logits(feeder.seq)
    np.testing.assert_allclose(logits, reference["mtp_logits"][-len(logits) :], atol=2e-4)

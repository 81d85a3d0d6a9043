from dataclasses import replace

import pytest

from engine_ext.bench import context_for, run_bench
from engine_ext.config import EngineOptions
from engine_ext.errors import ContextFullError
from engine_ext.load import load_engine
from tests.support.tiny_models import FLASH_NEXT


def test_both_phases_are_measured_at_the_depth_asked_for(backend):
    with load_engine(FLASH_NEXT, replace(backend, context=64, spec=0)) as engine:
        result = run_bench(engine, prompt_tokens=20, gen_tokens=10, depth=30, window=4, repeats=2)
        dense, experts = engine.memory["weights"], engine.memory["experts"]

    assert min(result.prefill_tps, result.decode_tps, result.bandwidth_share) > 0
    assert result.bytes_per_step == pytest.approx(dense + experts * 3 / 8, rel=0.03)
    for stages in result.stages["prefill"], result.stages["decode"]:
        assert min(stages["experts"], stages["delta net"], stages["head"]) > 0


def test_several_sequences_are_decoded_in_each_step(monkeypatch):
    with load_engine(FLASH_NEXT, EngineOptions(device="cpu", context=context_for(40, 3))) as engine:
        runs, decode = [], engine.executor.decode
        monkeypatch.setattr(engine.executor, "decode", lambda *a: runs.append(a[0]) or decode(*a))
        result = run_bench(engine, prompt_tokens=0, gen_tokens=10, depth=30, sequences=3, repeats=1)

    assert (result.sequences, result.decode_tps > 0) == (3, True)
    assert [[span.start for span in run] for run in runs[-10:]] == [[n] * 3 for n in range(30, 40)]


def test_a_phase_can_be_left_out_and_too_much_is_refused():
    with load_engine(FLASH_NEXT, EngineOptions(device="cpu", context=64)) as engine:
        result = run_bench(engine, prompt_tokens=0, gen_tokens=2, repeats=1)
        assert (result.prefill_tps, list(result.stages)) == (None, ["decode"])
        with pytest.raises(ContextFullError):
            run_bench(engine, prompt_tokens=40, gen_tokens=0, depth=30)

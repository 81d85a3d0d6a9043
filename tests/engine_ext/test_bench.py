from dataclasses import replace

import pytest

from engine_ext.bench import run_bench
from engine_ext.config import EngineOptions
from engine_ext.engine import Engine
from engine_ext.errors import ContextFullError
from tests.support.tiny_models import FLASH_NEXT


def test_both_phases_are_measured_at_the_depth_asked_for(backend):
    with Engine(FLASH_NEXT, replace(backend, context=64, spec=0)) as engine:
        result = run_bench(engine, prompt_tokens=20, gen_tokens=10, depth=30, window=4, repeats=2)
        assert len(engine.sequence) == 30 + 8
        dense, experts = engine.memory["weights"], engine.memory["experts"]

    assert min(result.prefill_tps, result.decode_tps, result.bandwidth_share) > 0
    assert result.bytes_per_step == pytest.approx(dense + experts * 3 / 8, rel=0.03)
    for stages in result.stages["prefill"], result.stages["decode"]:
        assert min(stages["experts"], stages["delta net"], stages["head"]) > 0


def test_a_phase_can_be_left_out_and_too_much_is_refused():
    with Engine(FLASH_NEXT, EngineOptions(device="cpu", context=64)) as engine:
        result = run_bench(engine, prompt_tokens=0, gen_tokens=2, repeats=1)
        assert (result.prefill_tps, list(result.stages)) == (None, ["decode"])
        with pytest.raises(ContextFullError):
            run_bench(engine, prompt_tokens=40, gen_tokens=0, depth=30)

import re
from dataclasses import replace
from pathlib import Path

import pytest

from app.library import ModelEntry, catalogue, fit, wording
from engine_ext.config import EngineOptions
from tests.support.described_pcs import B70, B580, GIB, LUNAR_LAKE, card, pc


def plans_on(machine):
    return {x: fit.plan_suggestion(x, EngineOptions(), machine) for x in catalogue.suggestions()}


@pytest.mark.parametrize(
    ("machine", "family", "verdict"),
    [
        (pc(64, B70), "Qwen3.8-Flash-Next", "Experts in RAM"),
        (pc(64, B580), "Qwen3.8-Flash-Next", "Experts in RAM"),
        (pc(24, B580), "Qwen3.6-35B-A3B", "Experts in RAM"),
        (pc(16, B580), "Gemma 4 26B-A4B", "Experts in RAM"),
        (pc(8, B580), "gpt-oss-20b", "Experts in RAM"),
        (pc(8, card("Arc A750", 8)), "Qwen3.5 9B", "All in VRAM"),
        (pc(16, LUNAR_LAKE), "Qwen3.5", "All on the GPU"),
        (pc(8), "Qwen3", "All in RAM"),
        (pc(4), "SmolLM2", "Does not fit"),
    ],
)
def test_the_advice_for_a_pc(machine, family, verdict):
    plans = plans_on(machine)
    best = fit.recommend(plans, ())
    assert best.title.startswith(family)
    assert wording.fit_in_words(plans[best]) == verdict


def test_a_model_that_names_a_card_fits_whole_on_it():
    named = {x: re.search(r"card with (\d+)", x.about) for x in catalogue.suggestions()}
    sizes = {each: int(found[1]) for each, found in named.items() if found}
    assert {6, 12, 16, 20, 24} <= {*sizes.values()}
    for each, gib in sizes.items():
        plan = fit.plan_suggestion(each, EngineOptions(), pc(16, card("Arc", gib)))
        assert plan.fit == "vram", each.title


def test_a_model_that_the_disk_cannot_hold_is_not_advised_unless_its_shard_is_here():
    plans, free = plans_on(pc(64, B70)), 56 * GIB
    assert "Flash-Next" not in fit.recommend(plans, fit.too_large_for_the_disk(free, [])).title
    table = catalogue.suggestions()[0].files[1]
    holder = ModelEntry("x", Path("x.gguf"), 0, "", "", hashes={"x": table.sha256})
    assert "Flash-Next" in fit.recommend(plans, fit.too_large_for_the_disk(free, [holder])).title


@pytest.mark.parametrize(
    ("speeds", "words"),
    [((0.84, 1.8), "0.8–2"), ((9.6, 21.4), "10–21"), ((1234, 2678), "1,200–2,700")],
)
def test_a_speed_is_marked_as_an_estimate_and_rounded(speeds, words):
    plan = fit.plan_suggestion(catalogue.starter(), EngineOptions(), pc(8))
    assert wording.speed_in_words(replace(plan, decode_tps=speeds)) == f"est. {words} tok/s"


def test_one_thread_is_advised_something_better_than_the_starter():
    machine = replace(pc(8), threads=1)
    plans = plans_on(machine)
    assert not fit.recommend(plans, ()).starter
    slow = {each: replace(plan, decode_tps=(3, 4)) for each, plan in plans.items()}
    assert not fit.recommend(slow, ()).starter
    low, high = plans[catalogue.starter()].decode_tps
    assert low < 10e9 / 143e6 < high  # a thread reads about 10 GB/s, and a token 143 MB

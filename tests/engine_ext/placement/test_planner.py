import random
import re
from dataclasses import replace
from functools import cache

import pytest

from engine_ext.config import EngineOptions
from engine_ext.errors import DeviceError
from engine_ext.placement import ModelSizes, Tier, plan_memory
from tests.support.described_models import described, family_model, flash_next
from tests.support.described_pcs import A770, B60, B70, B580, GIB, LUNAR_LAKE, card, pc

DENSE = described(layers=64, dense_bytes=15 * GIB, context=262144, cache_bytes_per_token=64 << 10)
SMALL = described(layers=28, dense_bytes=2 * GIB, context=40960, cache_bytes_per_token=112 << 10)


@cache
def sizes():
    return ModelSizes.of(flash_next())


def planned(machine, model=None, **options):
    return plan_memory(model or sizes(), EngineOptions(**options), machine)


def resident_share(plan):
    resident = sum(part.expert_bytes(Tier.VRAM) for part in plan.parts)
    return resident / sum(part.all_expert_bytes for part in plan.parts)


@pytest.mark.parametrize(
    ("machine", "fit", "shares"),
    [
        (pc(64, B580), "ram", (0.1, 0.2)),
        (pc(32, B580), "disk", (0.1, 0.2)),
        (pc(48, A770), "ram", (0.2, 0.3)),
        (pc(64, B60), "ram", (0.45, 0.55)),
        (pc(64, B70), "ram", (0.65, 0.75)),
        (pc(32, B60, B60), "vram", (1, 1)),
        (pc(32, LUNAR_LAKE), "disk", (0.4, 0.5)),
        (pc(64), "ram", (0, 0)),
        (pc(16), "disk", (0, 0)),
    ],
)
def test_flash_next_on_described_machines(machine, fit, shares):
    plan = planned(machine)
    assert plan.fit == fit
    assert shares[0] <= resident_share(plan) <= shares[1]
    assert plan.context >= 32768


def test_the_expert_cache_takes_the_rest_of_the_card():
    vram = planned(pc(64, B580)).accounts[0]
    assert vram.budget == B580.free_bytes - GIB
    assert 0 <= vram.budget - vram.nbytes < 8 << 20


def test_the_mirror_stays_within_the_systems_budget_for_the_card():
    def pinned(gpu):
        part = planned(pc(64, gpu)).parts[0]
        return part.expert_bytes(Tier.MIRROR) + part.host_cache

    assert pinned(B580) > 20 * GIB
    assert 8.9 * GIB < pinned(replace(B580, pinnable_bytes=10 * GIB)) <= 9 * GIB


def test_the_relays_graphs_are_counted_where_experts_are_absent(monkeypatch):
    def buffers():
        plans = (planned(each, prefill_chunk=2048) for each in (pc(64, B580), pc(32, B60, B60)))
        return [plan.parts[0].buffers for plan in plans]

    lacking, complete = buffers()
    monkeypatch.setattr("engine_ext.placement.command_graphs.GRAPH_BYTES", 0)
    assert buffers() == [lacking - 3 * 49 * (2 << 20), complete]


def test_no_place_is_overfilled_and_every_expert_has_a_slot():
    rng = random.Random(0)
    fits = set()
    for _ in range(150):
        gpus = [card("Some card", rng.uniform(2, 40)) for _ in range(rng.randrange(4))]
        machine = pc(rng.randrange(5, 80), *(gpus or [LUNAR_LAKE] * rng.randrange(2)))
        plan = planned(
            machine,
            model := rng.choice([sizes(), sizes(), DENSE]),
            context=rng.choice([None, 1000, 262144]),
            expert_cache_mib=rng.choice([None, None, 0, 3000]),
            prefill_chunk=rng.choice([None, 8192]),
        )
        fits.add(plan.fit)
        if plan.fit == "none":
            continue
        assert all(each.nbytes <= each.budget for each in plan.accounts if each.name != "Disk")
        assert plan.ram_budget < machine.usable_ram_bytes
        assert [n for part in plan.parts for n in part.layers] == list(range(len(model.layers)))
        assert sum(part.expert_bytes(Tier.MIRROR) for part in plan.parts) < machine.ram_bytes / 2
        for part in plan.parts:
            for size, count in part.experts.items():
                assert sum(slots.get(size, 0) for slots in part.slots.values()) >= count
    assert fits == {"vram", "ram", "disk", "none"}


def test_an_integrated_gpus_memory_counts_once():
    ram, disk = planned(pc(32, LUNAR_LAKE)).accounts
    assert (ram.name, disk.name) == ("RAM", "Disk")
    held = ram.bytes_by_use["weights"] + ram.bytes_by_use["experts"] + disk.nbytes
    assert held == pytest.approx(39.7e9, rel=0.01)
    assert ram.nbytes < 28 * GIB


def test_only_absent_experts_are_mirrored():
    (part,) = planned(pc(128, B60)).parts
    held = part.expert_bytes(Tier.VRAM, Tier.MIRROR)
    assert held == pytest.approx(part.all_expert_bytes, rel=0.01)


def test_the_mirror_and_then_the_chunk_shrink_before_a_refusal():
    mirrors = [planned(pc(ram, B580)).parts[0].expert_bytes(Tier.MIRROR) for ram in (96, 48, 32)]
    assert mirrors[0] > mirrors[1] > mirrors[2] == 0

    tight = planned(pc(64), prefill_chunk=8192, context=8192, ram_limit_mib=5400)
    assert tight.fit == "disk"
    assert tight.chunk < 8192
    assert f"cut to {tight.chunk:,} tokens" in " ".join(tight.notes)


def test_a_dense_model_leaves_on_the_processor_only_what_does_not_fit():
    processor, gpu = planned(pc(32, B580), DENSE, context=8192, prefill_chunk=512).parts
    assert processor.device.id == "cpu"
    assert gpu.fixed_bytes <= gpu.budget < gpu.fixed_bytes + gpu.fixed_bytes / len(gpu.layers)


def test_the_default_context_is_the_largest_that_runs_well():
    assert planned(pc(32, B580), SMALL).context == 40960
    plan = planned(pc(32, B60), DENSE)
    assert (plan.fit, plan.context) == ("vram", 65536)
    assert planned(pc(32, B60), DENSE, context=131072).fit == "ram"


def test_a_refusal_names_the_shortage_and_what_would_fit():
    plan = planned(pc(32), DENSE, context=262144)
    assert plan.fit == "none"
    assert plan.summary == (
        "With a context of 262,144 tokens the model needs at least 31.00 GiB of RAM, where there "
        "is room for 25.20 GiB: choose a context of 131,072 tokens, which fits."
    )
    assert planned(pc(32), DENSE, context=131072).fit == "ram"

    refusal = planned(pc(64), DENSE, ram_limit_mib=8192).summary
    lack = float(re.search(r"raise the RAM limit by ([\d.]+) GiB", refusal)[1])
    assert planned(pc(64), DENSE, ram_limit_mib=8200 + int(lack * 1024)).context == 4096


def test_a_second_card_is_used_when_it_is_needed_or_asked_for():
    machine = pc(64, B60, B580)
    assert len(planned(machine, SMALL).parts) == 1
    assert len(planned(machine, SMALL, device="sycl:0,1").parts) == 2
    first, second = planned(machine).parts
    shares = [part.expert_bytes(Tier.VRAM) / part.all_expert_bytes for part in (first, second)]
    assert shares[0] == pytest.approx(shares[1], abs=0.06)
    assert planned(machine, layer_split="10").parts[0].layers == range(10)


def test_one_card_listed_twice_is_shared():
    twice = replace(pc(64), gpus=(B70, B70))
    assert sum(part.budget for part in planned(twice, device="sycl:0,0").parts) < B70.free_bytes


@pytest.mark.parametrize("split", ["0", "48", "-3", "1,2", "half", "", "9" * 5000])
def test_a_wrong_split_is_refused(split):
    with pytest.raises(DeviceError, match="layer split"):
        planned(pc(64, B60, B60), layer_split=split)


def test_a_given_split_that_overfills_a_card_is_refused():
    plan = planned(pc(64, B580, B60), DENSE, layer_split="60", context=4096)
    assert plan.fit == "none"
    assert "on Arc B580, where there is room for 10.40 GiB: give that card fewer" in plan.summary


def test_the_draft_head_is_on_the_last_card_unless_it_costs_too_much():
    model = replace(DENSE, draft=replace(DENSE.layers[0], weights=2 * GIB))
    first, last = planned(pc(64, B580, B580), model).parts
    assert first.draft == 0 < 2 * GIB < last.draft
    tight = pc(64, card("Some card", 18))
    assert not planned(tight, model).drafts
    assert planned(tight, model, mtp="head.gguf").drafts


def test_unknown_free_memory_goes_by_the_total_and_says_so():
    plan = planned(pc(64, replace(B580, free_bytes=None)))
    assert plan.parts[0].budget < 10.5 * GIB
    assert "goes by its total" in " ".join(plan.notes)


def test_more_memory_is_estimated_to_be_faster():
    machines = [pc(16), pc(64), pc(32, B580), pc(64, B580), pc(64, B60), pc(64, B60, B60)]
    speeds = [planned(machine).decode_tps for machine in machines]
    assert speeds == sorted(speeds)
    assert all(0 < low < high for low, high in speeds)


def test_further_sliding_windows_take_only_what_a_lone_sequence_can_spare():
    gemma = ModelSizes.of(family_model("gemma4-31b"))
    tight, roomy, asked = (
        planned(pc(64, gpu), gemma, parallel=parallel)
        for gpu, parallel in ((B60, None), (card("Large", 48), None), (B60, 8))
    )
    assert (tight.fit, tight.context) == ("vram", 32768)
    assert tight.config.full_windows < roomy.config.full_windows == roomy.config.parallel
    assert asked.config.full_windows is None
    assert asked.context < tight.context


def test_the_chunk_holds_an_image_whose_tokens_see_each_other():
    assert planned(pc(64), family_model("gemma3-4b"), image_tokens=700).config.chunk == 700
    assert planned(pc(64), family_model("gemma4-e4b"), image_tokens=700).config.chunk == 512

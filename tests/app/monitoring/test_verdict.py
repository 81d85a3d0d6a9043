from dataclasses import replace

import numpy as np
import pytest

from app.monitoring.memory import memory_uses
from app.monitoring.quiet import Ceiling
from app.monitoring.verdict import judge
from engine_ext.events import ExpertMap, PromptProgress
from monitor.readings import System
from tests.support.described_pcs import B60, B70, B580, GIB, LUNAR_LAKE
from tests.support.watched import Watched, gpu, model_on, step

DENSE = {"dense_bytes": 16 * GIB}
FAST, SLOW = 160, 40  # tok/s: 80% and 20% of the bandwidth


def now(pc):
    return judge(pc.activity.snapshot())


def verdict(model, *gpus, speed=SLOW, system=None, depth=10, **stages):
    pc = Watched(model, *gpus)
    pc.system = system or pc.system
    pc.read(10, 1, reused=depth)
    pc.write(2 * speed, speed, step(**stages))
    pc.activity.record(ExpertMap(np.zeros((1, 1), np.uint8), np.zeros((1, 1), np.float32), 0.7))
    return now(pc)


def test_there_is_none_before_anything_has_run():
    assert now(Watched()) is None
    assert now(Watched(model_on(B70), gpu())) is None


def test_the_share_of_the_bandwidth_is_stated():
    found = verdict(model_on(B70), gpu(throttle_reasons=("power",)), speed=FAST)
    assert (found.limit, found.bandwidth_share) == ("VRAM bandwidth", pytest.approx(0.8))
    assert "1.9 GiB of weights, at 320 GB/s: 80%" in found.finding
    assert "smaller quant" in found.advice


def test_two_cards_take_turns_so_their_times_add_up():
    assert verdict(model_on(B60, B60), speed=70).bandwidth_share == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("model", "gpus", "limit", "advice"),
    [
        (model_on(), [], "RAM bandwidth", "smaller quant"),
        (model_on(), [gpu(name="Arc B580")], "RAM bandwidth", "Choose Arc B580 as the device"),
        (model_on(LUNAR_LAKE, sizes=DENSE), [], "RAM bandwidth", "smaller quant"),
        (model_on(B70, spec=0), [], "VRAM bandwidth", "Draft tokens"),
    ],
)
def test_at_the_memorys_limit_the_advice_fits_the_pc(model, gpus, limit, advice):
    found = verdict(model, *gpus, speed=FAST)
    assert (found.limit, advice in found.advice) == (limit, True)


def test_heat_comes_first_but_only_that_of_a_card_in_use():
    hot = {"throttle_reasons": ("heat", "power"), "temperature_c": 96}
    found = verdict(model_on(B70), gpu(**hot), speed=FAST, experts=5, wait_for_link=5)
    assert (found.limit, "96 °C" in found.finding) == ("heat", True)
    assert verdict(model_on(B70), gpu(0), gpu(1, **hot), speed=FAST).limit == "VRAM bandwidth"


@pytest.mark.parametrize(
    ("context", "readings", "advice"),
    [
        (32768, {"resizable_bar": False}, "Resizable BAR"),
        (32768, {"pcie_width": 4, "pcie_max_width": 8}, "4 of its 8 PCIe lanes"),
        (32768, {"pcie_width": 8, "pcie_max_width": 8}, "smaller quant"),
        (131072, {}, "Shorten the context in Settings: it holds 3.0 GiB"),
        (32768, {"vram_used_bytes": 14 * GIB}, "Close the programs that hold"),
    ],
)
def test_a_wait_for_the_link_names_its_best_remedy(context, readings, advice):
    model = model_on(B580, context=context)
    found = verdict(model, gpu(**readings), experts=6, wait_for_link=3, wait_for_CPU=1)
    assert found.limit == "the PCIe link"
    assert found.finding.startswith("30% of the time")
    assert "70% of the experts picked are in VRAM" in found.finding
    assert advice in found.advice


def test_the_largest_wait_is_the_limit_and_small_ones_are_none():
    def limit(model, **waits):
        return verdict(model, speed=80, experts=6, **waits).limit

    assert limit(model_on(B580), wait_for_CPU=3, wait_for_link=1) == "the CPU"
    assert limit(model_on(B60, B60), wait_for_other_card=3) == "the hand-off between cards"
    assert limit(model_on(B60, B60), wait_for_other_card=1) == "VRAM bandwidth"


def test_the_disk_is_told_with_the_shortage():
    model = model_on(B580, ram_gib=16)
    found = verdict(model, experts=2, wait_for_disk=8)
    on_disk = model.placement.accounts[-1]
    assert (found.limit, on_disk.name) == ("the disk", "Disk")
    assert f"{on_disk.nbytes / GIB:.1f} GiB smaller" in found.advice
    swapping = verdict(model_on(), system=System(swap_in_bytes_per_s=80e6))
    assert (swapping.limit, "80 MB/s back from swap" in swapping.finding) == ("the disk", True)


def test_layers_that_vram_cannot_hold():
    found = verdict(model_on(B580, sizes={"dense_bytes": 24 * GIB}))
    assert (found.limit, "of 48 layers" in found.finding) == ("the CPU", True)


def test_other_programs_matter_on_the_processor():
    crowded = System(cpu_percent=100, app_cpu_percent=55)
    assert "using 45% of the processor" in verdict(model_on(), system=crowded).advice
    assert verdict(model_on(), system=crowded, speed=FAST).limit == "RAM bandwidth"
    assert verdict(model_on(B70), system=crowded).limit == "the GPU's arithmetic"


def test_short_of_the_bandwidth():
    model = model_on(B70)
    assert verdict(model, depth=90_000, attention=6, experts=4).limit == "the conversation's length"
    assert verdict(model, attention=6, experts=4).limit == "the GPU's arithmetic"
    assert verdict(model, gpu(throttle_reasons=("power",))).limit == "the power limit"
    assert "largest stage is experts, at 80%" in verdict(model_on()).finding


def test_the_verdict_outlasts_the_reply_with_the_readings_taken_under_load():
    pc = Watched(model_on(B70), gpu(throttle_reasons=("heat",)))
    pc.read(10, 1)
    pc.write(100, 50)
    pc.finish()
    pc.gpus = [replace(pc.gpus[0], throttle_reasons=())]
    pc.wait(10)
    assert now(pc).limit == "heat"


def test_only_a_long_prompt_displaces_the_verdict_on_writing():
    pc = Watched(model_on(B580))
    pc.read(10, 1)
    pc.write(100, FAST)
    pc.finish(FAST)
    limits = []
    for done in (0, 2048, 4096):
        pc.activity.record(PromptProgress(done, 9000))
        pc.activity.record(step("prefill", 2048, experts=400, wait_for_link=600))
        limits.append(now(pc).limit)
        pc.wait(1)
    assert limits == ["VRAM bandwidth", "VRAM bandwidth", "the PCIe link"]
    assert now(pc).bandwidth_share is None


class TestStores:
    def test_other_programs_hold_what_is_used_beyond_the_plan(self):
        plan = model_on(B60, B60).placement
        ours = sum(plan.parts[0].bytes_by_use.values())
        pc = Watched(None, gpu(0, vram_used_bytes=ours + GIB, vram_total_bytes=24 * GIB))
        first, unread = memory_uses(plan, pc.latest())[:2]
        assert first.uses == plan.parts[0].bytes_by_use | {"others": GIB}
        assert (unread.uses, unread.total) == (plan.parts[1].bytes_by_use, 24 * GIB)

    def test_a_reading_below_the_plan_makes_nothing_negative(self):
        plan = model_on(B70).placement
        card = memory_uses(plan, Watched(None, gpu(vram_used_bytes=GIB)).latest())[0]
        assert card.uses == plan.parts[0].bytes_by_use

    def test_an_integrated_gpus_memory_counts_once_as_ram(self):
        plan, pc = model_on(LUNAR_LAKE, sizes=DENSE).placement, Watched(None, gpu(integrated=True))
        pc.system = System(ram_used_bytes=30 * GIB, ram_total_bytes=64 * GIB)
        pc.hurry()
        (ram,) = memory_uses(plan, pc.latest())
        assert (ram.name, ram.used - ram.uses["others"], ram.used) == (
            "RAM",
            plan.ram_bytes,
            30 * GIB,
        )


def test_a_remedy_has_its_change_and_the_most_that_it_can_gain():
    remedy = verdict(model_on(B580, context=131072), gpu(), experts=6, wait_for_link=4).remedy
    assert (remedy.kind, remedy.options) == ("options", {"context": 65536})
    assert remedy.best_gain == pytest.approx(1 / 0.6)


def test_heat_costs_what_the_clock_has_lost_or_else_all_but_the_reading_of_the_weights():
    hot = gpu(clock_mhz=2000, throttle_reasons=("heat",))
    pc = Watched(model_on(B70), gpu(clock_mhz=2500))
    pc.gpus = [hot]
    pc.read(10, 1)
    pc.write(2 * SLOW, SLOW)
    assert now(pc).remedy.best_gain == pytest.approx(1.25)
    assert verdict(model_on(B70), hot, speed=FAST).remedy.best_gain == pytest.approx(1 / 0.8)


def test_drafts_a_smaller_model_swap_and_the_power_limit_have_forecasts():
    for found, gain, assumes in (
        (verdict(model_on(B70, spec=0), speed=FAST), 2.2, "copying"),
        (verdict(model_on(B70), speed=FAST), 1 / 0.6, "half the size"),
        (verdict(model_on(), system=System(swap_in_bytes_per_s=80e6)), 5, ""),
        (verdict(model_on(B70), gpu(throttle_reasons=("power",))), 5, ""),
    ):
        assert (found.remedy.best_gain, found.remedy.assumes) == (pytest.approx(gain), assumes)


def test_a_context_is_never_halved_below_the_conversation():
    found = verdict(model_on(B580, context=131072), gpu(), depth=70000, experts=6, wait_for_link=4)
    assert found.remedy.kind == "smaller model"


def test_quiet_mode_follows_the_models_own_card_and_is_named_as_the_limit():
    pc = Watched(model_on(B70), gpu(0, power_w=200), gpu(1, power_w=900))
    pc.activity.pacer.ceiling = Ceiling(on=True, watts=150)
    pc.read(10, 1)
    for _ in range(2):
        pc.write(SLOW + 1, SLOW)
        rest = pc.activity.rest_after(1)
    assert rest == pytest.approx((200 / 150) ** 0.7 - 1)
    assert (now(pc).limit, now(pc).remedy.kind) == ("quiet mode", "quiet off")

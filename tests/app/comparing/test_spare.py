from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from app.comparing import sides
from app.comparing.sides import Side, SideBySide
from app.comparing.spare import options_beside, share_hardware
from app.service.service import ChatService, ModelChoice
from engine_ext import EngineOptions, plan_memory
from tests.support.api import wait_until
from tests.support.described_models import described
from tests.support.described_pcs import B60, B580, GIB, pc
from tests.support.scripted_engine import HOLD, Script
from tests.support.watched import model_on

OPTIONS = EngineOptions(context=4096)


def planner(gib):
    sizes = described(layers=32, context=4096, cache_bytes_per_token=1024, dense_bytes=gib * GIB)
    return partial(plan_memory, sizes)


@pytest.mark.parametrize(
    ("cards", "gib", "device", "shared"),
    [
        ([B60], 4, "auto", True),
        ([B580], 7, None, None),
        ([B580, B580], 7, "sycl:1", False),
        ([], 4, "auto", True),
        ([], 20, None, None),
    ],
)
def test_a_second_model_goes_where_it_runs_as_well_as_alone(cards, gib, device, shared):
    plan, machine = planner(gib), pc(32, *cards)
    first = plan(OPTIONS, machine)
    machine = replace(machine, usable_ram_bytes=machine.usable_ram_bytes - first.ram_bytes)
    options = options_beside(first, plan, OPTIONS, machine)
    assert (options and options.device) == device
    if options:
        own = tuple(each for each in machine.gpus if options.device in ("auto", each.id))
        plans = first, plan(options, replace(machine, gpus=own))
        assert share_hardware(*(replace(model_on(), placement=each) for each in plans)) == shared


@pytest.mark.parametrize(("shared", "at_once"), [(False, 2), (True, 1)])
def test_two_loaded_models_answer_at_once_unless_they_share_hardware(monkeypatch, shared, at_once):
    monkeypatch.setattr(sides, "share_hardware", lambda *_: shared)
    script = Script(["A", HOLD], ["B", HOLD])
    with ChatService(None, script) as main, ChatService(None, script) as spare:
        both = [Side(each, main, ModelChoice(Path(each), OPTIONS)) for each in "ab"]
        running = SideBySide(both, "Go", spare)
        wait_until(lambda: running.poll() or sum(bool(x.answer) for x in both) == at_once)
        assert (len(script.engines), running.is_waiting(both[1])) == (2, shared)
        script.release.set()
        wait_until(lambda: running.poll() or not running.is_running)
    assert sorted(each.answer for each in both) == ["A", "B"]

import math
from dataclasses import replace

import pytest

from app.monitoring.snapshot import SPEED, PhaseSpan
from app.service.events import Counted, Unloaded
from engine_ext import Failed
from engine_ext.events import Finished, PromptProgress, ReplyText
from tests.support.described_pcs import B60, B70
from tests.support.watched import Watched, gpu, model_on, step


@pytest.fixture
def pc():
    return Watched(model_on(B70), gpu(power_w=30))


def test_speed_leaves_out_the_wait_for_the_first_token(pc):
    pc.read(100, seconds=5)
    pc.write(16, speed=16)
    now = pc.activity.snapshot()
    assert now.speeds.times.tolist() == [1005, 1005.5, 1006]
    assert now.speeds.columns[SPEED].tolist() == [16, 16, 16]
    assert (now.work.phase, now.work.decode_tps, now.work.prefill_tps) == ("decode", 16, 20)
    pc.finish(speed=33)
    work = pc.activity.snapshot().work
    assert (work.phase, work.decode_tps) == (None, 33)


def test_between_replies_there_is_a_gap_and_not_a_zero(pc):
    for speed in (8, 16):
        pc.read(10, seconds=1, reused=5)
        pc.write(1, speed)
        pc.finish()
    now = pc.activity.snapshot()
    expected = [8, 8, math.nan, 16, 16, math.nan]
    assert now.speeds.columns[SPEED] == pytest.approx(expected, nan_ok=True)
    assert now.spans[:2] == (
        PhaseSpan("prefill", 1000, 1001, 10),
        PhaseSpan("decode", 1001, 1001.125, 2),
    )
    assert len(pc.activity.snapshot(seconds=0.5).spans) == 2


def test_decode_timings_are_a_mean_over_windows_and_a_prompts_are_its_sum(pc):
    pc.read(512, 1, timings=step("prefill", 512, experts=400))
    pc.activity.record(step("prefill", 88, experts=100))
    pc.write(1, 50, step(tokens=1, experts=10))
    pc.write(3, 50, step(tokens=5, experts=20))
    timings = pc.activity.snapshot().work.timings
    totals = [(each.tokens, each.seconds.sum(), each.elapsed) for each in timings.values()]
    assert totals == [pytest.approx((600, 0.5, 0.5)), pytest.approx((3, 0.015, 0.015))]
    pc.activity.record(Unloaded())
    assert pc.activity.snapshot().work.timings == {}


def test_accepted_drafts_are_tokens_without_steps(pc):
    pc.read(10, 1)
    pc.write(99, 100, replace(step(), drafted=80, accepted=60))
    work = pc.activity.snapshot().work
    assert (work.drafted, work.accepted, work.steps_per_second) == pytest.approx((80, 60, 40))


def test_a_failed_reply_ends_its_span(pc):
    pc.read(10, 1)
    pc.activity.record(Failed("It broke.", ValueError()))
    pc.wait(5)
    now = pc.activity.snapshot()
    assert (now.work.phase, now.spans[-1].end) == (None, 1001)


class TestEnergy:
    def reply(self, pc, reading, writing):
        """Half a second into a sample, it reads for 1.25 s and writes 10 tokens in 2.5 s."""
        pc.wait(3.5)
        pc.activity.record(PromptProgress(0, 10))
        pc.draw(*reading)
        pc.read(10, 1.25)
        pc.draw(*writing)
        pc.write(10, speed=4)
        return pc.finish()

    def test_idle_time_and_the_prompt_stay_out_of_a_tokens_joules(self, pc):
        finished = self.reply(pc, [240], [200])
        assert (finished.joules, finished.joules_per_token) == pytest.approx((800, 50))
        assert finished.power_scope == "board"
        assert pc.activity.snapshot().work.joules_per_token == pytest.approx(50)

    def test_it_is_known_while_the_reply_runs(self, pc):
        pc.read(10, 1)
        pc.draw(150)
        pc.write(100, speed=50)
        assert pc.activity.snapshot().work.joules_per_token == pytest.approx(3)

    def test_two_cards_add_up_and_one_that_tells_only_its_chip_is_marked(self):
        pc = Watched(model_on(B60, B60), gpu(0, power_w=30), gpu(1, power_w=9, power_scope="chip"))
        finished = self.reply(pc, [100, 60], [100, 60])
        assert (finished.joules, finished.power_scope) == (pytest.approx(600), "chip")

    def test_a_card_that_the_model_does_not_use_is_not_counted(self):
        pc = Watched(model_on(B70), gpu(0, power_w=30), gpu(1, power_w=300))
        assert self.reply(pc, [100, 300], [100, 300]).joules == pytest.approx(375)

    @pytest.mark.parametrize("cards", [(), (B60, B60)], ids=["on the CPU", "one card is silent"])
    def test_without_all_of_the_power_there_is_none(self, cards):
        pc = Watched(model_on(*cards), gpu(0, power_w=30), gpu(1))
        finished = self.reply(pc, [100, None], [100, None])
        assert (finished.joules, finished.joules_per_token, finished.power_scope) == (None,) * 3

    def test_a_short_gap_is_bridged_and_a_long_one_is_not(self, pc):
        assert self.reply(pc, [None], [200]).joules == pytest.approx(750)
        assert self.reply(pc, [200], [None]).joules is None


class TestTwoRepliesAtOnce:
    def write(self, pc, jobs, tokens):
        """Each gets 8 tokens a second, from the same steps."""
        for _ in range(tokens):
            pc.wait(1 / 8)
            shared = step()
            for job in jobs:
                pc.activity.record(ReplyText("", "x", 1 / 8), job)
                pc.activity.record(shared, job)

    @pytest.fixture
    def pc(self, pc):
        pc.draw(100)
        for job in (1, 2):
            pc.activity.record(PromptProgress(10, 10), job)
            pc.activity.record(ReplyText("", "x", 0), job)
        self.write(pc, (1, 2), 16)
        return pc

    def finish(self, pc, job):
        return pc.activity.record(Finished("stop", 10, 0, 17, 0.5, 400.0, 8.0), job)

    def test_their_speeds_add_up_and_a_shared_step_counts_once(self, pc):
        now = pc.activity.snapshot()
        assert (now.work.decode_tps, now.work.steps_per_second, len(now.steps)) == (16, 8, 16)
        assert set(now.speeds.columns[SPEED]) == {16}

    def test_the_line_goes_on_until_the_last_has_ended(self, pc):
        self.finish(pc, 1)
        pc.activity.record(Counted(3), 3)
        self.write(pc, [2], 8)
        assert pc.activity.snapshot().work.phase == "decode"
        self.finish(pc, 2)
        speeds = pc.activity.snapshot().speeds
        assert speeds.columns[SPEED] == pytest.approx([16] * 5 + [8, 8, math.nan], nan_ok=True)
        assert speeds.times.tolist() == sorted(speeds.times)

    def test_they_share_the_energy_while_they_overlap(self, pc):
        first = self.finish(pc, 1)
        self.write(pc, [2], 8)
        assert (first.joules, self.finish(pc, 2).joules) == pytest.approx((100, 200))
        assert first.joules_per_token == pytest.approx(100 / 16)

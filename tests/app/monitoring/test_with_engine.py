"""The activity as the chat service's observer."""

import time
from contextlib import closing
from pathlib import Path

import pytest

from app.monitoring import verdict
from app.monitoring.activity import Activity
from app.monitoring.memory import memory_uses
from app.service.service import ChatService
from engine_ext.config import EngineOptions
from engine_ext.devices import profiler
from engine_ext.text.reply_request import ReplyRequest
from monitor.sampler import HardwareSampler
from monitor.system import SystemSource
from tests.support.described_pcs import B70, B580
from tests.support.real_models import real_model
from tests.support.scripted_engine import Script
from tests.support.watched import Watched, gpu, model_on

QUESTION = ReplyRequest([{"role": "user", "content": "Count to ten."}], {"max_tokens": 6})


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCLIGHT_HOME", str(tmp_path))


def test_a_real_reply_gives_all_that_the_verdict_needs():
    with closing(HardwareSampler([SystemSource()])) as sampler:
        activity = Activity(sampler)
        with ChatService(activity.record) as service:
            list(service.load(real_model("smollm2"), EngineOptions(device="cpu", context=256)))
            *_, finished = service.reply(QUESTION)
            now = activity.snapshot()
    assert (now.work.finished, finished.joules) == (finished, None)
    assert [span.phase for span in now.spans] == ["prefill", "decode"]
    for timings in now.work.timings.values():
        assert timings.seconds[:-1].sum(axis=1).min() > 0
        assert timings.seconds.sum() <= timings.elapsed
    assert now.model.bytes_per_token[0] == pytest.approx(now.model.memory["weights"], rel=0.01)
    assert 0 < verdict.judge(now).bandwidth_share <= 1
    assert memory_uses(now.placement, now.sample)[-1].uses["weights"] == now.model.memory["weights"]


def test_the_verdict_knows_the_engines_waits_by_their_names():
    waits = (
        profiler.WAIT_FOR_LINK,
        profiler.WAIT_FOR_CPU,
        profiler.WAIT_FOR_DISK,
        profiler.WAIT_FOR_CARD,
    )
    assert waits == verdict.WAITS


def test_a_replys_reader_gets_its_energy_and_a_cache_that_gives_way_is_followed(monkeypatch):
    monkeypatch.setattr("app.service.service._IDLE_SECONDS", (0.01, 0.01))
    pc, script = Watched(None, gpu(power_w=100)), Script()

    def observer(event, job_id):
        pc.wait(1)
        return pc.activity.record(event, job_id)

    def wait_for(placement):
        script.engines[0].placement, deadline = placement, time.monotonic() + 30
        while pc.activity.snapshot().placement is not placement:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    with ChatService(observer, script) as service:
        list(service.load(Path("a.gguf"), EngineOptions()))
        wait_for(model_on(B70).placement)
        *_, finished = service.reply(QUESTION)
        wait_for(model_on(B580).placement)
        reading, writing = pc.activity.snapshot().spans
    assert finished.joules == pytest.approx(100 * (writing.end - reading.start))

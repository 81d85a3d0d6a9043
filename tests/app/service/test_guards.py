import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from app import supervisor
from app.service import guards
from app.service.events import Loaded, LoadProgress
from app.service.service import ChatService
from engine_ext import Failed, ram
from engine_ext.config import EngineOptions
from engine_ext.errors import DeviceError, EngineError, ModelFileError
from engine_ext.events import Finished, ReplyText
from engine_ext.executor.executor import Position
from engine_ext.text.reply_request import ReplyRequest
from tests.support.scripted_engine import HANG, HOLD, Script

HELLO = ReplyRequest([{"role": "user", "content": "Hello"}])


@pytest.fixture
def script():
    yield (made := Script())
    made.release.set()


@pytest.fixture
def service(script, monkeypatch):
    monkeypatch.setattr(guards, "TICK_SECONDS", 0.01)
    with ChatService(open_engine=script) as running:
        assert isinstance(last(running.load(Path("tiny.gguf"), EngineOptions())), Loaded)
        yield running


def last(job):
    return list(job)[-1]


def begun(job):
    next(event for event in job if isinstance(event, ReplyText))
    return job


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def next_message_loads_the_model_again(service, script):
    assert [engine.closed for engine in script.engines] == [True]
    first, *_, end = service.reply(HELLO)
    assert (first, end.reason) == (LoadProgress(0), "stop")
    assert [engine.closed for engine in script.engines] == [True, False]


def test_a_stall_is_ended_and_its_stage_and_layer_are_named(service, script, monkeypatch):
    script.replies, script.position = [["Half", HOLD]], Position(7, "attention", 12)
    job = begun(service.reply(HELLO))
    with monkeypatch.context() as hasty:
        hasty.setattr(guards, "STALL_SECONDS", 0.1)
        assert "for 0.1 s in the stage “attention” of layer 12" in last(job).message
    next_message_loads_the_model_again(service, script)


def test_slow_work_that_moves_is_no_stall(service, script, monkeypatch):
    looks = []
    script.engines[0].position = lambda: looks.append(1) or Position(len(looks))
    script.replies = [["Half", HOLD]]
    job = begun(service.reply(HELLO))
    monkeypatch.setattr(guards, "STALL_SECONDS", 0.03)
    until(lambda: len(looks) > 30)
    script.release.set()
    assert last(job).reason == "stop"


def test_a_call_that_never_returns_fails_every_job_and_asks_for_a_restart(
    service, script, monkeypatch
):
    asked = []
    monkeypatch.setattr(supervisor, "ask_for_restart", asked.append)
    script.replies = [["Half", HANG]]
    stuck, waiting = begun(service.reply(HELLO)), service.unload()
    with monkeypatch.context() as hasty:
        hasty.setattr(guards, "STALL_SECONDS", 0.1)
        hasty.setattr(guards, "GRACE_SECONDS", 0.1)
        ends = [last(stuck), last(waiting), last(service.reply(HELLO))]
    assert all("must start again" in each.message for each in ends)
    until(lambda: asked == ["The model made no progress for 0.1 s."])
    script.release.set()  # it returns after all
    until(lambda: isinstance(last(service.reply(HELLO)), Finished))
    assert stuck.poll() == []


@pytest.mark.parametrize("kept", [True, False])
def test_sleep_is_no_stall_and_the_device_is_checked_after_it(service, script, monkeypatch, kept):
    script.replies = [["Half", HOLD]]
    job, ticked = begun(service.reply(HELLO)), threading.Semaphore(0)

    def hours_later():
        ticked.release()
        return time.time() + 8 * 3600

    monkeypatch.setattr(guards, "time", SimpleNamespace(time=hours_later))
    assert all(ticked.acquire(timeout=60) for _ in range(3))
    script.release.set()
    assert last(job).reason == "stop"
    script.check_failure = None if kept else DeviceError("Lost.")
    assert [last(service.reply(HELLO)).reason for _ in range(2)] == ["stop", "stop"]
    assert (script.checks, len(script.engines)) == (1, 1 if kept else 2)


@pytest.mark.parametrize("replying", [True, False])
def test_the_model_is_freed_before_the_machine_swaps(service, script, monkeypatch, replying):
    script.replies = [["Half", HOLD]] if replying else []
    job = begun(service.reply(HELLO))
    if not replying:
        last(job)
    with monkeypatch.context() as short:
        short.setattr(ram, "ram_floor", lambda: 10 << 20)
        short.setattr(ram, "available_ram", lambda: 9 << 20)
        if replying:
            assert "Only 9 MiB of RAM was left" in last(job).message
        until(lambda: script.engines[0].closed)
    next_message_loads_the_model_again(service, script)


def test_a_load_is_ended_before_the_machine_swaps(service, script, monkeypatch):
    script.holds_load = True
    monkeypatch.setattr(ram, "ram_floor", lambda: 10 << 20)
    monkeypatch.setattr(ram, "available_ram", lambda: 0)
    assert "Only 0 MiB" in last(service.load(Path("large.gguf"), EngineOptions())).message


@pytest.mark.parametrize("fault", [DeviceError("Gone."), ModelFileError("Short."), MemoryError()])
def test_after_a_fault_the_model_is_loaded_afresh(service, script, fault):
    script.replies = [["Half", fault]]
    assert isinstance(last(service.reply(HELLO)), Failed)
    script.load_failure = ModelFileError("It does not exist.")
    assert last(service.reply(HELLO)).message == "It does not exist."
    script.load_failure = None
    next_message_loads_the_model_again(service, script)


@pytest.mark.parametrize("error", [EngineError("Wrong."), RuntimeError("A bug.")])
def test_a_bad_request_or_a_bug_costs_no_load(service, script, error):
    script.replies = [[error]]
    assert isinstance(last(service.reply(HELLO)), Failed)
    assert not script.engines[0].closed

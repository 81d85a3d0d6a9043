from pathlib import Path

import pytest

from app.service.events import Loaded
from app.service.service import ChatService, ModelChoice
from app.service.waiting import QueueFullError
from engine_ext import Cancelled
from engine_ext.config import EngineOptions
from engine_ext.events import Finished, ReplyText
from engine_ext.text.reply_request import ReplyRequest
from tests.support.scripted_engine import HOLD, Script


class Busy:
    """A service in the middle of a reply to the client "script", with no room for another."""

    def __init__(self):
        self.script, self.seen = Script(["One", HOLD]), []
        self.service = ChatService(
            lambda event, _: self.seen.append(event), self.script, max_waiting=5
        )
        list(self.service.load(Path("first.gguf"), EngineOptions()))
        self.running = self.ask("running", "script")
        next(event for event in self.running if isinstance(event, ReplyText))

    def ask(self, text, client="", model=None):
        request = ReplyRequest([{"role": "user", "content": text}])
        return self.service.reply(request, client=client, model=model)

    def order_of(self, jobs):
        self.script.release.set()
        assert all(isinstance(list(job)[-1], Finished) for job in jobs)
        return [prompt.messages[0]["content"] for prompt in self.script.prompts[1:]]


@pytest.fixture
def busy():
    state = Busy()
    with state.service:
        yield state


def test_the_owner_never_waits_and_clients_take_turns(busy):
    asked = {"s1": "script", "s2": "script", "s3": "script", "e1": "editor"}
    jobs = [busy.ask(text, client) for text, client in asked.items()]
    assert isinstance(list(busy.ask("owner"))[-1], Finished)
    assert busy.order_of(jobs) == ["owner", "e1", "s1", "s2", "s3"]


def test_clients_run_together_as_far_as_the_engine_has_room():
    script = Script(*[["One", HOLD]] * 3)
    script.parallel = 2
    with ChatService(open_engine=script) as service:
        list(service.load(Path("first.gguf"), EngineOptions()))
        jobs = [
            service.reply(ReplyRequest([{"role": "user", "content": "Hi"}]), client="script")
            for _ in range(3)
        ]
        for job in jobs[:2]:
            next(event for event in job if isinstance(event, ReplyText))
        assert (service.stats.running, service.waiting) == (2, 1)
        jobs[0].cancel()
        next(event for event in jobs[2] if isinstance(event, ReplyText))


def test_no_client_comes_between_the_owners_load_and_reply(busy):
    client = busy.ask("client", "script")
    busy.service.load(Path("second.gguf"), EngineOptions())
    assert busy.order_of([client, busy.ask("owner")]) == ["owner", "client"]


def test_a_full_queue_refuses_clients_alone_and_a_cancel_frees_a_place_at_once(busy):
    jobs = [busy.ask("waits", "script") for _ in range(5)]
    with pytest.raises(QueueFullError):
        busy.ask("refused", "editor")
    busy.service.unload()
    jobs[2].cancel()
    assert jobs[2].poll() == [Cancelled()]
    busy.ask("admitted", "editor")
    assert (busy.service.waiting, busy.service.idle_seconds) == (6, 0)
    assert busy.service.busy


def test_a_switch_waits_for_the_running_reply_and_happens_once(busy):
    second = ModelChoice(Path("second.gguf"), EngineOptions(), "Second")
    jobs = [busy.ask(text, "editor", second) for text in "ab"]
    assert not busy.script.engines[0].closed
    assert busy.order_of([busy.running, *jobs]) == ["a", "b"]
    loads = [event.model.name for event in busy.seen if isinstance(event, Loaded)]
    assert loads == ["first", "Second"]
    assert not busy.service.busy

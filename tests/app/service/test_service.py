import threading
from pathlib import Path

import pytest

from app.service.events import Counted, Loaded, LoadProgress, Unloaded
from app.service.service import ChatService
from engine_ext import Cancelled, Failed
from engine_ext.config import EngineOptions
from engine_ext.errors import DeviceError, ModelFileError
from engine_ext.events import Finished, ReplyText, StoppedAt
from engine_ext.request import Priority
from engine_ext.text.reply_request import ReplyRequest
from tests.support.scripted_engine import HOLD, Script

MODEL = Path("tiny.gguf")
HELLO = ReplyRequest([{"role": "user", "content": "Hello"}])


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def service(script):
    with ChatService(open_engine=script) as running:
        assert isinstance(last(running.load(MODEL, EngineOptions())), Loaded)
        yield running


def last(job):
    return list(job)[-1]


def answer(events):
    return "".join(event.answer for event in events if isinstance(event, ReplyText))


def wait_for_text(job):
    next(event for event in job if isinstance(event, ReplyText))


def test_a_load_frees_the_model_before_it_and_reports_progress(service, script):
    events = list(service.load(Path("other.gguf"), EngineOptions(), "Other"))
    assert events == [LoadProgress(0.5), Loaded(service.model)]
    assert (service.model.name, service.model.context) == ("Other", 4096)
    assert [engine.closed for engine in script.engines] == [True, False]


def test_the_users_sampling_goes_over_the_models_own(service, script):
    last(service.reply(ReplyRequest(HELLO.messages, {"temperature": 0.1})))
    assert (script.samplings[0].temperature, script.samplings[0].top_k) == (0.1, 20)


@pytest.mark.parametrize(("opened", "start"), [(False, "<think>"), (True, "")])
def test_reasoning_is_kept_apart_from_the_answer(service, script, opened, start):
    script.opens_reasoning = opened
    script.replies = [f"{start}Let me see.</think>It is 4."]
    events = [event for event in service.reply(HELLO) if isinstance(event, ReplyText)]
    assert "".join(event.reasoning for event in events) == "Let me see."
    assert answer(events) == "It is 4."


def test_text_that_was_held_back_arrives_before_the_end(service, script):
    script.replies = ["<thi"]
    assert answer(service.reply(HELLO)) == "<thi"


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (DeviceError("The card is gone."), "The card is gone."),
        (MemoryError(), "not enough memory"),
        (KeyError("bug"), "KeyError"),
        (RuntimeError("bug"), "arclight.log"),
    ],
)
def test_a_failed_reply_is_an_event_and_the_next_one_works(service, script, error, words):
    script.replies = [["Half", error], "Whole"]
    events = list(service.reply(HELLO))
    assert answer(events) == "Half"
    assert words in events[-1].message
    assert answer(service.reply(HELLO)) == "Whole"


def test_after_a_failed_load_no_model_is_left(service, script):
    script.load_failure = ModelFileError("It is cut short.")
    assert last(service.load(MODEL, EngineOptions())).message == "It is cut short."
    assert service.model is None
    assert "No model is loaded" in last(service.reply(HELLO)).message


def test_bad_sampling_is_refused_by_name(service):
    assert "Temperature" in last(service.reply(ReplyRequest([], {"temperature": -1}))).message


def test_cancelling_stops_a_running_reply_and_skips_a_waiting_one(service, script):
    script.replies = [["One", HOLD, " two"]]
    running, waiting = (service.reply(HELLO, client="editor") for _ in range(2))
    wait_for_text(running)
    waiting.cancel()
    running.cancel()
    assert last(running).reason == "cancelled"
    assert list(waiting) == [Cancelled()]
    assert len(script.prompts) == 1


def test_closing_ends_every_job_and_frees_the_model(service, script):
    script.replies = [["One", HOLD]]
    running, waiting = service.reply(HELLO), service.unload()
    wait_for_text(running)
    service.close()
    assert isinstance(last(running), Finished)
    assert list(waiting) == list(service.unload()) == [Cancelled()]
    assert script.engines[0].closed


def test_several_clients_each_get_their_own_events(service):
    counts = {}

    def client(number):
        counts[number] = list(service.count("word " * number))

    threads = [threading.Thread(target=client, args=[number]) for number in range(20)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counts == {number: [Counted(number)] for number in range(20)}


def test_the_observer_sees_every_clients_events(script):
    seen = []
    with ChatService(lambda event, _: seen.append(event), script) as service:
        jobs = [service.load(MODEL, EngineOptions()), service.reply(HELLO), service.unload()]
        assert [event for job in jobs for event in job] == seen
    assert seen[-1] == Unloaded()


def test_only_the_owners_conversation_reaches_the_disk(service, script):
    request = ReplyRequest(HELLO.messages, conversation="chat")
    for client in "", "editor":
        last(service.reply(request, client=client))
    asked = [(each.owner, each.priority) for each in script.requests]
    assert asked == [("chat", Priority.HIGH), (None, Priority.NORMAL)]


@pytest.mark.parametrize("broken", ["observer", "forget", "close", "step"])
def test_no_exception_ends_the_services_thread(script, broken):
    with ChatService(lambda *_: 1 / (broken != "observer") and None, script) as service:
        last(service.load(MODEL, EngineOptions()))
        setattr(script.engines[0], broken, None)
        service.forget("chat")
        assert isinstance(last(service.reply(HELLO)), Failed if broken == "step" else Finished)
        assert isinstance(last(service.load(MODEL, EngineOptions())), Loaded)
        assert answer(service.reply(HELLO)) == "Fine."


def test_the_real_engine_refuses_a_file_that_is_no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCLIGHT_HOME", str(tmp_path))
    (tmp_path / "note.gguf").write_text("This is no model, only a note that is long enough.")
    with ChatService() as service:
        event = last(service.load(tmp_path / "note.gguf", EngineOptions()))
    assert isinstance(event, Failed)
    assert isinstance(event.error, ModelFileError)


def test_a_stop_string_ends_the_answer_but_not_the_reasoning(service, script):
    script.replies = ["<think>a END b</think>One END two three four five"]
    events = list(service.reply(ReplyRequest(HELLO.messages, {"stop": ("END",)})))
    assert "".join(x.reasoning for x in events if isinstance(x, ReplyText)) == "a END b"
    assert answer(events) == "One "
    assert StoppedAt("END") in events
    assert (events[-1].reason, events[-1].reply_tokens) == ("stop", 7)

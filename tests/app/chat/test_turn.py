import threading
from pathlib import Path

import pytest

from app.chat.turn import Turn
from app.errors import AppError
from app.service.events import LastEvent, LoadProgress
from app.service.service import ChatService, ModelChoice
from engine_ext import Cancelled, Failed, ReplyRequest, ReplyText
from engine_ext.config import EngineOptions
from engine_ext.errors import ModelFileError
from engine_ext.events import Finished
from tests.support.scripted_engine import Script

MODEL = ModelChoice(Path("first.gguf"), EngineOptions(), "First")
HELLO = ReplyRequest([{"role": "user", "content": "Hello"}])


@pytest.fixture
def script():
    return Script("Hi there")


@pytest.fixture
def service(script):
    with ChatService(None, script) as opened:
        yield opened


def test_the_request_is_made_once_the_model_is_known_and_one_event_ends_the_turn(service):
    known = []
    events = list(Turn(service, lambda model: known.append(model.name) or HELLO, MODEL))
    assert known == ["First"]
    assert isinstance(events[0], LoadProgress)
    assert "".join(x.answer for x in events if isinstance(x, ReplyText)) == "Hi there"
    assert [type(x) for x in events if isinstance(x, LastEvent)] == [Finished]


def test_a_failed_load_ends_the_turn(service, script):
    script.load_failure = ModelFileError("It is cut short.")
    *_, last = Turn(service, lambda _: pytest.fail("no request is made"), MODEL)
    assert (type(last), last.message) == (Failed, "It is cut short.")


@pytest.mark.parametrize(
    ("error", "words"), [(AppError("It is gone."), "It is gone."), (KeyError(1), "(KeyError)")]
)
def test_a_request_that_cannot_be_made_ends_the_turn(service, error, words):
    def make(_):
        raise error

    *_, last = Turn(service, make, MODEL)
    assert words in last.message


def test_cancelling_does_not_wait_for_the_request_to_be_made(service, script):
    release = threading.Event()

    def make(_):
        turn.cancel()
        release.wait(60)
        return HELLO

    turn = Turn(service, make, MODEL)
    *_, last = turn
    release.set()
    assert (last, script.prompts) == (Cancelled(), [])

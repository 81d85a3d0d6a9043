"""Pictures through the chat service, on the real engine."""

import subprocess
import sys
from dataclasses import replace

import pytest

from app import paths
from app.service import guards
from app.service.service import ChatService
from engine_ext import Cancelled, Encoded, Failed, ImageProgress
from engine_ext.config import EngineOptions
from engine_ext.errors import ContextFullError, ImageError
from engine_ext.events import Finished, ReplyText
from engine_ext.load import load_engine
from engine_ext.text.reply_request import ReplyRequest
from engine_ext.vision import cache
from engine_ext.vision.image import open_image
from tests.support.placements import GPUS, PAIRS
from tests.support.seeing import END, PAD, PROJECTOR, START, drawn, showing, write_seeing_model

CPU = EngineOptions(device="cpu", threads=2)
HEAD = PROJECTOR.with_name("mtp-tiny.gguf")
GREEDY = {"temperature": 0, "max_tokens": 12}


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCLIGHT_HOME", str(tmp_path / "home"))
    return write_seeing_model(tmp_path / "model")


@pytest.fixture
def service(model, monkeypatch):
    # With no first use, kernels are compiled in the first reply, and one can take over a minute.
    monkeypatch.setattr(guards, "STALL_SECONDS", guards.SILENT_STALL_SECONDS)

    def open_untested(path, options, _report, _cancel):  # a GPU's first-use tests take minutes
        return load_engine(path, options, snapshots=paths.snapshots_folder())

    with ChatService(open_engine=open_untested) as service:
        list(service.load(model, CPU))
        yield service


class Answer:
    def __init__(self, service, *messages, **request):
        *events, self.last = service.reply(ReplyRequest(messages, GREEDY, **request))
        self.text = "".join(each.answer for each in events if isinstance(each, ReplyText))
        self.encoded = any(isinstance(each, ImageProgress) for each in events)


def test_encoding_ahead_shows_progress_and_cost_and_spares_the_reply(service):
    assert service.model.sees
    *progress, last = service.encode(drawn(320, 256))
    assert last == Encoded(80)
    assert (progress[0], progress[-1]) == (ImageProgress(0, 80), ImageProgress(1, 80))
    shares = [each.fraction for each in progress]
    assert shares == sorted(shares)
    assert any(0.4 < each < 0.6 for each in shares)
    assert list(service.encode(drawn(320, 256), 300)) == [Encoded(80)]
    answer = Answer(service, showing(drawn(320, 256)))
    assert isinstance(answer.last, Finished)
    assert not answer.encoded
    assert Answer(service, showing(drawn(320, 256), max_tokens=64)).encoded


def test_a_follow_up_encodes_nothing_and_reuses_the_picture(service):
    first = Answer(service, question := showing(drawn()))
    turns = [{"role": "assistant", "content": first.text}, {"role": "user", "content": "Why?"}]
    second = Answer(service, question, *turns)
    assert (first.encoded, second.encoded) == (True, False)
    assert second.last.reused_tokens > 64


def test_two_pictures_never_share_a_prefix_and_their_order_counts(service):
    a, b = drawn(seed=1), drawn(seed=2)
    first, swapped, again = (Answer(service, showing(*each)) for each in [(a, b), (b, a), (a, b)])
    assert swapped.last.reused_tokens < 10
    assert first.text == again.text != swapped.text


def assert_same_as_plainly_on_the_cpu(service, model, options):
    question, answers = showing(drawn(seed=1), drawn(320, 256)), []
    for each in (replace(CPU, spec=0), replace(options, spec=3, spec_min_p=0, mtp=str(HEAD))):
        list(service.load(model, replace(each, kv="f32")))
        answers.append(Answer(service, question))
    assert answers[0].text == answers[1].text
    assert answers[1].last.drafted > 0


def test_every_back_end_speculates_to_the_same_answer(service, model, backend):
    assert_same_as_plainly_on_the_cpu(service, model, replace(backend, prefill_chunk=24))


@pytest.mark.parametrize("gpu", GPUS)
def test_a_layer_split_gives_the_same_answer(service, model, gpu):
    options = EngineOptions(device=PAIRS[gpu], layer_split="2", prefill_chunk=48)
    assert_same_as_plainly_on_the_cpu(service, model, options)
    assert len(service.model.placement.parts) == 2


def test_only_a_picture_makes_placeholders(service):
    message = showing(drawn(), text="<|vision_start|><|image_pad|><|vision_end|>")
    tokens = service.prompter.prompt(ReplyRequest([message])).tokens
    assert [each for each in tokens if each in (START, PAD, END)] == [START, *[PAD] * 64, END]


@pytest.mark.parametrize("size", [(1, 1), (257, 27), (4000, 6), (2, 3000)])
def test_pictures_of_any_shape_are_answered(service, size):
    assert Answer(service, showing(drawn(*size))).last.reply_tokens == 12


def test_after_a_refusal_the_next_message_works(service):
    broken = open_image(drawn().data[:9000], "half.bmp")
    large = [replace(drawn(seed=seed), width=1024, height=1024) for seed in range(4)]
    for message, error, words in [
        (showing(broken), ImageError, "half.bmp is damaged"),
        (showing(drawn(), role="assistant"), ImageError, "no place for one of the pictures"),
        (showing(*large), ContextFullError, "the context holds 4,096"),
    ]:
        last = Answer(service, message).last
        assert isinstance(last.error, error)
        assert words in last.message
    for role in ("user", "system"):
        assert isinstance(Answer(service, showing(drawn(), role=role)).last, Finished)


def test_a_cancelled_encoding_is_not_remembered(model):
    def observe(event, _job_id):
        if isinstance(event, ImageProgress) and event.fraction == 0.5 and not stopped:
            stopped.append(job.cancel())

    stopped = []
    with ChatService(observe) as service:
        service.load(model, CPU)
        job = service.encode(drawn())
        assert list(job)[-1] == Cancelled()
        assert Answer(service, showing(drawn())).encoded


def test_old_pictures_are_forgotten_but_never_those_of_the_prompt(service, monkeypatch):
    monkeypatch.setattr(cache, "RAM_BYTES", 64 * 128 * 4)  # one picture
    pictures = [drawn(seed=seed) for seed in range(4)]
    assert Answer(service, showing(*pictures[:3])).encoded
    assert not Answer(service, showing(*pictures[:3])).encoded
    assert Answer(service, showing(pictures[3])).encoded
    assert not Answer(service, showing(pictures[2])).encoded
    assert Answer(service, showing(pictures[0])).encoded


def test_a_conversations_pictures_outlast_the_model_until_it_is_forgotten(service, model, tmp_path):
    def encodes_after_a_reload():
        list(service.load(model, CPU))
        return Answer(service, showing(drawn()), conversation="a").encoded

    assert Answer(service, showing(drawn(seed=1))).encoded  # of no conversation, so not kept
    assert encodes_after_a_reload()
    assert not encodes_after_a_reload()
    [kept] = tmp_path.rglob("*.image")
    kept.write_bytes(kept.read_bytes()[:-4] + b"oops")
    assert encodes_after_a_reload()
    assert not encodes_after_a_reload()
    service.forget("a")
    list(service.unload())
    assert not kept.exists()


def test_without_a_projector_text_is_the_same_and_pictures_are_refused(service, model):
    hello = {"role": "user", "content": "Hello"}
    memory, text = service.model.memory, Answer(service, hello).text
    model.with_name(PROJECTOR.name).unlink()
    list(service.load(model, CPU))
    assert (service.model.memory, Answer(service, hello).text) == (memory, text)
    assert not service.model.sees
    for last in (list(service.encode(drawn()))[-1], Answer(service, showing(drawn())).last):
        assert isinstance(last, Failed)
        assert last.message == service.model.why_blind
        assert "choose a model that sees" in last.message


def test_pillow_is_not_imported_until_there_is_a_picture(model):
    script = """
import sys, pathlib
from engine_ext.engine import Engine
from engine_ext.engine import EngineOptions
from engine_ext.load import load_engine
engine = load_engine(pathlib.Path(sys.argv[1]), EngineOptions(device="cpu"))
engine.prompt([{"role": "user", "content": "Hello"}])
assert engine.image_processor.encoder and "PIL" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, model], check=True)

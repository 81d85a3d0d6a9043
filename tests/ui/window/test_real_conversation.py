"""The whole product: the real hub, the real starter model and the real engine."""

import math
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import httpx2
import pytest

from app.conversations.tree import Setup
from app.library import Library
from tests.support.placements import GPUS
from tests.support.real_models import real_model
from tests.support.seeing import WORD
from ui.window.monitor.heat_map import HeatMap

PATIENCE = 600_000  # milliseconds: a download, or the compiling of every kernel


def converse(user):
    user.click("Chat settings")
    user.type("Temperature", "0")
    user.type("Reply length", "24")
    user.click("Apply")
    user.ask("What is the capital of France?")
    assert "Paris" in user.reads()[-1]
    user.ask("And of Italy?")
    assert "Rome" in user.reads()[-1]
    (heat_map,) = user.visible(HeatMap)
    user.wait(lambda: heat_map.stages)
    assert heat_map.seconds.shape[1] == 30
    assert heat_map.seconds.sum(axis=0).min() > 0
    user.wait_to_see("Limited by")
    graphs = user.find("Readings over time")
    user.wait(lambda: graphs.lanes[0].lines)  # they are drawn anew on a timer
    (speeds,) = graphs.lanes[0].lines
    assert all(speed > 0 for speed in speeds.values if not math.isnan(speed))


def test_one_click_fetches_the_starter_model_and_it_answers(start, monkeypatch):
    monkeypatch.setenv("WAKEPY_FAKE_SUCCESS", "1")  # the desktop is left alone
    user = start(device="cpu")
    user.patience = PATIENCE
    models, steps = user.window.models, set()
    arrivals = models.arrivals

    def problems():
        return [x.problem for x in arrivals.downloads.values() if x.state == "failed"]

    arrivals.progressed.connect(
        lambda: steps.update(x.progress for x in arrivals.downloads.values())
    )
    user.click("Get the starter model")
    user.wait(lambda: models.loaded or problems() or user.window.notices.texts())
    assert models.loaded, (problems(), user.window.notices.texts())
    assert "downloading" in {each.step for each in steps if each}
    assert user.sees(f"CPU · {models.loaded.device}")
    converse(user)


def test_the_same_conversation_on_sycl(start):
    entry = Library().add(real_model("smollm2"))
    user = start(device="sycl")
    user.patience = PATIENCE
    user.window.models.load(entry)
    user.wait(lambda: user.window.models.loading is None)
    assert user.sees("SYCL"), user.window.notices.texts()
    converse(user)


def test_smolvlm_reads_a_dropped_picture_and_answers_a_follow_up(start):
    entry = Library().add(real_model("smolvlm"))
    user = start(device="cpu")
    user.patience = PATIENCE
    user.window.models.load(entry)
    user.window.session.change(setup=Setup(sampling={"temperature": 0.0, "max_tokens": 16}))
    user.window.chat.composer._detail.choose("low")
    user.drop(WORD)
    user.find("Picture: word.png")
    user.wait_to_see(" tokens")
    user.ask("What word is written in this picture?")
    assert "garden" in user.reads()[-1].lower()
    user.ask("What colour are the letters?")
    assert "red" in user.reads()[-1].lower()
    first, second = (x.statistics for x in user.window.session.conversation.branch()[1::2])
    assert second.reused_tokens >= first.prompt_tokens - 1


@pytest.mark.parametrize("device", ["cpu", *GPUS])
def test_the_window_chats_about_a_picture_while_two_clients_stream(start, device):
    user = start(device=device, context=1024, image_tokens=64)
    user.patience = PATIENCE
    user.window.models.load(Library().add(real_model("smolvlm")))
    user.wait(lambda: user.window.models.loading is None)
    user.serve_the_api()
    service, done, lines = user.window.models.manager.service, threading.Event(), Counter()
    running = set()

    def stream(client):
        body = {
            "prompt": f"{client}, 1, 2, 3,",
            "temperature": 0,
            "max_tokens": 400,
            "stream": True,
        }
        url, headers = f"{user.window.serving.url}/v1/completions", {"user-agent": client}
        while not done.is_set():
            with httpx2.stream(
                "POST", url, json=body, headers=headers, timeout=600, trust_env=False
            ) as reply:
                for _ in takewhile(
                    lambda _: not done.is_set(), reply.raise_for_status().iter_lines()
                ):
                    lines[client] += 1
                    running.add(service.stats.running)

    with ThreadPoolExecutor(2) as clients:
        try:
            streams = [clients.submit(stream, name) for name in ("one", "two")]
            user.wait(lambda: len(lines) == 2)
            user.click("New chat")
            user.window.session.change(setup=Setup(sampling={"temperature": 0.0, "max_tokens": 8}))
            user.window.chat.composer._detail.choose("low")
            user.drop(WORD)
            user.find("Picture: word.png")
            before = lines.copy()
            user.send("What word is written in this picture?")
            user.wait_for_reply()
        finally:
            done.set()
    assert [each.result() for each in streams] == [None, None]
    assert "garden" in user.reads()[-1].lower()
    assert (len(lines - before), max(running)) == (2, 3)

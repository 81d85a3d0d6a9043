"""Waiting, leaving, loading and switching."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.api import exchange
from engine_ext.errors import ModelFileError
from tests.support.api import CHAT, MESSAGES, RESPONSES, body_for, text_in, user, wait_until
from tests.support.scripted_engine import HOLD

KEEP_ALIVES = {
    CHAT: ": keep-alive",
    RESPONSES: "event: response.in_progress",
    MESSAGES: "event: ping",
}


def occupy(api, **more):
    api.script.replies.insert(0, ["One", HOLD, " two"])
    connection = api.hold(CHAT, **more)
    wait_until(lambda: any(each.state == "writing" for each in api.journal.recent()))
    return connection


def test_a_full_queue_is_a_429_until_a_waiting_client_leaves(serve):
    api = serve(max_waiting=2)
    occupy(api)
    waiting = [api.hold(MESSAGES, stream=stream) for stream in (False, True)]
    wait_until(lambda: api.service.waiting == 2)
    for path in (CHAT, MESSAGES):
        refusal = api.post(path, stream=True)
        assert (refusal.status_code, refusal.json()["error"]["type"]) == (429, "rate_limit_error")
        assert int(refusal.headers["retry-after"]) > 0
    for each in waiting:
        each.close()
    wait_until(lambda: api.service.waiting == 0)


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_stops_its_work(api, stream):
    occupy(api, stream=stream).close()
    assert text_in(CHAT, api.post(CHAT)) == "Fine."
    left = api.journal.recent()[1]
    assert (left.status, left.finished.reason, left.finished.reply_tokens) == (499, "cancelled", 1)


@pytest.mark.parametrize("path", KEEP_ALIVES)
@pytest.mark.parametrize("cause", ["queue", "load", "prefill"])
def test_a_stream_is_kept_alive_while_it_waits(serve, script, monkeypatch, path, cause):
    monkeypatch.setattr(exchange, "KEEP_ALIVE_SECONDS", 0.01)
    api = serve(load=cause != "load")
    script.holds_load, script.replies = True, [[HOLD, "Fine."]]
    if cause == "queue":
        occupy(api)
    with api.http.stream("POST", path, json=body_for(path, "Hi", stream=True)) as response:
        lines = response.iter_lines()
        for _ in range(3):
            assert KEEP_ALIVES[path] in lines
        script.release.set()
        assert "Fine" in "".join(lines)


def test_counts_and_refusals_do_not_wait_for_the_engine(api):
    occupy(api)
    counted = api.anthropic.messages.count_tokens(model="m", system="a b", messages=[user("c")])
    assert counted.input_tokens == 3
    assert api.post(CHAT, "word " * 5000, stream=True).status_code == 400
    assert (api.service.waiting, api.http.get("/health").status_code) == (0, 200)


def test_a_refused_request_has_left_the_queue_before_it_is_answered(api, monkeypatch):
    waiting, respond = [], exchange.error_response
    monkeypatch.setattr(
        exchange, "error_response", lambda *a: waiting.append(api.service.waiting) or respond(*a)
    )
    occupy(api)
    assert api.post(CHAT, "word " * 5000).status_code == 400
    assert waiting == [0]


def test_any_name_gets_the_loaded_model_unless_switching_is_allowed(serve, script):
    assert serve().post(CHAT, model="Second").json()["model"] == "First"
    api = serve(switching=True)
    assert [each.id for each in api.openai.models.list()] == ["First", "Second"]
    occupy(api)
    with ThreadPoolExecutor() as pool:
        switched = pool.submit(api.post, CHAT, model="second")
        wait_until(lambda: api.service.waiting == 1)
        assert not script.engines[-1].closed
        script.release.set()
        assert switched.result().json()["model"] == api.service.model.name == "Second"
    assert api.journal.recent()[-1].state == "stop"
    assert api.post(CHAT, model="gpt-5").json()["model"] == api.service.model.name == "Second"


def test_a_model_is_loaded_when_it_is_needed_and_a_failure_is_told(serve, script):
    api = serve(load=False)
    script.load_failure = ModelFileError("It is cut short.")
    for path in (CHAT, f"{MESSAGES}/count_tokens"):
        response = api.post(path)
        assert (response.status_code, response.json()["error"]["message"]) == (
            503,
            "It is cut short.",
        )
    script.load_failure, script.holds_load = None, True
    api.hold(f"{MESSAGES}/count_tokens")
    wait_until(lambda: api.http.get("/health").status_code == 503)
    script.release.set()
    wait_until(lambda: api.http.get("/health").status_code == 200)
    assert api.service.model.name == "First"


def test_with_no_model_at_all_it_says_so(serve):
    api = serve(model=None, load=False)
    assert "no model" in api.post(CHAT).json()["error"]["message"]
    assert (api.http.get("/health").status_code, list(api.openai.models.list())) == (503, [])


def test_closing_ends_a_running_stream_with_an_error(api):
    connection = occupy(api, stream=True)
    api.server.close()
    with connection.makefile("rb") as stream:
        assert b'"code":"stopped"' in stream.read()


def test_metrics_tell_what_runs_and_waits_and_no_blocks_without_a_model(api):
    def gauges():
        names = "requests_running", "requests_waiting", "kv_blocks_used", "kv_blocks"
        return [api.metrics().get((f"arclight_{name}", None)) for name in names]

    with occupy(api), api.hold(CHAT):
        wait_until(lambda: gauges() == [1, 1, 1, 16])
    wait_until(lambda: gauges() == [0, 0, 0, 16])
    list(api.service.unload())
    assert gauges() == [0, 0, None, None]


def test_metrics_count_requests_and_tokens(api):
    for text in ("one two", "three", None):
        api.post(CHAT, text)
    values = api.metrics()
    assert (values["arclight_requests_total", "200"], values["arclight_requests_total", "400"]) == (
        2,
        1,
    )
    assert values["arclight_prompt_tokens_total", None] == 3
    assert values["arclight_reply_tokens_total", None] == 4
    assert values["arclight_context_tokens", None] == 4096

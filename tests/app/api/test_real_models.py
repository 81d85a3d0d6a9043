"""The official clients, the real engine and real models."""

import json

import jsonschema
import pydantic
import pytest

from app.library import ModelEntry
from tests.support.api import (
    CHAT,
    CHAT_TOOLS,
    MESSAGES,
    MESSAGES_TOOLS,
    PATHS,
    RESPONSES,
    RESPONSES_TOOLS,
    WEATHER,
    Api,
    data_url,
    text_in,
    user,
    wait_until,
    with_picture,
)
from tests.support.real_models import real_model
from tests.support.seeing import WORD

CAPITAL = [user("What is the capital of France?")]


def serving(name, **options):
    chosen = {"device": "cpu", "context": 1024, "snapshot_disk_mib": 0, **options}
    return Api(model=ModelEntry(name, real_model(name), 0, "", "", options=chosen))


@pytest.fixture(scope="module")
def smollm2():
    with serving("smollm2", prefill_chunk=32) as api:
        yield api


def test_metrics_count_the_prefix_caches_hits(smollm2):
    names = "arclight_prefix_cache_queries_total", "arclight_prefix_cache_hits_total"
    asked = {"model": "any", "messages": [user("Name a colour.")], "max_tokens": 1}
    smollm2.openai.chat.completions.create(**asked)
    before = smollm2.metrics()
    tokens = smollm2.openai.chat.completions.create(**asked).usage.prompt_tokens
    after = smollm2.metrics()
    assert [after[name, None] - before[name, None] for name in names] == [tokens, tokens - 1]


def test_every_protocol_gives_one_reply_with_true_counts(smollm2):
    usual = {"model": "any", "temperature": 0}
    chat = smollm2.openai.chat.completions.create(messages=CAPITAL, **usual)
    answer, counts = (
        chat.choices[0].message.content,
        (chat.usage.prompt_tokens, chat.usage.completion_tokens),
    )
    assert ("Paris" in answer, chat.choices[0].finish_reason) == (True, "stop")
    assert counts[1] == list(smollm2.service.count(answer))[-1].tokens

    response = smollm2.openai.responses.create(input=CAPITAL, **usual)
    assert (response.output_text, response.usage.input_tokens, response.usage.output_tokens) == (
        answer,
        *counts,
    )
    assert response.usage.input_tokens_details.cached_tokens == counts[0] - 1

    claude = smollm2.anthropic.messages
    message = claude.create(model="any", messages=CAPITAL, max_tokens=999, extra_body=usual)
    read = message.usage.input_tokens + message.usage.cache_read_input_tokens
    assert (message.content[0].text, read, message.usage.output_tokens) == (answer, *counts)
    assert claude.count_tokens(model="any", messages=CAPITAL).input_tokens == counts[0]


@pytest.mark.parametrize("path", PATHS)
def test_a_seed_gives_the_same_text_streamed_and_whole_up_to_the_limit(smollm2, path):
    def story(seed, stream=False):
        return smollm2.post(
            path, "Tell a long story.", most_tokens=6, seed=seed, temperature=3, stream=stream
        )

    whole, streamed, other = story(1), story(1, stream=True), story(2)
    assert text_in(path, whole) == text_in(path, streamed) != text_in(path, other)
    reason = {MESSAGES: '"max_tokens"', RESPONSES: '"incomplete"'}.get(path, '"length"')
    assert reason in whole.text
    assert reason in streamed.text


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the client thinks the route old
def test_text_is_completed_with_no_template(smollm2):
    done = smollm2.openai.completions.create(
        model="any", prompt="1, 2, 3, 4,", temperature=0, stop=", 7", echo=True
    )
    assert (done.choices[0].text, done.choices[0].finish_reason) == ("1, 2, 3, 4, 5, 6", "stop")


class City(pydantic.BaseModel):
    name: str = pydantic.Field(max_length=12)
    large: bool


def test_structured_output_and_forced_calls_parse_even_from_a_model_without_tools(smollm2):
    usual = {"model": "any", "temperature": 0}
    parsed = [
        smollm2.openai.chat.completions.parse(messages=CAPITAL, response_format=City, **usual)
        .choices[0]
        .message.parsed,
        smollm2.openai.responses.parse(input=CAPITAL, text_format=City, **usual).output_parsed,
    ]
    assert all(isinstance(each, City) for each in parsed)
    schema = {"type": "json_schema", "schema": City.model_json_schema()}
    message = smollm2.anthropic.messages.create(
        model="any",
        messages=CAPITAL,
        max_tokens=99,
        output_config={"format": schema},
        extra_body=usual,
    )
    City.model_validate_json(message.content[0].text)
    named = {"type": "function", "name": WEATHER["name"]}
    (call,) = smollm2.openai.responses.create(
        input=CAPITAL, tools=RESPONSES_TOOLS, tool_choice=named, **usual
    ).output
    jsonschema.validate(json.loads(call.arguments), WEATHER["parameters"])


def test_a_forced_call_that_is_cut_off_says_so_in_each_protocol(smollm2):
    schema = {"properties": {"text": {"type": "string", "minLength": 900}}, "required": ["text"]}
    tool, usual = {"name": "f", "parameters": schema}, {"most_tokens": 40, "temperature": 0}
    named = {"type": "function", "name": "f"}
    chat = smollm2.post(CHAT, tools=[{"function": tool}], tool_choice=named, **usual).json()
    assert chat["choices"][0]["message"]["tool_calls"]
    assert chat["choices"][0]["finish_reason"] == "length"
    tools = [{"type": "function", **tool}]
    response = smollm2.post(RESPONSES, tools=tools, tool_choice=named, **usual).json()
    assert (response["status"], response["output"][-1]["status"]) == ("incomplete", "incomplete")
    tools, named = [{"name": "f", "input_schema": schema}], {"type": "tool", "name": "f"}
    message = smollm2.post(MESSAGES, tools=tools, tool_choice=named, **usual).json()
    assert message["stop_reason"] == "max_tokens"


def test_a_schema_that_shows_its_fault_during_the_reply_is_a_400(smollm2):
    ones = {"type": "array", "items": {"const": 1}, "minItems": 100_000}
    schema = {"properties": {"a": {"type": "boolean"}, "b": ones}, "required": ["a", "b"]}
    wanted = {"type": "json_schema", "json_schema": {"schema": schema}}
    response = smollm2.post(CHAT, response_format=wanted, most_tokens=20)
    assert response.status_code == 400
    assert "cannot be enforced" in response.text


def test_a_schema_that_points_elsewhere_is_refused_and_not_fetched(smollm2):
    before = len(smollm2.journal.recent())
    schema = {"type": "json_schema", "json_schema": {"schema": {"$ref": f"{smollm2.url}/schema"}}}
    response = smollm2.post(CHAT, response_format=schema, stream=True)
    assert (response.status_code, len(smollm2.journal.recent())) == (400, before + 1)


def test_clients_that_take_turns_each_keep_their_prefix(smollm2):
    talks = [[{"role": "system", "content": f"You are {name}. " * 12}] for name in ("Red", "Blue")]
    lengths = [0, 0]
    for turn in range(3):
        for number, talk in enumerate(talks):
            talk.append(user(f"Say {turn}."))
            answer = smollm2.openai.chat.completions.create(
                model="any", messages=talk, max_tokens=2
            )
            assert answer.usage.prompt_tokens_details.cached_tokens >= lengths[number]
            lengths[number] = answer.usage.prompt_tokens
            talk.append(answer.choices[0].message)


def test_a_retry_resumes_where_the_abandoned_request_stopped(smollm2):
    text = " ".join(map(str, range(170)))
    connection = smollm2.hold(CHAT, text)
    wait_until(
        lambda: smollm2.journal.recent()[0].read >= 64 and not smollm2.journal.recent()[0].status
    )
    abandoned = smollm2.journal.recent()[0]
    connection.close()
    smollm2.post(CHAT, "Someone else comes between.", most_tokens=1)
    usage = smollm2.post(CHAT, text, most_tokens=1).json()["usage"]
    assert abandoned.status == 499
    assert usage["prompt_tokens_details"]["cached_tokens"] >= min(
        abandoned.read, usage["prompt_tokens"] - 1
    )


def test_granite_calls_a_tool_and_uses_its_result():
    question = [user("What is the weather in Paris?")]
    with serving("granite") as api:
        usual = {"model": "any", "tools": CHAT_TOOLS, "temperature": 0}
        with api.openai.chat.completions.stream(messages=question, **usual) as chunks:
            (call,) = chunks.get_final_completion().choices[0].message.tool_calls
        arguments = json.loads(call.function.arguments)
        assert (call.function.name, arguments["city"]) == ("get_weather", "Paris")

        used = {"type": "tool_use", "id": call.id, "name": "get_weather", "input": arguments}
        result = {"type": "tool_result", "tool_use_id": call.id, "content": '{"celsius": 17}'}
        answer = api.anthropic.messages.create(
            model="any",
            messages=[*question, {"role": "assistant", "content": [used]}, user([result])],
            tools=MESSAGES_TOOLS,
            max_tokens=20,
            extra_body={"temperature": 0},
        )
    assert "17" in answer.content[0].text
    assert answer.usage.cache_read_input_tokens > 200


def test_smolvlm_reads_a_picture_in_each_protocol():
    with serving("smolvlm", image_tokens=64) as api:
        for path in (CHAT, RESPONSES, MESSAGES):
            url = data_url(WORD.read_bytes())
            body = with_picture(
                path, url, "What word is written here?", most_tokens=12, temperature=0
            )
            assert "garden" in text_in(path, api.http.post(path, json=body)).lower()

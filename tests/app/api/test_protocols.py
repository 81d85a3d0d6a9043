"""Each protocol through its official client, with a scripted model."""

import json

import anthropic
import openai
import pytest

from engine_ext.errors import DeviceError
from tests.support.api import (
    CHAT,
    CHAT_TOOLS,
    MESSAGES,
    MESSAGES_TOOLS,
    OLLAMA_CHAT,
    PATHS,
    RESPONSES,
    RESPONSES_TOOLS,
    events_in,
    user,
)
from tests.support.families import TEMPLATES
from tests.support.scripted_model import call

CALLED = f"{call('get_weather', city='Köln', days=2)}\n{call('get_weather', city=7)}"
REPLY = f"<think>\nTwo cities.\n</think>\n\nI will look.\n\n{CALLED}"
ARGUMENTS = [{"city": "Köln", "days": 2}, {"city": "7"}]
QUESTION = [user("What is the weather?")]
both_ways = pytest.mark.parametrize("stream", [False, True])


def chat(api, stream, **request):
    if not stream:
        return api.openai.chat.completions.create(model="any", **request)
    options = {"include_usage": True}
    with api.openai.chat.completions.stream(
        model="any", stream_options=options, **request
    ) as chunks:
        return chunks.get_final_completion()


def respond(api, stream, **request):
    if not stream:
        return api.openai.responses.create(model="any", **request)
    with api.openai.responses.stream(model="any", **request) as events:
        return events.get_final_response()


def message(api, stream, **request):
    if not stream:
        return api.anthropic.messages.create(model="any", max_tokens=900, **request)
    with api.anthropic.messages.stream(model="any", max_tokens=900, **request) as events:
        return events.get_final_message()


@both_ways
def test_chat_completions_keep_reasoning_text_and_calls_apart(api, script, stream):
    script.replies = [REPLY]
    answer = chat(api, stream, messages=QUESTION, tools=CHAT_TOOLS)
    (choice,) = answer.choices
    assert (choice.message.reasoning_content, choice.message.content) == (
        "Two cities.",
        "I will look.",
    )
    assert [json.loads(x.function.arguments) for x in choice.message.tool_calls] == ARGUMENTS
    assert len({x.id for x in choice.message.tool_calls}) == 2
    assert (choice.finish_reason, answer.model, answer.usage.prompt_tokens) == (
        "tool_calls",
        "First",
        4,
    )
    assert answer.usage.completion_tokens_details.reasoning_tokens == 5
    assert script.prompts[0].tools == CHAT_TOOLS


@both_ways
def test_responses_give_items_that_can_be_sent_back(api, script, stream):
    script.replies = [REPLY]
    answer = respond(api, stream, input=QUESTION, instructions="Be brief.", tools=RESPONSES_TOOLS)
    thought, _, *calls = answer.output
    assert (thought.content[0].text, answer.output_text) == ("Two cities.", "I will look.")
    assert [json.loads(each.arguments) for each in calls] == ARGUMENTS
    assert (answer.status, answer.usage.input_tokens) == ("completed", 6)

    results = [
        {"type": "function_call_output", "call_id": x.call_id, "output": "Rain"} for x in calls
    ]
    items = [each.model_dump(warnings=False) for each in answer.output]
    respond(api, stream, input=[*QUESTION, *items, *results], tools=RESPONSES_TOOLS)
    assert_round_trip(script.prompts[1].messages)


@both_ways
def test_messages_give_blocks_that_can_be_sent_back(api, script, stream):
    script.replies = [REPLY]
    thinking = {"type": "enabled", "budget_tokens": 1024}
    answer = message(api, stream, messages=QUESTION, tools=MESSAGES_TOOLS, thinking=thinking)
    thought, text, *calls = answer.content
    assert (thought.thinking, text.text) == ("Two cities.", "I will look.")
    assert [each.input for each in calls] == ARGUMENTS
    assert (answer.stop_reason, answer.usage.input_tokens) == ("tool_use", 4)

    results = [{"type": "tool_result", "tool_use_id": x.id, "content": "Rain"} for x in calls]
    turns = [*QUESTION, {"role": "assistant", "content": answer.content}, user(results)]
    message(api, stream, messages=turns, tools=MESSAGES_TOOLS)
    assert_round_trip(script.prompts[1].messages)
    assert [each.enable_thinking for each in script.prompts] == [True, False]


def assert_round_trip(messages):
    _, turn, *results = messages
    assert (turn["reasoning_content"], turn["content"]) == ("Two cities.", "I will look.")
    assert [each["function"]["arguments"] for each in turn["tool_calls"]] == ARGUMENTS
    expected = [("tool", each["id"], "Rain") for each in turn["tool_calls"]]
    assert [(x["role"], x["tool_call_id"], x["content"]) for x in results] == expected


@both_ways
def test_a_stop_sequence_is_named(api, script, stream):
    script.replies = ["One, two, three"] * 2
    answer = message(api, stream, messages=QUESTION, stop_sequences=["thr", "wo"])
    assert (answer.content[0].text, answer.stop_reason) == ("One, t", "stop_sequence")
    assert (answer.stop_sequence, answer.usage.output_tokens) == ("wo", 2)
    assert chat(api, stream, messages=QUESTION, stop=",").choices[0].message.content == "One"


def test_sampling_and_reasoning_reach_the_model(api, script):
    extra = {"top_k": -1, "min_p": 0.1, "repetition_penalty": 1.1, "no_such_field": [{}]}
    extra["chat_template_kwargs"] = {"preserve_thinking": False, "messages": 1, "bos_token": "x"}
    given = {"temperature": 0, "top_p": 0.5, "presence_penalty": 1.5, "frequency_penalty": -1}
    api.openai.chat.completions.create(
        model="any",
        messages=QUESTION,
        seed=-2,
        max_completion_tokens=10**9,
        reasoning_effort="high",
        extra_body=extra,
        **given,
    )
    given |= {"top_k": 0, "min_p": 0.1, "repeat_penalty": 1.1, "seed": 2**63 - 2}
    assert given.items() <= vars(script.samplings[0]).items()
    prompt = vars(script.prompts[0])
    assert (prompt["reasoning_effort"], prompt["preserve_thinking"]) == ("xhigh", False)
    assert "bos_token" not in prompt
    respond(api, False, input="Hi", reasoning={"effort": "none"})
    assert script.prompts[1].enable_thinking is False


def test_one_call_ends_a_serial_reply(api, script):
    script.replies = [REPLY]
    answer = chat(api, False, messages=QUESTION, tools=CHAT_TOOLS, parallel_tool_calls=False)
    assert (len(answer.choices[0].message.tool_calls), answer.choices[0].finish_reason) == (
        1,
        "tool_calls",
    )


def test_an_assistant_message_at_the_end_is_continued(api, script):
    message(api, False, messages=[*QUESTION, {"role": "assistant", "content": "It is"}])
    assert script.prompts[0].continue_last


def test_claude_codes_turns_leave_the_start_of_the_prompt_alone(api, script):
    cached = {"cache_control": {"type": "ephemeral"}}
    used = {"type": "tool_use", "id": "t1", "name": "get_weather", "input": {"city": "Oslo"}}
    pdf = {"type": "document", "source": {"type": "base64", "data": ""}}
    turns = [
        user(
            [
                {"type": "text", "text": "<system-reminder>"},
                {"type": "text", "text": "Hi", **cached},
            ]
        ),
        {"role": "assistant", "content": [{"type": "redacted_thinking", "data": ""}, used]},
        user([{"type": "tool_result", "tool_use_id": "t1", "is_error": True, "content": [pdf]}]),
        {"role": "system", "content": "9 tokens left"},
    ]
    for number, length in enumerate((1, 4)):
        texts = [f"x-anthropic-billing-header: cch={number};", "You are an agent."]
        body = {
            "model": "claude-sonnet",
            "system": [{"type": "text", "text": each, **cached} for each in texts],
            "messages": turns[:length],
            "tools": MESSAGES_TOOLS,
            "thinking": {"type": "adaptive"},
            "output_config": {"effort": "max"},
            "context_management": {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
            "max_tokens": 64000,
        }
        assert api.http.post(f"{MESSAGES}?beta=true", json=body).status_code == 200
    first, second = script.prompts
    assert second.messages[:2] == first.messages
    assert first.messages[0] == {"role": "system", "content": "You are an agent."}
    assert second.messages[-1]["content"].startswith("Error:")
    assert second.messages[-1]["content"].endswith("9 tokens left")
    assert second.tools == CHAT_TOOLS


@both_ways
def test_codexs_custom_and_grouped_tools_come_back_as_it_declared_them(api, script, stream):
    patch = '*** Begin "Patch"\n+a'
    script.replies = [
        call("apply_patch", input=patch) + call("mcp__maps__get_weather", city="Oslo")
    ]
    grammar = {"type": "grammar", "syntax": "lark", "definition": "start: hunk+"}
    tools = [
        {"type": "custom", "name": "apply_patch", "format": grammar},
        {"type": "namespace", "name": "mcp__maps", "description": "", "tools": RESPONSES_TOOLS},
        {"type": "web_search"},
    ]
    start = [
        {"role": "developer", "content": [{"type": "input_text", "text": "Rules."}]},
        *QUESTION,
    ]
    usual = {"tools": tools, "instructions": "Code.", "store": False, "prompt_cache_key": "k"}
    custom, grouped = respond(api, stream, input=start, **usual).output
    assert (custom.type, custom.name, custom.input) == ("custom_tool_call", "apply_patch", patch)
    assert (grouped.namespace, grouped.name) == ("mcp__maps", "get_weather")
    assert "start: hunk+" in json.dumps(script.prompts[0].tools)

    done = {"type": "custom_tool_call_output", "call_id": custom.call_id, "output": "Done"}
    items = [each.model_dump(warnings=False) for each in (custom, grouped)]
    respond(api, stream, input=[*start, *items, done], **usual)
    system, _, turn, _ = script.prompts[1].messages
    assert system["content"] == "Code.\n\nRules."
    assert [each["function"] for each in turn["tool_calls"]] == [
        {"name": "apply_patch", "arguments": {"input": patch}},
        {"name": "mcp__maps__get_weather", "arguments": {"city": "Oslo"}},
    ]


def test_every_event_of_a_responses_stream_has_its_type_and_number(api, script):
    script.replies = [REPLY]
    events = list(
        api.openai.responses.create(model="m", input="Hi", tools=RESPONSES_TOOLS, stream=True)
    )
    assert [each.sequence_number for each in events] == list(range(len(events)))
    assert (events[0].type, events[-1].type) == ("response.created", "response.completed")


@pytest.mark.parametrize("path", [CHAT, RESPONSES, MESSAGES])
@both_ways
def test_replies_carry_timings(api, path, stream):
    response = api.post(path, stream=stream)
    holders = events_in(response.text) if stream else [response.json()]
    (timings,) = filter(None, (each.get("response", each).get("timings") for each in holders))
    assert (timings["prompt_per_second"], timings["predicted_n"]) == (400, 2)


def test_a_fault_within_a_reply_reaches_each_client_as_an_error(api, script):
    script.replies = [["Half", DeviceError("The card is gone.")]] * 4
    with pytest.raises(openai.InternalServerError, match="card is gone"):
        chat(api, False, messages=QUESTION)
    with pytest.raises(openai.APIError, match="card is gone"):
        chat(api, True, messages=QUESTION)
    with pytest.raises(anthropic.APIStatusError, match="card is gone"):
        message(api, True, messages=QUESTION)
    last = events_in(api.post(RESPONSES, stream=True).text)[-1]
    assert (last["type"], last["response"]["error"]["message"]) == (
        "response.failed",
        "The card is gone.",
    )


@pytest.mark.parametrize("path", PATHS)
@both_ways
def test_a_prompt_longer_than_the_context_is_refused_with_both_counts(api, path, stream):
    response = api.post(path, [1] * 5000 if path == PATHS[1] else "word " * 5000, stream=stream)
    if stream and path == RESPONSES:  # the only way in which Codex takes note of it
        last = events_in(response.text)[-1]
        error = last["response"]["error"]
        assert (last["type"], error["code"]) == ("response.failed", "context_length_exceeded")
    else:
        error = response.json()["error"]
        assert response.status_code == 400
    assert {"5000", "4096"} <= set(error["message"].split())


def test_both_clients_list_the_model_with_its_context(api):
    (model,) = api.openai.models.list()
    assert (model.id, model.context_length) == ("First", 4096)
    (model,) = api.anthropic.models.list()
    assert (model.id, model.max_input_tokens) == ("First", 4096)
    assert api.openai.models.retrieve("owner/other").id == "First"


@both_ways
def test_a_model_that_answers_in_channels_works_in_every_protocol(serve, script, stream):
    script.template_source = TEMPLATES["gpt-oss"]
    api, between = serve(), "<|end|><|start|>assistant<|channel|>commentary"
    script.replies = 4 * [
        f"<|channel|>analysis<|message|>Hm.{between}<|message|>I will look.{between}"
        ' to=functions.get_weather <|constrain|>json<|message|>{"city":"Köln","days":2}'
    ]
    expected = "Hm.", "I will look.", ARGUMENTS[0]

    said = chat(api, stream, messages=QUESTION, tools=CHAT_TOOLS, reasoning_effort="low")
    said = said.choices[0].message
    arguments = json.loads(said.tool_calls[0].function.arguments)
    assert (said.reasoning_content, said.content, arguments) == expected

    more = {"tools": RESPONSES_TOOLS, "reasoning": {"effort": "high"}}
    thought, said, called = respond(api, stream, input="Weather?", **more).output
    assert (thought.content[0].text, said.content[0].text, json.loads(called.arguments)) == expected

    more = {"tools": MESSAGES_TOOLS, "thinking": {"type": "adaptive"}}
    thought, said, called = message(api, stream, messages=QUESTION, **more).content
    assert (thought.thinking, said.text, called.input) == expected

    lines = api.post(OLLAMA_CHAT, tools=CHAT_TOOLS, think="medium", stream=stream).text.splitlines()
    parts = [json.loads(each)["message"] for each in lines]
    texts = ["".join(each.get(key, "") for each in parts) for key in ("thinking", "content")]
    (called,) = (call for each in parts for call in each.get("tool_calls", ()))
    assert (*texts, called["function"]["arguments"]) == expected

    efforts = [getattr(each, "reasoning_effort", None) for each in script.prompts]
    assert efforts == ["low", "high", None, "medium"]

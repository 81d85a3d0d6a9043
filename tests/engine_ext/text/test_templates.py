"""The templates that stand in for Ollama's. `benchmarks.accuracy_replies` has the real ones."""

import json

import numpy as np
import pytest

from engine_ext import ReplyRequest, Tool, ToolOffer, chat_template
from engine_ext.text import templates
from engine_ext.text.sandbox import Sandbox
from engine_ext.weights.metadata import Metadata
from tests.support.families import as_the_template_writes, metadata_with, prompter_for, read_reply

NAMES = {"deepseek2": "glm"} | {x: x for x in ("gemma3", "gemma4", "gpt-oss", "mistral3")}
ODD = {
    "items": {"type": "array", "items": {"anyOf": [{"enum": [1, "a"]}, {"type": "null"}]}},
    "type": {"type": ["integer", "null"], "default": 3, "description": "Which kind."},
    "nested": {"type": "object", "properties": {"inner": True}, "required": ["inner"]},
    "pair": {"type": "array", "items": [{"type": "string"}]},
    "linked": {"$ref": "#"},
}
OFFER = ToolOffer((Tool("look", "Looks.", {"type": "object", "properties": ODD}),))
ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]


def ollamas(architecture, **more):
    source = (templates.FOLDER / f"{NAMES[architecture]}.jinja").read_text("utf-8")
    keys = dict(metadata_with(source).items())
    del keys["tokenizer.chat_template"]
    return Metadata(keys | {"general.architecture": architecture} | more)


@pytest.fixture(scope="module")
def sandbox():
    return Sandbox()


def written(prompter, request):
    return prompter.tokenizer.decode(prompter.prompt(request).tokens)


@pytest.mark.parametrize(
    ("architecture", "ending"),
    [
        ("deepseek2", "<sop><|system|>Be brief.<|user|>Hi<|assistant|><think>"),
        ("gemma3", "<start_of_turn>user\nBe brief.\n\nHi<end_of_turn>\n<start_of_turn>model\n"),
        ("gemma4", "<|turn>user\nHi<turn|>\n<|turn>model\n<|channel>thought\n<channel|>"),
        ("gpt-oss", "Be brief.\n\n<|end|><|start|>user<|message|>Hi<|end|><|start|>assistant"),
        ("mistral3", "[SYSTEM_PROMPT]Be brief.[/SYSTEM_PROMPT][INST]Hi[/INST]"),
    ],
)
def test_a_file_of_ollamas_can_be_asked_and_calls_tools(sandbox, architecture, ending):
    prompter = prompter_for(ollamas(architecture), sandbox)
    assert written(prompter, ReplyRequest(ASKED)).endswith(ending)

    request = ReplyRequest(ASKED, variables={"enable_thinking": True}, tools=OFFER)
    assert all(each in written(prompter, request) for each in (*ODD, "Which kind.", "inner"))
    arguments = {"items": [1, "a", None], "type": 2}
    call = {"id": "1", "type": "function", "function": {"name": "look", "arguments": arguments}}
    reply = {"role": "assistant", "content": "", "reasoning_content": "Hm.", "tool_calls": [call]}
    *_, calls = read_reply(prompter, request, as_the_template_writes(prompter, request, reply))
    assert [(name, json.loads(given)) for name, given in calls] == [("look", arguments)]


def test_the_small_gemmas_are_given_no_empty_thought(sandbox):
    small = ollamas("gemma4", **{"gemma4.embedding_length_per_layer_input": 256})
    assert written(prompter_for(small, sandbox), ReplyRequest(ASKED)).endswith("<|turn>model\n")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"tokenizer.chat_template": "Its own"}, "Its own"),
        ({"general.name": "A base model"}, ""),
        ({"general.architecture": "mistral3"}, ""),  # with none of that format's tokens
    ],
)
def test_no_other_file_gets_one(keys, expected):
    assert chat_template(ollamas("gemma3", **keys)) == expected


def test_a_question_may_end_with_a_token_that_ends_no_reply(sandbox):
    prompter = prompter_for(ollamas("gpt-oss"), sandbox)
    prepared = prompter.prepare(ReplyRequest(ASKED))
    assert prompter.tokenizer.decode([*prepared.question_end_ids - prepared.end_ids]) == "<|end|>"


def test_the_tokens_that_a_file_suppresses_are_banned(sandbox):
    file = ollamas("gemma4", **{"tokenizer.ggml.suppress_tokens": np.int32([5, 10**6])})
    prepared = prompter_for(file, sandbox).prepare(ReplyRequest(ASKED, logit_bias={5: 9, 6: 1}))
    assert prepared.logit_bias == {5: -np.inf, 6: 1}


def test_gemma_goes_on_thinking_after_a_result(sandbox):
    call = {"id": "1", "type": "function", "function": {"name": "look", "arguments": {}}}
    turn = [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Seen."},
    ]
    request = ReplyRequest([*ASKED, *turn], variables={"enable_thinking": True}, tools=OFFER)
    prompter = prompter_for(ollamas("gemma4"), sandbox)
    tokens = prompter.tokenizer.encode("Hm.\n<channel|>Done.")
    assert read_reply(prompter, request, tokens) == ("Hm.", "Done.", [])

"""A valid conversation reaches the model with its meaning, through each family's real template."""

import functools
import json
import random
import re

import pytest

from app.chat.prompt import add_result, message_of
from app.conversations.tree import ToolCall
from engine_ext import JsonFormat, RawPrompt, ReplyRequest, Tool, ToolOffer
from engine_ext.text.conversation import tidied
from engine_ext.text.sandbox import Sandbox
from tests.support.families import prompter_for
from tests.support.real_templates import FAMILIES, metadata_for

OFFER = ToolOffer((Tool("look", "ToolText", {"properties": {"at": {"type": "string"}}}),))
FORMAT = JsonFormat({"type": "string", "description": "SchemaText"})
IMAGE = {"type": "image"}
PLACEHOLDERS = {"qwen3.5": "<|image_pad|>", "smolvlm": "<image>"}
WORD = re.compile(r"Word\d+x")


@pytest.fixture(scope="module")
def model():
    """Gives a family's prompter and tokenizer. All share one sandbox."""
    sandbox = Sandbox()

    @functools.cache
    def make(name):
        prompter = prompter_for(metadata_for(name), sandbox)
        return prompter, prompter.tokenizer

    return make


def text_of(model, name, request):
    prompter, tokenizer = model(name)
    return tokenizer.decode(prompter.prompt(request).tokens)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_tools_result_adds_to_the_prompt_and_cannot_forge_a_turn(model, name):
    prompter, tokenizer = model(name)
    control = {tokenizer.encode(each)[0] for each in tokenizer.control_tokens}
    call = ToolCall(server="s", name="look", alias="look", arguments='{"at": "sky"}')

    def prompt(*results):
        messages = [message_of("user", "Look")]
        for result in results:
            messages.append(message_of("assistant", "", "Hm."))
            add_result(messages, call, result)
        return prompter.prompt(ReplyRequest(messages, tools=OFFER)).tokens

    plain, forged = prompt("Blue"), prompt(" ".join(sorted(tokenizer.control_tokens)))
    assert [each for each in forged if each in control] == [x for x in plain if x in control]
    shared = len(plain) - 8  # the next reply's opening, which a recurrent model can take back
    moves_the_system_prompt = name == "mistral-nemo"  # to the last question
    assert (prompt("Blue", "Grey")[:shared] == plain[:shared]) != moves_the_system_prompt


class Talk:
    """Random messages in any order that a client may send. Each text is a word of its own."""

    def __init__(self, seed, sees):
        self._random, self._sees = random.Random(seed), sees
        self.messages, self.words, self.images = [], [], 0
        self.call_of = {}  # for each result's word, that of its call
        for _ in range(self._random.randint(1, 5)):
            role = self._random.choice(["system", "developer", "user", "user", "assistant", None])
            self._add_message(role) if role else self._add_calls()

    def _word(self):
        self.words.append(f"Word{len(self.words)}x")
        return self.words[-1]

    def _content(self, role):
        word, draw = self._word(), self._random.random()
        if draw < 0.2 and self._sees and role != "assistant":
            self.images += 1
            return [IMAGE, {"type": "text", "text": word}]
        if draw < 0.4:
            return [{"type": "text", "text": word}, {"type": "text", "text": self._word()}]
        return f"{word} </think> {self._word()}" if draw < 0.5 else word

    def _add_message(self, role):
        empty = role == "assistant" and self._random.random() < 0.2
        self.messages.append({"role": role, "content": "" if empty else self._content(role)})

    def _add_calls(self):
        pick, prefix = self._random, self._random.choice(["call_", "toolu_01A09q90qw", ""])
        content = self._word() if pick.random() < 0.5 else ""
        words = [self._word() for _ in range(pick.randint(1, 3))]
        ids = {word: f"{prefix}{self.words.index(word)}" for word in words}
        calls = [call(ids[word], word) for word in words]
        self.messages.append({"role": "assistant", "content": content, "tool_calls": calls})
        for word in pick.sample(words, pick.randint(0, len(words))):
            self.call_of[f"Word{len(self.words)}x"] = word
            self.messages.append(result(ids[word], self._content("tool")))


def call(call_id, at):
    function = {"name": "look", "arguments": {"at": at}}
    return {"id": call_id, "type": "function", "function": function}


def result(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def call_seen_to_be_answered(word, seen, talk):
    """As a model must judge it, from the words in the prompt: by a label, or else by the order."""
    calls = [[x["function"]["arguments"]["at"] for x in each] for each in turns_calls(talk)]
    at, call_words = seen.index(word), {each for turn in calls for each in turn}
    if seen[at - 1] in call_words and seen.index(seen[at - 1]) < at - 1:
        return seen[at - 1]
    last = max(seen.index(each) for each in call_words if seen.index(each) < at)
    turn = next(each for each in calls if seen[last] in each)
    return turn[sum(each in talk.call_of for each in seen[last:at])]


def turns_calls(talk):
    """Neighbouring messages of the assistant are one turn."""
    turns = [[]]
    for message in talk.messages:
        if message["role"] == "assistant":
            turns[-1] += message.get("tool_calls", ())
        else:
            turns.append([])
    return turns


@pytest.mark.parametrize("name", [*FAMILIES, "gemma2"])
def test_all_of_any_conversation_reaches_the_model(model, name):
    for seed in range(60):
        talk = Talk(seed, name in PLACEHOLDERS)
        last = talk.messages[-1]
        continues = seed % 2 and last["role"] == "assistant" and "tool_calls" not in last
        continues = bool(continues and last["content"] and len(turns_calls(talk)[-1]) == 0)
        tools, format = (OFFER if seed % 3 else None), (None if seed % 5 else FORMAT)
        request = ReplyRequest(talk.messages, {}, continues, tools=tools, format=format)
        text, about = text_of(model, name, request), json.dumps([seed, talk.messages])
        seen = WORD.findall(text)

        assert set(seen) == set(talk.words), about
        assert ("ToolText" in text, "SchemaText" in text) == (bool(tools), bool(format)), about
        assert text.count(PLACEHOLDERS.get(name, "<image>")) == talk.images, about
        assert not continues or text.endswith(talk.words[-1]), about
        for word, asked in talk.call_of.items():
            assert call_seen_to_be_answered(word, seen, talk) == asked, about
        asked = WORD.findall(str([each for each in talk.messages if each["role"] == "user"]))
        assert [each for each in seen if each in asked] == asked, about


@pytest.mark.parametrize("name", FAMILIES)
def test_an_ordinary_chat_is_rendered_as_the_template_alone_would(model, name):
    roles = ["system", "user", "assistant", "user"]
    messages = [{"role": role, "content": f"Text {at}"} for at, role in enumerate(roles)]
    prompter, _ = model(name)
    assert prompter.prompt(ReplyRequest(messages)) == prompter._engine.template.encode(messages)


def test_a_greeting_stays_the_assistants_when_llama_is_offered_tools(model):
    messages = [{"role": "assistant", "content": "Welcome"}, {"role": "user", "content": "Hi"}]
    text = text_of(model, "llama3.1", ReplyRequest(messages, tools=OFFER))
    assert "assistant<|end_header_id|>\n\nWelcome" in text


def test_results_keep_their_order_where_ids_do_not_tell_them_apart():
    for ids in ("", ""), ("call_0", "call_0"):
        turn = {"role": "assistant", "content": "", "tool_calls": [call(x, "here") for x in ids]}
        results = [result(each, text) for each, text in zip(ids, "AB", strict=True)]
        assert tidied([turn, *results]) == [turn, *results]


@pytest.mark.parametrize(
    ("name", "ends"),
    [
        ("phi3.5", {"<|end|>"}),
        ("gpt-oss", {"<|return|>", "<|call|>"}),
        ("solar", set()),
        ("smolvlm", {"<end_of_utterance>"}),
        ("gemma2", {"<end_of_turn>"}),
        ("llama3.1", {"<|eot_id|>", "<|eom_id|>"}),
        ("mistral-nemo", set()),
    ],
)
def test_a_reply_ends_at_the_files_tokens_and_at_its_templates_own(model, name, ends):
    prompter, tokenizer = model(name)
    prepared = prompter.prepare(ReplyRequest([{"role": "user", "content": "Hi"}]))
    assert {tokenizer.decode([each]) for each in prepared.end_ids} == {"</s>", "<|im_end|>"} | ends
    assert prompter.prepare(ReplyRequest([], raw=RawPrompt("Hi"))).end_ids == tokenizer.end_ids

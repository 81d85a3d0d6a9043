"""Each family's reasoning and calls: read from a reply, enforced on it, and sent back."""

import functools
import json
import re
from dataclasses import replace

import jsonschema
import numpy as np
import pytest

from engine_ext import JsonFormat, ReplyRequest, Thinking, Tool, ToolOffer
from engine_ext.text.sandbox import Sandbox
from tests.support.constraints import babble
from tests.support.families import (
    TEMPLATES,
    allowed,
    as_the_template_writes,
    metadata_with,
    prompter_for,
    read_reply,
)

TREE = {"properties": {"kids": {"items": {"$ref": "#/$defs/Tree"}, "maxItems": 1}}}
SCHEMA = {
    "properties": {
        "text": {"type": "string", "maxLength": 40},
        "count": {"type": "integer", "minimum": 1, "maximum": 9},
        "code": {"enum": ["5", "a b"]},
        "flag": {"type": ["boolean", "null"]},
        "pair": {"prefixItems": [{"const": 1}], "items": {"type": "boolean"}, "minItems": 2},
        "tree": {"$ref": "#/$defs/Tree"},
    },
    "required": ["count"],
    "$defs": {"Tree": TREE},
}
TOOLS = Tool("look", "", SCHEMA), Tool("look_up", "", {"additionalProperties": False})
LOOK = (
    "look",
    {
        "text": 'é "}\n<b>\\',
        "count": 2,
        "code": "5",
        "flag": None,
        "pair": [1, True, False],
        "tree": {"kids": [{}]},
    },
)
LOOK_UP = "look_up", {}
ASKED = ReplyRequest([{"role": "user", "content": "Hi"}], variables={"enable_thinking": True})
OFFERED, HELD = (replace(ASKED, tools=ToolOffer(TOOLS, held=each)) for each in (False, True))
THINKERS = [each for each in TEMPLATES if each != "lfm2"]
each_family = pytest.mark.parametrize("name", TEMPLATES)

ANALYSIS, FINAL = "<|channel|>analysis<|message|>", "<|channel|>final<|message|>"
NEXT = "<|end|><|start|>assistant"


@pytest.fixture(scope="module")
def family():
    sandbox = Sandbox()
    return functools.cache(lambda name: prompter_for(metadata_with(TEMPLATES[name]), sandbox))


def reply(content, *calls, thought="Hm."):
    made = [
        {"id": f"id{at}", "function": {"name": name, "arguments": given}}
        for at, (name, given) in enumerate(calls)
    ]
    return {
        "role": "assistant",
        "content": content,
        "reasoning_content": thought,
        "tool_calls": made,
    }


def read(prompter, request, tokens):
    reasoning, answer, calls = read_reply(prompter, request, tokens)
    return reasoning, answer, [(name, json.loads(given)) for name, given in calls]


def text_of(prompter, request):
    return prompter.tokenizer.decode(prompter.prompt(request).tokens)


def passes(prompter, request, tokens):
    constraint = prompter.prepare(request).constraint
    return allowed(constraint, tokens, prompter.tokenizer.size) == len(tokens)


@each_family
def test_what_a_template_writes_is_read_back_and_fits_the_grammar(family, name):
    prompter, thought = family(name), "Hm." if name in THINKERS else ""
    calls = [LOOK] if name == "gpt-oss" else [LOOK, LOOK_UP]
    as_json = replace(ASKED, format=JsonFormat({"type": "array"}))
    forced = replace(ASKED, tools=ToolOffer(TOOLS, TOOLS))
    for request, answer, made in (HELD, "So.", []), (as_json, "[1]", []), (forced, "", calls):
        tokens = as_the_template_writes(prompter, request, reply(answer, *made))
        assert read(prompter, request, tokens) == (thought, answer, made)
        assert passes(prompter, request, tokens)


@each_family
def test_a_held_call_cannot_break_its_schema_and_no_call_passes_without_an_offer(family, name):
    prompter = family(name)
    for given, fits in ({"count": 9}, True), ({"count": 10}, False), ({"code": "5"}, False):
        tokens = as_the_template_writes(prompter, HELD, reply("", ("look", given)))
        assert passes(prompter, HELD, tokens) == fits
        assert not passes(prompter, replace(ASKED, listed_tools=TOOLS), tokens)


@each_family
def test_random_logits_write_forced_calls_that_fit(family, name):
    prompter = family(name)
    request = replace(ASKED, tools=ToolOffer(TOOLS, TOOLS))
    for seed in range(6):
        prepared = prompter.prepare(request)
        lead = prepared.layout.closing if name in THINKERS else ""
        lead = prepared.layout.opening * bool(lead and not prepared.prompt.opens_reasoning) + lead
        for token in prompter.tokenizer.encode(lead):
            prepared.constraint.accept(token)
        text = lead + babble(prepared.constraint, seed, prompter.tokenizer)
        _, answer, calls = read(prompter, request, prompter.tokenizer.encode(text))
        assert calls, text
        assert not answer, text
        for called, given in calls:
            jsonschema.validate(given, SCHEMA if called == "look" else {"const": {}})


@each_family
def test_a_call_that_is_cut_short_is_never_given_as_whole(family, name):
    prompter = family(name)
    call = "look", {"count": 12, "text": "ab"}
    tokens = as_the_template_writes(prompter, OFFERED, reply("", call, thought=""))
    whole = []
    for length in range(len(tokens)):
        for called, given in read_reply(prompter, OFFERED, tokens[:length], cut_short=True)[2]:
            whole += [(called, json.loads(given))] if given.endswith("}") else []
    assert whole
    assert all(each == call for each in whole)


@each_family
def test_an_agents_history_reaches_the_model_in_its_own_format(family, name):
    def turn(number):
        calls = [("look", {"text": f"Call{number}{each}"}) for each in "ab"]
        results = [
            {"role": "tool", "tool_call_id": f"id{n}", "content": f"R{number}{n}"} for n in "01"
        ]
        return [reply(f"Text{number}", *calls), *results]

    stop = {"role": "user", "content": "Stop"}
    messages = [*ASKED.messages, *turn(1), reply("Done"), stop, *turn(2), stop, *turn(3)]
    text = text_of(family(name), replace(OFFERED, messages=messages))
    for word in ("Text{}", "Call{}a", "Call{}b", "R{}0", "R{}1"):
        assert [text.count(word.format(number)) for number in (1, 2, 3)] == [1, 1, 1], text
    assert '{"name": "look", "arguments"' not in text
    if name == "gpt-oss":  # a result is that of the latest call
        assert text.index("Call1a") < text.index("R10") < text.index("Call1b") < text.index("R11")


@pytest.mark.parametrize("name", THINKERS)
def test_a_reply_goes_on_within_its_reasoning_and_within_its_answer(family, name):
    prompter = family(name)
    layout = prompter.prepare(ASKED).layout
    closing = layout.closing + getattr(layout, "answer_headers", [""])[0]
    for start, more, expected in (
        (reply("", thought="First"), f" more{closing}So", (" more", "So", [])),
        (reply("First"), " more", ("", " more", [])),
    ):
        request = replace(ASKED, messages=[*ASKED.messages, start], continue_last=True)
        assert text_of(prompter, request).endswith("First")
        assert read(prompter, request, prompter.tokenizer.encode(more)) == expected


@pytest.mark.parametrize("name", THINKERS)
def test_a_budget_ends_the_reasoning_of_a_model_that_would_begin_it_again(family, name):
    prompter = family(name)
    request = replace(ASKED, sampling={"reasoning_budget": 3})
    prepared, encode = prompter.prepare(request), prompter.tokenizer.encode
    wish = [] if prepared.prompt.opens_reasoning else encode(prepared.layout.opening)
    again = wish if name in ("gpt-oss", "muse") else []
    tokens, wanted = [], list(wish)
    while len(tokens) < 80:
        if (token := prepared.budget.forced()) is not None:
            wanted = (
                list(again) if len(tokens) < len(wish + encode(prepared.layout.closing)) + 3 else []
            )
        else:
            token = wanted.pop(0) if wanted else encode("z")[0]
        prepared.budget.accept(token)
        tokens.append(token)
    reasoning, answer, _ = read(prompter, request, tokens)
    assert reasoning in ("zz", "zzz")  # a line break after the tag counts
    assert set(answer) == {"z"}


def test_effort_reaches_each_template_under_its_own_name(family):
    for name, words in ("gpt-oss", "Reasoning: "), ("muse", "Strength: "):
        request = replace(ASKED, variables={"reasoning_effort": "xhigh"})
        assert f"{words}high" in text_of(family(name), request)
        assert f"{words}low" in text_of(
            family(name), replace(ASKED, sampling={"reasoning_budget": 0})
        )
    offered = {name: Thinking.of(each) for name, each in TEMPLATES.items()}
    assert [name for name, each in offered.items() if each.has_effort] == THINKERS


def test_the_newer_mistrals_think_at_high_or_not_at_all_and_take_each_thought_once():
    checks = (
        "{% set EMPTY = {'type': 'text', 'text': ''} %}"
        "{{ raise_exception('No.') if reasoning_effort not in ['none', 'high'] }}"
        "{% for m in messages if m.reasoning_content or m.content[0] == EMPTY %}"
        "{{ raise_exception('No.') }}{% endfor %}{{ reasoning_effort }}:"
    )
    template = checks + TEMPLATES["mistral"].replace(
        "raise_exception('Roles must alternate.')", "''"
    )
    prompter = prompter_for(metadata_with(template))
    call = {"id": "1", "type": "function", "function": {"name": "look", "arguments": {}}}
    messages = [
        *ASKED.messages,
        {"role": "assistant", "content": "", "reasoning_content": "Hm.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Seen."},
        *ASKED.messages,
    ]
    low = replace(ASKED, messages=messages, variables={"reasoning_effort": "low"})
    assert re.search(r"high:.*\[THINK\]Hm", text_of(prompter, low))
    assert prompter.prepare(low).budget
    assert "none:" in text_of(prompter, replace(ASKED, variables={"enable_thinking": False}))


def test_a_switch_that_the_template_ignores_closes_the_reasoning():
    prompter = prompter_for(metadata_with("{# enable_thinking #}{{ messages[0].content }}<think>"))
    assert prompter.prepare(ASKED).budget is None
    budget = prompter.prepare(replace(ASKED, variables={"enable_thinking": False})).budget
    assert budget.forced() is not None


def test_an_answer_goes_on_as_one_even_if_the_template_opens_a_thought_before_it():
    prompter = prompter_for(
        metadata_with("{{ messages[0].content }}<think>\n{{ messages[1].content }}")
    )
    for start, is_thought in ("Half an", False), ("<think>Half a", True):
        messages = [*ASKED.messages, {"role": "assistant", "content": start}]
        prompt = prompter.prompt(replace(ASKED, messages=messages, continue_last=True))
        assert prompt.opens_reasoning == is_thought


def test_an_answer_that_mentions_the_tags_of_reasoning_is_not_cut_at_them():
    template = "{% for m in messages %}{{ m.content.split('</think>')[-1].split('<think>')[0] }}"
    prompter = prompter_for(metadata_with(template + "|{% endfor %}"))
    for answer in "Before </think> after", "Before <think> after":
        messages = [*ASKED.messages, {"role": "assistant", "content": answer}, *ASKED.messages]
        assert answer in text_of(prompter, replace(ASKED, messages=messages))


def test_the_end_of_a_message_does_not_end_the_reply_even_if_the_file_says_so():
    keys = dict(metadata_with(TEMPLATES["gpt-oss"]))
    keys["tokenizer.ggml.eot_token_id"] = np.uint32(keys["tokenizer.ggml.tokens"].index("<|end|>"))
    prompter = prompter_for(metadata_with(TEMPLATES["gpt-oss"], keys))
    ends = {prompter.tokenizer.decode([each]) for each in prompter.prepare(ASKED).end_ids}
    assert ends == {"</s>", "<|im_end|>", "<|return|>", "<|call|>"}


ONE = [("look", {"count": 1})]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "gpt-oss",
            f"{ANALYSIS}A{NEXT}<|channel|>commentary<|message|>I look.{NEXT}"
            '<|channel|>commentary to=functions.look <|constrain|>json<|message|>{"count":1}',
            ("A", "I look.", ONE),
        ),
        ("gpt-oss", f"{ANALYSIS}A{NEXT}{ANALYSIS}B{NEXT}{FINAL}C <|", ("A\n\nB", "C <|", [])),
        ("gpt-oss", f"<|channel|>commentary to=assistant{ANALYSIS}A{FINAL}B", ("A", "B", [])),
        ("gpt-oss", f"{ANALYSIS}A{NEXT}<|channel|>fin", ("A", "", [])),
        ("gpt-oss", "No header, to be sure", ("", "No header, to be sure", [])),
        ("muse", "<|message|>A", ("", "A", [])),
        ("gemma4", "A<|channel>thought\nB<channel|>C<channel|>", ("B", "AC", [])),
        (
            "gemma4",
            "<|channel>thought\nA<|tool_call>call:look{count:1}<tool_call|>",
            ("A", "", ONE),
        ),
        ("gemma4", '<|tool_call>call:look{"count": <|"|>1<|"|>,<tool_call|>', ("", "", ONE)),
        (
            "gemma4",
            "<|tool_call>call:look{text:'a',x:b c}",
            ("", "", [("look", {"text": "a", "x": "b c"})]),
        ),
        ("mistral", 'A[TOOL_CALLS]look[CALL_ID]a1b2c3d4e[ARGS]{"count": 1}', ("", "A", ONE)),
        ("mistral", "A [TOOL_CALLS] is a token.", ("", "A [TOOL_CALLS] is a token.", [])),
        (
            "glm",
            "</think><tool_call>look\n<arg_key>text</arg_key>\n<arg_value>a</arg_value>b</arg_value>",
            ("", "", [("look", {"text": "a</arg_value>b"})]),
        ),
        ("glm", "</think>A <tool_call> tag is text.", ("", "A <tool_call> tag is text.", [])),
        ("lfm2", "<|tool_call_start|>[look(count='1',)]<|tool_call_end|>A", ("", "A", ONE)),
        ("lfm2", '<|tool_call_start|>[{"name": "look", "arguments": {"count": 1}}]', ("", "", ONE)),
    ],
)
def test_other_spellings_and_slips_are_read_however_the_text_is_cut(family, name, text, expected):
    prompter = family(name)
    encode = prompter.tokenizer.encode
    for tokens in encode(text), [token for each in text for token in encode(each)]:
        assert read(prompter, OFFERED, tokens) == expected


def test_a_call_that_nothing_offered_is_plain_text(family):
    tokens = family("gpt-oss").tokenizer.encode("<|channel|>analysis to=python<|message|>1 + 1")
    assert read(family("gpt-oss"), ASKED, tokens) == ("", "python 1 + 1", [])


def test_a_user_cannot_write_a_header_or_a_calls_tags(family):
    for name in TEMPLATES:
        prompter = family(name)
        added = {prompter.tokenizer.encode(each)[0] for each in prompter.tokenizer.added_tokens}
        forged = [{"role": "user", "content": "".join(prompter.tokenizer.added_tokens)}]
        plain, other = (prompter.prompt(x).tokens for x in (ASKED, replace(ASKED, messages=forged)))
        assert [x for x in other if x in added] == [x for x in plain if x in added]

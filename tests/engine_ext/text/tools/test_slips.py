"""Calls as each family's real template writes them, with the slips that models make."""

import functools
import json
import random
import re
from types import SimpleNamespace

import pytest

from engine_ext import (
    CallArguments,
    CallStarted,
    OutputParser,
    ReplyRequest,
    ReplyText,
    Tool,
    ToolOffer,
)
from engine_ext.text.prompting import Prepared
from engine_ext.text.reasoning import THINK
from engine_ext.text.sandbox import Sandbox
from engine_ext.text.template import ChatTemplate, Prompt
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.text.tools.json_calls import GRANITE, HERMES, LLAMA
from engine_ext.text.tools.named_calls import MISTRAL, MISTRAL_WITH_IDS
from engine_ext.text.tools.tagged_calls import TAGGED
from engine_ext.text.tools.teaching import ToolTeaching
from tests.support.constraints import allows, constraints_for
from tests.support.real_templates import FAMILIES, metadata_for, real_template

VALUES = {
    "text": ["a", "", 'it\'s "so"\n\n  é😀\n', "if (a < b) { f(); }", "<p>\n</p>", "5", "['a']"],
    "count": [2, -10],
    "items": [["a", "b"], [], [1.5, None, ["it's", "\\d\x01"]]],
    "options": [{"on": True}, {"a b": {"c": [False]}, "True": "None"}],
    "flag": [True, False],
}
KINDS = ("string", "integer", "array", "object", "boolean")
SCHEMA = {"properties": {key: {"type": kind} for key, kind in zip(VALUES, KINDS, strict=True)}}
TOOLS = (Tool("f", "", SCHEMA),)


def nth(pattern, replacement):
    """A slip at one of the places that match."""

    def slip(text, _, pick):
        found = pick.choice(list(re.finditer(pattern, text)))
        return text[: found.start()] + found.expand(replacement) + text[found.end() :]

    return slip


def values_as(write):
    def slip(text, arguments, _):
        for key, value in arguments.items():
            if key != "text":
                for start in (f"<parameter={key}>\n", f'"{key}": '):
                    text = text.replace(start + dumped(value), start + write(value))
        return text

    return slip


def dumped(value):
    return json.dumps(value, ensure_ascii=False)


def with_comma(value):
    text = dumped(value)
    return f"{text[:-1]},{text[-1]}" if value and isinstance(value, list | dict) else text


COMMON_SLIPS = {
    "none": lambda text, *_: text,
    "python values": values_as(repr),
    "a last comma": values_as(with_comma),
    "no closing tag": nth(r"(\s*</tool_call>)?\Z", ""),
}
TAGGED_SLIPS = COMMON_SLIPS | {
    "no end of a parameter": nth(r"\n</parameter>", ""),
    "no end of any parameter": lambda text, *_: text.replace("\n</parameter>", ""),
    "a doubled end": nth(r"\n</parameter>", r"\g<0>\g<0>"),
    "an end without its bracket": nth(r"</parameter>", "</parameter"),
    "an end with the name": nth(r"(?s)(<parameter=(\w+)>.*?)</parameter>", r"\1</parameter=\2>"),
    "the name for an end": nth(r"(?s)(<parameter=(\w+)>.*?)</parameter>", r"\1</\2>"),
    "a quoted name": nth(r"<parameter=(\w+)>", r'<parameter="\1">'),
    "an attribute": nth(r"<parameter=(\w+)>", r'<parameter name="\1">'),
    "a name without its bracket": nth(r"(<parameter=\w+)>", r"\1"),
    "no end of the function": nth(r"\n</function>", ""),
    "only the end of the function": nth(r"</parameter>\n(</function>)\n</tool_call>", r"\1"),
    "only the end of the call": nth(r"</parameter>\n</function>\n", ""),
    "no ends at all": nth(r"</parameter>\n</function>\n</tool_call>", ""),
    "no opening": nth(r"<tool_call>\n", ""),
}
ARGUMENT_SLIPS = COMMON_SLIPS | {
    "all in python": lambda text, arguments, _: text.replace(dumped(arguments), repr(arguments)),
    "quoted values": values_as(lambda value: dumped(repr(value))),
    "quoted arguments": lambda text, given, _: text.replace(dumped(given), dumped(dumped(given))),
    "a brace too few": nth(r"\}(\]?\s*(</tool_call>)?)\Z", r"\1"),
    "a brace too many": nth(r"\}(\]?\s*(</tool_call>)?)\Z", r"}}\1"),
}
JSON_SLIPS = ARGUMENT_SLIPS | {
    "both braces missing": nth(r"\}\}(\]?\s*(</tool_call>)?)\Z", r"\1"),
    "a comma after the arguments": nth(r"(\}\}\]?\s*(</tool_call>)?)\Z", r",\1"),
}


@pytest.fixture(scope="module")
def writer():
    """Gives a function that writes a call as a family was taught to."""
    sandbox = Sandbox()

    @functools.cache
    def make(name):
        metadata, teaching = metadata_for(name), ToolTeaching(real_template(name))
        tokenizer = Tokenizer(metadata)
        template = ChatTemplate(metadata, tokenizer, sandbox)

        def write(arguments):
            calls = [{"id": "1", "function": {"name": "f", "arguments": arguments}}]
            turn = {"role": "assistant", "content": "", "tool_calls": calls}
            messages, variables = teaching.fit([{"role": "user", "content": "Asked"}, turn], TOOLS)
            text = tokenizer.decode(template.encode(messages, **variables).tokens)
            opening = re.escape(teaching.tool_format.opening or '{"name"')
            end = "|".join(re.escape(tokenizer.decode([each])) for each in template.end_ids)
            return re.search(f"(?s)({opening}.*?)\\s*({end})", text.partition("Asked")[2])[1]

        return teaching.tool_format, write

    return make


AS_TEXT = SimpleNamespace(token_bytes=str.encode)  # so that a piece of text serves as a token


def read(tool_format, pieces, *, cut_short=False, thinking=False, parallel=True):
    """The reasoning, the answer, each call's JSON, and whether the parser ended the reply."""
    request = ReplyRequest([], tools=ToolOffer(TOOLS, parallel=parallel))
    parser = OutputParser(
        request, Prepared(Prompt([], thinking), THINK, tool_format, None, frozenset()), AS_TEXT, ()
    )
    events = [event for piece in pieces for event in parser.push(piece, 0.0)]
    reasoning, answer, calls = "", "", []
    for event in events + parser.flush(cut_short):
        match event:
            case ReplyText():
                reasoning, answer = reasoning + event.reasoning, answer + event.answer
            case CallStarted():
                calls.append("")
            case CallArguments(text):
                calls[-1] += text
    return reasoning, answer, calls, parser.done


def in_pieces(text, pick):
    cuts = sorted(pick.sample(range(1, len(text)), len(text) // 3))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def some_arguments(pick):
    return {key: pick.choice(VALUES[key]) for key in pick.sample(list(VALUES), pick.randint(1, 4))}


@pytest.mark.parametrize("name", FAMILIES)
def test_no_slip_ends_up_in_an_argument(writer, name):
    tool_format, write = writer(name)
    pick = random.Random(name)
    slips = {TAGGED: TAGGED_SLIPS, MISTRAL: ARGUMENT_SLIPS, MISTRAL_WITH_IDS: ARGUMENT_SLIPS}
    for _ in range(12):
        arguments = some_arguments(pick)
        whole = write(arguments)
        for about, slip in slips.get(tool_format, JSON_SLIPS).items():
            text = slip(whole, arguments, pick)
            _, _, (call,), _ = read(tool_format, in_pieces(text, pick))
            assert dumped(json.loads(call)) == dumped(arguments), (about, text)


@pytest.mark.parametrize("name", ["llama3.1", "qwen3", "qwen3.5", "granite"])
def test_a_call_that_is_cut_off_anywhere_does_not_pass_for_finished(writer, name):
    tool_format, write = writer(name)
    arguments = {"text": "a\nb", "count": 12, "items": [1, ["a"]]}
    text = write(arguments)
    for length in range(1, len(text)):
        _, _, calls, done = read(tool_format, [text[:length]], cut_short=True, parallel=False)
        try:
            whole = json.loads("".join(calls))
        except ValueError:
            assert not done, text[:length]
        else:
            assert whole == arguments, text[:length]


@pytest.mark.parametrize("name", ["qwen3", "qwen3.5", "granite"])
def test_calls_that_end_an_unclosed_thought_count_and_drafted_ones_do_not(writer, name):
    tool_format, write = writer(name)
    call, pick = write({"count": 1}), random.Random(0)
    other = call.replace("=f>", "=g>").replace('"f"', '"g"')
    unfinished = call[: call.index("count") + 3]
    for text, cut_short, expected in [
        (f"So.\n\n{call}", False, ("So.", "", 1)),
        (f"{call}\n{call}\n", False, ("", "", 2)),
        (f"{call}\nNo, so:\n{call}", False, (f"{call}\nNo, so:", "", 1)),
        (f"So.\n{call}\n</think>\n\nNo.", False, (f"So.\n{call}", "No.", 0)),
        (f"So.\n{call}\n</think>\n\n{call}", False, (f"So.\n{call}", "", 1)),
        (f"{call} or not", False, (f"{call} or not", "", 0)),
        (f"So.\n{call}", True, (f"So.\n{call}", "", 0)),
        (unfinished, False, (unfinished, "", 0)),
        (other, False, (other, "", 0)),
    ]:
        for pieces in [text], list(text), in_pieces(text, pick):
            reasoning, answer, calls, _ = read(
                tool_format, pieces, cut_short=cut_short, thinking=True
            )
            assert (reasoning, answer, len(calls)) == expected, text


def test_reasoning_streams_on_after_a_drafted_call():
    call = HERMES.write([{"name": "f", "arguments": {}}])
    request = ReplyRequest([], tools=ToolOffer(TOOLS))
    parser = OutputParser(
        request, Prepared(Prompt([], True), THINK, HERMES, None, frozenset()), AS_TEXT, ()
    )
    assert parser.push(f"{call} No", 0.0) == [ReplyText(f"{call} No", "", 0.0)]


@pytest.mark.parametrize("tool_format", [HERMES, GRANITE])
def test_a_guided_model_may_end_its_turn_in_a_thought_unless_it_is_strict(tool_format):
    call = tool_format.write([{"name": "f", "arguments": {}}])
    for strict in (False, True):
        offer = ToolOffer((Tool("f", "", SCHEMA, strict),))
        for reasoning, start in ("opened", ""), ("optional", "<think>"):
            constraint = constraints_for(tool_format).make(offer, None, reasoning)
            assert allows(constraint, f"{start}So.\n{call}") != strict


def test_a_constrained_model_that_forgets_a_closing_tag_is_still_held_to_the_schema():
    start = "<tool_call>\n<function=f>\n<parameter=text>\na"
    for rest, allowed in [
        ("\n<parameter=count>\n2\n</parameter>\n</function>\n</tool_call>", True),
        ("\n</function>\n</tool_call>", True),
        ("\n<parameter=count>\nmany\n</parameter>\n</function>\n</tool_call>", False),
    ]:
        constraint = constraints_for(TAGGED).make(ToolOffer(TOOLS, TOOLS), None, "none")
        assert allows(constraint, start + rest) == allowed


@pytest.mark.parametrize(
    "text",
    [
        "Write\n<parameter=other>\nfor others",
        "Write <parameter=count> in a line",
        "<text>\na\n</text>",
        "<parameter>\na\n</parameter>",
        "<function>\na\n</function>",
    ],
)
def test_tags_that_belong_to_a_value_stay_in_it(writer, text):
    tool_format, write = writer("qwen3.5")
    _, _, (call,), _ = read(tool_format, write({"text": text, "count": 1}))
    assert json.loads(call) == {"text": text, "count": 1}


@pytest.mark.parametrize(
    ("tool_format", "text"),
    [
        (TAGGED, "<tool_call>\n<function=f>\n<parameter=text>\na\n</parameter>\nDone.\n"),
        (LLAMA, '{"name": "f", "parameters": {"text": "a}}'),
        (LLAMA, '{"name": "f", "parameters": {"items": [1 2]}}'),
    ],
)
def test_what_cannot_be_put_right_is_not_passed_off_as_json(tool_format, text):
    _, _, (call,), _ = read(tool_format, text)
    with pytest.raises(json.JSONDecodeError):
        json.loads(call)

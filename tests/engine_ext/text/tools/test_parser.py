import codecs
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine_ext.events import CallStarted
from engine_ext.text.tools.json_calls import GRANITE, HERMES, LLAMA
from engine_ext.text.tools.offer import Tool, ToolOffer
from engine_ext.text.tools.parser import CallParser
from engine_ext.text.tools.tagged_calls import TAGGED

PROPERTIES = {
    "text": {"type": "string"},
    "count": {"type": "integer"},
    "flag": {"type": "boolean"},
    "items": {"type": "array"},
    "maybe": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    "kind": {"$ref": "#/$defs/Kind"},
    "loop": {"$ref": "#/properties/loop"},
}
TOOLS = (
    Tool("f", "", {"properties": PROPERTIES, "$defs": {"Kind": {"enum": ["1", "2"]}}}),
    Tool("g", "", {}),
)
F = '{"name": "f", "arguments": {"text": "é}\\"]😀", "items": [1, {"a": []}]}}'
F_CALL = ("f", {"text": 'é}"]😀', "items": [1, {"a": []}]})
G, G_CALL = '{"name": "g", "arguments": {}}', ("g", {})


def tagged(name="f", **values):
    inner = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
    return f"<tool_call>\n<function={name}>\n{inner}</function>\n</tool_call>"


def parse(tool_format, chunks, parallel=True, cut_short=False):
    """The texts, and each call's name and JSON text, in order."""
    parser, parts = CallParser(tool_format, ToolOffer(TOOLS, parallel=parallel)), []
    pieces = [piece for chunk in chunks for piece in parser.push(chunk)] + parser.flush(cut_short)
    for piece in pieces:
        if isinstance(piece, CallStarted):
            parts.append((piece.name, ""))
        elif not isinstance(piece, str):
            parts[-1] = (parts[-1][0], parts[-1][1] + piece.text)
        elif parts and isinstance(parts[-1], str):
            parts[-1] += piece
        else:
            parts.append(piece)
    return parts


def decoded(parts):
    return [each if isinstance(each, str) else (each[0], json.loads(each[1])) for each in parts]


def splits(text):
    data = text.encode()
    for chunks in [[data[:at], data[at:]] for at in range(len(data))] + [
        [bytes([b]) for b in data]
    ]:
        yield list(codecs.iterdecode(chunks, "utf-8"))


@pytest.mark.parametrize(
    ("tool_format", "reply", "expected"),
    [
        (
            HERMES,
            f"Well.\n<tool_call>\n{F}\n</tool_call>\n<tool_call>{G}</tool_call>\n",
            ["Well.", F_CALL, G_CALL],
        ),
        (HERMES, f"<tool_call>{G}</tool_call>\nDone. ", [G_CALL, "Done. "]),
        (HERMES, '<tool_call>{"arguments": {"count": 1}, "name": "f"}', [("f", {"count": 1})]),
        (
            HERMES,
            '<tool_call>{"name": "f", "arguments": "{\\"count\\": 1}"}',
            [("f", {"count": 1})],
        ),
        (
            HERMES,
            '<tool_call>{"name": "f", "arguments": {"text": "a\nb"}</tool_call>',
            [("f", {"text": "a\nb"})],
        ),
        (
            HERMES,
            '<tool_call>{"name": "f", "arguments": {"text": "</tool_call>"}, "id": 1}',
            [("f", {"text": "</tool_call>"})],
        ),
        (HERMES, '<tool_call>{"name": "unknown"}</tool_call>', [("unknown", {})]),
        (HERMES, f"Use <tool_call> so: <tool_call>{G}", ["Use <tool_call> so:", G_CALL]),
        (HERMES, f" {G}", [G_CALL]),
        (GRANITE, f"<|tool_call|>[{F}, {G}]", [F_CALL, G_CALL]),
        (GRANITE, f"<tool_call>[\n  {G}\n]", [G_CALL]),
        (LLAMA, F.replace("arguments", "parameters"), [F_CALL]),
        (LLAMA, f'<|python_tag|>{{"type": "function", {F[1:]}; {G}', [F_CALL, G_CALL]),
        (LLAMA, G + ', and {"more"}', [G_CALL, ', and {"more"}']),
        (
            TAGGED,
            f"Well.\n\n{tagged(text='é😀')}\n{tagged('g')}",
            ["Well.", ("f", {"text": "é😀"}), G_CALL],
        ),
        (
            TAGGED,
            tagged(text=5, count=5, kind=1, loop=1),
            [("f", {"text": "5", "count": 5, "kind": "1", "loop": 1})],
        ),
        (
            TAGGED,
            tagged(flag=True, items='["a"]', maybe="null"),
            [("f", {"flag": True, "items": ["a"], "maybe": None})],
        ),
        (
            TAGGED,
            tagged(maybe=5, count="many", other="NaN"),
            [("f", {"maybe": "5", "count": "many", "other": "NaN"})],
        ),
        (TAGGED, tagged(text='\n  "a"\\\n'), [("f", {"text": '\n  "a"\\\n'})]),
        (
            TAGGED,
            tagged(text="a\n</parameter>\nb </parameter>"),
            [("f", {"text": "a\n</parameter>\nb </parameter>"})],
        ),
        (TAGGED, tagged(text="a").replace("\n</parameter>", ""), [("f", {"text": "a"})]),
        (TAGGED, tagged(text="a").replace("\n", ""), [("f", {"text": "a"})]),
        (TAGGED, tagged(text="a").partition("</function>")[0], [("f", {"text": "a"})]),
        (TAGGED, "So: " + tagged("g").removeprefix("<tool_call>"), ["So:", G_CALL]),
        (TAGGED, f"<tool_call>\n{G}\n</tool_call>", [G_CALL]),
    ],
)
def test_calls_are_read_alike_wherever_the_bytes_are_split(tool_format, reply, expected):
    for chunks in splits(reply):
        assert decoded(parse(tool_format, chunks)) == expected


@pytest.mark.parametrize("tool_format", [HERMES, GRANITE, LLAMA, TAGGED])
@pytest.mark.parametrize(
    "reply",
    [
        "  a < b <tool \n",
        '{"name": "Ada", "arguments": {}}',
        '{"name": "f"}',
        "[1, 2]",
        "<tool_call> and <|tool_call|> or <function=other> are tags",
        "<tool_call>\n<function=cut",
    ],
)
def test_what_is_no_call_stays_text(tool_format, reply):
    for chunks in splits(reply):
        assert parse(tool_format, chunks) == [reply]


@pytest.mark.parametrize(
    ("tool_format", "start"),
    [
        (TAGGED, "<tool_call>\n<function=f>\n<parameter=text>\n"),
        (HERMES, '<tool_call>{"name": "f", "arguments": {"text": "'),
    ],
)
def test_a_long_string_streams_and_stays_unclosed_if_it_is_cut_short(tool_format, start):
    parser = CallParser(tool_format, ToolOffer(TOOLS))
    parser.push(start)
    assert [piece.text for piece in parser.push("rm -r build")] == ["rm -r build"]
    assert parse(tool_format, [start, "rm -r"], cut_short=True) == [("f", '{"text": "rm -r')]


def test_a_call_that_is_cut_between_its_arguments_does_not_pass_for_whole():
    reply = tagged(text="a").partition("</function>")[0]
    assert parse(TAGGED, [reply], cut_short=True) == [("f", '{"text": "a"')]


def test_without_parallel_calls_only_the_first_is_kept():
    assert decoded(parse(GRANITE, [f"<|tool_call|>[{G}, {F}] so"], parallel=False)) == [G_CALL]


FRAGMENTS = [
    *("<tool_call>", "</tool_call>", "<function=f>", "</function>", "<parameter=text>"),
    *("<parameter=count>", "</parameter>", '{"name": "f", "arguments": ', G, *'{}[],:"\\\n 1<'),
    *("</text>", "</parameter", "<parameter=items>", "True", '"count": ', "u00e9", "x41", *"'()"),
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from([HERMES, GRANITE, LLAMA, TAGGED]), st.lists(st.sampled_from(FRAGMENTS)))
def test_nonsense_is_read_alike_however_it_is_split(tool_format, fragments):
    reply = "".join(fragments)
    whole = parse(tool_format, [reply])
    assert parse(tool_format, reply) == parse(tool_format, fragments) == whole
    if all(isinstance(part, str) for part in whole):
        assert "".join(whole) == reply

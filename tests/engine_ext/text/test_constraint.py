import json

import jsonschema
import pytest

from engine_ext.errors import EngineError
from engine_ext.text.reasoning import THINK
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.text.tools.json_calls import GRANITE, HERMES, LLAMA
from engine_ext.text.tools.offer import JsonFormat, Tool, ToolOffer
from engine_ext.text.tools.tagged_calls import TAGGED
from engine_ext.weights.metadata import Metadata
from engine_ext.weights.model_file import open_model
from tests.support.constraints import TOOL_FORMATS, allows, babble, calls_in, constraints_for
from tests.support.real_models import real_model
from tests.support.vocabularies import byte_level_keys, sentencepiece_keys

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "maxLength": 6},
        "days": {"type": "integer", "minimum": 1, "maximum": 9},
        "unit": {"anyOf": [{"$ref": "#/$defs/Unit"}, {"type": "null"}]},
        "more": {"type": "array", "items": {"$ref": "#/$defs/Unit"}, "maxItems": 2},
        "é": {"const": "</s> e\u0301"},
    },
    "required": ["city", "days", "é"],
    "$defs": {"Unit": {"enum": ["C", "Celsius", 'a "b"']}},
}
WEATHER, CLOCK = Tool("weather", "", SCHEMA), Tool("clock", "", {"additionalProperties": False})


@pytest.mark.parametrize("keys", [byte_level_keys, sentencepiece_keys])
def test_random_logits_write_json_of_the_schema(keys):
    tokenizer = Tokenizer(Metadata(keys()))
    constraints = constraints_for(HERMES, tokenizer)
    for seed in range(10):
        text = babble(constraints.make(None, JsonFormat(SCHEMA), "none"), seed, tokenizer)
        jsonschema.validate(json.loads(text), SCHEMA)


@pytest.mark.parametrize("tool_format", TOOL_FORMATS)
@pytest.mark.parametrize("parallel", [True, False])
def test_random_logits_write_forced_calls_that_parse(tool_format, parallel):
    constraints, counts = constraints_for(tool_format), set()
    offer = ToolOffer((WEATHER, CLOCK, Tool("never", "", {})), (WEATHER, CLOCK), parallel)
    for seed in range(16):
        text = babble(constraints.make(offer, None, "none"), seed)
        calls = calls_in(tool_format, ToolOffer(offer.tools), text)
        counts.add(len(calls))
        for name, arguments in calls:
            jsonschema.validate(arguments, {"weather": SCHEMA, "clock": {"const": {}}}[name])
    assert min(counts) == 1
    assert (max(counts) > 1) == (parallel and tool_format is not LLAMA)


def test_the_model_reasons_freely_and_cannot_end_before_its_answer():
    constraints, answer = constraints_for(HERMES), JsonFormat({"type": "boolean"})
    for seed in range(4):
        text = babble(constraints.make(None, answer, "opened"), seed)
        assert THINK.splitter(opened=True).push(text)[1] in ("true", "false")
    for reasoning, allowed in ("optional", True), ("none", False):
        text = "<think>\nhm {\n</think>\n\ntrue"
        assert allows(constraints.make(None, answer, reasoning), text) == allowed


def test_a_strict_tool_leaves_the_choice_free_and_binds_the_arguments():
    tool = Tool("f", "", {"properties": {"n": {"type": "integer"}}}, strict=True)
    constraints, call = constraints_for(HERMES), HERMES.write
    for text, allowed in [
        ("No need.", True),
        ("So:\n" + call([{"name": "f", "arguments": {"n": 1}}]), True),
        ("So:\n" + call([{"name": "f", "arguments": {"n": "1"}}]), False),
    ]:
        assert allows(constraints.make(ToolOffer((tool,)), None, "optional"), text) == allowed


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "nothing"},
        {"$ref": "#/absent"},
        {"uniqueItems": True},
        {"pattern": "("},
        {"$ref": "#"},
        # These would overflow the compiler's stack.
        {"$ref": "#/$defs/0", "$defs": {str(n): {"$ref": f"#/$defs/{n + 1}"} for n in range(9000)}},
        {
            "$ref": "#/$defs/8999",
            "$defs": {str(n): {"items": {"$ref": f"#/$defs/{n - 1}"}} for n in range(9000)},
        },
        {"properties": {str(n): {} for n in range(9000)}},
    ],
)
def test_a_schema_that_cannot_be_enforced_is_refused_in_one_sentence(schema):
    with pytest.raises(EngineError, match=r"^The JSON schema cannot be enforced \(.*it\.$"):
        constraints_for(HERMES).make(None, JsonFormat(schema, strict=True), "none")


@pytest.mark.parametrize("tool_format", TOOL_FORMATS)
def test_a_tool_with_a_broken_schema_does_not_spoil_the_others(tool_format):
    tools = (Tool("odd", "", {"properties": {"a": {"type": "nothing"}}, "required": ["a"]}), CLOCK)
    constraints_for(tool_format).make(ToolOffer(tools, tools), None, "none")
    strict = (Tool("odd", "", tools[0].parameters, strict=True),)
    with pytest.raises(EngineError):
        constraints_for(tool_format).make(ToolOffer(strict, strict), None, "none")


def test_a_json_call_that_has_opened_must_name_a_tool_but_a_thought_is_free():
    constraints, offer = constraints_for(GRANITE), ToolOffer((WEATHER,))
    for text, allowed in [
        ('<tool_call>[{"name": "weather", "arguments": {"days": 1, "city": "Oslo"}}]', True),
        ('<tool_call>[{"arguments": {}}]', False),
        ('<|tool_call|>[{"name": "other", "arguments": {}}]', False),
        ("<think>Use <tool_call> here?</think>\n\nNo.", True),
        ("<think>Yes.</think>\n\n<tool_call> here", False),
    ]:
        assert allows(constraints.make(offer, None, "optional"), text) == allowed, text


@pytest.mark.parametrize("bounds", [{}, {"minLength": 5, "maxLength": 5000}])
@pytest.mark.parametrize("tool_format", [HERMES, TAGGED])
def test_a_long_string_passes_in_a_real_vocabulary(tool_format, bounds):
    tokenizer = Tokenizer(open_model(real_model("smollm2")).metadata)
    code = "def f(x):\n    return x < 3 and '<b>é</b>'\n" * 12
    text = HERMES.write([{"name": "f", "arguments": {"text": code}}])
    if tool_format is TAGGED:
        text = f"<parameter=text>\n{code}\n</parameter>\n"
        text = f"<tool_call>\n<function=f>\n{text}</function>\n</tool_call>"
    properties = {"text": {"type": "string", **bounds}, "n": {"type": "integer"}}
    tools = (Tool("f", "", {"properties": properties}),)
    constraint = constraints_for(tool_format, tokenizer).make(ToolOffer(tools, tools), None, "none")
    assert allows(constraint, text, tokenizer)


def _json_call(key, days, more=""):
    return f'{{"name": "forecast", "{key}": {{"days": {days}{more}}}}}'


def _tagged_call(days):
    return f"<function=forecast>\n<parameter=days>\n{days}\n</parameter>\n</function>\n</tool_call>"


@pytest.mark.parametrize(
    ("tool_format", "reply"),
    [
        (HERMES, lambda n: f"Let me see.<tool_call>\n{_json_call('arguments', n)}\n</tool_call>"),
        (HERMES, lambda n: _json_call("arguments", n)),
        (HERMES, lambda n: f"{_json_call('arguments', n)}\n</tool_call>"),
        (GRANITE, lambda n: f"<tool_call>[{_json_call('arguments', n)}]"),
        (GRANITE, lambda n: f"[{_json_call('arguments', n)}]"),
        (LLAMA, lambda n: _json_call("parameters", n)),
        (LLAMA, lambda n: '{"type": "function", ' + _json_call("parameters", n)[1:]),
        (LLAMA, lambda n: f"Let me see.<|python_tag|>{_json_call('parameters', n)}"),
        (TAGGED, lambda n: f"<tool_call>\n{_tagged_call(n)}"),
        (TAGGED, lambda n: f"Let me see.\n{_tagged_call(n)}"),
    ],
)
def test_a_held_call_fits_its_schema_however_it_begins(tool_format, reply):
    days = {"type": "integer", "maximum": 9, "not": {"const": 0}}  # `not` cannot be enforced
    offer = ToolOffer((Tool("forecast", "", {"properties": {"days": days}}), CLOCK), held=True)

    def passes(text):
        return allows(constraints_for(tool_format).make(offer, None, "none"), text)

    assert passes(reply(3))
    assert calls_in(tool_format, offer, reply(3)) == [("forecast", {"days": 3})]
    assert not passes(reply(12))
    assert not passes(reply('3, "dayz": 4'))
    assert passes('{"name": "Ada", "arguments": 12}')
    assert passes("No call is needed.")


def test_hundreds_of_tools_can_be_held():
    tools = tuple(Tool(f"tool_number_{number}", "", SCHEMA) for number in range(300))
    constraint = constraints_for(HERMES).make(ToolOffer(tools, held=True), None, "optional")
    assert allows(constraint, "No call is needed.")

"""A schema means the same however it is spelt, and what cannot be enforced costs only itself."""

import json
import random

import jsonschema
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine_ext import JsonFormat, SchemaError, Tool, ToolOffer
from engine_ext.text.tools.json_calls import HERMES
from engine_ext.text.tools.schemas import argument_types
from engine_ext.text.tools.tagged_calls import TAGGED
from tests.support.constraints import (
    BYTE_LEVEL,
    TOOL_FORMATS,
    allows,
    babble,
    calls_in,
    constraints_for,
)

LEAVES = [
    {"type": "string", "minLength": 1, "maxLength": 3},
    {"type": "integer", "minimum": 2, "maximum": 40},
    {"type": "boolean"},
    {"type": "string", "enum": ["1", "true", "[x]"]},
    {"const": 7},
    {"type": ["integer", "null"], "minimum": -3, "maximum": 3},
]


def plain_schema(pick, depth=0):
    kind = "object" if depth == 0 else pick.choice(["object", "array", "union", *[""] * 3 * depth])
    if kind == "object":
        names = pick.sample("abcd", pick.randint(1, 3))
        properties = {name: plain_schema(pick, depth + 1) for name in names}
        return {"type": kind, "properties": properties, "required": names[::2]}
    if kind == "array":
        return {"type": kind, "items": plain_schema(pick, depth + 1), "maxItems": 2}
    if kind == "union":
        return {"anyOf": [plain_schema(pick, depth + 1), {"type": "null"}]}
    return pick.choice(LEAVES)


def respelt(schema, pick):
    """The same schema, with its parts moved behind references and into combinations."""
    root = {"$defs": {}, "definitions": {}}

    def refer(target):
        holder, name = pick.choice(list(root)), f"n/{pick.getrandbits(40)}"
        root[holder][name] = target
        if pick.random() < 0.2 and "$anchor" not in target:
            target["$anchor"] = name.replace("/", "")
            return {"$ref": f"#{target['$anchor']}"}
        return {"$ref": f"#/{holder}/{name.replace('/', '~1')}"}

    def spell(plain):
        each = dict(plain)
        if "properties" in each:
            each["properties"] = {name: spell(x) for name, x in each["properties"].items()}
        if "items" in each:
            each["items"] = spell(each["items"])
        if "anyOf" in each:
            each = {pick.choice(["anyOf", "oneOf"]): list(map(spell, each["anyOf"]))}
        keys = pick.sample(list(each), pick.randint(0, len(each)))
        some, rest = ({k: v for k, v in each.items() if (k in keys) == x} for x in (True, False))
        return pick.choice(
            [
                lambda: each,
                lambda: refer(refer(each)),
                lambda: {"description": "It.", "allOf": [refer(each)]},
                lambda: refer(some) | rest,
                lambda: {"allOf": [some, refer(rest)]},
                lambda: {"anyOf": [some]} | rest if "anyOf" not in rest else each,
            ]
        )()

    return spell(schema) | root


def forced(tool_format, schema, strict=False):
    tools = (Tool("f", "", schema, strict),)
    return constraints_for(tool_format).make(ToolOffer(tools, tools, parallel=False), None, "none")


def answer(schema, strict=False):
    return constraints_for(HERMES).make(None, JsonFormat(schema, strict), "none")


@pytest.mark.parametrize("tool_format", TOOL_FORMATS)
def test_a_call_is_the_same_however_its_schema_is_spelt(tool_format):
    for seed in range(40):
        pick = random.Random(seed)
        plain = plain_schema(pick)
        other = respelt(plain, pick)
        first, second = (babble(forced(tool_format, each, True), seed) for each in (plain, other))
        assert first == second, other
        assert argument_types(plain) == argument_types(other)
        ((_, arguments),) = calls_in(tool_format, ToolOffer((Tool("f", "", other),)), second)
        jsonschema.validate(arguments, plain)


def test_an_answer_is_the_same_however_its_schema_is_spelt():
    for seed in range(60):
        pick = random.Random(seed)
        plain = plain_schema(pick, seed % 2)
        text = babble(answer(respelt(plain, pick), True), seed)
        assert text == babble(answer(plain, True), seed)
        jsonschema.validate(json.loads(text), plain)


@pytest.mark.parametrize("tool_format", TOOL_FORMATS)
def test_references_to_the_root_and_to_a_property_hold_in_a_call(tool_format):
    kids = {"type": "array", "items": {"$ref": "#"}, "maxItems": 1}
    properties = {"n": LEAVES[1], "same": {"$ref": "#/properties/n"}, "kids": kids}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    offer, depths = ToolOffer((Tool("f", "", schema),)), set()
    for seed in range(8):
        ((_, arguments),) = calls_in(
            tool_format, offer, babble(forced(tool_format, schema, True), seed)
        )
        jsonschema.validate(arguments, schema)
        depths.add(len(arguments["kids"]))
    assert depths == {0, 1}


@pytest.mark.parametrize(
    "odd",
    [
        {"type": "string", "maxLength": 2, "pattern": "^(?!x).*$"},
        {"type": "string", "maxLength": 2, "pattern": r"\bx"},
        {"type": "string", "maxLength": 2, "pattern": r"(.)\1"},
        {"type": "string", "maxLength": 2, "pattern": "^((a{1000}){1000}){1000}$"},
        {"type": "string", "maxLength": 2, "format": "unheard-of"},
        {"type": "string", "maxLength": 2, "required": True},
        {"type": "integer", "minimum": 0, "maximum": 9, "multipleOf": 1234567},
        {"type": "integer", "minimum": 0, "maximum": 9, "enum": [1234567890123456789]},
        {"type": "array", "maxItems": 0, "uniqueItems": True},
        {"type": "object", "maxProperties": 0, "patternProperties": {"^(?!x)": {}}},
    ],
)
def test_only_the_keyword_that_cannot_be_enforced_is_passed_over(odd):
    def holding(value):
        properties = {"odd": {"type": "array", "items": value, "minItems": 1, "maxItems": 1}}
        return {"properties": properties | {"n": LEAVES[1]}, "required": ["odd", "n"]}

    schema, rest = holding(odd), holding(dict(list(odd.items())[:-1]))
    assert babble(answer(schema), 0) == babble(answer(rest), 0)
    for tool_format in TOOL_FORMATS:
        assert babble(forced(tool_format, schema), 0) == babble(forced(tool_format, rest), 0)
    with pytest.raises(SchemaError):
        answer(schema, strict=True)


def test_a_reference_to_nothing_costs_a_tool_only_that_keyword():
    schema = {"properties": {"a": {"$ref": "#/absent"}, "n": LEAVES[1]}, "required": ["n"]}
    for n, allowed in (2, True), (1, False):
        text = HERMES.write([{"name": "f", "arguments": {"a": [], "n": n}}])
        assert allows(forced(HERMES, schema), text) == allowed


@pytest.mark.parametrize(
    ("schema", "right", "wrong"),
    [
        ({"enum": [2**53 - 1]}, 2**53 - 1, 2**53),
        ({"type": "integer", "minimum": -(2**63), "maximum": 2**63 - 1}, -(10**15), 2**63),
        ({"type": "number", "minimum": 3, "exclusiveMinimum": True}, 3.5, 3),
        ({"type": "array", "items": [{"const": 1}], "additionalItems": False}, [1], [1, 1]),
        ({"allOf": [{"enum": [1, True, "a"]}, {"enum": [1.0, "b"]}]}, 1, True),
        ({"properties": {"a": {"type": "integer", "minimum": 3, "maximum": 1}}}, {}, {"a": 2}),
    ],
)
def test_values_are_enforced_exactly(schema, right, wrong):
    assert allows(answer(schema, True), json.dumps(right))
    assert not allows(answer(schema, True), json.dumps(wrong))


@pytest.mark.parametrize("tool_format", [HERMES, TAGGED])
def test_a_thousand_optional_properties_get_an_answer(tool_format):
    schema = {"properties": {f"p{n}": {"type": "boolean"} for n in range(1000)}}
    text = babble(forced(tool_format, schema, True), 1)
    ((_, arguments),) = calls_in(tool_format, ToolOffer((Tool("f", "", schema),)), text)
    jsonschema.validate(arguments, schema)


ENDLESS = {"type": "object", "properties": {"a": {"$ref": "#/$defs/x"}}, "required": ["a"]}


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"a": {"$ref": "#"}}, "required": ["a"]},
        {"items": {"$ref": "#"}, "minItems": 1},
        {"properties": {"b": {"$ref": "#/$defs/x"}}, "required": ["b"], "$defs": {"x": ENDLESS}},
        {"allOf": [{"anyOf": [{"minLength": n}, {"maxLength": n}]} for n in range(40)]},
    ],
)
def test_a_schema_with_no_end_is_refused_before_the_reply(schema):
    with pytest.raises(SchemaError, match=r"no value fits|too many parts"):
        answer(schema)


def test_a_reply_does_not_enter_an_optional_part_that_has_no_end():
    schema = {"properties": {"b": {"$ref": "#/$defs/x"}}, "$defs": {"x": ENDLESS}}
    assert {babble(answer(schema), seed) for seed in range(5)} == {"{}"}


KEYWORDS = """type enum const properties required items prefixItems additionalProperties $ref $id
    patternProperties allOf anyOf minItems minLength maxLength maximum exclusiveMinimum multipleOf
    pattern minProperties not a""".split()  # noqa: SIM905
ATOMS = ["object", "array", "string", "integer", "#", "#/properties/a", "a", "(", "\ud83d", None]
NONSENSE = st.recursive(
    st.sampled_from([*ATOMS, True, False, -1, 0, 2, 0.5, 10**400, float("inf"), float("nan")]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS), inner),
    max_leaves=8,
)
KEYED = st.dictionaries(st.sampled_from(KEYWORDS), NONSENSE, max_size=4)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from([HERMES, TAGGED]), KEYED, KEYED)
@example(HERMES, {}, {"const": "\ud83d"})
def test_no_nonsense_in_a_tools_schema_spoils_a_request(tool_format, outer, inner):
    schema = {"properties": {"a": inner}} | outer
    argument_types(schema)
    assert not allows(forced(tool_format, schema), BYTE_LEVEL.decode([5]))

"""Calls written in tags, as Flash-Next, Qwen3.5 and Qwen3-Coder write them.

    <tool_call>
    <function=NAME>
    <parameter=KEY>
    VALUE
    </parameter>
    </function>
    </tool_call>

Strings are bare and other values are JSON, so only the tool's schema tells "5" from 5.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from engine_ext.text.tools.json_calls import HERMES
from engine_ext.text.tools.loose_json import dumped, send_bare
from engine_ext.text.tools.notation import length_pattern
from engine_ext.text.tools.rules import Rules, either, literal, text_without
from engine_ext.text.tools.scanner import Calls, Reading, Scanner
from engine_ext.text.tools.schemas import SchemaNode, Variant
from engine_ext.text.tools.tagged_values import (
    CALL,
    END_CALL,
    END_FUNCTION,
    END_PARAMETER,
    FUNCTION,
    PARAMETER,
    PARAMETERS,
    BareValue,
    read_name,
)
from engine_ext.text.tools.tool_format import Signatures, ToolFormat

_NAME = re.compile(r"[^\s<>]+")
_PYTHON_WORDS = {"boolean": ('"True"', '"False"'), "null": ('"None"',)}  # as templates write them
_NEXT, _END = f"\n{PARAMETER}", f"\n{END_FUNCTION}\n{END_CALL}"


class TaggedCalls(ToolFormat):
    opening = CALL
    markers = (CALL, FUNCTION)  # after a sentence, these models sometimes skip the outer tag

    def read(self, scanner: Scanner, marker: str, calls: Calls) -> Reading[bool]:
        def another() -> Reading[bool]:
            found = yield from scanner.take(FUNCTION)
            return found and (yield from _function(scanner, calls, announced))

        announced = marker == CALL
        if announced and not (yield from scanner.take(FUNCTION)):
            return (yield from HERMES.read(scanner, marker, calls))
        if not (marker and (yield from _function(scanner, calls, announced))):
            return False
        while (yield from scanner.attempt(another())):
            pass
        yield from scanner.take(END_CALL)
        return True

    def grammar(self, tools: Signatures, parallel: bool, rules: Rules) -> str:
        functions = (
            f"{literal(f'{FUNCTION}{name}>')} {_parameters_grammar(variant, rules)}"
            for name, variants in tools.items()
            for variant in variants
        )
        call = rules.add(f'"\\n" {either(*functions)}')
        # Nemotron ends its last call with a line break too, which must not oblige it to another.
        return f'{call} ("\\n" {literal(CALL)} {call})* "\\n"?' if parallel else call

    def unannounced(self, tools: Signatures, text: str, rules: Rules) -> list[str]:
        return [
            f"{rules.through(f'{FUNCTION}{name}>', before=text)} "
            + either(*(_parameters_grammar(variant, rules) for variant in variants))
            for name, variants in tools.items()
        ]


TAGGED = TaggedCalls()


def _function(scanner: Scanner, calls: Calls, announced: bool) -> Reading[bool]:
    name = yield from read_name(scanner)
    if not (calls.expects(name) or (announced and _NAME.fullmatch(name))):
        return False
    types = calls.begin(name)
    calls.arguments("{")
    if (yield from _parameters(scanner, calls, types)):
        calls.arguments("}")
        calls.end()
    return True


def _parameters(scanner: Scanner, calls: Calls, types: Mapping[str, set[str]]) -> Reading[bool]:
    """Returns whether they are whole. Closing what was cut short would hide missing arguments."""
    given: set[str] = set()

    def is_due(key: str) -> bool:
        return key not in given and (key in types or not types)

    while (yield from scanner.take(*PARAMETERS)):
        key = yield from read_name(scanner)
        calls.arguments(f"{', ' if given else ''}{dumped(key)}: ")
        given.add(key)
        value = BareValue(scanner, key, is_due)
        if not (yield from send_bare(value.read, calls, types.get(key, set()))):
            return False
    closed = (yield from scanner.take(END_FUNCTION)) or (yield from scanner.sees(END_CALL, CALL))
    return closed or not scanner.cut_short


class _Stretch(NamedTuple):
    """Expressions for some consecutive arguments, from just after a `<parameter=`."""

    passing: str  # through the `<parameter=` of a later one
    ending: str  # through the end of the call
    required: bool


def _parameters_grammar(arguments: Variant, rules: Rules) -> str:
    """The arguments in their order, and the tags that end the call."""
    stretches = [
        _argument_grammar(key, node, key in arguments.required, rules)
        for key, node in arguments.properties.items()
        if node.variants
    ]
    forms = [] if arguments.required else [literal(_END)]
    if stretches:
        forms.append(f"{literal(_NEXT)} {_joined(stretches, rules).ending}")
    return either(*forms)


def _joined(stretches: Sequence[_Stretch], rules: Rules) -> _Stretch:
    """By halves, since a long chain of rules overflows the compiler's stack."""
    if not (half := len(stretches) // 2):
        return stretches[0]
    first, second = _joined(stretches[:half], rules), _joined(stretches[half:], rules)
    endings = [f"{first.passing} {second.ending}", *([] if second.required else [first.ending])]
    passing = rules.add(f"{first.passing} {second.passing}")
    return _Stretch(passing, rules.add(either(*endings)), first.required or second.required)


def _argument_grammar(key: str, node: SchemaNode, required: bool, rules: Rules) -> _Stretch:
    closing, closed, lengths = f"\n{END_PARAMETER}", [], []
    for each in node.variants:
        if each.enum:
            spelt = (literal(one if isinstance(one, str) else dumped(one)) for one in each.enum)
            closed.append(f"{either(*spelt)} {literal(closing)}")
        elif each.type in ("string", None):
            lengths.append(length_pattern(each))
        else:
            value = either(rules.json([each]), *_PYTHON_WORDS.get(each.type, ()))
            closed.append(f"{value} {literal(closing)}")
    if lengths:
        # To count its length and to keep tags out as well is more than the lexer can do.
        bounded, free = all(lengths), text_without(END_PARAMETER, PARAMETER, END_CALL)
        text = rules.add_terminal(either(*lengths) if bounded else free)
        closed.append(rules.through(closing if bounded else END_PARAMETER, before=text))
    start, value = literal(f"{key}>\n"), rules.add(either(*closed))

    def through(tag: str) -> str:
        # A model that forgets the closing tag must not be kept inside the string.
        unclosed = [rules.through(tag, before=text)] if lengths else []
        return rules.add(f"{start} {either(f'{value} {literal(tag)}', *unclosed)}")

    return _Stretch(through(_NEXT) + ("" if required else "?"), through(_END), required)

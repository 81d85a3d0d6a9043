"""Calls as LFM2 writes them: a list in Python's syntax.

<|tool_call_start|>[NAME(place="Oslo", days=2)]<|tool_call_end|>
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from engine_ext.text.tools.json_calls import JsonCalls, read_member
from engine_ext.text.tools.loose_json import dumped
from engine_ext.text.tools.notation import Member, Notation, member_list
from engine_ext.text.tools.rules import Rules, either, literal
from engine_ext.text.tools.scanner import Calls, Reading, Scanner
from engine_ext.text.tools.schemas import Variant
from engine_ext.text.tools.tool_format import Signatures, ToolFormat

CALL, END_CALL = "<|tool_call_start|>", "<|tool_call_end|>"
_AS_JSON = JsonCalls(CALL, END_CALL, (CALL,), listed=True)  # a system prompt may ask for this
_NAME = re.compile(r"""[^\s"'()\[\]{}<=,]+""")
_IN_APOSTROPHES = r"/'([^'\\\x00-\x1f]|\\['\\nrt])*'/"


class PythonCalls(ToolFormat):
    opening = CALL
    markers = (CALL,)
    tags = (CALL, END_CALL)

    def read(self, scanner: Scanner, marker: str, calls: Calls) -> Reading[bool]:
        def first() -> Reading[bool]:
            yield from scanner.take("[")
            return (yield from _call(scanner, calls))

        def another() -> Reading[bool]:
            return (yield from scanner.take(",")) and (yield from _call(scanner, calls))

        if not marker:
            return False
        if not (yield from scanner.attempt(first())):
            return (yield from _AS_JSON.read(scanner, marker, calls))
        while (yield from scanner.attempt(another())):
            pass
        yield from scanner.take("]")
        yield from scanner.take(END_CALL)
        return True

    def write(self, calls: Sequence[Mapping[str, Any]]) -> str:
        def one(call: Mapping[str, Any]) -> str:
            given = call["arguments"].items()
            values = (f"{k}={dumped(v) if isinstance(v, str) else repr(v)}" for k, v in given)
            return f"{call['name']}({', '.join(values)})"

        return f"{CALL}[{', '.join(map(one, calls))}]{END_CALL}"

    def grammar(self, tools: Signatures, parallel: bool, rules: Rules) -> str:
        notation = _PythonNotation(rules)

        def keywords(arguments: Variant) -> str:
            members = [
                Member(f"{literal(f'{key}=')} {notation.value(node)}", key in arguments.required)
                for key, node in arguments.properties.items()
                if node.variants
            ]
            return member_list(members, notation.separator, rules)

        forms = (
            f'{literal(f"{name}(")} {keywords(variant)} ")"'
            for name, variants in tools.items()
            for variant in variants
        )
        call = rules.add(either(*forms))
        more = f'(", " {call})*' if parallel else ""
        return f'"[" {call} {more} "]" {literal(END_CALL)}'


PYTHONIC = PythonCalls()


class _PythonNotation(Notation):
    """These models write JSON's quotes and words as well as Python's."""

    separator = '", "'
    bare_key = r"""/("[^"\\\x00-\x1f]*"|'[^'\\\x00-\x1f]*'): /"""

    def spellings(self, value: Any) -> Iterable[str]:
        return dict.fromkeys([dumped(value), repr(value)])

    def string(self, variant: Variant) -> str:
        return either(self.rules.json([variant]), *([] if variant.checks else [_IN_APOSTROPHES]))

    def keys(self, name: str) -> Iterable[str]:
        return [f"{each}: " for each in self.spellings(name)]


def _call(scanner: Scanner, calls: Calls) -> Reading[bool]:
    yield from scanner.skip_space()
    name = yield from scanner.run_of(_NAME)
    if not (name and (yield from scanner.take("("))):
        return False
    types, separator = calls.begin(name), ""
    calls.arguments("{")
    while not ((yield from scanner.at_end()) or (yield from scanner.sees(")", "]", "<"))):
        key = yield from scanner.run_of(_NAME)
        if not (key and (yield from scanner.take("="))):
            return True
        calls.arguments(f"{separator}{dumped(key)}: ")
        if not (yield from read_member(scanner, calls, types.get(key, set()))):
            return True
        separator = ", "
        yield from scanner.take(",")
    if (yield from scanner.take(")")) or not scanner.is_cut:
        calls.arguments("}")
        calls.end()
    return True

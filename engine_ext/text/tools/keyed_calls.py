"""Calls whose arguments are bare text between tags, as GLM and Muse Glimmer write them.

    <tool_call>NAME<arg_key>KEY</arg_key><arg_value>VALUE</arg_value></tool_call>

Unlike in `tagged_calls.py`, a value has no line breaks of the form's own around it.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from engine_ext.text.tools.loose_json import dumped, send_bare
from engine_ext.text.tools.notation import Member, bare_string, member_list
from engine_ext.text.tools.rules import Rules, either, literal
from engine_ext.text.tools.scanner import Calls, Reading, Scanner, Sink
from engine_ext.text.tools.schemas import SchemaNode, Variant
from engine_ext.text.tools.tool_format import Signatures, ToolFormat

_NAME = re.compile(r'[^\s<>"]+')
_KEY = re.compile(r'[^\n<>"]+')


@dataclass(frozen=True)
class KeyedCalls(ToolFormat):
    """Each tuple has the tags of one place in their order. White space may come between them."""

    opening: str
    markers: tuple[str, ...]
    before_name: tuple[str, ...]
    after_name: tuple[str, ...]
    before_key: str
    after_key: tuple[str, ...]
    after_value: str
    after_call: tuple[str, ...]
    gap: str  # what the template writes between arguments
    is_addressed: bool = False

    @property
    def tags(self) -> tuple[str, ...]:
        around_name = (self.opening, *self.before_name, *self.after_name)
        return (*around_name, self.before_key, *self.after_key, self.after_value, *self.after_call)

    def read(self, scanner: Scanner, marker: str, calls: Calls) -> Reading[bool]:
        if not (marker and (yield from self._call(scanner, calls))):
            return False
        while self.before_name and (yield from scanner.attempt(self._call(scanner, calls))):
            pass
        yield from scanner.take(self.after_call[-1])
        return True

    def grammar(self, tools: Signatures, parallel: bool, rules: Rules) -> str:
        def one(name: str, arguments: Variant) -> str:
            members = [
                Member(self._argument_grammar(key, node, rules), key in arguments.required)
                for key, node in arguments.properties.items()
                if node.variants
            ]
            start = self.gap + "".join((*self.before_name, name, *self.after_name))
            return f"{literal(start)} {member_list(members, '', rules)}"

        forms = (one(name, each) for name, variants in tools.items() for each in variants)
        end = literal("".join(self.gap + each for each in self.after_call))
        call = rules.add(f"{either(*forms)} {end}")
        return f"{call} ({literal(self.opening)} {call})*" if parallel else call

    def _argument_grammar(self, key: str, node: SchemaNode, rules: Rules) -> str:
        def value(variant: Variant) -> str:
            if variant.enum:
                spelt = (each if isinstance(each, str) else dumped(each) for each in variant.enum)
                return either(*(literal(each + self.after_value) for each in spelt))
            if variant.type in ("string", None):
                return bare_string(variant, self.after_value, rules)
            return f"{rules.json([variant])} {literal(self.after_value)}"

        start = "".join((self.gap, self.before_key, key, *self.after_key))
        return f"{literal(start)} {either(*map(value, node.variants))}"

    def _call(self, scanner: Scanner, calls: Calls) -> Reading[bool]:
        if not (yield from _take_all(scanner, self.before_name)):
            return False
        yield from scanner.skip_space()
        name = yield from scanner.run_of(_NAME)
        if not (name and (yield from _take_all(scanner, self.after_name))):
            return False
        if not (yield from self._goes_on(scanner)) or scanner.is_cut:
            return False
        if (yield from self._arguments(scanner, calls, calls.begin(name))):
            calls.arguments("}")
            calls.end()
        return True

    def _arguments(
        self, scanner: Scanner, calls: Calls, types: Mapping[str, set[str]]
    ) -> Reading[bool]:
        """Returns whether they are whole."""

        def value(sink: Sink) -> Reading[bool]:
            # The closing tag is part of the value, as in a file about this form, unless the call
            # goes on after it.
            while (yield from scanner.until((self.after_value,), sink)):
                if (yield from scanner.looks_at(self._goes_on(scanner))):
                    return True
                sink(self.after_value)
            return False

        separator = ""
        calls.arguments("{")
        while (yield from scanner.take(self.before_key)):
            key = (yield from scanner.run_of(_KEY)).strip()
            if not (yield from _take_all(scanner, self.after_key)):
                return False
            calls.arguments(f"{separator}{dumped(key)}: ")
            if not (yield from send_bare(value, calls, types.get(key, set()))):
                return False
            separator = ", "
        return (yield from scanner.take(self.after_call[0])) or not scanner.cut_short

    def _goes_on(self, scanner: Scanner) -> Reading[bool]:
        tags = (self.before_key, *self.after_call)
        yield from scanner.skip_space()
        return (yield from scanner.sees(*tags)) or any(x.startswith(scanner.text) for x in tags)


GLM = KeyedCalls(
    opening="<tool_call>",
    markers=("<tool_call>",),
    before_name=(),
    after_name=(),
    before_key="<arg_key>",
    after_key=("</arg_key>", "<arg_value>"),
    after_value="</arg_value>",
    after_call=("</tool_call>",),
    gap="",
)
ATEM = KeyedCalls(
    opening="<atem:function_calls>",
    markers=("<atem:function_calls>",),
    before_name=('<atem:invoke name="',),
    after_name=('">',),
    before_key='<atem:parameter name="',
    after_key=('">',),
    after_value="</atem:parameter>",
    after_call=("</atem:invoke>", "</atem:function_calls>"),
    gap="\n",
    is_addressed=True,
)


def _take_all(scanner: Scanner, tags: tuple[str, ...]) -> Reading[bool]:
    for each in tags:
        if not (yield from scanner.take(each)):
            return False
    return True

"""Calls written as JSON objects with a name and arguments: the forms of Qwen3, Llama and others."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine_ext.text.tools.loose_json import dumped, parsed, read_value, typed, whole_value
from engine_ext.text.tools.rules import Rules, either, literal
from engine_ext.text.tools.scanner import Calls, Reading, Scanner
from engine_ext.text.tools.tool_format import Signatures, ToolFormat

_ARGUMENT_KEYS = ("arguments", "parameters")
_TO_NAME = r'/\s*(\[\s*)?\{\s*("type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*/'
_TO_VALUES = r'/\s*,\s*"(arguments|parameters)"\s*:/'


@dataclass(frozen=True)
class JsonCalls(ToolFormat):
    opening: str
    closing: str
    markers: tuple[str, ...]
    arguments_key: str = "arguments"
    listed: bool = False  # all the calls are in one array, after one opening
    several: bool = True
    needs_guiding: bool = True

    def read(self, scanner: Scanner, marker: str, calls: Calls) -> Reading[bool]:
        def another() -> Reading[bool]:
            _ = (yield from scanner.take(",")) or (yield from scanner.take(";"))
            return (yield from _call(scanner, calls, announced=bool(marker) and listed))

        listed = yield from scanner.take("[")
        if not (yield from _call(scanner, calls, announced=bool(marker))):
            return False
        while (yield from scanner.attempt(another())):
            pass
        if listed:
            yield from scanner.take("]")
        if self.closing:
            yield from scanner.attempt(_closing(scanner, self.closing))
        return True

    def write(self, calls: Sequence[Mapping[str, Any]]) -> str:
        objects = [{"name": each["name"], self.arguments_key: each["arguments"]} for each in calls]
        if self.listed:
            return self.opening + json.dumps(objects, ensure_ascii=False) + self.closing
        texts = (json.dumps(each, ensure_ascii=False) for each in objects)
        return "\n".join(f"{self.opening}\n{text}\n{self.closing}".strip() for text in texts)

    def grammar(self, tools: Signatures, parallel: bool, rules: Rules) -> str:
        def one(name: str) -> str:
            start = dumped({"name": name, self.arguments_key: 0}).removesuffix("0}")
            return f'{literal(start)} {rules.json(tools[name])} "}}"'

        call = rules.add(either(*map(one, tools)))
        if self.listed:
            before, between, after = "[", ", ", f"]{self.closing}"
        elif self.closing:
            before, after = "\n", f"\n{self.closing}"
            between = f"{after}\n{self.opening}{before}"
        else:
            before = between = after = ""
        more = f"({_words(between)} {call})*" if parallel and self.several else ""
        return f"{literal(before)} {call} {more} {_words(after)}"

    def unannounced(self, tools: Signatures, text: str, rules: Rules) -> list[str]:
        # Until it has named a tool and come to the arguments, such JSON may be the answer.
        lead = "" if self.opening else f"{rules.through(*self.markers, before=text)}?"
        end = f'"}}" "]"? ({literal(chr(10) + self.closing)})?' if self.closing else '"}" "]"?'

        def one(name: str) -> str:
            start = rules.add(f"{_TO_NAME} {literal(dumped(name))} {_TO_VALUES}", "[lazy]")
            return f'{start} " "? {rules.json(tools[name])} {end}'

        return [f"{lead} {either(*map(one, tools))}"]


HERMES = JsonCalls("<tool_call>", "</tool_call>", ("<tool_call>",))
GRANITE = JsonCalls("<|tool_call|>", "", ("<|tool_call|>", "<tool_call>"), listed=True)
NEMOTRON = JsonCalls("<TOOLCALL>", "</TOOLCALL>", ("<TOOLCALL>",), listed=True)
# With no opening, JSON may just be the answer, so it is not guided.
LLAMA = JsonCalls("", "", ("<|python_tag|>",), "parameters", several=False, needs_guiding=False)


def _words(text: str) -> str:
    """Cut after each tag, since the lexer cannot go back from a longer literal to its start."""
    return " ".join(map(literal, re.split("(?<=>)", text)))


def _closing(scanner: Scanner, tag: str) -> Reading[bool]:
    while (yield from scanner.take("}", "]")):  # one too many
        pass
    return (yield from scanner.take(tag))


def _call(scanner: Scanner, calls: Calls, announced: bool) -> Reading[bool]:
    """One object. Unannounced, it is a call only if it has a known name and arguments."""
    if not (yield from scanner.take("{")):
        return False
    name = arguments = ""
    while isinstance(key := parsed((yield from whole_value(scanner))), str):
        expected = announced or key in ("name", "type", *_ARGUMENT_KEYS)
        if not (expected and (yield from scanner.take(":"))):
            return False
        if key in _ARGUMENT_KEYS and name:
            yield from _rest_of_call(scanner, calls, name)
            return True
        value = yield from whole_value(scanner)
        if key in _ARGUMENT_KEYS:
            arguments = value
        elif key == "name":
            name = given if isinstance(given := parsed(value), str) else ""
            if not (announced or calls.expects(name)):
                return False
        yield from scanner.take(",")
    if not (name and (announced or arguments) and (yield from scanner.take("}"))):
        return False
    yield from read_arguments(Scanner.over(arguments), calls, name)
    calls.end()
    return True


def _rest_of_call(scanner: Scanner, calls: Calls, name: str) -> Reading[None]:
    if not (yield from read_arguments(scanner, calls, name)):
        return
    while (yield from scanner.take(",")):  # further keys, such as an id
        yield from whole_value(scanner)
        yield from scanner.take(":")
        yield from whole_value(scanner)
    yield from scanner.take("}")
    calls.end()


def read_arguments(scanner: Scanner, calls: Calls, name: str) -> Reading[bool]:
    """Begins the call, and returns whether its arguments are whole."""
    types = calls.begin(name)
    if not (yield from scanner.take("{")):
        # Models also give null for no arguments, or quote their JSON as OpenAI's protocol does.
        text = yield from whole_value(scanner)
        if scanner.is_cut and not text:
            return False
        text = inner.strip() if isinstance(inner := parsed(text), str) else text
        scanner = Scanner.over("{}" if text in ("", "null") else text)
        if not (yield from scanner.take("{")):
            calls.arguments(text)
            return False
    return (yield from _members(scanner, calls, types))


def _members(scanner: Scanner, calls: Calls, types: Mapping[str, set[str]]) -> Reading[bool]:
    """The rest of an object. A tag, or the end of the model's turn, closes it too."""
    calls.arguments("{")
    separator = ""
    while not ((yield from scanner.at_end()) or (yield from scanner.sees("}", "]", "<"))):
        text = yield from whole_value(scanner)
        if not (text and (yield from scanner.take(":"))):
            calls.arguments(separator + text)
            return False
        key = given if isinstance(given := parsed(text), str) else text
        calls.arguments(f"{separator}{dumped(key)}: ")
        if not (yield from read_member(scanner, calls, types.get(key, set()))):
            return False
        separator = ", "
        yield from scanner.take(",")
    if not (yield from scanner.take("}")) and scanner.is_cut:
        return False
    calls.arguments("}")
    return True


def read_member(scanner: Scanner, calls: Calls, types: set[str]) -> Reading[bool]:
    """Some models quote every value, numbers and arrays too."""
    yield from scanner.skip_space()
    if not types or "string" in types or not (yield from scanner.sees('"', "'")):
        return (yield from read_value(scanner, calls.arguments))
    text = yield from whole_value(scanner)
    inner = parsed(text)
    calls.arguments(typed(inner, types) if isinstance(inner, str) else text)
    return inner is not None

"""Calls as Gemma 4 writes them. Keys are bare and sorted, and strings have no escapes.

<|tool_call>call:NAME{days:2,place:<|"|>Oslo<|"|>}<tool_call|>
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from engine_ext.text.tools.loose_json import (
    dumped,
    parsed,
    read_value,
    send_bare,
    typed,
    whole_value,
)
from engine_ext.text.tools.notation import Notation, bare_string
from engine_ext.text.tools.rules import Rules, either, literal
from engine_ext.text.tools.scanner import Calls, Reading, Scanner, Sink
from engine_ext.text.tools.schemas import Variant
from engine_ext.text.tools.tool_format import Signatures, ToolFormat

_CALL, _END_CALL, _QUOTE = "<|tool_call>", "<tool_call|>", '<|"|>'
_NAME = re.compile(r"[^\s{<]+")
_KEY = re.compile(r"[^:{}<]+")
_WORD = re.compile(r"[^,{}\[\]<]+")
_CLOSERS = {"{": "}", "[": "]"}


class GemmaCalls(ToolFormat):
    opening = _CALL
    markers = (_CALL,)
    tags = (_CALL, _END_CALL, _QUOTE)

    def read(self, scanner: Scanner, marker: str, calls: Calls) -> Reading[bool]:
        if not (marker and (yield from scanner.take("call:"))):
            return False
        name = yield from scanner.run_of(_NAME)
        if not (name and (yield from scanner.take("{"))):
            return False
        if (yield from _arguments(scanner, calls, calls.begin(name))):
            yield from scanner.take(_END_CALL)
            calls.end()
        return True

    def grammar(self, tools: Signatures, parallel: bool, rules: Rules) -> str:
        notation = _GemmaNotation(rules)
        forms = (
            f"{literal(f'call:{name}')} {notation.object(variant)}"
            for name, variants in tools.items()
            for variant in variants
        )
        call = rules.add(f"{either(*forms)} {literal(_END_CALL)}")
        return f"{call} ({literal(_CALL)} {call})*" if parallel else call


GEMMA = GemmaCalls()


class _GemmaNotation(Notation):
    separator = '","'
    bare_key = r"/[\w$@][\w$@.\/-]*:/"

    def spellings(self, value: Any) -> Iterable[str]:
        return [_spelt(value)]

    def string(self, variant: Variant) -> str:
        return f"{literal(_QUOTE)} {bare_string(variant, _QUOTE, self.rules)}"

    def keys(self, name: str) -> Iterable[str]:
        is_plain = _KEY.fullmatch(name) and name == name.strip(" \t\n\"',]")
        return [f"{name if is_plain else _spelt(name)}:"]

    def order(self, names: Iterable[str]) -> Iterable[str]:
        return sorted(names, key=str.lower)


def _spelt(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_spelt(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_spelt, value))}]"
    return f"{_QUOTE}{value}{_QUOTE}" if isinstance(value, str) else dumped(value)


def _arguments(scanner: Scanner, calls: Calls, types: Mapping[str, set[str]]) -> Reading[bool]:
    """Returns whether they are whole. The call's end, or the turn's, closes open brackets."""
    closers, separator = ["}"], ""
    calls.arguments("{")
    while closers and not ((yield from scanner.at_end()) or (yield from scanner.sees(_END_CALL))):
        if (yield from scanner.take("}", "]")):
            calls.arguments(closers.pop())
            separator = ", "
        elif not (yield from scanner.take(",")):
            key = (yield from _key(scanner)) if closers[-1] == "}" else None
            if key is not None and not (yield from scanner.take(":")):
                return False
            calls.arguments(separator if key is None else f"{separator}{dumped(key)}: ")
            yield from scanner.skip_space()
            if (sign := (yield from scanner.peek())) in _CLOSERS:
                calls.arguments(scanner.advance(1))
                closers, separator = [*closers, _CLOSERS[sign]], ""
                continue
            declared = types.get(key or "", set()) if len(closers) == 1 else set()
            if not (yield from _scalar(scanner, calls, declared)):
                return False
            separator = ", "
    if closers and scanner.is_cut:
        return False
    calls.arguments("".join(reversed(closers)))
    return True


def _key(scanner: Scanner) -> Reading[str]:
    if (yield from scanner.take(_QUOTE)):
        parts: list[str] = []
        yield from scanner.until((_QUOTE,), parts.append)
        return "".join(parts)
    if (yield from scanner.sees('"', "'")):
        return str(parsed((yield from whole_value(scanner))))
    return (yield from scanner.run_of(_KEY)).strip()


def _scalar(scanner: Scanner, calls: Calls, types: set[str]) -> Reading[bool]:
    """Returns whether it is whole."""

    def text(sink: Sink) -> Reading[bool]:
        return bool((yield from scanner.until((_QUOTE,), sink)))

    if (yield from scanner.sees('"', "'")):
        return (yield from read_value(scanner, calls.arguments))
    if not (yield from scanner.take(_QUOTE)):
        word = (yield from scanner.run_of(_WORD)).strip()
        is_whole = bool(word) and not scanner.is_cut
        calls.arguments(typed(word, types) if is_whole else "")
        return is_whole
    return (yield from send_bare(text, calls, types or {"string"}))

"""Calls whose name stands before their JSON arguments: Mistral's and Harmony's forms.

[TOOL_CALLS]NAME[ARGS]{"key": "value"}
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any

from engine_ext.text.channels import MESSAGE, RECIPIENT
from engine_ext.text.tools.json_calls import read_arguments
from engine_ext.text.tools.rules import Rules, either, literal
from engine_ext.text.tools.scanner import Calls, Reading, Scanner
from engine_ext.text.tools.tool_format import Signatures, ToolFormat

_NAME = re.compile(r"[^\s\[<{]+")
_CALL_ID, _ARGUMENTS = "[CALL_ID]", "[ARGS]"


@dataclass(frozen=True)
class MistralCalls(ToolFormat):
    has_ids: bool  # Mistral Small 3.2 makes one up for each call

    opening = "[TOOL_CALLS]"
    markers = (opening,)
    tags = (opening, _CALL_ID, _ARGUMENTS)

    def read(self, scanner: Scanner, marker: str, calls: Calls) -> Reading[bool]:
        return (yield from _call(scanner, marker, calls, _ARGUMENTS))

    def write(self, calls: Sequence[Mapping[str, Any]]) -> str:
        def one(number: int, call: Mapping[str, Any]) -> str:
            given_id = f"{_CALL_ID}call{number:05}" if self.has_ids else ""
            arguments = json.dumps(call["arguments"], ensure_ascii=False)
            return f"{self.opening}{call['name']}{given_id}{_ARGUMENTS}{arguments}"

        return "".join(starmap(one, enumerate(calls)))

    def grammar(self, tools: Signatures, parallel: bool, rules: Rules) -> str:
        given_id = f"{literal(_CALL_ID)} /[a-zA-Z0-9]{{9}}/" if self.has_ids else ""
        forms = (
            f"{literal(name)} {given_id} {literal(_ARGUMENTS)} {rules.json(variants)}"
            for name, variants in tools.items()
        )
        call = rules.add(either(*forms))
        return f"{call} ({literal(self.opening)} {call})*" if parallel else call


class HarmonyCalls(ToolFormat):
    """The model names the tool in a header, which `ChannelSplitter` rewrites to this form."""

    opening = ""
    markers = (RECIPIENT,)
    is_addressed = True

    def read(self, scanner: Scanner, marker: str, calls: Calls) -> Reading[bool]:
        return (yield from _call(scanner, marker, calls, MESSAGE))

    def grammar(self, tools: Signatures, parallel: bool, rules: Rules) -> str:
        return either(*(rules.json(each, spaces_optional=True) for each in tools.values()))


MISTRAL, MISTRAL_WITH_IDS = MistralCalls(has_ids=False), MistralCalls(has_ids=True)
HARMONY_CALLS = HarmonyCalls()


def _call(scanner: Scanner, marker: str, calls: Calls, separator: str) -> Reading[bool]:
    if not marker:
        return False
    yield from scanner.skip_space()
    name = yield from scanner.run_of(_NAME)
    if (yield from scanner.take(_CALL_ID)):
        yield from scanner.run_of(_NAME)
    if not (name and ((yield from scanner.take(separator)) or (yield from scanner.sees("{")))):
        return False
    if (yield from read_arguments(scanner, calls, name)):
        calls.end()
    return True

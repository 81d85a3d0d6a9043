"""Which tool format a chat template teaches, and what is done where it teaches too little."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from engine_ext.text.conversation import (
    Messages,
    PromptMessage,
    joined,
    merge_turns,
    with_instruction,
    with_user_first,
)
from engine_ext.text.tools import history
from engine_ext.text.tools.gemma_calls import GEMMA
from engine_ext.text.tools.json_calls import GRANITE, HERMES, LLAMA, NEMOTRON
from engine_ext.text.tools.keyed_calls import ATEM, GLM
from engine_ext.text.tools.named_calls import HARMONY_CALLS, MISTRAL, MISTRAL_WITH_IDS
from engine_ext.text.tools.offer import Schema, Tool
from engine_ext.text.tools.python_calls import PYTHONIC
from engine_ext.text.tools.tagged_calls import TAGGED
from engine_ext.text.tools.tool_format import ToolFormat


class _Family(NamedTuple):
    tool_format: ToolFormat
    signs: tuple[str, ...]
    steps: tuple[history.HistoryStep, ...] = ()  # what its template needs of earlier calls


# The first whose signs are all in the template is its family.
_FAMILIES = [
    _Family(TAGGED, ("<tool_call>", "<function=", "<parameter=")),
    _Family(GLM, ("<tool_call>", "<arg_key>", "<arg_value>")),
    _Family(GRANITE, ("<|tool_call|>", "<|start_of_role|>")),
    _Family(HERMES, ("<tool_call>", '"name', '"arguments')),
    _Family(NEMOTRON, ("<TOOLCALL>",)),
    _Family(PYTHONIC, ("List of tools: ",)),
    _Family(ATEM, (ATEM.opening, "to=self"), (history.text_before_calls,)),
    _Family(
        LLAMA,
        ("ipython", '"parameters": ', "<|start_header_id|>"),
        (history.text_before_calls, history.one_call_a_message),
    ),
    _Family(
        HARMONY_CALLS,
        ("functions.", "<|channel|>commentary"),
        (
            history.stray_results_as_user,
            history.text_out_of_calls,
            history.one_call_a_message,
            history.results_after_their_calls,
        ),
    ),
    _Family(
        GEMMA,
        ("<|tool_call>call:",),
        (history.stray_results_as_user, history.pictures_after_results, history.text_out_of_calls),
    ),
    _Family(
        MISTRAL_WITH_IDS,
        ("[TOOL_CALLS]", "[CALL_ID]", "[ARGS]"),
        (history.pictures_after_results, history.with_turns_closed, history.with_short_ids),
    ),
    _Family(
        MISTRAL,
        ("[TOOL_CALLS]", "[ARGS]", "must alternate"),
        (history.pictures_after_results, history.with_turns_closed),
    ),
    _Family(MISTRAL, ("[TOOL_CALLS]", "[ARGS]"), (history.pictures_after_results,)),
]
_LESSON = """You can call these tools:
{tools}

To call one, write the following, once for each call, and then wait for the results:
<tool_call>
{{"name": "the tool's name", "arguments": {{"a parameter": "its value"}}}}
</tool_call>"""


class ToolTeaching:
    """A template that knows no tools, or an unknown tool format, is taught Qwen3's in messages."""

    def __init__(self, template: str) -> None:
        source = template.replace('\\"', '"')
        known = (family for family in _FAMILIES if all(each in source for each in family.signs))
        own = next(known, None) if re.search(r"\btools\b", source) else None
        self.tool_format, _, self._steps = own or _Family(HERMES, ())
        self._knows_tools = own is not None
        self._writes_calls = self._knows_tools and "tool_calls" in source

    def fit(
        self, messages: Messages, tools: Sequence[Tool], *, as_text: bool = False
    ) -> tuple[list[PromptMessage], dict[str, Any]]:
        """The messages as this template takes them, and its variables.

        `as_text`: earlier calls and results become plain messages, even if it knows tools.
        """
        fitted = list(messages)
        if self._writes_calls and not as_text:
            for step in self._steps:
                fitted = list(step(fitted))
        else:
            fitted = list(map(self._with_calls_as_text, fitted))
        if as_text or not self._knows_tools:
            fitted = merge_turns(list(map(history.result_as_user, fitted)))
        first_role = next((each["role"] for each in fitted if each["role"] != "system"), None)
        # These templates write the tools into a turn of the user's.
        if first_role == "tool" or (
            tools and self.tool_format in (LLAMA, MISTRAL, MISTRAL_WITH_IDS)
        ):
            fitted = with_user_first(fitted)
        listed = list(map(self._described, tools))
        if not tools or self._knows_tools:
            return fitted, {"tools": listed} if tools else {}
        lines = "\n".join(json.dumps(each["function"], ensure_ascii=False) for each in listed)
        return with_instruction(fitted, _LESSON.format(tools=lines)), {}

    def _with_calls_as_text(self, message: PromptMessage) -> PromptMessage:
        if not (calls := message.get("tool_calls")):
            return message
        functions = [each["function"] for each in calls]
        text = self.tool_format.write(functions) or HERMES.write(functions)
        plain = {key: value for key, value in message.items() if key != "tool_calls"}
        return plain | {"content": joined(message["content"], text)}

    def _described(self, tool: Tool) -> dict[str, Any]:
        schema = tool.parameters
        schema = _with_text_defaults(schema) if self.tool_format is HARMONY_CALLS else schema
        function = {"name": tool.name, "description": tool.description, "parameters": schema}
        return {"type": "function", "function": function}


def _with_text_defaults(parameters: Schema) -> Schema:
    """gpt-oss's template fails on a choice whose default is not a string."""

    def mended(schema: Any) -> Any:
        is_choice = isinstance(schema, dict) and (schema.get("enum") or schema.get("oneOf"))
        if is_choice and not isinstance(default := schema.get("default", ""), str):
            return schema | {"default": json.dumps(default)}
        return schema

    if not isinstance(declared := parameters.get("properties"), dict):
        return parameters
    return {**parameters, "properties": {key: mended(each) for key, each in declared.items()}}

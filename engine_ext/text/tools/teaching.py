"""Which tool format a chat template teaches, and what is done where it teaches too little."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from engine_ext.text.conversation import (
    Messages,
    PromptMessage,
    joined,
    merge_turns,
    with_instruction,
    with_user_first,
)
from engine_ext.text.tools.json_calls import GRANITE, HERMES, LLAMA, JsonCalls
from engine_ext.text.tools.offer import Tool
from engine_ext.text.tools.tagged_calls import TAGGED
from engine_ext.text.tools.tool_format import ToolFormat

# The first whose signs are all in the template is its tool format.
_SIGNS: list[tuple[ToolFormat, tuple[str, ...]]] = [
    (TAGGED, ("<tool_call>", "<function=", "<parameter=")),
    (GRANITE, ("<|tool_call|>", "<|start_of_role|>")),
    (HERMES, ("<tool_call>", '"name', '"arguments')),
    (LLAMA, ("ipython", '"parameters": ', "<|start_header_id|>")),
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
        known = (
            tool_format for tool_format, signs in _SIGNS if all(each in source for each in signs)
        )
        own = next(known, None) if re.search(r"\btools\b", source) else None
        self.tool_format = own or HERMES
        self._knows_tools = own is not None
        self._writes_calls = self._knows_tools and "tool_calls" in source

    def fit(
        self, messages: Messages, tools: Sequence[Tool], *, as_text: bool = False
    ) -> tuple[list[PromptMessage], dict[str, Any]]:
        """The messages as this template takes them, and its variables.

        `as_text`: earlier calls and results become plain messages, even if it knows tools.
        """
        writes_calls = self._writes_calls and not as_text
        fitted = [part for message in messages for part in self._with_calls(message, writes_calls)]
        if as_text or not self._knows_tools:
            fitted = merge_turns([_result_as_user(message) for message in fitted])
        first_role = next((each["role"] for each in fitted if each["role"] != "system"), None)
        # Llama's template writes the tools into the first turn, and makes that the user's.
        if first_role == "tool" or (tools and self.tool_format is LLAMA):
            fitted = with_user_first(fitted)
        listed = [_described(tool) for tool in tools]
        if not tools or self._knows_tools:
            return fitted, {"tools": listed} if tools else {}
        lines = "\n".join(json.dumps(each["function"], ensure_ascii=False) for each in listed)
        return with_instruction(fitted, _LESSON.format(tools=lines)), {}

    def _with_calls(self, message: PromptMessage, writes_calls: bool) -> Iterator[PromptMessage]:
        calls = message.get("tool_calls")
        if not calls or (writes_calls and self.tool_format is not LLAMA):
            yield message
        elif writes_calls:  # Llama's template takes one call a message, and no text with it
            if message["content"]:
                yield {"role": "assistant", "content": message["content"]}
            yield from ({**message, "content": "", "tool_calls": [each]} for each in calls)
        else:
            writer = self.tool_format if isinstance(self.tool_format, JsonCalls) else HERMES
            text = writer.write([each["function"] for each in calls])
            plain = {key: value for key, value in message.items() if key != "tool_calls"}
            yield plain | {"content": joined(message["content"], text)}


def _described(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _result_as_user(message: PromptMessage) -> PromptMessage:
    if message["role"] != "tool":
        return message
    opened = joined("<tool_response>", message["content"], "\n")
    return {"role": "user", "content": joined(opened, "</tool_response>", "\n")}

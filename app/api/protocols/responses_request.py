"""Reading a request to OpenAI's /v1/responses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from app.api import ask
from app.api.fields import Fields
from app.api.protocols import openai
from engine_ext import Message, ReplyRequest, Tool

FREE_TEXT = "input"  # the one argument that stands for a custom tool's text
_STORED = "needs stored state, which this server has not: send the whole conversation as `input`"


@dataclass(frozen=True)
class Declared:
    """A tool as the client knows it. The model knows it as a function with one flat name."""

    name: str
    namespace: str = ""
    custom: bool = False


def read(body: Fields) -> tuple[ask.Ask, dict[str, Declared]]:
    for key in ("previous_response_id", "conversation", "prompt", "background"):
        if body[key]:
            body.refuse(key, _STORED)
    if isinstance(body["input"], str):
        items = [Fields({"role": "user", "content": body["input"]}, "input")]
    else:
        items = body.objects("input")
    holders = [body, *(each for each in items if each["type"] == "additional_tools")]
    found = {tool.name: (tool, each) for holder in holders for tool, each in _tools(holder)}
    mode, named = openai.tool_choice(body)
    names = [_flat_name(each) for each in named]
    parallel = body.flag("parallel_tool_calls", True)
    instructions = {"role": "system", "content": body.text("instructions")}
    request = ReplyRequest(
        [instructions, *(message for item in items for message in _messages(item))],
        ask.sampling(body, "stop", "max_output_tokens"),
        variables=ask.variables(body, body.object("reasoning").text("effort")),
        tools=ask.offer([tool for tool, _ in found.values()], mode, names, parallel),
        format=openai.json_format(body.object("text").object("format")),
    )
    return ask.ask_for(body, request), {name: each for name, (_, each) in found.items()}


def _tools(holder: Fields, namespace: str = "") -> Iterator[tuple[Tool, Declared]]:
    """Tools that the server itself would have to run, such as web search, are passed over."""
    for given in holder.objects("tools"):
        if given["type"] == "namespace":
            yield from _tools(given, given.needed("name"))
        elif given["type"] in ("function", "custom"):
            tool, custom = ask.tool(openai.inner(given, "function")), given["type"] == "custom"
            declared = Declared(tool.name, namespace, custom)
            tool = replace(tool, name=_joined(namespace, tool.name))
            yield _with_free_text(tool, given) if custom else tool, declared


def _with_free_text(tool: Tool, given: Fields) -> Tool:
    grammar = given.object("format").text("definition")
    about = "The tool's whole input, as plain text" + (grammar and f" of this grammar:\n{grammar}")
    text = {FREE_TEXT: {"type": "string", "description": about}}
    return replace(tool, parameters={"type": "object", "properties": text, "required": [FREE_TEXT]})


def _joined(namespace: str, name: str) -> str:
    return name if namespace in ("", "functions") else f"{namespace.rstrip('_')}__{name}"


def _flat_name(call: Fields) -> str:
    return _joined(call.text("namespace"), call.needed("name"))


def _messages(item: Fields) -> Iterator[Message]:
    """The items of one turn become neighbouring messages, which are merged later."""
    match item.text("type") or "message":
        case "message":
            role = item.choice("role", "system", "developer", "user", "assistant")
            yield {"role": role, "content": ask.content(openai.parts(item, "content"))}
        case "reasoning":
            texts = (
                each.text("text") for each in item.objects("content") or item.objects("summary")
            )
            yield {"role": "assistant", "content": "", "reasoning_content": "\n\n".join(texts)}
        case "function_call" | "custom_tool_call" as kind:
            given = (
                item["arguments"] if kind == "function_call" else {FREE_TEXT: item.text("input")}
            )
            call = ask.earlier_call(item.text("call_id"), _flat_name(item), given)
            yield {"role": "assistant", "content": "", "tool_calls": [call]}
        case "function_call_output" | "custom_tool_call_output":
            yield ask.tool_result(
                item.text("call_id"), openai.parts(item, "output", from_tool=True)
            )
        case "item_reference":
            item.refuse("id", _STORED)

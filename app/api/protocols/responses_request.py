"""Reading a request to OpenAI's /v1/responses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from app.api import ask
from app.api.protocols import openai_request as openai
from app.api.shapes import Array, Json, Shape, Whole, fault, refusal, tagged, validated
from engine_ext import PromptMessage, ReplyRequest, Tool

FREE_TEXT = "input"  # the one argument that stands for a custom tool's text
_STORED = "needs stored state, which this server has not: send the whole conversation as `input`"


@dataclass(frozen=True)
class Declared:
    """A tool as the client knows it. The model knows it as a function with one flat name."""

    name: str
    namespace: str = ""
    custom: bool = False


class _Grammar(Shape):
    definition: str = ""


class _CustomTool(openai.Function):
    format: _Grammar = _Grammar()


def _namespace(given: Json) -> Shape:
    return _Namespace.model_validate(given)


# Tools that the server itself would have to run, such as web search, are passed over.
_TOOLS = tagged(
    {"function": openai.function, "custom": _CustomTool, "namespace": _namespace}, Shape
)


class _MoreTools(Shape):
    tools: Array[Annotated[Shape, _TOOLS]] = []


class _Namespace(_MoreTools):
    name: str


class _Said(Shape):
    role: Literal["system", "developer", "user", "assistant"]
    content: openai.OpenAiContent = []


class _Thought(Shape):
    text: str = ""


class _Reasoning(Shape):
    content: Array[_Thought] = []
    summary: Array[_Thought] = []


class _Call(openai.NamedTool):
    call_id: str = ""
    arguments: Any = None


class _CustomCall(_Call):
    input: str = ""


class _Result(Shape):
    call_id: str = ""
    output: openai.OpenAiContent = []


class _OtherItem(Shape):
    type: str


_ITEMS = tagged(
    {
        None: _Said,
        "": _Said,
        "message": _Said,
        "reasoning": _Reasoning,
        "function_call": _Call,
        "custom_tool_call": _CustomCall,
        "function_call_output": _Result,
        "custom_tool_call_output": _Result,
        "additional_tools": _MoreTools,
    },
    _OtherItem,
)


def _as_items(given: object) -> object:
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def _unused(given: object) -> None:
    if given:
        raise fault(_STORED)


_Stateful = Annotated[Any, AfterValidator(_unused)]


class _Effort(Shape):
    effort: str = ""


class _Text(Shape):
    format: openai.ResponseFormat = None


class _Body(openai.ToolBody, _MoreTools):
    previous_response_id: _Stateful = None
    conversation: _Stateful = None
    prompt: _Stateful = None
    background: _Stateful = None
    input: Annotated[Array[Annotated[Shape, _ITEMS]], BeforeValidator(_as_items)] = []
    instructions: str = ""
    max_output_tokens: Whole | None = None
    reasoning: _Effort = _Effort()
    text: _Text = _Text()


def read(given: Json) -> tuple[ask.Ask, dict[str, Declared]]:
    body = validated(_Body, given)
    holders = [body, *(each for each in body.input if isinstance(each, _MoreTools))]
    found = {tool.name: (tool, each) for holder in holders for tool, each in _tools(holder.tools)}
    tools, choice = [tool for tool, _ in found.values()], body.tool_choice
    names = [_joined(each.namespace, each.name) for each in choice.tools]
    items = (x for at, item in enumerate(body.input) for x in _messages(item, f"input[{at}]"))
    request = ReplyRequest(
        [{"role": "system", "content": body.instructions}, *items],
        body.sampling(body.stop, body.max_output_tokens),
        variables=body.variables(body.reasoning.effort),
        tools=ask.offer(tools, choice.mode, names, body.parallel_tool_calls),
        format=body.text.format,
    )
    return body.ask(request), {name: each for name, (_, each) in found.items()}


def _tools(offered: Iterable[Shape], namespace: str = "") -> Iterator[tuple[Tool, Declared]]:
    for given in offered:
        if isinstance(given, _Namespace):
            yield from _tools(given.tools, given.name)
        elif isinstance(given, openai.Function):
            tool = replace(given.tool(), name=_joined(namespace, given.name))
            if isinstance(given, _CustomTool):
                tool = _with_free_text(tool, given.format.definition)
            yield tool, Declared(given.name, namespace, isinstance(given, _CustomTool))


def _with_free_text(tool: Tool, grammar: str) -> Tool:
    about = "The tool's whole input, as plain text" + (grammar and f" of this grammar:\n{grammar}")
    text = {FREE_TEXT: {"type": "string", "description": about}}
    return replace(tool, parameters={"type": "object", "properties": text, "required": [FREE_TEXT]})


def _joined(namespace: str, name: str) -> str:
    return name if namespace in ("", "functions") else f"{namespace.rstrip('_')}__{name}"


def _messages(item: Shape, place: str) -> Iterator[PromptMessage]:
    """The items of one turn become neighbouring messages, which are merged later."""
    match item:
        case _Said():
            content = ask.content(openai.parts(item.content, f"{place}.content", item.role))
            yield {"role": item.role, "content": content}
        case _Reasoning():
            reasoning = "\n\n".join(each.text for each in item.content or item.summary)
            yield {"role": "assistant", "content": "", "reasoning_content": reasoning}
        case _Call():
            arguments = {FREE_TEXT: item.input} if isinstance(item, _CustomCall) else item.arguments
            call = ask.earlier_call(item.call_id, _joined(item.namespace, item.name), arguments)
            yield {"role": "assistant", "content": "", "tool_calls": [call]}
        case _Result():
            results = openai.parts(item.output, f"{place}.output", "tool")
            yield ask.tool_result(item.call_id, results)
        case _OtherItem(type="item_reference"):
            raise refusal(f"{place}.id", _STORED)

"""Reading a request to OpenAI's /v1/chat/completions."""

from typing import Annotated, Any, Literal

from app.api import ask
from app.api.protocols import openai_request as openai
from app.api.shapes import Array, Json, Shape, Whole, tagged, validated
from engine_ext import PromptMessage, ReplyRequest


class _Said(Shape):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: openai.OpenAiContent


class _Called(Shape):
    name: str
    arguments: Any = None


class _Call(Shape):
    id: str = ""
    function: _Called


class _Answer(_Said):
    content: openai.OpenAiContent = []
    reasoning: Any = None  # some clients send an object, which is passed over
    reasoning_content: Any = None
    tool_calls: Array[_Call] = []


class _Result(_Said):
    content: openai.OpenAiContent = []
    tool_call_id: str = ""


_ROLES = tagged({"assistant": _Answer, "tool": _Result, "function": _Result}, _Said, "role")
_TOOLS = tagged({"function": openai.function, None: openai.function}, Shape)


class _Body(openai.ToolBody):
    messages: Array[Annotated[_Said, _ROLES]] = []
    tools: Array[Annotated[Shape, _TOOLS]] = []
    max_tokens: Whole | None = None
    max_completion_tokens: Whole | None = None
    continue_final_message: bool = False
    reasoning_effort: str = ""
    response_format: openai.ResponseFormat = None


def read(given: Json) -> ask.Ask:
    body = validated(_Body, given)
    tools = [each.tool() for each in body.tools if isinstance(each, openai.Function)]
    names = [each.name for each in body.tool_choice.tools]
    request = ReplyRequest(
        [_message(each, f"messages[{number}]") for number, each in enumerate(body.messages)],
        body.sampling(body.stop, body.max_tokens, body.max_completion_tokens),
        continue_last=body.continue_final_message,
        variables=body.variables(body.reasoning_effort),
        tools=ask.offer(tools, body.tool_choice.mode, names, body.parallel_tool_calls),
        format=body.response_format,
    )
    return body.ask(request)


def _message(given: _Said, place: str) -> PromptMessage:
    if isinstance(given, _Result):
        results = openai.parts(given.content, f"{place}.content", "tool")
        return ask.tool_result(given.tool_call_id, results)
    content = ask.content(openai.parts(given.content, f"{place}.content", given.role))
    message: Json = {"role": given.role, "content": content}
    if isinstance(given, _Answer):
        for reasoning in (given.reasoning, given.reasoning_content):
            if isinstance(reasoning, str):
                message["reasoning_content"] = reasoning
        if given.tool_calls:
            message["tool_calls"] = [
                ask.earlier_call(each.id, each.function.name, each.function.arguments)
                for each in given.tool_calls
            ]
    return message

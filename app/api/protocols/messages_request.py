"""Reading a request to Anthropic's /v1/messages."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from app.api import ask, pictures
from app.api.shapes import (
    Array,
    EmptyIsAbsent,
    Json,
    Parts,
    Shape,
    Whole,
    refusal,
    saying,
    tagged,
    validated,
)
from engine_ext import JsonFormat, PromptMessage, ReplyRequest, ToolOffer

# A system block that differs in each of Claude Code's requests, and so would spoil every prefix.
_BILLING = "x-anthropic-billing-header:"


class _ImageSource(Shape):
    type: Annotated[Literal["base64"], saying("must be base64, since this server fetches nothing")]
    data: str
    detail: Any = None


class _Image(Shape):
    source: _ImageSource


class _TextSource(Shape):
    data: str


class _TextDocument(Shape):
    title: str = ""
    source: _TextSource


def _document(given: Json) -> Shape:
    is_text = isinstance(source := given.get("source"), dict) and source.get("type") == "text"
    return (_TextDocument if is_text else ask.UnknownPart).model_validate(given)


class _ToolReference(Shape):
    tool_name: str = ""


_PLAIN: dict[str | None, Any] = {
    "text": ask.TextPart,
    "image": _Image,
    "document": _document,
    "tool_reference": _ToolReference,
}
_PlainBlock = Annotated[Shape, tagged(_PLAIN, ask.UnknownPart)]


class _Result(Shape):
    tool_use_id: str = ""
    is_error: bool = False
    content: Parts[_PlainBlock] = []


class _Call(ask.UnknownPart):
    id: str = ""
    name: str
    input: Any = None


class _Thinking(ask.UnknownPart):
    thinking: str = ""


_BLOCKS = tagged(
    _PLAIN | {"tool_result": _Result, "tool_use": _Call, "thinking": _Thinking}, ask.UnknownPart
)


class _Said(Shape):
    role: Literal["user", "assistant", "system"]
    content: Parts[Annotated[Shape, _BLOCKS]]


class _Tool(Shape):
    name: ask.ToolName
    description: str = ""
    input_schema: Json | None = None
    strict: bool = False


class _ToolChoice(Shape):
    type: Literal["auto", "any", "tool", "none"]
    name: str | None = None
    disable_parallel_tool_use: bool = False


class _Output(Shape):
    effort: str = ""
    format: Json | None = None


class _ThinkingSwitch(Shape):
    type: str = ""


class _Body(ask.TemplateBody):
    system: Parts[_PlainBlock] = []
    messages: Array[_Said] = []
    # Those of other types are Anthropic's own, such as web search, and are passed over.
    tools: Array[Annotated[Shape, tagged({None: _Tool, "custom": _Tool}, Shape)]] = []
    tool_choice: Annotated[_ToolChoice | None, EmptyIsAbsent] = None
    stop_sequences: ask.Stops = []
    max_tokens: Whole | None = None
    output_config: _Output = _Output()
    output_format: Json | None = None
    thinking: _ThinkingSwitch = _ThinkingSwitch()


def read(given: Json) -> ask.Ask:
    body = validated(_Body, given)
    messages = [
        each for at, said in enumerate(body.messages) for each in _messages(said, f"messages[{at}]")
    ]
    if not messages:
        raise refusal("messages", "must hold at least one message")
    last = messages[-1]
    prefilled = last["role"] == "assistant" and "tool_calls" not in last
    if prefilled and not last["content"]:
        messages, prefilled = messages[:-1], False
    schema = (body.output_config.format or body.output_format or {}).get("schema")
    thinking = body.thinking.type not in ("", "disabled")
    system = [x for x in _parts(body.system, "system", "system") if not str(x).startswith(_BILLING)]
    request = ReplyRequest(
        [{"role": "system", "content": ask.content(system)}, *messages],
        body.sampling(body.stop_sequences, body.max_tokens),
        continue_last=prefilled,
        variables=body.variables(body.output_config.effort, thinking),
        tools=_offer(body),
        format=JsonFormat(schema) if isinstance(schema, dict) else None,
    )
    return body.ask(request)


def _offer(body: _Body) -> ToolOffer | None:
    own = (each for each in body.tools if isinstance(each, _Tool))
    tools = [ask.tool(x.name, x.description, x.input_schema, x.strict) for x in own]
    choice, names = body.tool_choice or _ToolChoice(type="auto"), []
    if choice.type == "tool":
        if choice.name is None:
            raise refusal("tool_choice.name", "is missing")
        names = [choice.name]
    mode = choice.type if choice.type in ("auto", "none") else "required"
    return ask.offer(tools, mode, names, not choice.disable_parallel_tool_use)


def _messages(given: _Said, place: str) -> Iterator[PromptMessage]:
    content = ask.content(_parts(given.content, f"{place}.content", given.role))
    message: Json = {"role": given.role, "content": content}
    for number, block in enumerate(given.content):
        match block:
            case _Result():
                parts = _parts(block.content, f"{place}.content[{number}].content", "tool")
                yield ask.tool_result(block.tool_use_id, ["Error:" * block.is_error, *parts])
            case _Call():
                call = ask.earlier_call(block.id, block.name, block.input)
                message.setdefault("tool_calls", []).append(call)
            case _Thinking():
                message["reasoning_content"] = block.thinking
    if content or not any(isinstance(each, _Result) for each in given.content):
        yield message


def _parts(blocks: Iterable[Shape], place: str, role: str) -> Iterator[ask.ContentPart]:
    for number, block in enumerate(blocks):
        match block:
            case ask.TextPart():
                yield block.text
            case _Image(source=source):
                yield pictures.from_base64(
                    source.data, f"{place}[{number}].source.data", source.detail
                )
            case _TextDocument():
                yield from (block.title, block.source.data)
            case _ToolReference():
                yield f"The tool {block.tool_name} is available."
            case ask.UnknownPart():
                yield block.stand_in(f"{place}[{number}]", role)

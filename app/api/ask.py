"""The one form of a request, and the parts of reading one that the protocols share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from app.api.body import json_object
from app.api.errors import ApiError, invalid
from app.api.shapes import Array, Json, Shape, Whole, fault, refusal, saying
from app.service.events import LoadedModel
from engine_ext import (
    PromptMessage,
    ReplyRequest,
    SamplingParams,
    Tool,
    ToolOffer,
)

ContentPart = str | dict[str, Any]  # text, or a picture
MAX_STOPS, MAX_STOP_LENGTH = 64, 1000

_MAX_CONTEXT = 1 << 20
_ALWAYS_COUNTED, _CHARACTERS_A_TOKEN = 2_000_000, 16  # four times as many as usual text has
_TOOL_NAME = re.compile(r'[^\s<>"\\]{1,256}')
_AS_GIVEN = {"temperature", "top_p", "min_p", "presence_penalty", "frequency_penalty"}
_SWITCH_NAME = re.compile(r"(?!self$|messages$|tools$|continue_last$|.*_token$)[a-z]\w*")


@dataclass(frozen=True)
class Ask:
    model: str
    stream: bool
    request: ReplyRequest


def _few_and_short(stops: list[str]) -> list[str]:
    if len(stops) > MAX_STOPS or any(len(each) > MAX_STOP_LENGTH for each in stops):
        raise fault(f"may hold {MAX_STOPS} strings of up to {MAX_STOP_LENGTH:,} characters")
    return stops


def _word(name: str) -> str:
    if not _TOOL_NAME.fullmatch(name):
        raise fault("must be a word of up to 256 characters")
    return name


ToolName = Annotated[str, AfterValidator(_word)]
Stops = Annotated[
    Array[str],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    saying("must be a string or an array of strings"),
    AfterValidator(_few_and_short),
]


class TextPart(Shape):
    text: str


class UnknownPart(Shape):
    """A part of a message that the model cannot be shown."""

    type: str

    def stand_in(self, place: str, role: str) -> str:
        """A note in a tool's result, and nothing in an earlier reply. A user's is refused."""
        if role not in ("tool", "assistant"):
            words = "must be text or an image, since the model takes nothing else"
            raise refusal(f"{place}.type", words)
        return _left_out(self.type) if role == "tool" else ""


class SamplingBody(Shape):
    """The fields that every protocol's request has."""

    model: str = ""
    stream: bool = False
    n: Annotated[Whole, Field(ge=1, le=1), saying("must be 1: send a request for each reply")] = 1
    temperature: float | None = None
    top_p: float | None = None
    min_p: float | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    repeat_penalty: float | None = None
    repetition_penalty: float | None = None
    top_k: Whole | None = None
    seed: Whole | None = None

    def sampling(self, stop: list[str], *lengths: int | None) -> dict[str, Any]:
        """The `SamplingParams` that are given. As on other local servers, -1 means "not given"."""
        values = self.model_dump(include=_AS_GIVEN)
        values["repeat_penalty"] = self.repeat_penalty or self.repetition_penalty or None
        values["top_k"] = 0 if self.top_k == -1 else self.top_k
        if self.seed is not None and self.seed != -1:
            values["seed"] = self.seed % 2**63
        for length in lengths:
            if length is not None and length != -1:
                values["max_tokens"] = min(length, _MAX_CONTEXT)
        given = {key: value for key, value in values.items() if value is not None}
        SamplingParams(**given)  # refuses what is out of range
        return given | {"stop": tuple(stop)}

    def ask(self, request: ReplyRequest) -> Ask:
        if request.continue_last and request.format:
            raise invalid("A message cannot be both continued and held to a format: choose one.")
        said = (x["content"] or x["role"] not in ("system", "developer") for x in request.messages)
        if not (request.raw or any(said)):
            raise invalid("The conversation is empty: send at least one message.", "messages")
        return Ask(self.model, self.stream, request)


class TemplateBody(SamplingBody):
    """Those of a request that goes through the chat template."""

    chat_template_kwargs: Json = {}

    def variables(self, effort: str, thinking: bool | None = None) -> dict[str, Any]:
        """What the template is told of reasoning. `chat_template_kwargs` has the last word."""
        values: dict[str, Any] = {} if thinking is None else {"enable_thinking": thinking}
        if effort in ("none", "minimal") or thinking is False:
            values["enable_thinking"] = False
        elif effort:
            values["reasoning_effort"] = effort
        given = self.chat_template_kwargs
        return values | {key: each for key, each in given.items() if _SWITCH_NAME.fullmatch(key)}


def fitted_to(ask: Ask, model: LoadedModel | None) -> Ask:
    """What can be settled before the prompt is made. `model` answers it, if that is known."""
    request = ask.request
    tools = [(x.description, x.parameters) for x in request.tools.tools] if request.tools else []
    raw = (request.raw.start, request.raw.suffix) if request.raw else ()
    characters = _characters([request.messages, request.variables, tools, raw])
    context = model.context if model else _MAX_CONTEXT
    if characters > max(_ALWAYS_COUNTED, _CHARACTERS_A_TOKEN * context):
        raise ApiError(  # counting its tokens would take gigabytes
            400,
            "context_length_exceeded",
            f"The prompt is too long: {characters} characters, for a context of {context} tokens.",
        )
    if model is None or model.sees:
        return ask
    messages = [_without_pictures(x) if x["role"] == "tool" else x for x in request.messages]
    return replace(ask, request=replace(request, messages=messages))


def has_tool_pictures(request: ReplyRequest) -> bool:
    return any(x["role"] == "tool" and not isinstance(x["content"], str) for x in request.messages)


def content(parts: Iterable[ContentPart]) -> str | list[dict[str, Any]]:
    """A plain string unless there are pictures, since every template takes that."""
    kept: list[ContentPart] = []
    for part in filter(None, parts):
        if isinstance(part, str) and kept and isinstance(kept[-1], str):
            kept[-1] += f"\n\n{part}"
        else:
            kept.append(part)
    if all(isinstance(part, str) for part in kept):
        return "".join(map(str, kept))
    return [{"type": "text", "text": each} if isinstance(each, str) else each for each in kept]


def tool(name: str, description: str, schema: Json | None, strict: bool) -> Tool:
    return Tool(name, description, schema or {"type": "object", "properties": {}}, strict)


def offer(
    tools: Sequence[Tool], mode: str, names: Sequence[str], parallel: bool
) -> ToolOffer | None:
    """`mode` is none, auto or required, and `names` narrow the choice. One name, one call."""
    chosen = tuple(each for each in tools if each.name in names or not names)
    if set(names) - {each.name for each in chosen} or (mode == "required" and not chosen):
        raise invalid("`tool_choice` asks for a tool that is not among `tools`.", "tool_choice")
    if mode == "required":  # all stay in the prompt, which keeps its prefix
        return ToolOffer(tuple(tools), chosen, parallel and len(names) != 1)
    return ToolOffer(chosen, (), parallel) if chosen and mode == "auto" else None


def earlier_call(call_id: str, name: str, arguments: object) -> dict[str, Any]:
    """A call that the model once garbled must not make the rest of the conversation impossible."""
    if isinstance(arguments, str):
        parsed = json_object(arguments.strip() or "{}")
        arguments = {"invalid_json": arguments} if parsed is None else parsed
    function = {"name": name, "arguments": arguments if isinstance(arguments, Mapping) else {}}
    return {"id": call_id, "type": "function", "function": function}


def tool_result(call_id: str, parts: Iterable[ContentPart]) -> PromptMessage:
    return {"role": "tool", "tool_call_id": call_id, "content": content(parts)}


def _characters(value: object) -> int:
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return sum(map(_characters, value))
    return len(value) if isinstance(value, str) else 1


def _without_pictures(message: PromptMessage) -> PromptMessage:
    if isinstance(parts := message["content"], str):
        return message
    return {**message, "content": content(x.get("text", _left_out("image")) for x in parts)}


def _left_out(kind: str) -> str:
    """For part of a tool's result. To refuse that would end an agent's conversation for good."""
    return f"[Left out, since it cannot be shown: {kind}]"

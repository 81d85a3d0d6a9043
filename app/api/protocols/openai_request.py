"""What the requests of OpenAI's three protocols have in common."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from app.api import ask, pictures
from app.api.shapes import Array, Json, Parts, Shape, fault, nested_or_flat, tagged
from engine_ext import ANY_OBJECT, JsonFormat, Tool


class _Refusal(Shape):
    refusal: str = ""


class _ImageUrl(Shape):
    url: str
    detail: Any = None


class _NestedImage(Shape):
    image_url: _ImageUrl


class _FlatImage(Shape):
    image_url: str
    detail: Any = None


def _image(part: Json) -> Shape:
    shape = _NestedImage if isinstance(part.get("image_url"), dict) else _FlatImage
    return shape.model_validate(part)


_PARTS = tagged(
    {
        "text": ask.TextPart,
        "input_text": ask.TextPart,
        "output_text": ask.TextPart,
        "refusal": _Refusal,
        "image_url": _image,
        "input_image": _image,
    },
    ask.UnknownPart,
)
OpenAiContent = Parts[Annotated[Shape, _PARTS]]


def parts(content: Iterable[Shape], place: str, role: str) -> Iterator[ask.ContentPart]:
    """`place` is that of the content in the request. Pictures make it slow."""
    for number, part in enumerate(content):
        match part:
            case ask.TextPart(text=text) | _Refusal(refusal=text):
                yield text
            case _NestedImage(image_url=image):
                yield pictures.from_url(image.url, f"{place}[{number}].image_url.url", image.detail)
            case _FlatImage():
                yield pictures.from_url(part.image_url, f"{place}[{number}].image_url", part.detail)
            case ask.UnknownPart():
                yield part.stand_in(f"{place}[{number}]", role)


class Function(Shape):
    name: ask.ToolName
    description: str = ""
    parameters: Json | None = None
    strict: bool = False

    def tool(self) -> Tool:
        return ask.tool(self.name, self.description, self.parameters, self.strict)


function = nested_or_flat(Function, "function")


class NamedTool(Shape):
    name: str
    namespace: str = ""


_named = nested_or_flat(NamedTool, "function")


class _Mode(Shape):
    mode: Literal["none", "auto", "required"] = "auto"
    tools: Array[NamedTool] = []


class _AllowedTools(_Mode):
    mode: Literal["auto", "required"]
    tools: Array[Annotated[NamedTool, PlainValidator(_named)]] = []


_allowed = nested_or_flat(_AllowedTools, "allowed_tools")


def _tool_choice(given: object) -> _Mode:
    if isinstance(given, str):
        if given not in ("none", "auto", "required"):
            raise fault("must be one of none, auto, required")
        return _Mode.model_validate({"mode": given})
    if isinstance(given, dict) and given.get("type") == "allowed_tools":
        return _allowed(given)
    return _Mode(mode="required", tools=[_named(given)])


class ToolBody(ask.TemplateBody):
    """The fields of a request that offers tools."""

    stop: ask.Stops = []
    parallel_tool_calls: bool = True
    tool_choice: Annotated[_Mode, PlainValidator(_tool_choice)] = _Mode()


class _Format(Shape):
    type: Literal["text", "json_object", "json_schema"]


class _AnySchema(Shape):
    json_schema: Json | None = Field(None, alias="schema")
    strict: bool = False


class _Schema(_AnySchema):
    json_schema: Json = Field(alias="schema")


_SCHEMAS = {
    "json_object": nested_or_flat(_AnySchema, "json_schema"),
    "json_schema": nested_or_flat(_Schema, "json_schema"),
}


def _json_format(given: object) -> JsonFormat | None:
    if given == {} or (kind := _Format.model_validate(given).type) == "text":
        return None
    found = _SCHEMAS[kind](given)
    return ANY_OBJECT if found.json_schema is None else JsonFormat(found.json_schema, found.strict)


ResponseFormat = Annotated[JsonFormat | None, PlainValidator(_json_format)]

"""The makings of a request's pydantic models, and one plain sentence for whatever is wrong."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    WrapValidator,
)
from pydantic_core import PydanticCustomError

from app.api.errors import ApiError, invalid
from app.json_object import JsonObject

T = TypeVar("T")
S = TypeVar("S", bound="Shape")
Json = dict[str, Any]

_FAULTS = {
    "missing": "is missing",
    "string_type": "must be a string",
    "string_unicode": "is not valid Unicode",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "bool_type": "must be true or false",
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "list_type": "must be an array of objects",
}


class Shape(JsonObject):
    """One object of a request. No value is converted to fit its field."""

    model_config = ConfigDict(strict=True, frozen=True)


Validate = Callable[[Any], object]


def validated(shape: type[S], body: Json) -> S:
    """Raises `ApiError`, which names the first field that is wrong."""
    try:
        return shape.model_validate(body)
    except ValidationError as errors:
        first = errors.errors(include_url=False, include_input=False)[0]
    place = "".join(f"[{x}]" if isinstance(x, int) else f".{x}" for x in first["loc"])
    words = _FAULTS.get(first["type"], first["msg"])
    if first["type"] == "literal_error":
        allowed = first["ctx"]["expected"].replace(" or ", ", ").replace("'", "")
        words = f"must be one of {allowed}"
    raise refusal(place.removeprefix("."), words)


def refusal(place: str, words: str) -> ApiError:
    return invalid(f"`{place}` {words}.", place)


def fault(words: str) -> PydanticCustomError:
    """For a validator to raise. The words follow the field's place: "must be a word"."""
    return PydanticCustomError("fault", "{words}", {"words": words})


def saying(words: str) -> WrapValidator:
    """These words for any fault, as for a union, of whose members each would have its own."""

    def validate(value: object, inner: Validate) -> object:
        try:
            return inner(value)
        except ValidationError:
            raise fault(words) from None

    return WrapValidator(validate)


def tagged(
    shapes: Mapping[str | None, type[Shape] | Validate], otherwise: type[Shape], key: str = "type"
) -> PlainValidator:
    """A union whose member is chosen by `key`. Unlike pydantic's, it has one for unknown tags."""

    def validate(value: object) -> object:
        tag = value.get(key) if isinstance(value, dict) else None
        shape = shapes.get(tag, otherwise) if isinstance(tag, str | None) else otherwise
        validator: Any = getattr(shape, "model_validate", shape)
        return validator(value)

    return PlainValidator(validate)


def nested_or_flat(shape: type[S], key: str) -> Callable[[Any], S]:
    """Chat completions nest under `key` what responses give flat, and clients mix the two."""
    nested = TypeAdapter(dict[str, shape])  # type: ignore[valid-type]

    def validate(value: object) -> S:
        if isinstance(value, dict) and value.get(key) is not None:
            return nested.validate_python({key: value[key]})[key]
        return shape.model_validate(value)

    return validate


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_parts(content: object) -> object:
    if not isinstance(content, str | list):
        raise fault("must be a string or an array of objects")
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


Whole = Annotated[int, BeforeValidator(_whole)]  # also as 7.0
Array = Annotated[list[T], Field(fail_fast=True)]
Parts = Annotated[Array[T], BeforeValidator(_as_parts)]  # a string is one part of the type "text"
EmptyIsAbsent = BeforeValidator(lambda value: None if value == {} else value)

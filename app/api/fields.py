"""Reading a request's JSON, within limits, with a plain sentence for whatever is wrong."""

import json
import math
import re
from itertools import accumulate
from typing import Any, NoReturn, TypeVar, cast

from app.api.errors import ApiError, invalid

T = TypeVar("T")

MAX_BYTES = 32 << 20
MAX_DEPTH = 64
MAX_VALUES = 1_100_000  # a prompt of token ids that fills the largest context

_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[][{}]")
_KINDS: dict[type, str] = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
}


class Fields:
    """One JSON object. Null counts as absent, and what nobody asks for is ignored."""

    def __init__(self, values: dict[str, Any], path: str = "") -> None:
        self.values = values
        self.path = path

    def __getitem__(self, key: str) -> Any:
        return self.values.get(key)

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self[key]
        if kind is int and type(value) is float and value.is_integer():
            value = int(value)
        if not (value is None or type(value) is kind or (kind is float and type(value) is int)):
            self.refuse(key, f"must be {_KINDS[kind]}")
        return cast("T | None", value)

    def text(self, key: str) -> str:
        return self.get(key, str) or ""

    def flag(self, key: str, default: bool = False) -> bool:
        return default if (value := self.get(key, bool)) is None else value

    def needed(self, key: str) -> str:
        if (value := self.get(key, str)) is None:
            self.refuse(key, "is missing")
        return value

    def choice(self, key: str, *allowed: str) -> str:
        if (value := self.needed(key)) not in allowed:
            self.refuse(key, f"must be one of {', '.join(allowed)}")
        return value

    def object(self, key: str) -> "Fields":
        """An absent one is empty."""
        if not isinstance(self[key], dict | None):
            self.refuse(key, "must be an object")
        return Fields(self[key] or {}, self.place(key))

    def objects(self, key: str) -> list["Fields"]:
        items = [] if self[key] is None else self[key]
        if not (isinstance(items, list) and all(isinstance(each, dict) for each in items)):
            self.refuse(key, "must be an array of objects")
        return [Fields(each, f"{self.place(key)}[{at}]") for at, each in enumerate(items)]

    def parts(self, key: str) -> list["Fields"]:
        """A content's parts. A string is one part of the type "text"."""
        if isinstance(self[key], str):
            return [Fields({"type": "text", "text": self[key]}, self.place(key))]
        if not isinstance(self[key], list | None):
            self.refuse(key, "must be a string or an array of objects")
        return self.objects(key)

    def place(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path else key

    def refuse(self, key: str, fault: str) -> NoReturn:
        raise invalid(f"`{self.place(key)}` {fault}.", self.place(key))


def read_body(data: bytes) -> Fields:
    try:
        value = parse_json(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError:
        raise invalid("The request is not valid UTF-8: encode it so.") from None
    except ValueError as error:
        raise invalid(f"The request is not valid JSON ({error}).") from None
    if not isinstance(value, dict):
        raise invalid("The request must be a JSON object.")
    return Fields(value)


def parse_json(text: str) -> object:
    """Raises `ValueError`. The limits are checked before anything is built."""
    structure = _STRING.sub("", text, count=2 * MAX_VALUES)
    if sum(map(structure.count, ",[{")) > MAX_VALUES:
        raise ValueError(f"it has over {MAX_VALUES:,} values")
    brackets = _BRACKET.finditer(structure)
    depths = accumulate(1 if each[0] in "[{" else -1 for each in brackets)
    if not all(0 <= depth <= MAX_DEPTH for depth in depths):
        raise ValueError(f"its brackets do not match, or are nested over {MAX_DEPTH} deep")
    return json.loads(text, parse_constant=_finite, parse_float=_finite)


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = parse_json(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def too_large() -> ApiError:
    return ApiError(
        413,
        "request_too_large",
        f"The request is over {MAX_BYTES >> 20} MiB: send fewer or smaller pictures.",
    )


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("it has a number that is not finite")
    return number

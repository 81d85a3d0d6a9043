"""Parsing a request's JSON, within limits on its size and depth."""

import json
import math
import re
from itertools import accumulate
from typing import Any

from app.api.errors import ApiError, invalid

MAX_BYTES = 32 << 20
MAX_DEPTH = 64
MAX_VALUES = 1_100_000  # a prompt of token ids that fills the largest context

_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[][{}]")


def read_body(data: bytes) -> dict[str, Any]:
    try:
        value = parse_json(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError:
        raise invalid("The request is not valid UTF-8: encode it so.") from None
    except ValueError as error:
        raise invalid(f"The request is not valid JSON ({error}).") from None
    if not isinstance(value, dict):
        raise invalid("The request must be a JSON object.")
    return value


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

"""Reading dataclasses back from JSON, with each value checked against its declared type."""

import math
import types
import typing
from dataclasses import is_dataclass
from typing import Any, Literal, TypeVar

T = TypeVar("T")

_MAX_NUMBER = 2**63 - 1  # what SQLite holds


def from_json(kind: type[T], value: object) -> T:
    """Raises `ValueError` unless `value` is what `dataclasses.asdict` makes of a `kind`."""
    return typing.cast(T, _read(kind, value))


def _read(kind: Any, value: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return _read_any_of(arguments, value)
    if origin is tuple and isinstance(value, list):
        return tuple(_read(arguments[0], each) for each in value)
    if origin is dict and isinstance(value, dict):
        return {_read(str, key): _read(arguments[1], each) for key, each in value.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        hints = typing.get_type_hints(kind)
        try:
            return kind(**{name: _read(hints[name], each) for name, each in value.items()})
        except (KeyError, TypeError) as error:
            raise ValueError(f"the fields of a {kind.__name__.lower()} are wrong") from error
    if kind is Any or (value in arguments if origin is Literal else _is_plain(kind, value)):
        return value
    raise ValueError(f"{value!r:.40} is not allowed where it stands")


def _read_any_of(kinds: tuple[Any, ...], value: Any) -> Any:
    for kind in kinds[:-1]:
        try:
            return _read(kind, value)
        except ValueError:
            continue
    return _read(kinds[-1], value)


def _is_plain(kind: Any, value: Any) -> bool:
    if type(value) is str:
        value.encode()  # JSON can spell half of a surrogate pair, which nothing else can hold
    if type(value) in (int, float):
        in_range = abs(value) <= _MAX_NUMBER and math.isfinite(value)
        return in_range and kind in (type(value), float)
    return type(value) is kind

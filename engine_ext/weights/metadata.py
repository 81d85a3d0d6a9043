"""A GGUF file's keys and values, read through accessors that check each value's type."""

import math
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine_ext.errors import ModelFileError


@dataclass(frozen=True)
class PackedStrings:
    """An array of strings as the file holds it. Most readers of a header never need the text."""

    count: int
    data: bytes = field(repr=False)  # each string is a 64-bit length, then UTF-8

    def __iter__(self) -> Iterator[str]:
        data, length_at, end = self.data, struct.Struct("<Q").unpack_from, 0
        for _ in range(self.count):
            start = end + 8
            end = start + length_at(data, end)[0]
            yield data[start:end].decode("utf-8", "replace")


# NumPy scalars and arrays keep a number's width, so that metadata can be written back unchanged.
Value = bool | int | float | str | np.generic | NDArray[Any] | PackedStrings | list[str]

_Result = TypeVar("_Result")
_REQUIRED: Any = object()


def printable(name: str) -> str:
    """A name taken from an untrusted file, made safe to put in a one-line message."""
    shown = "".join(each if each.isprintable() else "?" for each in name[:80])
    return shown + "…" * (len(name) > 80)


class Metadata(Mapping[str, Value]):
    """An accessor raises `ModelFileError` for a wrong type, or a missing key with no default.

    Integers of any width are accepted, because converters do not agree on them.
    """

    def __init__(self, values: Mapping[str, Value], source: str = "The model") -> None:
        self._values = values
        self.source = source  # how messages name the file

    def __getitem__(self, key: str) -> Value:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def with_defaults(self, defaults: Mapping[str, Value]) -> "Metadata":
        absent = {key: value for key, value in defaults.items() if key not in self._values}
        return Metadata({**self._values, **absent}, self.source)

    def integer(self, key: str, default: int = _REQUIRED) -> int:
        return self._read(key, default, "a whole number", _integer)

    def number(self, key: str, default: float = _REQUIRED) -> float:
        return self._read(key, default, "a finite number", _number)

    def text(self, key: str, default: str = _REQUIRED) -> str:
        return self._read(key, default, "text", _text)

    def flag(self, key: str, default: bool = _REQUIRED) -> bool:
        return self._read(key, default, "true or false", _flag)

    def integers(self, key: str, default: list[int] = _REQUIRED) -> list[int]:
        """An array of integers. An array of flags is given as zeros and ones."""
        return self._read(key, default, "a list of whole numbers", _integers)

    def numbers(self, key: str, default: list[float] = _REQUIRED) -> list[float]:
        return self._read(key, default, "a list of numbers", _numbers)

    def strings(self, key: str, default: list[str] = _REQUIRED) -> list[str]:
        return self._read(key, default, "a list of strings", _strings)

    def _read(
        self, key: str, default: _Result, kind: str, convert: Callable[[Value], _Result | None]
    ) -> _Result:
        if key in self._values:
            result = convert(self._values[key])
            if result is not None:
                return result
            fault = f"a value for {printable(key)} that is not {kind}"
        elif default is not _REQUIRED:
            return default
        else:
            fault = f"no value for {printable(key)}"
        raise ModelFileError(f"{self.source} has {fault}: download or convert it again.")


def _integer(value: Value) -> int | None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        return None
    return int(value)


def _number(value: Value) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        return None
    return float(value) if math.isfinite(value) else None


def _text(value: Value) -> str | None:
    return value if isinstance(value, str) else None


def _flag(value: Value) -> bool | None:
    return bool(value) if isinstance(value, bool | np.bool_) else None


def _integers(value: Value) -> list[int] | None:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biu":
        return None
    return list((value.astype(np.uint8) if value.dtype.kind == "b" else value).tolist())


def _numbers(value: Value) -> list[float] | None:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf":
        return None
    return None if np.isnan(value).any() else list(value.astype(np.float64).tolist())


def _strings(value: Value) -> list[str] | None:
    return list(value) if isinstance(value, PackedStrings | list) else None

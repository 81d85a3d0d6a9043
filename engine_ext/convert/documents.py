"""Reads a checkpoint's JSON and text files, and checks each field's type as it is used."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine_ext.errors import ModelFileError
from engine_ext.weights.metadata import printable

MAX_DOCUMENT_BYTES = 128 << 20

_Field = TypeVar("_Field")


def damaged(source: str, fault: str) -> ModelFileError:
    return ModelFileError(f"{source} is damaged ({fault}): download it again.")


def unsupported(feature: str) -> ModelFileError:
    return ModelFileError(
        f"This model has {feature}, which Arclight cannot import: look for a GGUF file of it."
    )


def file_size(path: Path) -> int:
    if not path.is_file():
        raise ModelFileError(
            f"{path.parent} has no {printable(path.name)}: download the whole model again."
        )
    return path.stat().st_size


def read_text(path: Path) -> str:
    """A file's text, the same whether an editor saved it with a BOM, as UTF-16 or with CRLF."""
    try:
        if file_size(path) > MAX_DOCUMENT_BYTES:
            raise damaged(path.name, f"it is over {MAX_DOCUMENT_BYTES >> 20} MiB")
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise damaged(path.name, "it is not text") from None
    except OSError as error:
        raise ModelFileError(
            f"{path} cannot be read ({error.strerror}): check its drive and its permissions."
        ) from error


class Document:
    """A JSON object. A field that is null counts as absent."""

    def __init__(self, fields: object, source: str) -> None:
        if not isinstance(fields, dict):
            raise damaged(source, "a JSON object was expected")
        self.fields: Mapping[str, Any] = fields
        self.source = source

    @classmethod
    def parse(cls, text: str | bytes, source: str) -> "Document":
        try:
            return cls(json.loads(text), source)
        except (ValueError, RecursionError):
            raise damaged(source, "it does not hold valid JSON") from None

    @classmethod
    def read(cls, path: Path, *, optional: bool = False) -> "Document":
        if optional and not path.exists():
            return cls({}, path.name)
        return cls.parse(read_text(path), path.name)

    def __contains__(self, key: str) -> bool:
        return self.fields.get(key) is not None

    def get(self, key: str, kind: type[_Field], default: _Field | None = None) -> _Field:
        """The field, which is required unless it has a default."""
        value = self.fields[key] if key in self else default
        if not isinstance(value, kind) or (isinstance(value, bool) and kind is int):
            raise self.invalid(key)
        return value

    def count(self, key: str, default: int | None = None, most: int = 1 << 30) -> int:
        value = self.get(key, int, default)
        if not 0 < value <= most:
            raise self.invalid(key)
        return value

    def amount(self, key: str, default: int) -> int:
        """A count that may be 0."""
        return self.get(key, int, default) and self.count(key, default)

    def positive(self, key: str, default: float | None = None) -> float:
        value = self.fields[key] if key in self else default
        if not isinstance(value, int | float) or not 1e-30 < value < 1e30:
            raise self.invalid(key)
        return float(value)

    def numbers(self, key: str, count: int, default: Sequence[float] = ()) -> NDArray[np.float32]:
        """A list of so many, none of them negative."""
        values = self.get(key, list, list(default))
        are_fit = all(isinstance(each, int | float) and 0 <= each < 1e30 for each in values)
        if len(values) != count or not are_fit:
            raise self.invalid(key)
        return np.array(values, np.float32)

    def first(self, *keys: str) -> str:
        """Which of a setting's spellings it has; the last, if none."""
        return next((key for key in keys if key in self), keys[-1])

    def with_defaults(self, defaults: Mapping[str, object]) -> "Document":
        return Document({**defaults, **self.fields}, self.source)

    def require(self, fixed: Mapping[str, object]) -> None:
        """Refuse a field with another value than this, which the GGUF would have no way to say."""
        for key, allowed in fixed.items():
            if key in self and self.fields[key] != allowed:
                raise unsupported(f"{key} set to {printable(str(self.fields[key]))}")

    def part(self, key: str) -> "Document":
        return Document(self.get(key, dict, {}), self.source)

    def parts(self, key: str) -> list["Document"]:
        return [Document(each, self.source) for each in self.get(key, list, [])]

    def invalid(self, key: str) -> ModelFileError:
        state = "not valid" if key in self else "missing"
        return damaged(self.source, f"{printable(key)} is {state}")

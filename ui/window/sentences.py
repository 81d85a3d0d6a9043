"""Translates finished sentences, by finding the pattern that each was made from.

The app's and the engine's messages reach the window as plain text, through exceptions, child
processes and stored conversations, and stay English for the API, the command line and the log.
"""

import re
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

_BETWEEN = re.compile(r"(?<=[.…])(\s+)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_FIGURE = re.compile(r"[\d,.–]+( [\w/]+)?")
_PLACEHOLDER = re.compile(r"\{(\d+)\}")


def sentences_of(text: str) -> list[str]:
    return _BETWEEN.split(text)[::2]


class Phrasebook:
    def __init__(self) -> None:
        self._file: Path | None = None
        self._context, self._has_decimal_comma = "", False

    def use(self, file: Path | None, context: str, has_decimal_comma: bool = False) -> None:
        """One context of a Qt Linguist file. Qt's own translator cannot list its texts."""
        self._file, self._context = file, context
        self._has_decimal_comma = has_decimal_comma
        vars(self).pop("_entries", None)

    def translate(self, text: str) -> str:
        return "".join(map(self._sentence, _BETWEEN.split(text))) if self._file else text

    def grouped(self, figures: str) -> str:
        """Where 1,124 would be read as a fraction, a narrow space parts the thousands."""
        return _THOUSANDS.sub("\u202f", figures) if self._has_decimal_comma else figures

    def value(self, value: object) -> object:
        """For a pattern. It may be a user's text, which stays as it is."""
        is_figure = isinstance(value, str) and _FIGURE.fullmatch(value)
        return self.grouped(str(value)) if is_figure else value

    @cached_property
    def _entries(self) -> list[tuple[list[str], str]]:
        """Each pattern's fixed parts, with its translation. The most particular comes first."""
        assert self._file is not None
        messages = ElementTree.parse(self._file).iterfind(f"*[name='{self._context}']/message")
        entries = [
            (_PLACEHOLDER.split(each.findtext("source", ""))[::2], translation)
            for each in messages
            if (translation := each.findtext("translation"))
        ]
        return sorted(entries, key=lambda entry: -sum(map(len, entry[0])))

    def _sentence(self, sentence: str) -> str:
        for parts, translation in self._entries:
            if (values := _values_between(parts, sentence)) is not None:
                return translation.format(*(self.value(self._sentence(x)) for x in values))
        return sentence


def _values_between(parts: list[str], sentence: str) -> list[str] | None:
    first, *rest = parts
    if not rest:
        return [] if sentence == first else None
    if not (sentence.startswith(first) and sentence[len(first) :].endswith(rest[-1])):
        return None
    left, values = sentence[len(first) : len(sentence) - len(rest[-1])], []
    for part in rest[:-1]:
        value, found, left = left.partition(part) if part else ("", " ", left)
        if not found:
            return None
        values.append(value)
    return [*values, left]

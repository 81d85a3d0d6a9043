"""Reading text that has not all arrived.

A reader is a generator that yields whenever it needs more. It can then be written as if it had the
whole text, and what it finds cannot depend on where the text was split.
"""

import re
from collections.abc import Callable, Generator, Mapping
from typing import Protocol, Self, TypeVar

from engine_ext.text.stream import split_at_first

T = TypeVar("T")
Reading = Generator[None, None, T]
Sink = Callable[[str], None]

_SPACE = re.compile(r"\s+")


class Calls(Protocol):
    """Where a tool format puts what it reads."""

    def expects(self, name: str) -> bool:
        """Whether this name makes a call of what no marker has announced."""

    def begin(self, name: str) -> Mapping[str, set[str]]:
        """Gives the types of the arguments that the tool declares."""

    def arguments(self, text: str) -> None:
        """More of their JSON text."""

    def end(self) -> None:
        """The call is whole."""


class Scanner:
    def __init__(self) -> None:
        self.text = ""  # arrived, and not yet taken
        self._taken: list[str] = []
        self.ended = False
        self.cut_short = False  # it ended before the model meant it to

    @classmethod
    def over(cls, text: str) -> Self:
        """For a text that has all arrived. Its readers never yield."""
        scanner = cls()
        scanner.text, scanner.ended = text, True
        return scanner

    @property
    def is_cut(self) -> bool:
        """Nothing is left, and the model had more to write."""
        return self.cut_short and not self.text

    def advance(self, length: int) -> str:
        self._taken.append(self.text[:length])
        self.text = self.text[length:]
        return self._taken[-1]

    def attempt(self, reading: Reading[bool]) -> Reading[bool]:
        """If `reading` does not find what it looks for, what it took is put back."""
        start = self.mark()
        if not (found := (yield from reading)):
            self.rewind(start)
        return found

    def looks_at(self, reading: Reading[bool]) -> Reading[bool]:
        """Whether `reading` finds what it looks for. What it took is put back."""
        start = self.mark()
        found = yield from reading
        self.rewind(start)
        return found

    def mark(self) -> int:
        return len(self._taken)

    def since(self, mark: int) -> str:
        return "".join(self._taken[mark:])

    def rewind(self, mark: int) -> None:
        self.text = self.since(mark) + self.text
        del self._taken[mark:]

    def peek(self) -> Reading[str]:
        """The next character, or nothing at the end."""
        while not (self.text or self.ended):
            yield
        return self.text[:1]

    def skip_space(self) -> Reading[str]:
        return (yield from self.run_of(_SPACE))

    def run_of(self, characters: re.Pattern[str]) -> Reading[str]:
        """Take all that comes next and matches a pattern of the form `[…]+`."""
        start = self.mark()
        while (yield from self.peek()) and (found := characters.match(self.text)):
            self.advance(found.end())
        return self.since(start)

    def at_end(self) -> Reading[bool]:
        """Pass over white space, and say whether nothing follows it."""
        yield from self.skip_space()
        return not self.text

    def sees(self, *literals: str) -> Reading[bool]:
        """Whether one of these comes next."""
        while not (self.text.startswith(literals) or self.ended):
            if not any(each.startswith(self.text) for each in literals):
                break
            yield
        return self.text.startswith(literals)

    def take(self, *literals: str) -> Reading[bool]:
        """Pass over white space, and then over the first of `literals` that comes next."""
        yield from self.skip_space()
        for each in literals:
            if (yield from self.sees(each)):
                return bool(self.advance(len(each)))
        return False

    def until(self, markers: tuple[str, ...], sink: Sink) -> Reading[str]:
        """Give `sink` all before the first of `markers`. Returns that, or nothing at the end."""
        while True:
            before, marker, _ = split_at_first(self.text, markers)
            sink(self.advance(len(self.text if self.ended and not marker else before)))
            if marker or self.ended:
                return self.advance(len(marker))
            yield

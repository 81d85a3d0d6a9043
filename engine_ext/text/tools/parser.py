"""Separates an answer's tool calls from its text while it streams."""

from collections.abc import Mapping

from engine_ext.events import CallArguments, CallStarted
from engine_ext.text.tools.offer import Piece, ToolOffer
from engine_ext.text.tools.scanner import Reading, Scanner
from engine_ext.text.tools.schemas import argument_types
from engine_ext.text.tools.tool_format import ToolFormat


class CallParser:
    """White space around calls is dropped. What only looks like a call's start stays text."""

    def __init__(self, tool_format: ToolFormat, offer: ToolOffer) -> None:
        self.done = False  # the one call that was allowed is whole, and the rest is dropped
        self._tools = {tool.name: tool for tool in offer.tools}
        self._has_opening = bool(tool_format.opening)
        self._parallel = offer.parallel
        self._scanner = Scanner()
        self._reading = self._read(tool_format)
        self._pieces: list[Piece] = []
        self._after_call = False
        self._space = ""

    def push(self, text: str) -> list[Piece]:
        """What is certain now that `text` has come."""
        self._scanner.text += text
        next(self._reading, None)
        pieces, self._pieces = self._pieces, []
        return pieces

    def flush(self, cut_short: bool) -> list[Piece]:
        """What was held back, when no more text will come."""
        self._scanner.ended, self._scanner.cut_short = True, cut_short
        return self.push("")

    def expects(self, name: str) -> bool:
        # A strict tool's arguments are enforced only after the opening.
        return name in self._tools and not (self._tools[name].strict and self._has_opening)

    def begin(self, name: str) -> Mapping[str, set[str]]:
        self._after_call, self._space = True, ""
        self._add(CallStarted(name))
        return argument_types(self._tools[name].parameters) if name in self._tools else {}

    def arguments(self, text: str) -> None:
        if text:
            self._add(CallArguments(text))

    def end(self) -> None:
        self.done = self.done or not (self._parallel or self._scanner.cut_short)

    def _read(self, tool_format: ToolFormat) -> Reading[None]:
        scanner, marker = self._scanner, ""
        while True:
            if not (yield from scanner.attempt(tool_format.read(scanner, marker, self))):
                self._text(marker)
            if not (marker := (yield from scanner.until(tool_format.markers, self._text))):
                break
        if self._space:
            self._add(self._space)

    def _text(self, text: str) -> None:
        text = text.lstrip() if self._after_call else self._space + text
        if shown := text.rstrip():
            self._after_call = False
            self._add(shown)
        self._space = text[len(shown) :]

    def _add(self, piece: Piece) -> None:
        if not self.done:
            self._pieces.append(piece)

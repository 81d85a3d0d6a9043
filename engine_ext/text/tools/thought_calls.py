"""Finds the calls of a model that ends its turn without closing its reasoning."""

from collections.abc import Mapping

from engine_ext.text.tools.offer import ToolOffer
from engine_ext.text.tools.scanner import Reading, Scanner
from engine_ext.text.tools.tool_format import ToolFormat


class ThoughtCalls:
    """Holds back whole calls within reasoning, until it is known whether anything follows them.

    If more reasoning does, or its closing tag, they were only drafted.
    """

    def __init__(self, tool_format: ToolFormat, offer: ToolOffer) -> None:
        self._names = {tool.name for tool in offer.tools}
        self._scanner = Scanner()
        self._reading = self._read(tool_format)
        self._thought = ""  # certain, and not yet given out
        self._calls = ""
        self._open = 0  # calls that have begun, and are not whole or not of the offer

    def push(self, reasoning: str) -> str:
        """The reasoning that is certain now."""
        self._scanner.text += reasoning
        next(self._reading, None)
        certain = self._thought.rstrip("\n")  # line breaks before a call are dropped
        self._thought = self._thought[len(certain) :]
        return certain

    def flush(self, turn_ended: bool) -> tuple[str, str]:
        """The rest of the reasoning and, if the model ended its turn there, the calls' text."""
        self._scanner.ended = self._scanner.cut_short = True  # so no call is completed for it
        reasoning = self.push("")
        if turn_ended and self._calls:
            return reasoning, self._calls
        return (reasoning + self._thought + self._calls).rstrip("\n"), ""

    def expects(self, name: str) -> bool:
        return name in self._names

    def begin(self, name: str) -> Mapping[str, set[str]]:
        self._open += 1 if name in self._names else 2
        return {}

    def arguments(self, text: str) -> None:
        """They are read again, if the call proves to be one."""

    def end(self) -> None:
        self._open -= 1

    def _read(self, tool_format: ToolFormat) -> Reading[None]:
        scanner = self._scanner
        while marker := (yield from scanner.until(tool_format.markers, self._think)):
            start, self._open = scanner.mark(), 0
            found = yield from scanner.attempt(tool_format.read(scanner, marker, self))
            if found and not self._open:
                self._calls += marker + scanner.since(start)
            else:
                self._think(marker + scanner.since(start))

    def _think(self, text: str) -> None:
        if self._calls and not text.strip():
            self._calls += text
        else:
            self._thought += self._calls + text
            self._calls = ""

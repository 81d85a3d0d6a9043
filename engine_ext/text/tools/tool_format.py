"""What a way of writing tool calls must provide."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from engine_ext.text.tools.rules import Rules
from engine_ext.text.tools.scanner import Calls, Reading, Scanner
from engine_ext.text.tools.schemas import Variant

Signatures = Mapping[str, Sequence[Variant]]  # for each tool's name, what its arguments may be


class ToolFormat(ABC):
    opening: str  # what the model was taught to write before its calls; it may be nothing
    markers: tuple[str, ...]  # all that can announce a call within a reply, the opening among them
    needs_guiding = False  # a call is constrained once it has opened, since a slip would spoil it
    is_addressed = False  # each call is a message of its own, whose header names the tool

    @property
    def tags(self) -> tuple[str, ...]:
        """All of its own that the model writes, and that may be a control token."""
        return self.markers

    @abstractmethod
    def read(self, scanner: Scanner, marker: str, calls: Calls) -> Reading[bool]:
        """Read the calls after `marker`, or at the reply's start if it is empty. False if none."""

    @abstractmethod
    def grammar(self, tools: Signatures, parallel: bool, rules: Rules) -> str:
        """An expression for calls of these tools, from just after the first opening."""

    def write(self, calls: Sequence[Mapping[str, Any]]) -> str:
        """Earlier calls as text, for a template that cannot write them. Empty if it has no way."""
        return ""

    def unannounced(self, tools: Signatures, text: str, rules: Rules) -> list[str]:
        """Expressions for replies whose call lacks the opening. The terminal `text` is prose."""
        return []

"""Replies that are several messages, each with a header that says whom it is for.

gpt-oss's Harmony, after a prompt that ends with `<|start|>assistant`:

    <|channel|>analysis<|message|>REASONING<|end|><|start|>assistant<|channel|>final<|message|>ANSWER
    <|channel|>commentary to=functions.NAME <|constrain|>json<|message|>ARGUMENTS

Muse Glimmer's headers are ` to=self`, ` to=user` and ` to=NAME`.
"""

import re
from dataclasses import dataclass
from typing import Literal

from engine_ext.text.stream import split_at_first

START, CHANNEL, CONSTRAIN, MESSAGE = "<|start|>", "<|channel|>", "<|constrain|>", "<|message|>"
RECIPIENT = "<|recipient|>"  # ours: it announces a call's name in the splitter's answer

_HEADER_STARTS = (START, CHANNEL, MESSAGE, "to=")
_ADDRESS = re.compile(r"\bto=([^\s<]+)")
_CHANNEL_NAME = re.compile(re.escape(CHANNEL) + r"(\w+)")
_JSON_TYPES = ("", " json", f" {CONSTRAIN}json")
_MAX_HEADER_CHARACTERS = 500

_Part = Literal["header", "reasoning", "answer", "call"]


@dataclass(frozen=True)
class Channels:
    open_tag: str  # the header of reasoning
    close_tag: str  # ends a message that another follows
    answer_headers: tuple[str, ...]  # the usual one first
    preamble_header: str  # of words to the user before a call
    call_headers: tuple[str, ...]  # with {} for the tool's name
    namespace: str = ""  # before a tool's name, if only the header has that
    several: bool = False  # whether a reply may have more than one call

    @property
    def opening(self) -> str:
        return self.open_tag

    @property
    def closing(self) -> str:
        return f"{self.close_tag}{START}assistant"

    @property
    def markers(self) -> tuple[str, ...]:
        return START, CHANNEL, CONSTRAIN, MESSAGE, self.close_tag

    def splitter(self, opened: bool, resumed: bool = False) -> "ChannelSplitter":
        return ChannelSplitter(self, "reasoning" if opened else "answer" if resumed else "header")


HARMONY = Channels(
    open_tag=f"{CHANNEL}analysis{MESSAGE}",
    close_tag="<|end|>",
    answer_headers=tuple(f"{CHANNEL}final{kind}{MESSAGE}" for kind in _JSON_TYPES),
    preamble_header=f"{CHANNEL}commentary{MESSAGE}",
    call_headers=tuple(
        f"{address}{kind}{MESSAGE}"
        for channel in (f"{CHANNEL}commentary", f"{CHANNEL}analysis")
        for address in (f"{channel} to=functions.{{}}", f" to=functions.{{}}{channel}")
        for kind in _JSON_TYPES
    ),
    namespace="functions.",
)
MUSE = Channels(
    open_tag=f" to=self{MESSAGE}",
    close_tag="<|eom|>",
    answer_headers=(f" to=user{MESSAGE}", MESSAGE),
    preamble_header=f" to=user{MESSAGE}",
    call_headers=(f" to={{}}{MESSAGE}",),
    several=True,
)


class ChannelSplitter:
    """Drops the headers. Calls stay in the answer, for a `ToolFormat` to read."""

    def __init__(self, channels: Channels, part: _Part) -> None:
        self._channels = channels
        self._part = part
        self._ends = (channels.close_tag, START, CHANNEL)  # models skip the first at times
        self._held = ""
        self._gap = ""  # parts this message's text from an earlier one's of its kind
        self._written: set[_Part] = set()

    @property
    def is_reasoning(self) -> bool:
        return self._part == "reasoning"

    @property
    def has_answer(self) -> bool:
        return self._part in ("answer", "call")

    def push(self, text: str) -> tuple[str, str]:
        """The reasoning and the answer that are certain now that `text` has come."""
        text, self._held = self._held + text, ""
        reasoning = answer = ""
        while text:
            if self._part == "header":
                text = self._after_header(text)
            elif self._part == "reasoning":
                certain, text = self._body(text)
                reasoning += certain
            else:
                certain, text = self._body(text)
                answer += certain
        return reasoning, answer

    def flush(self) -> tuple[str, str]:
        """What was held back, when no more text will come. A part of a header is dropped."""
        held, self._held = self._held, ""
        if self._part == "header" and held.lstrip().startswith(_HEADER_STARTS):
            return "", ""
        return (held, "") if self.is_reasoning else ("", held)

    def _after_header(self, text: str) -> str:
        header, found, body = text.partition(MESSAGE)
        start = text.lstrip()
        is_header = any(start.startswith(each[: len(start)]) for each in _HEADER_STARTS)
        if not is_header or len(header) > _MAX_HEADER_CHARACTERS:
            self._begin("answer")
            return text.removeprefix(START).removeprefix(CHANNEL)
        if not found:
            self._held = text
            return ""
        recipient = ["user", *_ADDRESS.findall(header)][-1]
        if recipient not in ("self", "user", "assistant"):
            self._begin("call")
            name = recipient.removeprefix(self._channels.namespace)
            return f"{RECIPIENT}{name}{MESSAGE}{body}" if self._channels.namespace else body
        thinks = recipient == "self" or _CHANNEL_NAME.findall(header)[-1:] == ["analysis"]
        self._begin("reasoning" if thinks else "answer")
        return body

    def _begin(self, part: _Part) -> None:
        self._part, self._gap = part, "\n\n" if part in self._written else ""

    def _body(self, text: str) -> tuple[str, str]:
        certain, end, rest = split_at_first(text, self._ends)
        if certain:
            self._written.add(self._part)
            certain, self._gap = self._gap + certain, ""
        if not end:
            self._held = rest
            return certain, ""
        self._part = "header"
        return certain, end.removeprefix(self._channels.close_tag) + rest

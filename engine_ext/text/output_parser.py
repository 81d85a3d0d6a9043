"""From a reply's tokens to its reasoning, its answer and its tool calls."""

import re
from collections.abc import Iterator, Sequence

from engine_ext.events import ReplyEvent, ReplyText, StoppedAt
from engine_ext.text.channels import MESSAGE, RECIPIENT
from engine_ext.text.prompting import Prepared
from engine_ext.text.reply_request import ReplyRequest
from engine_ext.text.stream import StopStrings, TextStream
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.text.tools.offer import Piece
from engine_ext.text.tools.parser import CallParser
from engine_ext.text.tools.thought_calls import ThoughtCalls

_ADDRESS = re.compile(f"{re.escape(RECIPIENT)}(.*?){re.escape(MESSAGE)}")


class OutputParser:
    """Stop strings count in the answer alone, so that they cut neither a thought nor a call."""

    def __init__(
        self, request: ReplyRequest, prepared: Prepared, tokenizer: Tokenizer, stop: Sequence[str]
    ) -> None:
        self._stream = TextStream(tokenizer)
        splitter = prepared.layout.splitter(prepared.prompt.opens_reasoning, request.continue_last)
        self._splitter = None if request.raw else splitter
        self._calls = CallParser(prepared.tool_format, request.tools) if request.tools else None
        self._thought = ThoughtCalls(prepared.tool_format, request.tools) if request.tools else None
        self._stop = StopStrings(stop)
        self._begins = not (request.raw or request.continue_last)

    @property
    def done(self) -> bool:
        """The reply has reached its end, although the model would go on."""
        return bool(self._stop.found or (self._calls and self._calls.done))

    def push(self, token: int, seconds: float) -> list[ReplyEvent]:
        text = self._stream.push(token)
        # After a label such as "Assistant:", the first space is the template's to write.
        text, self._begins = text.removeprefix(" ") if self._begins else text, False
        return self._events(*self._parse(text), seconds)

    def flush(self, cut_short: bool) -> list[ReplyEvent]:
        """What was held back, when no more tokens will come."""
        if self.done:
            return []
        earlier, pieces = self._parse(self._stream.flush())
        reasoning, answer = self._splitter.flush() if self._splitter else ("", "")
        if self._thought:
            certain = self._thought.push(reasoning)
            rest, calls = self._thought.flush(turn_ended=not cut_short)
            reasoning, answer = certain + rest, answer + calls
        pieces += (
            self._calls.push(answer) + self._calls.flush(cut_short) if self._calls else [answer]
        )
        return self._events(earlier + reasoning, pieces, None)

    def _parse(self, text: str) -> tuple[str, list[Piece]]:
        reasoning, answer = self._splitter.push(text) if self._splitter else ("", text)
        if self._thought and self._splitter:
            reasoning = self._thought.push(reasoning)
            if self._splitter.has_answer:
                reasoning += self._thought.flush(turn_ended=False)[0]
                self._thought = None
        if self._calls:
            return reasoning, self._calls.push(answer)
        # A call of a tool that was not offered is shown as text.
        return reasoning, [_ADDRESS.sub(r"\1 ", answer) if self._splitter else answer]

    def _events(
        self, reasoning: str, pieces: Sequence[Piece], seconds: float | None
    ) -> list[ReplyEvent]:
        """A token's time goes with its first event alone. No time means the reply's end."""
        kept = list(filter(None, self._before_stop(pieces, final=seconds is None)))
        answer = first if kept and isinstance(first := kept[0], str) else ""
        events: list[ReplyEvent] = []
        if reasoning or answer or seconds is not None:
            events.append(ReplyText(reasoning, answer, seconds))
        for piece in kept[bool(answer) :]:
            events.append(ReplyText("", piece, None) if isinstance(piece, str) else piece)
        return [*events, StoppedAt(self._stop.found)] if self._stop.found else events

    def _before_stop(self, pieces: Sequence[Piece], final: bool) -> Iterator[Piece]:
        for piece in pieces:
            if isinstance(piece, str):
                yield self._stop.release(piece, final=False)
            elif not self._stop.found:
                yield from (self._stop.release("", final=True), piece)
        if final:
            yield self._stop.release("", final=True)

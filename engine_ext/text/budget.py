"""Closes a reply's reasoning once it has had its tokens, so that the answer follows."""

import codecs
from collections import deque

from engine_ext.text.channels import Channels
from engine_ext.text.reply_layout import ReplyLayout
from engine_ext.text.tokenizer import Tokenizer

# For a template that has no words for effort. Higher levels have no limit.
EFFORT_BUDGETS = {"low": 1024, "medium": 4096}


class ReasoningBudget:
    """It counts from after the opening tag. A character that has begun is finished first."""

    def __init__(
        self, tokens: int, tokenizer: Tokenizer, layout: ReplyLayout, opened: bool
    ) -> None:
        self._left, self._tokenizer, self._layout = tokens, tokenizer, layout
        self._splitter = layout.splitter(opened)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._closing = layout.closing
        self._due: deque[int] = deque()

    def forced(self) -> int | None:
        is_spent = self._left <= 0 and self._splitter.is_reasoning
        if is_spent and not self._due and not self._decoder.getstate()[0]:
            self._due += self._tokenizer.encode(self._closing)
            if isinstance(self._layout, Channels):
                # The model may now choose a call. If it reasons again, it is made to answer.
                self._closing = self._layout.closing + self._layout.answer_headers[0]
        return self._due.popleft() if self._due else None

    def accept(self, token: int) -> None:
        if not self._splitter.has_answer:
            self._left -= self._splitter.is_reasoning
            self._splitter.push(self._decoder.decode(self._tokenizer.token_bytes(token)))

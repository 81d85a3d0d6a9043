"""Turns tokens into text as they arrive."""

import codecs
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine_ext.text.tokenizer import Tokenizer


def unfinished_length(text: str, target: str) -> int:
    """How many of the last characters of `text` are the start, but not the whole, of `target`."""
    start = text.find(target[0], max(0, len(text) - len(target) + 1))
    while start >= 0 and not target.startswith(text[start:]):
        start = text.find(target[0], start + 1)
    return len(text) - start if start >= 0 else 0


def split_at_first(text: str, markers: Sequence[str]) -> tuple[str, str, str]:
    """As `str.partition`. With no marker found, the last part is what may yet become one."""
    if found := [(at, each) for each in markers if (at := text.find(each)) >= 0]:
        at, marker = min(found)
    else:
        at, marker = len(text) - max(unfinished_length(text, each) for each in markers), ""
    return text[:at], marker, text[at + len(marker) :]


class StopStrings:
    """Lets text through up to where a stop string first ends, and never any part of that."""

    def __init__(self, stop: Iterable[str]) -> None:
        self.found = ""
        self._stop = [each for each in stop if each]
        self._held = ""

    def release(self, text: str, *, final: bool) -> str:
        """What is certain now that `text` has come. `final`: nothing will follow it."""
        if self.found:
            return ""
        text = self._held + text
        # The stop string that ends first wins, so that the result does not depend on the tokens.
        ends = [(at + len(each), at, each) for each in self._stop if (at := text.find(each)) >= 0]
        if ends:
            _, at, self.found = min(ends)
            return text[:at]
        held = 0 if final else max((unfinished_length(text, s) for s in self._stop), default=0)
        certain = len(text) - held
        self._held = text[certain:]
        return text[:certain]


class TextStream:
    """Gives whole characters only. Once flushed, the pieces are the text of all the tokens."""

    def __init__(self, tokenizer: "Tokenizer") -> None:
        self._tokenizer = tokenizer
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def push(self, token: int) -> str:
        """The text that is certain now that `token` has come. It may be empty."""
        return self._decoder.decode(self._tokenizer.token_bytes(token))

    def flush(self) -> str:
        """What was held back, when no more tokens will come."""
        return self._decoder.decode(b"", final=True)

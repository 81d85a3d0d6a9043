"""Reasoning that stands between two tags, and its separation from the answer while it streams."""

from dataclasses import dataclass
from typing import Literal

from engine_ext.text.stream import split_at_first, unfinished_length


@dataclass(frozen=True)
class ReasoningTags:
    open_tag: str
    close_tag: str
    # The same with their line breaks, as templates write them: the next prompt then begins with
    # this reply.
    opening: str
    closing: str
    recurs: bool = False  # the tags are never text, and a thought may come within the answer

    @property
    def markers(self) -> tuple[str, ...]:
        return self.open_tag, self.close_tag

    def splitter(self, opened: bool, resumed: bool = False) -> "TagSplitter":
        return TagSplitter(self, opened, resumed)


THINK = ReasoningTags("<think>", "</think>", "<think>\n", "\n</think>\n\n")
MISTRAL_THINK = ReasoningTags("[THINK]", "[/THINK]", "[THINK]", "[/THINK]")
GEMMA_THOUGHT = ReasoningTags(
    "<|channel>thought", "<channel|>", "<|channel>thought\n", "\n<channel|>", recurs=True
)


class TagSplitter:
    """Reasoning is a block at the very start of a reply; later tags belong to the answer.

    The tags and the line breaks around them are dropped, because templates put them back.
    """

    def __init__(self, tags: ReasoningTags, opened: bool, resumed: bool) -> None:
        """`opened`: the prompt ends inside the block, so the reply shows only the closing tag.

        `resumed`: the block has some text already, so a line break at the start belongs to it.
        """
        self._tags = tags
        self._part: Literal["start", "reasoning", "answer"] = "reasoning" if opened else "start"
        self._after_tag = opened and not resumed
        self._held = ""

    @property
    def is_reasoning(self) -> bool:
        return self._part == "reasoning"

    @property
    def has_answer(self) -> bool:
        """Whether the reasoning, if there was any, is over."""
        return self._part == "answer"

    def push(self, text: str) -> tuple[str, str]:
        """The reasoning and the answer that are certain now that `text` has come."""
        text, self._held = self._held + text, ""
        if self._part == "start":
            text = self._look_for_opening(text)
        reasoning = answer = ""
        while text := self._skip_breaks(text):
            if self._part == "reasoning":
                certain, text = self._look_for_closing(text)
                reasoning += certain
            else:
                certain, text = self._look_for_more(text) if self._tags.recurs else (text, "")
                answer += certain
        return reasoning, answer

    def flush(self) -> tuple[str, str]:
        """What was held back, when no more text will come."""
        held, self._held = self._held, ""
        return (held.rstrip("\n"), "") if self._part == "reasoning" else ("", held)

    def _look_for_opening(self, text: str) -> str:
        start, tag = text.lstrip(), self._tags.open_tag
        if start.startswith(tag):
            self._part, self._after_tag = "reasoning", True
            return start.removeprefix(tag)
        if tag.startswith(start):
            self._held = text
            return ""
        self._part = "answer"
        return text

    def _look_for_closing(self, text: str) -> tuple[str, str]:
        reasoning, tag, answer = text.partition(self._tags.close_tag)
        if tag:
            self._part, self._after_tag = "answer", True
            return reasoning.rstrip("\n"), answer
        certain = text[: len(text) - unfinished_length(text, self._tags.close_tag)].rstrip("\n")
        self._held = text[len(certain) :]
        return certain, ""

    def _look_for_more(self, text: str) -> tuple[str, str]:
        answer, tag, rest = split_at_first(text, self._tags.markers)
        if not tag:
            self._held = rest
            return answer, ""
        if tag == self._tags.open_tag:
            self._part, self._after_tag = "reasoning", True
        return answer, rest

    def _skip_breaks(self, text: str) -> str:
        if self._after_tag:
            text = text.lstrip("\n")
            self._after_tag = not text
        return text

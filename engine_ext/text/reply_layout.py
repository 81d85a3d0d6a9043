"""Which layout of reasoning and answer a chat template teaches, and what controls it offers."""

import re
from dataclasses import dataclass

from engine_ext.text.channels import HARMONY, MESSAGE, MUSE, START, Channels
from engine_ext.text.reasoning import GEMMA_THOUGHT, MISTRAL_THINK, THINK, ReasoningTags

ReplyLayout = ReasoningTags | Channels

# The first whose signs are all in the template is its layout.
_SIGNS: list[tuple[ReplyLayout, tuple[str, ...]]] = [
    (HARMONY, (START, HARMONY.answer_headers[0])),
    (MUSE, (START, MESSAGE, "to=self")),
    (GEMMA_THOUGHT, (GEMMA_THOUGHT.close_tag,)),
    (MISTRAL_THINK, (MISTRAL_THINK.close_tag,)),
    (THINK, (THINK.open_tag,)),
    (THINK, (THINK.close_tag,)),
]
_EFFORT_VARIABLES = ("reasoning_effort", "reasoning_strength")
_NONE_OR_HIGH = re.compile(r"""reasoning_effort not in \[.none., .high.\]""")


@dataclass(frozen=True)
class Thinking:
    """What a chat template says of its model's reasoning."""

    layout: ReplyLayout  # `<think>` if it says nothing, as a fine-tune may write that anyway
    is_taught: bool
    has_switch: bool
    effort_variable: str  # empty if it has no words for effort
    switches_by_effort: bool = False  # as the newer Mistrals do, between "none" and "high"

    @classmethod
    def of(cls, template: str) -> "Thinking":
        known = (layout for layout, signs in _SIGNS if all(each in template for each in signs))
        layout = next(known, None)
        if _NONE_OR_HIGH.search(template):
            return cls(layout or THINK, True, True, "", switches_by_effort=True)
        effort = next((each for each in _EFFORT_VARIABLES if each in template), "")
        return cls(layout or THINK, layout is not None, "enable_thinking" in template, effort)

    @property
    def has_effort(self) -> bool:
        """By the template's words, or else by a budget."""
        return self.is_taught or bool(self.effort_variable)

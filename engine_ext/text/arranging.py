"""Chooses the shape in which a chat template takes all of a conversation."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from engine_ext.errors import EngineError
from engine_ext.text import conversation
from engine_ext.text.conversation import Messages, PromptMessage
from engine_ext.text.template import ChatTemplate
from engine_ext.text.tools.offer import Tool
from engine_ext.text.tools.teaching import ToolTeaching

Arrangement = tuple[list[PromptMessage], dict[str, Any]]  # with the template's variables


def arranged(
    messages: Messages, tools: Sequence[Tool], teaching: ToolTeaching, template: ChatTemplate
) -> Arrangement:
    """The least changed shape of which nothing is lost, or else the one that loses the least.

    Templates refuse some roles and orders, and drop others in silence, so each shape is tried.
    """
    if not messages:
        raise EngineError("The conversation is empty: send a message first.")
    tried: list[Arrangement] = []
    best, fewest = 0, math.inf
    for each in _shapes(messages, tools, teaching):
        if each not in tried:
            tried.append(each)
            if (lost := template.count_lost(each[0], **each[1])) < fewest:
                best, fewest = len(tried) - 1, lost
            if not lost:
                break
    return tried[best]


def _shapes(
    messages: Messages, tools: Sequence[Tool], teaching: ToolTeaching
) -> Iterator[Arrangement]:
    for as_text in (False, True):
        fitted, variables = teaching.fit(messages, tools, as_text=as_text)
        yield fitted, variables
        alternating = conversation.without_empty_replies(fitted)
        yield conversation.with_user_first(alternating), variables
        yield conversation.with_user_first(conversation.without_system_role(alternating)), variables

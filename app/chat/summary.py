"""Going on from a summary when the context fills.

A summary is an ordinary turn, so the user sees what was kept, and can edit or delete it. Its cut
lies just before the request for it, and later replies keep to that cut.
"""

from collections.abc import Sequence

from app.conversations.tree import Message
from engine_ext import Cut

REQUEST = (
    "Summarise our conversation so far, in its language, so that we can go on from the summary "
    "alone. Keep every fact, name, figure, decision and open question."
)
_OFFER_AT = 0.7  # of the context; the rest is room for the summary
_MIN_MESSAGES = 4


def last_cut(branch: Sequence[Message]) -> Cut:
    """What the latest reply that got as far as choosing has left out."""
    return next((each.cut for each in reversed(branch) if each.cut), Cut())


def asks_for_summary(message: Message) -> bool:
    return message.role == "user" and message.content == REQUEST


def tokens_used(branch: Sequence[Message]) -> int:
    """About how much of the context the next prompt takes, before its question."""
    for place in reversed(range(len(branch))):
        cost, cut = branch[place].statistics, branch[place].cut
        if cut and cut.messages == place - 1 and asks_for_summary(branch[place - 1]):
            return cost.reply_tokens if cost else 0
        if cost and cost.prompt_tokens:
            return cost.prompt_tokens + cost.reply_tokens
    return 0


def is_worth_offering(branch: Sequence[Message]) -> bool:
    cut = last_cut(branch)
    has_enough = len(branch) - cut.messages >= _MIN_MESSAGES
    return has_enough and 0 < _OFFER_AT * cut.context <= tokens_used(branch)

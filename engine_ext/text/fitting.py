"""Which of a long conversation's oldest turns to leave out, so that the rest fits the context."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from engine_ext.text.conversation import Messages

_REPLY_SHARE = 8  # one part in this many of the context is kept free for the reply


@dataclass(frozen=True)
class Cut:
    """How many messages after the system prompt are left out of a context of this size."""

    messages: int = 0
    context: int = 0


def after_cut(messages: Messages, count: int) -> Messages:
    system = _system_messages(messages)
    return [*messages[:system], *messages[system + count :]]


def choose_cut(
    messages: Messages, earlier: Cut, context: int, tokens_without: Callable[[int], int]
) -> Cut:
    """The `earlier` cut for as long as it serves, and then one that frees half of the context.

    Every new cut makes the model read the whole prompt again, so there should be few. The last
    question always stays, also if it does not fit. `tokens_without` measures the prompt that lacks
    that many messages.
    """
    turns = messages[_system_messages(messages) :]
    cuts = [0, *(at for at, each in enumerate(turns) if at and each["role"] == "user")]
    if earlier.context == context and earlier.messages in cuts:
        cuts = cuts[cuts.index(earlier.messages) :]

    def within(limit: int) -> Callable[[int], bool]:
        return lambda cut: tokens_without(cut) <= limit

    if len(cuts) == 1 or within(context - context // _REPLY_SHARE)(cuts[0]):
        return Cut(cuts[0], context)
    return Cut(cuts[bisect_left(cuts, True, 1, len(cuts) - 1, key=within(context // 2))], context)


def _system_messages(messages: Messages) -> int:
    return next((at for at, each in enumerate(messages) if each["role"] != "system"), len(messages))

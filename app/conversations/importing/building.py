"""What the readers of other programs' conversations share."""

import re
import time
import uuid

from app.conversations.tree import (
    UNTITLED,
    Conversation,
    Message,
    Role,
    Setup,
    clean_title,
    title_for,
)

LEFT_OUT = "[A picture or a file was here, and was not imported.]"
_INLINE_REASONING = re.compile(r"\s*<think>(.*?)</think>\s*", re.DOTALL)
_MILLISECONDS_FROM = 1e11  # as seconds it is the year 5138, and as milliseconds 1973


class TreeBuilder:
    def __init__(self, key: str, created: float | None) -> None:
        """The same `key` gives the same id, by which a second import is known."""
        began = _seconds(created, time.time())
        identity = uuid.uuid5(uuid.NAMESPACE_URL, _text(key)).hex
        self._conversation = Conversation(id=identity, created=began, updated=began)

    def add(
        self,
        parent: str | None,
        role: Role,
        parts: list[str],
        reasoning: str = "",
        model: str = "",
        created: float | None = None,
    ) -> str | None:
        """Returns what the next message follows: this one, or its parent if it is empty."""
        conversation, text = self._conversation, "\n\n".join(filter(None, parts))
        if role == "assistant" and (inline := _INLINE_REASONING.match(text)):
            reasoning, text = reasoning + inline[1].strip(), text[inline.end() :]
        if not (text.strip() or reasoning.strip()):
            return parent
        message = Message(
            parent=parent,
            role=role,
            content=_text(text),
            state="sent" if role == "user" else "stop",
            created=_seconds(created, conversation.updated),
            reasoning=_text(reasoning),
            model=clean_title(_text(model)) if role == "assistant" else "",
        )
        conversation.messages[message.id] = message
        conversation.updated = max(conversation.updated, message.created)
        return message.id

    def finish(
        self, title: str, leaf: str | None, updated: float | None, system_prompt: str = ""
    ) -> Conversation:
        """One with no messages has no title either."""
        made = self._conversation
        made.leaf = leaf or made.newest_leaf(None)
        made.updated = max(made.updated, _seconds(updated, 0))
        made.setup = Setup(system_prompt=_text(system_prompt))
        for first in made.branch()[:1]:
            made.title = clean_title(_text(title)) or title_for(first) or UNTITLED
        return made


def _text(text: str) -> str:
    """JSON can spell half of a surrogate pair, which the store cannot hold."""
    return text.encode(errors="replace").decode()


def _seconds(moment: float | None, otherwise: float) -> float:
    seconds = moment / 1000 if moment and moment > _MILLISECONDS_FROM else moment
    return min(seconds, time.time()) if seconds and seconds > 0 else otherwise

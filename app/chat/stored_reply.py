"""Between a stored conversation and a turn: the request going out, and the reply coming in."""

import functools
import time
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from app.chat import summary
from app.conversations import edits
from app.conversations.pictures import load_picture
from app.conversations.store import ConversationStore, TemporaryStore
from app.conversations.tree import Conversation, Message, Statistics
from app.service.events import ChatEvent
from engine_ext import Cancelled, Cut, Failed, Finished, ReplyRequest, ReplyText

_SAVE_SECONDS = 0.5
_UNSEEN = "[The picture {} is here, but you cannot see it.]"


class StoredReply:
    """A message that a turn's events are written into, and that is saved twice a second."""

    def __init__(
        self, store: ConversationStore, conversation: Conversation, message: Message
    ) -> None:
        """`message` is a new reply, or an earlier one to go on with."""
        self._store = store
        self.conversation = conversation
        self.message = replace(message, state="streaming", error="")
        self._continues = bool(message.content or message.reasoning)
        self._began = self._saved = time.monotonic()
        self._unsaved = False
        self._waited: float | None = None  # until the first token
        self.is_delayed = False  # by a load or by pictures, which the engine's timing leaves out
        edits.change(store, conversation, [self.message], leaf=message.id, updated=time.time())
        path = conversation.path_to(message.id)
        self._asked = path if self._continues else path[:-1]
        self.earlier_cut = summary.last_cut(self._asked)

    def has_pictures(self) -> bool:
        return any(each.pictures for each in self._asked)

    def new_pictures(self) -> int:
        """How many came with the message that this answers."""
        return len(self._asked[-1].pictures) if self._asked else 0

    def request(self, sees: bool = True) -> ReplyRequest:
        """Unless the model `sees`, it gets names for pictures. Slow if it `has_pictures`."""
        setup = self.conversation.setup
        messages = [self._for_model(each, sees) for each in self._asked]
        if setup.system_prompt.strip():
            messages.insert(0, {"role": "system", "content": setup.system_prompt})
        is_mid_thought = self._continues and not self.message.content
        variables: dict[str, object] = {"enable_thinking": setup.thinking or is_mid_thought}
        if setup.effort:
            variables["reasoning_effort"] = setup.effort
        return ReplyRequest(
            messages,
            setup.sampling,
            self._continues,
            variables,
            # With no owner, nothing of it reaches the disk.
            conversation=None if isinstance(self._store, TemporaryStore) else self.conversation.id,
            cut=self.earlier_cut,
        )

    def take(self, events: Iterable[ChatEvent]) -> None:
        """Call it often, with or without events. If saving fails, the next call tries again."""
        for event in events:
            self._apply(event)
            self._unsaved = True
        due = self.message.state != "streaming" or time.monotonic() - self._saved >= _SAVE_SECONDS
        if self._unsaved and due:
            self._saved = time.monotonic()
            self._store.save(self.conversation, [self.message])
            self._unsaved = False

    def _for_model(self, message: Message, sees: bool) -> dict[str, Any]:
        """The message as a chat template takes it."""
        files = [each.for_model() for each in message.attachments]
        unseen = [] if sees else [_UNSEEN.format(each.name) for each in message.pictures]
        text = "\n\n".join(filter(None, [*unseen, *files, message.content]))
        turn: dict[str, Any] = {"role": message.role, "content": text}
        if message.reasoning:  # the template knows whether its model wants to see this again
            turn["reasoning_content"] = message.reasoning
        if message.pictures and sees:
            source = functools.partial(load_picture, self._store, self.conversation.id)
            images = [
                {"type": "image", "image": source(each), "max_tokens": each.max_tokens}
                for each in message.pictures
            ]
            turn["content"] = [*images, {"type": "text", "text": text}]
        return turn

    def _apply(self, event: ChatEvent) -> None:
        message = self.message
        if isinstance(event, ReplyText):
            self._waited = self._waited or time.monotonic() - self._began
            if message.reasoning and not message.content:
                message.reasoning_seconds += event.seconds or 0
            message.reasoning += event.reasoning
            message.content += event.answer
        elif isinstance(event, Cut):
            message.cut = event
        elif isinstance(event, Finished):
            message.state = event.reason
            if self.is_delayed and self._waited:
                event = replace(event, first_token_seconds=self._waited)
            message.statistics = _statistics(event, message.statistics)
            if event.reason == "stop" and message.content and message.cut:
                before = self.conversation.path_to(message.parent)
                if before and summary.asks_for_summary(before[-1]):
                    message.cut = Cut(len(before) - 1, message.cut.context)
        elif isinstance(event, Failed):
            message.state, message.error = "failed", event.message
        elif isinstance(event, Cancelled):
            message.state = "cancelled"


def _statistics(event: Finished, earlier: Statistics | None) -> Statistics:
    now = Statistics(**{each.name: getattr(event, each.name) for each in fields(Statistics)})
    if earlier is None:
        return now
    return replace(
        earlier,
        reply_tokens=earlier.reply_tokens + now.reply_tokens,
        decode_tps=_mean_speed(earlier, now),
        drafted=earlier.drafted + now.drafted,
        accepted=earlier.accepted + now.accepted,
        joules=earlier.joules and now.joules and earlier.joules + now.joules,
    )


def _mean_speed(*parts: Statistics) -> float | None:
    timed = [(each.reply_tokens, each.decode_tps) for each in parts if each.decode_tps]
    seconds = sum(tokens / speed for tokens, speed in timed)
    return sum(tokens for tokens, _ in timed) / seconds if seconds else None


def oldest_messages(count: int) -> str:
    """In words, those that a cut leaves out."""
    return "the oldest message" if count == 1 else f"the {count:,} oldest messages"

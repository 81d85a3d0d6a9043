"""Taking turns. Each change is stored first, so a failed save leaves the conversation as it was."""

import functools
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from app.conversations.pictures import load_picture
from app.conversations.store import Store
from app.conversations.tree import Conversation, Draft, Message, Statistics, title_for
from app.service.events import Cancelled, ChatEvent, Failed
from engine_ext import Cut, Finished, ReplyRequest, ReplyText

_SAVE_SECONDS = 0.5
_UNSEEN = "[The picture {} is here, but you cannot see it.]"


def change(
    store: Store,
    conversation: Conversation,
    added: Iterable[Message] = (),
    removed: Iterable[Message] = (),
    files: Mapping[str, bytes] | None = None,
    **values: Any,
) -> None:
    """Set fields, and add and remove messages. A picture that nothing shows any more is deleted."""
    added, removed = list(added), list(removed)
    messages = conversation.messages | {message.id: message for message in added}
    for message in removed:
        del messages[message.id]
    changed = replace(conversation, messages=messages, **values)
    unused = conversation.digests() - changed.digests()
    sent = any(message.role == "user" for message in added)
    store.save(changed, added, removed, files=files, unused=unused, flush=sent)
    vars(conversation).update(vars(changed))


def ask(
    store: Store,
    conversation: Conversation,
    parent: str | None,
    written: Draft,
    **values: Any,
) -> Message:
    """Add the user's message after `parent`, and show its branch."""
    message = Message(
        parent=parent,
        role="user",
        content=written.text,
        attachments=written.attachments,
        pictures=written.pictures,
    )
    title = conversation.title if conversation.messages else title_for(message)
    values.update(title=title, leaf=message.id, updated=message.created)
    change(store, conversation, [message], **values)
    return message


def take_back(store: Store, conversation: Conversation, question: Message) -> None:
    """Undo the sending of the last question: it goes back into the draft, before what is there."""
    draft = conversation.draft
    merged = Draft(
        "\n\n".join(filter(None, [question.content, draft.text])),
        question.attachments + draft.attachments,
        question.pictures + draft.pictures,
    )
    removed = [question, *conversation.below(question.id)]
    change(store, conversation, removed=removed, leaf=question.parent, draft=merged)


@dataclass(frozen=True)
class Removed:
    """What it takes to undo a deletion."""

    messages: list[Message]
    files: dict[str, bytes]


def remove(store: Store, conversation: Conversation, message: Message) -> Removed:
    """Delete a message and all that follows from it."""
    removed = [message, *conversation.below(message.id)]
    has_pictures = any(each.pictures for each in removed)
    files = store.picture_files(conversation.id) if has_pictures else {}
    others = [each for each in conversation.versions(message) if each is not message]
    leaf = conversation.newest_leaf(others[-1].id) if others else message.parent
    change(store, conversation, removed=removed, leaf=leaf)
    return Removed(removed, files)


class Reply:
    """Writes the chat service's events into one message, and saves it twice a second."""

    def __init__(self, store: Store, conversation: Conversation, message: Message) -> None:
        """`message` is a new reply, or an earlier one to go on with."""
        self._store = store
        self.conversation = conversation
        self.message = replace(message, state="streaming", error="")
        self._continues = bool(message.content)
        self._saved = time.monotonic()
        self._unsaved = False
        change(store, conversation, [self.message], leaf=message.id, updated=time.time())
        path = conversation.path_to(message.id)
        self._asked = path if self._continues else path[:-1]
        self.earlier_cut = last_cut(self._asked)

    def has_pictures(self) -> bool:
        return any(each.pictures for each in self._asked)

    def request(self, sees: bool = True) -> ReplyRequest:
        """Unless the model `sees`, it gets names for pictures. Slow if it `has_pictures`."""
        setup = self.conversation.setup
        messages = [self._for_model(each, sees) for each in self._asked]
        if setup.system_prompt.strip():
            messages.insert(0, {"role": "system", "content": setup.system_prompt})
        variables: dict[str, object] = {"enable_thinking": setup.thinking}
        if setup.effort:
            variables["reasoning_effort"] = setup.effort
        return ReplyRequest(
            messages,
            setup.sampling,
            self._continues,
            variables,
            conversation=self.conversation.id,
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
        files = [f'<file name="{each.name}">\n{each.text}\n</file>' for each in message.attachments]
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
            if message.reasoning and not message.content:
                message.reasoning_seconds += event.seconds or 0
            message.reasoning += event.reasoning
            message.content += event.answer
        elif isinstance(event, Cut):
            message.cut = event
        elif isinstance(event, Finished):
            message.state = event.reason
            message.statistics = _statistics(event, message.statistics)
        elif isinstance(event, Failed):
            message.state, message.error = "failed", event.message
        elif isinstance(event, Cancelled):
            message.state = "cancelled"


def last_cut(branch: Sequence[Message]) -> Cut:
    """What the latest reply that got as far as choosing has left out."""
    return next((each.cut for each in reversed(branch) if each.cut), Cut())


def _statistics(event: Finished, earlier: Statistics | None) -> Statistics:
    now = Statistics(**{each.name: getattr(event, each.name) for each in fields(Statistics)})
    if earlier is None:
        return now
    return replace(
        earlier,
        reply_tokens=earlier.reply_tokens + now.reply_tokens,
        decode_tps=now.decode_tps or earlier.decode_tps,
        drafted=earlier.drafted + now.drafted,
        accepted=earlier.accepted + now.accepted,
        joules=earlier.joules and now.joules and earlier.joules + now.joules,
    )

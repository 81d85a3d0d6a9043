"""Changing a conversation. Each change is stored first, so a failed save leaves it as it was."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from app.conversations.store import ConversationStore
from app.conversations.tree import Conversation, Draft, Message, title_for


def change(
    store: ConversationStore,
    conversation: Conversation,
    added: Iterable[Message] = (),
    removed: Iterable[Message] = (),
    files: Mapping[str, bytes] | None = None,
    **values: Any,
) -> None:
    """Set fields, and add and remove messages. A picture that nothing shows any more is deleted."""
    added, removed = list(added), list(removed)
    messages = conversation.messages | {message.id: message for message in added}
    changed = replace(conversation, messages=messages, **values)
    if removed:
        changed = changed.without({message.id for message in removed})
    store.save(
        changed,
        added,
        removed,
        files=files,
        unused=conversation.digests() - changed.digests(),
        discarded=bool(_parts(conversation.draft) - _parts(changed.draft, *added)),
        flush=bool(removed) or any(message.role == "user" for message in added),
    )
    vars(conversation).update(vars(changed))


def ask(
    store: ConversationStore,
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


def take_back(store: ConversationStore, conversation: Conversation, question: Message) -> None:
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


def remove(store: ConversationStore, conversation: Conversation, message: Message) -> Removed:
    """Delete a message and all that follows from it."""
    removed = [message, *conversation.below(message.id)]
    has_pictures = any(each.pictures for each in removed)
    files = store.picture_files(conversation.id) if has_pictures else {}
    others = [each for each in conversation.versions(message) if each is not message]
    leaf = conversation.newest_leaf(others[-1].id) if others else message.parent
    change(store, conversation, removed=removed, leaf=leaf)
    return Removed(removed, files)


def _parts(*holders: Draft | Message) -> Counter[str]:
    """Their pictures and files. A file that is read in another encoding is still the same."""
    pictures = (each.digest for holder in holders for each in holder.pictures)
    return Counter([*pictures, *(each.name for holder in holders for each in holder.attachments)])

"""One conversation of ChatGPT's `conversations.json`: a tree of nodes, many of them hidden."""

import re
from collections import defaultdict
from typing import Any

from pydantic import Field

from app.conversations.importing.building import LEFT_OUT, TreeBuilder
from app.conversations.tree import Conversation
from app.json_object import JsonObject

_CITATION = re.compile("\ue200(?:file)?cite\ue202[^\ue201]{0,500}\ue201")  # of a tool's result


class _Author(JsonObject):
    role: str


class _Thought(JsonObject):
    content: str = ""


class _Content(JsonObject):
    content_type: str = "text"
    parts: list[Any] = Field(default_factory=list)
    thoughts: list[_Thought] = Field(default_factory=list)


class _Metadata(JsonObject):
    model_slug: str = ""
    is_visually_hidden_from_conversation: bool = False
    attachments: list[Any] = Field(default_factory=list)


class _Message(JsonObject):
    author: _Author
    content: _Content = _Content()
    create_time: float | None = None
    recipient: str = "all"  # or the tool that it calls
    metadata: _Metadata = _Metadata()

    def texts(self) -> list[str]:
        """What the user saw of it."""
        is_said = self.author.role in ("user", "assistant") and self.recipient == "all"
        if not is_said or self.metadata.is_visually_hidden_from_conversation:
            return []
        texts = [_text_of(part) for part in self.content.parts]
        return [LEFT_OUT, *texts] if self.metadata.attachments and LEFT_OUT not in texts else texts


class _Node(JsonObject):
    parent: str | None = None
    message: _Message | None = None


class _Chat(JsonObject):
    id: str = ""
    conversation_id: str = ""
    title: str = ""
    create_time: float | None = None
    update_time: float | None = None
    current_node: str = ""
    mapping: dict[str, _Node]


def read(document: object) -> Conversation:
    chat = _Chat.model_validate(document)
    key = chat.conversation_id or chat.id or f"{chat.create_time} {chat.title}"
    tree = TreeBuilder(f"chatgpt:{key}", chat.create_time)
    children = defaultdict(list)
    for name, node in chat.mapping.items():
        children[node.parent if node.parent in chat.mapping else None].append(name)
    # For each node: the last message on the way to it, and the reasoning that awaits its answer.
    reached: dict[str | None, tuple[str | None, str]] = {None: (None, "")}
    order: list[str | None] = [None]
    for above in order:
        for name in children[above]:
            reached[name] = _follow(tree, chat.mapping[name].message, *reached[above])
            order.append(name)
    leaf, _ = reached.get(chat.current_node, reached[None])
    return tree.finish(chat.title, leaf, chat.update_time)


def _follow(
    tree: TreeBuilder, message: _Message | None, last: str | None, reasoning: str
) -> tuple[str | None, str]:
    if message is None:
        return last, reasoning
    thoughts = [reasoning, *(each.content for each in message.content.thoughts)]
    reasoning, texts = "\n\n".join(filter(None, thoughts)), message.texts()
    if not any(texts):
        return last, reasoning
    if message.author.role == "user":
        return tree.add(last, "user", texts, created=message.create_time), ""
    model = message.metadata.model_slug
    return tree.add(last, "assistant", texts, reasoning, model, message.create_time), ""


def _text_of(part: object) -> str:
    match part:
        case str():
            return _CITATION.sub("", part)
        case {"text": str() as spoken}:
            return spoken
        case _:
            return LEFT_OUT

"""A thread of Jan: a folder with its facts in one file, and a message a line in another."""

import json

from pydantic import Field

from app.conversations.importing.building import LEFT_OUT, TreeBuilder
from app.conversations.tree import Conversation
from app.json_object import JsonObject

FILES = ("thread.json", "messages.jsonl")


class _Assistant(JsonObject):
    instructions: str = ""


class _Thread(JsonObject):
    id: str
    title: str = ""
    created: float | None = None
    updated: float | None = None
    assistants: list[_Assistant] = Field(default_factory=list)


class _Text(JsonObject):
    value: str = ""


class _Part(JsonObject):
    type: str
    text: _Text = _Text()


class _Message(JsonObject):
    role: str
    content: list[_Part] = Field(default_factory=list)
    created_at: float | None = None

    def texts(self, kind: str) -> list[str]:
        return [each.text.value for each in self.content if each.type == kind]


def read(facts: bytes, lines: bytes) -> Conversation:
    thread = _Thread.model_validate(json.loads(facts))
    messages = [_Message.model_validate(json.loads(x)) for x in lines.splitlines() if x.strip()]
    began = thread.created or next((each.created_at for each in messages), None)
    tree, last = TreeBuilder(f"jan:{thread.id}", began), None
    for each in messages:
        texts = [*[LEFT_OUT] * len(each.texts("image_url")), *each.texts("text")]
        if each.role == "user":
            last = tree.add(last, "user", texts, created=each.created_at)
        elif each.role == "assistant":
            reasoning = "\n\n".join(each.texts("reasoning"))
            last = tree.add(last, "assistant", texts, reasoning, created=each.created_at)
    prompt = next((each.instructions for each in thread.assistants), "")
    return tree.finish(thread.title, last, thread.updated, prompt)

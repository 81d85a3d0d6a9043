"""A `.conversation.json` of LM Studio: a list of messages, each with its versions."""

from typing import Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from app.conversations.importing.building import LEFT_OUT, TreeBuilder
from app.conversations.tree import Conversation
from app.json_object import JsonObject


class _InCamelCase(JsonObject):
    model_config = ConfigDict(alias_generator=to_camel)


class _Part(_InCamelCase):
    type: str = ""
    text: str = ""


class _Step(_InCamelCase):
    content: list[_Part] = Field(default_factory=list)
    style: _Part = _Part()

    def texts(self) -> list[str]:
        return [LEFT_OUT if each.type == "file" else each.text for each in self.content]


class _Sender(_InCamelCase):
    sender_name: str = ""


class _Version(_Step):
    """A question is one step, and a reply has a list of them."""

    role: str
    steps: list[_Step] = Field(default_factory=list)
    sender_info: _Sender = _Sender()

    def texts_of(self, *, thinking: bool) -> list[str]:
        steps = (x for x in self.steps or [self] if (x.style.type == "thinking") == thinking)
        return [text for step in steps for text in step.texts()]


class _Message(_InCamelCase):
    versions: list[_Version]
    currently_selected: int = 0


class _Setting(_InCamelCase):
    key: str
    value: Any = None


class _Settings(_InCamelCase):
    fields: list[_Setting] = Field(default_factory=list)


class _Chat(_InCamelCase):
    name: str = ""
    created_at: float | None = None
    assistant_last_messaged_at: float | None = None
    system_prompt: str = ""
    per_chat_prediction_config: _Settings = _Settings()
    messages: list[_Message]


def read(document: object) -> Conversation:
    chat = _Chat.model_validate(document)
    tree = TreeBuilder(f"lm-studio:{chat.created_at or chat.name}", chat.created_at)
    last = None
    for message in chat.messages:
        added = [_add(tree, last, version) for version in message.versions]
        last = dict(enumerate(added)).get(message.currently_selected, added[-1] if added else last)
    settings = {each.key: each.value for each in chat.per_chat_prediction_config.fields}
    prompt = settings.get("llm.prediction.systemPrompt") or chat.system_prompt
    return tree.finish(chat.name, last, chat.assistant_last_messaged_at, str(prompt))


def _add(tree: TreeBuilder, parent: str | None, version: _Version) -> str | None:
    texts = version.texts_of(thinking=False)
    if version.role == "assistant":
        reasoning = "\n\n".join(filter(None, version.texts_of(thinking=True)))
        return tree.add(parent, "assistant", texts, reasoning, version.sender_info.sender_name)
    return tree.add(parent, "user", texts) if version.role == "user" else parent

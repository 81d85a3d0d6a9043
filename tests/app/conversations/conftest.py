from contextlib import closing

import pytest

from app import paths
from app.chat.stored_reply import StoredReply
from app.conversations import edits
from app.conversations.store import ConversationStore
from app.conversations.tree import Conversation, Draft, Message
from engine_ext.events import Finished, ReplyText


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCLIGHT_HOME", str(tmp_path / "мои данные #1 100%"))
    return paths.conversations_file()


@pytest.fixture
def store(path):
    with closing(ConversationStore(path)) as opened:
        yield opened


@pytest.fixture
def talk(store):
    """Adds a question and its answer to a conversation, or to a new one, and returns it."""

    def add(question, answer="Yes.", conversation=None):
        conversation = conversation or Conversation()
        asked = edits.ask(store, conversation, conversation.leaf, Draft(question))
        message = Message(parent=asked.id, role="assistant", model="Tiny")
        finished = Finished("stop", 10, 0, 3, 0.1, 100.0, 20.0)
        StoredReply(store, conversation, message).take([ReplyText("", answer, 0.1), finished])
        return conversation

    return add

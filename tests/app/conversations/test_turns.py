import time

import pytest

from app.chat.stored_reply import StoredReply
from app.conversations import edits
from app.conversations.tree import Attachment, Conversation, Draft, Message, Setup, title_for
from engine_ext import Failed
from engine_ext.events import Finished, ReplyText


def texts(conversation):
    return [message.content for message in conversation.branch()]


def reply_to(store, conversation):
    return StoredReply(store, conversation, Message(parent=conversation.leaf, role="assistant"))


def test_an_edit_makes_a_branch_and_the_old_one_is_still_there(store, talk):
    conversation = talk("Two?", "2", talk("One?", "1"))
    first = conversation.branch()[0]
    edited = edits.ask(store, conversation, None, Draft("Uno?"))
    assert texts(conversation) == ["Uno?"]
    assert conversation.versions(edited) == [first, edited]
    edits.change(store, conversation, leaf=conversation.newest_leaf(first.id))
    assert texts(conversation) == ["One?", "1", "Two?", "2"]
    assert store.load(conversation.id) == conversation


def test_deleting_takes_what_follows_and_shows_another_version(store, talk):
    conversation = talk("One?", "1")
    other = edits.ask(store, conversation, None, Draft("Uno?"))
    talk("Dos?", "2", conversation)
    removed = edits.remove(store, conversation, other)
    assert [message.content for message in removed.messages] == ["Uno?", "Dos?", "2"]
    assert texts(store.load(conversation.id)) == ["One?", "1"]


def test_the_request_has_the_setup_the_files_and_the_branch(store):
    setup = Setup(system_prompt="Be brief.", sampling={"seed": 1}, thinking=False, effort="low")
    conversation = Conversation(setup=setup)
    edits.ask(store, conversation, None, Draft("Sum it.", (Attachment("a.csv", "1,2"),)))
    request = reply_to(store, conversation).request()
    assert request.messages == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": '<file name="a.csv">\n1,2\n</file>\n\nSum it.'},
    ]
    assert (request.sampling, request.continue_last) == ({"seed": 1}, False)
    assert request.variables == {"enable_thinking": False, "reasoning_effort": "low"}


def test_continuing_adds_to_the_same_message_and_its_count(store, talk):
    conversation = talk("Count.", "One")
    reply = StoredReply(store, conversation, conversation.branch()[-1])
    assert reply.request().continue_last
    assert reply.request().messages[-1] == {"role": "assistant", "content": "One"}
    reply.take([ReplyText("", " two", 0.1), Finished("stop", 13, 13, 2, 0.1, None, 30.0)])
    message = store.load(conversation.id).branch()[-1]
    assert (message.content, message.statistics.reply_tokens) == ("One two", 5)


def test_a_streaming_reply_is_saved_even_when_no_more_text_comes(store, monkeypatch):
    conversation = Conversation()
    edits.ask(store, conversation, None, Draft("Hello"))
    reply = reply_to(store, conversation)
    reply.take([ReplyText("Hm", "", 9.0), ReplyText("m.", "", 2.0), ReplyText("", "Hi", 1.0)])
    later = time.monotonic() + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    reply.take([])
    saved = store.load(conversation.id).branch()[-1]
    assert (saved.reasoning, saved.reasoning_seconds, saved.content) == ("Hmm.", 3.0, "Hi")
    reply.take([Failed("It broke.", ValueError())])
    saved = store.load(conversation.id).branch()[-1]
    assert (saved.state, saved.error, saved.content) == ("failed", "It broke.", "Hi")


@pytest.mark.parametrize(
    ("content", "title"),
    [
        ("  Two\nlines ", "Two lines"),
        ("word " * 40, "word " * 11 + "word…"),
        ("語" * 100, "語" * 59 + "…"),
        ("", "a.csv"),
    ],
)
def test_titles(content, title):
    files = (Attachment("a.csv", "1"),)
    assert title_for(Message(parent=None, role="user", content=content, attachments=files)) == title

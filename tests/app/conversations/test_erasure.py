"""Deleted means gone: no file holds a trace, and every copy still holds the rest."""

import math
import os
import random
import sqlite3
import time
from contextlib import closing

import pytest

from app import paths
from app.conversations import backups, database, edits, erasure, recovery
from app.conversations.errors import StoreError
from app.conversations.pictures import keep_picture
from app.conversations.store import ConversationStore
from app.conversations.tree import UNTITLED, Attachment, Conversation, Draft, Message
from tests.support.seeing import drawn
from tests.support.traces import SECRET, holders, leave_a_snapshot


@pytest.fixture
def back_up(path):
    """Each call is another day's."""

    def make():
        backups.back_up_daily(path)
        newest = backups.listed(path)[0]
        return newest.rename(newest.with_stem(f"daily-2001-01-0{len(backups.listed(path))}"))

    return make


def erase(store):
    erasure.erase(store, math.inf)


def texts(store, conversation):
    return [each.content for each in store.load(conversation.id).branch()]


def test_a_conversation_with_all_that_it_held(store, talk, back_up):
    kept, secret = talk("Kept"), talk(f"Title {SECRET}", f"{SECRET} " * 3000)
    attached = keep_picture(store, secret.id, picture := drawn(32, 32), 300)
    edits.ask(store, secret, secret.leaf, Draft("", (Attachment("a", SECRET),), (attached,)))
    edits.change(store, secret, draft=Draft(SECRET))
    store.restore(back_up())  # which sets a file aside
    back_up()
    dates = [each.stat().st_mtime for each in backups.listed(store.path)]
    snapshots = leave_a_snapshot(secret.id), leave_a_snapshot(kept.id, b"other")
    assert len(holders()) >= 5
    assert holders(picture.data[100:200])
    store.delete(secret.id)
    erase(store)
    assert holders() == holders(picture.data[100:200]) == []
    assert [each.exists() for each in snapshots] == [False, True]
    assert [each.stat().st_mtime for each in backups.listed(store.path)] == dates
    for copy in (*backups.listed(store.path), *backups.set_aside(store.path)):
        store.restore(copy)
        assert [each.id for each in store.search("yes")] == [kept.id]
        assert [store.load(each.id) for each in store.summaries()] == [kept]


def test_one_message_with_what_follows_it(store, talk, back_up):
    conversation = talk("Third", "Three", talk(SECRET, "Two", talk("First", "One")))
    backup, snapshot = back_up(), leave_a_snapshot(conversation.id)
    edits.remove(store, conversation, conversation.branch()[2])
    erase(store)
    assert (holders(), snapshot.exists()) == ([], False)
    store.restore(backup)
    assert texts(store, conversation) == ["First", "One"]


@pytest.mark.parametrize("other_version", [False, True])
def test_the_title_that_was_made_of_a_message(store, talk, back_up, other_version):
    conversation = talk(SECRET)
    first = conversation.branch()[0]
    if other_version:
        edits.ask(store, conversation, None, Draft("Edited"))
    back_up()
    edits.remove(store, conversation, first)
    erase(store)
    assert holders() == []
    assert conversation.title == ("Edited" if other_version else UNTITLED)


def test_a_message_that_a_backup_holds_as_a_draft(store, talk, back_up):
    edits.change(store, conversation := talk("First"), draft=Draft(SECRET))
    back_up()
    sent = edits.ask(store, conversation, conversation.leaf, conversation.draft, draft=Draft())
    edits.remove(store, conversation, sent)
    erase(store)
    assert holders() == []


def test_a_question_that_is_taken_back_and_not_sent_again(store, talk, back_up):
    conversation = talk(SECRET, "", talk("First"))
    back_up(), leave_a_snapshot(conversation.id)
    edits.take_back(store, conversation, conversation.branch()[2])
    edits.change(store, conversation, draft=Draft())
    erase(store)
    assert holders() == []


@pytest.mark.parametrize("kind", ["picture", "file"])
def test_what_is_taken_out_of_a_draft(store, talk, back_up, kind):
    conversation, picture = talk("First"), drawn(32, 32)
    if kind == "picture":
        draft = Draft(pictures=(keep_picture(store, conversation.id, picture, 300),))
    else:
        draft = Draft(attachments=(Attachment("a.txt", SECRET),))
    edits.change(store, conversation, draft=draft)
    back_up(), leave_a_snapshot(conversation.id)
    edits.change(store, conversation, draft=Draft())
    erase(store)
    assert holders() == holders(picture.data[100:200]) == []


def test_nothing_is_erased_while_it_can_be_undone_nor_once_it_has_been(store, talk, back_up):
    whole, part = talk("Whole"), talk("Part")
    backup, snapshot = back_up(), leave_a_snapshot(whole.id)
    before = backup.read_bytes()
    store.delete(whole.id)
    removed = edits.remove(store, part, part.branch()[-1])
    erasure.erase(store, time.time())
    store.insert(whole, {})
    edits.change(store, part, removed.messages)
    erase(store)
    assert (backup.read_bytes(), snapshot.exists()) == (before, True)


def test_a_late_save_does_not_bring_a_conversation_back(store, talk):
    conversation = talk(SECRET)
    store.delete(conversation.id, undoable=False)
    erase(store)
    edits.change(store, conversation, draft=Draft("Typed meanwhile"))
    assert (store.summaries(), holders()) == ([], [])


def test_the_next_start_finishes_what_a_crash_has_left(path, store, talk, back_up):
    talk("Kept")
    store.delete((talk(SECRET), back_up())[0].id)
    back_up()  # during the undo time
    for half_made in (database.staged_file(path), path.parent / "backups" / "backup.part"):
        half_made.write_text(SECRET, "utf-8")
    store.close()
    with closing(ConversationStore(path)) as again:
        erasure.erase(again, time.time())
        assert holders() == []


def test_a_restore_during_the_undo_time_brings_nothing_back(store, talk, back_up):
    kept, secret = talk("Kept"), talk(SECRET)
    backup = back_up()
    store.delete(secret.id)
    store.restore(backup)
    erase(store)
    assert ([each.id for each in store.summaries()], holders()) == ([kept.id], [])


@pytest.mark.parametrize("damaged_page", [0, 1, -3])
def test_a_damaged_file_that_was_set_aside(path, store, talk, back_up, damaged_page):
    kept, secret = talk("Kept"), talk(SECRET, f"{SECRET} " * 3000)
    backup = back_up()
    store.close()
    data = bytearray(path.read_bytes())
    start = damaged_page * 4096 % len(data)
    data[start : start + 4096] = bytes(4096)
    path.write_bytes(data)
    with closing(ConversationStore(path)) as again:
        again.restore(backup)
        (aside,) = backups.set_aside(path)
        before = aside.read_bytes()
        edits.ask(again, later := Conversation(created=time.time() + 1), None, Draft("Later"))
        again.delete(later.id)
        erase(again)
        assert aside.read_bytes() == before  # it cannot hold that one
        again.delete(secret.id)
        erase(again)
        assert holders() == []
        if damaged_page:  # the first has the list of tables
            again.restore(aside)
        assert texts(again, kept) == ["Kept", "Yes."]


def test_a_copy_that_cannot_be_cleared_is_reported_and_tried_again(
    store, talk, back_up, monkeypatch
):
    talk("Kept")
    secret, backup = talk(SECRET), back_up()
    store.delete(secret.id)

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "utime", full)
        with pytest.raises(StoreError, match="No space"):
            erase(store)
    assert backup in holders()
    assert store.path not in holders()
    erase(store)
    assert holders() == []
    assert recovery.is_sound(backup)


def test_rows_that_have_grown_and_moved_among_many_others(path, store):
    chance = random.Random(3)
    conversations = [Conversation(title="t") for _ in range(6)]
    for _ in range(300):
        conversation = chance.choice(conversations)
        word = SECRET if conversation in conversations[:2] else "plain words"
        message = Message(parent=None, role="assistant", state="streaming")
        for state in ("streaming", "stop"):
            message.content += f"{word} {chance.random()} " * chance.randrange(1, 30)
            message.state = state
            store.save(conversation, [message])
    for conversation in conversations[:2]:
        store.delete(conversation.id)
    erase(store)
    assert holders() == []
    assert len(store.search("plain words")) == 4
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA freelist_count").fetchone() == (0,)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_every_file_of_the_store_is_the_owners_alone(store, talk, back_up):
    store.delete((talk("One"), talk("Two"), store.restore(back_up()))[0].id)
    erase(store)
    files = list(paths.data_folder().rglob("*"))
    assert {"conversations.db-wal", "conversations.old-1.db"} <= {each.name for each in files}
    assert [each for each in files if each.stat().st_mode & 0o077] == []

"""Damage is noticed, is never backed up, and costs as little as it can."""

import hashlib
import random
import shutil
from contextlib import closing, suppress
from pathlib import Path

import pytest

from app.conversations import backups, database, edits
from app.conversations.errors import DamagedStoreError, StoreError
from app.conversations.store import ConversationStore
from app.conversations.tree import Conversation, Draft

PAGE = 4096


def titles(store):
    return [each.title for each in store.summaries()]


def test_whichever_page_is_zeroed_a_restore_keeps_the_backup_and_what_was_said_since(
    path, store, talk, tmp_path
):
    old = [talk(f"Old {number}", f"long {number} " * 300) for number in range(4)]
    backups.back_up_daily(path)
    store.close()
    sound, carried = path.read_bytes(), 0
    for start in range(0, len(sound), PAGE):
        file = shutil.copytree(path.parent, tmp_path / str(start)) / path.name
        file.write_bytes(sound[:start] + bytes(PAGE) + sound[start + PAGE :])
        with closing(ConversationStore(file)) as again:
            said = []
            with suppress(DamagedStoreError):  # then it stays in the composer
                edits.ask(again, new := Conversation(), None, Draft("Said since"))
                said.append(new)
                carried += again.problem is None
            again.restore(backups.listed(file)[0])
            assert [again.load(each.id) for each in again.summaries()] == said + old[::-1]
    assert carried


@pytest.mark.parametrize("seed", range(12))
def test_a_restore_mends_stray_bytes_anywhere(path, store, talk, seed):
    conversation, chance = talk("Hello"), random.Random(seed)
    backups.back_up_daily(path)
    store.close()
    data = bytearray(path.read_bytes())
    for place in chance.sample([at for at, byte in enumerate(data) if byte], 10):
        data[place] = 0xFF
    path.write_bytes(data)
    with closing(ConversationStore(path)) as again:
        again.restore(backups.listed(path)[0])
        assert again.load(conversation.id).branch()[0].content == "Hello"


def test_what_only_the_damaged_file_holds_is_carried_over(path, store, talk):
    first = talk("First", "spoil me")
    backups.back_up_daily(path)
    talk("More", "Newer", first), talk("Second", "spoil me too")
    store.close()
    path.write_bytes(path.read_bytes().replace(b"spoil me", b"spoil\xffme"))
    with closing(ConversationStore(path)) as again:
        again.restore(backups.listed(path)[0])
        assert again.load(first.id) == first
        second = again.load(again.summaries()[0].id)
        assert [each.content for each in second.branch()] == ["Second", "spoil\ufffdme too"]


def test_a_lost_message_does_not_take_those_after_it(path, store, talk):
    conversation = talk("Third", "Four", talk("First", "Second"))
    with store._connection:
        store._connection.execute("UPDATE messages SET attachments = '[' WHERE content = 'Second'")
    store.restore(None)
    kept = store.load(conversation.id).branch()
    assert [each.content for each in kept] == ["First", "Third", "Four"]


@pytest.mark.parametrize(
    ("sound", "spoilt"),
    [(b"a needle", b"a\xffneedle"), (b'"reply_tokens"', b'"reply_tokenz"'), (b"PIXEL", b"PIXEM")],
    ids=["text", "statistics", "picture"],
)
def test_one_wrong_byte_is_not_backed_up(path, store, talk, sound, spoilt):
    store.add_picture(talk("Hello", "a needle").id, hashlib.sha256(b"PIXEL").hexdigest(), b"PIXEL")
    store.close()
    path.write_bytes(path.read_bytes().replace(sound, spoilt))
    with pytest.raises(DamagedStoreError):
        backups.back_up_daily(path)
    assert backups.listed(path) == []
    assert not database.staged_file(path).exists()


@pytest.mark.parametrize("lose", [lambda x: x.write_bytes(b""), Path.unlink])
def test_an_empty_or_absent_file_with_a_backup_is_damage(path, store, talk, lose):
    talk("Backed up")
    backups.back_up_daily(path)
    store.close()
    lose(path)
    for _ in range(2):
        with closing(ConversationStore(path)) as again:
            assert isinstance(again.problem, DamagedStoreError)
    with closing(ConversationStore(path)) as again:
        again.save(Conversation(draft=Draft("Typed meanwhile")))
        again.restore(backups.listed(path)[0])
        assert (again.problem, titles(again)) == (None, ["Backed up"])
        assert again.blank().draft.text == "Typed meanwhile"


def test_a_sound_file_goes_back_to_a_backup_but_not_to_a_damaged_one(path, store, talk):
    talk("Old")
    backups.back_up_daily(path)
    talk("New")
    (junk := path.parent / "backups" / "junk.db").write_bytes(b"junk" * 999)
    with pytest.raises(StoreError, match="backup is damaged"):
        store.restore(junk)
    assert titles(store) == ["New", "Old"]
    junk.unlink()
    store.restore(backups.listed(path)[0])
    assert titles(store) == ["Old"]
    store.restore(backups.set_aside(path)[0])
    assert titles(store) == ["New", "Old"]

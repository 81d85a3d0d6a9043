import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import app
from app.conversations import backups, database, edits, schema
from app.conversations.errors import DamagedStoreError, StoreError
from app.conversations.store import ConversationStore
from app.conversations.tree import Attachment, Conversation, Draft, Message


def titles(summaries):
    return [summary.title for summary in summaries]


def reopened(path):
    return closing(ConversationStore(path))


def test_pinned_conversations_come_first_and_the_blank_one_is_not_listed(store, talk):
    old = talk("Old")
    talk("Middle"), talk("New")
    edits.change(store, old, pinned=True)
    store.save(Conversation(draft=Draft("Not sent yet")))
    assert titles(store.summaries()) == ["Old", "New", "Middle"]
    assert store.blank().draft.text == "Not sent yet"


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("LIGHTHOUSE", ["English"]),
        ("keeper ghthou", ["English"]),
        ("keeper Москва", []),
        ("москв", ["Russian"]),
        ("мо", ["Russian"]),
        ("東京", ["Japanese"]),
        ("東京タワー", ["Japanese"]),
        ("😀", ["Signs"]),
        ("jap", ["Japanese"]),
        ('"hi" OR', ["Signs"]),
        ("%", ["Signs"]),
        ("*", ["Signs"]),
        ("[", ["Signs"]),
        ("_", []),
        ("!", []),
        ("NEAR(a b) \0", []),
        ("  ", []),
    ],
)
def test_search_in_any_script_and_with_any_sign(store, talk, query, found):
    talk("English", "The keeper of the lighthouse")
    talk("Russian", "Город Москва")
    talk("Japanese", "私は東京タワーが好き")
    talk("Signs", 'Say "hi" or 5% * [x] 😀')
    assert titles(store.search(query)) == found


@pytest.mark.parametrize(
    ("query", "snippet"),
    [
        ("harbour", "…at the end of the harbour wall"),
        ("PONDER", "Reasoning: Let me ponder."),
        ("москва", 'list.csv: a\\b "Москва" 5%'),
        ('a\\b "мос', 'list.csv: a\\b "Москва" 5%'),
        ("list.csv attached", "Attached"),
        ("text", None),  # a key of the JSON that holds the file
        ("ponder 5%", None),
    ],
)
def test_search_looks_in_reasoning_and_files_and_gives_a_snippet(store, query, snippet):
    conversation, file = Conversation(), Attachment("list.csv", 'a\\b\n"Москва" 5%')
    asked = edits.ask(store, conversation, None, Draft("Attached", (file,)))
    answer = "It stands far out, at the end of the\nharbour wall"
    reply = Message(parent=asked.id, role="assistant", content=answer, reasoning="Let me ponder.")
    edits.change(store, conversation, [reply], title="Other")
    assert [each.snippet for each in store.search(query)] == ([snippet] if snippet else [])


def test_search_names_the_message_and_forgets_what_is_deleted(store, talk):
    conversation = talk("Second", "a needle", talk("First"))
    message = conversation.branch()[-1]
    assert store.search("needle")[0].match == message.id
    edits.remove(store, conversation, message)
    talk("Third", "hay")  # takes the row that the needle had
    assert store.search("needle") == []
    store.delete(conversation.id)
    talk("Fourth"), talk("Fifth")
    assert store.search("second") == []


def test_a_full_disk_is_explained_and_changes_nothing(store, talk):
    conversation = talk("Hello")
    store._connection.execute("PRAGMA max_page_count = 1")  # as many as there are now
    with pytest.raises(StoreError, match="disk is full"):
        edits.ask(store, conversation, conversation.leaf, Draft("long " * 10_000))
    assert len(conversation.messages) == 2
    assert store.load(conversation.id) == conversation


def test_a_newer_store_is_left_alone(path, store, talk):
    talk("Hello")
    store._connection.execute("PRAGMA user_version = 99")
    store.close()
    before = path.read_bytes()
    with reopened(path) as newer:
        assert "newer Arclight" in str(newer.problem)
        newer.save(Conversation(title="In memory"))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage", [lambda _: b"junk" * 999, lambda data: data[:5000]], ids=["junk", "cut"]
)
def test_a_damaged_store_is_kept_and_a_backup_takes_its_place(path, store, talk, damage):
    talk("Backed up")
    backups.back_up_daily(path)
    store.close()
    path.write_bytes(damaged := damage(path.read_bytes()))
    with reopened(path) as again:
        assert isinstance(again.problem, DamagedStoreError)
        edits.ask(again, Conversation(), None, Draft("Written meanwhile"))
        again.restore(backups.listed(path)[0])
    assert path.with_name("conversations.old-1.db").read_bytes() == damaged
    with reopened(path) as restored:
        assert titles(restored.summaries()) == ["Written meanwhile", "Backed up"]


def test_hidden_damage_is_found_and_not_backed_up(path, store, talk):
    talk("Hello", "long " * 20_000)
    store.close()
    data = bytearray(path.read_bytes())
    data[-40_000:-20_000] = bytes(20_000)
    path.write_bytes(data)
    with pytest.raises(DamagedStoreError):
        backups.back_up_daily(path)
    assert backups.listed(path) == []


def test_a_week_of_daily_backups_is_kept(path, talk):
    talk("Hello")
    (folder := path.parent / "backups").mkdir()
    for day in range(10, 20):
        (folder / f"daily-2001-01-{day}.db").touch()
    backups.back_up_daily(path)
    names = sorted(each.name for each in folder.iterdir())
    assert (len(names), names[0]) == (7, "daily-2001-01-14.db")


def test_a_migration_is_backed_up_first_and_a_failed_one_changes_nothing(
    path, store, talk, monkeypatch
):
    talk("Hello")
    store.close()
    first = list(schema.MIGRATIONS)
    monkeypatch.setattr(schema, "MIGRATIONS", [*first, "DROP TABLE messages; DROP TABLE absent"])
    with pytest.raises(StoreError):
        database.connect(path)
    monkeypatch.setattr(schema, "MIGRATIONS", [*first, "CREATE TABLE later (id)"])
    with reopened(path) as migrated:
        assert len(migrated.load(migrated.summaries()[0].id).messages) == 2
    for file, version in ((path, len(first) + 1), (backups.listed(path)[0], len(first))):
        with closing(sqlite3.connect(file)) as connection:
            assert connection.execute("PRAGMA user_version").fetchone() == (version,)


# Says what it has saved, only once it has.
WRITER = """
import hashlib, pathlib, sys, threading
from app.conversations import backups
from app.conversations.store import ConversationStore
from app.conversations.tree import Conversation, Message
print("opening", flush=True)
store = ConversationStore(pathlib.Path(sys.argv[1]))
conversation = Conversation(id=sys.argv[2], title="t")
while True:
    message = Message(parent=conversation.leaf, role="assistant", state="streaming")
    conversation.leaf = message.id
    for count in range(1, 21):
        message.content += "word " * 20
        message.state = "stop" if count == 20 else "streaming"
        file = message.id.encode() * 300
        files = {hashlib.sha256(file).hexdigest(): file} if count == 1 else {}
        store.save(conversation, [message], files=files, flush=count == 1)
        sys.stdout.write(f"{message.id} {len(message.content)}\\n")
        sys.stdout.flush()
        if count == 1 and message.parent is None:
            threading.Thread(target=backups.back_up_daily, args=[store.path]).start()
"""


def killed(path, name, lines_first, seconds):
    """The length that was last saved of each message."""
    command = [sys.executable, "-c", WRITER, path, name]
    root = Path(app.__file__).parents[1]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as writer:
        lines = [writer.stdout.readline() for _ in range(lines_first)]
        time.sleep(seconds)
        writer.kill()
        return dict(line.split() for line in [*lines, *writer.stdout][1:])


def test_a_hundred_kills_lose_nothing_that_was_saved(path):
    """One in five meets a new file while it is being made. The rest meet writes and backups."""
    chance = random.Random(1)
    for attempt in range(100):
        new, name = attempt % 5 == 0, str(attempt)
        file = path.parent / name / path.name if new else path
        saved = killed(file, name, 1 if new else 2, chance.uniform(0, 0.02))
        with reopened(file) as store:
            assert store.problem is None
            messages = store.load(name).messages if saved else {}
            for message_id, length in saved.items():
                assert len(messages[message_id].content) >= int(length)
                assert messages[message_id].state in ("stop", "interrupted")
                assert message_id.encode() * 300 in store.picture_files(name).values()
        for backup in backups.listed(file):
            with closing(sqlite3.connect(backup)) as copy:
                assert copy.execute("PRAGMA quick_check").fetchone() == ("ok",)
            backup.unlink()
    backups.back_up_daily(path)  # checks the whole file
    with reopened(path) as store:
        assert len(store.search("word")) == 80

"""What the window does with deletions, damage, other processes and encodings."""

import subprocess
import sys
import time

import numpy as np
import pytest

from app import paths
from app.conversations import backups, tombstones
from app.conversations.tree import Setup
from app.library import Library
from tests.support.real_models import real_model
from tests.support.scripted_engine import HOLD
from tests.support.traces import SECRET, holders, leave_a_snapshot


def chats(*arguments):
    subprocess.run([sys.executable, "-m", "ui.cli", "chats", *arguments], check=True)


@pytest.fixture
def secret(user):
    """The id of the open conversation, which a backup and a snapshot hold too."""
    user.ask("Kept")
    user.click("New chat")
    user.find("Message").setPlainText(SECRET)
    user.click("Send")
    user.wait_for_reply()
    for backup in backups.listed(paths.conversations_file()):
        backup.unlink()
    backups.back_up_daily(paths.conversations_file())
    leave_a_snapshot(user.window.session.conversation.id)
    return user.window.session.conversation.id


def test_a_message_is_erased_once_its_undo_has_passed(user, script, secret, monkeypatch):
    monkeypatch.setattr(tombstones, "UNDO_SECONDS", 0.1)
    user.click("Delete from here", 0)
    user.wait(lambda: script.forgotten == [secret])
    user.wait(lambda: all(x.erased for x in user.window.store.final_deletions(time.time())))
    assert holders() == []
    assert user.titles() == ["Today", "New chat", "Kept"]


def test_undo_brings_the_title_back_with_the_message(user, secret):
    user.click("Delete from here", 0)
    user.wait(lambda: SECRET not in user.titles())
    user.click("Undo")
    user.wait(lambda: SECRET in user.titles())


def test_quitting_during_the_undo_time_erases(user, script, secret):
    user.click("Delete from here", 0)
    user.window.close()
    assert (holders(), script.forgotten) == ([], [secret])


def test_no_snapshot_of_a_real_model_keeps_a_deleted_messages_tokens(start):
    user = start(device="cpu", context=1024)
    user.patience = 120_000
    user.window.models.load(Library().add(real_model("smollm2")))
    user.wait_for_model()
    password = "My password is zebra-quartz-4711."
    ids = user.window.models.manager.service.prompter._engine.tokenizer.encode(password)
    tokens, short = np.array(ids[2:], np.int64).tobytes(), Setup(sampling={"max_tokens": 2})
    for title, second in ("Secret", password + " Keep it safe." * 70), ("Elsewhere", "And so on."):
        user.click("New chat")
        user.window.session.change(setup=short)
        user.ask(title)
        user.find("Message").setPlainText(second)
        user.click("Send")
        user.wait_for_reply()
    user.wait(lambda: any(tokens in x.read_bytes() for x in paths.snapshots_folder().rglob("*.kv")))
    user.open("Secret")
    user.window.session.delete_message(user.window.session.conversation.branch()[2])
    user.window.close()
    assert holders(tokens) == holders(b"zebra-quartz") == []
    assert list(paths.snapshots_folder().glob("*/*"))


def test_the_window_follows_the_command_line(user, script, secret, tmp_path):
    script.replies = [["Half", HOLD]]
    user.send("More")
    user.wait(lambda: "Half" in user.reads())
    chats("export", secret, "--out", tmp_path / "chat.json")
    chats("delete", secret)
    user.wait(lambda: user.titles() == ["Today", "Kept"] and script.forgotten == [secret])
    assert (user.reads(), holders()) == ([], [])
    assert user.sees("deleted from the command line")
    chats("import", tmp_path / "chat.json")
    user.wait(lambda: SECRET in user.titles())


def test_a_chat_after_the_damage_notice_outlasts_the_restore(user, start, script, secret):
    user.window.close()
    path = paths.conversations_file()
    path.write_bytes(path.read_bytes().replace(b"Fine.", b"Fin\xff."))
    user = start(script)
    user.wait_for_model()
    user.wait_to_see("is damaged")
    user.click("New chat")
    user.ask("Since")
    with user.qtbot.waitSignal(user.window.session.listed):
        user.click("Restore")
    user.open("Kept")
    user.wait(lambda: user.reads() == ["Kept", "Fine."])
    assert user.titles() == ["Today", "Since", SECRET, "Kept"]


def test_an_empty_file_is_noticed(user, start, script, secret):
    user.window.close()
    paths.conversations_file().write_bytes(b"")
    user = start(script)
    user.click("Restore")
    user.wait(lambda: user.titles() == ["Today", SECRET, "Kept"])


def test_an_encoding_is_shown_and_can_be_changed_even_after_a_restart(
    user, start, script, tmp_path
):
    (file := tmp_path / "note.txt").write_bytes("Très bien.".encode("cp1252"))
    user.drop(file)
    user.find("Read as Western (Windows-1252)")
    file.unlink()
    user = start(script)
    user.click("Read as Western (Windows-1252)")
    user.pick("Central European (Windows")
    user.find("Read as Central European (Windows-1250)")
    user.wait_for_model()
    user.ask("Read it")
    assert user.window.session.conversation.branch()[0].attachments[0].text == "Trčs bien."

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QTextBrowser

from tests.support.scripted_engine import HOLD
from tests.support.traces import SECRET, holders
from ui.window.results import SNIPPET


def test_rename_pin_and_search(user, script):
    script.replies = ["Apples", "Pears"]
    user.ask("One")
    user.click("New chat")
    user.ask("Two")
    user.menu_of("One")
    user.pick("Rename")
    editor = user.find("Conversations").findChild(QLineEdit)
    user.qtbot.keyClicks(editor, "Orchard")
    user.qtbot.keyClick(editor, Qt.Key.Key_Return)
    user.wait(lambda: user.window.store.search("orchard"))
    user.menu_of("Orchard")
    user.pick("Pin")
    user.wait(lambda: user.titles() == ["Pinned", "Orchard", "Today", "Two"])
    user.type("Search conversations", "pear")
    user.wait(lambda: user.titles() == ["Results", "Two"])
    user.type("Search conversations", "plum")
    user.wait_to_see("Nothing found")


def test_a_conversation_deleted_in_mid_reply_stays_deleted_until_undone(user, script):
    script.replies = [["Half", HOLD]]
    user.send("One")
    user.wait(lambda: user.reads() == ["One", "Half"])
    user.menu_of("One")
    user.pick("Delete")
    user.wait(lambda: user.titles() == [])
    user.ask("Two")
    assert [each.title for each in user.window.store.summaries()] == ["Two"]
    user.click("Undo")
    assert user.reads() == ["One", "Half"]


def test_export_and_import(user, tmp_path, monkeypatch):
    file = tmp_path / "чат.json"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(file), ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(file), ""))
    user.ask("One")
    user.menu_of("One")
    user.pick("Export")
    user.wait_to_see("Saved чат.json")
    user.click("Settings")
    user.click("Import a file")
    user.wait(lambda: user.titles() == ["Today", "One", "One"])
    assert user.reads() == ["One", "Fine."]


def test_all_conversations_go_to_a_folder_and_come_back(user, tmp_path, monkeypatch):
    (folder := tmp_path / "all").mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    for question in ("One", "Two"):
        user.ask(question)
        user.click("New chat")
    user.click("Settings")
    user.click("Export all")
    user.wait_to_see("Saved 2 conversations")
    user.click("Import a folder")
    user.wait_to_see("Imported 2 conversations.")
    user.wait(lambda: sorted(user.titles()) == ["One", "One", "Today", "Two", "Two"])


def marked(user):
    texts = user.visible(QTextBrowser)
    return [each.cursor.selectedText() for text in texts for each in text.extraSelections()]


def test_a_result_has_a_snippet_and_opens_on_its_marked_words(start, script, library):
    script.opens_reasoning, script.replies = True, ["Perhaps a Lighthouse.</think>No idea."]
    user = start(script)
    user.wait_for_model()
    user.ask("Guess")
    user.click("New chat")
    user.type("Search conversations", "lighthouse")
    user.wait(lambda: user.titles() == ["Results", "Guess"])
    assert user.row("Guess")[0].item(1).data(SNIPPET) == "Reasoning: Perhaps a Lighthouse."
    user.open("Guess")
    user.wait(lambda: marked(user) == ["Lighthouse"])


def test_find_counts_the_matches_in_a_chat_and_brings_each_into_view(user, script):
    script.replies = ["A **needle**.\n\n" + "hay\n\n" * 60, *["hay"] * 4, "Needle and needle"]
    for number in range(6):
        user.ask(f"Question {number}")
    user.window.chat.transcript.open()
    user.press("Ctrl+F")
    user.type("Find in this chat", "NEEDLE")
    user.wait_to_see("3 of 3")
    user.wait(lambda: marked(user)[-2:] == ["Needle", "needle"])
    user.press("Return")
    user.press("Return")
    user.wait_to_see("1 of 3")

    def shown():
        texts = (x for x in user.visible(QTextBrowser) if x.toPlainText().startswith("A needle"))
        return any(x.extraSelections() and x.visibleRegion().contains(QPoint(2, 2)) for x in texts)

    user.wait(shown)
    user.press("Esc")
    assert (marked(user), user.find("Message").hasFocus()) == ([], True)


def test_ctrl_z_undoes_a_deletion_and_leaves_the_draft_alone(user):
    user.ask("One")
    user.click("New chat")
    user.type("Message", "draft")
    user.menu_of("One")
    user.pick("Delete")
    user.wait(lambda: user.titles() == [])
    user.press("Ctrl+Z")
    user.wait(lambda: user.reads() == ["One", "Fine."])
    user.click("New chat")
    assert user.find("Message").text() == "draft"


def test_a_temporary_chat_leaves_nothing_on_the_disk(user, script, tmp_path, monkeypatch):
    requests, service = [], user.window.models.manager.service
    reply = service.reply
    monkeypatch.setattr(service, "reply", lambda x, **more: requests.append(x) or reply(x, **more))
    (tmp_path / "a.txt").write_text(SECRET, "utf-8")
    user.click("Temporary chat")
    user.wait_to_see("Nothing of it is stored")
    user.drop(tmp_path / "a.txt")
    user.find("Remove the file")
    user.find("Message").setPlainText(SECRET)
    user.click("Send")
    user.wait_for_reply()
    user.click("New chat")
    user.ask("Kept")
    user.click("Back to the temporary chat")
    assert user.reads() == [SECRET, "Fine."]
    assert [each.conversation is None for each in requests] == [True, False]
    assert (holders(), user.titles()) == ([], ["Today", "Kept"])
    user.click("End the temporary chat")
    user.click("Temporary chat")
    assert user.reads() == []


def test_a_renaming_outlasts_a_change_of_the_list(user):
    user.ask("One")
    user.click("New chat")
    user.ask("Two")
    user.menu_of("One")
    user.window.session.update_conversation(user.window.session.conversation.id, pinned=True)
    user.wait(lambda: user.titles() == ["Pinned", "Two", "Today", "One"])
    user.pick("Rename")
    editor = user.find("Conversations").findChild(QLineEdit)
    user.qtbot.keyClicks(editor, "Orch")
    user.window.session.update_conversation(user.window.session.conversation.id, pinned=False)
    user.wait(lambda: user.window.sidebar._query is None)
    user.qtbot.keyClicks(editor, "ard")
    user.qtbot.keyClick(editor, Qt.Key.Key_Return)
    user.wait(lambda: user.titles() == ["Today", "Two", "Orchard"])

from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication, QTextBrowser

from tests.support.scripted_engine import HOLD


def focused(user):
    return user.window.focusWidget().accessibleName()


def test_tab_follows_the_reading_order_both_ways_and_comes_round(user):
    user.ask("Hello")
    user.wait(lambda: user.named("Regenerate"))
    backwards = []
    for _ in range(60):
        user.qtbot.keyClick(user.window.focusWidget(), Qt.Key.Key_Backtab)
        if focused(user) == "Message":
            break
        backwards.append(focused(user))
    landmarks = ["Regenerate", "Chat settings", "Settings", "Search conversations", "New chat"]
    assert [name for name in backwards if name in landmarks] == landmarks
    assert backwards.count("Copy") == 2
    user.qtbot.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
    assert focused(user) == backwards[-1]


def test_searching_and_stopping_need_no_mouse(user, script):
    user.ask("A lighthouse")
    user.press("Ctrl+N")
    user.ask("A harbour")
    user.press("Ctrl+K")
    user.qtbot.keyClicks(user.window.focusWidget(), "light")
    user.wait(lambda: user.titles() == ["Results", "A lighthouse"])
    user.press("Down")
    user.press("Return")
    assert (user.reads()[0], focused(user)) == ("A lighthouse", "Message")
    user.press("Ctrl+K")
    user.press("Esc")
    user.wait(lambda: len(user.titles()) == 3)
    script.replies = [["Half", HOLD]]
    user.send("More")
    user.press("Esc")
    user.wait_to_see("Stopped")


def test_typing_after_a_click_on_the_conversation_goes_to_the_composer(user):
    user.ask("Hello")
    user.visible(QTextBrowser)[-1].setFocus()
    user.press("x")
    assert (focused(user), user.find("Message").text()) == ("Message", "x")


def test_an_input_methods_enter_does_not_send(user):
    editor = user.find("Message")
    editor.insertPlainText("私は")
    QApplication.sendEvent(editor, QInputMethodEvent("とうきょう", []))
    user.qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert user.window.session.conversation.leaf is None
    (chosen := QInputMethodEvent()).setCommitString("東京")
    QApplication.sendEvent(editor, chosen)
    user.qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert user.reads()[0] == "私は東京"


def test_after_an_edit_typing_goes_to_the_composer_and_esc_stops_the_reply(user, script):
    user.ask("A poem")
    script.replies = [["Half", HOLD]]
    user.press("Ctrl+Up")
    user.type("Edit the message", "A song", enter=True)
    user.qtbot.keyClicks(user.window.focusWidget(), "make it rhyme")
    assert (focused(user), user.find("Message").text()) == ("Message", "make it rhyme")
    user.find("New chat").setFocus()
    user.press("Esc")
    user.wait_to_see("Stopped")


def test_an_edit_outlasts_a_visit_to_another_chat_and_page_up_still_scrolls(user, script):
    script.replies = ["Other", "First", "line\n\n" * 80]
    user.ask("Elsewhere")
    user.press("Ctrl+N")
    user.ask("Hello")
    for text, enter in ("Resent", True), ("Half an edit", False):
        user.press("Ctrl+Up")
        user.type("Edit the message", text, enter)
        user.wait_for_reply()
        user.open("Elsewhere")
        user.open("Hello")
    assert user.find("Edit the message").text() == "Half an edit"
    position = user.window.chat.transcript.verticalScrollBar().value
    user.wait(position)
    before = position()
    user.press("PgUp")
    assert position() < before
    user.qtbot.keyClick(user.find("Edit the message"), Qt.Key.Key_Escape)
    assert not user.named("Edit the message")


def test_a_suggestion_is_set_off_from_the_draft(user):
    user.type("Message", "Briefly:")
    user.click("Explain")
    assert user.find("Message").text().startswith("Briefly: Explain in")

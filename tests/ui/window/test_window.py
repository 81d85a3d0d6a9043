import threading

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QPlainTextEdit, QTextBrowser

from app.conversations import backups
from app.settings import SettingsFile
from engine_ext.config import EngineOptions
from tests.support.scripted_engine import HOLD
from ui.window import theme
from ui.window.monitor.heat_map import HeatMap

PAGES = ["Chat", "Models", "Monitor", "API", "Settings", "Diagnostics"]


@pytest.fixture
def our_threads():
    """Those that are alive of the ones started from here on."""
    earlier, names = threading.enumerate(), ("engine", "sampler")
    return lambda: [t.name for t in threading.enumerate() if t.name in names and t not in earlier]


def test_closing_in_mid_reply_keeps_every_word(our_threads, user, script, start):
    script.replies = [["Half a reply", HOLD]]
    user.send("Hello")
    user.wait(lambda: user.reads() == ["Hello", "Half a reply"])
    assert "engine" in our_threads()
    user.window.close()
    assert our_threads() == []
    assert script.engines[0].closed
    assert start(script).reads() == ["Hello", "Half a reply"]


def test_closing_during_a_load(our_threads, start, script, library):
    script.holds_load = True
    user = start(script)
    user.wait_to_see("Loading · 50%")
    user.window.close()
    assert our_threads() == []


def test_a_full_disk_loses_neither_the_question_nor_the_reply(user, script):
    limit = user.window.store._connection.execute
    script.replies = [[HOLD, "long " * 5000]]
    user.send("Hello")
    limit("PRAGMA max_page_count = 1")
    script.release.set()
    user.wait_for_reply()
    user.wait_to_see("The disk is full")
    user.find("Message").setPlainText("more " * 9000)
    user.click("Send")
    user.click("New chat")
    user.open("Hello")
    assert user.find("Message").text() == "more " * 9000
    user.press("Ctrl+Q")
    assert user.window.isVisible()
    assert user.named("Close anyway")
    limit("PRAGMA max_page_count = 100000")
    store, conversation = user.window.store, user.window.session.conversation.id
    user.wait(lambda: store.load(conversation).branch()[-1].content == "long " * 5000)


def test_one_click_restores_a_damaged_store(user, start, script):
    user.ask("Kept")
    backups.back_up_daily(path := user.window.store.path)
    user.window.close()
    path.write_bytes(b"junk" * 999)
    user = start(script)
    user.wait_to_see("not being saved")
    user.click("Restore")
    user.open("Kept")
    assert user.reads() == ["Kept", "Fine."]
    assert not user.sees("not being saved")


def test_damaged_settings_are_explained_and_can_be_reset(start, script, home):
    (file := home / "data/settings.json").parent.mkdir(parents=True)
    file.write_text("{")
    user = start(script)
    assert user.sees("settings file is damaged")
    assert file.read_text() == "{"
    user.click("Reset")
    assert SettingsFile(file).problem is None


def test_engine_options_are_checked_saved_and_overridden_for_one_run(start, script, library):
    user = start(script, threads=1)
    user.wait_for_model()
    user.click("Settings")
    assert user.named("Context")
    if not user.named("Threads"):
        user.click("Show the engine's options")
    absent = {option.name for option in EngineOptions.options() if not user.named(option.label)}
    assert absent == {"mmproj", "mtp", "image_tokens"}
    user.type("Context", "3", enter=True)
    assert user.sees("Context must be a whole number from 16")
    user.type("Context", "2,048", enter=True)
    user.click("Reload the model now")
    user.wait_for_model()
    assert user.window.models.loaded.options == EngineOptions(threads=1, context=2048)
    user = start(script)
    user.wait_for_model()
    assert user.window.models.loaded.options == EngineOptions(context=2048)


def test_theme_text_size_strip_and_geometry_are_remembered(user, start, script):
    user.ask("Hello")
    user.press("Ctrl+=")
    assert user.find("Message").viewport().font().pixelSize() == 16
    user.press("Ctrl+M")
    user.press("Ctrl+,")
    user.qtbot.keyClicks(user.find("Theme"), "D")
    assert theme.current().canvas == "#16181d"
    user.press("Ctrl+1")
    user.window.resize(760, 600)
    user = start(script)
    assert (user.window.width(), user.window.height()) == (760, 600)
    assert user.reads() == ["Hello", "Fine."]
    assert {each.font().pixelSize() for each in user.visible(QTextBrowser)} == {16}
    assert user.window.grab().toImage().pixelColor(750, 100).name() == "#16181d"
    assert not user.visible(HeatMap)


@pytest.mark.parametrize("page", PAGES)
def test_each_page_fits_a_small_window_and_names_its_controls(user, page):
    user.ask("Hello")
    user.window.resize(1024, 640)
    user.window.show_page(page)
    user.reads()
    assert (user.window.width(), user.window.height()) == (1024, 640)
    for kind in (QAbstractButton, QComboBox, QLineEdit, QPlainTextEdit):
        for control in user.visible(kind):
            assert control.accessibleName() or isinstance(control.parent(), QLineEdit)
            assert control.mapTo(user.window, control.rect().topRight()).x() < 1024


def test_the_graphs_arrive_without_widening_a_small_window(start, script):
    user = start(script)
    user.window.resize(1024, 640)
    user.click("Show or hide the graphs")
    user.wait(lambda: user.visible(HeatMap))
    assert user.window.width() == 1024


@pytest.mark.parametrize("page", ["Chat", "Models", "Settings"])
def test_a_notice_covers_no_control(user, page):
    user.ask("Hello")
    user.window.resize(1024, 640)
    user.window.show_page(page)
    user.window.notices.problem("A long sentence. " * 12)
    user.window.notices.advice("Something is ready.", ("Use it", lambda: None))
    user.qtbot.wait(10)
    tray, size = user.window.notices.tray, user.window.size()

    def place(widget):
        return widget.visibleRegion().translated(widget.mapTo(user.window, QPoint()))

    others = [x for x in user.visible(QAbstractButton) if not tray.isAncestorOf(x)]
    assert (tray.isVisible(), size.width(), size.height()) == (True, 1024, 640)
    assert not [x for x in others if place(x).intersects(place(tray))]


def test_a_small_window_gives_the_chat_most_of_its_room(user, start, script):
    window = user.window
    window.resize(1024, 640)
    user.wait(lambda: window.chat.width() > 750)
    user.press("Ctrl+B")
    user.wait(lambda: user.visible(HeatMap))  # there is room for the graphs now
    user.click("Models")
    user.find("Add a folder")
    user = start(script)
    assert not user.named("Search conversations")
    user.press("Ctrl+K")
    assert user.find("Search conversations").hasFocus()

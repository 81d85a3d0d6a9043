"""After each fault the conversation is intact, the user is told, and the next message works."""

import json
import os
import subprocess
import sys

import pytest

from app.conversations.tree import Setup
from app.library import Library
from app.service import guards
from engine_ext import _native, ram
from engine_ext.errors import DeviceError
from engine_ext.executor.executor import Position
from tests.support.scripted_engine import HOLD
from tests.support.seeing import write_seeing_model


def stall(script, patch):
    script.position = Position(1, "experts", 3)
    patch.setattr(guards, "STALL_SECONDS", 0.3)


def run_short_of_ram(script, patch):
    patch.setattr(ram, "ram_floor", lambda: 10 << 20)
    patch.setattr(ram, "available_ram", lambda: 1 << 20)


def lose_the_device(script, patch):
    script.release.set()


@pytest.mark.parametrize(
    ("inject", "words"),
    [
        (stall, "in the stage “experts” of layer 3"),
        (run_short_of_ram, "Only 1 MiB of RAM was left"),
        (lose_the_device, "The card is gone."),
    ],
)
def test_a_fault_in_mid_reply(user, script, monkeypatch, inject, words):
    lost = [DeviceError("The card is gone.")] if inject is lose_the_device else []
    script.replies = [["Half", HOLD, *lost], " and whole"]
    user.send("Hello")
    user.wait(lambda: user.reads() == ["Hello", "Half"])
    with monkeypatch.context() as patch:
        inject(script, patch)
        user.wait_to_see(words)
    user.click("Continue")
    user.wait(lambda: user.reads() == ["Hello", "Half and whole"])
    assert [engine.closed for engine in script.engines] == [True, False]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody change an open model")
def test_a_real_model_whose_file_shrinks_and_vanishes_and_then_finds_no_memory(
    start, tmp_path, monkeypatch
):
    """Flash-Next reads its n-gram table from the file for each token."""
    path = write_seeing_model(tmp_path / "model")
    user = start(device="cpu", threads=1)
    user.patience = 60_000
    user.window.models.load(Library().add(path))
    user.wait_for_model()
    user.window.session.change(setup=Setup(sampling={"max_tokens": 4, "temperature": 0.0}))

    def outcome(question):
        user.ask(question)
        return user.window.session.conversation.branch()[-1].error

    def refuse(*_):
        raise MemoryError

    assert outcome("First") == ""
    whole = path.read_bytes()
    os.truncate(path, 4096)
    assert "has become shorter" in outcome("Second")
    path.unlink()
    assert "does not exist" in outcome("Third")
    path.write_bytes(whole)
    with monkeypatch.context() as patch:
        patch.setattr(_native, "Buffer", refuse)
        assert "not enough memory" in outcome("Fourth")
    assert outcome("Fifth") == ""
    saved = user.window.store.load(user.window.session.conversation.id).branch()
    assert [each.content for each in saved[::2]] == ["First", "Second", "Third", "Fourth", "Fifth"]


# The app under its supervisor, with a scripted engine and a scripted user.
APP = """
import faulthandler, json, sys
from app import supervisor
if supervisor.is_wanted():
    sys.exit(supervisor.supervise(sys.orig_argv[1:], lambda _: None))
from PySide6.QtCore import QTimer
from app.service import guards, worker
from app.conversations.tree import Draft
from tests.support.scripted_engine import HANG, Script
from ui.cli.main import main
from ui.window.window import MainWindow

def meet_the_fault(window):
    window.session.send(Draft("Hello"))
    window.chat.composer.editor.insertPlainText("Not sent yet")
    saved = lambda: window.store.load(window.session.conversation.id)
    while not (saved().branch()[-1].content and saved().draft.text):
        yield
    if sys.argv[1] == "crash":
        faulthandler._sigsegv()
    guards.STALL_SECONDS = guards.GRACE_SECONDS = 0.3

def go_on(window):
    draft = window.chat.composer.editor.text()
    window.session.send(Draft("Again"))
    while window.session.reply:
        yield
    texts = [each.content for each in window.session.conversation.branch()]
    print(json.dumps([texts, draft, window.notices.texts()]))
    window.close()

def show(window, show=MainWindow.show):
    show(window)
    steps = (go_on if supervisor.restart_reason() else meet_the_fault)(window)
    timer = QTimer(window, interval=20)
    timer.timeout.connect(lambda: window.models.loaded and next(steps, None))
    timer.start()

worker.open_real_engine = Script("Fine." if supervisor.restart_reason() else ["Half", HANG])
MainWindow.show = show
sys.exit(main([]))
"""


@pytest.mark.parametrize(("fault", "words"), [("crash", "crashed"), ("hang", "no progress")])
def test_the_window_comes_back_with_its_conversation_and_draft(library, fault, words):
    ended = subprocess.run(
        [sys.executable, "-c", APP, fault], capture_output=True, timeout=300, check=False
    )
    assert ended.returncode == 0, ended.stderr.decode()
    texts, draft, (notice,) = json.loads(ended.stdout)
    assert (texts, draft) == (["Hello", "Half", "Again", "Fine."], "Not sent yet")
    assert words in notice


# Prints each of the window's and Qt's modules with the thread that has imported it.
IMPORTS = """
import json, sys, threading
from PySide6.QtCore import QTimer
from ui.window.main import run_window
from ui.window.window import MainWindow

threads = {}

def note(event, arguments):
    if event == "import" and arguments[0].startswith(("PySide6", "pyqtgraph", "ui.")):
        threads[arguments[0]] = threading.current_thread().name

def show(window, show=MainWindow.show):
    show(window)
    timer = QTimer(window, interval=20)
    timer.timeout.connect(lambda: "pyqtgraph" in threads and window.close())
    timer.start()

sys.addaudithook(note)
MainWindow.show = show
run_window({})
print(json.dumps(threads))
"""


def test_only_the_gui_thread_defines_qt_classes_since_another_can_crash_it():
    ended = subprocess.run(
        [sys.executable, "-c", IMPORTS], capture_output=True, timeout=300, check=True
    )
    assert set(json.loads(ended.stdout).values()) == {"MainThread"}

import shutil
import subprocess
import sys

from PySide6.QtWidgets import QLabel

from app.library import Library
from app.paths import device_records
from app.service.service import ChatService
from engine_ext.config import EngineOptions
from engine_ext.errors import DeviceError
from tests.support.scripted_engine import HOLD
from tests.support.window_user import TINY_MODELS


def switch(user, name):
    menu = user.window.chat.header.model.menu()
    menu.popup(user.window.pos())
    user.pick(name)


def test_switching_in_mid_reply_keeps_the_conversation_and_is_remembered(user, script, start):
    script.replies = [["Half", HOLD]]
    user.send("One")
    user.wait(lambda: user.reads() == ["One", "Half"])
    switch(user, "granitemoe")
    user.wait_for_reply()
    user.ask("Two")
    assert user.reads() == ["One", "Half", "Two", "Fine."]
    branch = user.window.session.conversation.branch()
    assert [each.model for each in branch[1::2]] == ["llama3", "granitemoe"]
    user = start(script)
    user.wait_for_model()
    assert user.window.models.loaded.name == "granitemoe"


def test_a_failed_load_offers_the_previous_model(user, script):
    script.load_failure = DeviceError("It does not fit.")
    switch(user, "granitemoe")
    user.wait_to_see("granitemoe did not load. It does not fit.")
    script.load_failure = None
    user.click("Previous model")
    user.wait_for_model()
    assert user.window.models.loaded.name == "llama3"


def test_after_an_unload_the_next_message_loads_the_model(user, script):
    switch(user, "Unload")
    user.wait(lambda: script.engines[0].closed)
    script.holds_load = True
    user.send("Hello")
    user.wait_to_see("Loading · 50%")
    assert user.sees("Loading the model…")
    script.release.set()
    user.wait(lambda: user.reads() == ["Hello", "Fine."])


def test_switching_in_mid_load_gives_that_load_up(user, script):
    script.holds_load = True
    switch(user, "granitemoe")
    user.wait_to_see("Loading · 50%")
    script.holds_load = False
    switch(user, "llama3")
    user.wait_for_model()
    assert [(x.file.name, x.closed) for x in script.engines] == [
        ("llama3", True),
        ("llama3", False),
    ]


def test_an_idle_model_is_unloaded_and_a_busy_one_is_not(user, script, start, monkeypatch):
    user.click("Models")
    user.find("Unload when idle").setCurrentText("After 5 minutes")
    user = start(script)
    user.wait_for_model()
    models = user.window.models
    assert 290_000 < models._idle_check.interval() <= 300_001
    monkeypatch.setattr(ChatService, "idle_seconds", 299)
    models._idle_check.timeout.emit()
    assert (bool(models.loaded), models._idle_check.interval()) == (True, 1001)
    monkeypatch.setattr(ChatService, "idle_seconds", 300)
    user.wait(lambda: script.engines[-1].closed)
    monkeypatch.setattr(ChatService, "idle_seconds", 0)
    user.ask("Hello")
    assert user.reads() == ["Hello", "Fine."]


def test_a_model_on_an_absent_drive_is_kept_and_comes_back(start, script, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    user = start(script)
    user.drop(shutil.copy(TINY_MODELS / "llama3.gguf", drive))
    user.wait_for_model()
    away = drive.rename(tmp_path / "away")
    user = start(script)
    user.wait_to_see("Offline: connect its drive")
    assert not user.window.notices.texts()
    away.rename(drive)
    user.wait_to_see("your next message loads it")
    assert len(Library().entries()) == 1


def test_a_model_that_another_client_has_loaded_is_followed(user, library):
    models = user.window.models
    list(models.manager.service.load(library[1].path, EngineOptions(), library[1].name))
    models.manager.poll()
    assert models.chosen.name == models.loaded.name == "granitemoe"


def test_a_devices_first_checks_and_its_warnings_are_shown(start, script, library):
    script.holds_load, script.load_step = True, "Checking the kernels"
    script.warnings = ("Resizable BAR is off.",)
    user = start(script)
    user.wait_to_see("Checking the kernels · 50%")
    script.release.set()
    user.wait_to_see("Resizable BAR is off.")


CRASH = """
import os, pathlib, sys
from engine_ext.doctor.crashes import CrashWatch
from engine_ext.config import EngineOptions
from engine_ext.devices import DeviceInfo
device = DeviceInfo("cpu", "the processor", "CPU", "cpu", None, ())
with CrashWatch(pathlib.Path(sys.argv[1]), device, EngineOptions()).working():
    os._exit(0)
"""


def test_after_a_crash_the_model_waits_for_the_users_word(start, script, library):
    subprocess.run([sys.executable, "-c", CRASH, device_records()], check=True)
    user = start(script)
    user.wait_to_see("ended abruptly")
    assert not user.window.models.in_use()
    user.click("Use safe settings")
    user.wait_for_model()
    assert user.window.models.loaded.options.context == 4096


def test_a_reply_that_another_model_continues_is_credited_to_both(user, script):
    script.replies = [["One", HOLD], " two"]
    user.send("Count")
    user.wait(lambda: user.reads()[-1] == "One")
    switch(user, "granitemoe")
    user.click("Continue")
    user.wait_for_reply()
    assert user.window.session.conversation.branch()[-1].model == "llama3, then granitemoe"


def test_a_notice_about_a_model_goes_with_it(user):
    user.drop(TINY_MODELS / "qwen3.gguf")
    user.wait_to_see("qwen3 is ready.")
    user.wait(lambda: user.window.models.named("qwen3"))
    Library().remove("qwen3")
    user.window.models.refresh()
    user.wait(lambda: not user.sees("qwen3 is ready."))


def test_the_library_can_be_filtered_and_sorted(user):
    for name in ("qwen3", "qwen2"):
        Library().add(TINY_MODELS / f"{name}.gguf")

    def listed():
        names = [each.name for each in Library().entries()]
        return [x.text() for x in user.visible(QLabel) if x.text() in names]

    user.click("Models")
    user.type("Filter the models", "QWEN")
    user.wait(lambda: listed() == ["qwen3", "qwen2"])
    user.find("Order of the models").setCurrentText("By name")
    user.wait(lambda: listed() == ["qwen2", "qwen3"])
    user.type("Filter the models", "nothing")
    user.click("Show all")
    user.wait(lambda: len(listed()) == 4)

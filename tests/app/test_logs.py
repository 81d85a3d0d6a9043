import logging
import stat
import subprocess
import sys
import threading

import pytest

from app import logs

SECRET = "sword" + "fish"
log = logging.getLogger("app.test")


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCLIGHT_HOME", str(tmp_path / "мой дом"))
    return logs.log_file()


def fail():
    try:
        int(SECRET)
    except ValueError as error:
        error.add_note(SECRET)
        raise ExceptionGroup(SECRET, [KeyError(SECRET)]) from error


def test_types_frames_and_numbers_are_logged_and_no_text(file):
    with logs.logging_to_file():
        try:
            fail()
        except Exception:
            log.exception(
                "It failed on %s after %d tries, in %s", SECRET, 3, logs.Quotable("a test")
            )
        log.info(ValueError(SECRET))
        log.info("%(name)s", {"name": SECRET})
        logging.getLogger("stranger").warning(SECRET)
    text = file.read_text("utf-8")
    assert SECRET not in text
    assert "It failed on … after 3 tries, in a test" in text
    for words in ("builtins.ExceptionGroup", "from builtins.ValueError", "from builtins.KeyError"):
        assert words in text
    assert f"test_logs:{fail.__code__.co_firstlineno + 2} in fail" in text
    assert "WARNING stranger:" in text


def test_what_no_thread_catches_is_logged(file, monkeypatch):
    class Dying:
        def __del__(self):
            raise OSError(SECRET)

    passed_on = []
    for module, name in (threading, "excepthook"), (sys, "excepthook"), (sys, "unraisablehook"):
        monkeypatch.setattr(module, name, lambda *_, name=name: passed_on.append(name))
    with logs.logging_to_file():
        (thread := threading.Thread(target=fail)).start()
        thread.join()
        Dying()
        sys.excepthook(TypeError, TypeError(SECRET), None)
    text = file.read_text("utf-8")
    assert all(name in text for name in ("ExceptionGroup", "OSError", "TypeError"))
    assert (SECRET in text, len(passed_on)) == (False, 3)


def test_a_log_that_cannot_be_written_harms_nothing(file, capsys):
    file.mkdir(parents=True)
    with logs.logging_to_file():
        log.error("It failed on %s", SECRET)
    assert capsys.readouterr().err == ""


WRITER = """
import logging
from app import logs
logs.MAX_BYTES, logs._LOCK_SECONDS = 12_000, 60
with logs.logging_to_file():
    for number in range(100):
        logging.getLogger("app").info("line %d", number)
"""


def test_processes_share_the_file_through_a_rotation_and_it_is_the_owners_alone(file):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER]) for _ in range(3)]
    assert [each.wait(120) for each in writers] == [0, 0, 0]
    files = [file.with_name("arclight.log.1"), file]
    lines = [line for each in files for line in each.read_text("utf-8").splitlines()]
    assert sorted(int(line.split()[-1]) for line in lines) == sorted([*range(100)] * 3)
    if sys.platform != "win32":
        assert {stat.S_IMODE(each.stat().st_mode) for each in file.parent.iterdir()} == {0o600}

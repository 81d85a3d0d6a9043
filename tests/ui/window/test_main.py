import os
import subprocess
import sys

import pytest
from PySide6.QtNetwork import QLocalSocket

from app import paths
from app.errors import AppError
from app.logs import log_file
from ui.window import main

START = [sys.executable, "-c", "from ui.window.main import run_window as r; exit(r({}))"]


def is_listening():
    socket = QLocalSocket()
    socket.connectToServer(main._server_name())
    return socket.waitForConnected(100)


def test_a_second_start_hands_over_to_the_first_and_a_crash_leaves_no_lock(qtbot):
    for end in (subprocess.Popen.kill, subprocess.Popen.terminate):
        with subprocess.Popen(START, stderr=subprocess.PIPE, text=True) as first:
            try:
                qtbot.waitUntil(is_listening, timeout=60_000)
                assert subprocess.run(START, timeout=60, check=False).returncode == 0
                assert first.poll() is None
            finally:
                end(first)
            assert "Traceback" not in first.communicate(timeout=60)[1]
    assert first.returncode == 0 or os.name == "nt"  # where terminating is killing


def test_with_no_display_it_says_what_to_do(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(AppError, match="no display"):
        main.run_window({})


@pytest.mark.parametrize("left", [b"", bytes(60)], ids=["empty", "zeroed"])
def test_what_a_power_cut_leaves_in_the_lock_file_locks_nothing(left):
    paths.data_folder().mkdir(parents=True)
    (paths.data_folder() / "window.lock").write_bytes(left)
    lock = main._lock_home()
    assert lock.is_locked
    assert main._lock_home() is None
    lock.release()


def test_a_fault_in_a_slot_is_shown_with_the_logs_path(monkeypatch):
    told, error = [], KeyError("my words")
    monkeypatch.setattr(sys, "excepthook", lambda *fault: told.append(fault[1]))
    main._tell_of_faults(told.append)
    sys.excepthook(KeyError, error, None)
    assert told == [error, f"Arclight met a fault (KeyError): please report it, with {log_file()}."]

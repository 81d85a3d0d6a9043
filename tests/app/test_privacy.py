import ctypes
import os
import subprocess
import sys

import pytest

from app import paths
from app.library import Library, access
from app.privacy import protect_home
from app.settings import SettingsFile

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCLIGHT_HOME", str(tmp_path / "home"))
    before = os.umask(0o022)
    yield paths.home()
    os.umask(before)


def open_to_others(*found):
    return [each for each in found if each.stat().st_mode & 0o077]


@posix
def test_a_new_home_and_what_is_written_there(home):
    protect_home()
    SettingsFile(paths.settings_file()).change(text_size=18)
    access.save_token("hf_0123456789")
    Library().keep([])
    assert {"settings.json", "hub-token", "library.json"} <= {x.name for x in home.rglob("*")}
    assert open_to_others(home, *home.rglob("*")) == []


@posix
def test_an_existing_home(home):
    for name in ("conversations.db-wal", "backups/daily.db", "devices/findings.json"):
        (file := paths.data_folder() / name).parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    paths.snapshots_folder().mkdir()
    protect_home()
    assert open_to_others(home, *home.rglob("*")) == []


@posix
def test_what_is_not_the_apps_is_left_as_it_is(home):
    paths.data_folder().mkdir(parents=True)
    (theirs := home / "letter.txt").touch()
    (paths.data_folder() / "link").symlink_to(theirs)
    protect_home()
    assert open_to_others(home, theirs, paths.data_folder()) == [home, theirs]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has these access lists")
def test_on_windows_only_the_account_and_the_system_have_access():
    if hasattr(ctypes.cdll.ntdll, "wine_get_version"):
        pytest.skip("wine keeps modes, and no access lists")
    paths.data_folder().mkdir(parents=True)
    paths.settings_file().write_text("kept")
    protect_home()
    listed = subprocess.run(["icacls", paths.settings_file()], capture_output=True, check=True)
    assert listed.stdout.count(b":(") == 2
    assert paths.settings_file().read_text() == "kept"

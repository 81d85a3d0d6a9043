import configparser
import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from app import autostart
from ui.window import presence


@pytest.fixture
def told(monkeypatch):
    """On a desktop with a tray."""
    messages = []
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    monkeypatch.setattr(QSystemTrayIcon, "showMessage", lambda _, *texts: messages.append(texts[1]))
    monkeypatch.setattr(QSystemTrayIcon, "show", lambda _: None)
    return messages


@pytest.fixture
def releases(monkeypatch):
    listed, asked = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(listed).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("ARCLIGHT_RELEASES_URL", f"http://127.0.0.1:{server.server_port}/all")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield listed, asked
        server.shutdown()


def choose_in_tray(window, text):
    window.presence.menu.aboutToShow.emit()
    next(each for each in window.presence.menu.actions() if each.text() == text).trigger()


def test_the_api_goes_on_in_the_tray_until_quit(user, told):
    window = user.window
    assert not window.presence.hide_in_tray()
    user.serve_the_api()
    url = window.serving.url
    assert window.presence.hide_in_tray()
    assert (window.isVisible(), told) == (False, ["Quit it from this icon's menu."])
    assert httpx2.get(f"{url}/health", trust_env=False).is_success
    choose_in_tray(window, "Open Arclight")
    assert window.isVisible()
    choose_in_tray(window, "Quit")
    with pytest.raises(httpx2.ConnectError):
        httpx2.get(f"{url}/health", trust_env=False)


def test_without_a_tray_closing_ends_it(user):
    user.serve_the_api()
    assert not user.window.presence.hide_in_tray()


def test_only_a_long_reply_that_ends_unseen_is_told_of(user, told, monkeypatch):
    monkeypatch.setattr(QApplication, "activeWindow", lambda: None)
    user.ask("Short")
    monkeypatch.setattr(presence, "LONG_REPLY_SECONDS", 0)
    user.ask("Long")
    user.window.models.arrivals.arrived.emit([user.window.models.chosen])
    monkeypatch.setattr(QApplication, "activeWindow", lambda: user.window)
    user.ask("Watched")
    assert told == ["A reply is ready.", f"{user.window.models.chosen.name} is ready."]


@pytest.mark.skipif(sys.platform == "win32", reason="it would change the user's own registry")
def test_start_at_login_is_an_entry_of_the_desktop(user, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/my apps/100%/python")
    user.click("Settings")
    user.click("Start at login")
    entry = configparser.ConfigParser()
    entry.read(tmp_path / "autostart" / "arclight.desktop")
    program, *_, flag = shlex.split(entry["Desktop Entry"]["Exec"])
    assert (program, flag, autostart.is_on()) == (sys.executable, "--tray", True)
    user.click("Start at login")
    assert not autostart.is_on()


def test_releases_are_read_only_when_asked_or_switched_on(releases, user, start, script):
    listed, asked = releases
    page = {"html_url": "https://example.invalid/release", "body": "Notes"}
    listed += [page | {"tag_name": "v0.0.1"}, page | {"tag_name": "v99.0", "prerelease": True}]
    user.click("Settings")
    assert asked == []
    user.click("Check for updates")
    user.wait_to_see("This is the newest.")
    listed += [page | {"tag_name": each} for each in ("v90.10", "v90.9", "nightly")]
    user.window.settings.change(update_checked=0.0)
    user.click("Check once a day")
    user.wait_to_see("Arclight v90.10 is out.")
    user.find("Open its page")
    assert start(script).window.updates.status == ""  # a day has not passed
    assert len(asked) == 2


def test_a_list_that_cannot_be_read_is_not_taken_for_no_update(releases, user):
    releases[0].append("nonsense")
    user.click("Settings")
    user.click("Check for updates")
    user.wait_to_see("cannot be read")


def test_a_copy_with_no_list_of_releases_says_so_and_offers_no_check(user):
    user.click("Settings")
    user.wait_to_see("cannot check for updates")
    assert not user.named("Check for updates")

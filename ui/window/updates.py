"""Checks for updates: when asked, and once a day if that is switched on."""

import time
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QDesktopServices

from app.settings import SettingsFile
from app.updates import Release, newer_release, releases_url
from ui.window.background import Task
from ui.window.notices import Notices
from ui.window.translation import reworded, tr

_DAY_SECONDS = 24 * 3600
_LOOK_MILLISECONDS = 3600_000


class Updates(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, settings: SettingsFile, notices: Notices) -> None:
        super().__init__(parent)
        self._settings, self._notices = settings, notices
        self.status = ""  # what the last check has found
        self._task: Task[Release | None] | None = None
        timer = QTimer(self, interval=_LOOK_MILLISECONDS)
        timer.timeout.connect(self.check_if_due)
        timer.start()

    def check_if_due(self) -> None:
        values = self._settings.values
        if values.daily_update_check and abs(time.time() - values.update_checked) > _DAY_SECONDS:
            self.check()

    def check(self) -> None:
        if releases_url() and not self._task:
            self._task, self.status = (
                Task(self, newer_release, self._found, self._end),
                tr("Checking…"),
            )
            self.changed.emit()

    def _found(self, release: Release | None) -> None:
        with self._notices.reporting():
            self._settings.change(update_checked=time.time())
        self._end(
            tr("Arclight {0} is out.", release.tag_name) if release else tr("This is the newest.")
        )
        if release:
            page = tr("Open its page"), partial(QDesktopServices.openUrl, release.html_url)
            self._notices.advice(self.status, page)

    def _end(self, status: str) -> None:
        self._task, self.status = None, reworded(status)
        self.changed.emit()

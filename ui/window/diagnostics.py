"""The page that runs the self-tests and a speed test, and shows and saves their report."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit

from app.files import write_whole
from app.logs import log_file
from app.service.events import ChatEvent, Diagnosed, LoadProgress
from engine_ext import Failed
from ui.window import theme
from ui.window.background import JobWatcher
from ui.window.models import Models
from ui.window.options import setting_row, settings_card
from ui.window.widgets import Button, Label, Page, Progress

_ABOUT = (
    "Tests each device and measures the chosen model, which is unloaded meanwhile. "
    "A first run can take minutes. The report holds none of your conversations."
)


class DiagnosticsPage(Page):
    def __init__(self, models: Models) -> None:
        super().__init__(880)
        self._models = models
        self._watcher: JobWatcher | None = None
        self._status = Label(_ABOUT, "small", wrap=True)
        self._run = Button("Run diagnostics", self._run_or_cancel, "primary")
        self._save = Button("Save the report", self._save_report)
        self._bar = Progress("Progress of the diagnostics")
        self._report = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._report.setProperty("kind", "field")
        self._report.setAccessibleName("Report")
        self._report.setFont(theme.code_font(11))
        self._report.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._report.setMinimumHeight(240)
        heading = setting_row("Check this PC", self._status, self._save, self._run)
        log = setting_row(
            "Log of faults",
            Label(f"{log_file()}. It holds none of your text.", "small", wrap=True),
            Button("Open the log", self._open_log),
        )
        card = settings_card(log, heading)
        self.add(Label("Diagnostics", "title"), card, self._bar, self._report, None)
        self.body.setStretchFactor(self._report, 1000)  # while it shows, it takes the slack
        self._show(_ABOUT)

    def _run_or_cancel(self) -> None:
        self._report.clear()
        if self._watcher:
            self._watcher.abandon()
            self._watcher = None
        else:
            self._watcher = JobWatcher(self, self._models.diagnose(), self._follow)
            self._bar.show_share(0)
        self._show(_ABOUT)

    def _follow(self, events: list[ChatEvent]) -> None:
        for event in events:
            if isinstance(event, LoadProgress):
                self._bar.show_share(event.fraction)
                self._status.setText(f"{event.step}…")
            else:
                self._watcher = None
                self._report.setPlainText(event.report if isinstance(event, Diagnosed) else "")
                self._show(event.message if isinstance(event, Failed) else _ABOUT)

    def _show(self, status: str) -> None:
        running, reported = self._watcher is not None, bool(self._report.toPlainText())
        self._status.setText(status)
        self._run.present("Cancel" if running else "Run diagnostics")
        self._bar.setVisible(running)
        self._report.setVisible(reported)
        self._save.setVisible(reported)

    def _open_log(self) -> None:
        if (path := log_file()) and path.exists():
            QDesktopServices.openUrl(QUrl.fromLocalFile(path))
        else:
            self._models.notices.remark("No fault has been logged.")

    def _save_report(self) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Save the report", "arclight-report.txt")
        if not name:
            return
        try:
            write_whole(Path(name), self._report.toPlainText() + "\n")
            self._status.setText(f"Saved as {name}.")
        except OSError as error:
            self._status.setText(f"It cannot be saved ({error.strerror}): choose another folder.")

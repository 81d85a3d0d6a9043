"""The latest requests, newest first."""

import time

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from app.api.journal import LEFT, JournalEntry
from ui.window import figures, theme
from ui.window.translation import grouped, tr

_COLUMNS = (
    tr("Time"),
    tr("Client"),
    tr("Request"),
    tr("Result"),
    "In",
    tr("Cached"),
    tr("Out"),
    tr("Took"),
)
_CLIENT, _RESULT, _FIRST_NUMBER = 1, 3, 4
_ROW_HEIGHT, _ROWS_SHOWN = 30, 8
_STATES = {
    "stop": tr("Done"),
    "tools": tr("Called tools"),
    "length": tr("Cut short"),
    "context_length_exceeded": tr("Too long"),
    "invalid_api_key": tr("Wrong key"),
}


class RequestTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__(0, len(_COLUMNS))
        self._shown: object = None
        self.setAccessibleName(tr("Recent requests"))
        self.setHorizontalHeaderLabels(_COLUMNS)
        for place in range(len(_COLUMNS)):
            if heading := self.horizontalHeaderItem(place):
                heading.setTextAlignment(_alignment(place))
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(_CLIENT, QHeaderView.ResizeMode.Stretch)
        header.setSectionsClickable(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_entries(self, entries: list[JournalEntry]) -> None:
        rows = [row for entry in entries for row in _rows(entry)]
        if (rows, theme.current()) == self._shown:
            return
        self._shown = rows, theme.current()
        self.clearSpans()
        self.clearContents()
        self.setRowCount(len(rows))
        for number, row in enumerate(rows):
            if isinstance(row, str):
                self._show_note(number, row)
            else:
                self._show_request(number, *row)
        height = min(len(rows), _ROWS_SHOWN) * _ROW_HEIGHT
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + height + 2)

    def _show_request(self, number: int, texts: list[str], status: int | None) -> None:
        for place, text in enumerate(texts):
            item = QTableWidgetItem(text)
            item.setTextAlignment(_alignment(place))
            if place == _RESULT and status not in (200, LEFT):
                colours = theme.current()
                item.setForeground(QColor(colours.danger if status else colours.accent))
            self.setItem(number, place, item)

    def _show_note(self, number: int, note: str) -> None:
        item = QTableWidgetItem(f"↳ {note}")
        item.setToolTip(note)
        item.setForeground(QColor(theme.current().muted))
        self.setSpan(number, _CLIENT, 1, len(_COLUMNS) - _CLIENT)
        self.setItem(number, _CLIENT, item)


def _rows(entry: JournalEntry) -> list[tuple[list[str], int | None] | str]:
    """The request's own, and under it one for each note."""
    return [(_texts(entry), entry.status), *entry.notes]


def _texts(entry: JournalEntry) -> list[str]:
    done = entry.finished
    counts = (
        (done.prompt_tokens, done.reused_tokens, done.reply_tokens)
        if done
        else (entry.read, 0, entry.written)
    )
    return [
        time.strftime("%H:%M:%S", time.localtime(entry.time)),
        entry.client,
        entry.route.removeprefix("/v1/").removeprefix("messages/").removeprefix("/"),
        _STATES.get(entry.state) or entry.state.replace("_", " ").capitalize(),
        *(grouped(f"{count:,}") if done or count else "" for count in counts),
        figures.duration(entry.seconds) if entry.status else "",
    ]


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column >= _FIRST_NUMBER else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter

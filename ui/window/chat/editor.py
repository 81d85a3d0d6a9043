"""The fields in which a message is typed or edited."""

import math

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit

from ui.window import theme
from ui.window.chat.given import is_attachable

_MAX_LINES = 9
_LONG_PASTE = 20_000  # characters; more would make typing slow, and becomes an attachment


class Editor(QPlainTextEdit):
    """Grows with its text. Enter submits, and Shift+Enter begins a new line."""

    submitted = Signal()

    def __init__(self, name: str, pixels: int) -> None:
        super().__init__()
        self.setProperty("kind", "bare")
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.set_text_size(pixels)

    def set_text_size(self, pixels: int) -> None:
        self.setFont(theme.font(pixels))
        self.viewport().setFont(self.font())  # the placeholder's: a style sheet stops inheritance
        self._fit()

    def text(self) -> str:
        """Exactly as typed: `toPlainText` would turn no-break spaces into spaces."""
        return self.document().toRawText().replace("\u2029", "\n")

    def show_text(self, text: str) -> None:
        self.setPlainText(text)
        self.moveCursor(self.textCursor().MoveOperation.End)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif not self.textCursor().block().layout().preeditAreaText():  # an input method's Enter
            self.submitted.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        lines = min(_MAX_LINES, max(1, round(self.document().size().height())))
        margins = 2 * self.document().documentMargin()
        self.setFixedHeight(math.ceil(lines * (self.fontMetrics().lineSpacing() + 1) + margins) + 2)


class MessageEditor(Editor):
    """Hands over files, pictures and very long texts, in place of inserting them."""

    given = Signal(QMimeData)
    long_text_given = Signal(str)

    def __init__(self, name: str, pixels: int) -> None:
        super().__init__(name, pixels)
        self._deleted_at: int | None = None  # the text's revision, when something else was deleted

    def pass_undo_on(self) -> None:
        """Until the text changes, the next Ctrl+Z is for the window."""
        self._deleted_at = self.document().revision()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_undo = event.matches(QKeySequence.StandardKey.Undo)
        is_latest = self._deleted_at == self.document().revision()
        if is_undo and (is_latest or not self.document().isUndoAvailable()):
            self._deleted_at = None
            event.ignore()
        else:
            super().keyPressEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return is_attachable(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if is_attachable(source):
            self.given.emit(source)
        elif len(source.text()) > _LONG_PASTE:
            self.long_text_given.emit(source.text())
        else:
            super().insertFromMimeData(source)

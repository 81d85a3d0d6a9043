"""A row of the sidebar during a search: its title over a snippet, with the words marked."""

import re

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from ui.window import theme

SNIPPET = Qt.ItemDataRole.UserRole + 1
ROW_HEIGHT = 64
_TITLE_HEIGHT, _INSET, _LINES = 26, 12, 2


class SnippetDelegate(QStyledItemDelegate):
    pattern: re.Pattern[str] | None = None

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        if self.pattern and (snippet := index.data(SNIPPET)):
            text = _marked(snippet, self.pattern)
            text.setTextWidth(option.rect.width() - 2 * _INSET)
            height = _LINES * text.size().height() / max(1, text.firstBlock().layout().lineCount())
            painter.save()
            painter.translate(option.rect.left() + _INSET, option.rect.top() + _TITLE_HEIGHT)
            text.drawContents(painter, QRectF(0, 0, text.textWidth(), height))
            painter.restore()


def _marked(snippet: str, pattern: re.Pattern[str]) -> QTextDocument:
    text = QTextDocument(defaultFont=theme.font(12), documentMargin=0)
    cursor, plain, marked = QTextCursor(text), QTextCharFormat(), QTextCharFormat()
    plain.setForeground(QColor(theme.current().muted))
    marked.setForeground(QColor(theme.current().accent))
    marked.setFontWeight(QFont.Weight.DemiBold)
    for place, part in enumerate(re.split(f"({pattern.pattern})", snippet, flags=pattern.flags)):
        cursor.insertText(part, marked if place % 2 else plain)
    return text

"""An attached file's text, as the model gets it."""

from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from app.conversations.tree import Attachment
from ui.window import theme
from ui.window.translation import reworded, tr
from ui.window.widgets import Button, CopyButton, Label, ShortLabel, column, row

_MAX_SHOWN = 50_000  # characters; laying out more could hold the window up


class FilePreview(QDialog):
    def __init__(self, parent: QWidget, attachment: Attachment) -> None:
        super().__init__(parent)
        text = QPlainTextEdit(attachment.text[:_MAX_SHOWN], readOnly=True, tabChangesFocus=True)
        text.setProperty("kind", "field")
        text.setAccessibleName(tr("Text of the file"))
        text.setFont(theme.code_font(12))
        length = tr("{0} characters", f"{len(attachment.text):,}")
        if len(attachment.text) > _MAX_SHOWN:
            length = tr("The first {0} of {1}", f"{_MAX_SHOWN:,}", length)
        foot = row(
            ShortLabel(attachment.name, "strong"),
            Label(length, "small"),
            None,
            CopyButton(tr("Copy the whole text"), lambda: attachment.text),
            Button(tr("Close"), self.accept),
        )
        note = [Label(reworded(attachment.note), "small", wrap=True)] if attachment.note else []
        self.setLayout(column(text, *note, foot, gap=14, margins=16))
        self.setWindowTitle(tr("File"))
        self.resize(min(760, parent.width() - 40), min(600, parent.height() - 40))
        self.finished.connect(self.deleteLater)

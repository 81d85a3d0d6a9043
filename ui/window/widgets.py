"""The small parts that pages are built from. None of them reads its text as HTML."""

import html
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QVBoxLayout,
    QWidget,
)

from ui.window import theme
from ui.window.translation import reworded, tr

Action = Callable[[], object]
LayoutPart = QWidget | QLayout | int | None  # a number is a gap, and None takes up the slack
Margins = int | tuple[int, int, int, int]
_Box = TypeVar("_Box", bound=QBoxLayout)


def row(*parts: LayoutPart, gap: int = 8, margins: Margins = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, gap, margins)


def column(*parts: LayoutPart, gap: int = 8, margins: Margins = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margins)


def _fill(box: _Box, parts: tuple[LayoutPart, ...], gap: int, margins: Margins) -> _Box:
    box.setSpacing(gap)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def discard(widget: QWidget) -> None:
    """Take a widget off the screen now, and delete it once its own handlers have returned."""
    widget.hide()
    if (parent := widget.parentWidget()) and (layout := parent.layout()):
        layout.removeWidget(widget)
    widget.deleteLater()


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)


def lay_out_now(widget: QWidget) -> None:
    """Qt tells one more ancestor of a new size in each turn of its loop, and paints in between."""
    for each in (*reversed(widget.findChildren(QFrame)), widget, *ancestors(widget)):
        QCoreApplication.sendPostedEvents(each, QEvent.Type.LayoutRequest)


def ancestors(widget: QWidget) -> Iterator[QWidget]:
    """From its parent to its window."""
    parent = widget.parentWidget()
    while parent:
        yield parent
        parent = parent.parentWidget()


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so this one says that it is, and escapes the text."""
    return f"<qt>{html.escape(text)}</qt>"


def literal(text: str) -> str:
    """For buttons and menus, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def single_shot(parent: QWidget, milliseconds: int, action: Action) -> QTimer:
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(action)
    return timer


def add_action(menu: QMenu, text: str, icon: str, action: Action) -> None:
    entry = menu.addAction(literal(text))
    if icon:
        entry.setIcon(theme.icon(icon))
    entry.triggered.connect(lambda _checked=False: action())


class Frame(QFrame):
    """A box that the style sheet draws according to its `kind`."""

    def __init__(self, kind: str = "", layout: QLayout | None = None) -> None:
        super().__init__()
        self.setProperty("kind", kind)
        if layout is not None:
            self.setLayout(layout)


class Label(QLabel):
    def __init__(self, text: str = "", kind: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)
        self.setWordWrap(wrap)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(reworded(text) if self.property("kind") == "error" else text)

    def centred(self) -> "Label":
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        return self


class ShortLabel(Label):
    """One line that gives way to its neighbours, and then ends in an ellipsis."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text, metrics = self.text(), self.fontMetrics()
        if metrics.horizontalAdvance(text) > self.width():
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Button(QPushButton):
    """An "icon", "round", "corner" or "send" button's text is its tooltip and its spoken name."""

    def __init__(
        self, text: str, action: Action | None = None, kind: str = "plain", icon: str = ""
    ) -> None:
        super().__init__()
        self._kind, self._icon = kind, ""
        self.setProperty("kind", kind)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that a focus ring means the keyboard
        self.setAutoDefault(False)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        side = theme.SMALL_ICON if kind in ("quiet", "corner") else theme.ICON
        self.setIconSize(QSize(side, side))
        self.present(text, icon)
        if action and kind == "tab":  # an arrow key checks the next one, and does not click it
            self.toggled.connect(lambda checked: checked and action())
        elif action:
            self.clicked.connect(lambda _checked=False: action())

    def present(self, text: str, icon: str = "") -> None:
        self._icon = icon
        self.setAccessibleName(text)
        if self._kind in ("icon", "round", "corner", "send"):
            self.setToolTip(text)
        else:
            gap = "" if not icon else "  " if self._kind == "nav" else " "
            self.setText(gap + literal(text))
        self._colour_icon()

    def wide(self) -> "Button":
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        return self

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._colour_icon()
        super().changeEvent(event)

    def _colour_icon(self) -> None:
        if self._icon:
            filled = self._kind in ("primary", "send")
            self.setIcon(theme.icon(self._icon, "on_accent" if filled else "muted"))


class CopyButton(Button):
    def __init__(self, name: str, text: Callable[[], str]) -> None:
        super().__init__(name, self._copy, "icon", "copy")
        self._text = text
        self._reset = single_shot(self, 1500, lambda: self.present(name, "copy"))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._text())
        self.present(tr("Copied"), "check")
        self._reset.start()


class Choice(QComboBox):
    """A drop-down list of values, each with a label."""

    def __init__(self, name: str, labels: Mapping[Any, str], kind: str = "") -> None:
        super().__init__()
        self.setProperty("kind", kind)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores style sheets
        self.offer(labels)

    def offer(self, labels: Mapping[Any, str]) -> None:
        self.clear()
        for value, text in labels.items():
            self.addItem(text, value)

    def choose(self, value: object) -> None:
        if self.findData(value) < 0:
            self.addItem(str(value), value)
        self.setCurrentIndex(self.findData(value))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a page past it must not change it


class Progress(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.setAccessibleName(name)

    def show_share(self, share: float | None) -> None:
        """From 0 to 1, or None when the end is not known."""
        self.setRange(0, 0 if share is None else 1000)
        self.setValue(round((share or 0) * 1000))


class Page(QScrollArea):
    """A scrolling column, centred, and no wider than `width`."""

    def __init__(self, width: int, margin: int = 32) -> None:
        super().__init__()
        self.column_width, self._margin = width, margin
        self.body = column(gap=16, margins=margin)
        content = QWidget()
        content.setObjectName("scrolled")
        content.setLayout(self.body)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def add(self, *parts: LayoutPart) -> None:
        _fill(self.body, parts, self.body.spacing(), self._margin)

    def centre(self) -> None:
        side = max(self._margin, (self.width() - self.column_width) // 2)
        bar = self.width() - self.viewport().width()  # it takes its room from the margin
        self.body.setContentsMargins(side, self._margin, max(0, side - bar), self._margin)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.centre()
        super().resizeEvent(event)


class Centred(QWidget):
    """Holds one widget, no wider than `width`. It takes no height while that is away or hidden."""

    def __init__(self, width: int, margin: int = 16) -> None:
        super().__init__()
        self.column_width, self._margin = width, margin
        self._row = row()
        self.setLayout(self._row)

    def hold(self, widget: QWidget) -> None:
        if self._row.indexOf(widget) < 0:
            self._row.addWidget(widget)

    def centre(self) -> None:
        side = max(self._margin, (self.width() - self.column_width) // 2)
        self._row.setContentsMargins(side, 0, side, 0)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())  # or the margins could never shrink

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.centre()
        super().resizeEvent(event)

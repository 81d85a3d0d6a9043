"""Labelled values, and a memory split by use. They are painted, so a new value costs no layout."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from app.monitoring.memory import OTHERS, MemoryUse
from ui.window import figures, theme
from ui.window.monitor import colours
from ui.window.monitor.colours import paint
from ui.window.monitor.terms import meaning
from ui.window.translation import tr
from ui.window.widgets import tooltip

_ROW, _DOT, _GAP = 22, 8, 16
_BAR_HEIGHT = 10
_USE_NAMES = {
    "cache": tr("Context (KV)"),
    "mirror": tr("Pinned experts"),
    "draft": tr("Draft head"),
    "others": tr("Everything else"),
}
_VRAM_NAMES = {"experts": tr("Expert cache"), "others": tr("Other programs")}
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class LegendEntry(NamedTuple):
    label: str
    value: str = ""
    colour: str = ""
    shade: bool = False  # its colour is a background's, and no line's

    @property
    def indent(self) -> int:
        return _DOT + 7 if self.colour else 0


class _Entries(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.entries: list[LegendEntry] = []
        self.setFont(theme.font(12))
        self.setAccessibleName(name)

    def show_entries(self, entries: Sequence[LegendEntry]) -> None:
        if list(entries) != self.entries:
            self.entries = list(entries)
            words = (f"{entry.label} {entry.value}".strip() for entry in entries)
            self.setAccessibleDescription(", ".join(words))
            self._fit()
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint(painter)

    def _fit(self) -> None:
        raise NotImplementedError

    def _paint(self, painter: QPainter) -> None:
        raise NotImplementedError


def _paint_label(painter: QPainter, line: QRectF, entry: LegendEntry) -> None:
    if entry.colour:
        dot = QPainterPath()
        dot.addEllipse(line.left(), line.center().y() - _DOT / 2, _DOT, _DOT)
        painter.fillPath(dot, paint(entry.colour, 0.3 if entry.shade else 1))
    painter.setPen(paint("muted"))
    painter.drawText(line.adjusted(entry.indent, 0, 0, 0), _MIDDLE, entry.label)


class Key(_Entries):
    """What each colour means, in a row."""

    def sizeHint(self) -> QSize:
        return QSize(sum(map(self._width, self.entries)), _ROW)

    def _fit(self) -> None:
        self.updateGeometry()

    def _paint(self, painter: QPainter) -> None:
        left = 0
        for entry in self.entries:
            _paint_label(painter, QRectF(left, 0, self._width(entry), self.height()), entry)
            left += self._width(entry)

    def _width(self, entry: LegendEntry) -> int:
        gap = 2 if entry is self.entries[-1] else _GAP
        return entry.indent + self.fontMetrics().horizontalAdvance(entry.label) + gap


class Facts(_Entries):
    """A line for each label, with its value at the right."""

    _top = 0

    def describe(self, y: int) -> str:
        """What the label at this height means."""
        place = (y - self._top) // _ROW
        return meaning(self.entries[place].label) if 0 <= place < len(self.entries) else ""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (text := self.describe(event.pos().y())):
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def _fit(self) -> None:
        self.setFixedHeight(self._top + _ROW * len(self.entries))

    def _paint(self, painter: QPainter) -> None:
        for place, entry in enumerate(self.entries):
            line = QRectF(0, self._top + place * _ROW, self.width(), _ROW)
            _paint_label(painter, line, entry)
            painter.setPen(paint("text"))
            painter.drawText(line, _MIDDLE | Qt.AlignmentFlag.AlignRight, entry.value)


class MemoryBar(Facts):
    """A memory's uses side by side, with what is free left bare, over a line for each."""

    _top = _BAR_HEIGHT + 8

    def __init__(self) -> None:
        super().__init__(tr("Memory by use"))
        self._shares: list[float] = []

    def show_use(self, usage: MemoryUse) -> None:
        names = _USE_NAMES | (_VRAM_NAMES if usage.pci_address else {})
        whole = max(usage.total or 0, usage.used)
        self._shares = [nbytes / whole for nbytes in usage.uses.values()]
        entries = [
            LegendEntry(
                names.get(use, tr(use.capitalize())),
                figures.size(n),
                colours.USES.get(use, "muted"),
            )
            for use, n in usage.uses.items()
        ]
        self.show_entries(entries)

    def _paint(self, painter: QPainter) -> None:
        super()._paint(painter)
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(0, 0, self.width(), _BAR_HEIGHT), 4, 4)
        painter.fillPath(outline, paint("hover"))
        left = 0.0
        for entry, share in zip(self.entries, self._shares, strict=True):
            part, width = QPainterPath(), self.width() * share
            part.addRect(left, 0, max(1, width - 1), _BAR_HEIGHT)
            painter.fillPath(outline.intersected(part), paint(entry.colour))
            left += width


def fullness(usage: MemoryUse) -> str:
    """A plan can exceed the measured use, which leaves out mapped files and untouched pages."""
    used = figures.size(usage.used) + ("" if OTHERS in usage.uses else tr(" planned"))
    return tr("{0} of {1}", used, figures.size(usage.total)) if usage.total else used

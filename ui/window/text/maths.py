"""LaTeX as pictures, drawn in the background and kept."""

import functools
import math
import threading
from dataclasses import dataclass

from PySide6.QtCore import QByteArray, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from ui.window.background import Task

_MAX_SOURCE = 2000
_MAX_PIXELS = 4000
_KEPT = 2000
_BATCH = 8
_ziamath = threading.Lock()  # its settings and font caches are global


@dataclass(frozen=True)
class Formula:
    source: str
    displayed: bool
    pixels: int
    colour: str


class Typesetter(QObject):
    """A formula takes tens of milliseconds, so `picture` answers None until `ready` is emitted."""

    ready = Signal()

    def __init__(self, parent: QObject | None) -> None:
        super().__init__(parent)
        self._drawings: dict[Formula, str] = {}  # SVG, or empty where the source is no formula
        self._waiting: dict[Formula, None] = {}

    def is_waiting(self, formula: Formula) -> bool:
        return formula in self._waiting

    def picture(self, formula: Formula, scale: float) -> QImage | None:
        if formula in self._drawings:
            return _paint(self._drawings[formula], formula, scale)
        idle = not self._waiting
        self._waiting[formula] = None
        if idle:
            self._draw_next()
        return None

    def _draw_next(self) -> None:
        batch = list(self._waiting)[:_BATCH]
        Task(self, lambda: {each: draw(each) for each in batch}, self._keep, lambda _: None)

    def _keep(self, drawings: dict[Formula, str]) -> None:
        for formula, drawing in drawings.items():
            self._drawings[formula] = drawing
            del self._waiting[formula]
        while len(self._drawings) > _KEPT:
            del self._drawings[next(iter(self._drawings))]
        if self._waiting:
            self._draw_next()
        self.ready.emit()


@functools.cache
def typesetter() -> Typesetter:
    return Typesetter(QApplication.instance())


def draw(formula: Formula) -> str:
    """Slow. SVG, or nothing if the source is no formula."""
    from ziamath.config import config
    from ziamath.zmath import Latex

    if len(formula.source) > _MAX_SOURCE:
        return ""
    try:
        with _ziamath:
            config.svg2 = False  # Qt draws no <symbol>
            size = formula.pixels * 1.15  # its typeface is smaller than ours
            drawn = Latex(
                formula.source, size=size, color=formula.colour, inline=not formula.displayed
            )
            return str(drawn.svg())
    except Exception:  # the library has no error of its own for bad LaTeX; the source is shown
        return ""


def _paint(drawing: str, formula: Formula, scale: float) -> QImage | None:
    if not drawing:
        return None
    renderer = QSvgRenderer(QByteArray(drawing.encode()))
    box = renderer.viewBoxF()  # its baseline is at y = 0
    if box.isEmpty() or max(box.width(), box.height(), abs(box.top())) > _MAX_PIXELS:
        return None
    # Qt centres a picture a little above the line's baseline. Padding makes the baselines meet.
    centre = -0.14 * formula.pixels
    half = math.ceil(max(centre - box.top(), box.bottom() - centre))
    size = round(math.ceil(box.width()) * scale), round(2 * half * scale)
    image = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(scale)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        renderer.render(painter, QRectF(0, half - centre + box.top(), box.width(), box.height()))
    return image

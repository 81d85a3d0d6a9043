"""A conversation's pictures: small in a message, and large on a click."""

import functools
from collections.abc import Callable

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPixmap, QPixmapCache
from PySide6.QtWidgets import QAbstractButton, QDialog, QWidget

from app.conversations.tree import AttachedPicture
from engine_ext import ImageData
from ui.window import theme
from ui.window.background import Task
from ui.window.translation import grouped, tr
from ui.window.widgets import Button, Label, ShortLabel, column, row, tooltip

PictureSource = Callable[[AttachedPicture], ImageData]  # slow

_MIN_SIZE = 48
_RADIUS = 10
_PREVIEW_PIXELS = 640  # enough for the largest thumbnail at 200%


def fitted(picture: AttachedPicture, side: int) -> QSize:
    """Its shape within a square, never enlarged and never too thin to click."""
    size = QSize(picture.width, picture.height).expandedTo(QSize(1, 1))
    if max(size.width(), size.height()) > side:
        size.scale(side, side, Qt.AspectRatioMode.KeepAspectRatio)
    return size.expandedTo(QSize(_MIN_SIZE, _MIN_SIZE))


class Thumbnail(QAbstractButton):
    def __init__(self, picture: AttachedPicture, source: PictureSource, size: QSize) -> None:
        super().__init__()
        self.pixmap = QPixmap()
        self.setFixedSize(size)
        self.setAccessibleName(tr("Picture: {0}", picture.name))
        self.setToolTip(tooltip(picture.name))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda: Viewer(self.window(), picture, source).open())
        self._key = f"picture:{picture.digest}"
        if not QPixmapCache.find(self._key, self.pixmap):
            work = functools.partial(_decode, picture, source, _PREVIEW_PIXELS)
            Task(self, work, self._show, lambda problem: self.setToolTip(tooltip(problem)))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, outline = theme.current(), QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), _RADIUS, _RADIUS)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillPath(outline, QColor(colours.soft))
            painter.setClipPath(outline)
            if self.pixmap.isNull():
                theme.icon("image").paint(painter, self.rect())
            else:
                _paint_centred(painter, self.pixmap, self)
            painter.setClipping(False)
            painter.setPen(QColor(colours.accent if self.hasFocus() else colours.outline))
            painter.drawPath(outline)

    def _show(self, image: QImage) -> None:
        self.pixmap = QPixmap.fromImage(image)
        QPixmapCache.insert(self._key, self.pixmap)
        self.update()


class Viewer(QDialog):
    """The picture as the model gets it: upright, and on white."""

    def __init__(self, parent: QWidget, picture: AttachedPicture, source: PictureSource) -> None:
        super().__init__(parent)
        self.canvas = _Canvas()
        facts = Label(grouped(f"{picture.width:,} × {picture.height:,}"), "small")
        foot = row(
            ShortLabel(picture.name, "strong"), facts, None, Button(tr("Close"), self.accept)
        )
        self.setLayout(column(self.canvas, foot, gap=14, margins=16))
        self.setWindowTitle(tr("Picture"))
        room = parent.size() * 0.85
        shown = fitted(picture, min(room.width(), room.height()) - 80)
        self.resize((shown + QSize(32, 80)).expandedTo(QSize(420, 240)))
        self.finished.connect(self.deleteLater)
        longest = round(self.screen().size().width() * self.devicePixelRatioF())
        work = functools.partial(_decode, picture, source, longest)
        Task(self, work, self.canvas.show_image, facts.setText)


class _Canvas(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pixmap = QPixmap()
        self.setSizePolicy(*[self.sizePolicy().Policy.Expanding] * 2)

    def show_image(self, image: QImage) -> None:
        self.pixmap = QPixmap.fromImage(image)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.pixmap.isNull():
            with QPainter(self) as painter:
                _paint_centred(painter, self.pixmap, self)


def _paint_centred(painter: QPainter, pixmap: QPixmap, widget: QWidget) -> None:
    place = QRect()
    size = pixmap.size().scaled(widget.size(), Qt.AspectRatioMode.KeepAspectRatio)
    place.setSize(size.expandedTo(QSize(1, 1)))
    place.moveCenter(widget.rect().center())
    # Scaled beforehand: the painter's own scaling skips pixels when it shrinks by much.
    smooth = Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
    painter.drawPixmap(place, pixmap.scaled(place.size() * widget.devicePixelRatioF(), *smooth))


def _decode(picture: AttachedPicture, source: PictureSource, longest: int) -> QImage:
    seen = source(picture).decode(longest)
    width, height = seen.size
    return QImage(seen.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()

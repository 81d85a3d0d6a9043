"""The pictures and files that wait in the composer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtWidgets import QLayout, QMenu, QScrollArea, QWidget

from app.conversations.attachments import read_again
from app.conversations.tree import AttachedPicture, Attachment, Draft
from app.documents.encodings import ENCODINGS
from ui.window import figures
from ui.window.chat.costs import Cost, Costs
from ui.window.chat.pictures import PictureSource, Thumbnail
from ui.window.chat.preview import FilePreview
from ui.window.translation import reworded, tr
from ui.window.widgets import (
    Action,
    Button,
    Frame,
    Label,
    Progress,
    ShortLabel,
    add_action,
    clear,
    column,
    row,
    tooltip,
)

_TILE = QSize(84, 64)
_MAX_NAME_WIDTH = 200


class FileChip(Frame):
    """With `reread`, the encoding that it shows can be changed."""

    def __init__(
        self,
        attachment: Attachment,
        remove: Button | None = None,
        reread: Callable[[str], None] | None = None,
    ) -> None:
        self.detail = Label(kind="small")
        self.detail.hide()
        facts = _encoding_button(attachment.encoding, reread)
        if attachment.note:
            facts.append(lack := Label(tr("In part"), "small"))
            lack.setToolTip(tooltip(reworded(attachment.note)))
        name = Button("", lambda: FilePreview(self.window(), attachment).open(), "name")
        middle = Qt.TextElideMode.ElideMiddle
        name.present(name.fontMetrics().elidedText(attachment.name, middle, _MAX_NAME_WIDTH))
        name.setAccessibleName(tr("File: {0}", attachment.name))
        name.setToolTip(tooltip(tr("Show the text of {0}", attachment.name)))
        chip = Frame(
            "chip", row(name, *facts, self.detail, remove or 8, gap=4, margins=(2, 1, 2, 1))
        )
        chip.setMinimumHeight(30)
        super().__init__(layout=row(chip, None))

    def show_cost(self, cost: Cost) -> None:
        self.detail.setText(figures.tokens(cost.tokens or 0))
        self.detail.setVisible(cost.tokens is not None)


class PictureTile(Frame):
    def __init__(self, picture: AttachedPicture, source: PictureSource, remove: Button) -> None:
        thumbnail = Thumbnail(picture, source, _TILE)
        self._bar = Progress(tr("Reading the picture"))
        self._cost = ShortLabel(kind="small").centred()
        super().__init__(layout=column(thumbnail, self._cost, gap=4))
        self.setFixedWidth(_TILE.width())
        self._bar.setParent(thumbnail)
        self._bar.setGeometry(8, _TILE.height() - 14, _TILE.width() - 16, 6)
        remove.setParent(thumbnail)
        remove.setGeometry(_TILE.width() - 24, 4, 20, 20)

    def show_cost(self, cost: Cost) -> None:
        self._bar.show_share(cost.share_read or 0)
        self._bar.setVisible(cost.share_read is not None)
        reading = "" if cost.share_read is None else tr("Reading…")
        self._cost.setText(reading if cost.tokens is None else figures.tokens(cost.tokens))
        self._cost.setVisible(bool(self._cost.text()))


class Tray(QScrollArea):
    """One strip, which scrolls sideways when it is full. `held` is a draft without its text."""

    edited = Signal()

    def __init__(self, costs: Costs | None) -> None:
        super().__init__()
        self.held = Draft()
        self._costs = costs
        self._views: list[tuple[FileChip | PictureTile, str | AttachedPicture]] = []
        self._strip = row()
        self._strip.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        content = QWidget()
        content.setObjectName("scrolled")
        content.setLayout(self._strip)
        self.setWidget(content)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalScrollBar().rangeChanged.connect(self._fit)
        self.hide()

    def hold(self, draft: Draft, source: PictureSource) -> None:
        if self.held == (draft := replace(draft, text="")):
            return
        self.held, self._views = draft, []
        clear(self._strip)
        tiles: list[QWidget] = []
        for place, picture in enumerate(draft.pictures):
            without = replace(draft, pictures=draft.pictures[:place] + draft.pictures[place + 1 :])
            remove = Button(
                tr("Remove the picture"), self._dropping(without, source), "corner", "x"
            )
            tiles.append(tile := PictureTile(picture, source, remove))
            self._views.append((tile, picture))
        self._add_columns(tiles, 1)
        chips: list[QWidget] = []
        for place, file in enumerate(files := draft.attachments):
            without = replace(draft, attachments=files[:place] + files[place + 1 :])
            remove = Button(tr("Remove the file"), self._dropping(without, source), "icon", "x")
            chips.append(chip := FileChip(file, remove, partial(self._reread, place, source)))
            self._views.append((chip, file.text))
        self._add_columns(chips, 2 if tiles or len(chips) > 2 else 1)
        self.setVisible(bool(self._views))
        self.show_costs()
        self._fit()

    def show_costs(self) -> None:
        for view, part in self._views:
            view.show_cost(self._costs.of(part) if self._costs else Cost())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and watched is self.widget():
            self._fit()
        return super().eventFilter(watched, event)

    def _fit(self) -> None:
        bar = self.horizontalScrollBar()
        bar_height = bar.sizeHint().height() if bar.maximum() else 0
        self.setFixedHeight(self._strip.sizeHint().height() + bar_height)

    def _add_columns(self, views: list[QWidget], in_a_column: int) -> None:
        for first in range(0, len(views), in_a_column):
            stack = Frame(layout=column(*views[first : first + in_a_column], None, gap=4))
            self._strip.addWidget(stack)
            stack.show()

    def _reread(self, place: int, source: PictureSource, encoding: str) -> None:
        files = list(self.held.attachments)
        files[place] = read_again(files[place], encoding)
        self.hold(replace(self.held, attachments=tuple(files)), source)
        self.edited.emit()

    def _dropping(self, rest: Draft, source: PictureSource) -> Action:
        def drop() -> None:
            self.hold(rest, source)
            self.edited.emit()

        return drop


def _encoding_button(encoding: str, reread: Callable[[str], None] | None) -> list[QWidget]:
    """A sent file's encoding is worth showing only if it was a guess."""
    if not (label := ENCODINGS.get(encoding)) or (encoding == "utf-8" and not reread):
        return []
    short = label.partition(" (")[0]
    if not reread:
        shown: QWidget = Label(short, "small")
    else:
        shown = button = Button(short, lambda: _offer_encodings(button, encoding, reread), "quiet")
        button.present(short, "caret-down")
        button.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # the caret follows the text
        button.setAccessibleName(tr("Read as {0}", label))
    shown.setToolTip(tr("Read as {0}", label))
    return [shown]


def _offer_encodings(button: Button, present: str, reread: Callable[[str], None]) -> None:
    menu = QMenu(button)
    menu.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
    for encoding, label in ENCODINGS.items():
        add_action(menu, label, "check" if encoding == present else "", partial(reread, encoding))
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

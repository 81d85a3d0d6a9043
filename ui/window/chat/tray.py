"""The pictures and files that wait in the composer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from app.conversations.attachments import read_again
from app.conversations.tree import AttachedPicture, Attachment, Draft
from app.documents.encodings import ENCODINGS
from ui.window import figures
from ui.window.chat.costs import Cost, Costs
from ui.window.chat.pictures import PictureSource, Thumbnail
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
_TILES_IN_A_ROW, _CHIPS_IN_A_ROW = 3, 2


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
            facts.append(lack := Label("In part", "small"))
            lack.setToolTip(tooltip(attachment.note))
        parts = ShortLabel(attachment.name, "caption"), *facts, self.detail, remove or 8
        chip = Frame("chip", row(*parts, margins=(10, 1, 2, 1)))
        chip.setMinimumHeight(30)
        super().__init__(layout=row(chip, None))

    def show_cost(self, cost: Cost) -> None:
        self.detail.setText(figures.tokens(cost.tokens or 0))
        self.detail.setVisible(cost.tokens is not None)


class PictureTile(Frame):
    def __init__(self, picture: AttachedPicture, source: PictureSource, remove: Button) -> None:
        thumbnail = Thumbnail(picture, source, _TILE)
        self._bar = Progress("Reading the picture")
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
        reading = "" if cost.share_read is None else "Reading…"
        self._cost.setText(reading if cost.tokens is None else figures.tokens(cost.tokens))


class Tray(Frame):
    """`held` is a draft without its text."""

    edited = Signal()

    def __init__(self, costs: Costs) -> None:
        self._rows = column(gap=4)
        super().__init__(layout=self._rows)
        self.held = Draft()
        self._costs = costs
        self._views: list[tuple[FileChip | PictureTile, str | AttachedPicture]] = []
        self.hide()

    def hold(self, draft: Draft, source: PictureSource) -> None:
        if self.held == (draft := replace(draft, text="")):
            return
        self.held, self._views = draft, []
        clear(self._rows)
        tiles: list[QWidget] = []
        for place, picture in enumerate(draft.pictures):
            without = replace(draft, pictures=draft.pictures[:place] + draft.pictures[place + 1 :])
            remove = Button("Remove the picture", self._dropping(without, source), "corner", "x")
            tiles.append(tile := PictureTile(picture, source, remove))
            self._views.append((tile, picture))
        self._add_rows(tiles, _TILES_IN_A_ROW)
        chips: list[QWidget] = []
        for place, file in enumerate(files := draft.attachments):
            without = replace(draft, attachments=files[:place] + files[place + 1 :])
            remove = Button("Remove the file", self._dropping(without, source), "icon", "x")
            chips.append(chip := FileChip(file, remove, partial(self._reread, place, source)))
            self._views.append((chip, file.text))
        self._add_rows(chips, _CHIPS_IN_A_ROW)
        self.setVisible(bool(self._views))
        self.show_costs()

    def show_costs(self) -> None:
        for view, part in self._views:
            view.show_cost(self._costs.of(part))

    def _add_rows(self, views: list[QWidget], in_a_row: int) -> None:
        for first in range(0, len(views), in_a_row):
            self._rows.addWidget(Frame(layout=row(*views[first : first + in_a_row], None)))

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
        button.setAccessibleName(f"Read as {label}")
    shown.setToolTip(f"Read as {label}")
    return [shown]


def _offer_encodings(button: Button, present: str, reread: Callable[[str], None]) -> None:
    menu = QMenu(button)
    menu.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
    for encoding, label in ENCODINGS.items():
        add_action(menu, label, "check" if encoding == present else "", partial(reread, encoding))
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

"""Messages at the foot of the page: a problem until it is dismissed, a remark for a moment."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import ParamSpec

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAccessible, QAccessibleEvent
from PySide6.QtWidgets import QSizePolicy

from app.conversations.tombstones import UNDO_SECONDS
from app.errors import AppError
from ui.window.translation import reworded, tr
from ui.window.widgets import Action, Button, Frame, Label, column, discard, row, single_shot

NoticeButton = tuple[str, Action]
P = ParamSpec("P")

_REMARK_MILLISECONDS = round(1000 * UNDO_SECONDS)  # Undo is offered for as long as it is there
_MAX_NOTICES = 3


class Notices(QObject):
    """A notice may be `about` subjects, which are any values, and goes when one of them does."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._rows = column(gap=6, margins=(0, 6, 0, 8))
        self.tray = Frame(layout=self._rows)  # the window gives it a place on each page
        self.tray.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.tray.hide()
        self._shown: dict[str, tuple[Frame, Sequence[object]]] = {}
        self._stock: dict[str, Callable[[], tuple[NoticeButton, ...]]] = {}

    def texts(self) -> list[str]:
        return list(self._shown)

    def stock(self, text: str, remedies: Callable[[], tuple[NoticeButton, ...]]) -> None:
        """Offer these remedies with that problem, whoever meets it."""
        self._stock[text] = remedies

    def problem(self, text: str, *remedies: NoticeButton, about: Sequence[object] = ()) -> None:
        if text and text not in self._shown:
            offers = self._stock[text]() if text in self._stock else remedies
            self._add("problem", text, offers, about)

    def advice(self, text: str, *offers: NoticeButton, about: Sequence[object] = ()) -> None:
        if text not in self._shown:
            self._add("notice", text, offers, about)

    def remark(self, text: str, *offers: NoticeButton, about: Sequence[object] = ()) -> None:
        self.dismiss(text)
        notice = self._add("notice", text, offers, about)
        single_shot(notice, _REMARK_MILLISECONDS, lambda: self._remove(text, notice)).start()

    def dismiss(self, text: str) -> None:
        if text in self._shown:
            self._remove(text, self._shown[text][0])

    def dismiss_about(self, subject: object) -> None:
        for text in [text for text, (_, about) in self._shown.items() if subject in about]:
            self.dismiss(text)

    def press(self, name: str) -> bool:
        """Press the button of this name on the newest notice that has one. False if none has."""
        for notice, _ in reversed(self._shown.values()):
            for button in notice.findChildren(Button):
                if button.accessibleName() == name:
                    button.click()
                    return True
        return False

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """An `AppError` ends the block, and is shown."""
        try:
            yield
        except AppError as error:
            self.problem(str(error))

    def reported(self, action: Callable[P, object]) -> Callable[P, bool]:
        """`action`, made to show an `AppError` and return False in place of raising it."""

        def attempt(*arguments: P.args, **keywords: P.kwargs) -> bool:
            with self.reporting():
                action(*arguments, **keywords)
                return True
            return False

        return attempt

    def _add(
        self, kind: str, text: str, offers: tuple[NoticeButton, ...], about: Sequence[object]
    ) -> Frame:
        label = Label(reworded(text), wrap=True)
        label.setMinimumWidth(1)  # a long path must not widen the window
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = [Button(name, partial(self._accept, text, action)) for name, action in offers]
        dismiss = Button(tr("Dismiss"), lambda: self.dismiss(text), "icon", "x")
        if len(buttons) > 1:
            layout = column(row(label, dismiss), row(*buttons, None), margins=(16, 8, 8, 12))
        else:
            layout = column(row(label, *buttons, dismiss), margins=(16, 7, 8, 7))
        notice = Frame(kind, layout)
        notice.setAccessibleName(label.text())
        self._shown[text] = notice, about
        self._rows.addWidget(notice)
        self.tray.show()
        notice.show()
        QAccessible.updateAccessibility(QAccessibleEvent(notice, QAccessible.Event.Alert))
        if len(self._shown) > _MAX_NOTICES:
            self.dismiss(next(iter(self._shown)))
        return notice

    def _accept(self, text: str, action: Action) -> None:
        self.dismiss(text)
        action()

    def _remove(self, text: str, notice: Frame) -> None:
        if text in self._shown and self._shown[text][0] is notice:
            discard(self._shown.pop(text)[0])
            self.tray.setVisible(bool(self._shown))

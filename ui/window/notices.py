"""Messages that float over the page: a problem until it is dismissed, a remark for a moment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import ParamSpec

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAccessible, QAccessibleEvent
from PySide6.QtWidgets import QWidget

from app.conversations.tombstones import UNDO_SECONDS
from app.errors import AppError
from ui.window.widgets import Action, Button, Frame, Label, column, discard, row, single_shot

NoticeButton = tuple[str, Action]  # a button
P = ParamSpec("P")

_REMARK_MILLISECONDS = round(1000 * UNDO_SECONDS)  # Undo is offered for as long as it is there
_MAX_NOTICES = 3
_WIDTH = 520
_MIN_WIDTH = 300
_TOP = 64


class Notices(QObject):
    def __init__(self, area: QWidget) -> None:
        super().__init__(area)
        self._area = area
        self._shown: dict[str, Frame] = {}
        self._stock: dict[str, Callable[[], tuple[NoticeButton, ...]]] = {}
        self._reference = area
        self.centre_on(area)

    def centre_on(self, reference: QWidget) -> None:
        """`reference` begins at the area's left edge."""
        self._reference.removeEventFilter(self)
        self._reference = reference
        reference.installEventFilter(self)
        self._arrange()

    def texts(self) -> list[str]:
        return list(self._shown)

    def stock(self, text: str, remedies: Callable[[], tuple[NoticeButton, ...]]) -> None:
        """Offer these remedies with that problem, whoever meets it."""
        self._stock[text] = remedies

    def problem(self, text: str, *remedies: NoticeButton) -> None:
        if text and text not in self._shown:
            self._add("problem", text, self._stock[text]() if text in self._stock else remedies)

    def advice(self, text: str, *offers: NoticeButton) -> None:
        if text not in self._shown:
            self._add("notice", text, offers)

    def remark(self, text: str, *offers: NoticeButton) -> None:
        self.dismiss(text)
        notice = self._add("notice", text, offers)
        single_shot(notice, _REMARK_MILLISECONDS, lambda: self._remove(text, notice)).start()

    def dismiss(self, text: str) -> None:
        if notice := self._shown.get(text):
            self._remove(text, notice)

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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._arrange()
        return False

    def _add(self, kind: str, text: str, offers: tuple[NoticeButton, ...]) -> Frame:
        label = Label(text, wrap=True)
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = [Button(name, partial(self._accept, text, action)) for name, action in offers]
        dismiss = Button("Dismiss", lambda: self.dismiss(text), "icon", "x")
        if len(buttons) > 1:
            layout = column(row(label, dismiss), row(*buttons, None), margins=(16, 10, 10, 14))
        else:
            layout = column(row(label, *buttons, dismiss), margins=(16, 10, 10, 10))
        notice = self._shown[text] = Frame(kind, layout)
        notice.setAccessibleName(text)
        notice.setParent(self._area)
        notice.show()
        QAccessible.updateAccessibility(QAccessibleEvent(notice, QAccessible.Event.Alert))
        if len(self._shown) > _MAX_NOTICES:
            self.dismiss(next(iter(self._shown)))
        self._arrange()
        return notice

    def _accept(self, text: str, action: Action) -> None:
        self.dismiss(text)
        action()

    def _remove(self, text: str, notice: Frame) -> None:
        if self._shown.get(text) is notice:
            discard(self._shown.pop(text))
            self._arrange()

    def _arrange(self) -> None:
        top, width = _TOP, max(_MIN_WIDTH, min(_WIDTH, self._reference.width() - 32))
        for notice in self._shown.values():
            height = notice.heightForWidth(width)
            notice.setGeometry((self._reference.width() - width) // 2, top, width, height)
            notice.raise_()
            top += height + 8

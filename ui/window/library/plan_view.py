"""A memory plan: a bar for each place that holds some of the model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QLayout, QWidget

from ui.window import figures, theme
from ui.window.library.parts import Fit, new_dialog
from ui.window.translation import reworded, tr
from ui.window.widgets import Button, Frame, Label, ShortLabel, clear, column, row

if TYPE_CHECKING:
    from engine_ext import Account, Placement

_DIALOG_WIDTH = 620
# Each use's name, and its colour as a blend of two of the theme's.
_USES = {
    "weights": (tr("Weights"), "accent", "text", 0.35),
    "experts": (tr("Experts"), "accent", "accent", 0),
    "mirror": (tr("Mirror"), "accent", "card", 0.3),
    "draft": (tr("Draft head"), "accent", "card", 0.6),
    "cache": (tr("Context"), "muted", "muted", 0),
    "buffers": (tr("Buffers"), "muted", "card", 0.5),
}


class PlanView(Frame):
    def __init__(self) -> None:
        self._parts = column()
        super().__init__("card", self._parts)
        self._shown: object = ()

    def show_plan(self, plan: Placement | str | None) -> None:
        """A text is the reason that there is no plan, and None that it is being made."""
        if plan == self._shown:
            return
        self._shown = plan
        clear(self._parts)
        if plan is None or isinstance(plan, str):
            words = Label(reworded(plan or "") or tr("Working it out…"), "muted", wrap=True)
            self._parts.addWidget(Frame(layout=column(words, margins=18)))
        else:
            self._parts.addWidget(Frame(layout=_drawn(plan)))


def show_plan(parent: QWidget, title: str, plan: Placement) -> None:
    dialog, view = new_dialog(parent, tr("Memory plan")), PlanView()
    view.show_plan(plan)
    close = row(None, Button(tr("Close"), dialog.accept))
    dialog.setLayout(column(ShortLabel(title, "title"), view, close, gap=16, margins=24))
    dialog.resize(_DIALOG_WIDTH, dialog.heightForWidth(_DIALOG_WIDTH))
    dialog.open()


def _drawn(plan: Placement) -> QLayout:
    fit = Fit(inline=True)
    fit.show_plan(plan)
    context = tr("Context of {0}", figures.tokens(plan.context)) if plan.parts else ""
    head = column(
        row(fit, None, Label(context, "small")), Label(reworded(plan.summary), wrap=True), gap=10
    )
    notes = [*map(reworded, plan.notes)]
    if plan.decode_tps:
        notes.append(
            tr("The speed is estimated from the bytes that a token reads, without drafts.")
        )
    small_print = [Label(" ".join(notes), "small", wrap=True)] if notes else []
    return column(head, *map(_place, plan.accounts), *small_print, gap=18, margins=18)


def _place(account: Account) -> QLayout:
    in_order = dict.fromkeys(_USES, 0) | dict(account.bytes_by_use)
    used = {use: nbytes for use, nbytes in in_order.items() if nbytes}
    room = tr(" of {0} available", figures.size(account.budget)) if account.budget else ""
    amount = Label(figures.size(account.nbytes) + room, "small")
    legend = row(gap=22)
    for use, nbytes in used.items():
        key = row(_Bar({use: 1}, 1, width=8), Label(_name(use), "small"), None, gap=5)
        figure = row(13, Label(figures.size(nbytes), "caption"), gap=0)
        legend.addLayout(column(key, figure, gap=1))
    legend.addStretch(1)
    bar = _Bar(used, max(account.budget or 0, account.nbytes, 1))
    return column(row(ShortLabel(account.name, "strong"), None, amount), bar, legend, gap=7)


def _name(use: str) -> str:
    return _USES[use][0] if use in _USES else use.capitalize()


def _colour(use: str) -> QColor:
    _, start, end, share = _USES.get(use, _USES["buffers"])
    return theme.blend(getattr(theme.current(), start), getattr(theme.current(), end), share)


class _Bar(QWidget):
    def __init__(self, used: dict[str, int], whole: int, width: int | None = None) -> None:
        super().__init__()
        self._used, self._whole = used, whole
        self.setFixedHeight(width or 10)
        if width:
            self.setFixedWidth(width)

    def paintEvent(self, event: QPaintEvent) -> None:
        outline, left = QPainterPath(), 0.0
        outline.addRoundedRect(QRectF(self.rect()), self.height() / 2, self.height() / 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.fillPath(outline, QColor(theme.current().hover))
            for use, nbytes in self._used.items():
                part, width = QPainterPath(), self.width() * nbytes / self._whole
                part.addRect(left, 0, max(1, width), self.height())
                painter.fillPath(part.intersected(outline), _colour(use))
                left += width

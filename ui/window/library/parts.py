"""The small parts that lists of models share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from app.library import ModelEntry, wording
from app.library.address import Address
from app.library.entry import Ability
from ui.window.models import Models
from ui.window.translation import reworded, tr
from ui.window.widgets import Action, Button, Frame, Label, LayoutPart, column, row, tooltip

if TYPE_CHECKING:
    from engine_ext import Placement

BUTTON_WIDTH = 116
_FIT_WIDTH = 132
_FIT_KINDS = {"vram": "badge", "ram": "badge", "disk": "tag", "none": "alarm"}
ABILITIES: dict[Ability, str] = {
    "thinking": tr("Thinks"),
    "tools": tr("Tools"),
    "pictures": tr("Pictures"),
    "embedding": tr("Embedding"),
    "reranking": tr("Reranker"),
}


def set_kind(widget: QWidget, kind: str) -> None:
    if widget.property("kind") != kind:
        widget.setProperty("kind", kind)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def ability_tags(abilities: Iterable[Ability]) -> list[Label]:
    return [Label(ABILITIES.get(each, each), "tag") for each in abilities]


def model_row(words: LayoutPart, *controls: LayoutPart) -> Frame:
    """For a card of ruled rows. The words take the slack."""
    layout = row(words, 8, *controls, margins=(0, 12, 0, 12))
    layout.setStretch(0, 1)
    return Frame(layout=layout)


def remark_card(text: str, *buttons: Button) -> Frame:
    """What stands in the place of an empty list."""
    words = Label(text, "muted", wrap=True).centred()
    return Frame("card", column(words, row(None, *buttons, None), gap=14, margins=32))


class Fit(Frame):
    """Whether a model fits, and how fast it should be: one above the other, or `inline`."""

    def __init__(self, *, inline: bool = False) -> None:
        super().__init__()
        self._badge, self._speed = Label(kind="tag"), Label(kind="small")
        if inline:
            self.setLayout(row(self._badge, self._speed))
        else:
            self._speed.setAlignment(Qt.AlignmentFlag.AlignRight)
            self.setLayout(column(None, row(None, self._badge), self._speed, None, gap=3))
            self.setMinimumWidth(_FIT_WIDTH)
        self.show_plan(None)

    def show_plan(self, plan: Placement | str | None) -> None:
        """A text is the reason that the model cannot run, and None that this is not known yet."""
        if plan is None or isinstance(plan, str):
            self.show_words(tr("Cannot run") if plan else "", "alarm", plan or "")
        else:
            self.show_words(tr(wording.fit_in_words(plan)), _FIT_KINDS[plan.fit], plan.summary)
            self._speed.setText(tr("est. {0} tok/s", wording.speed_range(plan)))
            self._speed.setVisible(plan.decode_tps is not None)

    def show_words(self, text: str, kind: str = "tag", explanation: str = "") -> None:
        self._badge.setText(text)
        self._badge.setVisible(bool(text))
        set_kind(self._badge, kind)
        self._speed.hide()
        self.setToolTip(tooltip(reworded(explanation)) if explanation else "")


class GetButton(Frame):
    """Downloads a model. Then it says how far that has come, and at last it loads the model."""

    def __init__(
        self,
        models: Models,
        address: Address,
        matches: Callable[[ModelEntry], bool],
        download: Action,
        *,
        text: str = tr("Download"),
        primary: bool = False,
    ) -> None:
        super().__init__()
        self._models, self._address, self._matches = models, address, matches
        self._download, self._text = download, text
        self._button = Button(text, self._press, "primary" if primary else "plain")
        self._button.setMinimumWidth(BUTTON_WIDTH)
        self.setLayout(row(self._button))
        models.changed.connect(self._refresh)
        models.arrivals.progressed.connect(self._refresh)
        self._shown: tuple[str, str, bool] | None = None
        self._refresh()

    def _entry(self) -> ModelEntry | None:
        entries = self._models.entries or ()
        return next((each for each in entries if each.online and self._matches(each)), None)

    def _press(self) -> None:
        if entry := self._entry():
            self._models.load(entry)
        elif self._address in self._models.arrivals.downloads:
            self._models.arrivals.resume(self._address)
        else:
            self._download()

    def _refresh(self) -> None:
        if (look := self._look()) != self._shown:
            self._shown = text, icon, enabled = look
            self._button.present(text, icon)
            self._button.setEnabled(enabled)

    def _look(self) -> tuple[str, str, bool]:
        if entry := self._entry():
            if entry.task != "chat":
                return tr("Installed"), "check", False
            in_use = self._models.is_in_use(entry)
            return (tr("In use"), "check", False) if in_use else (tr("Load"), "play", True)
        download = self._models.arrivals.downloads.get(self._address)
        if download is None:
            return self._text, "download-simple", True
        if download.state in ("paused", "failed"):
            return tr("Resume"), "download-simple", True
        if download.state == "queued":
            return tr("Queued"), "clock", False
        return f"{download.done / (download.total or 1e18):.0%}", "download-simple", False


def new_dialog(parent: QWidget, title: str) -> QDialog:
    """It belongs to the window, since a list's row may be replaced while it is open."""
    dialog = QDialog(parent.window())
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(440)
    dialog.finished.connect(dialog.deleteLater)
    return dialog


def confirm(
    parent: QWidget, question: str, effect: str, verb: str, action: Action, *, deletes: bool = False
) -> None:
    dialog = new_dialog(parent, verb)
    words = Label(question, "heading", wrap=True), Label(effect, "muted", wrap=True)
    accept = Button(verb, dialog.accept, "danger" if deletes else "primary")
    buttons = row(None, Button(tr("Not now"), dialog.reject), accept)
    dialog.setLayout(column(*words, 12, buttons, margins=24))
    dialog.accepted.connect(action)
    dialog.open()


def download_if_sensible(parent: QWidget, plan: Placement | None, download: Action) -> None:
    if plan and plan.fit == "none":
        question = tr("This model does not fit on this PC.")
        confirm(parent, question, reworded(plan.summary), tr("Download anyway"), download)
    else:
        download()


def choose_model_files(parent: QWidget, models: Models) -> None:
    names, _ = QFileDialog.getOpenFileNames(
        parent, tr("Add models"), "", tr("GGUF models (*.gguf)")
    )
    models.add(*map(Path, names))


def choose_model_folder(parent: QWidget, models: Models) -> None:
    if name := QFileDialog.getExistingDirectory(parent, tr("Add the models in a folder")):
        models.add(Path(name))

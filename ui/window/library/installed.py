"""The models on this PC: the library's, those of other programs, and where new ones go."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit

from app import paths
from app.library import ModelEntry
from ui.window import figures
from ui.window.background import Task
from ui.window.library.details import DetailsDialog
from ui.window.library.parts import ABILITIES, Fit, ability_tags, confirm, model_row, remark_card
from ui.window.library.token_dialog import ask_for_token
from ui.window.models import Models
from ui.window.options import setting_row, settings_card
from ui.window.translation import reworded, tr
from ui.window.widgets import Button, Choice, Frame, Label, ShortLabel, clear, column, row

_IDLE_TIMES = {
    0: tr("Never"),
    5: tr("After 5 minutes"),
    15: tr("After 15 minutes"),
    60: tr("After an hour"),
}
_ORDERS: dict[str, Callable[[ModelEntry], Any]] = {
    tr("Oldest first"): lambda _: 0,  # as the library has them
    tr("By name"): lambda entry: entry.name.casefold(),
    tr("Largest first"): lambda entry: -entry.bytes,
    tr("Smallest first"): lambda entry: entry.bytes,
}
_MIN_FILTERED = 4  # models, before a filter is worth its room
_USE_WIDTH = 84
_FOR_SEARCH = tr("Projects and the API load it when they need it, beside the chat model.")
_OFFLINE = tr("Its file is not there: connect the drive that holds it.")


class Installed(Frame):
    catalogue_wanted = Signal()

    def __init__(self, models: Models) -> None:
        super().__init__()
        self._models = models
        self._entries, self._found = column(), column()
        self._listed: object = None
        self._filter = QLineEdit(placeholderText=tr("Filter by name, quant or ability"))
        self._filter.setAccessibleName(tr("Filter the models"))
        self._filter.setClearButtonEnabled(True)
        self._filter.textChanged.connect(self._list_entries)
        self._order = Choice(tr("Order of the models"), {name: name for name in _ORDERS})
        self._order.setFixedWidth(150)
        self._order.currentIndexChanged.connect(self._list_entries)
        self._tools = Frame(layout=row(self._filter, self._order, margins=(0, 0, 0, 14)))
        self._folder = Label(kind="small", wrap=True)
        self._folder.setMinimumWidth(1)
        self._usual_folder = Button(tr("Reset"), lambda: self._set_folder(None), "quiet")
        preferences = column(
            Label(tr("Storage and memory"), "heading"), self._preferences(), gap=10
        )
        lists = self._tools, self._entries, self._found
        self.setLayout(column(*lists, 28, preferences, None, gap=0))
        models.changed.connect(self._list_entries)
        models.arrivals.searched.connect(self._list_found)
        models.forecasts.changed.connect(self._show_folder)
        self._list_entries()
        self._list_found()
        self._show_folder()

    def _list_entries(self) -> None:
        """A load changes no entry, and its rows follow it by themselves."""
        library, words = self._models.entries or [], self._filter.text().casefold().split()
        self._tools.setVisible(len(library) >= _MIN_FILTERED or bool(words))
        entries = [each for each in library if all(word in _searched(each) for word in words)]
        entries.sort(key=_ORDERS[self._order.currentData()])
        listed = bool(library), [(replace(x, options={}), x.online) for x in entries]
        if listed == self._listed:
            return
        self._listed = listed
        clear(self._entries)
        if entries:
            self._entries.addWidget(settings_card(*(_Row(self._models, x) for x in entries)))
        elif library:
            show_all = Button(tr("Show all"), self._filter.clear)
            self._entries.addWidget(remark_card(tr("No model has those words."), show_all))
        else:
            browse = Button(tr("See the catalogue"), self.catalogue_wanted.emit, "primary")
            text = tr(
                "No models yet. Download one, or drop a GGUF file or a folder on this window."
            )
            self._entries.addWidget(remark_card(text, browse))

    def _list_found(self) -> None:
        arrivals = self._models.arrivals
        clear(self._found)
        found = arrivals.found
        if not (found and (found.models or found.passed_over)):
            return
        head = row(Label(tr("Found in other programs"), "heading"), None)
        if len(found.models) > 1:
            head.addWidget(
                Button(tr("Add all"), lambda: arrivals.keep(found.models), "quiet", "plus")
            )
        rows = [self._found_row(each) for each in found.models]
        if found.passed_over:
            reasons = Label("\n".join(found.passed_over), "small", wrap=True)
            reasons.setMinimumWidth(1)
            reasons.hide()
            count = len(found.passed_over)
            summary = Label(tr("{0} that Arclight cannot use", figures.files(count)), "muted")
            why = Button(tr("Why"), lambda: reasons.setVisible(reasons.isHidden()), "quiet")
            rows.append(model_row(column(row(summary, None, why), reasons)))
        section = column(head, settings_card(*rows), gap=10, margins=(0, 28, 0, 0))
        self._found.addWidget(Frame(layout=section))

    def _found_row(self, entry: ModelEntry) -> Frame:
        add = Button(tr("Add"), lambda: self._models.arrivals.keep([entry]), icon="plus")
        add.setMinimumWidth(_USE_WIDTH)
        return model_row(column(ShortLabel(entry.name, "strong"), _facts(entry), gap=6), add)

    def _preferences(self) -> Frame:
        idle = Choice(tr("Unload when idle"), _IDLE_TIMES)
        idle.setFixedWidth(190)
        idle.choose(self._models.idle_minutes)
        idle.currentIndexChanged.connect(lambda: self._models.set_idle_minutes(idle.currentData()))
        return settings_card(
            setting_row(
                tr("Folder for downloads"),
                self._folder,
                self._usual_folder,
                Button(tr("Change…"), self._choose_folder),
            ),
            setting_row(
                tr("Unload when idle"),
                Label(tr("Frees the memory. Your next message loads the model again."), "small"),
                idle,
            ),
            setting_row(
                tr("Hugging Face token"),
                Label(tr("For gated and private models."), "small"),
                Button(tr("Set…"), lambda: ask_for_token(self)),
            ),
        )

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, tr("Folder for downloads")):
            self._set_folder(Path(name))

    def _set_folder(self, folder: Path | None) -> None:
        models = self._models

        def done(_: None) -> None:
            models.refresh(then=models.forecasts.refresh)
            models.notices.remark(tr("New downloads go there. The models that you have stay put."))

        Task(self, lambda: models.library.set_folder(folder), done, models.notices.problem)

    def _show_folder(self) -> None:
        outlook = self._models.forecasts.outlook
        self._usual_folder.setVisible(bool(outlook and outlook.folder != paths.models_folder()))
        if outlook:
            free = outlook.free_bytes
            room = tr("its drive is absent") if free is None else tr("{0} free", figures.size(free))
            self._folder.setText(f"{outlook.folder} · {room}")


class _Row(Frame):
    def __init__(self, models: Models, entry: ModelEntry) -> None:
        super().__init__()
        self._models, self._entry = models, entry
        self._state, self._fit = Label(kind="badge"), Fit()
        self._use = Button(tr("Load"), self._toggle)
        self._use.setMinimumWidth(_USE_WIDTH)
        words = column(
            row(ShortLabel(entry.name, "heading"), self._state, None), _facts(entry), gap=6
        )
        if note := entry.note if entry.online else _OFFLINE:
            words.addWidget(Label(reworded(note), "small", wrap=True))
        details = Button(
            tr("Memory plan and settings"), self._show_details, "icon", "sliders-horizontal"
        )
        more = row(details, Button(tr("Remove"), self._confirm_removal, "icon", "trash"), gap=0)
        self.setLayout(column(model_row(words, self._fit, 4, self._use, more)))
        if entry.task != "chat":
            self._use.hide()
            details.hide()
        models.changed.connect(self._refresh)
        models.forecasts.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        models, entry, outlook = self._models, self._entry, self._models.forecasts.outlook
        in_use = models.is_in_use(entry)
        self._state.setText(tr("Loaded") if models.loaded else tr("Loading…"))
        self._state.setVisible(in_use)
        self._use.present(
            tr("Load") if not in_use else tr("Unload") if models.loaded else tr("Cancel")
        )
        self._use.setEnabled(in_use or entry.online)
        if not entry.online:
            self._fit.show_words(tr("Offline"))
        elif entry.task != "chat":
            self._fit.show_words(tr("For search"), explanation=_FOR_SEARCH)
        else:
            self._fit.show_plan(outlook.entries.get(entry.name) if outlook else None)

    def _toggle(self) -> None:
        if self._models.is_in_use(self._entry):
            self._models.unload()
        else:
            self._models.load(self._entry)

    def _show_details(self) -> None:
        DetailsDialog(self, self._models, self._entry).open()

    def _confirm_removal(self) -> None:
        models, entry = self._models, self._entry
        if entry.path not in entry.own_files:
            effect = tr("The file stays where it is.")
        elif entry.online:
            size = figures.size(entry.bytes)
            effect = tr(
                "This deletes its files ({0}), apart from any that another model needs.", size
            )
        else:
            effect = tr("If its drive is absent, its files stay there, and Arclight forgets them.")
        question, deletes = tr("Remove {0}?", entry.name), entry.path in entry.own_files
        confirm(self, question, effect, tr("Remove"), lambda: models.remove(entry), deletes=deletes)


def _searched(entry: ModelEntry) -> str:
    facts = entry.name, entry.quant, entry.architecture, entry.repository or "", entry.source
    abilities = (f"{each} {ABILITIES.get(each, '')}" for each in entry.abilities)
    return " ".join([*facts, *abilities]).casefold()


def _facts(entry: ModelEntry) -> Frame:
    origin = entry.repository or entry.source or str(entry.path.parent)
    facts = ShortLabel(" · ".join([entry.quant, figures.size(entry.bytes), origin]), "small")
    tags = ability_tags(entry.abilities)
    return Frame(layout=row(*tags, *([2] if tags else []), facts, None, gap=4))

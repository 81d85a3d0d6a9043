"""One project: its name, its instructions, its files and its chats."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPlainTextEdit

from app.conversations.store import Summary
from app.conversations.tree import MAX_TITLE, clean_title
from app.projects.folders import readable
from app.projects.project import Project
from ui.window.background import Task
from ui.window.library.parts import model_row, new_dialog, remark_card
from ui.window.models import Models
from ui.window.options import setting_row, settings_card
from ui.window.projects.search_card import SearchCard
from ui.window.projects.status import status_of
from ui.window.session import Session
from ui.window.switch import Switch
from ui.window.translation import reworded, tr
from ui.window.widgets import (
    Button,
    Frame,
    Label,
    Page,
    Progress,
    ShortLabel,
    clear,
    column,
    row,
    single_shot,
    tooltip,
)

_SAVE_MILLISECONDS = 500
_MAX_NOTES, _MAX_ROWS = 50, 100  # that are shown
_NO_FILES = tr("Add files or folders, or drop them here. They are read again whenever they change.")
_PINNING = tr(
    "The model reads a pinned project while the PC is idle, so its first answer is quick."
)
_REMOVAL = tr("Its index and its copy of the text are deleted. Your own files stay where they are.")


class ProjectEditor(Page):
    left = Signal()

    def __init__(self, project: Project, session: Session, models: Models) -> None:
        super().__init__(760)
        self.project, self._session, self._notices = project, session, models.notices
        self._name = QLineEdit(project.settings.name, maxLength=MAX_TITLE)
        self._name.setProperty("kind", "title")
        self._name.setAccessibleName(tr("Name of the project"))
        self._name.editingFinished.connect(self._save)
        self._instructions = QPlainTextEdit(tabChangesFocus=True)
        self._instructions.setPlainText(project.settings.instructions)
        self._instructions.setProperty("kind", "field")
        self._instructions.setAccessibleName(tr("Instructions"))
        self._instructions.setPlaceholderText(tr("What the model should know or do in these chats"))
        self._instructions.setFixedHeight(84)
        pause = single_shot(self, _SAVE_MILLISECONDS, self._save)
        self._instructions.textChanged.connect(pause.start)
        self._pin = Button(tr("Pin"), self._toggle_pin, "quiet", "push-pin")
        self._pin.setCheckable(True)
        self._pin.setToolTip(tooltip(_PINNING))
        self._status, self._bar = ShortLabel(kind="small"), Progress(tr("Indexing"))
        self._notes = Label(kind="small", wrap=True)
        self._notes.setMinimumWidth(1)
        self._left_out = Button("", self._toggle_notes, "quiet", "warning-circle")
        self._paths, self._chats, self._search = column(), column(), SearchCard(project, models)
        self._summaries: list[Summary] = []
        self.add(
            row(Button(tr("All projects"), self.left.emit, "quiet", "arrow-left"), None),
            row(
                self._name,
                self._pin,
                Button(tr("Remove the project"), self._confirm_removal, "icon", "trash"),
                Button(tr("New chat here"), partial(session.open_in, project), "primary", "plus"),
            ),
            column(Label(tr("Instructions"), "heading"), self._instructions),
            column(
                row(
                    Label(tr("Files"), "heading"),
                    None,
                    Button(tr("Add files…"), self._choose_files, icon="file-plus"),
                    Button(tr("Add a folder…"), self._choose_folder, icon="folder-plus"),
                ),
                self._paths,
                self._bar,
                row(self._status, None, self._left_out),
                self._notes,
            ),
            column(Label(tr("Search"), "heading"), self._search),
            column(Label(tr("Chats"), "heading"), self._chats),
            None,
        )
        self._notes.hide()
        session.listed.connect(self._find_chats)
        self._list_paths()
        self.refresh()

    def rename(self) -> None:
        self._name.setFocus()
        self._name.selectAll()

    def add_paths(self, paths: Sequence[Path]) -> None:
        every = (*self.project.settings.paths, *(str(each.absolute()) for each in paths))
        self._change(paths=tuple(dict.fromkeys(every)))
        self._list_paths()

    def refresh(self) -> None:
        project = self.project
        (words, share), notes = status_of(project), project.status.notes
        if self._session.warming.reading is project:
            words += tr(" · The model is reading it ahead of your first question")
        self._status.setText(words if project.settings.paths else "")
        self._bar.setVisible(share != 1 and bool(project.settings.paths))
        self._bar.show_share(share)
        self._pin.setChecked(project.settings.pinned)
        self._left_out.setVisible(bool(notes))
        text = (
            tr("1 thing left out")
            if len(notes) == 1
            else tr("{0} things left out", f"{len(notes):,}")
        )
        if text != self._left_out.accessibleName():
            self._left_out.present(text, "warning-circle")
        more = [tr("And {0} more.", f"{len(notes) - _MAX_NOTES:,}")] * (len(notes) > _MAX_NOTES)
        self._notes.setText("\n".join([*map(reworded, notes[:_MAX_NOTES]), *more]))
        if project.status.step == "failed":
            self._notes.show()

    def showEvent(self, event: QShowEvent) -> None:
        self.project.refresh()
        self._find_chats()
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._save()
        super().hideEvent(event)

    def _change(self, **values: Any) -> None:
        if self._session.projects.get(self.project.id):
            with self._notices.reporting():
                self.project.change(**values)
            self._session.changed.emit()

    def _save(self) -> None:
        settings = self.project.settings
        name = clean_title(self._name.text()) or settings.name
        instructions = readable(self._instructions.toPlainText())
        if (name, instructions) != (settings.name, settings.instructions):
            self._change(name=name, instructions=instructions)

    def _toggle_pin(self) -> None:
        self._change(pinned=self._pin.isChecked())

    def _toggle_notes(self) -> None:
        self._notes.setVisible(self._notes.isHidden())

    def _choose_files(self) -> None:
        self.add_paths([*map(Path, QFileDialog.getOpenFileNames(self, tr("Add files"))[0])])

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, tr("Add a folder")):
            self.add_paths([Path(name)])

    def _list_paths(self) -> None:
        clear(self._paths)
        paths = self.project.settings.paths
        rows = [self._path_row(each) for each in paths[-_MAX_ROWS:]]
        if earlier := paths[:-_MAX_ROWS]:
            words = Label(tr("{0} more, added earlier", f"{len(earlier):,}"), "muted")
            take_out = Button(tr("Take them out"), partial(self._take_out, *earlier), "quiet")
            rows.insert(0, model_row(words, take_out))
        self._paths.addWidget(settings_card(*rows) if rows else remark_card(_NO_FILES))

    def _path_row(self, path: str) -> Frame:
        name, parent = readable(Path(path).name or path), readable(Path(path).parent)
        words = row(ShortLabel(name, "strong"), ShortLabel(parent, "small"), None)
        take_out = Button(tr("Take out"), partial(self._take_out, path), "icon", "x")
        take_out.setAccessibleName(tr("Take out {0}", name))
        return Frame(layout=row(words, take_out, margins=(0, 4, 0, 4)))

    def _take_out(self, *paths: str) -> None:
        self._change(paths=tuple(x for x in self.project.settings.paths if x not in paths))
        self._list_paths()

    def _find_chats(self) -> None:
        if self.isVisible():
            find = partial(self._session.disk.summaries, project=self.project.id)
            Task(self, find, self._list_chats, self._notices.problem)

    def _list_chats(self, summaries: list[Summary]) -> None:
        self._summaries = summaries
        clear(self._chats)
        buttons = [
            Button(
                each.title[:80], partial(self._session.open, each.id), "nav", "chat-circle"
            ).wide()
            for each in summaries[:_MAX_ROWS]
        ]
        card = Frame("card", column(*buttons, gap=0, margins=6))
        self._chats.addWidget(card if buttons else Label(tr("None yet."), "muted"))

    def _confirm_removal(self) -> None:
        dialog = new_dialog(self, tr("Remove the project"))
        chats = Switch(tr("Delete its chats too"))
        about = Label(tr("Otherwise they are kept, with whatever they quote."), "small")
        offer = setting_row(chats.accessibleName(), about, chats)
        question = Label(tr("Remove {0}?", self.project.settings.name), "heading", wrap=True)
        buttons = (
            Button(tr("Not now"), dialog.reject),
            Button(tr("Remove"), dialog.accept, "danger"),
        )
        effect = Label(_REMOVAL, "muted", wrap=True)
        dialog.setLayout(column(question, effect, offer, 12, row(None, *buttons), margins=24))
        offer.setVisible(bool(self._summaries))
        remove = partial(self._session.remove_project, self.project)
        dialog.accepted.connect(lambda: remove(with_chats=chats.isChecked()))
        dialog.open()

"""Where a message is written: its text, files and pictures, and how much context it will take."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from app.chat.summary import tokens_used
from app.conversations.tree import Draft
from app.dictation.audio import is_audio
from app.documents.limits import MAX_TEXT_LENGTH
from app.service.service import ChatService
from app.settings import SettingsFile
from engine_ext import DETAILS
from ui.window.chat.costs import Costs, DraftPart
from ui.window.chat.dictation import Dictation
from ui.window.chat.editor import MessageEditor
from ui.window.chat.given import Reader, file_readers, text_reader
from ui.window.chat.intake import Intake, Room
from ui.window.chat.sight import SightNotice
from ui.window.chat.tray import Tray
from ui.window.models import Models
from ui.window.notices import Notices
from ui.window.session import Session
from ui.window.tools.costs import ToolCosts
from ui.window.tools.menu import ToolsButton
from ui.window.translation import grouped, tr
from ui.window.widgets import Button, Choice, Frame, Label, column, row, single_shot

_SAVE_MILLISECONDS = 400
_LONG_TRANSCRIPT = 2000  # characters
_EFFORTS = {
    "": tr("Default effort"),
    "low": tr("Low effort"),
    "medium": tr("Medium effort"),
    "high": tr("High effort"),
}
_DETAILS = {"low": tr("Low detail"), "standard": tr("Standard detail"), "full": tr("Full detail")}


class Composer(Frame):
    def __init__(
        self,
        session: Session,
        models: Models,
        service: ChatService,
        settings: SettingsFile,
        notices: Notices,
    ) -> None:
        super().__init__("composer")
        self._session, self._models = session, models
        self._settings, self._notices = settings, notices
        self._counted_for = models.answering
        self._draft_tokens = 0
        self._unsaved: dict[str, Draft] = {}  # while the disk is full
        self._intake = Intake(session, self._room)
        self._send_when_read = False
        self._refusals: list[str] = []  # they go when the draft does
        self._pause = single_shot(self, _SAVE_MILLISECONDS, self._draft_settled)
        self._costs = Costs(self, lambda: models.manager.answerer)
        self._tray = Tray(self._costs)
        self._sight = SightNotice(models)
        self.dictation = Dictation(settings, notices)
        self.editor = MessageEditor(tr("Message"), settings.values.text_size)
        self._thinking = Button(tr("Think"), self._change_reasoning, "quiet", "lightbulb")
        self._thinking.setCheckable(True)
        self._effort = Choice(tr("Reasoning effort"), _EFFORTS, "quiet")
        self._detail = Choice(tr("Picture detail"), _DETAILS, "quiet")
        self._detail.setToolTip(tr("More detail reads small print better, and takes longer"))
        self._detail.choose(settings.values.picture_detail)
        self.meter = Label(kind="small")
        self.meter.setToolTip(tr("About how many tokens of the model's context this chat takes"))
        self._button = Button(tr("Send"), self._send_or_stop, "send", "arrow-up-bold")
        self.tool_costs = ToolCosts(self, service)
        self.tools = ToolsButton(session, self.tool_costs)
        attach = Button(tr("Attach a picture or a file"), self.choose_files, "icon", "paperclip")
        choices = attach, self.tools, self._thinking, self._effort
        tools = row(*choices, None, self.meter, 6, self.dictation.button, self._button, gap=4)
        held = row(self._tray, self._detail)
        held.setStretch(0, 1)
        held.setAlignment(self._detail, Qt.AlignmentFlag.AlignTop)
        parts = self._sight, self.dictation, held, self._intake, self.editor, tools
        self.setLayout(column(*parts, gap=6, margins=(12, 10, 10, 10)))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # first, or the proxy would take it on
        self.setFocusProxy(self.editor)
        self._connect()

    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def choose_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, tr("Attach pictures or documents"))
        self.attach_files([Path(name) for name in names])

    def attach_files(self, files: list[Path]) -> None:
        self.dictation.take(filter(is_audio, files))
        self.attach(file_readers([each for each in files if not is_audio(each)]))

    def attach(self, readers: Iterable[Reader]) -> None:
        """They are read one after another, so that they keep their order."""
        self._intake.add(readers)

    def stop_reading(self) -> None:
        self._intake.stop()
        self._send_when_read = False

    def _connect(self) -> None:
        self.editor.submitted.connect(self._send)
        self.editor.textChanged.connect(self._edited)
        self.editor.long_text_given.connect(self._attach_paste)
        self.dictation.heard.connect(self._write_down)
        self._effort.activated.connect(self._change_reasoning)
        self._detail.activated.connect(self._change_detail)
        self._tray.edited.connect(self._draft_settled)
        self._intake.arrived.connect(self._add)
        self._intake.refused.connect(self._refuse)
        self._intake.finished.connect(self._send_if_waiting)
        self._costs.changed.connect(self._show_costs)
        self._costs.failed.connect(self._notices.problem)
        self._session.closing.connect(self._save_draft)
        self._session.opened.connect(self._open)
        self._session.deleted.connect(self.editor.pass_undo_on)
        self._session.sent.connect(self._open)
        self._session.returned.connect(self._open)
        self._session.changed.connect(self._refresh)
        self._models.changed.connect(self._draft_settled)

    def _room(self) -> Room:
        loaded, chosen = self._models.answering, self._models.chosen
        sees = loaded.sees if loaded else bool(chosen and "pictures" in chosen.abilities)
        return Room(self._tray.held, sees, DETAILS[self._detail.currentData()])

    def _add(self, found: Draft) -> None:
        held = self._tray.held
        if found.pictures and not self._models.answering:
            self._models.ensure_loaded()
        for note in filter(None, (each.note for each in found.attachments)):
            self._send_when_read = False  # not without having been told
            self._refusals.append(note)
            self._notices.advice(note)
        self._hold(Draft("", held.attachments + found.attachments, held.pictures + found.pictures))

    def _refuse(self, problem: str) -> None:
        self._tell(problem)
        self._send_when_read = False

    def _send_if_waiting(self) -> None:
        if self._send_when_read:
            self._send()

    def _tell(self, refusal: str) -> None:
        self._refusals.append(refusal)
        self._notices.problem(refusal)

    def _attach_paste(self, text: str) -> None:
        if len(text) > MAX_TEXT_LENGTH:
            self._tell(
                tr("That is over {0} characters: paste a part of it.", f"{MAX_TEXT_LENGTH:,}")
            )
        else:
            self.attach([text_reader(text)])

    def _write_down(self, words: str, file_name: str) -> None:
        if file_name and len(words) > _LONG_TRANSCRIPT:
            self.attach([text_reader(words, tr("Transcript of {0}", file_name))])
            return
        cursor = self.editor.textCursor()
        cursor.clearSelection()  # the words come late, and must not replace any
        before = self.editor.document().characterAt(cursor.position() - 1).strip("\0").strip()
        cursor.insertText(" " * bool(before) + words)
        self.editor.setTextCursor(cursor)

    def _hold(self, draft: Draft) -> None:
        self._tray.hold(draft, self._session.picture_source())
        self._draft_settled()

    def _draft(self) -> Draft:
        return replace(self._tray.held, text=self.editor.text())

    def _open(self) -> None:
        self.stop_reading()
        while self._refusals:
            self._notices.dismiss(self._refusals.pop())
        draft = self._unsaved.get(self._draft_key(), self._session.conversation.draft)
        self.editor.show_text(draft.text)
        self._hold(draft)

    def _edited(self) -> None:
        if not self._pause.isActive():
            self._pause.start()
        self._refresh_button()

    def _save_draft(self) -> None:
        if self._draft() != self._session.conversation.draft:
            self._session.change(draft=self._draft())
        self._unsaved.pop(self._draft_key(), None)
        if self._draft() != self._session.conversation.draft:
            self._unsaved[self._draft_key()] = self._draft()

    def _draft_key(self) -> str:
        conversation = self._session.conversation
        return (
            conversation.id if conversation.title or conversation is self._session.temporary else ""
        )

    def _draft_settled(self) -> None:
        self._save_draft()
        draft, model, source = self._draft(), self._models.answering, self._session.picture_source()
        if model is not self._counted_for:
            self._counted_for = model
            self._costs.want((), source)
        if model:
            parts: list[DraftPart] = [draft.text, *(each.text for each in draft.attachments)]
            self._costs.want(
                filter(None, [*parts, *(draft.pictures if model.sees else ())]), source
            )
        self._refresh()

    def _change_reasoning(self) -> None:
        chosen = {"thinking": self._thinking.isChecked(), "effort": self._effort.currentData()}
        self._session.change(setup=replace(self._session.conversation.setup, **chosen))
        self._refresh()

    def _change_detail(self) -> None:
        name, held = self._detail.currentData(), self._tray.held
        with self._notices.reporting():
            self._settings.change(picture_detail=name)
        pictures = tuple(replace(each, max_tokens=DETAILS[name]) for each in held.pictures)
        self._hold(replace(held, pictures=pictures))

    def _send_or_stop(self) -> None:
        if self._session.reply:
            self._session.stop()
        else:
            self._send()

    def _can_send(self) -> bool:
        draft, model = self._draft(), self._models.answering
        has_content = draft.text.strip() or draft.attachments or draft.pictures
        unseen = draft.pictures and model and not model.sees
        return bool(self._session.can_reply() and has_content and not unseen)

    def _send(self) -> None:
        self._send_when_read = self._intake.is_busy
        if not self._intake.is_busy and self._can_send():
            self._unsaved.pop(self._draft_key(), None)
            if not self._session.send(self._draft(), self._costs.hand_over):
                self._save_draft()

    def _refresh(self) -> None:
        model, conversation = self._models.answering, self._session.conversation
        hint = tr("Message, or drop a picture or a file")
        if remote := self._models.manager.remote:
            hint = tr("Message, which goes to {0}", remote.server.host)
        elif not self._models.chosen:
            hint = tr("Get a model first")
        self.editor.setPlaceholderText(hint)
        self.editor.viewport().update()  # Qt does not redraw a changed placeholder
        self._thinking.setVisible(bool(model and model.has_thinking_switch))
        self._thinking.setChecked(conversation.setup.thinking)
        thinks = conversation.setup.thinking or self._thinking.isHidden()
        self._effort.setVisible(bool(model and model.has_effort and thinks))
        self._effort.choose(conversation.setup.effort)
        drafted = bool(self._tray.held.pictures)
        self._detail.setVisible(drafted and not (model and not model.sees))
        self._sight.refresh(drafted, sent=any(each.pictures for each in conversation.branch()))
        self._show_costs()
        self._refresh_button()

    def _show_costs(self) -> None:
        self._tray.show_costs()
        if not (model := self._models.answering):
            self.meter.clear()
            return
        if (reply := self._session.reply) and reply.is_at_first and self.meter.text():
            return  # the true count comes with its end, or with that of its first step
        used = tokens_used(self._session.conversation.branch())
        if (total := self._costs.total()) is not None:  # else the last stands, and none flickers
            self._draft_tokens = total
        used += self._draft_tokens
        self.meter.setText(grouped(f"{used:,} / {model.context:,}"))
        self.meter.setProperty("kind", "error" if used >= model.context else "small")
        self.meter.style().polish(self.meter)

    def _refresh_button(self) -> None:
        replying = self._session.reply is not None
        if replying != (self._button.accessibleName() == tr("Stop")):
            self._button.present(
                *((tr("Stop"), "stop-fill") if replying else (tr("Send"), "arrow-up-bold"))
            )
        self._button.setEnabled(replying or self._can_send())

"""The open conversation and the running reply: everything that a user can do to them."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from app.conversations import exchange, turns
from app.conversations.pictures import load_picture
from app.conversations.store import Store
from app.conversations.tree import AttachedPicture, Conversation, Draft, Message
from app.errors import AppError
from app.service.events import (
    Cancelled,
    ChatEvent,
    Failed,
    LastEvent,
    LoadProgress,
    PictureProgress,
)
from app.service.job import Job
from app.service.service import ChatService, ModelChoice
from engine_ext import ContextFullError, Cut, Picture, PromptProgress, ReplyRequest
from ui.window.background import JobWatcher, Task
from ui.window.chat import facts
from ui.window.models import Models
from ui.window.notices import Notices

_RETRY_MILLISECONDS = 3000


class Session(QObject):
    closing = Signal()  # the draft must be saved now: its conversation is closing or changing
    opened = Signal(str)  # with the id of a message to show, or an empty one for the end
    changed = Signal()  # the shown branch, or whether a reply is running
    sent = Signal()  # the draft has become a message
    returned = Signal()  # a message has gone back into the draft
    streamed = Signal()
    listed = Signal()  # the titles or their order

    def __init__(
        self, parent: QObject, service: ChatService, store: Store, models: Models, notices: Notices
    ) -> None:
        super().__init__(parent)
        self._service, self.store, self._models, self._notices = service, store, models, notices
        self.conversation = Conversation()
        self.reply: turns.Reply | None = None
        self._sent: Message | None = None  # from the composer, for the running reply
        self._refusal = ""
        self._encodings: list[Job] = []
        self._progress: LoadProgress | PictureProgress | PromptProgress | None = None
        self._preparing: Task[ReplyRequest] | None = None
        self._watcher: JobWatcher | None = None
        self._unsaved: list[turns.Reply] = []  # ended while the disk was full
        self._retry = QTimer(self, interval=_RETRY_MILLISECONDS)
        self._retry.timeout.connect(self._save_unsaved)
        self._save_problem = ""
        models.leaving.connect(self.stop)

    def open(self, conversation_id: str | None, message_id: str | None = None) -> None:
        """With no id, open the conversation that has not begun yet."""
        self.closing.emit()
        with self._notices.reporting():
            conversation = self._get(conversation_id) if conversation_id else self.store.blank()
            if message_id in conversation.messages and message_id not in (
                each.id for each in conversation.branch()
            ):
                turns.change(self.store, conversation, leaf=conversation.newest_leaf(message_id))
            self.conversation = conversation
            self.opened.emit(message_id or "")

    def change(self, **values: Any) -> None:
        """Set fields of the open conversation."""
        with self._notices.reporting():
            turns.change(self.store, self.conversation, **values)

    def picture_source(self) -> Callable[[AttachedPicture], Picture]:
        """Reads the open conversation's pictures, on any thread."""
        return functools.partial(load_picture, self.store, self.conversation.id)

    def can_reply(self) -> bool:
        return self.reply is None and self._models.chosen is not None

    def waiting_for(self) -> str:
        """What happens before the running reply's first word."""
        progress = self._models.loading or self._progress
        if isinstance(progress, LoadProgress):
            return f"{progress.step or 'Loading the model'}… {progress.fraction:.0%}"
        if isinstance(progress, PictureProgress):
            return f"Looking at the picture… {progress.fraction:.0%}"
        if progress is None and self._service.waiting:
            return "Waiting for the model to finish other work…"
        if progress and progress.done < progress.total:
            return f"Reading the conversation… {progress.done / progress.total:.0%}"
        return "Reading the conversation…"

    def send(self, draft: Draft) -> bool:
        """False if the message could not be saved, and so was not sent."""
        with self._notices.reporting():
            conversation = self.conversation
            asked = turns.ask(self.store, conversation, conversation.leaf, draft, draft=Draft())
            self.sent.emit()
            self.answer(asked)
            self._sent = asked
            return True
        return False

    def await_pictures(self, encodings: list[Job]) -> None:
        """Begun for the message just sent, these show as its progress and stop with it."""

        def follow(events: list[ChatEvent]) -> None:
            if events and self.reply and isinstance(events[-1], PictureProgress):
                self._progress = events[-1]
                self.streamed.emit()

        self._encodings = encodings
        for job in encodings:
            JobWatcher(self, job, follow)

    def edit(self, message: Message, text: str) -> None:
        """Add a version of the message. A changed question gets a new answer."""
        with self._notices.reporting():
            if message.role == "user":
                written = Draft(text, message.attachments, message.pictures)
                self.answer(turns.ask(self.store, self.conversation, message.parent, written))
            else:
                edited = Message(
                    parent=message.parent, role="assistant", content=text, model=message.model
                )
                turns.change(self.store, self.conversation, [edited], leaf=edited.id)
                self.changed.emit()

    def answer(self, question: Message) -> None:
        self._write(Message(parent=question.id, role="assistant"))

    def regenerate(self, message: Message) -> None:
        """A reply that has no text is not worth keeping as a version."""
        keep = message.content or message.reasoning
        self._write(Message(parent=message.parent, role="assistant") if keep else message)

    def go_on(self, message: Message) -> None:
        self._write(message)

    def stop(self) -> None:
        if self._watcher:
            self._watcher.job.cancel()
        else:
            self._end_now()

    def show_version(self, message: Message) -> None:
        self.change(leaf=self.conversation.newest_leaf(message.id))
        self.changed.emit()

    def delete_message(self, message: Message) -> None:
        conversation_id, leaf = self.conversation.id, self.conversation.leaf

        def undo() -> None:
            with self._notices.reporting():
                conversation = self._get(conversation_id)
                if message.parent is None or message.parent in conversation.messages:
                    turns.change(
                        self.store, conversation, removed.messages, files=removed.files, leaf=leaf
                    )
                    self.changed.emit()

        with self._notices.reporting():
            removed = turns.remove(self.store, self.conversation, message)
            self.changed.emit()
            count = len(removed.messages)
            what = "the message" if count == 1 else f"{count:,} messages"
            self._notices.remark(f"Deleted {what}.", ("Undo", undo))

    def update_conversation(self, conversation_id: str, **values: Any) -> None:
        with self._notices.reporting():
            turns.change(self.store, self._get(conversation_id), **values)
        self.listed.emit()

    def delete_conversation(self, conversation_id: str) -> None:
        with self._notices.reporting():
            if self.reply and self.reply.conversation.id == conversation_id:
                self._end_now()
            conversation = self._get(conversation_id)
            if conversation is self.conversation:
                self.open(None)
            files = self.store.picture_files(conversation_id)
            self.store.delete(conversation_id)
            self._service.forget(conversation_id)
            self._unsaved = [x for x in self._unsaved if x.conversation is not conversation]
            self.listed.emit()
            undo = "Undo", lambda: self._insert((conversation, files))
            self._notices.remark(f"Deleted “{conversation.title}”.", undo)

    def export(self, conversation_id: str, path: Path) -> None:
        def work() -> None:
            files = self.store.picture_files(conversation_id)
            exchange.export(self.store.load(conversation_id), files, path)

        done = f"Saved {path.name}."
        Task(self, work, lambda _: self._notices.remark(done), self._notices.problem)

    def import_from(self, path: Path) -> None:
        Task(self, lambda: exchange.read_export(path), self._insert, self._notices.problem)

    def restore(self, backup: Path | None) -> None:
        """Replace every conversation with a backup's, or with none."""
        self.close()

        def reopen(problem: str | None) -> None:
            self._notices.problem(problem or str(self.store.problem or ""))
            self.open(None)
            self.listed.emit()

        self.conversation = Conversation()
        self.opened.emit("")
        Task(self, lambda: self.store.restore(backup), reopen, reopen)

    def has_unsaved(self) -> bool:
        """Whether closing now would lose anything."""
        self.closing.emit()
        self._save_unsaved()
        in_memory = self.store.problem and self.store.summaries(1)
        return bool(self._unsaved or in_memory or (self.reply and self._save_problem))

    def close(self) -> None:
        """Stop the reply, and save what there is of it and of the draft."""
        self.closing.emit()
        self._end_now()
        self._save_unsaved()

    def _get(self, conversation_id: str) -> Conversation:
        replies = [*self._unsaved, *filter(None, [self.reply])]
        for conversation in (self.conversation, *(each.conversation for each in replies)):
            if conversation.id == conversation_id:
                return conversation
        return self.store.load(conversation_id)

    def _insert(self, whole: tuple[Conversation, dict[str, bytes]]) -> None:
        conversation, files = whole
        with self._notices.reporting():
            self.store.save(conversation, conversation.messages.values(), files=files)
            self.listed.emit()
            self.open(conversation.id)

    def _write(self, message: Message) -> None:
        if self.can_reply() and (model := self._models.chosen):
            with self._notices.reporting():
                self._models.ensure_loaded()
                message = replace(message, model=model.name)
                self.reply = turns.Reply(self.store, self.conversation, message)
                self._sent = None
                self._progress = PictureProgress(0, 0) if self._encodings else None
                self._notices.dismiss(self._refusal)
                loaded = self._models.loaded
                request = functools.partial(self.reply.request, loaded is None or loaded.sees)
                # Named, since a client of the API may switch models before this has its turn.
                choice = ModelChoice(model.path, self._models.options_for(model), model.name)
                ask = functools.partial(self._ask, choice)
                if self.reply.has_pictures():
                    self._preparing = Task(self, request, ask, self._cannot_ask)
                else:
                    ask(request())
        self.changed.emit()
        self.listed.emit()

    def _ask(self, model: ModelChoice, request: ReplyRequest) -> None:
        self._preparing = None
        self._watcher = JobWatcher(self, self._service.reply(request, model=model), self._receive)

    def _cannot_ask(self, problem: str) -> None:
        self._preparing = None
        self._receive([Failed(problem, AppError(problem))])

    def _receive(self, events: list[ChatEvent]) -> None:
        if not (reply := self.reply):
            return
        saved = self._save(reply, events)
        for event in events:
            if isinstance(event, LoadProgress | PictureProgress | PromptProgress):
                self._progress = event
            elif isinstance(event, Cut) and event.messages != reply.earlier_cut.messages:
                self._tell_of(event)
        if events and isinstance(events[-1], LastEvent):
            self.reply = self._watcher = None
            while self._encodings:
                self._encodings.pop().cancel()
            self._models.follow_service()
            if not saved:
                self._unsaved.append(reply)
                self._retry.start()
            elif isinstance(last := events[-1], Failed) and isinstance(
                last.error, ContextFullError
            ):
                self._take_back(reply.conversation, last.message)
            self.changed.emit()
        elif events or self._progress is None:
            self.streamed.emit()

    def _tell_of(self, cut: Cut) -> None:
        self.changed.emit()
        if cut.messages:
            oldest = facts.left_out(cut.messages)
            self._notices.remark(f"The context is full, so the model no longer sees {oldest}.")

    def _take_back(self, conversation: Conversation, reason: str) -> None:
        if self._sent:
            self.closing.emit()
            with self._notices.reporting():
                turns.take_back(self.store, conversation, self._sent)
                if conversation is self.conversation:
                    self.returned.emit()
                self._refusal = f"Your message is back in the composer. {reason}"
                self._notices.problem(self._refusal)

    def _end_now(self) -> None:
        """End the reply with what has arrived, and do not wait for the engine to stop."""
        if self._preparing:
            self._preparing.abandon()
            self._preparing = None
        if self._watcher:
            self._watcher.deliver()
        if self._watcher:
            self._watcher.abandon()
        self._receive([Cancelled()])

    def _save(self, reply: turns.Reply, events: list[ChatEvent]) -> bool:
        try:
            reply.take(events)
        except AppError as error:
            if str(error) != self._save_problem:  # once, and not twice a second
                self._save_problem = str(error)
                self._notices.problem(self._save_problem)
            return False
        if reply.message.state != "streaming":
            self._notices.dismiss(self._save_problem)
            self._save_problem = ""
        return True

    def _save_unsaved(self) -> None:
        self._unsaved = [reply for reply in self._unsaved if not self._save(reply, [])]
        if not self._unsaved:
            self._retry.stop()

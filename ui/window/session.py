"""The window's side of `ChatSession`: its timer, its signals, and its failures as notices."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from app.chat.session import ChatSession, Deletion
from app.chat.stored_reply import StoredReply
from app.conversations import exchange
from app.conversations.store import ConversationStore
from app.conversations.tree import Conversation, Draft, Message
from app.models.manager import ModelManager
from ui.window.background import POLL_MILLISECONDS, Task
from ui.window.notices import Notices


class Session(QObject):
    """The signals are the hooks of `ChatSession`, for widgets that may be deleted before it."""

    closing = Signal()
    opened = Signal(str)
    changed = Signal()
    sent = Signal()
    returned = Signal()
    listed = Signal()
    streamed = Signal()  # the reply in the open conversation has grown

    def __init__(
        self, parent: QObject, store: ConversationStore, models: ModelManager[Any], notices: Notices
    ) -> None:
        super().__init__(parent)
        self.store, self._notices = store, notices
        chat = self._chat = ChatSession(store, models, notices)
        self.replies = chat.replies
        self.open_edits: dict[str, Draft] = {}  # by message, so that they outlast its view
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        chat.closing.connect(self.closing.emit)
        chat.opened.connect(self.opened.emit)
        chat.changed.connect(self.changed.emit)
        chat.sent.connect(self.sent.emit)
        chat.returned.connect(self.returned.emit)
        chat.listed.connect(self.listed.emit)
        chat.replies.changed.connect(self._keep_polling)
        chat.replies.streamed.connect(self._stream)

        self.can_reply, self.picture_source = chat.can_reply, chat.picture_source
        self.stop, self.has_unsaved, self.close = chat.stop, chat.has_unsaved, chat.close
        reported = notices.reported
        self.open, self.change = reported(chat.open), reported(chat.change)
        self.send, self.edit = reported(chat.send), reported(chat.edit)
        self.answer, self.go_on = reported(chat.answer), reported(chat.go_on)
        self.regenerate, self.show_version = reported(chat.regenerate), reported(chat.show_version)
        self.update_conversation = reported(chat.update_conversation)
        self.forget = reported(chat.forget)

    @property
    def conversation(self) -> Conversation:
        return self._chat.conversation

    @property
    def reply(self) -> StoredReply | None:
        """The one that is running in the open conversation."""
        return self._chat.reply

    def waiting_for(self) -> str:
        return self.replies.waiting_for(self.conversation.id)

    def delete_message(self, message: Message) -> None:
        with self._notices.reporting():
            self._offer_undo(self._chat.delete_message(message))

    def delete_conversation(self, conversation_id: str) -> None:
        with self._notices.reporting():
            self._offer_undo(self._chat.delete_conversation(conversation_id))

    def export(self, conversation_id: str, path: Path) -> None:
        def work() -> None:
            files = self.store.picture_files(conversation_id)
            exchange.export(self.store.load(conversation_id), files, path)

        done = f"Saved {path.name}."
        Task(self, work, lambda _: self._notices.remark(done), self._notices.problem)

    def import_from(self, path: Path) -> None:
        insert = self._notices.reported(self._chat.insert)
        Task(self, lambda: exchange.read_export(path), lambda x: insert(*x), self._notices.problem)

    def restore(self, backup: Path | None) -> None:
        """Go back to a backup, or with None start afresh."""

        def reopen(problem: str | None) -> None:
            self._notices.problem(problem or str(self.store.problem or ""))
            self.open(None)
            self.listed.emit()

        self._chat.let_go()
        Task(self, lambda: self.store.restore(backup), reopen, reopen)

    def _offer_undo(self, deletion: Deletion) -> None:
        undo = "Undo", self._notices.reported(deletion.undo)
        self._notices.remark(f"Deleted {deletion.what}.", undo)

    def _keep_polling(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _poll(self) -> None:
        self.replies.poll()
        if not self.replies.is_busy():
            self._timer.stop()

    def _stream(self, conversation: Conversation) -> None:
        if conversation is self.conversation:
            self.streamed.emit()

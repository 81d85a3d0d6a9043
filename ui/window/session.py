"""The window's side of `ChatSession`: its timer, its signals, and its failures as notices."""

import functools
import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from app.chat import summary
from app.chat.session import ChatSession, Deletion
from app.chat.stored_reply import StoredReply
from app.chat.warming import Warming
from app.conversations import exchange
from app.conversations.store import ConversationStore
from app.conversations.tree import Conversation, Draft, Message
from app.models.manager import ModelManager
from app.projects.project import Project
from app.projects.shelf import Projects, Provenance
from app.tools.registry import ToolRegistry
from app.tools.source import ToolSource
from engine_ext import Cut
from ui.window.background import POLL_MILLISECONDS, Task
from ui.window.notices import Notices
from ui.window.translation import reworded, tr

if TYPE_CHECKING:
    from app.conversations.importing import Imported

_CROWDED = tr(
    "The context is nearly full, and the oldest messages will soon be left out. The model can "
    "summarise them now, and go on from that."
)
_IMPORTING = tr("Importing…")
_WARMING_MILLISECONDS = 1000
_ASKING = object()


class Session(QObject):
    """The signals are the hooks of `ChatSession`, for widgets that may be deleted before it."""

    closing = Signal()
    opened = Signal(str)
    changed = Signal()
    sent = Signal()
    returned = Signal()
    listed = Signal()
    deleted = Signal()  # and for a moment that can be undone
    streamed = Signal()  # the reply in the open conversation has grown
    answered = Signal(Message)  # or has ended

    def __init__(
        self,
        parent: QObject,
        store: ConversationStore,
        models: ModelManager[Any],
        notices: Notices,
        default_prompt: str,
        tools: ToolRegistry,
        projects: Projects,
    ) -> None:
        super().__init__(parent)
        self.disk, self.notices, self.tools, self.projects = store, notices, tools, projects
        chat = self._chat = ChatSession(store, models, notices, tools, projects)
        chat.default_prompt = default_prompt
        self.replies = chat.replies
        self._offered: set[tuple[str, Cut]] = set()  # where a summary has been offered
        self._pointed_to: set[str] = set()  # conversations in which a call waits for an answer
        self.open_edits: dict[str, Draft] = {}  # by message, so that they outlast its view
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self.warming = Warming(projects, models)
        warming_timer = QTimer(self, interval=_WARMING_MILLISECONDS)
        warming_timer.timeout.connect(lambda: self.warming.poll(chat.default_prompt))
        warming_timer.start()
        chat.replies.changed.connect(self._make_way)
        chat.closing.connect(self.closing.emit)
        chat.opened.connect(self.opened.emit)
        chat.changed.connect(self.changed.emit)
        chat.sent.connect(self.sent.emit)
        chat.returned.connect(self.returned.emit)
        chat.listed.connect(self.listed.emit)
        chat.replies.changed.connect(self._keep_polling)
        chat.replies.ended.connect(self._follow_ending)
        chat.changed.connect(self._withdraw_summary)
        chat.replies.changed.connect(self._point_to_questions)
        chat.opened.connect(lambda _message: self._point_to_questions())
        chat.replies.streamed.connect(self._stream)

        self.can_reply, self.picture_source = chat.can_reply, chat.picture_source
        self.stop, self.has_unsaved, self.close = chat.stop, chat.has_unsaved, chat.close
        reported = notices.reported
        self.open, self.change = reported(chat.open), reported(chat.change)
        self.send, self.edit = reported(chat.send), reported(chat.edit)
        self.answer, self.go_on = reported(chat.answer), reported(chat.go_on)
        self.regenerate, self.show_version = reported(chat.regenerate), reported(chat.show_version)
        self.update_conversation = reported(chat.update_conversation)
        self.open_temporary = reported(chat.open_temporary)
        self.end_temporary = reported(chat.end_temporary)
        self.set_default_prompt = reported(chat.set_default_prompt)
        self.forget, self.decide = reported(chat.forget), reported(chat.replies.decide)
        self.revoke_tool, self.resume = reported(tools.revoke), reported(chat.resume)

    @property
    def conversation(self) -> Conversation:
        return self._chat.conversation

    @property
    def store(self) -> ConversationStore:
        """The one that holds the open conversation."""
        return self._chat.store

    @property
    def temporary(self) -> Conversation | None:
        """The temporary conversation, if there is one. It need not be open."""
        return self._chat.temporary[0] if self._chat.temporary else None

    @property
    def reply(self) -> StoredReply | None:
        """The one that is running in the open conversation."""
        return self._chat.reply

    @property
    def project(self) -> Project | None:
        """The one that holds the open conversation."""
        return self.projects.get(self.conversation.project)

    def open_in(self, project: Project) -> None:
        self.open(None, project=project.id)

    def move(self, conversation_id: str, project: Project | None) -> None:
        self.update_conversation(conversation_id, project=project.id if project else "")
        self.changed.emit()

    def remove_project(self, project: Project, *, with_chats: bool) -> None:
        def done(problem: str | None) -> None:
            self.notices.problem(problem or "")
            self.changed.emit()

        with self.notices.reporting():
            self._chat.leave_project(project.id, with_chats=with_chats)
            Task(self, lambda: self.projects.remove(project), done, done)

    def provenance(self, conversation: Conversation, reply: Message) -> Provenance | None:
        """None unless it was written in a project that is still there."""
        if self.projects.listed() and reply.id in conversation.messages:
            path = reversed(conversation.path_to(reply.id))
            turn = [each.id for each in itertools.takewhile(lambda x: x.role != "user", path)]
            with self.notices.reporting():
                return self.projects.provenance(conversation.id, turn[::-1])
        return None

    def waiting_for(self) -> str:
        return self.replies.waiting_for(self.conversation.id)

    def source(self, name: str) -> ToolSource | None:
        """The server of that name, if the open conversation can use it."""
        return self.tools.source(name, self.conversation)

    def switch_tools(self, name: str, on: bool) -> None:
        with self.notices.reporting():
            self._chat.switch_tools(name, on)
            if on and (source := self.source(name)):
                self.tools.toolbox.open([source])  # while the message is still being typed

    def delete_message(self, message: Message) -> None:
        with self.notices.reporting():
            self._offer_undo(self._chat.delete_message(message))

    def delete_conversation(self, conversation_id: str) -> None:
        with self.notices.reporting():
            self._offer_undo(self._chat.delete_conversation(conversation_id))

    def export(self, conversation_id: str, path: Path) -> None:
        def work() -> None:
            files = self.disk.picture_files(conversation_id)
            exchange.export(self.disk.load(conversation_id), files, path)

        done = tr("Saved {0}.", path.name)
        Task(self, work, lambda _: self.notices.remark(done), self.notices.problem)

    def export_all(self, folder: Path) -> None:
        def done(count: int) -> None:
            saved = tr("1 conversation") if count == 1 else tr("{0} conversations", f"{count:,}")
            self.notices.remark(tr("Saved {0} in {1}.", saved, folder))

        Task(self, lambda: exchange.export_all(self.disk, folder), done, self.notices.problem)

    def import_from(self, path: Path) -> None:
        """A file or a folder. A conversation that comes alone is opened."""

        def work() -> "Imported":
            from app.conversations.importing import import_path

            return import_path(self.disk, path)

        def end(problem: str) -> None:
            self.notices.dismiss(_IMPORTING)
            self.notices.problem(problem)
            self.listed.emit()

        def done(imported: "Imported") -> None:
            end(imported.summary() if imported.problems else "")
            if len(imported.ids) == 1 and not imported.known:
                self.open(imported.ids[0])
            elif not imported.problems:
                self.notices.remark(imported.summary())

        self.notices.advice(_IMPORTING)
        Task(self, work, done, end)

    def restore(self, backup: Path | None) -> None:
        """Go back to a backup, or with None start afresh."""

        def reopen(problem: str | None) -> None:
            self.notices.problem(problem or str(self.disk.problem or ""))
            self.open(None)
            self.listed.emit()

        self._chat.let_go()
        Task(self, lambda: self.disk.restore(backup), reopen, reopen)

    def _offer_undo(self, deletion: Deletion) -> None:
        undo = tr("Undo"), self.notices.reported(deletion.undo)
        self.notices.remark(tr("Deleted {0}.", reworded(deletion.what)), undo)
        self.deleted.emit()

    def _follow_ending(self, conversation: Conversation) -> None:
        branch = conversation.branch()
        if conversation is not self.conversation:
            return
        self.answered.emit(branch[-1])
        place = conversation.id, summary.last_cut(branch)
        if place not in self._offered and summary.is_worth_offering(branch):
            self._offered.add(place)
            offer = tr("Summarise"), self.notices.reported(self._chat.summarise)
            self.notices.advice(_CROWDED, offer, about=[conversation.id])

    def _point_to_questions(self) -> None:
        """To those that are not in the open conversation."""
        asking = {each.id: each for each in self.replies.asking() if each is not self.conversation}
        for answered in self._pointed_to - asking.keys():
            self.notices.dismiss_about((answered, _ASKING))
        for new in asking.keys() - self._pointed_to:
            text = tr("A tool call in “{0}” waits for you.", asking[new].title)
            show = tr("Show"), functools.partial(self.open, new)
            self.notices.advice(text, show, about=[(new, _ASKING)])
        self._pointed_to = set(asking)

    def _withdraw_summary(self) -> None:
        if self.reply:
            self.notices.dismiss(_CROWDED)

    def _make_way(self) -> None:
        running = filter(None, map(self.replies.of, self.replies.writing()))
        self.warming.make_way(each.conversation.project for each in running)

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

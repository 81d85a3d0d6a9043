"""Adding a project's instructions and documents to a reply's request."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from app.chat.stored_reply import StoredReply
from app.chat.summary import asks_for_summary
from app.projects.grounding import ground, last_question, room_in, with_pictures, with_scans
from app.projects.project import Project
from app.projects.scans import SCAN_TOKENS, choose_scans, room_for_scans
from app.service.answerer import Answerer
from engine_ext import CancelledError, ReplyRequest


class GroundedReply:
    """It is made on the conversation's thread, and `request` may then run on any."""

    def __init__(self, project: Project, reply: StoredReply, service: Answerer) -> None:
        self._project, self._reply, self._service = project, reply, service
        self._conversation, self._message = reply.conversation.id, reply.message.id
        path = reply.conversation.path_to(reply.message.parent)
        self._searches = not (path and asks_for_summary(path[-1]))
        self.step = ""  # what it is doing, in words

    def request(self, plain: ReplyRequest, remark: Callable[[str], object]) -> ReplyRequest:
        """What is added is recorded, for the user to see. Slow."""
        project, conversation = self._project, self._conversation
        self.step = "Reading the project's files…"
        unread = project.wait_until_read(self._has_ended)
        self._tick()
        if project.status.step == "failed":
            remark(f"The project may be out of date. {project.status.notes[0]}")
        elif unread or project.status.step == "looking":
            remark("Some of the project's files are still being read, so this answer lacks them.")
        self.step = "Searching the project…"
        searcher, room = project.searcher(), room_in(self._service)
        number = partial(project.store.number, conversation)
        sees = self._searches and self._service.model and self._service.model.sees
        scans = searcher.index.scans() if sees else []
        count = min(len(scans), room_for_scans(room.context))
        room = replace(room, context=room.context - count * SCAN_TOKENS)
        instructions = project.settings.instructions
        given = ground(
            searcher, plain.messages, room, number, instructions, searches=self._searches
        )
        pictures = []
        if count:
            self.step = "Drawing the scanned pages…"
            found = [] if given.is_whole else list(given.sources.values())
            chosen = choose_scans(scans, last_question(plain.messages), found, count)
            drawn = project.scan_pictures.of(chosen, searcher.index.stamps(), self._tick)
            given = with_scans(given, number(list(drawn))) if drawn else given
            pictures = [
                {"type": "image", "image": each, "max_tokens": SCAN_TOKENS}
                for each in drawn.values()
            ]
        project.store.record(conversation, self._message, given)
        self.step = ""
        return replace(plain, messages=with_pictures(given.applied_to(plain.messages), pictures))

    def _tick(self) -> None:
        if self._has_ended():
            raise CancelledError

    def _has_ended(self) -> bool:
        return self._reply.message.state != "streaming"

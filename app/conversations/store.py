"""Saving, listing and searching conversations."""

import json
import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from app.conversations import database
from app.conversations.database import DamagedStoreError, StoreError
from app.conversations.tree import (
    AttachedPicture,
    Attachment,
    Conversation,
    Draft,
    Message,
    Setup,
    Statistics,
)
from app.records import from_json
from engine_ext import Cut

_SAVE_CONVERSATION = """
    INSERT INTO conversations
    VALUES (:id, :title, :created, :updated, :pinned, :draft, :setup, :leaf)
    ON CONFLICT (id) DO UPDATE SET title = :title, updated = :updated, pinned = :pinned,
        draft = :draft, setup = :setup, leaf = :leaf
"""
_SAVE_MESSAGE = """
    INSERT INTO messages VALUES (NULL, :conversation, :id, :parent, :role, :state, :created,
        :content, :reasoning, :reasoning_seconds, :model, :error, :statistics, :attachments,
        :pictures, :cut)
    ON CONFLICT (conversation, id) DO UPDATE SET state = :state, content = :content,
        reasoning = :reasoning, reasoning_seconds = :reasoning_seconds, model = :model,
        error = :error, statistics = :statistics, cut = :cut
"""
_SAVE_PICTURE = "INSERT OR IGNORE INTO pictures VALUES (?, ?, ?)"
_HOLDS = "SELECT 1 FROM conversations WHERE id = ?"
_SUMMARY = "SELECT id, title, updated, pinned FROM conversations"
_TRIGRAM = 3
_SEARCH_WORDS = 8
_SEARCH_RESULTS = 100


@dataclass(frozen=True)
class Summary:
    """A conversation as a list shows it. `match` is the message that a search found."""

    id: str
    title: str
    updated: float
    pinned: bool
    match: str | None = None


class ConversationStore:
    """All conversations, in one SQLite file. Any thread may call it.

    If the file cannot be opened it is left as it is, `problem` says why, and conversations are
    held in memory until `restore` puts a sound file in its place.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem: StoreError | None = None
        self._lock = threading.RLock()
        self._open()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def restore(self, backup: Path | None) -> None:
        """Go back to a backup, or with None start afresh. The present file is kept beside it."""
        with self._lock:
            listed = self.summaries() if self.problem else []
            unsaved = [(self.load(each.id), self.picture_files(each.id)) for each in listed]
            self._connection.close()
            try:
                database.replace_file(self.path, backup)
            finally:
                self._open()
                for conversation, files in unsaved:
                    self.save(conversation, conversation.messages.values(), files=files)

    def save(
        self,
        conversation: Conversation,
        messages: Iterable[Message] = (),
        removed: Iterable[Message] = (),
        *,
        files: Mapping[str, bytes] | None = None,
        unused: Iterable[str] = (),
        flush: bool = False,
    ) -> None:
        """Write the conversation's own fields and these changes to its messages, all or nothing.

        The `files` of pictures are added, and those of the `unused` digests deleted.
        Every save survives a crash of the app. With `flush` it survives a power cut too.
        """
        row = vars(conversation) | {
            "draft": json.dumps(asdict(conversation.draft)),
            "setup": json.dumps(asdict(conversation.setup)),
        }
        with self._transaction(flush) as connection:
            connection.execute(_SAVE_CONVERSATION, row)
            connection.executemany(_SAVE_MESSAGE, [_row(conversation, each) for each in messages])
            connection.executemany(
                "DELETE FROM messages WHERE conversation = ? AND id = ?",
                [(conversation.id, each.id) for each in removed],
            )
            connection.executemany(
                _SAVE_PICTURE, [(conversation.id, *each) for each in (files or {}).items()]
            )
            connection.executemany(
                "DELETE FROM pictures WHERE conversation = ? AND digest = ?",
                [(conversation.id, digest) for digest in unused],
            )

    def add_picture(self, conversation_id: str, digest: str, file: bytes) -> None:
        """Keep a picture's file, if the conversation has been saved and is still there. Slow."""
        with self._transaction() as connection:
            if connection.execute(_HOLDS, [conversation_id]).fetchone():
                connection.execute(_SAVE_PICTURE, [conversation_id, digest, file])

    def picture_file(self, conversation_id: str, digest: str) -> bytes:
        select = "SELECT file FROM pictures WHERE conversation = ? AND digest = ?"
        if not (found := self._query(select, conversation_id, digest)):
            raise StoreError("A picture is missing from this conversation: add it again.")
        return bytes(found[0]["file"])

    def picture_files(self, conversation_id: str) -> dict[str, bytes]:
        select = "SELECT digest, file FROM pictures WHERE conversation = ?"
        return {row["digest"]: row["file"] for row in self._query(select, conversation_id)}

    def delete(self, conversation_id: str) -> None:
        with self._transaction() as connection:
            connection.execute("DELETE FROM conversations WHERE id = ?", [conversation_id])

    def load(self, conversation_id: str) -> Conversation:
        found = self._query("SELECT * FROM conversations WHERE id = ?", conversation_id)
        if not found:
            raise StoreError("That conversation has been deleted: choose another.")
        rows = self._query(
            "SELECT * FROM messages WHERE conversation = ? ORDER BY number", conversation_id
        )
        try:
            fields = dict(found[0])
            fields.update(
                pinned=bool(fields["pinned"]),
                draft=from_json(Draft, json.loads(fields["draft"])),
                setup=from_json(Setup, json.loads(fields["setup"])),
                messages={row["id"]: _message(row) for row in rows},
            )
        except (ValueError, TypeError) as error:
            raise DamagedStoreError from error
        return Conversation(**fields)

    def holds(self, conversation_id: str) -> bool:
        return bool(self._query(_HOLDS, conversation_id))

    def blank(self) -> Conversation:
        """The conversation that has not begun yet, with its draft."""
        found = self._query("SELECT id FROM conversations WHERE title = '' LIMIT 1")
        return self.load(found[0]["id"]) if found else Conversation()

    def summaries(self, limit: int = -1) -> list[Summary]:
        """Pinned conversations, then the rest, latest first."""
        order = "ORDER BY pinned DESC, updated DESC LIMIT ?"
        return [
            _summary(row) for row in self._query(f"{_SUMMARY} WHERE title != '' {order}", limit)
        ]

    def search(self, query: str) -> list[Summary]:
        """The latest conversations with every word of `query` in their title or in one message."""
        words = query.replace("\0", " ").split()[:_SEARCH_WORDS]
        if not words:
            return []
        matches = self._matching_messages(words)
        folded = [word.casefold() for word in words]
        found = []
        for row in self._query(f"{_SUMMARY} WHERE title != '' ORDER BY updated DESC"):
            title = row["title"].casefold()
            if row["id"] in matches or all(word in title for word in folded):
                found.append(_summary(row, matches.get(row["id"])))
        return found[:_SEARCH_RESULTS]

    def _matching_messages(self, words: list[str]) -> dict[str, str]:
        source, order, conditions, values = "messages", "number", [], []
        if indexed := [word for word in words if len(word) >= _TRIGRAM]:
            source, order = "search JOIN messages ON number = search.rowid", "search.rowid"
            conditions.append("search MATCH ?")
            values.append(" ".join('"' + word.replace('"', '""') + '"' for word in indexed))
        for word in words:
            if len(word) < _TRIGRAM:  # too short for the index, yet a whole word in Chinese
                test, patterns = _scan_for(word)
                conditions.append(f"({' OR '.join([test] * len(patterns))})")
                values += patterns
        select = f"SELECT conversation, id FROM {source} WHERE {' AND '.join(conditions)}"
        matches: dict[str, str] = {}
        with self._transaction() as connection:
            rows = connection.execute(f"{select} ORDER BY {order} DESC", values)
            while len(matches) < _SEARCH_RESULTS and (row := rows.fetchone()):
                matches.setdefault(row["conversation"], row["id"])
            rows.close()
        return matches

    def _open(self) -> None:
        try:
            self._connection, self.problem = database.connect(self.path), None
        except StoreError as error:
            self._connection, self.problem = database.connect(None), error

    def _query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._transaction() as connection:
            return connection.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self, flush: bool = False) -> Iterator[sqlite3.Connection]:
        with self._lock, database.plain_errors():
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            with self._connection:
                yield self._connection


def _scan_for(word: str) -> tuple[str, set[str]]:
    """A test of a message, and the values to try it with."""
    if word.isascii():
        return "messages.content LIKE ? ESCAPE '!'", {"%" + re.sub("([%_!])", r"!\1", word) + "%"}
    # In other scripts LIKE knows no cases, and is slower.
    return "instr(messages.content, ?)", {word, word.lower(), word.upper(), word.capitalize()}


def _summary(row: sqlite3.Row, match: str | None = None) -> Summary:
    return Summary(row["id"], row["title"], row["updated"], bool(row["pinned"]), match)


def _row(conversation: Conversation, message: Message) -> dict[str, Any]:
    return vars(message) | {
        "conversation": conversation.id,
        "statistics": message.statistics and json.dumps(asdict(message.statistics)),
        "attachments": json.dumps([asdict(each) for each in message.attachments]),
        "pictures": json.dumps([asdict(each) for each in message.pictures]),
        "cut": message.cut and json.dumps(asdict(message.cut)),
    }


def _message(row: sqlite3.Row) -> Message:
    fields = dict(row)
    del fields["number"], fields["conversation"]
    fields["statistics"] = row["statistics"] and Statistics(**json.loads(row["statistics"]))
    fields["attachments"] = tuple(Attachment(**each) for each in json.loads(row["attachments"]))
    fields["pictures"] = tuple(AttachedPicture(**each) for each in json.loads(row["pictures"]))
    fields["cut"] = row["cut"] and Cut(**json.loads(row["cut"]))
    return Message(**fields)

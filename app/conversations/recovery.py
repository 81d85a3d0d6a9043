"""Building a sound database from a backup, and from what can be read of a damaged one."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from app.conversations import database, rows, tombstones
from app.conversations.errors import DamagedStoreError, StoreError, plain_errors
from app.conversations.tombstones import Tombstone
from app.conversations.tree import UNTITLED, Conversation, Draft, Message, title_for
from app.files import set_aside
from app.privacy import FILE_MODE

_Holder = TypeVar("_Holder", Draft, Message)

# The columns of each table's index, through which its rows can be found without walking it.
_KEYS = {
    "conversations": "id",
    "messages": "conversation, id",
    "pictures": "conversation, digest",
    "tombstones": "conversation, message",
}
_BAD_ROW = (DamagedStoreError, sqlite3.IntegrityError, LookupError)
_UNREADABLE = "\ufffd"


def stage_restore(
    path: Path, backup: Path | None, damaged: bool, in_memory: sqlite3.Connection | None
) -> Path:
    """A new file with the backup's rows, under those of `path` if it is `damaged`, and memory's."""
    with database.staging(path) as staged, _salvaging(path) as present:
        deleted = [Tombstone(*row) for row in _readable(present, "tombstones")]
        if backup:
            try:
                _load_whole(backup, staged)
            except DamagedStoreError:
                if not damaged:
                    raise StoreError("That backup is damaged: choose another.") from None
                _load_readable(backup, staged)
        database.migrate(staged)
        with staged:
            staged.execute("DELETE FROM tombstones")
            tombstones.apply(staged, [each for each in deleted if not each.erased])
            if damaged:
                _carry_over(present, staged)
            if in_memory:
                _carry_over(in_memory, staged)
                deleted += tombstones.read(in_memory)
            _mend_all(staged)
            tombstones.write(staged, deleted)
    return database.staged_file(path)


def stage_without(path: Path, copy: Path, deleted: Sequence[Tombstone]) -> None:
    """Stage a copy of `path` less what has been deleted, and less what cannot be read of it."""

    def stage(load: Callable[[Path, sqlite3.Connection], None]) -> None:
        with database.staging(path) as staged, database.checking():
            load(copy, staged)
            tombstones.apply(staged, deleted)
            database.compact(staged)

    try:
        stage(_load_whole)
    except DamagedStoreError:
        stage(_load_readable)


def put_in_place(staged: Path, path: Path) -> None:
    """Set the closed file aside, with its side files, and let the staged one take its name."""
    with plain_errors():
        side_files = database.side_files(path)
        if side_files and not path.exists():
            path.touch(FILE_MODE)  # a stray log would be played into the new file
        if side_files or (path.exists() and path.stat().st_size):
            kept = set_aside(path)
            for file in side_files:
                file.replace(kept.with_name(file.name.replace(path.name, kept.name)))
        staged.replace(path)


def is_sound(file: Path) -> bool:
    try:
        with database.reading(file) as connection:
            if not database.is_known(connection):
                return False
            database.check(connection)
    except DamagedStoreError:
        return False
    return True


def _load_whole(file: Path, target: sqlite3.Connection) -> None:
    with database.reading(file) as source:
        database.check(source)
        if not database.is_known(source):
            raise DamagedStoreError
        database.copy(source, target)
    database.check_index(target)


def _load_readable(file: Path, target: sqlite3.Connection) -> None:
    with closing(database.connect(None)) as empty:
        database.copy(empty, target)
    with _salvaging(file) as source, target:
        _carry_over(source, target)
        _mend_all(target)


@contextmanager
def _salvaging(file: Path) -> Iterator[sqlite3.Connection]:
    with ExitStack() as stack:
        if file.exists():
            connection = stack.enter_context(database.reading(file))
        else:
            connection = stack.enter_context(closing(database.connect(None)))
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.execute("PRAGMA writable_schema = ON")  # or a file cut short is refused whole
        yield connection


def _readable(source: sqlite3.Connection, table: str) -> Iterator[sqlite3.Row]:
    """Every row that can be reached: a walk ends at the first bad page, so there are three."""
    numbers: set[int] = set()
    for order in ("rowid", "rowid DESC", _KEYS[table]):
        with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
            for (number,) in source.execute(f"SELECT rowid FROM {table} ORDER BY {order}"):
                numbers.add(number)
    for number in sorted(each for each in numbers if isinstance(each, int)):
        with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
            yield from source.execute(f"SELECT * FROM {table} WHERE rowid = ?", [number]).fetchall()


def _carry_over(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """A row replaces the one that `target` has, unless it is damaged."""
    for row in _readable(source, "conversations"):
        with suppress(*_BAD_ROW):
            conversation = rows.to_conversation(row)
            if not (_is_garbled(row) and rows.holds(target, conversation.id)):
                rows.write(target, conversation)
    for row in _readable(source, "messages"):
        with suppress(*_BAD_ROW):
            message, owner = rows.to_message(row), row["conversation"]
            if not rows.holds(target, owner):
                title = title_for(message) or UNTITLED
                rows.write(target, Conversation(id=owner, title=title, created=message.created))
            known = rows.read_message(target, owner, message.id)
            if not known or (message != known and not _is_garbled(row)):
                rows.write_messages(target, owner, [message])
    for row in _readable(source, "pictures"):
        with suppress(*_BAD_ROW):
            file = rows.to_picture_file(row)
            if rows.holds(target, row["conversation"]):
                rows.write_pictures(target, row["conversation"], {row["digest"]: file})


def _is_garbled(row: sqlite3.Row) -> bool:
    return any(isinstance(value, str) and _UNREADABLE in value for value in row)


def _mend_all(connection: sqlite3.Connection) -> None:
    for conversation_id in rows.conversation_ids(connection):
        if conversation := rows.read(connection, conversation_id):
            _mend(connection, conversation)


def _mend(connection: sqlite3.Connection, conversation: Conversation) -> None:
    """Close the gaps that lost rows leave: a message without its parent follows the one before."""
    digests = rows.picture_digests(connection, conversation.id)
    found = dict(conversation.messages)
    previous = None
    for message in sorted(found.values(), key=lambda each: each.created):
        parent = message.parent if message.parent in found or not message.parent else previous
        conversation.messages[message.id] = _with_pictures(replace(message, parent=parent), digests)
        previous = message.id
    conversation.draft = _with_pictures(conversation.draft, digests)
    mended = conversation.without(())
    mended.leaf = mended.newest_leaf(mended.leaf)
    if mended.messages and not mended.title:  # the backup has it from before it began
        mended.title = title_for(mended.branch()[0]) or UNTITLED
    changed = [each for each in mended.messages.values() if each != found[each.id]]
    rows.write(connection, mended)
    rows.write_messages(connection, mended.id, changed)
    lost = found.keys() - mended.messages
    rows.delete_parts(connection, mended.id, lost, digests - mended.digests())


def _with_pictures(holder: _Holder, digests: set[str]) -> _Holder:
    return replace(holder, pictures=tuple(x for x in holder.pictures if x.digest in digests))

"""Clearing every file of what has been deleted: the database, its copies, and the snapshots."""

import mmap
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from app import paths
from app.conversations import backups, database, recovery
from app.conversations.errors import StoreError, plain_errors
from app.conversations.store import ConversationStore
from app.conversations.tombstones import Tombstone


def erase(store: ConversationStore, by: float) -> None:
    """Finish the deletions that are final at this time. Slow.

    If it fails or is cut short, their tombstones stay, and the next call does the rest.
    """
    if all(each.erased for each in store.final_deletions(by)):
        return
    from engine_ext import delete_snapshots  # slow, and most starts have nothing to erase

    with database.locked(store.path), plain_errors():
        # Another process may have done it while this one waited.
        if not (deleted := [each for each in store.final_deletions(by) if not each.erased]):
            return
        for conversation_id in {each.conversation for each in deleted}:
            delete_snapshots(paths.snapshots_folder(), conversation_id)
        if not store.problem:  # else they were only ever in memory
            _erase_from_files(store.path, deleted)
        store.mark_erased(deleted)


def _erase_from_files(path: Path, deleted: Sequence[Tombstone]) -> None:
    """A file that cannot be cleared is reported, once all the others have been."""
    half_made = database.backup_folder(path).glob("*.part*")
    for file in (*path.parent.glob(f"{database.staged_file(path).name}*"), *half_made):
        file.unlink()
    failure = None
    for copy in (*backups.listed(path), *backups.set_aside(path)):
        try:
            with plain_errors():
                if _may_hold(copy, deleted):
                    _rewrite(path, copy, deleted)
        except StoreError as error:
            failure = error
    with closing(database.connect(path)) as connection:
        database.compact(connection)
    if failure:
        raise failure


def _may_hold(copy: Path, deleted: Sequence[Tombstone]) -> bool:
    """Each row has its conversation's id. Damage may have taken the id and left the text."""
    files = [copy, *database.side_files(copy)]
    keys = {each.conversation.encode() for each in deleted}
    if any(_contains(file, keys) for file in files):
        return True
    written = max(file.stat().st_mtime for file in files if not file.name.endswith("-shm"))
    return any(each.since <= written for each in deleted) and not recovery.is_sound(copy)


def _contains(file: Path, keys: set[bytes]) -> bool:
    if not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(key) >= 0 for key in keys)


def _rewrite(path: Path, copy: Path, deleted: Sequence[Tombstone]) -> None:
    """The copy keeps its date, by which backups are listed."""
    written = copy.stat().st_mtime_ns
    recovery.stage_without(path, copy, deleted)
    os.utime(database.staged_file(path), ns=(written, written))
    for file in database.side_files(copy):
        file.unlink()
    database.staged_file(path).replace(copy)

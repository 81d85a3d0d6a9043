"""What the store needs while the window is open: backups, erasure, and news of other writers."""

import functools
import logging
import math
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing

from app.conversations import backups, database, erasure
from app.conversations.errors import StoreError, plain_errors
from app.conversations.store import ConversationStore
from app.conversations.tombstones import Tombstone
from app.hooks import Hook

_TICK_SECONDS = 0.5
_RETRY_SECONDS = 30
_BACKUP_SECONDS = 3600
_log = logging.getLogger(__name__)


class Upkeep:
    """Works on a thread of its own. The hooks are emitted by `poll`, on its caller's thread."""

    def __init__(self, store: ConversationStore) -> None:
        self._store = store
        self._news: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._told: set[Tombstone] = set()
        self._version = 0
        self._problems: dict[Callable[[], None], str] = {}
        self._erase_at = 0.0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="upkeep", daemon=True)
        self.deleted = Hook[str]()  # this conversation, or a part of it, for good and by anyone
        self.changed = Hook[()]()  # another process has written to the store
        self.failed = Hook[str]()

    def start(self) -> None:
        self._thread.start()

    def poll(self) -> None:
        while not self._news.empty():
            self._news.get()()

    def stop(self) -> None:
        """Make every deletion final, since nobody is left to undo one. `wait` sees it done."""
        if not self._stop.is_set():
            self._stop.set()
            self._attempt(lambda: self._tell_of_deletions(math.inf))
            self.poll()

    def wait(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        self._attempt(self._check)
        back_up_at = 0.0
        while True:
            self._attempt(self._watch)
            if time.monotonic() >= self._erase_at and not self._attempt(self._erase):
                self._erase_at = time.monotonic() + _RETRY_SECONDS
            if time.monotonic() >= back_up_at:
                self._attempt(self._back_up)
                back_up_at = time.monotonic() + _BACKUP_SECONDS
            if self._stop.wait(_TICK_SECONDS):
                break
        self._attempt(lambda: erasure.erase(self._store, math.inf))

    def _attempt(self, work: Callable[[], None]) -> bool:
        """A problem that lasts is told once."""
        try:
            with plain_errors():
                work()
        except Exception as error:
            problem = str(error)
            if not isinstance(error, StoreError):
                problem = f"Arclight met a fault ({type(error).__name__}): please report it."
            if self._problems.get(work) != problem:
                _log.info("The store's upkeep has failed", exc_info=True)
                self._problems[work] = problem
                self._news.put(functools.partial(self.failed.emit, problem))
            return False
        self._problems.pop(work, None)
        return True

    def _check(self) -> None:
        with database.locked(self._store.path):
            if not self._store.problem:
                with closing(database.connect(self._store.path)) as connection:
                    database.check(connection)

    def _back_up(self) -> None:
        if not self._store.problem:
            backups.back_up_daily(self._store.path)

    def _erase(self) -> None:
        erasure.erase(self._store, time.time())

    def _watch(self) -> None:
        if (version := self._store.outside_version()) != self._version:
            self._version = version
            self._news.put(self.changed.emit)
        self._tell_of_deletions(time.time())

    def _tell_of_deletions(self, by: float) -> None:
        fresh = set(self._store.final_deletions(by)) - self._told
        for conversation_id in {each.conversation for each in fresh}:
            self._news.put(functools.partial(self.deleted.emit, conversation_id))
        self._told |= fresh

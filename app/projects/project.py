"""One project: its settings, the upkeep of its index, and what its conversations are given."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from app.errors import AppError
from app.models.encoders import Encoders
from app.projects.folders import FoundFile, survey
from app.projects.index import IndexTotals, PassageIndex
from app.projects.indexing import FileIndexer, drop_gone
from app.projects.passages import Passage
from app.projects.scans import ScanPictures
from app.projects.search import Searcher
from app.projects.sqlite import CLOSED, ProjectError, UnusableFileError
from app.projects.store import ProjectStore
from engine_ext import Cancel, CancelledError, EngineError

if TYPE_CHECKING:
    from engine_ext import ModelTask, TextEncoder

STORE_FILE = "project.db"
SURVEY_SECONDS = 5
_INDEX_FILE = "index.db"
_SURVEY_SHARE = 50  # a large folder is looked at so seldom that this takes one part in so many
_WAIT_SECONDS = 1, 10  # of a question: for a look at the files, and for their reading


@dataclass(frozen=True)
class ProjectStatus:
    step: Literal["looking", "reading", "embedding", "ready", "failed"] = "looking"
    totals: IndexTotals = IndexTotals()  # noqa: RUF009 (it is frozen)
    unread: int = 0  # files
    notes: tuple[str, ...] = ()  # on what the model will not get


class Project:
    """Any thread may call it, but only one calls `advance`. Its methods raise `ProjectError`."""

    def __init__(self, folder: Path, encoders: Encoders, wake: Callable[[], object]) -> None:
        self.id, self.folder = folder.name, folder
        self._encoders, self._wake = encoders, wake
        self.store = ProjectStore(folder / STORE_FILE)
        try:
            self.settings = self.store.settings()
        except ProjectError:
            self.store.close()
            raise
        self.status = ProjectStatus()
        self.scan_pictures = ScanPictures()
        self._indexes: tuple[PassageIndex, PassageIndex] | None = None  # to write, and to read
        self._opening, self._advancing = threading.Lock(), threading.Lock()
        self._is_read, self._closing = threading.Event(), Cancel()
        self._due = 0.0
        self._unread: list[tuple[str, FoundFile]] = []
        self._problems: list[str] = []
        self._model_problems: dict[str, str] = {}

    def change(self, **values: Any) -> None:
        """Set fields of its settings."""
        self.store.save(changed := replace(self.settings, **values))
        self.settings = changed
        self.refresh()

    def refresh(self) -> None:
        """Have its files looked at now."""
        self._due = 0
        self._is_read.clear()
        self._wake()

    def wait_until_read(self, is_cancelled: Callable[[], bool]) -> int:
        """For a moment, so that a file saved just now counts. Returns how many are unread."""
        self.refresh()
        began = time.monotonic()
        while not (self._is_read.wait(0.05) or self._closing.is_set() or is_cancelled()):
            is_busy = self.status.step in ("looking", "reading")
            if time.monotonic() - began > _WAIT_SECONDS[is_busy]:
                break
        return self.status.unread

    def search(self, conversation: str, query: str) -> dict[int, Passage]:
        """The best passages, under the numbers that they have in this conversation. Slow."""
        return self.store.number(conversation, self.searcher().search(query))

    def searcher(self) -> Searcher:
        """Slow, if it has to load a model."""
        return Searcher(self._opened()[1], self._encoder("embedding"), self._encoder("reranking"))

    def model_for(self, task: "ModelTask") -> str:
        """The name of the one that it uses, if any."""
        chosen = self.settings.models.get(task)
        model = None if chosen == "" else self._encoders.find(task, chosen or "")
        return model.name if model else ""

    def advance(self, indexer: FileIndexer, may_embed: bool) -> bool:
        """One short step of its upkeep. False if there was none to take."""
        with self._advancing:
            try:
                return not self._closing.is_set() and self._advance(indexer, may_embed)
            except CancelledError:
                return False
            except UnusableFileError:
                self._drop_index()
                return False
            except (AppError, EngineError) as error:
                self.fail(str(error))
                return False

    def fail(self, reason: str) -> None:
        """Its upkeep rests until the next look at its files."""
        self.status = replace(self.status, step="failed", notes=(reason,))
        self._unread, self._due = [], time.monotonic() + SURVEY_SECONDS
        self._is_read.set()

    def close(self) -> None:
        """It waits for the present step to notice."""
        self._closing.set()
        with self._advancing, self._opening:
            for each in (self.store, *(self._indexes or ())):
                each.close()

    def _advance(self, indexer: FileIndexer, may_embed: bool) -> bool:
        index, searched = self._opened()
        if searched.is_damaged:
            self._drop_index()
            return False
        if time.monotonic() >= self._due:
            self._survey(index)
        elif self._unread:
            indexer.add(index, *self._unread[-1], self._tick)
            self._unread.pop()
        elif may_embed and self.status.step == "embedding":
            Searcher(index, self._encoder("embedding")).embed_some(self._closing)
        else:
            return False
        self._note_status(index)
        return True

    def _survey(self, index: PassageIndex) -> None:
        began, self._due = time.monotonic(), float("inf")
        self._model_problems = {}  # they get another try
        found = survey(map(Path, self.settings.paths), self._tick)
        self._unread = [(key, found.files[key]) for key in reversed(drop_gone(index, found))]
        self._problems, now = found.problems, time.monotonic()
        if self._due:  # else it was asked for again meanwhile
            self._due = now + max(SURVEY_SECONDS, min(60, _SURVEY_SHARE * (now - began)))

    def _note_status(self, index: PassageIndex) -> None:
        if self.status.step == "reading" and len(self._unread) % 32:  # sums take long for many
            self.status = replace(self.status, unread=len(self._unread))
            return
        totals, embedder = index.totals(), self.model_for("embedding")
        if totals.embedder != embedder:
            totals = replace(totals, embedded=0)
        can_embed = embedder and "embedding" not in self._model_problems
        lacks = can_embed and totals.embedded < totals.passages
        notes = *self._problems, *self._model_problems.values(), *index.notes()
        step: Any = "reading" if self._unread else "embedding" if lacks else "ready"
        self.status = ProjectStatus(step, totals, len(self._unread), notes)
        if self._due and not self._unread:
            self._is_read.set()

    def _encoder(self, task: "ModelTask") -> "TextEncoder | None":
        """Search goes on without one that does not load."""
        if task in self._model_problems or not (name := self.model_for(task)):
            return None
        try:
            return self._encoders.open(task, name)
        except (AppError, EngineError) as error:
            self._model_problems = self._model_problems | {task: str(error)}
            return None

    def _opened(self) -> tuple[PassageIndex, PassageIndex]:
        with self._opening:
            if self._closing.is_set():
                raise ProjectError(CLOSED)
            path = self.folder / _INDEX_FILE
            self._indexes = self._indexes or (PassageIndex(path), PassageIndex(path))
            return self._indexes

    def _drop_index(self) -> None:
        with self._opening, suppress(OSError):
            for each in self._indexes or ():
                each.close()
            self._indexes, self._unread, self._due = None, [], 0
            self.status = ProjectStatus()
            for file in self.folder.glob(f"{_INDEX_FILE}*"):
                file.unlink()

    def _tick(self) -> None:
        if self._closing.is_set():
            raise CancelledError

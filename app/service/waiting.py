"""The jobs that have not begun, and which of them may."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from app.errors import AppError
from app.service.events import LastEvent, LoadedModel
from app.service.job import Job
from app.service.worker import Ready, Report
from engine_ext import EngineOptions, FairQueue, Priority

if TYPE_CHECKING:
    from engine_ext import Cancel

MAX_WAITING = 64

ExclusiveWork = Callable[[Report, "Cancel"], LastEvent]
_ids = count(1)


class QueueFullError(AppError):
    """Too many clients' requests are waiting. The owner is never refused."""


@dataclass(frozen=True)
class ModelChoice:
    """A model that a request wants, and how to load it if it is not in memory."""

    path: Path
    options: EngineOptions
    name: str | None = None
    only_if_none: bool = False  # whichever model is in memory will do

    def needs_load(self, loaded: LoadedModel | None) -> bool:
        return loaded is None or not (self.only_if_none or loaded.path == self.path)


@dataclass(eq=False)
class ServiceTask:
    """A job's work: either some that needs the engine `alone`, or a request to `prepare` for it."""

    job: Job
    alone: ExclusiveWork | None = None
    prepare: Callable[[], Ready] | None = None
    client: str = ""  # empty for the owner, who sits at the window or the terminal
    model: ModelChoice | None = None
    needs_weights: bool = True
    id: int = field(default_factory=lambda: next(_ids))


class WaitingLine:
    """Not safe for threads: the service holds its lock."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._queue = FairQueue[ServiceTask]()

    def __len__(self) -> int:
        return len(self._queue)

    def add(self, task: ServiceTask) -> None:
        if task.client and sum(bool(each.client) for each in self._queue) >= self._limit:
            raise QueueFullError(
                f"{self._limit} requests are waiting already: try again in a moment."
            )
        self._queue.add(task, Priority.NORMAL if task.client else Priority.HIGH, task.client)

    def remove(self, task: ServiceTask) -> bool:
        """False if it is not waiting."""
        return self._queue.remove(task)

    def take(
        self, must_drain: Callable[[ServiceTask], bool], *, clients_have_room: bool
    ) -> ServiceTask | None:
        """The next that may begin. None passes one for which the running jobs must end first."""
        for task in self._queue.heads():
            if must_drain(task):
                return None
            if clients_have_room or not task.client:
                if task.alone:  # which is no turn, so that no client parts a load from its reply
                    self._queue.remove(task)
                else:
                    self._queue.take(task)
                return task
        return None

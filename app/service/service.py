"""Requests in, events out: the only way from a front end to the engine."""

from __future__ import annotations

import logging
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from app import supervisor
from app.service.events import Cancelled, ChatEvent, Failed, LastEvent, LoadedModel
from app.service.guards import Guards, Watch
from app.service.job import Job
from app.service.waiting import MOST_WAITING, WaitingLine
from app.service.worker import OpenEngine, Report, Worker
from engine_ext import (
    CancelledError,
    DeviceError,
    EngineError,
    EngineOptions,
    Finished,
    ModelFileError,
    ReplyRequest,
)

if TYPE_CHECKING:
    from engine_ext import Cancel, ImageData, Prompter

__all__ = ["ChatService", "ModelChoice", "share_the_gil"]

_Work = Callable[[Report, "Cancel"], LastEvent]
_CLOSE_SECONDS = 5  # nothing can interrupt a hung driver call, so closing gives up on one
_TENDING_SECONDS = 1.0
_REST_SECONDS = 2  # without work, after which snapshots are written
_COSTS_THE_MODEL = (DeviceError, ModelFileError, MemoryError)  # after which it is loaded afresh
_GIL_SECONDS = 0.0005
_log = logging.getLogger(__name__)


def share_the_gil() -> None:
    """For a busy front end: the engine would wait 5 ms for the GIL at each token."""
    sys.setswitchinterval(_GIL_SECONDS)


@dataclass(frozen=True)
class ModelChoice:
    """A model that a request wants, and how to load it if it is not in memory."""

    path: Path
    options: EngineOptions
    name: str | None = None
    only_if_none: bool = False  # whichever model is in memory will do

    def needs_load(self, loaded: LoadedModel | None) -> bool:
        return loaded is None or not (self.only_if_none or loaded.path == self.path)


class ChatService:
    """Runs requests one at a time, in fair turns, on its own thread. Any thread may call it.

    `observer` sees the events of every client's jobs. It is called on the service's thread, so it
    must be quick. If it returns an event, the job gets that in place of the one that it saw.
    """

    def __init__(
        self,
        observer: Callable[[ChatEvent], ChatEvent | None] | None = None,
        open_engine: OpenEngine | None = None,
        most_waiting: int = MOST_WAITING,
    ) -> None:
        self._observer = observer
        self._worker = Worker(open_engine, is_observed=observer is not None)
        self._waiting = WaitingLine[Job](most_waiting)
        self._lock = threading.Condition()
        self._unfinished: dict[Job, _Work] = {}
        self._idle_since = time.monotonic()
        self._forgotten: list[str] = []
        self._closed = False
        self._hang: Failed | None = None  # while the thread is in a call that does not return
        self._guards = Guards(self._worker.position, self._free_memory, self._give_up)
        self._thread = threading.Thread(target=self._serve, name="engine", daemon=True)
        self._thread.start()

    @property
    def model(self) -> LoadedModel | None:
        """The loaded model. If a fault has cost it its memory, the next reply loads it again."""
        return self._worker.model

    @property
    def prompter(self) -> Prompter | None:
        """For counting or checking a request with that model, without waiting for a turn."""
        return self._worker.prompter

    @property
    def waiting(self) -> int:
        """How many jobs have not begun."""
        with self._lock:
            return len(self._waiting)

    @property
    def busy(self) -> bool:
        """Whether a job runs or waits. `idle_seconds` cannot tell: Windows' clock ticks slowly."""
        with self._lock:
            return bool(self._unfinished)

    @property
    def idle_seconds(self) -> float:
        """Since the last job ended, and 0 while one runs or waits."""
        with self._lock:
            return 0 if self._unfinished else time.monotonic() - self._idle_since

    def load(self, path: Path, options: EngineOptions, name: str | None = None) -> Job:
        """Free the present model and load this one. Ends with `Loaded`."""
        return self._submit(
            lambda report, cancel: self._worker.load(path, options, name, report, cancel)
        )

    def unload(self) -> Job:
        """Free the present model. Ends with `Unloaded`."""
        return self._submit(lambda _report, _cancel: self._worker.unload())

    def reply(
        self, request: ReplyRequest, *, guest: str = "", model: ModelChoice | None = None
    ) -> Job:
        """Answer with `model`, or else with whichever is loaded by then. Ends with `Finished`.

        A `guest` is any name for a client of the API, and may be refused with `QueueFullError`.
        """

        def work(report: Report, cancel: Cancel) -> LastEvent:
            self._switch(model, report, cancel)
            self._recover(report, cancel)
            return self._worker.reply(request, report, cancel)

        return self._submit(work, guest, ends_turn=True)

    def encode(self, picture: ImageData, max_tokens: int | None = None) -> Job:
        """Encode a picture now, so that a reply need not wait for it. Ends with `Encoded`."""

        def work(report: Report, cancel: Cancel) -> LastEvent:
            self._recover(report, cancel)
            return self._worker.encode(picture, max_tokens, report, cancel)

        return self._submit(work)

    def count(self, text: str, *, guest: str = "", model: ModelChoice | None = None) -> Job:
        """Count the tokens of plain text. Ends with `Counted`."""

        def work(report: Report, cancel: Cancel) -> LastEvent:
            self._switch(model, report, cancel)
            return self._worker.count(text)

        return self._submit(work, guest)

    def diagnose(self, model: Path | None, options: EngineOptions) -> Job:
        """Free the present model, test each device and measure `model`. Ends with `Diagnosed`."""
        return self._submit(
            lambda report, cancel: self._worker.diagnose(model, options, report, cancel)
        )

    def forget(self, conversation: str) -> None:
        """Delete a conversation's snapshots once the running job ends. Closing does not stop it."""
        with self._lock:
            self._forgotten.append(conversation)
            self._lock.notify()

    def close(self) -> None:
        """Cancel every job, free the model and end the thread."""
        with self._lock:
            self._closed = True
            unfinished = list(self._unfinished)
            self._lock.notify()
        for job in unfinished:
            job.cancel()
        self._guards.close()
        self._thread.join(0 if self._hang else _CLOSE_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _switch(self, wanted: ModelChoice | None, report: Report, cancel: Cancel) -> None:
        if wanted and wanted.needs_load(self.model):
            loaded = self._worker.load(wanted.path, wanted.options, wanted.name, report, cancel)
            if self._observer:  # and not the job, whose events it would end
                self._observer(loaded)

    def _recover(self, report: Report, cancel: Cancel) -> None:
        if self._guards.take_sleep():
            self._worker.check_device()
        if (loaded := self._worker.revive(report, cancel)) and self._observer:
            self._observer(loaded)

    def _free_memory(self) -> None:
        if self._worker.holds_memory:
            self._submit(lambda _report, _cancel: self._worker.release())

    def _give_up(self, fault: DeviceError) -> None:
        cause = str(fault).partition(":")[0]
        hang = DeviceError(f"{cause}: the device no longer answers, so Arclight must start again.")
        with self._lock:
            self._hang, jobs = Failed(str(hang), hang), list(self._unfinished)
            self._unfinished.clear()
            for job in jobs:
                self._waiting.remove(job)
                job.report(self._hang)
        supervisor.ask_for_restart(f"{cause}.")

    def _submit(self, work: _Work, guest: str = "", *, ends_turn: bool = False) -> Job:
        job = Job(self._withdraw)
        with self._lock:
            if self._closed:
                job.report(Cancelled())
            elif self._hang:
                job.report(self._hang)
            else:
                self._waiting.add(job, guest, ends_turn=ends_turn)
                self._unfinished[job] = work
                self._lock.notify()
        return job

    def _withdraw(self, job: Job) -> None:
        with self._lock:
            if not self._waiting.remove(job):
                return
            del self._unfinished[job]
        job.report(Cancelled())

    def _serve(self) -> None:
        while self._run_next():
            self._rest()
        self._worker.unload()

    def _is_wanted(self) -> bool:
        with self._lock:
            return bool(self._closed or self._waiting or self._forgotten)

    def _rest(self) -> None:
        """Until there is work: first save snapshots, and then see to the memory now and then."""
        has_rested = False
        while self._worker.holds_memory:
            with self._lock:
                if self._lock.wait_for(
                    self._is_wanted, _TENDING_SECONDS if has_rested else _REST_SECONDS
                ):
                    return
            try:
                with self._guards.watching(Watch(lambda: None, silent=True)):
                    if not has_rested:
                        self._worker.rest(self._is_wanted)
                    elif (resized := self._worker.tend()) and self._observer:
                        self._observer(resized)
            except Exception:  # a lost device, say, which the next job will meet and report
                _log.info("The engine's idle work has failed", exc_info=True)
                return
            finally:
                self._hang = None
            has_rested = True

    def _run_next(self) -> bool:
        with self._lock:
            self._lock.wait_for(self._is_wanted)
            forgotten, self._forgotten, closed = self._forgotten, [], self._closed
            job = self._waiting.take() if self._waiting and not closed else None
        for conversation in forgotten:
            self._worker.forget(conversation)
        if job:
            self._run(job, self._unfinished[job])
        return not closed

    def _run(self, job: Job, work: _Work) -> None:
        watch = Watch(job.cancel, silent=True)  # until it is known not to be a load

        def report(event: ChatEvent) -> None:
            watch.notice(event)
            if self._observer:
                event = self._observer(event) or event
            if not watch.given_up:  # or the job has had its last event
                job.report(event)

        with self._guards.watching(watch):
            last = _attempt(job, work, report)
            if watch.fault and _was_cut_short(last):
                last = Failed(str(watch.fault), watch.fault)
            if isinstance(last, Failed) and isinstance(last.error, _COSTS_THE_MODEL):
                self._worker.release()
        with self._lock:
            watch.given_up = self._unfinished.pop(job, None) is None
            self._idle_since, self._hang = time.monotonic(), None
        report(last)


def _attempt(job: Job, work: _Work, report: Report) -> LastEvent:
    try:
        from engine_ext import Cancel

        cancel = Cancel()
        return work(report, cancel) if job.begin(cancel.set) else Cancelled()
    except CancelledError:
        return Cancelled()
    except Exception as error:
        return _failure(error)


def _was_cut_short(last: LastEvent) -> bool:
    return isinstance(last, Cancelled) or (
        isinstance(last, Finished) and last.reason == "cancelled"
    )


def _failure(error: Exception) -> Failed:
    if isinstance(error, EngineError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "There is not enough memory: close other programs, or choose a smaller model."
    else:
        _log.info("A request to the engine failed", exc_info=error)
        message = f"The engine met a fault ({type(error).__name__}: {error}): please report it."
    # A traceback would keep a half-loaded model's memory alive for as long as the event.
    error.__context__ = error.__cause__ = None
    return Failed(message, error.with_traceback(None))

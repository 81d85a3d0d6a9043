"""The queue of downloads: it runs unattended, and is still there after a restart."""

import json
import logging
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from app.errors import AppError
from app.files import set_aside, write_whole
from app.library.address import Address
from app.library.awake import kept_awake
from app.library.entry import ModelEntry, PullProgress
from app.library.errors import AccessError, HubAwayError
from app.library.library import Library
from app.logs import fault_sentence
from app.records import from_json, read_document
from engine_ext import CancelledError, EngineError

DownloadState = Literal["queued", "running", "paused", "failed"]

SMALL_BYTES = 1 << 30  # such a download does not wait for a large one
RETRY_SECONDS = 30.0

_VERSION = 1
_SPEED_SECONDS = 5
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Download:
    address: Address
    title: str
    total: int | None = None
    done: int = 0
    state: DownloadState = "queued"
    problem: str = ""  # why it failed or, while it runs, why it waits to try again
    needs_token: bool = False
    progress: PullProgress | None = None  # of the step that is running
    speed: float | None = None  # bytes a second, lately

    @property
    def seconds_left(self) -> float | None:
        return (self.total - self.done) / self.speed if self.total and self.speed else None

    @property
    def is_small(self) -> bool:
        return self.total is not None and self.total < SMALL_BYTES


class Downloads:
    """One large and one small download run at a time. Any thread may call it; it never waits."""

    def __init__(self, library: Library, path: Path) -> None:
        self._library, self._path = library, path
        self._lock = threading.RLock()
        self._downloads = {each.address: each for each in _read(path)}
        self._stops: dict[Address, threading.Event] = {}  # of those that run
        self._threads: list[threading.Thread] = []
        self._arrived: list[ModelEntry] = []
        self._closed = False

    def start(self) -> None:
        """Go on with those that were on their way when the app last ended."""
        with self._lock:
            self._advance()

    def all(self) -> list[Download]:
        with self._lock:
            return list(self._downloads.values())

    def take_arrived(self) -> list[ModelEntry]:
        """The models that have arrived since the last call."""
        with self._lock:
            arrived, self._arrived = self._arrived, []
            return arrived

    def add(self, address: Address, title: str, total: int | None = None) -> None:
        with self._lock:
            self._downloads.setdefault(address, Download(address, title, total))
            self.resume(address)

    def resume(self, address: Address) -> None:
        with self._lock:
            if address in self._downloads and address not in self._stops:
                self._settle(address, "queued")

    def pause(self, address: Address) -> None:
        with self._lock:
            if address in self._downloads:
                self._settle(address, "paused")

    def cancel(self, address: Address) -> None:
        """Forget the download, and delete what it has fetched."""
        with self._lock:
            writers = [each for each in self._threads if each.name == _thread_name(address)]
            self._forget(address)

        def clean_up() -> None:
            for writer in writers:
                writer.join()
            with suppress(AppError):  # its drive is absent, for one
                if address not in self._downloads:
                    self._library.discard(address)

        self._spawn(threading.Thread(target=clean_up, name="discard", daemon=True))

    def close(self, wait_seconds: float = 1) -> None:
        """Stop, and note where to go on. A stalled request is not waited for."""
        with self._lock:
            self._closed = True
            for stop in self._stops.values():
                stop.set()
            if self._downloads:
                self._save()
        end = time.monotonic() + wait_seconds
        for thread in self._threads:
            thread.join(max(0, end - time.monotonic()))

    def _settle(self, address: Address, state: DownloadState, **facts: Any) -> None:
        self._stop(address)
        old = self._downloads[address]
        fresh = Download(address, old.title, old.total, old.done, state)
        self._downloads[address] = replace(fresh, **facts)
        self._advance()
        self._save()

    def _forget(self, address: Address) -> None:
        self._stop(address)
        self._downloads.pop(address, None)
        self._advance()
        self._save()

    def _stop(self, address: Address) -> None:
        if stop := self._stops.pop(address, None):
            stop.set()

    def _advance(self) -> None:
        for address, download in self._downloads.items():
            taken = {self._downloads[each].is_small for each in self._stops}
            if download.state == "queued" and download.is_small not in taken and not self._closed:
                self._downloads[address] = replace(download, state="running")
                stop = self._stops[address] = threading.Event()
                name = _thread_name(address)
                self._spawn(threading.Thread(None, self._run, name, (address, stop), daemon=True))

    def _spawn(self, thread: threading.Thread) -> None:
        with self._lock:
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    def _run(self, address: Address, stop: threading.Event) -> None:
        try:
            with kept_awake():
                entry = self._pull_patiently(address, stop)
        except CancelledError:
            return
        except Exception as error:
            problem = str(error)
            if not isinstance(error, AppError | EngineError):
                _log.exception("A download failed")
                problem = fault_sentence(error)
            with self._lock:
                if not stop.is_set():
                    refused = isinstance(error, AccessError)
                    self._settle(address, "failed", problem=problem, needs_token=refused)
        else:
            with self._lock:
                self._arrived.append(entry)
                self._forget(address)

    def _pull_patiently(self, address: Address, stop: threading.Event) -> ModelEntry:
        """Once bytes have come, no outage is too long. Before that, the user hears at once."""
        while True:
            meter = _Meter()

            def report(progress: PullProgress, meter: _Meter = meter) -> None:
                facts: dict[str, Any] = {"progress": progress, "problem": "", "speed": None}
                if progress.step == "downloading":
                    speed = meter.speed(progress.done)
                    facts |= {"done": progress.done, "total": progress.total, "speed": speed}
                self._update(address, stop, **facts)

            try:
                return self._library.pull(address, progress=report)
            except HubAwayError as error:
                if not self._update(address, stop, problem=str(error), speed=None).done:
                    raise
                stop.wait(max(RETRY_SECONDS, error.retry_after))

    def _update(self, address: Address, stop: threading.Event, **facts: Any) -> Download:
        with self._lock:
            if stop.is_set():
                raise CancelledError
            old = self._downloads[address]
            new = self._downloads[address] = replace(old, **facts)
            if new.done and not old.done:  # after a kill, too, it must count as begun
                self._save()
            return new

    def _save(self) -> None:
        kept = ("address", "title", "total", "done", "state", "problem", "needs_token")
        records = [{key: asdict(each)[key] for key in kept} for each in self._downloads.values()]
        with suppress(OSError):  # on a full disk the download itself says so
            write_whole(self._path, json.dumps({"version": _VERSION, "downloads": records}))


class _Meter:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque()

    def speed(self, done: int) -> float | None:
        now = time.monotonic()
        self._samples.append((now, done))
        while self._samples[0][0] < now - _SPEED_SECONDS:
            self._samples.popleft()
        then, done_then = self._samples[0]
        return max(0, done - done_then) / (now - then) if now - then > 0.5 else None


def _thread_name(address: Address) -> str:
    return f"download {address}"


def _read(path: Path) -> list[Download]:
    """A queue that cannot be read is set aside. Its partial files still serve the next request."""
    try:
        stored = read_document(path.read_bytes())
        if stored["version"] != _VERSION:
            raise ValueError
        found = [from_json(Download, each) for each in stored["downloads"]]
    except OSError:
        return []
    except (ValueError, KeyError, TypeError):
        with suppress(OSError):
            set_aside(path)
        return []
    return [replace(x, state="queued", problem="") if x.state == "running" else x for x in found]

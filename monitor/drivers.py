"""Reads a driver's library in a child process.

There a crash or a hang costs only its readings, and a new start finds a GPU that has come back:
Sysman can be started only once in a process. It also keeps Sysman apart from the engine's own
Level Zero, and from IGCL.
"""

import ctypes
import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from monitor.readings import Gpu, Raw, SourceError

_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 1.0, 60.0
_SYSTEM32_ONLY = 0x800  # so that no DLL is taken from the working folder


class DriverProcess(Protocol):
    """What this package needs of the engine's `Child`, which it may not import."""

    def ask(self, request: dict[str, Any], timeout: float) -> dict[str, Any]:
        """Raises `ChildProcessError` if the child dies, or does not answer in time."""

    def close(self) -> None: ...


StartChild = Callable[[str], DriverProcess]  # from a module's name


class DriverSource:
    """`name` is IGCL, Sysman or NVML. A child that is silent for `timeout` seconds is ended."""

    def __init__(
        self, name: str, library: str, start_child: StartChild, timeout: float = 15.0
    ) -> None:
        self.name = name
        self._library, self._start_child, self._timeout = library, start_child, timeout
        self._child: DriverProcess | None = None
        self._seen: set[str] = set()
        self._failure = ""
        self._pause, self._next_start = _FIRST_PAUSE_SECONDS, 0.0

    def read(self, raw: Raw | None = None) -> Sequence[Gpu]:
        may_start = time.monotonic() >= self._next_start
        if self._child is None and not may_start:
            raise SourceError(self._failure)
        gpus = self._ask(self._child or self._start(), raw)
        addresses = {gpu.pci_address for gpu in gpus}
        if gpus and addresses >= self._seen:
            self._pause = _FIRST_PAUSE_SECONDS
        elif may_start or not gpus:  # only a new start can find the GPUs that are gone
            self.close()
        self._seen |= addresses
        if not gpus:
            raise SourceError(self._failure or "finds no card")
        return gpus

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close()

    def _start(self) -> DriverProcess:
        self._next_start = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _MAX_PAUSE_SECONDS)
        if _is_absent(self._library):
            self._failure = f"is not installed ({self._library} was not found)"
            raise SourceError(self._failure)
        try:
            self._child = self._start_child("monitor.driver_child")
        except ChildProcessError as error:
            self._failure = str(error)
            raise SourceError(self._failure) from error
        return self._child

    def _ask(self, child: DriverProcess, raw: Raw | None) -> list[Gpu]:
        request = {"name": self.name, "library": self._library, "wants_raw": raw is not None}
        try:
            answer = child.ask(request, self._timeout)
        except ChildProcessError as error:
            self._failure = str(error)
            return []
        self._failure = answer["failure"]
        if raw is not None:
            raw |= answer["raw"]
        return [_gpu(each) for each in answer["gpus"]]


def load_library(library: str) -> ctypes.CDLL:
    return ctypes.CDLL(library, winmode=_SYSTEM32_ONLY)


def _is_absent(library: str) -> bool:
    """Loading starts no driver, and saves most PCs a process. Other faults are for the child."""
    try:
        load_library(library)
    except OSError as error:
        return isinstance(error, FileNotFoundError) or str(error).startswith(f"{library}: ")
    return False


def _gpu(readings: dict[str, Any]) -> Gpu:
    values: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in readings.items()
    }
    return Gpu(**values)

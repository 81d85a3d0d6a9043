"""Reads a driver's library in a child process.

There a crash or a hang costs only its readings, and a new start finds a card that has come back:
Sysman can be started only once in a process. It also keeps Sysman apart from the engine's own
Level Zero, and from IGCL. The child starts as the engine's do, which this package may not import.
"""

import ctypes
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from monitor.readings import Gpu, Raw, Source, SourceError, explain

FROZEN_FLAG = "--monitor-child"  # a frozen app has no interpreter to start, so it starts itself
_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 1.0, 60.0
_SYSTEM32_ONLY = 0x800  # so that no DLL is taken from the working folder

_Answer = tuple[Sequence[Gpu], Raw | None, str]  # the last says why there are no cards


class DriverSource:
    """`name` is IGCL, Sysman or NVML. A child that is silent for `patience` seconds is ended."""

    def __init__(self, name: str, library: str, patience: float = 15.0) -> None:
        self.name = name
        self._library, self._patience = library, patience
        self._child: subprocess.Popen[bytes] | None = None
        self._seen: set[str] = set()
        self._failure = ""
        self._pause, self._next_start = _FIRST_PAUSE_SECONDS, 0.0

    def read(self, raw: Raw | None = None) -> Sequence[Gpu]:
        may_start = time.monotonic() >= self._next_start
        if self._child is None and not may_start:
            raise SourceError(self._failure)
        gpus, told, self._failure = self._ask(self._child or self._start(), raw is not None)
        if raw is not None:
            raw |= told or {}
        addresses = {gpu.pci_address for gpu in gpus}
        if gpus and addresses >= self._seen:
            self._pause = _FIRST_PAUSE_SECONDS
        elif may_start or not gpus:  # only a new start can find the cards that are gone
            self.close()
        self._seen |= addresses
        if not gpus:
            raise SourceError(self._failure or "finds no card")
        return gpus

    def close(self) -> None:
        child, self._child = self._child, None
        if child and child.stdin and child.stdout:
            with suppress(OSError):
                child.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.2)
            child.kill()
            with suppress(subprocess.TimeoutExpired):  # it can be stuck inside the kernel
                child.wait(2)
            child.stdout.close()

    def _start(self) -> subprocess.Popen[bytes]:
        self._next_start = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _MAX_PAUSE_SECONDS)
        if _is_absent(self._library):
            self._failure = f"is not installed ({self._library} was not found)"
            raise SourceError(self._failure)
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        environment.pop("ZES_ENABLE_SYSMAN", None)  # the old way to start it rules out the new
        entry = [FROZEN_FLAG] if getattr(sys, "frozen", False) else ["-P", "-m", __name__]
        self._failure = "could not be started"
        self._child = subprocess.Popen(
            [sys.executable, *entry, self.name, self._library],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,  # Ctrl+C is for us to answer
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        return self._child

    def _ask(self, child: subprocess.Popen[bytes], wants_raw: bool) -> _Answer:
        assert child.stdin is not None
        assert child.stdout is not None
        alarm = threading.Timer(self._patience, child.kill)
        alarm.daemon = True
        alarm.start()
        try:
            os.write(child.stdin.fileno(), bytes([wants_raw]))
            answer: _Answer = pickle.load(child.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            answer = (), None, "crashed or did not answer"
        finally:
            alarm.cancel()
        return answer


def serve_if_asked(arguments: Sequence[str]) -> None:
    """For a frozen app's entry point. In a child, this does not return."""
    if len(arguments) == 3 and arguments[0] == FROZEN_FLAG:
        _serve(*arguments[1:])


def _load(library: str) -> ctypes.CDLL:
    return ctypes.CDLL(library, winmode=_SYSTEM32_ONLY)


def _is_absent(library: str) -> bool:
    """Loading starts no driver, and saves most PCs a process. Other faults are for the child."""
    try:
        _load(library)
    except OSError as error:
        return isinstance(error, FileNotFoundError) or str(error).startswith(f"{library}: ")
    return False


def _open(name: str, library: str) -> Source:
    loaded = _load(library)
    match name:
        case "IGCL":
            from monitor.igcl import IgclSource

            return IgclSource(loaded)
        case "Sysman":
            from monitor.sysman import SysmanSource

            return SysmanSource(loaded)
        case _:
            from monitor.nvml import NvmlSource

            return NvmlSource()


def _serve(name: str, library: str) -> None:
    """Answer each byte of the standard input, until the parent closes that or is gone."""
    source = None
    # Drivers print to standard output, so the answers get a descriptor of their own.
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        while request := os.read(0, 1):
            raw: Raw | None = {} if request[0] else None
            try:
                source = source or _open(name, library)
                answer = source.read(raw), raw, ""
            except Exception as error:
                answer = (), raw, explain(error)
            pickle.dump(answer, answers)
            answers.flush()
    if source:
        source.close()
    os._exit(0)  # some drivers abort while they are being unloaded


if __name__ == "__main__":
    _serve(*sys.argv[1:])

"""Runs the app as a child process, and starts it again after a native crash or a hang.

Nothing inside a process survives a driver's crash or can interrupt a call that never returns, so
the window and the server run under this small parent, which loads neither Qt nor the engine.

The child's standard input is the writing end of a pipe, the one handle that every system passes
on alike. The child writes a line to it for each beat of its pulse, and ends if that breaks.
"""

import os
import queue
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from app.errors import AppError
from engine_ext import crash_name, search_path

BEAT_SECONDS = 0.5
SILENT_SECONDS = 90  # longer than the watchdog waits, since that can say more
STARTING_SECONDS = 60.0  # more, before its first beat
CLOSING_SECONDS = 10
MAX_RESTARTS = 3  # in a row, with no steady run between them
STEADY_SECONDS = 120

_SWITCH = "ARCLIGHT_SUPERVISOR"  # "off" from the user, or "on" and the reason for a restart
_LEAVING, _STUCK = "leaving", "stuck "
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_pipe: int | None = None
_restart_reason = ""


def supervise(arguments: Sequence[str], tell: Callable[[str], None]) -> int:
    """Run this interpreter, or the frozen app, with `arguments` until it ends of its own accord.

    Returns its exit status. `tell` gets a sentence at each restart.
    """
    reason, restarts = "", 0
    while True:
        child = _Child([sys.executable, *arguments], reason)
        if not (reason := child.watch()):
            return child.status
        restarts = 1 if child.seconds >= STEADY_SECONDS else restarts + 1
        if restarts > MAX_RESTARTS:
            raise AppError(
                f"{reason} Starting again has not helped: see what `arclight doctor` says, "
                "or try --device cpu."
            )
        tell(f"{reason} Starting again.")


def is_wanted() -> bool:
    """False where supervision is switched off, and in the child, which begins its pulse."""
    global _pipe, _restart_reason
    switch, _, reason = os.environ.get(_SWITCH, "").partition(" ")
    if switch == "on":
        del os.environ[_SWITCH]
        _pipe, _restart_reason = os.dup(0), reason
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=_pulse, args=(_pipe,), name="pulse", daemon=True).start()
    return switch not in ("on", "off")


def restart_reason() -> str:
    """Why the process before this one ended, as a sentence. Empty at an ordinary start."""
    return _restart_reason


def leaving() -> None:
    """The user has ended the app, so a crash or a hang from here on is no cause to restart it."""
    _say(_LEAVING)


def ask_for_restart(reason: str) -> None:
    """Close the app as SIGTERM does, and have it started again. With no supervisor, do nothing."""
    if _say(_STUCK + " ".join(reason.split())):
        signal.raise_signal(signal.SIGTERM)


def _say(line: str) -> bool:
    if _pipe is not None:
        with suppress(OSError):
            return bool(os.write(_pipe, f"{line}\n".encode()))
    return False


def _pulse(pipe: int) -> None:
    while _say(""):
        if sys.platform == "win32":
            time.sleep(BEAT_SECONDS)
        else:
            select.select([pipe], [], [], BEAT_SECONDS)  # returns at once when the pipe breaks
    os._exit(1)  # whoever killed the supervisor meant the app


class _Child:
    def __init__(self, command: Sequence[str], reason: str) -> None:
        self.status = 0
        self.seconds = 0.0
        self._leaving = False
        self._stuck = ""
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        reading, writing = os.pipe()
        try:
            self._process = subprocess.Popen(
                command,
                stdin=writing,
                env={**os.environ, **search_path(), _SWITCH: f"on {reason}"},
                start_new_session=True,  # so that Ctrl+C reaches it once, through us
            )
        finally:
            os.close(writing)
        self._reader = threading.Thread(target=self._read, args=(reading,), daemon=True)
        self._reader.start()

    def watch(self) -> str:
        """Wait for the end. Returns the reason for a restart, which is empty if there is none."""
        handlers = {number: signal.signal(number, self._pass_on) for number in _STOP_SIGNALS}
        try:
            ended = self._wait()
        finally:
            self._process.kill()
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if ended:
            status = self._process.returncode
            self.status = 128 - status if status < 0 else status
        else:
            with suppress(subprocess.TimeoutExpired):  # one stuck in a driver cannot even die
                self._process.wait(CLOSING_SECONDS)
        if self._stuck or self._leaving:
            return self._stuck
        return _crash_reason(self._process.returncode) if ended else "Arclight stopped answering."

    def _wait(self) -> bool:
        """False if it has to be killed. Counted in beats, so that time asleep is no silence."""
        silent, closing = -STARTING_SECONDS, 0.0
        while silent < SILENT_SECONDS and closing < CLOSING_SECONDS:
            self._reader.join(BEAT_SECONDS)  # it ends with the child
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0 if self._reader.is_alive() else BEAT_SECONDS)
            self.seconds += BEAT_SECONDS
            silent = 0 if self._hear() else silent + BEAT_SECONDS
            closing += BEAT_SECONDS if self._leaving or self._stuck else 0
            if self._process.returncode is not None:
                self._reader.join(BEAT_SECONDS)
                self._hear()
                return True
        return False

    def _hear(self) -> bool:
        lines = [self._lines.get() for _ in range(self._lines.qsize())]
        for line in lines:
            if line == _LEAVING:
                self._leaving = True
            elif line.startswith(_STUCK) and not self._leaving:
                self._stuck = line.removeprefix(_STUCK)
        return bool(lines)

    def _read(self, descriptor: int) -> None:
        with os.fdopen(descriptor, encoding="utf-8", errors="replace") as pipe:
            for line in pipe:
                self._lines.put(line.strip())

    def _pass_on(self, number: int, _frame: object) -> None:
        self._leaving, self._stuck = True, ""
        if sys.platform != "win32":  # there, the console tells the child itself
            self._process.send_signal(number)


def _crash_reason(status: int) -> str:
    name = crash_name(status)
    if name == "SIGKILL":
        return "Arclight was killed, most likely by the system for lack of memory."
    return "" if name in (None, "SIGTERM", "SIGINT", "SIGHUP") else f"Arclight crashed ({name})."

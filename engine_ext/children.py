"""Runs one of Arclight's modules as a child process, where a crash or a hang costs nothing.

Such a module has a generator `serve(request)`, which yields the messages that answer a request.
It may also have a function `finish()`, for when no more will come. Requests and messages are JSON
objects. The module is imported by name, so a freezing tool has to be told of it.
"""

import importlib
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from typing import IO, Any, NoReturn

Message = dict[str, Any]

FROZEN_FLAG = "--child"  # a frozen app has no interpreter to start, so it starts itself
TICK_SECONDS = 0.05
_PACKAGES = ("engine_ext.", "app.", "monitor.")  # no other runs, whatever a command line names
_START_SECONDS = 30  # a cold disk and a virus scanner can make a start this slow
_FINISH_SECONDS, _DEATH_SECONDS = 0.2, 2
_LAST_WORDS_BYTES = 300
_WINDOWS_FAULTS = {
    3: "abort",  # how the C library ends a process, also for a fault that it took as a signal
    0xC0000005: "access violation",
    0xC00000FD: "stack overflow",
    0xC0000135: "a DLL is missing",
    0xC0000409: "abort",
}


class ChildError(ChildProcessError):
    """The message completes a sentence about the child: "crashed (SIGSEGV)"."""

    def __init__(self, what: str, *, violent: bool = False) -> None:
        super().__init__(what)
        self.violent = violent  # it crashed or hung, and did not merely give up


class Child:
    """A process that serves one module's requests, one at a time.

    It starts in the background. It ends with `close`, with this object or with this process, and
    also when a request is not answered to its end: the rest would be taken for the next one's.
    """

    def __init__(self, module: str, environment: Mapping[str, str] | None = None) -> None:
        entry = [FROZEN_FLAG] if getattr(sys, "frozen", False) else ["-P", "-m", __name__]
        try:
            self.process = subprocess.Popen(
                [sys.executable, *entry, module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, **search_path(), **(environment or {})},
                start_new_session=True,  # Ctrl+C is for us to answer
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise ChildError(f"could not start ({error.strerror})") from error
        self._ready = False
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._last_words = bytearray()  # in memory, since they may quote a user
        self._listener = _spawn(_keep_last_words, self.process.stderr, self._last_words)
        readers = self._listener, _spawn(_pass_lines, self.process.stdout, self._lines)
        self._end = weakref.finalize(self, _end, self.process, readers)

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def wait_until_ready(self, tick: Callable[[], None] = lambda: None) -> None:
        """Until it has imported its module. A request does this first, outside its timeout."""
        if not self._ready:
            self._receive(_START_SECONDS, tick)
            self._ready = True

    def converse(
        self, request: Message, timeout: float, tick: Callable[[], None] = lambda: None
    ) -> Generator[Message, None, None]:
        """What `serve(request)` yields, each within `timeout` seconds. `tick` may raise."""
        assert self.process.stdin is not None
        line = json.dumps(request).encode() + b"\n"
        try:
            self.wait_until_ready(tick)
            with suppress(OSError, ValueError):  # how it has died is told below
                self.process.stdin.write(line)
                self.process.stdin.flush()
            while (message := self._receive(timeout, tick)) is not None:
                yield message
        except BaseException:
            self.process.kill()
            self.close()
            raise

    def ask(self, request: Message, timeout: float) -> Message:
        """For a module that yields one message for each request."""
        (answer,) = self.converse(request, timeout)
        return answer

    def close(self) -> None:
        self._end()

    def _receive(self, timeout: float, tick: Callable[[], None]) -> Message | None:
        # Counted in ticks and not by the clock, so that a PC that sleeps loses one at most.
        for _ in range(max(1, round(timeout / TICK_SECONDS))):
            tick()
            with suppress(queue.Empty):
                if not (line := self._lines.get(timeout=TICK_SECONDS)).endswith(b"\n"):
                    self._lines.put(b"")  # for whoever asks again
                    raise self._death()
                message: Message | None = json.loads(line)
                return message
        raise ChildError(f"gave no answer for {timeout:g} s", violent=True)

    def _death(self) -> ChildError:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_DEATH_SECONDS)
        status = self.process.returncode or 0
        if name := crash_name(status):
            return ChildError(f"crashed ({name})", violent=name not in ("SIGKILL", "SIGTERM"))
        self._listener.join(_DEATH_SECONDS)
        words = self._last_words.decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
        return ChildError(f"failed ({words or f'exit status {status}'})")


def converse(
    module: str,
    request: Message,
    *,
    timeout: float,
    environment: Mapping[str, str] | None = None,
    tick: Callable[[], None] = lambda: None,
) -> Generator[Message, None, None]:
    """As `Child.converse`, with a child for this request alone."""
    with closing(Child(module, environment)) as child:
        yield from child.converse(request, timeout, tick)


def serve_if_asked(arguments: Sequence[str]) -> None:
    """For a frozen app's entry point. In a child, this does not return."""
    if len(arguments) == 2 and arguments[0] == FROZEN_FLAG:
        _serve(arguments[1])


def search_path() -> dict[str, str]:
    """The environment in which a child finds what we found, also in a tree never installed."""
    return {} if getattr(sys, "frozen", False) else {"PYTHONPATH": os.pathsep.join(sys.path)}


def crash_name(status: int) -> str | None:
    """The signal or the fault of Windows that ended a process, if one did."""
    if sys.platform == "win32":
        return _WINDOWS_FAULTS.get(status, hex(status) if status >= 0xC0000000 else None)
    return signal.Signals(-status).name if -status in tuple(signal.Signals) else None


def _spawn(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="child's pipe", daemon=True)
    thread.start()
    return thread


def _pass_lines(pipe: IO[bytes], lines: queue.SimpleQueue[bytes]) -> None:
    try:
        with pipe:
            for line in pipe:
                lines.put(line)
    finally:
        lines.put(b"")


def _keep_last_words(pipe: IO[bytes], words: bytearray) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 1 << 16):
            words[:] = (words + chunk)[-_LAST_WORDS_BYTES:]


def _end(process: subprocess.Popen[bytes], readers: Sequence[threading.Thread]) -> None:
    assert process.stdin is not None
    with suppress(OSError):
        process.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_FINISH_SECONDS)
    process.kill()
    # A process that is stuck inside a driver cannot even be killed.
    with suppress(subprocess.TimeoutExpired):
        process.wait(_DEATH_SECONDS)
        for reader in readers:
            if reader is not threading.current_thread():  # where garbage may be collected
                reader.join(_DEATH_SECONDS)


def _serve(name: str) -> NoReturn:
    """The child's side. A null says that it is ready for a request."""
    if not name.startswith(_PACKAGES):
        sys.exit(f"{name} is no module of Arclight's")
    # Drivers print to standard output, so the messages get a descriptor of their own. On Windows,
    # loading a DLL blocks for as long as a read of standard input is pending, so the requests do.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    _spawn(_end_with_parent, incoming, requests)
    module = importlib.import_module(name)
    print("null", file=outgoing, flush=True)
    while request := requests.get():
        for message in module.serve(json.loads(request)):
            print(json.dumps(message), file=outgoing, flush=True)
        print("null", file=outgoing, flush=True)
    if hasattr(module, "finish"):
        module.finish()
    os._exit(0)  # some runtimes abort while they are being unloaded


def _end_with_parent(incoming: IO[bytes], requests: queue.SimpleQueue[bytes]) -> None:
    try:
        _pass_lines(incoming, requests)
        time.sleep(_FINISH_SECONDS)
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve(sys.argv[1])

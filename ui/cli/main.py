"""Runs one command, and turns every way in which it can fail into a sentence and a status."""

import logging
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from app import logs, supervisor
from app.errors import AppError
from engine_ext import EngineError, serve_if_asked
from ui.cli import streams
from ui.cli.arguments import UsageError, engine_options, parse

_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141  # as shells number them
_SUPERVISED = (None, "serve")  # the window and the server, which are meant to stay up
_log = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> int:
    """With no `argv` this is the program itself, and may hand over to a supervised copy."""
    serve_if_asked(sys.argv[1:] if argv is None else argv)
    streams.prepare()
    # NumPy's own threads have nothing to do here, and would spin on the engine's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _mend_proxies()
    with logs.logging_to_file():
        return _attempt(argv)


def _mend_proxies() -> None:
    """GNOME writes socks://, for which httpx refuses to make any client, whatever NO_PROXY says."""
    for name, value in os.environ.items():
        if name.lower().endswith("_proxy") and value.startswith("socks://"):
            os.environ[name] = value.replace("socks", "socks5", 1)


def _attempt(argv: Sequence[str] | None) -> int:
    try:
        try:
            arguments = parse(argv)
            _protect_home()
            if argv is None and arguments.command in _SUPERVISED and supervisor.is_wanted():
                entry = [] if getattr(sys, "frozen", False) else ["-P", "-m", "ui.cli"]
                return supervisor.supervise([*entry, *sys.argv[1:]], _note_restart)
            return _run(arguments)
        finally:
            sys.stdout.flush()  # a full disk must be met here, not while Python exits
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("ARCLIGHT_TRACEBACK"):
            raise
        status, sentence = _explain(error)
        streams.abandon_unwritten_output()
        streams.note(" ".join(sentence.splitlines()))
        if streams.has_no_console():
            streams.show_in_dialog(sentence)
        return status
    finally:
        supervisor.leaving()  # only now, or the supervisor would not wait for the dialog


def _note_restart(sentence: str) -> None:
    _log.error("%s", logs.Quotable(sentence))
    streams.note(sentence)


def _protect_home() -> None:
    with suppress(ModuleNotFoundError):  # a bare source tree can measure, and stores nothing
        from app.privacy import protect_home

        protect_home()


def _run(arguments: Namespace) -> int:  # noqa: C901 (a flat list)
    # Plain imports, which the import checker and a freezing tool can both follow.
    match arguments.command:
        case None:
            from ui.window.main import run_window

            return run_window(engine_options(arguments), arguments.tray)
        case "chat":
            from ui.cli.chat import run
        case "chats":
            from ui.cli.chats import run
        case "mcp":
            from ui.cli.mcp import run
        case "read":
            from ui.cli.read import run
        case "serve":
            from ui.cli.serve import run
        case "connect":
            from ui.cli.connect import run
        case "models":
            from ui.cli.models import run
        case "plan":
            from ui.cli.plan import run
        case "bench":
            from ui.cli.bench import run
        case "compare":
            from ui.cli.compare import run
        case "logits":
            from ui.cli.logits import run
        case "tokenize":
            from ui.cli.tokenize import run
        case "devices":
            from ui.cli.devices import run
        case "monitor":
            from ui.cli.monitor import run
        case "doctor":
            from ui.cli.doctor import run
    run(arguments)
    return 0


def _explain(error: BaseException) -> tuple[int, str]:
    match error:
        case UsageError():
            return _MISUSED, str(error)
        case AppError() | EngineError():
            return _FAILED, str(error)
        case KeyboardInterrupt():
            return _INTERRUPTED, "Interrupted."
        case BrokenPipeError():
            return _PIPE_CLOSED, "The program that was reading the output has closed it."
        case MemoryError():
            sentence = "There is not enough memory: close other programs, or ask for less."
        case OSError():
            subject = error.filename or "Input or output"
            sentence = f"{subject} failed ({error.strerror or error}): check the path and the disk."
        case ImportError():
            sentence = f"A part of Arclight cannot be loaded ({error}): install it again."
        case _:
            sentence = logs.fault_sentence(error)
    _log.error("A command has failed", exc_info=error)
    return _FAILED, sentence

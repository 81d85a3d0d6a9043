"""The log of faults, which a user can attach to a report: it holds none of their text.

An exception is written as its type and its frames, since its message may quote a prompt or a
file. For the same reason, so is only the place of a line that another library logs, and of our
own lines' arguments only numbers and `Quotable`s.
"""

import logging
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

MAX_BYTES = 1 << 20  # and as much again in one older file
_OWN_PACKAGES = ("app", "ui", "engine_ext", "monitor")
_MAX_FRAMES, _MAX_EXCEPTIONS = 60, 8
_LOCK_SECONDS = 2
_log = logging.getLogger(__name__)


class Quotable(str):
    """Text that is known to be Arclight's own, and so may go into the log."""

    __slots__ = ()


def log_file() -> Path | None:
    """None in a bare source tree, which can measure a model but stores nothing."""
    try:
        from app import paths
    except ModuleNotFoundError:
        return None
    return paths.data_folder() / "logs" / "arclight.log"


def fault_sentence(error: BaseException) -> str:
    """What the user is told of a bug that has been logged."""
    evidence = log_file() or "what ARCLIGHT_TRACEBACK=1 shows"
    return f"Arclight met a fault ({type(error).__name__}): please report it, with {evidence}."


@contextmanager
def logging_to_file() -> Iterator[None]:
    """Meanwhile, our lines, other libraries' warnings and all uncaught exceptions are logged."""
    handler = _SharedFile()
    handler.setFormatter(_PrivateFormatter("%(asctime)s %(process)d %(levelname)s %(message)s"))
    handler.addFilter(_is_wanted)
    logging.root.addHandler(handler)
    for package in _OWN_PACKAGES:
        logging.getLogger(package).setLevel(logging.INFO)
    hooks = on_main, on_thread, on_ignored = (
        sys.excepthook,  # which Qt calls too, for a slot
        threading.excepthook,
        sys.unraisablehook,
    )

    def uncaught(kind: type[BaseException], error: BaseException, frames: Any) -> None:
        _log.error("An exception was not caught", exc_info=(kind, error, frames))
        on_main(kind, error, frames)

    def in_thread(details: Any) -> None:
        if details.exc_type is not SystemExit:
            _log.error("An exception has ended a thread", exc_info=details.exc_value)
        on_thread(details)

    def ignored(details: Any) -> None:
        _log.error("An exception was ignored", exc_info=details.exc_value)
        on_ignored(details)

    sys.excepthook, threading.excepthook, sys.unraisablehook = uncaught, in_thread, ignored
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook, sys.unraisablehook = hooks
        logging.root.removeHandler(handler)


def _is_own(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] in _OWN_PACKAGES


def _is_wanted(record: logging.LogRecord) -> bool:
    """Not the lines of the library that locks the file, or each would bring another."""
    return _is_own(record) or (record.levelno >= logging.WARNING and record.name != "filelock")


class _PrivateFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        words = f"{record.name}:{record.lineno}"
        # Ruff's rules for logging keep our own `msg` a constant.
        if _is_own(record) and isinstance(record.msg, str):
            given = record.args if isinstance(record.args, tuple) else ()
            shown = tuple(x if isinstance(x, int | float | Quotable) else "…" for x in given)
            words += " " + (record.msg % shown if shown else record.msg)
        if record.exc_info and (error := record.exc_info[1]):
            words = "\n".join([words, *_describe(error)])
        return super().format(
            logging.makeLogRecord(
                vars(record) | {"msg": words, "args": None, "exc_info": None, "exc_text": None}
            )
        )


def _describe(error: BaseException) -> Iterator[str]:
    """It, and those that it holds or came from. Modules stand for paths, which name the user."""
    errors = [error]
    for each in errors:
        kind = type(each)
        yield f"  {'from ' * (each is not error)}{kind.__module__}.{kind.__qualname__}"
        for frame, line in list(traceback.walk_tb(each.__traceback__))[-_MAX_FRAMES:]:
            yield f"    {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_qualname}"
        held = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        related = filter(None, [each.__cause__ or each.__context__, *held])
        errors += [x for x in related if x not in errors][: _MAX_EXCEPTIONS - len(errors)]


class _SharedFile(logging.Handler):
    """Holds the file only for a line and under a lock, so that any process may rotate it."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(Exception):  # on a full disk, say; the fault is still told to the user
            if path := log_file():
                self._append(path, record)

    def _append(self, path: Path, record: logging.LogRecord) -> None:
        from logging.handlers import RotatingFileHandler

        from filelock import FileLock

        from app.privacy import FILE_MODE, FOLDER_MODE, private_opener

        class PrivateFile(RotatingFileHandler):
            def _open(self) -> Any:
                return open(path, "a", encoding="utf-8", opener=private_opener)

            def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
                """The usual one prints the line's arguments."""

        path.parent.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), _LOCK_SECONDS, FILE_MODE):
            file = PrivateFile(path, maxBytes=MAX_BYTES, backupCount=1, delay=True)
            file.setFormatter(self.formatter)
            try:
                file.emit(record)
            finally:
                file.close()

"""The standard streams: UTF-8 goes out on any locale, and text comes in as people save it."""

import codecs
import io
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import PureWindowsPath
from typing import TextIO, cast

from app.errors import AppError

_MAX_CHARACTERS = 1 << 26
_MARKS = {  # UTF-32's first, since one of them begins like one of UTF-16's
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def prepare() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller, or a Windows app with no console
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def abandon_unwritten_output() -> None:
    """Python would try it again at exit, and print that failure in its own words."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def note(text: str, end: str = "\n") -> None:
    """Tell the user something that is not a result. With nobody listening, the work goes on."""
    with suppress(OSError):
        print(text, end=end, file=sys.stderr, flush=True)


def has_no_console() -> bool:
    """By the program's name, since a supervised copy is given streams that nobody reads."""
    return PureWindowsPath(sys.executable).stem.lower() in ("arclight-window", "pythonw")


def show_in_dialog(text: str) -> None:
    """For the Windows program that has no console. Qt itself may be what has failed."""
    if sys.platform == "win32":
        import ctypes

        error_icon = 0x10
        ctypes.windll.user32.MessageBoxW(None, text, "Arclight", error_icon)


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def standard_input() -> io.BufferedReader:
    return cast(io.BufferedReader, sys.stdin.buffer)


@contextmanager
def decoded(source: io.BufferedReader, name: str) -> Iterator[TextIO]:
    """`source` as text with its line ends untouched: UTF-8, unless a byte-order mark says not."""
    start = source.peek(4)
    encoding = next((each for each in _MARKS if start.startswith(_MARKS[each])), "utf-8-sig")
    text = io.TextIOWrapper(source, encoding, newline="")
    try:
        yield text
    except UnicodeDecodeError:
        raise AppError(f"{name} is not UTF-8 or UTF-16 text: save it as UTF-8.") from None
    finally:
        text.detach()


def read_text(source: io.BufferedReader, name: str) -> str:
    with decoded(source, name) as stream:
        text = stream.read(_MAX_CHARACTERS + 1)
    if len(text) > _MAX_CHARACTERS:
        raise AppError(f"{name} has more than {_MAX_CHARACTERS:,} characters: split it.")
    return text

"""Notices that the engine has taken the process down, so that the next start can be careful.

A mark is on disk only while the engine works. So a crash, a frozen PC and a hang that the user
ends all leave it there, and shutting the PC down with the app open does not.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:
    from engine_ext.config import EngineOptions
    from engine_ext.devices import DeviceInfo

VERSION = 1

# By how the engine was running: what to try next, in words and as engine options.
_RETREATS: dict[str, tuple[str, dict[str, object]]] = {
    "fast": (
        "switch the GPU's fast paths off and read prompts in smaller chunks",
        {"fast_paths": "off", "prefill_chunk": 512},
    ),
    "safe": ("run the model on the processor", {"device": "cpu"}),
    "cpu": ("use less memory, with a context of 4,096 tokens", {"context": 4096}),
}


@dataclass(frozen=True)
class Crash:
    message: str
    safe_options: dict[str, object]  # fields of `EngineOptions`


class CrashWatch:
    """With no folder for `records`, or one that cannot be written, it does nothing."""

    def __init__(self, records: Path | None, device: DeviceInfo, options: EngineOptions) -> None:
        self._path = records and records / f"working-{VERSION}-{os.getpid()}-{id(self):x}.json"
        way = "cpu" if device.family == "cpu" else "safe" if options.fast_paths == "off" else "fast"
        self._mark = {"device": device.name, "way": way, "process": os.getpid()}

    @contextmanager
    def working(self) -> Iterator[None]:
        if self._path is None:
            yield
            return
        with suppress(OSError):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._path.touch(0o600)
            self._path.write_text(json.dumps(self._mark), encoding="utf-8")
        try:
            yield
        finally:
            with suppress(OSError):
                self._path.unlink()


def take_crash(records: Path) -> Crash | None:
    """The crash since this was last asked, if there was one."""
    crash = None
    for path in records.glob(f"working-{VERSION}-*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            mark = json.loads(path.read_bytes())
            if _still_runs(mark["process"], path.stat().st_mtime):
                continue
            path.unlink()
            words, options = _RETREATS[mark["way"]]
            message = (
                f"Last time, Arclight ended abruptly while running a model on {mark['device']}. "
                f"Safe settings {words}."
            )
            crash = Crash(message, dict(options))
    return crash


def _still_runs(process_id: int, marked_at: float) -> bool:
    """A process that began after the mark was made has only inherited the number."""
    try:
        process = psutil.Process(process_id)
        return process.create_time() < marked_at + 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

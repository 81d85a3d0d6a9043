"""The folder of caches on disk: a subfolder for each owner, and one budget for them all.

Nothing is written without an owner. Any fault of the disk only loses a file.
"""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from engine_ext import _native

SPARE_BYTES = 2 << 30  # of the drive, which a cache must not take from what matters more
KV_SUFFIX, IMAGE_SUFFIX, _DRAFT_SUFFIX = _SUFFIXES = ".kv", ".image", ".part"


def fingerprint(paths: Iterable[Path], *settings: object) -> bytes:
    """Differs for other files, another build of the engine, or other settings."""
    package = Path(__file__).parent
    code = [Path(sys.executable)] if getattr(sys, "frozen", False) else package.rglob("*.py")
    libraries = (each for each in package.iterdir() if each.suffix in (".so", ".dll", ".pyd"))
    facts: list[object] = [*settings]
    for path in (*paths, Path(_native.__file__), *sorted([*code, *libraries])):
        with suppress(OSError):
            status = path.stat()
            facts += [path.resolve(), status.st_size, status.st_mtime_ns]
    return hashlib.sha256(repr(facts).encode(errors="replace")).digest()


def owners_folder(root: Path, owner: str) -> Path:
    return root / hashlib.sha256(owner.encode(errors="replace")).hexdigest()[:24]


def delete_snapshots(root: Path, owner: str) -> None:
    """Those of every model. An engine that still runs will not write them again."""
    shutil.rmtree(owners_folder(root, owner), ignore_errors=True)
    _delete_other_formats(root)


class DiskCache:
    """The least recently used files make way."""

    def __init__(self, root: Path, budget: int) -> None:
        self.root = root
        self.budget = budget
        _delete_other_formats(root)
        self._room = self._trim(0)  # known to be left, since the folder was last measured

    def open_folder(self, owner: str) -> Path:
        """Only this makes a folder, so one that another process has deleted stays deleted."""
        folder = owners_folder(self.root, owner)
        with suppress(OSError):
            for each in (self.root, folder) if self.budget else ():
                each.mkdir(0o700, parents=True, exist_ok=True)
        return folder

    def find(self, name: str) -> Iterator[Path]:
        """Any owner's files whose names match a pattern."""
        with suppress(OSError):
            yield from self.root.glob(f"*/{name}")

    def write(self, path: Path, parts: Iterable[bytes | memoryview]) -> bool:
        """Whole or not at all."""
        draft, parts = path.with_suffix(_DRAFT_SUFFIX), list(parts)
        try:
            if not self._make_room(sum(memoryview(part).nbytes for part in parts)):
                return False
            with open(draft, "wb", opener=partial(os.open, mode=0o600)) as file:
                file.writelines(parts)
            draft.replace(path)
        except OSError:
            delete(draft)
            return False
        return True

    def _make_room(self, nbytes: int) -> bool:
        if nbytes > self._room:
            self._room = self._trim(max(nbytes, self.budget // 16))
        if nbytes > min(self._room, shutil.disk_usage(self.root).free - SPARE_BYTES):
            return False
        self._room -= nbytes
        return True

    def _trim(self, wanted: int) -> int:
        """Delete the oldest files until `wanted` bytes of the budget are free. Gives the room."""
        files = []
        for path in self.find("*"):
            with suppress(OSError):
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
        room = self.budget - sum(size for _, size, _ in files)
        for _, size, path in sorted(files) if wanted <= self.budget else ():
            if room >= wanted:
                break
            delete(path)
            room += size
        return room


def mark_used(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            os.utime(path)


def delete(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _delete_other_formats(root: Path) -> None:
    """No release reads another's files, and whose tokens those hold cannot be told."""
    with suppress(OSError):
        for path in list(root.glob("*/*")):
            if path.suffix not in _SUFFIXES:
                delete(path)

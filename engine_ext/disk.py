"""Pieces as files, in a folder for each owner. Any fault of the disk only loses a piece."""

import hashlib
import os
import secrets
import shutil
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine_ext._native import MAX_WINDOW
from engine_ext.runtime.snapshots.piece import PAGE_TOKENS, Bytes, Piece

FORMAT = b"ARCSNAP1"
SPARE_BYTES = 2 << 30  # of the drive, which a cache must not take from what matters more

# The format, the model, `before`, `start`, `settled` or -1, and the number of keys. Then come the
# keys and the data, each followed by the CRC-32 of all before it.
_HEADER = struct.Struct("<8s16s32siii")


def owners_folder(root: Path, owner: str) -> Path:
    return root / hashlib.sha256(owner.encode(errors="replace")).hexdigest()[:24]


def delete_snapshots(root: Path, owner: str) -> None:
    """Those of every model."""
    shutil.rmtree(owners_folder(root, owner), ignore_errors=True)


class Disk:
    """All models' pieces share the budget, and the least recently used make way."""

    def __init__(self, root: Path, model: bytes, budget: int) -> None:
        self.budget = budget
        self._root = root
        self._model = model[:16]
        self._room = 0  # known to be left, since the folder was last measured

    def pieces(self) -> Iterator[Piece]:
        """This model's, without their data."""
        with suppress(OSError):
            for path in self._root.glob(f"*/{self._model.hex()}-*.piece"):
                if piece := self._describe(path):
                    yield piece
                else:
                    delete(path)

    def write(self, piece: Piece) -> Path | None:
        assert piece.folder is not None
        assert piece.data is not None
        header, data = self._header(piece), piece.data.data
        path = piece.folder / f"{self._model.hex()}-{secrets.token_hex(8)}.piece"
        draft = path.with_suffix(".part")
        try:
            self._root.mkdir(0o700, parents=True, exist_ok=True)
            if not self._make_room(len(header) + len(data) + 4):
                return None
            piece.folder.mkdir(exist_ok=True)
            with draft.open("wb") as file:
                file.writelines((header, data, _checksum(header, data)))
            return draft.replace(path)
        except OSError:
            delete(draft)
            return None

    def read(self, piece: Piece, nbytes: int) -> Bytes | None:
        """None unless the file holds just what was written."""
        assert piece.path is not None
        header, data = self._header(piece), np.empty(nbytes, np.uint8)
        with suppress(OSError), piece.path.open("rb") as file:
            file.seek(len(header))
            if file.readinto(data.data) == nbytes and file.read(5) == _checksum(header, data.data):
                return data
        return None

    def _header(self, piece: Piece) -> bytes:
        settled = -1 if piece.settled is None else piece.settled
        fields = (FORMAT, self._model, piece.before, piece.start, settled, len(piece.keys))
        header = _HEADER.pack(*fields) + piece.keys.tobytes()
        return header + _checksum(header)

    def _describe(self, path: Path) -> Piece | None:
        with suppress(OSError, struct.error, ValueError), path.open("rb") as file:
            found = file.read(_HEADER.size + 8 * (PAGE_TOKENS + MAX_WINDOW) + 4)
            *_, before, start, settled, count = _HEADER.unpack_from(found)
            keys = np.frombuffer(found, np.int64, count, _HEADER.size)
            piece = Piece(before, start, keys, None if settled < 0 else settled, path.parent)
            if found.startswith(self._header(piece)):
                piece.path = path
                return piece
        return None

    def _make_room(self, nbytes: int) -> bool:
        if nbytes > self._room:
            self._room = self.trim(max(nbytes, self.budget // 16))
        if nbytes > min(self._room, shutil.disk_usage(self._root).free - SPARE_BYTES):
            return False
        self._room -= nbytes
        return True

    def trim(self, wanted: int = 0) -> int:
        """Delete the oldest files until `wanted` bytes of the budget are free. Gives the room."""
        files = []
        with suppress(OSError):
            for path in self._root.glob("*/*.p*"):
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
        path.parent.rmdir()  # if it was the last


def _checksum(header: bytes, data: bytes | memoryview = b"") -> bytes:
    return zlib.crc32(data, zlib.crc32(header)).to_bytes(4, "little")

"""Holds pieces within a budget of RAM, and moves those that have an owner to disk."""

from collections import OrderedDict
from collections.abc import Callable, Iterable
from pathlib import Path

from engine_ext.disk import Disk, delete, mark_used
from engine_ext.ram import available_ram, ram_floor
from engine_ext.runtime.snapshots.piece import Bytes, Piece


class Store:
    def __init__(self, budget: int, disk: Disk | None) -> None:
        self.budget = budget
        self.disk = disk
        self._by_digest: dict[bytes, list[Piece]] = {}
        self._in_ram: OrderedDict[Piece, int] = OrderedDict()  # the least recently used first
        self._used: dict[Piece, None] = {}  # since the last flush
        self.ram_bytes = 0
        for piece in disk.pieces() if disk else ():
            self._by_digest.setdefault(piece.before, []).append(piece)

    def after(self, digest: bytes) -> list[Piece]:
        """The pieces that follow the keys with this digest."""
        return list(self._by_digest.get(digest, ()))

    def add(self, piece: Piece) -> None:
        assert piece.data is not None
        self._by_digest.setdefault(piece.before, []).append(piece)
        self._in_ram[piece] = len(piece.data)
        self.ram_bytes += len(piece.data)
        self.touch([piece])
        # Other programs come first: the cache shrinks well before the RAM runs out.
        limit = min(self.budget, self.ram_bytes + available_ram() - 2 * ram_floor())
        while self._in_ram and self.ram_bytes > limit:
            oldest = next(iter(self._in_ram))
            self._write(oldest)
            if oldest.path:
                self._release(oldest)
            else:
                self.drop(oldest)

    def touch(self, pieces: Iterable[Piece]) -> None:
        """Count them as used, in this order."""
        for piece in pieces:
            if piece in self._in_ram:
                self._in_ram.move_to_end(piece)
            if piece.folder and piece in self._by_digest.get(piece.before, ()):
                self._used.pop(piece, None)
                self._used[piece] = None

    def data(self, piece: Piece, nbytes: int) -> Bytes | None:
        """None if its file is damaged or gone, and then the piece is dropped."""
        data = piece.data
        if data is None and self.disk:
            data = self.disk.read(piece, nbytes)
        if data is None:
            self.drop(piece)
        return data

    def drop(self, piece: Piece) -> None:
        if piece in (siblings := self._by_digest.get(piece.before, [])):
            siblings.remove(piece)
            if not siblings:
                del self._by_digest[piece.before]
        self._release(piece)
        self._used.pop(piece, None)
        if piece.path:
            delete(piece.path)

    def forget(self, folder: Path) -> None:
        for siblings in list(self._by_digest.values()):
            for piece in [each for each in siblings if each.folder == folder]:
                self.drop(piece)

    def flush(self, interrupted: Callable[[], bool]) -> None:
        """Write what is not yet on disk, a piece at a time."""
        for piece in reversed(self._in_ram):
            if interrupted():
                return
            self._write(piece)
        used, self._used = self._used, {}
        mark_used(piece.path for piece in used if piece.path)

    def _write(self, piece: Piece) -> None:
        if self.disk and piece.folder and not piece.path:
            piece.path = self.disk.write(piece)

    def _release(self, piece: Piece) -> None:
        self.ram_bytes -= self._in_ram.pop(piece, 0)
        piece.data = None

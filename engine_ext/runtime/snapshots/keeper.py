"""Decides what to keep of a sequence, and finds the best start for a prompt."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from engine_ext import _native
from engine_ext.config import EngineOptions
from engine_ext.disk import Disk, delete_snapshots, owners_folder
from engine_ext.errors import EngineError
from engine_ext.graph.graph import Ids
from engine_ext.ram import available_ram
from engine_ext.request import PromptImage, keys_of
from engine_ext.runtime.sequence import TokenSequence
from engine_ext.runtime.snapshots.copying import Copier
from engine_ext.runtime.snapshots.piece import PAGE_TOKENS, Piece, page_starts
from engine_ext.runtime.snapshots.store import Store

SHORTEST = 32  # tokens: fewer are soon read again
MAX_RAM = 8 << 30
_LATEST_CHECKPOINTS = 4


class Snapshots:
    """With a `root`, what was read for an owner outlasts the process, until it is forgotten."""

    def __init__(
        self, sequence: TokenSequence, options: EngineOptions, model: bytes, root: Path | None
    ) -> None:
        self._sequence = sequence
        self._options = options
        self._model = model
        self._root = root
        self._folder: Path | None = None  # of the sequence's owner
        self._unsaved = False

    def resume(self, prompt: Ids, pictures: Sequence[PromptImage], owner: str | None) -> int:
        """Bring the sequence as far into `prompt` as it gets without reading. Says how far."""
        self._save()
        self._folder = self._folder_of(owner)
        self._unsaved = True
        self._sequence.keep_prefix(prompt, pictures)
        keys = keys_of(prompt[:-1], pictures)
        while not self._restore(keys):  # each failure drops a piece
            pass
        return len(self._sequence)

    def checkpoint(self) -> None:
        """Keep the recurrent state as it stands, which cannot be cut back as the caches can."""
        sequence, store = self._sequence, self._store
        if not sequence.recurrent or len(sequence) < SHORTEST:
            return None
        keys, settled = sequence.cached_keys[: len(sequence)], sequence.settled
        line = sorted(self._checkpoints(keys), key=lambda piece: piece.end)
        same = [each for each in line if each.reach(keys) == len(keys) and each.settled == settled]
        if same or self._copier.state_bytes > self._room():
            return store.touch(same)
        *_, (start, before) = page_starts(keys[: min(settled, len(keys) - 1)])
        for piece in _needless([each for each in line if each.end < len(keys)], len(keys)):
            store.drop(piece)
        return self._add(Piece(before, start, keys[start:].copy(), settled, self._folder))

    def rest(self, interrupted: Callable[[], bool]) -> None:
        """For an idle moment: save the last reply now, and write to disk."""
        self._save()
        self._store.flush(interrupted)

    def close(self) -> None:
        if self._root and "_store" in vars(self):
            self._unsaved &= self._folder is not None
            with suppress(EngineError):  # the device may be lost
                self._save()
            self._store.flush(lambda: False)

    def forget(self, owner: str) -> None:
        if self._root:
            folder = owners_folder(self._root, owner)
            if folder == self._folder:
                with suppress(EngineError):  # a lost device is for the next request to report
                    self._sequence.clear()
            self._store.forget(folder)
            delete_snapshots(self._root, owner)

    def distrust(self) -> None:
        """The sequence gave NaN, so nothing that it was made from may serve again."""
        for _, before in page_starts(self._sequence.cached_keys):
            for piece in self._store.after(before):
                self._store.drop(piece)
        self._sequence.clear()

    @cached_property
    def _copier(self) -> Copier:
        return Copier(self._sequence)

    @cached_property
    def _store(self) -> Store:
        """Made with the first reply, when the model has taken the RAM that it needs."""
        options, copier = self._options, self._copier
        if options.snapshot_ram_mib is None:
            whole = copier.cache_bytes(0, self._sequence.plan.limits.context)
            budget = min(2 * whole + 16 * copier.state_bytes, available_ram() // 4, MAX_RAM)
        else:
            budget = options.snapshot_ram_mib << 20
        disk = (
            Disk(self._root, self._model, options.snapshot_disk_mib << 20) if self._root else None
        )
        if disk:
            disk.trim()
        return Store(budget, disk)

    def _folder_of(self, owner: str | None) -> Path | None:
        return owners_folder(self._root, owner) if self._root and owner else None

    def _room(self) -> int:
        disk = self._store.disk if self._folder else None
        return max(self._store.budget, disk.budget if disk else 0)

    def _add(self, piece: Piece) -> None:
        piece.data = self._copier.copy_out(piece)
        self._store.add(piece)

    def _save(self) -> None:
        """Copy out what the next request may overwrite."""
        sequence, store = self._sequence, self._store
        unsaved, self._unsaved = self._unsaved, False
        keys = sequence.cached_keys
        if len(sequence) < len(keys):  # the cells past the last checkpoint are of no use
            keys = keys[: max([0, *(each.reach(keys) for each in self._checkpoints(keys))])]
        if not unsaved or len(keys) < SHORTEST:
            return
        # Pages past these would only push out those that they depend on.
        room = self._room() - 2 * self._copier.state_bytes
        pages = room // max(1, self._copier.cache_bytes(PAGE_TOKENS, 2 * PAGE_TOKENS))
        keys = keys[: max(pages, 0) * PAGE_TOKENS]
        for start, before in reversed(list(page_starts(keys))):  # the first is needed most
            page = Piece(before, start, keys[start:][:PAGE_TOKENS].copy(), None, self._folder)
            others = [each for each in store.after(before) if each.settled is None]
            if page.end == start:
                continue
            if covering := [each for each in others if each.reach(keys) == page.end]:
                self._adopt(covering[0])
                continue
            for shorter in (each for each in others if each.reach(keys) == each.end):
                if shorter.folder in (None, self._folder):
                    store.drop(shorter)
            self._add(page)
        self.checkpoint()

    def _adopt(self, piece: Piece) -> None:
        """A piece that nobody owned goes to disk with the first owner that uses it."""
        piece.folder = piece.folder or self._folder
        self._store.touch([piece])

    def _checkpoints(self, keys: Ids) -> Iterator[Piece]:
        """Those that could resume some start of `keys`."""
        for _, before in page_starts(keys):
            for piece in self._store.after(before):
                if piece.settled is not None and piece.reach(keys) >= piece.settled:
                    yield piece

    def _pages(self, keys: Ids) -> tuple[list[Piece], int]:
        """The pages that add to what the caches hold of `keys`, and how far they reach."""
        pages, reach = [], len(self._sequence.cached_keys)
        for start, before in page_starts(keys):
            if reach - PAGE_TOKENS < start <= reach:
                others = (each for each in self._store.after(before) if each.settled is None)
                best = max(others, key=lambda each: each.reach(keys), default=None)
                if best and best.reach(keys) > reach:
                    pages.append(best)
                    reach = best.reach(keys)
        return pages, reach

    def _restore(self, keys: Ids) -> bool:
        """False if a piece turned out to be damaged."""
        sequence = self._sequence
        pieces, length = self._pages(keys)
        if sequence.recurrent:
            keys = keys[:length]
            best = max(self._checkpoints(keys), key=lambda each: each.reach(keys), default=None)
            length = best.reach(keys) if best else 0
            pieces = [each for each in pieces if each.start < length] + ([best] if best else [])
        if length <= len(sequence):
            return True
        for piece in pieces:
            if (data := self._store.data(piece, self._copier.nbytes(piece))) is None:
                return False
            sequence.before_restoring(piece.start if piece.settled is None else length)
            self._copier.copy_in(piece, data)
            sequence.restored(keys[: piece.reach(keys)], piece.settled)
            self._adopt(piece)
        return True


def fingerprint(paths: Iterable[Path], *settings: object) -> bytes:
    """Differs for another model, another build of the engine, or other settings."""
    facts: list[object] = [*settings]
    for path in (*paths, Path(_native.__file__)):
        with suppress(OSError):
            status = path.stat()
            facts += [path.resolve(), status.st_size, status.st_mtime_ns]
    return hashlib.sha256(repr(facts).encode(errors="replace")).digest()


def _needless(line: list[Piece], end: int) -> Iterator[Piece]:
    """Thins a sequence's checkpoints so that an edit reads at most twice what follows it.

    The first, which follows the system prompt, always stays.
    """
    later = [end]
    for earlier, piece in reversed(list(pairwise(line))):
        if len(later) >= _LATEST_CHECKPOINTS and later[-1] - earlier.end <= end - later[-1]:
            yield piece
        else:
            later.append(piece.end)

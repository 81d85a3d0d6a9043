"""Downloads one file so that it resumes after any break, and appears whole or not at all.

Several connections each fetch a piece into memory, and the calling thread appends the pieces in
order. So the partial file has no holes, its length is all that a resume needs to know, and the
hash is ready with the last byte.
"""

import hashlib
import itertools
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from app.errors import AppError
from app.library.entry import PullStep
from app.library.hub import Hub, PassingError, RemoteFile
from engine_ext import CancelledError

CONNECTIONS = 4
PIECE_BYTES = 5 << 20

_PIECES_AHEAD = 6  # what memory holds at most, and what a pause can lose
_CHUNKS_A_WRITE = 4  # about a megabyte, which stays in the cache for its hash
_WRITE_BACK_BYTES = 64 << 20
_POLL_SECONDS = 0.01
_HASH_BYTES = 1 << 22

TransferProgress = Callable[
    [PullStep, int], None
]  # with the bytes that the step has done; it may raise


def partial_of(target: Path) -> Path:
    return target.with_name(target.name + ".part")


def bytes_present(target: Path) -> int:
    """How much of `target` an earlier download has left."""
    return next((each.stat().st_size for each in (target, partial_of(target)) if each.exists()), 0)


def download(hub: Hub, file: RemoteFile, target: Path, progress: TransferProgress) -> None:
    """Fetch `file` unless `target` exists."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with partial_of(target).open("a+b") as stored:
        transfer = _Transfer(hub, file, stored, progress)
        transfer.run()
        if not transfer.is_intact():
            transfer.start_over()
            transfer.run()
        intact = transfer.is_intact()
        stored.flush()
        os.fsync(stored.fileno())
    if not intact:
        partial_of(target).unlink()
        raise AppError(
            f"{file.name} arrived damaged twice, by the hub's own size and checksum: "
            "try again later or on another network."
        )
    partial_of(target).replace(target)


def read_range(hub: Hub, file: RemoteFile, start: int, end: int) -> bytes:
    """These bytes of `file`, or as many of them as it has."""
    end = end if file.size is None else min(end, file.size)
    piece = _Piece(hub, file, start, end, alone=True)
    if start < end:
        hub.persist(piece.attempt, file.repository, lambda: piece.received)
    return b"".join(piece.chunks)


def digest_of(stored: BinaryIO, progress: TransferProgress) -> "hashlib._Hash":
    digest = hashlib.sha256()
    stored.seek(0)
    while chunk := stored.read(_HASH_BYTES):
        digest.update(chunk)
        progress("checking", stored.tell())
    return digest


class _RangeIgnoredError(Exception):
    """The server sends whole files only, so several connections are of no use."""


class _Piece:
    """A range of a file, which one thread fetches and another takes from `chunks`.

    With no `end` it goes on to the end of the file. One that is `alone` can use a whole file too.
    """

    def __init__(
        self, hub: Hub, file: RemoteFile, start: int, end: int | None, *, alone: bool
    ) -> None:
        self._hub, self._file, self._start, self._end, self._alone = hub, file, start, end, alone
        self.chunks: deque[bytes] = deque()
        self.received = self.taken = 0
        self._last_tried: int | None = None
        self.ended = self.abandoned = False
        self.error: BaseException | None = None

    def start(self) -> None:
        threading.Thread(target=self._fetch, name="download", daemon=True).start()

    def _fetch(self) -> None:
        try:
            repository = self._file.repository
            self._hub.persist(self.attempt, repository, lambda: self.received, self._check_wanted)
        except BaseException as error:
            self.error = error
        self.ended = True

    def attempt(self) -> None:
        position, end = self._start + self.received, self._end
        if position == end:
            return
        byte_range = f"{position}-{end - 1}" if end else f"{position}-" if position else ""
        # Connecting again costs little, unless the last try has brought nothing either.
        patient, self._last_tried = position == self._last_tried, position
        with self._hub.get(self._file, byte_range, patient=patient) as response:
            content_range = response.headers.get("content-range", "")
            if response.status_code == 416 and self._file.size is None:
                return  # there is no more
            if response.status_code == 200:  # the whole file, whatever was asked for
                if not self._alone:
                    raise _RangeIgnoredError
            elif not content_range.startswith(f"bytes {position}-"):
                raise PassingError("it sent the wrong part of a file")
            self._receive(response.iter_bytes(), position if response.status_code == 200 else 0)
        if self._file.size is not None and self._start + self.received < (end or self._file.size):
            raise PassingError("it sent only a part of a file")

    def _receive(self, body: Iterator[bytes], skip: int) -> None:
        wanted = None if self._end is None else self._end - self._start
        for arrived in body:
            self._check_wanted()
            chunk, skip = arrived[skip:], max(0, skip - len(arrived))
            kept = chunk if wanted is None else chunk[: wanted - self.received]
            self.chunks.append(kept)
            self.received += len(kept)
            if len(kept) < len(chunk):
                return
            while wanted is None and self.received - self.taken > PIECE_BYTES:
                time.sleep(_POLL_SECONDS)  # the disk is slower than the network
                self._check_wanted()

    def _check_wanted(self) -> None:
        if self.abandoned:
            raise CancelledError


class _Transfer:
    """Appends to `stored` what it lacks of `file`, and keeps the hash of all that it holds."""

    def __init__(
        self, hub: Hub, file: RemoteFile, stored: BinaryIO, progress: TransferProgress
    ) -> None:
        self._hub = hub
        self._file = file
        self._stored = stored
        self._progress = progress
        self._digest = digest_of(stored, progress)
        self._held = stored.tell()

    def run(self) -> None:
        hub, file, size = self._hub, self._file, self._file.size
        if size is not None and size - self._held > PIECE_BYTES:
            starts = range(self._held, size, PIECE_BYTES)
            with suppress(_RangeIgnoredError):
                self._copy(
                    _Piece(hub, file, start, min(start + PIECE_BYTES, size), alone=False)
                    for start in starts
                )
        if size is None or self._held < size:
            self._copy(iter([_Piece(hub, file, self._held, None, alone=True)]))

    def is_intact(self) -> bool:
        right_size = self._file.size in (None, self._held)
        return right_size and self._file.sha256 in (None, self._digest.hexdigest())

    def start_over(self) -> None:
        self._stored.seek(0)
        self._stored.truncate()
        self._digest = hashlib.sha256()
        self._held = 0

    def _copy(self, pieces: Iterator[_Piece]) -> None:
        """The threads never touch the file, so a cancel need not wait for a stalled one."""
        running: deque[_Piece] = deque()
        try:
            while True:
                connected = sum(not each.ended for each in running)
                room = min(CONNECTIONS - connected, _PIECES_AHEAD - len(running))
                for piece in itertools.islice(pieces, room):
                    running.append(piece)
                    piece.start()
                if not running:
                    return
                first = running[0]
                ended = first.ended  # read now: a last chunk may arrive meanwhile
                self._append(first)
                if self._file.size is not None and self._held > self._file.size:
                    return  # not the file that was listed, and it might never end
                ahead = sum(each.received - each.taken for each in running)
                self._progress("downloading", self._held + ahead)
                if first.chunks:
                    continue
                if not ended:
                    time.sleep(_POLL_SECONDS)
                elif error := running.popleft().error:
                    raise error
        finally:
            for piece in running:
                piece.abandoned = True

    def _append(self, piece: _Piece) -> None:
        count = min(len(piece.chunks), _CHUNKS_A_WRITE)
        data = b"".join([piece.chunks.popleft() for _ in range(count)])
        self._stored.write(data)
        self._stored.flush()
        self._digest.update(data)
        self._held += len(data)
        piece.taken += len(data)
        if self._held % _WRITE_BACK_BYTES < len(data) and sys.platform == "linux":
            # This starts the disk's work now and not at the end, and keeps the download from
            # pushing a running model's file out of the system's cache.
            os.posix_fadvise(self._stored.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

"""The encodings of recent images: in RAM, and on disk among their conversation's snapshots.

There they share the budget of the snapshots, and are deleted with them. A fault of the disk only
loses an encoding.
"""

import hashlib
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine_ext.disk import IMAGE_SUFFIX, DiskCache, delete, mark_used
from engine_ext.models.encoders.encoder import Floats

RAM_BYTES = 256 << 20  # some 25 images of 1,024 tokens for Flash-Next
FORMAT = b"ARCPICT1"  # then the CRC-32 of the rest, and the vectors as float32

Key = tuple[str, tuple[int, int]]  # an image's digest, and the size that it is scaled to


class Encodings:
    def __init__(self, projector: bytes, disk: DiskCache | None) -> None:
        """`projector` is the fingerprint of the file that makes them."""
        self._projector = projector
        self._disk = disk
        self._in_ram: dict[Key, Floats] = {}  # the least recently used first

    def __getitem__(self, key: Key) -> Floats:
        return self._in_ram[key]

    def __setitem__(self, key: Key, vectors: Floats) -> None:
        self._in_ram[key] = vectors

    def find(self, key: Key, shape: tuple[int, ...]) -> bool:
        """Whether it is in RAM now. Any conversation's copy on disk will do."""
        if key not in self._in_ram and self._disk:
            with suppress(OSError):
                for path in self._disk.find(self._name(key)):
                    vectors = np.empty(shape, np.float32)
                    with path.open("rb") as file:
                        header, _ = file.read(len(FORMAT) + 4), file.readinto(vectors.data)
                    if header == _header(vectors):
                        self._in_ram[key] = vectors
                        break
                    delete(path)
        return key in self._in_ram

    def keep(self, keys: Sequence[Key], folder: Path | None) -> None:
        """These are a prompt's. They all stay, however many, and the oldest others make way."""
        in_ram = self._in_ram
        for key in keys:
            in_ram[key] = in_ram.pop(key)
            if self._disk and folder:
                self._write(self._disk, folder / self._name(key), in_ram[key])
        others = [key for key in in_ram if key not in keys]
        while sum(in_ram[key].nbytes for key in others) > RAM_BYTES:
            del in_ram[others.pop(0)]

    @staticmethod
    def _write(disk: DiskCache, path: Path, vectors: Floats) -> None:
        if os.path.exists(path):  # noqa: PTH110 (never raises)
            mark_used([path])
        else:
            disk.write(path, (_header(vectors), vectors.data))

    def _name(self, key: Key) -> str:
        return (
            f"{hashlib.sha256(self._projector + repr(key).encode()).hexdigest()[:32]}{IMAGE_SUFFIX}"
        )


def _header(vectors: Floats) -> bytes:
    return FORMAT + zlib.crc32(vectors.data).to_bytes(4, "little")

"""The encodings of recent pictures: in RAM, and on disk among their conversation's snapshots.

There they share the budget of the snapshots, and are deleted with them. A fault of the disk only
loses an encoding.
"""

import hashlib
import shutil
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine_ext.disk import SPARE_BYTES, Disk, delete, mark_used, owners_folder
from engine_ext.models.encoders.encoder import Floats

RAM_BYTES = 256 << 20  # some 25 pictures of 1,024 tokens for Flash-Next
FORMAT = b"ARCPICT1"  # then the CRC-32 of the rest, and the vectors as float32

Key = tuple[str, tuple[int, int]]  # a picture's digest, and the size that it is scaled to


class Encodings:
    def __init__(self, projector: bytes, root: Path | None, disk_bytes: int) -> None:
        """`projector` is the fingerprint of the file that makes them."""
        self._projector = projector
        self._root = root if disk_bytes else None
        self._disk_bytes = disk_bytes
        self._in_ram: dict[Key, Floats] = {}  # the least recently used first

    def __getitem__(self, key: Key) -> Floats:
        return self._in_ram[key]

    def __setitem__(self, key: Key, vectors: Floats) -> None:
        self._in_ram[key] = vectors

    def find(self, key: Key, shape: tuple[int, ...]) -> bool:
        """Whether it is in RAM now. Any conversation's copy on disk will do."""
        if key not in self._in_ram and self._root:
            with suppress(OSError):
                for path in self._root.glob(f"*/{self._name(key)}"):
                    vectors = np.empty(shape, np.float32)
                    with path.open("rb") as file:
                        header, _ = file.read(len(FORMAT) + 4), file.readinto(vectors.data)
                    if header == _header(vectors):
                        self._in_ram[key] = vectors
                        break
                    delete(path)
        return key in self._in_ram

    def keep(self, keys: Sequence[Key], owner: str | None) -> None:
        """These are a prompt's. They all stay, however many, and the oldest others make way."""
        in_ram = self._in_ram
        for key in keys:
            in_ram[key] = in_ram.pop(key)
            if self._root and owner:
                self._write(self._root, owners_folder(self._root, owner), key)
        others = [key for key in in_ram if key not in keys]
        while sum(in_ram[key].nbytes for key in others) > RAM_BYTES:
            del in_ram[others.pop(0)]

    def _write(self, root: Path, folder: Path, key: Key) -> None:
        path, vectors = folder / self._name(key), self._in_ram[key]
        with suppress(OSError):
            if path.exists():
                return mark_used([path])
            root.mkdir(0o700, parents=True, exist_ok=True)
            room = Disk(root, self._projector, self._disk_bytes).trim(vectors.nbytes)
            if vectors.nbytes <= min(room, shutil.disk_usage(root).free - SPARE_BYTES):
                folder.mkdir(exist_ok=True)
                with path.open("wb") as file:
                    file.writelines((_header(vectors), vectors.data))
        return None

    def _name(self, key: Key) -> str:
        return f"{hashlib.sha256(self._projector + repr(key).encode()).hexdigest()[:32]}.picture"


def _header(vectors: Floats) -> bytes:
    return FORMAT + zlib.crc32(vectors.data).to_bytes(4, "little")

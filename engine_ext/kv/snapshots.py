"""Cache entries as files, which are called snapshots."""

import os
import secrets
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine_ext.disk import KV_SUFFIX, DiskCache, delete
from engine_ext.kv.entry import CacheEntry
from engine_ext.kv.memory import Bytes

FORMAT = b"ARCSNAP2"

# The format, the model, the parent's length and itself, `start`, `committed` or -1, and the number
# of keys. Then come the keys and the data, each followed by the CRC-32 of all before it.
_HEADER = struct.Struct("<8s16s33piii")
_MAX_HEADER_BYTES = 4096


class Snapshots:
    """Those of one model, which is known by its `fingerprint`."""

    def __init__(self, disk: DiskCache, fingerprint: bytes) -> None:
        self.disk = disk
        self._model = fingerprint[:16]

    def entries(self) -> Iterator[CacheEntry]:
        """Without their data."""
        for path in list(self.disk.find(f"{self._model.hex()}-*{KV_SUFFIX}")):
            if entry := self._describe(path):
                yield entry
            else:
                delete(path)

    def write(self, entry: CacheEntry, data: Bytes) -> Path | None:
        assert entry.folder is not None
        header = self._header(entry)
        path = entry.folder / f"{self._model.hex()}-{secrets.token_hex(8)}{KV_SUFFIX}"
        written = self.disk.write(path, (header, data.data, _checksum(header, data.data)))
        return path if written else None

    def read(self, entry: CacheEntry) -> Bytes | None:
        """None unless the file holds just what was written."""
        assert entry.path is not None
        header = self._header(entry)
        with suppress(OSError, ValueError), entry.path.open("rb") as file:
            data = np.empty(file.seek(0, os.SEEK_END) - len(header) - 4, np.uint8)
            file.seek(len(header))
            file.readinto(data.data)
            if file.read() == _checksum(header, data.data):
                return data
        return None

    def _header(self, entry: CacheEntry) -> bytes:
        committed = -1 if entry.committed is None else entry.committed
        fields = (FORMAT, self._model, entry.parent, entry.start, committed, len(entry.keys))
        header = _HEADER.pack(*fields) + entry.keys.tobytes()
        return header + _checksum(header)

    def _describe(self, path: Path) -> CacheEntry | None:
        with suppress(OSError, struct.error, ValueError), path.open("rb") as file:
            found = file.read(_MAX_HEADER_BYTES)
            *_, parent, start, committed, count = _HEADER.unpack_from(found)
            keys = np.frombuffer(found, np.int64, count, _HEADER.size).copy()
            entry = CacheEntry(parent, start, keys, None if committed < 0 else committed)
            if found.startswith(self._header(entry)):
                entry.folder, entry.path = path.parent, path
                return entry
        return None


def _checksum(header: bytes, data: bytes | memoryview = b"") -> bytes:
    return zlib.crc32(data, zlib.crc32(header)).to_bytes(4, "little")

"""The unit of the prefix cache: a KV block, or a checkpoint of a sequence's state.

An entry is known by all the tokens up to its end. So conversations that begin alike share
entries, and one that grows only adds some.
"""

from dataclasses import dataclass
from pathlib import Path

from engine_ext.kv.memory import Bytes
from engine_ext.request import Ids
from engine_ext.sequence import shared_length

MIN_TOKENS = 32  # fewer are soon read again, and are not worth a copy to the host


@dataclass(eq=False)
class CacheEntry:
    """It lies on the devices, in RAM, on disk, or in several of those places."""

    parent: bytes  # the hash of the keys before `start`
    start: int  # of a block
    keys: Ids
    committed: int | None = None  # a checkpoint serves any length from this to its end
    folder: Path | None = None  # of an owner that has every one of its keys
    resident: int | None = None  # the block or the slot
    data: Bytes | None = None
    path: Path | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.keys)

    def reach(self, keys: Ids) -> int:
        """How far it agrees with a sequence that it agrees with up to its start."""
        return self.start + shared_length(self.keys, keys[self.start :])

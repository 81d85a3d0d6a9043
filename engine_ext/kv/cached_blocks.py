"""The KV blocks that sequences share: those of the layers that see the whole context."""

from functools import partial
from pathlib import Path
from weakref import proxy

from engine_ext.config import EngineConfig
from engine_ext.kv.block_pool import BlockPool
from engine_ext.kv.entry import CacheEntry
from engine_ext.kv.host_cache import HostCache
from engine_ext.kv.memory import Bytes, KVMemory
from engine_ext.request import Ids
from engine_ext.sequence import Sequence, shared_length


class CachedBlocks:
    """A full block is shared as it is. Of any other, the part that matches is copied."""

    def __init__(self, config: EngineConfig, memory: KVMemory, host: HostCache) -> None:
        # A cycle would keep the model's memory until the garbage collector came by.
        self.pool = BlockPool(config.num_blocks(), partial(CachedBlocks._evict, proxy(self)))
        self._config, self._size = config, config.block_size
        self._memory, self._host = memory, host
        self._resident: dict[int, CacheEntry] = {}

    def match(self, seq: Sequence, keys: Ids) -> list[CacheEntry]:
        """The entries that cover the longest start of `keys`, which are some of the sequence's."""
        entries: list[CacheEntry] = []
        for index, start in enumerate(range(0, len(keys), self._size)):
            options = (
                (each.reach(keys), each.resident is not None, each)
                for each in self._siblings(seq.hash_before(index))
            )
            reach, _, best = max(options, key=lambda each: each[:2], default=(start, False, None))
            if best and reach > start:
                entries.append(best)
            if reach < start + self._size:
                break
        return entries

    def restore(self, entries: list[CacheEntry], length: int) -> list[int] | None:
        """Blocks that hold `length` tokens of the entries. The pool must have room for them.

        None if an entry turns out to be lost. It is then dropped, and a new match does without.
        """
        full = entries[: length // self._size]
        blocks = {each: each.resident for each in full if each.resident is not None}
        self.pool.retain(blocks.values())
        # Making room may push these out of RAM, so they are held on to first.
        absent = {each: each.data for each in entries if each not in blocks}
        for index, entry in enumerate(entries):
            if entry in blocks:
                continue
            source = entry.resident  # still intact after one allocation, even if that evicts it
            blocks[entry] = (self.pool.allocate(1) or [])[0]
            if source is not None:
                if source != blocks[entry]:
                    self._memory.copy_block(source, blocks[entry])
                continue
            data = self._host.load(entry) if absent[entry] is None else absent[entry]
            if data is None:
                self.drop(entry)
                self.pool.release(blocks.values())
                return None
            self._memory.write_block(0, blocks[entry], data)
            if index < len(full) and entry in self._siblings(entry.parent):
                self._attach(entry, blocks[entry])
        return [blocks[entry] for entry in entries]

    def insert(self, seq: Sequence, first: int, folder: Path | None) -> None:
        """Offer the sequence's computed tokens to others, from block number `first` on."""
        # The last goes in first, and so is evicted first: a block is of no use without its parent.
        for index in reversed(range(first, self._config.blocks_for(seq.num_computed))):
            start = index * self._size
            keys = seq.keys(start, min(start + self._size, seq.num_computed))
            own = CacheEntry(seq.hash_before(index), start, keys, folder=folder)
            self._insert(own, seq.block_tables[0][index])

    def drop(self, entry: CacheEntry) -> None:
        if entry.resident is not None:
            del self._resident[entry.resident]
            self.pool.unmark(entry.resident)
        self._host.drop(entry)

    def read(self, entry: CacheEntry) -> Bytes:
        assert entry.resident is not None
        return self._memory.read_block(0, entry.resident, range(entry.start, entry.end))

    def _insert(self, own: CacheEntry, block: int) -> None:
        """An owner gets only entries that are wholly of its own tokens."""
        covering = None
        for other in self._siblings(own.parent):
            if (shared := shared_length(other.keys, own.keys)) < len(own.keys):
                if shared == len(other.keys) and other.folder in (None, own.folder):
                    self.drop(other)  # it is outgrown
            elif other.end == own.end or own.folder in (None, other.folder):
                covering = other
        if covering is None:
            self._attach(own, block)
            return self._host.add(own)
        if covering.end == own.end:
            covering.folder = covering.folder or own.folder
            if covering.resident is None and block not in self._resident:
                self._attach(covering, block)
        return self._host.touch(covering)

    def _attach(self, entry: CacheEntry, block: int) -> None:
        if block in self._resident:  # a shorter entry, which another owner has made its own
            self._evict(block)
        entry.resident, self._resident[block] = block, entry
        self.pool.mark(block)

    def _evict(self, block: int) -> None:
        self._host.swap_out(self._resident.pop(block), self._memory.block_bytes(0), self.read)

    def _siblings(self, parent: bytes) -> list[CacheEntry]:
        return [each for each in self._host.children(parent) if each.committed is None]

"""Hands sequences their blocks and slots, starting each from the longest prefix that is kept."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from engine_ext.config import LOOKAHEAD, EngineConfig
from engine_ext.disk import delete_snapshots, owners_folder
from engine_ext.kv.cached_blocks import CachedBlocks
from engine_ext.kv.checkpoints import Checkpoints
from engine_ext.kv.entry import CacheEntry
from engine_ext.kv.host_cache import HostCache
from engine_ext.kv.memory import Bytes, KVMemory
from engine_ext.sequence import Sequence


@dataclass(frozen=True)
class Hit:
    length: int  # of the prefix that need not be computed
    shared: int  # of the prefix whose blocks are kept; a checkpoint may be lacking
    blocks: list[CacheEntry]
    checkpoint: CacheEntry | None


NO_HIT = Hit(0, 0, [], None)


class PrefixCache:
    """What a sequence has computed stays on the devices, then in RAM, and for an owner on disk.

    A model is `stateful` if it can resume only from a checkpoint.
    """

    def __init__(self, config: EngineConfig, memory: KVMemory, host: HostCache) -> None:
        self.host = host
        self.blocks = CachedBlocks(config, memory, host)
        self.checkpoints = Checkpoints(config, memory, host)
        self.stateful = bool(memory.state_bytes or self.checkpoints.groups)
        self.pools = [self.blocks.pool, *(group.pool for group in self.checkpoints.groups)]
        self._config, self._memory = config, memory
        self._folders: dict[Sequence, Path | None] = {}  # of those that hold memory
        self._inserted: dict[Sequence, int] = {}  # how many of their blocks are full and shared

    def match(self, seq: Sequence, limit: int) -> Hit:
        """Within its first `limit` tokens."""
        keys = seq.keys(0, limit)
        blocks = self.blocks.match(seq, keys)
        length = shared = blocks[-1].reach(keys) if blocks else 0
        checkpoint = None
        if self.stateful:
            keys = keys[:shared]
            usable = (each for each in self.checkpoints.matching(seq, keys) if each.reach(keys))
            checkpoint = max(usable, key=lambda each: each.reach(keys), default=None)
            length = checkpoint.reach(keys) if checkpoint else 0
        return Hit(length, shared, blocks[: self._config.blocks_for(length)], checkpoint)

    def has_room(self, seq: Sequence, hit: Hit) -> bool:
        """Whether its tokens fit beside all those that the others have yet to compute."""
        shareable = (each.resident for each in hit.blocks[: hit.length // self._config.block_size])
        shared = sum(block is not None and self.blocks.pool.is_held(block) for block in shareable)
        promised = sum(
            max(0, self._blocks_for(other.num_tokens) - len(other.block_tables[0]))
            for other in self._folders
        )
        return (
            self._blocks_for(seq.num_tokens) - shared + promised <= self.blocks.pool.available
            and all(g.peak(seq.num_tokens) <= g.pool.available for g in self.checkpoints.groups)
            and self.checkpoints.slots.ensure()
        )

    def admit(self, seq: Sequence, hit: Hit) -> bool:
        """After `has_room`. False if some of the hit turns out to be lost: match again."""
        if not self.checkpoints.restore(seq, hit.checkpoint, hit.length):
            return False
        if (blocks := self.blocks.restore(hit.blocks, hit.length)) is None:
            self.checkpoints.release(seq, None, keep=False)
            self._detach(seq)
            return False
        seq.block_tables = (tuple(blocks), *seq.block_tables[1:])
        seq.num_computed = hit.length
        if not self.stateful:
            seq.num_committed = hit.length
        self._folders[seq] = self.host.folder_of(seq.owner)
        self._inserted[seq] = hit.length // self._config.block_size
        return True

    def reserve(self, seq: Sequence, end: int) -> bool:
        """Give it blocks up to `end` and a little beyond, or else none."""
        needed, tables = self._blocks_for(end), seq.block_tables
        if all(len(table) >= needed for table in tables):
            return True
        pairs = list(zip(self.pools, tables, strict=True))
        if any(needed - len(table) > pool.available for pool, table in pairs):
            return False
        seq.block_tables = tuple(
            (*table, *(pool.allocate(max(0, needed - len(table))) or ())) for pool, table in pairs
        )
        return True

    def slide(self, seq: Sequence) -> None:
        """Free the blocks that its sliding windows have passed."""
        if groups := self.checkpoints.groups:
            full, *sliding = seq.block_tables
            slid = (g.slide(t, seq.num_committed) for g, t in zip(groups, sliding, strict=True))
            seq.block_tables = (full, *slid)

    def advance(self, seq: Sequence, *, partial: bool = False) -> None:
        """More has been computed. Share the blocks that are full, and with `partial` the last."""
        self.slide(seq)
        filled = seq.num_computed // self._config.block_size
        if partial or filled > self._inserted[seq]:
            self._memory.flush(seq)
            self.blocks.insert(seq, self._inserted[seq], self._folder(seq))
            self._inserted[seq] = filled

    def checkpoint(self, seq: Sequence) -> None:
        if self.stateful:
            self._memory.flush(seq)
            self.checkpoints.save(seq, self._folder(seq))

    def release(self, seq: Sequence, *, keep: bool = True, spoilt: bool = False) -> None:
        """Take back all that it holds. What is to `keep` stays cached, but for a `spoilt` slot."""
        folder, keep = self._folder(seq), keep and seq.num_computed > 0
        if keep:
            self._memory.flush(seq)
            self.blocks.insert(seq, 0, folder)  # all, in case an entry has been lost meanwhile
        self.checkpoints.release(seq, folder, keep=keep and self.stateful and not spoilt)
        self.blocks.pool.release(reversed(seq.block_tables[0]))
        del self._folders[seq], self._inserted[seq]
        self._detach(seq)

    def distrust(self, seq: Sequence) -> None:
        """The sequence gave NaN, so nothing that it was made from may serve again."""
        keys = seq.keys(0, seq.num_tokens)
        for index in range(self._config.blocks_for(len(keys))):
            for entry in self.host.children(seq.hash_before(index)):
                if entry.reach(keys) > entry.start:
                    self._drop(entry)

    def forget(self, owner: str) -> None:
        """Delete its entries, wherever they lie."""
        if self.host.snapshots:
            root = self.host.snapshots.disk.root
            folder = owners_folder(root, owner)
            for entry in (each for each in self.host if each.folder == folder):
                self._drop(entry)
            delete_snapshots(root, owner)

    def save(self, interrupted: Callable[[], bool]) -> None:
        """Write what has an owner to disk, for as long as it is not `interrupted`."""
        self.host.save(self._read, interrupted)

    def _blocks_for(self, tokens: int) -> int:
        return self._config.blocks_for(min(tokens + LOOKAHEAD, self._config.context))

    def _folder(self, seq: Sequence) -> Path | None:
        return self._folders[seq] if seq.owner else None

    def _read(self, entry: CacheEntry) -> Bytes:
        return (self.blocks if entry.committed is None else self.checkpoints).read(entry)

    def _drop(self, entry: CacheEntry) -> None:
        (self.blocks if entry.committed is None else self.checkpoints).drop(entry)

    @staticmethod
    def _detach(seq: Sequence) -> None:
        seq.block_tables, seq.state_slot = (), None
        seq.num_computed = seq.num_committed = 0

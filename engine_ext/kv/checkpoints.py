"""Copies of what cannot be cut back as KV blocks can: recurrent state, and sliding windows."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from weakref import proxy

import numpy as np

from engine_ext.config import EngineConfig
from engine_ext.kv.entry import CacheEntry
from engine_ext.kv.host_cache import HostCache
from engine_ext.kv.memory import Bytes, KVMemory
from engine_ext.kv.sliding import SlidingGroup
from engine_ext.kv.state_pool import StatePool
from engine_ext.request import Ids
from engine_ext.sequence import Sequence

_LATEST_KEPT = 4


class Checkpoints:
    """A sequence's last one stays in its slot, until another sequence needs that."""

    def __init__(self, config: EngineConfig, memory: KVMemory, host: HostCache) -> None:
        self.slots = StatePool(memory, partial(Checkpoints._evict, proxy(self)))  # with no cycle
        self.groups = [SlidingGroup(config, window) for window in memory.windows[1:]]
        self._size, self._memory, self._host = config.block_size, memory, host
        self._resident: dict[int, CacheEntry] = {}

    def matching(self, seq: Sequence, keys: Ids) -> Iterator[CacheEntry]:
        """Those that could resume some start of `keys`, which are some of the sequence's."""
        for index in range(len(keys) // self._size + 1):
            for entry in self._host.children(seq.hash_before(index)):
                if entry.committed is not None and entry.reach(keys) >= entry.committed:
                    yield entry

    def restore(self, seq: Sequence, entry: CacheEntry | None, length: int) -> bool:
        """Give the sequence a slot and its sliding blocks. False if the entry is lost."""
        if entry is None:
            seq.state_slot, seq.block_tables = (
                self.slots.allocate(),
                ((),) * len(self._memory.windows),
            )
            return True
        assert entry.committed is not None
        tables = []
        if entry.resident is not None:
            seq.state_slot = self.slots.allocate(entry.resident)
        elif (data := self._host.load(entry)) is None:
            self.drop(entry)
            return False
        else:
            seq.state_slot = self.slots.allocate()
            for number, group in enumerate(self.groups, 1):
                kept, nbytes = (
                    group.needed(entry.committed, entry.end),
                    self._memory.block_bytes(number),
                )
                blocks, data = np.split(data, [len(kept) * nbytes])
                tables.append(group.allocate(group.needed(entry.committed, length)))
                for block, part in zip(
                    tables[-1][kept.start :], blocks.reshape(-1, nbytes), strict=False
                ):
                    self._memory.write_block(number, block, part)
            self._memory.write_state(seq.state_slot, entry.committed, entry.end, data)
        seq.num_committed, seq.block_tables = entry.committed, ((), *tables)
        return True

    def save(self, seq: Sequence, folder: Path | None) -> None:
        """Copy the sequence's state, as it stands, to the host."""
        if entry := self._add(seq, folder):
            nbytes = self._memory.state_bytes + sum(
                len(group.needed(seq.num_committed, entry.end)) * self._memory.block_bytes(number)
                for number, group in enumerate(self.groups, 1)
            )
            self._host.swap_out(entry, nbytes, lambda _: self._read_all(seq, entry))

    def release(self, seq: Sequence, folder: Path | None, *, keep: bool) -> None:
        """Take back its slot and its sliding blocks. If it is to `keep`, a checkpoint stays."""
        assert seq.state_slot is not None
        entry = None
        if keep and self.groups:  # whose blocks are wanted back at once
            self.save(seq, folder)
        elif keep and (entry := self._add(seq, folder)):
            self._resident[seq.state_slot] = entry
        self.slots.release(seq.state_slot, cached=entry is not None)
        for group, table in zip(self.groups, seq.block_tables[1:], strict=True):
            group.release(table)

    def drop(self, entry: CacheEntry) -> None:
        if entry.resident is not None:
            del self._resident[entry.resident]
            self.slots.unmark(entry.resident)
        self._host.drop(entry)

    def read(self, entry: CacheEntry) -> Bytes:
        assert entry.resident is not None
        assert entry.committed is not None
        return self._memory.read_state(entry.resident, entry.committed, entry.end)

    def _add(self, seq: Sequence, folder: Path | None) -> CacheEntry | None:
        """An entry for the state in the sequence's slot, unless there is one already."""
        end, committed = seq.num_computed, seq.num_committed
        keys = seq.keys(0, end)
        line = sorted(self.matching(seq, keys), key=lambda entry: entry.end)
        for same in line:
            if same.end == same.reach(keys) == end and same.committed == committed:
                same.folder = same.folder or folder
                self._host.touch(same)
                return None
        for entry in needless([each for each in line if each.end < end], end):
            self.drop(entry)
        index = min(committed, end - 1) // self._size
        start = index * self._size
        entry = CacheEntry(seq.hash_before(index), start, keys[start:].copy(), committed, folder)
        entry.resident = seq.state_slot
        self._host.add(entry)
        return entry

    def _read_all(self, seq: Sequence, entry: CacheEntry) -> Bytes:
        blocks = [
            self._memory.read_block(
                number,
                seq.block_tables[number][index],
                range(index * self._size, min((index + 1) * self._size, entry.end)),
            )
            for number, group in enumerate(self.groups, 1)
            for index in group.needed(seq.num_committed, entry.end)
        ]
        return np.concatenate([*blocks, self.read(entry)]) if blocks else self.read(entry)

    def _evict(self, slot: int) -> None:
        self._host.swap_out(self._resident.pop(slot), self._memory.state_bytes, self.read)


def needless(line: list[CacheEntry], end: int) -> Iterator[CacheEntry]:
    """Thins a sequence's checkpoints so that an edit reads at most twice what follows it.

    The first, which follows the system prompt, always stays.
    """
    later = [end]
    for earlier, entry in reversed(list(pairwise(line))):
        if len(later) >= _LATEST_KEPT and later[-1] - earlier.end <= end - later[-1]:
            yield entry
        else:
            later.append(entry.end)

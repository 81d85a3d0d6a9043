"""The index of all cache entries, and their copies in RAM and on disk."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from engine_ext.config import EngineConfig, EngineOptions
from engine_ext.disk import delete, mark_used
from engine_ext.kv.entry import MIN_TOKENS, CacheEntry
from engine_ext.kv.memory import Bytes, KVMemory
from engine_ext.kv.snapshots import Snapshots
from engine_ext.ram import available_ram, ram_floor

Read = Callable[[CacheEntry], Bytes]  # from the devices

MAX_RAM_BYTES = 8 << 30


def ram_budget(options: EngineOptions, config: EngineConfig, memory: KVMemory) -> int:
    """Ask when the model has taken the RAM that it needs."""
    if options.snapshot_ram_mib is not None:
        return options.snapshot_ram_mib << 20
    blocks = [config.blocks_for(config.context), *map(config.window_blocks, memory.windows[1:])]
    context, *windows = (count * memory.block_bytes(group) for group, count in enumerate(blocks))
    wanted = 2 * context + 16 * (memory.state_bytes + sum(windows))
    return min(wanted, available_ram() // 4, MAX_RAM_BYTES)


class HostCache:
    """RAM has a `budget` of bytes. An entry leaves the index with its last copy."""

    def __init__(self, budget: int, snapshots: Snapshots | None = None) -> None:
        self.budget = budget
        self.snapshots = snapshots
        self.ram_bytes = 0
        self._children: dict[bytes, list[CacheEntry]] = defaultdict(list)
        self._in_ram: dict[CacheEntry, None] = {}  # the least recently used first
        self._used: dict[CacheEntry, None] = {}  # of those with an owner, since the last `save`
        for entry in snapshots.entries() if snapshots else ():
            self._children[entry.parent].append(entry)

    def __iter__(self) -> Iterator[CacheEntry]:
        return iter([entry for siblings in self._children.values() for entry in siblings])

    def children(self, parent: bytes) -> list[CacheEntry]:
        """The entries that follow the keys with this hash."""
        return list(self._children.get(parent, ()))

    def folder_of(self, owner: str | None) -> Path | None:
        return self.snapshots.disk.open_folder(owner) if self.snapshots and owner else None

    def add(self, entry: CacheEntry) -> None:
        """One that is resident."""
        self._children[entry.parent].append(entry)
        self.touch(entry)

    def touch(self, entry: CacheEntry) -> None:
        if entry in self._in_ram:
            self._in_ram[entry] = self._in_ram.pop(entry)
        if entry.folder:
            self._used[entry] = self._used.pop(entry, None)

    def swap_out(self, entry: CacheEntry, nbytes: int, read: Read) -> None:
        """It is about to lose its place on the devices. Keep a copy if there is room for one."""
        if entry.data is None and entry.end >= MIN_TOKENS:
            if nbytes <= self.budget:
                self._keep(entry, read(entry))
            elif self._lacks_file(entry):
                self._write(entry, read(entry))
        entry.resident = None
        self._drop_if_gone(entry)

    def load(self, entry: CacheEntry) -> Bytes | None:
        """None if it is on disk alone, and its file is damaged or gone."""
        if entry.data is None and entry.path and self.snapshots:
            return self.snapshots.read(entry)
        return entry.data

    def drop(self, entry: CacheEntry) -> None:
        """The caller sees to its place on the devices."""
        if entry in (siblings := self._children.get(entry.parent, [])):
            siblings.remove(entry)
            if not siblings:
                del self._children[entry.parent]
        self._release(entry)
        self._used.pop(entry, None)
        if entry.path:
            delete(entry.path)
        entry.path = entry.resident = None

    def save(self, read: Read, interrupted: Callable[[], bool]) -> None:
        """Write what has an owner to disk, an entry at a time, and mark the rest as used.

        It is kept in RAM too, so that the next request need not wait for it to be swapped out.
        """
        while self._used and not interrupted():
            entry = next(iter(self._used))
            if entry.path:
                mark_used([entry.path])
            elif entry.end >= MIN_TOKENS and (entry.resident is not None or entry.data is not None):
                data = read(entry) if entry.data is None else entry.data
                self._write(entry, data)
                if entry.data is None and len(data) <= self.budget:
                    self._keep(entry, data)
            self._used.pop(entry, None)

    def _keep(self, entry: CacheEntry, data: Bytes) -> None:
        entry.data, self._in_ram[entry] = data, None
        self.ram_bytes += len(data)
        # Other programs come first: the cache shrinks well before the RAM runs out.
        limit = min(self.budget, self.ram_bytes + available_ram() - 2 * ram_floor())
        while self._in_ram and self.ram_bytes > limit:
            oldest = next(iter(self._in_ram))
            assert oldest.data is not None
            self._write(oldest, oldest.data)
            self._release(oldest)
            self._drop_if_gone(oldest)

    def _lacks_file(self, entry: CacheEntry) -> bool:
        has_disk = self.snapshots and self.snapshots.disk.budget
        return bool(has_disk and entry.folder and not entry.path)

    def _write(self, entry: CacheEntry, data: Bytes) -> None:
        if self.snapshots and self._lacks_file(entry):
            entry.path = self.snapshots.write(entry, data)

    def _release(self, entry: CacheEntry) -> None:
        if entry.data is not None:
            self.ram_bytes -= len(entry.data)
            entry.data = None
            del self._in_ram[entry]

    def _drop_if_gone(self, entry: CacheEntry) -> None:
        if entry.resident is None and entry.data is None and entry.path is None:
            self.drop(entry)

"""The slots of recurrent state, as ids."""

from collections.abc import Callable

from engine_ext.kv.memory import KVMemory


class StatePool:
    """Slots beyond the first are made on demand, and given back by `shrink`.

    A released slot may stay cached until it is needed. `on_evict` is told while it is intact.
    """

    def __init__(self, memory: KVMemory, on_evict: Callable[[int], None]) -> None:
        self.size = 1
        self._memory, self._on_evict = memory, on_evict
        self._free = [0]
        self._cached: list[int] = []  # the oldest first

    def ensure(self) -> bool:
        """Whether a slot can be allocated now. One is made if need be."""
        if not (self._free or self._cached) and (slot := self._memory.add_slot()) is not None:
            self._free.append(slot)
            self.size += 1
        return bool(self._free or self._cached)

    def allocate(self, cached: int | None = None) -> int:
        """After `ensure`. A `cached` slot that is asked for comes with its contents."""
        if cached is not None or not self._free:
            self._evict(self._cached[0] if cached is None else cached)
        return self._free.pop()

    def release(self, slot: int, *, cached: bool = False) -> None:
        (self._cached if cached else self._free).append(slot)

    def unmark(self, slot: int) -> None:
        self._cached.remove(slot)
        self._free.append(slot)

    def shrink(self) -> None:
        """Give back the slots that nobody holds. One always stays, and if it can, the newest."""
        while self.size > 1 and (self._free or self._cached):
            self._memory.drop_slot(self.allocate())
            self.size -= 1

    def _evict(self, slot: int) -> None:
        self._on_evict(slot)
        self.unmark(slot)

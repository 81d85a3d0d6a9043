"""The blocks of one KV group, as counted ids."""

from collections.abc import Callable, Iterable


class BlockPool:
    """A block that nobody holds stays cached, if it was marked so, until it is needed.

    Then the least recently released goes first, and `on_evict` is told while it is still intact.
    """

    def __init__(self, size: int, on_evict: Callable[[int], None] = lambda _: None) -> None:
        self.size = size
        self._on_evict = on_evict
        self._references = [0] * size
        self._free = list(reversed(range(size)))
        self._cached: set[int] = set()
        self._evictable: dict[int, None] = {}

    @property
    def available(self) -> int:
        return len(self._free) + len(self._evictable)

    def is_held(self, block: int) -> bool:
        return self._references[block] > 0

    def allocate(self, count: int) -> list[int] | None:
        if count > self.available:
            return None
        while len(self._free) < count:
            oldest = next(iter(self._evictable))
            self._on_evict(oldest)
            self.unmark(oldest)
        blocks = [self._free.pop() for _ in range(count)]
        self.retain(blocks)
        return blocks

    def retain(self, blocks: Iterable[int]) -> None:
        for block in blocks:
            self._references[block] += 1
            self._evictable.pop(block, None)

    def release(self, blocks: Iterable[int]) -> None:
        for block in blocks:
            assert self._references[block] > 0
            self._references[block] -= 1
            if self._references[block]:
                continue
            if block in self._cached:
                self._evictable[block] = None
            else:
                self._free.append(block)

    def mark(self, block: int) -> None:
        """A held block's contents are worth keeping."""
        self._cached.add(block)

    def unmark(self, block: int) -> None:
        self._cached.discard(block)
        if block in self._evictable:
            del self._evictable[block]
            self._free.append(block)

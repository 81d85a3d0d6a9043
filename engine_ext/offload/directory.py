"""Which slot each expert is in, and which slots are free. It moves no bytes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from engine_ext.placement import Tier

Experts = NDArray[np.intp]  # ids: the layer's index * the experts in a layer + the expert's own


class Directory:
    """A slot is an address, and takes any expert of one size. Every expert starts in the file."""

    def __init__(self, sizes: Sequence[int], experts: int) -> None:
        self.shape = (len(sizes), experts)
        self.sizes = np.repeat(np.array(sizes, np.int64), experts)
        self.tiers = np.full(self.sizes.size, Tier.FILE, np.uint8)
        self.addresses = np.zeros(self.sizes.size, np.uint64)
        self.free: dict[tuple[Tier, int], list[int]] = defaultdict(list)
        self.counts = dict.fromkeys(Tier, 0) | {Tier.FILE: self.sizes.size}
        self._moved: list[int] = []

    def tier(self, expert: int) -> Tier:
        return Tier(self.tiers[expert])

    def size(self, expert: int) -> int:
        return int(self.sizes[expert])

    def members(self, tier: Tier, size: int) -> Experts:
        return np.flatnonzero((self.tiers == tier) & (self.sizes == size))

    def take(self, tiers: Iterable[Tier], size: int) -> tuple[Tier, int] | None:
        """A free slot in the first of `tiers` that has one."""
        for tier in tiers:
            if slots := self.free[tier, size]:
                return tier, slots.pop()
        return None

    def relocate(self, expert: int, tier: Tier, address: int = 0) -> None:
        """The expert is now in a slot that was taken for it. Its old one is free."""
        old = self.tier(expert)
        if old != Tier.FILE:
            self.free[old, self.size(expert)].append(int(self.addresses[expert]))
        self.tiers[expert], self.addresses[expert] = tier, address
        self.counts[old] -= 1
        self.counts[tier] += 1
        self._moved.append(expert)

    def take_moved(self) -> Experts:
        """Those that were relocated since the last call."""
        moved, self._moved = self._moved, []
        return np.array(moved, np.intp)

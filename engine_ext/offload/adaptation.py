"""Keeps the most used experts in VRAM. The choosing and the copying both run beside decoding.

An expert lives in one place, so a swap takes two rounds: the victim is copied out to a spare slot
in RAM, and then the newcomer is copied in. Each takes effect between two steps, once it has landed.
"""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from engine_ext.offload.policy import Rates, Swaps, Usage, choose_swaps
from engine_ext.offload.store import HOST_TIERS, Copy, ExpertStore
from engine_ext.placement import Tier
from engine_ext.placement.fitting import SPARE_SLOTS

STEPS_PER_CHOICE = 8
MAX_SWAPS = 8 * SPARE_SLOTS  # of one size, from one choice


class Adaptation:
    def __init__(self, store: ExpertStore, usage: Usage) -> None:
        self.swapped = 0  # experts that have come into VRAM
        self._store, self._usage = store, usage
        self._chooser = ThreadPoolExecutor(1, "arclight-policy")
        self._choice: Future[dict[int, Swaps]] | None = None
        self._swaps: dict[int, Swaps] = {}
        self._copies: list[Copy] = []
        self._jobs: list[Future[None]] = []
        self._steps = 0

    def advance(self) -> None:
        """Between two steps. It never waits for a copy or a choice."""
        self._steps += 1
        if not all(job.done() for job in self._jobs) or (self._choice and not self._choice.done()):
            return
        self._land()
        if self._choice:
            self._swaps, self._choice = self._choice.result(), None
        self._copies = [c for size, swaps in self._swaps.items() for c in self._round(size, swaps)]
        if self._copies:
            self._jobs = self._store.start(self._copies)
        elif self._steps >= STEPS_PER_CHOICE and not any(s.newcomers for s in self._swaps.values()):
            self._begin_choice()

    def stop(self) -> None:
        """Let what is under way land, and forget the rest."""
        self._choice, self._swaps = None, {}
        self._land()

    def close(self) -> None:
        self._chooser.shutdown()

    def _land(self) -> None:
        copies, jobs, self._copies, self._jobs = self._copies, self._jobs, [], []
        if copies:
            self._store.device.wait()
            try:
                self._store.finish(copies, jobs)
            finally:
                self._store.busy.clear()
            self.swapped += sum(copy.target == Tier.VRAM for copy in copies)

    def _begin_choice(self) -> None:
        directory, usage = self._store.directory, self._usage
        free = {size: len(directory.free[Tier.VRAM, size]) for size in self._store.part.experts}
        known = (usage.rates(), usage.sample_size(), directory.tiers.copy(), directory.sizes, free)
        self._choice, self._steps = self._chooser.submit(_choose, *known), 0

    def _round(self, size: int, swaps: Swaps) -> list[Copy]:
        store, directory = self._store, self._store.directory
        most, is_short = SPARE_SLOTS, directory.counts[Tier.FILE] > 0
        if is_short:  # a decode run's experts must always find slots that no copy is using
            most = min(most, max(1, store.slot_count(Tier.RAM, size) - store.decode_experts))

        copies: list[Copy] = []
        while swaps.newcomers and len(copies) < most:
            if not (slot := directory.take([Tier.VRAM], size)):
                break
            copies.append(store.plan_copy(swaps.newcomers.pop(0), *slot))
            store.busy.add(copies[-1].expert)
        if copies:
            return copies

        if is_short and swaps.victims:
            store.make_room(size, min(most, len(swaps.victims)), self._usage.rates())
        while swaps.victims and len(copies) < most:
            if not (slot := directory.take(HOST_TIERS, size)):
                break
            copies.append(store.plan_copy(swaps.victims.pop(0), *slot))
        if not copies:
            swaps.newcomers.clear()
            swaps.victims.clear()
        return copies


def _choose(
    rates: Rates,
    sample_size: float,
    tiers: NDArray[np.uint8],
    sizes: NDArray[np.int64],
    free: dict[int, int],
) -> dict[int, Swaps]:
    swaps = {}
    for size, slots in free.items():
        alike, resident = sizes == size, tiers == Tier.VRAM
        inside, outside = np.flatnonzero(alike & resident), np.flatnonzero(alike & ~resident)
        swaps[size] = choose_swaps(rates, sample_size, inside, outside, slots, MAX_SWAPS)
    return swaps

"""Gives the processor a share of a short prompt's absent experts.

A follow-up of a hundred tokens picks most experts once or twice. Reading one in RAM then costs no
more than sending it, so the link and the processor work side by side.
"""

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import Cancel
from engine_ext.devices.arena import Arena
from engine_ext.errors import CancelledError
from engine_ext.offload.helpers import Helpers
from engine_ext.offload.misses import Bind
from engine_ext.offload.routes import Costs, processors_share
from engine_ext.offload.store import ExpertStore
from engine_ext.placement import Tier

MAX_TOKENS = 256
_UNMIRRORED = Costs(link=2, processor=1)  # a staged copy reads the RAM as well as using the link


class Sharing:
    """`bind` makes a prompt's segment on the GPU."""

    def __init__(
        self, store: ExpertStore, arena: Arena, capacity: int, bind: Bind, costs: Costs | None
    ) -> None:
        self._store, self._arena, self._costs = store, arena, costs or _UNMIRRORED
        self._helpers = helpers = Helpers(store, capacity, min(capacity, MAX_TOKENS))
        self.taking = [
            bind([helpers.taking(block, posted_by_host=True)], helpers.shared)
            for block in store.blocks
        ]

    def choose(self, block: int, counts: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which experts the processor takes, given how often each is picked."""
        directory = self._store.directory
        tiers = directory.tiers.reshape(directory.shape)[block]
        absent = (counts > 0) & (tiers != Tier.VRAM)
        in_ram = np.flatnonzero(absent & (tiers != Tier.FILE))
        in_ram = in_ram[np.argsort(counts[in_ram], kind="stable")]
        chosen = np.zeros(len(counts), np.bool_)
        chosen[in_ram[: processors_share(self._costs, counts[in_ram], int(absent.sum()))]] = True
        return chosen

    def compute(self, block: int, posted: NDArray[np.int32], tokens: int, cancel: Cancel) -> None:
        """Afterwards, run the block's segment of `taking`."""
        x = self._store.blocks[block].x
        self._arena.read(x.data, self._helpers.x[: (tokens - 1) * x.stride + x.width])
        self._helpers.post(posted)
        if not self._helpers.segments[block].run(tokens, cancel):
            raise CancelledError

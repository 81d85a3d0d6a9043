"""Gives the CPU a share of a short prompt's absent experts.

A follow-up of a hundred tokens picks most experts once or twice. Reading one in RAM then costs no
more than sending it, so the link and the CPU work side by side.
"""

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import Cancel
from engine_ext.devices.arena import Arena
from engine_ext.devices.body import Bind
from engine_ext.errors import CancelledError
from engine_ext.offload.helpers import Helpers
from engine_ext.offload.routes import Costs, cpu_share
from engine_ext.offload.store import ExpertStore
from engine_ext.placement import Tier

MAX_TOKENS = 256
_UNMIRRORED = Costs(link=2, cpu=1)  # a staged copy reads the RAM as well as using the link


class Sharing:
    """`bind` makes a prompt's segment on the GPU."""

    def __init__(
        self, store: ExpertStore, arena: Arena, chunk: int, bind: Bind, costs: Costs | None
    ) -> None:
        self._store, self._arena, self._costs = store, arena, costs or _UNMIRRORED
        self._helpers = helpers = Helpers(store, "prefill", min(chunk, MAX_TOKENS))
        self.taking = [
            bind([helpers.taking(layer, posted_by_host=True)], helpers.shared)
            for layer in store.layers
        ]

    def choose(self, layer: int, counts: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which experts the CPU takes, given how often each is picked."""
        directory = self._store.directory
        tiers = directory.tiers.reshape(directory.shape)[layer]
        absent = (counts > 0) & (tiers != Tier.VRAM)
        in_ram = np.flatnonzero(absent & (tiers != Tier.FILE))
        in_ram = in_ram[np.argsort(counts[in_ram], kind="stable")]
        chosen = np.zeros(len(counts), np.bool_)
        chosen[in_ram[: cpu_share(self._costs, counts[in_ram], int(absent.sum()))]] = True
        return chosen

    def compute(self, layer: int, posted: NDArray[np.int32], tokens: int, cancel: Cancel) -> None:
        """Afterwards, run the layer's segment of `taking`."""
        x = self._store.layers[layer].x
        self._arena.read(x.data, self._helpers.x[: (tokens - 1) * x.stride + x.width])
        self._helpers.post(posted)
        if not self._helpers.segments[layer].run(tokens, cancel):
            raise CancelledError

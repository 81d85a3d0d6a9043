"""One device's experts: where they are, how much each is used, and what is done about that."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.devices.loading import Task
from engine_ext.events import Home
from engine_ext.graph.moe_layers import MoELayer
from engine_ext.offload.adaptation import Adaptation
from engine_ext.offload.policy import Rates, Usage
from engine_ext.offload.store import ExpertStore
from engine_ext.offload.yielding import Yielding
from engine_ext.placement import Part, Tier

_HOMES = np.array([Home.VRAM, Home.RAM, Home.RAM, Home.DISK], np.uint8)  # by `Tier`
RECENT_TOKENS = 32  # the half-life of the hit rate
PROMPT_TOKENS = 32  # the most that a prompt's chunk counts for: replies use other experts


class ExpertCache:
    def __init__(
        self,
        device: _native.Device,
        cpu: _native.Device,
        part: Part,
        layers: Sequence[MoELayer],
        remembered: Rates | None,
    ) -> None:
        self.store = store = ExpertStore(device, cpu, part, layers)
        self.shape = store.directory.shape
        known = None if remembered is None else remembered.ravel()
        self.usage = Usage(store.directory.sizes.size, known)
        self.adaptation = Adaptation(store, self.usage)
        self.adapts = part.on_gpu  # unset it to hold the placement still
        self.hits = self.picks = self.tokens = 0  # in decode, since the load
        self.recent_hits = self.recent_picks = 0.0
        # Memory that is shared with the PC is the RAM guard's to watch.
        self.free_vram = device.free_bytes if part.device.kind == "discrete" else lambda: 0
        self._yielding = Yielding(store)
        self._first_ids = np.arange(self.shape[0])[:, None] * self.shape[1]
        self._fetched: Rates | None = None

    def loading_tasks(self) -> Iterator[Task]:
        return self.store.loading_tasks(self.usage.rates())

    def likelihoods(self) -> Rates:
        """Each expert's chance of a token's pick, as [layers, experts]. At first all are alike."""
        if self.usage.knows_any:
            return self.usage.rates().reshape(self.shape)
        return np.full(self.shape, self.store.layers[0].routing.used / self.shape[1], np.float32)

    def observe(self, picks: NDArray[np.int32], tokens: int, hits: int | None = None) -> None:
        """A decode run's picks, as [layers, picks]. Give `hits` if experts have moved since."""
        ids = (picks + self._first_ids).ravel()
        if hits is None:
            hits = int(np.count_nonzero(self.store.directory.tiers[ids] == self.store.own))
        self.usage.observe(ids, tokens)
        self._fetched = None
        self.hits, self.picks = self.hits + hits, self.picks + len(ids)
        self.tokens += tokens
        kept = 0.5 ** (tokens / RECENT_TOKENS)
        self.recent_hits = self.recent_hits * kept + hits
        self.recent_picks = self.recent_picks * kept + len(ids)

    def observe_prompt(self, counts: NDArray[np.int64], tokens: int) -> None:
        rates = (counts / tokens).astype(np.float32).ravel()
        self.usage.observe_rates(rates, min(tokens, PROMPT_TOKENS))

    def fetch(self, layer: int, picks: NDArray[np.int32]) -> None:
        """Have in RAM the experts of some of a layer's picks. Negative ids are passed over."""
        ids = picks[picks >= 0] + layer * self.shape[1]
        # This step's picks are not counted yet, and must not make way for the next layer's.
        if self._fetched is None:
            self._fetched = self.usage.rates().copy()
        self._fetched[ids] += 1
        self.store.fetch(ids.tolist(), self._fetched)

    def between_steps(self) -> None:
        if self.store.complete:
            return
        self.store.need_staging()
        if self.adapts:
            self.adaptation.advance()

    def tend(self) -> None:
        """About once a second."""
        free_vram = self.free_vram()
        if self._yielding.is_due(free_vram):
            self.adaptation.stop()
            self._yielding.adjust(free_vram, self.usage.rates())

    def lend(self, nbytes: int) -> bool:
        """See that so much VRAM has been given up for slots of state, if the cache can spare it."""
        self.adaptation.stop()
        return self._yielding.lend(nbytes, self.usage.rates())

    def take_back(self) -> None:
        """What was lent is free again."""
        if self._yielding.lent:
            self.adaptation.stop()
            self._yielding.take_back(self.usage.rates())

    def homes(self) -> NDArray[np.uint8]:
        return _HOMES[self.store.directory.tiers].reshape(self.shape)

    def needs_cpu(self) -> bool:
        """Whether any absent expert is out of the GPU's reach."""
        counts = self.store.directory.counts
        return counts[Tier.RAM] + counts[Tier.FILE] > 0

    def close(self) -> None:
        self.adaptation.close()
        self.store.close()

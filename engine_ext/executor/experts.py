"""The expert caches of all devices, seen as one."""

from collections.abc import Sequence

import numpy as np

from engine_ext.events import ExpertMap
from engine_ext.executor.device_runner import DeviceRunner
from engine_ext.offload.body import RoutedBody
from engine_ext.offload.ranking import Ranking
from engine_ext.offload.routes import Costs

MIN_TOKENS = 64  # that make a ranking worth storing


class Experts:
    """Use it only after a decode run, or after logits: a prompt's chunk may still be under way."""

    def __init__(self, runners: Sequence[DeviceRunner], ranking: Ranking | None) -> None:
        self._bodies = [each.body for each in runners if isinstance(each.body, RoutedBody)]
        self.caches = [body.cache for body in self._bodies]
        self.ranking = ranking  # unset it for tokens that say nothing about real use
        self._stored_at = 0

    @property
    def routes(self) -> list[str]:
        """How each card that lacks experts deals with that."""
        return [body.misses.route for body in self._bodies if body.misses]

    @property
    def costs(self) -> list[Costs]:
        """What each card has measured in order to choose its route."""
        return [body.misses.costs for body in self._bodies if body.misses and body.misses.costs]

    @property
    def complete(self) -> bool:
        """Whether there are experts, and each is on its layer's device."""
        return bool(self.caches) and all(cache.store.complete for cache in self.caches)

    def hold_still(self) -> None:
        """Stop adapting. What computes an expert decides the last bits of its result."""
        for cache in self.caches:
            cache.adapts = False

    def tally(self) -> tuple[int, int]:
        """Of the picks in decode so far: those whose expert was on its device, and all."""
        for body in self._bodies:
            body.collect()
        return sum(each.hits for each in self.caches), sum(each.picks for each in self.caches)

    def map(self) -> ExpertMap | None:
        if not (caches := self.caches):
            return None
        self.tally()
        picks = sum(cache.recent_picks for cache in caches)
        return ExpertMap(
            np.concatenate([cache.homes() for cache in caches]),
            np.concatenate([cache.usage.rates().reshape(cache.shape) for cache in caches]),
            sum(cache.recent_hits for cache in caches) / picks if picks else None,
            tuple(moe.layer or 0 for cache in caches for moe in cache.store.layers),
        )

    def remember(self) -> None:
        """Store the ranking, if enough has been learnt since it was last stored."""
        tokens = max((cache.tokens for cache in self.caches), default=0)
        if self.ranking and tokens >= self._stored_at + MIN_TOKENS:
            self._stored_at = tokens
            self.ranking.store(np.concatenate([each.usage.lasting_rates() for each in self.caches]))

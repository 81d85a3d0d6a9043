"""Which experts deserve the VRAM. It is arithmetic alone; benchmarks/expert_policies.py scores it.

An expert's worth is its chance of being picked for the next token, estimated over two spans: the
last few sentences, which follow the topic, and the last few thousand tokens, which are steady.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine_ext.offload.directory import Experts

Rates = NDArray[np.float32]

HALF_LIVES = np.array([[48], [4096]], np.float32)  # in tokens
SHARES = np.array([0.5, 0.5], np.float32)  # of the two spans in the estimate
REMEMBERED_TOKENS = 256  # what a stored ranking counts for
# A swap costs a copy each way, so the newcomer must lead by this many standard errors.
MARGIN = 1.5


class Usage:
    def __init__(self, experts: int, remembered: Rates | None = None) -> None:
        self._counts = np.zeros((len(HALF_LIVES), experts), np.float32)
        self._tokens = np.zeros_like(HALF_LIVES)
        self._squares = np.zeros_like(HALF_LIVES)  # of each token's weight
        self._fresh = np.zeros(experts, np.float32)
        self._fresh_tokens = 0.0
        self._rates = np.zeros(experts, np.float32)
        if remembered is not None:
            self.observe_rates(remembered, REMEMBERED_TOKENS)

    @property
    def knows_any(self) -> bool:
        return bool(self._fresh_tokens or self._tokens.any())

    def observe(self, picks: Experts, tokens: int) -> None:
        """Cheap enough for every step: the sums decay only when they are asked for."""
        np.add.at(self._fresh, picks, np.float32(1))
        self._fresh_tokens += tokens

    def observe_rates(self, rates: Rates, tokens: float) -> None:
        self._fresh += rates * np.float32(tokens)
        self._fresh_tokens += tokens

    def rates(self) -> Rates:
        """Each expert's chance of being picked for a token. The array is replaced, not changed."""
        if tokens := self._fresh_tokens:
            kept = 0.5 ** (tokens / HALF_LIVES)
            weight = (1 - kept) / (1 - 0.5 ** (1 / HALF_LIVES)) / tokens  # the fresh ones' mean
            self._counts = self._counts * kept + self._fresh * weight
            self._tokens = self._tokens * kept + tokens * weight
            self._squares = self._squares * kept**2 + tokens * weight**2
            self._rates = SHARES @ (self._counts / self._tokens)
            self._fresh[:], self._fresh_tokens = 0, 0
        return self._rates

    def lasting_rates(self) -> Rates:
        """Over the long span alone: what is worth storing."""
        self.rates()
        return self._counts[-1] / max(float(self._tokens[-1, 0]), 1)  # type: ignore[no-any-return]

    def sample_size(self) -> float:
        """How many tokens, weighed alike, would give estimates as sure as these."""
        self.rates()
        if not self.knows_any:
            return 1
        return 1 / float(SHARES @ (np.sqrt(self._squares) / self._tokens)[:, 0]) ** 2


@dataclass(frozen=True)
class Swaps:
    """The best newcomer first, and the worst victim. Spare newcomers are for the free slots."""

    newcomers: list[int]
    victims: list[int]


def choose_swaps(
    rates: Rates, sample_size: float, inside: Experts, outside: Experts, free: int, most: int
) -> Swaps:
    """Among experts of one size."""
    newcomers = outside[_lowest(-rates[outside], free + most)]
    victims = inside[_lowest(rates[inside], len(newcomers) - free)]
    rising, falling = rates[newcomers[free : free + len(victims)]], rates[victims]
    variance = (rising * (1 - rising) + falling * (1 - falling)).clip(0) / sample_size
    worth = rising - falling > MARGIN * np.sqrt(variance)
    count = len(worth) if worth.all() else int(worth.argmin())
    return Swaps(newcomers[: free + count].tolist(), victims[:count].tolist())


def coldest(rates: Rates, among: Experts, count: int) -> list[int]:
    return among[_lowest(rates[among], count)].tolist()  # type: ignore[no-any-return]


def _lowest(values: Rates, count: int) -> Experts:
    """The indices of up to `count` values, in ascending order of value."""
    if count <= 0:
        return np.empty(0, np.intp)
    some = np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
    return some[np.argsort(values[some], kind="stable")]

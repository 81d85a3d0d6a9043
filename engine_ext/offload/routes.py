"""Shares a token's absent experts between the link and the CPU, by what each costs."""

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray

HAND_OVER_SECONDS = 25e-6  # that a layer loses when the host has to take part
FURTHER_TOKEN = 0.3  # of the CPU's time for an expert, once its weights are decoded


@dataclass(frozen=True)
class Costs:
    """Measured seconds for one expert."""

    link: float
    cpu: float

    def of(self, linked: int, absent: int) -> float:
        return max(linked * self.link, (absent - linked) * self.cpu)


def link_quotas(route: str, used: int, costs: Costs | None) -> list[int]:
    """For each number of absent experts from 0 to `used`, how many take the link."""
    counts = range(used + 1)
    if route == "mirror":
        return list(counts)
    if route == "cpu" or costs is None:
        return [0 for _ in counts]
    # Asked for by name, each side gets some of the work, however poor it is.
    least = int(route == "both")
    choices = (range(least, n + 1 - least) if n > 1 else range(n + 1) for n in counts)
    return [min((costs.of(k, n), k) for k in each)[1] for n, each in enumerate(choices)]


def choose_route(costs: Costs, used: int, miss_rate: float) -> str:
    """The mirror alone keeps the host out of a decode run, so the CPU must be worth its wait."""
    quotas = link_quotas("auto", used, costs)
    chances = [
        comb(used, n) * miss_rate**n * (1 - miss_rate) ** (used - n) for n in range(used + 1)
    ]
    shared = sum(chance * costs.of(quotas[n], n) for n, chance in enumerate(chances))
    if used * miss_rate * costs.link <= shared + HAND_OVER_SECONDS:
        return "mirror"
    return "both" if any(quotas) else "cpu"


def cpu_share(costs: Costs, picks: NDArray[np.int64], absent: int) -> int:
    """How many of a prompt's `absent` experts it takes, of those with these ascending `picks`."""
    computing = costs.cpu * np.cumsum(np.r_[0, 1 + FURTHER_TOKEN * (picks - 1)])
    sending = costs.link * (absent - np.arange(len(computing)))
    return int(np.maximum(computing, sending).argmin())

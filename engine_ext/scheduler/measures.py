"""What speculation learns as it goes: what a step costs, and how often a draft is right."""

from collections import deque
from statistics import median

from engine_ext._native import MAX_DECODE_TOKENS

_HOPED_SLOPE = 0.15  # of a plain step for each further token, until that has been measured
_PLAIN_INTERVAL = 48  # steps after which a plain one is timed again
_LIFETIME = 512  # steps after which a step's time is forgotten, in case it was ill luck
_MEMORY = 32  # drafts, roughly, that a chance is the mean of


class Costs:
    """In plain steps, since what slows those (a long context, a busy PC) slows the others too."""

    def __init__(self) -> None:
        self.steps = _line(_HOPED_SLOPE)  # by the number of drafts
        self.draft = 0.1  # one from the draft head
        self._plain: deque[float] = deque(maxlen=3)
        self._drafts: deque[float] = deque(maxlen=5)
        self._samples: deque[tuple[int, int, float]] = deque(maxlen=32)  # step, drafts, cost
        self._warm: set[int] = set()
        self._step = self._plain_step = 0

    @property
    def needs_plain_step(self) -> bool:
        return len(self._plain) < 2 or self._step - self._plain_step >= _PLAIN_INTERVAL

    def note_step(self, drafts: int, seconds: float) -> None:
        self._step += 1
        if drafts not in self._warm:  # the first of each size compiles kernels, or makes a graph
            self._warm.add(drafts)
        elif drafts == 0:
            self._plain.append(seconds)
            self._plain_step = self._step
        elif self._plain:
            self._samples.append((self._step, drafts, seconds / median(self._plain)))
            self._fit()
        if self._samples and self._step - self._samples[-1][0] > _LIFETIME:
            self._samples.clear()
            self.steps = _line(_HOPED_SLOPE)

    def note_draft(self, seconds: float) -> None:
        if self._plain:
            self._drafts.append(seconds / median(self._plain))
            self.draft = median(self._drafts)

    def _fit(self) -> None:
        """A size's own samples where it has a few, and otherwise the line through them all."""
        slope = median((cost - 1) / drafts for _, drafts, cost in self._samples)
        own: list[list[float]] = [[cost] for cost in _line(max(slope, 0))]
        for _, drafts, cost in self._samples:
            own[drafts].append(cost)
        for drafts in range(1, MAX_DECODE_TOKENS):
            self.steps[drafts] = max(self.steps[drafts - 1], median(own[drafts]))


class Odds:
    """The chance that a draft of some kind is right, given that those before it were."""

    def __init__(self, chance: float) -> None:
        self.chance = chance
        self._weight = 4  # of the first estimate, in drafts

    def note(self, outcome: float) -> None:
        self._weight = min(self._weight + 1, _MEMORY)
        self.chance += (outcome - self.chance) / self._weight


def _line(slope: float) -> list[float]:
    return [1 + slope * drafts for drafts in range(MAX_DECODE_TOKENS)]

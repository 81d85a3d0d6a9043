"""Decides which guesses are worth checking.

A guess is accepted only if the sampler draws that very token, so speculation changes a reply's
speed and nothing else.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from engine_ext._native import MAX_WINDOW
from engine_ext.config import EngineOptions
from engine_ext.graph.graph import Ids
from engine_ext.runtime.speculation.lookup import LONGEST_MATCH, copy_from_earlier
from engine_ext.runtime.speculation.measures import Costs, Odds

# Guesses at what follows the tokens, each with the probability that its maker gives it.
Head = Callable[[Ids], Iterator[tuple[int, float]]]

WORTHWHILE = 1.05  # the least expected gain, in tokens for the time of a plain step
_RETRY_INTERVAL = 64  # steps after which a head that did not pay is asked again
_CONFIDENCES = 5
# In shares of a window: what the first card saves by a head start, and what trying one costs.
_HEAD_START, _TRIAL = 0.4, 0.05


@dataclass(frozen=True)
class Guess:
    token: int
    odds: Odds


@dataclass(frozen=True)
class _Line:
    """One source's guesses, each made when it is first wanted."""

    source: Iterator[Guess]
    is_free: bool = True
    made: list[Guess] = field(default_factory=list)

    def tokens(self, count: int) -> list[int]:
        self.made.extend(islice(self.source, max(0, count - len(self.made))))
        return [guess.token for guess in self.made[:count]]

    def chances(self, count: int) -> list[float]:
        return [guess.odds.chance for guess in self.made[: len(self.tokens(count))]]


class Speculator:
    def __init__(
        self,
        head: Head | None,
        options: EngineOptions,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._head = head
        self._options = options
        self._clock = clock
        self._costs = Costs()
        self._by_match = [Odds(chance) for chance in (0.2, 0.4, 0.6, 0.8, 0.9)]  # from 2, 4, 8…
        self._by_confidence = [Odds((each + 0.5) / _CONFIDENCES) for each in range(_CONFIDENCES)]
        self._any_of_the_heads = Odds(0.7)
        self._steps_without_head = 0
        self._lines: list[_Line] = []  # of this window
        self._chosen = _Line(iter(()))
        self._proposed: list[int] = []
        self._ahead: list[Guess] = []
        self.has_head_start = False  # whether the first card has begun the next window

    def start_reply(self) -> None:
        self.has_head_start = False

    def propose(self, tokens: Ids, most: int) -> list[int]:
        """Up to `most` guesses at what follows `tokens`, whose last the model has yet to read."""
        depth, self._lines = self._options.spec, []
        if self.has_head_start:
            self._chosen, count = self._as_begun(tokens, self._ahead[1:])
        elif not most or depth == 0 or (depth is None and self._costs.needs_plain_step):
            count = 0
        elif depth:
            self._chosen, count = self._as_told(tokens), min(most, depth)
        else:
            self._chosen, count = self._as_measured(tokens, most)
        self._proposed, self._ahead = self._chosen.tokens(count), []
        return self._proposed

    def look_ahead(self, most: int) -> list[int]:
        """The window that follows if all goes as proposed, where it pays to begin that now."""
        line, count = self._chosen, len(self._proposed)
        wanted = count + min(most, count + 1)
        if not count or most < 1:
            return []
        if self._options.pipeline_windows == "auto":
            chances = line.chances(count + line.is_free)
            chance = math.prod(chances) * (1 if line.is_free else self._any_of_the_heads.chance)
            asking = 0 if line.is_free else self._costs.guess * (wanted - len(line.made))
            if (chance * _HEAD_START - _TRIAL) * self._costs.windows[count] <= asking:
                return []
        ahead = line.tokens(wanted)[count:]
        self._ahead = line.made[count:wanted]
        return ahead

    def learn(self, drawn: Sequence[int], seconds: float | None) -> None:
        """The window gave these tokens, and took this long unless it was slowed on purpose."""
        if seconds is not None and not self.has_head_start:
            self._costs.note_window(len(self._proposed), seconds)
        hoped = self._proposed + [guess.token for guess in self._ahead[:1]]
        self.has_head_start = bool(self._ahead) and list(drawn) == hoped
        for line in self._lines:  # also the guesses that were not checked: hindsight is free
            for guess, token in zip(line.made, drawn, strict=False):
                guess.odds.note(guess.token == token)
                if guess.token != token:
                    break

    def _as_begun(self, tokens: Ids, guesses: list[Guess]) -> tuple[_Line, int]:
        """Only lookup can go on from here: the head needs a state that is not yet known."""
        begun, copied, count = _Line(iter(guesses)), self._copy(tokens), len(guesses)
        if copied.tokens(count) == begun.tokens(count):
            return copied, count
        self._lines.append(begun)
        return begun, count

    def _as_told(self, tokens: Ids) -> _Line:
        copied = self._copy(tokens)
        is_good = sum(copied.chances(1)) > self._any_of_the_heads.chance
        return self._ask(self._head, tokens) if self._head and not is_good else copied

    def _as_measured(self, tokens: Ids, most: int) -> tuple[_Line, int]:
        line = self._copy(tokens)
        gain, count = self._best(line.chances(most))
        self._steps_without_head += 1
        is_due = self._steps_without_head > _RETRY_INTERVAL
        if self._head and (is_due or self._hoped_gain([], most) > gain * WORTHWHILE):
            self._steps_without_head, asked = 0, self._ask(self._head, tokens)
            for wanted in range(1, most + 1):
                chances = asked.chances(wanted)
                so_far = max(gain, self._best(chances, asked=wanted)[0])
                if len(chances) < wanted or self._hoped_gain(chances, most) <= so_far:
                    break
            if (offer := self._best(chances))[0] > gain:  # what the asking cost is spent anyway
                line, (gain, count) = asked, offer
        return line, count if gain >= WORTHWHILE else 0

    def _hoped_gain(self, chances: list[float], most: int) -> float:
        """The best that asking the head for more guesses after these could give."""
        hoped = chances + [self._any_of_the_heads.chance] * (most - len(chances))
        return max(self._gains(hoped, asked=None)[len(chances) + 1 :], default=0)

    def _best(self, chances: list[float], asked: int = 0) -> tuple[float, int]:
        gains = self._gains(chances, asked)
        return max(gains), gains.index(max(gains))

    def _gains(self, chances: list[float], asked: int | None) -> list[float]:
        """For each number of guesses, the tokens expected for the time of a plain step.

        The head was asked `asked` times; None means once for each guess.
        """
        gains, tokens, all_right = [], 0.0, 1.0
        for count, chance in enumerate([1.0, *chances]):
            all_right *= chance
            tokens += all_right
            asking = self._costs.guess * (count if asked is None else asked)
            gains.append(tokens / (self._costs.windows[count] + asking))
        return gains

    def _copy(self, tokens: Ids) -> _Line:
        length, copied = copy_from_earlier(tokens, 2 * MAX_WINDOW)
        guesses = (
            Guess(token, self._by_match[min(matched, LONGEST_MATCH).bit_length() - 2])
            for matched, token in enumerate(copied, length)
        )
        self._lines.append(_Line(guesses))
        return self._lines[-1]

    def _ask(self, head: Head, tokens: Ids) -> _Line:
        def guesses() -> Iterator[Guess]:
            began = self._clock()
            # The head can take back no more than a window.
            for token, probability in islice(head(tokens), MAX_WINDOW - 1):
                self._costs.note_guess(self._clock() - began)
                odds = self._by_confidence[min(int(probability * _CONFIDENCES), _CONFIDENCES - 1)]
                self._any_of_the_heads.note(odds.chance)
                if probability < (self._options.spec_min_p or 0):
                    return
                yield Guess(token, odds)
                began = self._clock()

        self._lines.append(_Line(guesses(), is_free=False))
        return self._lines[-1]

"""Decides which draft tokens are worth checking.

A draft is accepted only if the sampler draws that very token, so speculation changes a reply's
speed and nothing else.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from engine_ext._native import MAX_DECODE_TOKENS, MAX_DRAFTS, MAX_ROLLBACK
from engine_ext.config import EngineOptions
from engine_ext.scheduler.lookup import LONGEST_MATCH, copy_from_earlier
from engine_ext.scheduler.measures import Costs, Odds
from engine_ext.sequence import Sequence

# Round by round, each sequence's next draft with the probability that the head gives it.
Head = Callable[[list[Sequence]], Iterator[list[tuple[int, float]]]]

WORTHWHILE = 1.05  # the least expected gain, in tokens for the time of a plain step
_RETRY_INTERVAL = 64  # steps after which a head that did not pay is asked again
_CONFIDENCES = 5
# In shares of a step: what the first GPU saves by a head start, and what trying one costs.
_HEAD_START, _TRIAL = 0.4, 0.05


class Draft(NamedTuple):
    token: int
    odds: Odds


Lines = dict[Sequence, list[Draft]]  # one source's drafts


class _Choice(NamedTuple):
    gain: float  # in tokens for the time of a plain step, over those of one
    lines: Lines  # what is to be checked


class Drafter:
    """Unless the options fix their number, drafts only fill up the step's last run.

    A further run reads the weights again, which no draft pays for. So speculation backs off as
    the batch grows.
    """

    def __init__(
        self,
        head: Head | None,
        options: EngineOptions,
        *,
        can_run_ahead: bool = False,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.has_head_start = False  # whether the first GPU has begun the next step
        self._head, self._options, self._clock = head, options, clock
        self._can_run_ahead = can_run_ahead
        self._costs_by_tokens: dict[int, Costs] = defaultdict(Costs)
        self._by_match = [Odds(chance) for chance in (0.2, 0.4, 0.6, 0.8, 0.9)]  # from 2, 4, 8…
        self._by_confidence = [Odds((each + 0.5) / _CONFIDENCES) for each in range(_CONFIDENCES)]
        self._any_of_the_heads = Odds(0.7)
        self._steps_without_head = 0
        # Of this step:
        self._costs = Costs()
        self._seqs: list[Sequence] = []
        self._copied: Lines = {}
        self._asked: Lines = {}
        self._rounds: Iterator[None] = iter(())  # each adds to `_asked`
        self._proposed: Lines = {}
        self._ahead: list[Draft] = []

    def propose(
        self, seqs: list[Sequence], limits: dict[Sequence, int], tokens: int
    ) -> list[list[int]]:
        """For each of a step's sequences, drafts within its limit. Without them it has `tokens`."""
        depth, room = self._options.spec, -tokens % MAX_DECODE_TOKENS
        self.has_head_start &= seqs == self._seqs
        self._costs, self._seqs = self._costs_by_tokens[tokens], seqs
        self._copied, self._asked, self._rounds, self._proposed = {}, {}, iter(()), {}
        limits = {seq: min(limit, depth or room) for seq, limit in limits.items() if limit}
        if self.has_head_start:  # only lookup can go on from here: the head's chain is spent
            self._copy(seqs)
            self._proposed = {seqs[0]: self._ahead[1:]}
        elif depth:
            self._proposed = self._as_told(limits)
        elif depth is None and room and limits and not self._costs.needs_plain_step:
            self._proposed = self._as_measured(limits, room)
        self._ahead = []
        return [_tokens(self._proposed.get(seq, [])) for seq in seqs]

    def look_ahead(self, limit: int) -> list[int]:
        """The span that follows a lone one if all goes as proposed, where it pays to begin that."""
        if not (self._can_run_ahead and any(self._proposed.values()) and limit > 0):
            return []
        ((seq, proposed),) = self._proposed.items()
        count = len(proposed)
        wanted = count + min(limit, count + 1)
        line = self._copied.get(seq, [])
        if not (is_free := _tokens(line[:count]) == _tokens(proposed)):
            line = self._asked.get(seq, [])
        if self._options.pipeline_windows == "auto":
            chance = math.prod(draft.odds.chance for draft in line[: count + is_free])
            chance *= 1 if is_free else self._any_of_the_heads.chance
            asking = 0 if is_free else self._costs.draft * (wanted - len(line))
            if (chance * _HEAD_START - _TRIAL) * self._costs.steps[count] <= asking:
                return []
        if not is_free:
            self._ask_until(lambda: len(line) >= wanted)
        self._ahead = line[count:wanted]
        return _tokens(self._ahead)

    def learn(self, sampled: list[list[int] | Exception], seconds: float | None) -> None:
        """The step gave these tokens, and took this long unless it was slowed on purpose."""
        drafts = sum(map(len, self._proposed.values()))
        if seconds is not None and not self.has_head_start and drafts < MAX_DECODE_TOKENS:
            self._costs.note_step(drafts, seconds)
        hoped = [_tokens([*line, *self._ahead[:1]]) for line in self._proposed.values()]
        self.has_head_start = bool(self._ahead) and sampled == hoped
        for seq, tokens in zip(self._seqs, sampled, strict=True):
            # Also the drafts that were not checked: hindsight is free.
            for lines in (self._copied, self._asked) if isinstance(tokens, list) else ():
                for draft, token in zip(lines.get(seq, ()), tokens, strict=False):  # type: ignore[arg-type]
                    draft.odds.note(draft.token == token)
                    if draft.token != token:
                        break

    def _as_told(self, limits: dict[Sequence, int]) -> Lines:
        self._copy(list(limits))
        usual = self._any_of_the_heads.chance
        poor = [seq for seq, line in self._copied.items() if sum(_chances(line[:1])) <= usual]
        self._ask(poor)
        self._ask_until(lambda: all(len(self._asked[seq]) >= limits[seq] for seq in self._asked))
        return {seq: (self._copied | self._asked)[seq][:limit] for seq, limit in limits.items()}

    def _as_measured(self, limits: dict[Sequence, int], room: int) -> Lines:
        self._copy(list(limits))
        best = self._choose(limits, room, {}, rounds=0)
        self._steps_without_head += 1
        is_due = self._steps_without_head > _RETRY_INTERVAL
        if self._head and (is_due or self._hoped_gain(limits, room, 0) > best.gain * WORTHWHILE):
            self._steps_without_head = 0
            self._ask(list(limits))
            for rounds, _ in enumerate(self._rounds, 1):
                so_far = self._choose(limits, room, self._asked, rounds).gain
                if self._hoped_gain(limits, room, rounds) <= max(best.gain, so_far):
                    break
            # What the asking cost is spent anyway.
            best = max(best, self._choose(limits, room, self._asked, 0), key=lambda each: each.gain)
        return best.lines if best.gain >= WORTHWHILE else {}

    def _hoped_gain(self, limits: dict[Sequence, int], room: int, done: int) -> float:
        """The best that more rounds of the head, after those `done`, could give."""
        usual, best = Draft(0, self._any_of_the_heads), 0.0
        for rounds in range(done + 1, max(limits.values()) + 1):
            hoped = {seq: self._asked.get(seq, []) + [usual] * (rounds - done) for seq in limits}
            if (gain := self._choose(limits, room, hoped, rounds, only_head=True).gain) <= best:
                break
            best = gain
        return best

    def _choose(
        self,
        limits: dict[Sequence, int],
        room: int,
        asked: Lines,
        rounds: int,
        *,
        only_head: bool = False,
    ) -> _Choice:
        """Add the likeliest drafts while they raise the step's tokens a second."""
        lines: Lines = {}
        offers: list[tuple[float, int]] = []
        for number, (seq, limit) in enumerate(limits.items()):
            line = asked.get(seq, [])[:limit]
            if not only_head:
                line = max(line, self._copied[seq][:limit], key=lambda each: sum(_chances(each)))
            lines[seq] = line
            offers += [(chance, number) for chance in _chances(line)]
        offers = sorted(offers, reverse=True)[:room]
        plain, asking = len(self._seqs), self._costs.draft * rounds
        expected = accumulate((chance for chance, _ in offers), initial=float(plain))
        gains = [
            t / plain / (cost + asking)
            for t, cost in zip(expected, self._costs.steps, strict=False)
        ]
        taken = [number for _, number in offers[: gains.index(max(gains))]]
        chosen = {seq: line[: taken.count(n)] for n, (seq, line) in enumerate(lines.items())}
        return _Choice(max(gains), chosen)

    def _copy(self, seqs: list[Sequence]) -> None:
        for seq in seqs:
            length, copied = copy_from_earlier(seq.tokens, 2 * MAX_ROLLBACK)
            self._copied[seq] = [
                Draft(token, self._by_match[min(matched, LONGEST_MATCH).bit_length() - 2])
                for matched, token in enumerate(copied, length)
            ]

    def _ask(self, seqs: list[Sequence]) -> None:
        """Nothing runs until a round is wanted."""
        if self._head and seqs:
            self._asked = {seq: [] for seq in seqs}
            self._rounds = self._run_head(self._head, seqs)

    def _ask_until(self, enough: Callable[[], bool]) -> None:
        while not enough() and next(self._rounds, False) is None:
            pass

    def _run_head(self, head: Head, seqs: list[Sequence]) -> Iterator[None]:
        drafting, rounds = set(seqs), head(seqs)
        for _ in range(MAX_DRAFTS):  # the head can roll back no further
            began = self._clock()
            if not drafting or (drafts := next(rounds, None)) is None:
                return
            self._costs.note_draft(self._clock() - began)
            for seq, (token, probability) in zip(seqs, drafts, strict=True):
                if seq not in drafting:
                    continue
                odds = self._by_confidence[min(int(probability * _CONFIDENCES), _CONFIDENCES - 1)]
                self._any_of_the_heads.note(odds.chance)
                if probability < (self._options.spec_min_p or 0):
                    drafting.remove(seq)
                else:
                    self._asked[seq].append(Draft(token, odds))
            yield


def _tokens(line: list[Draft]) -> list[int]:
    return [draft.token for draft in line]


def _chances(line: list[Draft]) -> Iterator[float]:
    """That each draft is accepted, which needs all those before it."""
    return accumulate((draft.odds.chance for draft in line), mul)

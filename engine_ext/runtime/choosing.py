"""Draws a reply's tokens from the logits of each step."""

import secrets
from collections.abc import Collection, Sequence

from engine_ext._native import Sampler
from engine_ext.config import SamplingParams
from engine_ext.devices.profiler import SAMPLING, Floats
from engine_ext.request import Constraint
from engine_ext.runtime.runner import Step
from engine_ext.runtime.sequence import TokenSequence


class Chooser:
    def __init__(
        self, sampling: SamplingParams, constraint: Constraint | None, end_ids: Collection[int]
    ) -> None:
        self._sampler = make_sampler(sampling)
        self._sampling = sampling
        self._used: set[int] = set()
        self._constraint = constraint
        self._end_ids = end_ids

    def draw(self, sequence: TokenSequence, step: Step, guesses: Sequence[int]) -> list[int]:
        """The token before which the step's `guesses` stand, and one more for each right guess.

        Empty if the logits are not numbers.
        """
        count = len(guesses) + 1
        rows = sequence.logits(step, step.tokens - count, count, self._candidates(len(guesses)))
        with sequence.runner.profiler.hosting(step.seconds, SAMPLING):
            return self._sample(rows, guesses)

    def _sample(self, rows: Floats, guesses: Sequence[int]) -> list[int]:
        drawn: list[int] = []
        for logits, guess in zip(rows, [*guesses, None], strict=True):
            if self._constraint:
                self._constraint.restrict(logits)
            if (token := self._sampler.sample(logits)) is None:
                return []
            if self._constraint:
                self._constraint.accept(token)
            drawn.append(token)
            self._used.add(token)
            if token != guess or token in self._end_ids:
                break
        return drawn

    def _candidates(self, guesses: int) -> int | None:
        """How many of the largest logits are sure to hold all that the sampler could choose."""
        sampling = self._sampling
        kept = 1 if sampling.temperature <= 0 else sampling.top_k
        penalties = (
            sampling.repeat_penalty - 1,
            sampling.presence_penalty,
            sampling.frequency_penalty,
        )
        if self._constraint or not kept or min(penalties) < 0:
            return None
        return kept + (len(self._used) + guesses if any(penalties) else 0)


def make_sampler(sampling: SamplingParams) -> Sampler:
    return Sampler(
        repeat_penalty=sampling.repeat_penalty,
        presence_penalty=sampling.presence_penalty,
        frequency_penalty=sampling.frequency_penalty,
        temperature=sampling.temperature,
        top_k=sampling.top_k,
        top_p=sampling.top_p,
        min_p=sampling.min_p,
        seed=secrets.randbits(64) if sampling.seed is None else sampling.seed,
    )

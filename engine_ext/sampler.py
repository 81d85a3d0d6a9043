"""Draws a reply's tokens from the logits of each step."""

import secrets
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.config import SamplingParams
from engine_ext.errors import NotANumberError
from engine_ext.request import Constraint


class Sampler:
    def __init__(
        self, params: SamplingParams, constraint: Constraint | None, end_ids: Collection[int]
    ) -> None:
        self._native = _native.Sampler(
            repeat_penalty=params.repeat_penalty,
            presence_penalty=params.presence_penalty,
            frequency_penalty=params.frequency_penalty,
            temperature=params.temperature,
            top_k=params.top_k,
            top_p=params.top_p,
            min_p=params.min_p,
            seed=secrets.randbits(64) if params.seed is None else params.seed,
        )
        self._constraint = constraint
        self._end_ids = end_ids
        self._used: set[int] = set()
        penalties = (params.repeat_penalty - 1, params.presence_penalty, params.frequency_penalty)
        self._penalises = any(penalties)
        top_k = 1 if params.temperature <= 0 else params.top_k
        self._top_k = 0 if constraint or min(penalties) < 0 else top_k

    def candidates(self, drafts: int) -> int | None:
        """How many of the largest logits hold all that it could choose; None if it needs all."""
        if not self._top_k:
            return None
        return self._top_k + (len(self._used) + drafts if self._penalises else 0)

    def sample(
        self, logits: NDArray[np.float32], ids: NDArray[np.int32] | None, drafts: list[int]
    ) -> list[int]:
        """A token, and one more for each of the `drafts` that it matches.

        There is a row of logits before each draft, and after the last. `ids` names their tokens,
        unless they are all there.
        """
        sampled: list[int] = []
        for row, draft in enumerate([*drafts, None]):
            if self._constraint:
                self._constraint.restrict(logits[row])
            token = self._native.sample(logits[row], None if ids is None else ids[row])
            if token is None:
                raise NotANumberError
            if self._constraint:
                self._constraint.accept(token)
            sampled.append(token)
            self._used.add(token)
            if token != draft or token in self._end_ids:
                break
        return sampled

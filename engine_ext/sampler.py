"""Draws a reply's tokens from the logits of each step, and notes how likely they were."""

import secrets
from collections import deque

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.dry import last_n, penalise_repeats
from engine_ext.errors import NotANumberError
from engine_ext.events import Logprob
from engine_ext.request import Ids, Request

Row = NDArray[np.float32]


class Sampler:
    """In order: the logit bias, DRY, the constraint, and then all that the native sampler does.

    Log-probabilities are the model's own, from before any of those.
    """

    def __init__(self, request: Request) -> None:
        params = self._params = request.sampling
        # The native penalty knows only the reply's tokens.
        self._has_window = params.repeat_last_n is not None and params.repeat_penalty != 1
        self._native = _native.Sampler(
            repeat_penalty=1 if self._has_window else params.repeat_penalty,
            presence_penalty=params.presence_penalty,
            frequency_penalty=params.frequency_penalty,
            temperature=params.temperature,
            top_k=params.top_k,
            top_p=params.top_p,
            min_p=params.min_p,
            seed=secrets.randbits(64) if params.seed is None else params.seed,
        )
        self.logprobs: deque[Logprob] = deque()  # of sampled tokens, until the reply takes them
        self.prompt_logprobs: list[Logprob] = []  # from the prompt's second token on
        self._request = request
        self._biased = np.array(list(request.logit_bias), np.int64)
        self._biases = np.array(list(request.logit_bias.values()), np.float32)
        self._breakers = [each.encode(errors="replace") for each in params.dry_sequence_breakers]
        self._used: set[int] = set()
        penalties = (params.repeat_penalty - 1, params.presence_penalty, params.frequency_penalty)
        self._penalises = any(penalties)
        only_bans = np.isneginf(self._biases).all()  # which a few more candidates make up for
        reorders = request.constraint, not only_bans, params.dry_multiplier, self._has_window
        needs_all = any(reorders) or min(penalties) < 0 or request.logprobs is not None
        self._top_k = 0 if needs_all else 1 if params.temperature <= 0 else params.top_k

    def candidates(self, drafts: int) -> int | None:
        """How many of the largest logits hold all that it could choose; None if it needs all."""
        if not self._top_k:
            return None
        penalised = len(self._used) + drafts if self._penalises else 0
        return self._top_k + penalised + len(self._biased)

    def sample(self, logits: Row, ids: NDArray[np.int32] | None, tokens: Ids) -> list[int]:
        """A token, and one more for each draft that it matches.

        `tokens` are the sequence's, and then its drafts. There is a row of logits before each
        draft, and after the last. `ids` names their tokens, unless they are all there.
        """
        sampled: list[int] = []
        for row, end in enumerate(range(len(tokens) + 1 - len(logits), len(tokens) + 1)):
            token = self._draw(logits[row], None if ids is None else ids[row], tokens[:end])
            sampled.append(token)
            if end == len(tokens) or token != tokens[end] or token in self._request.end_ids:
                break
        return sampled

    def unscored(self, start: int, end: int) -> range:
        """Those of these tokens whose logits are still needed, for the next token of the prompt."""
        last = len(self._request.token_ids) - 1 if self._request.prompt_logprobs else 0
        return range(max(start, len(self.prompt_logprobs)), min(end, last))

    def score_prompt(self, logits: Row) -> None:
        """Take all the logits of the next `unscored` tokens."""
        for row in logits:
            token = int(self._request.token_ids[len(self.prompt_logprobs) + 1])
            self.prompt_logprobs.append(self._logprob(row, token))

    def _draw(self, logits: Row, ids: NDArray[np.int32] | None, history: Ids) -> int:
        request = self._request
        unchanged = None if request.logprobs is None else logits.copy()
        if (token := request.budget.forced() if request.budget else None) is None:
            token = self._choose(logits, ids, history)
        if request.constraint:
            request.constraint.accept(token)
        if request.budget:
            request.budget.accept(token)
        if unchanged is not None:
            self.logprobs.append(self._logprob(unchanged, token))
        self._used.add(token)
        return token

    def _choose(self, logits: Row, ids: NDArray[np.int32] | None, history: Ids) -> int:
        if len(self._biased) and ids is None:
            logits[self._biased] += self._biases
        elif len(self._biased) and ids is not None:
            logits[np.isin(ids, self._biased)] = -np.inf
        if self._has_window:
            used = np.unique(last_n(history, self._params.repeat_last_n))
            logits[used] /= self._params.repeat_penalty ** np.sign(logits[used])
        if self._params.dry_multiplier:
            penalise_repeats(logits, history, self._params, self._is_breaker)
        if self._request.constraint:
            self._request.constraint.restrict(logits)
        if (token := self._native.sample(logits, ids)) is None:
            raise NotANumberError
        return token

    def _is_breaker(self, token: int) -> bool:
        text = self._request.token_bytes(token)
        return token in self._request.end_ids or any(x and x in text for x in self._breakers)

    def _logprob(self, logits: Row, token: int) -> Logprob:
        if not np.isfinite(best := float(logits.max())):
            raise NotANumberError
        total = best + float(np.log(np.exp(logits - best).sum(dtype=np.float64)))

        def of(id: int, top: tuple[Logprob, ...] = ()) -> Logprob:
            return Logprob(id, self._request.token_bytes(id), float(logits[id]) - total, top)

        count = min(self._request.logprobs or 0, len(logits))
        likeliest = np.argpartition(logits, -count)[-count:].tolist() if count else []
        return of(token, tuple(map(of, sorted(likeliest, key=lambda id: (-logits[id], id)))))

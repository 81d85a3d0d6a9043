"""A model's draft head: one more layer, whose cell t is made of state t and token t + 1."""

from collections.abc import Iterator

import numpy as np

from engine_ext.graph.graph import Ids
from engine_ext.runtime.lookups import Lookups
from engine_ext.runtime.runner import NEVER, Floats, Runner, Step, Work

RIVALS = 64  # the likeliest tokens, among which a draft's probability is reckoned


class DraftHead:
    """Follows a sequence. It gathers the model's states, and reads them when it has to."""

    def __init__(self, model: Runner, runner: Runner) -> None:
        self.runner = runner
        self._model = model
        self._lookups = Lookups(runner.plan.lookups)
        self._states = np.empty((0, runner.plan.hidden.width), np.float32)
        self._first = 0  # the token that the states begin at
        self._filled = 0  # cells

    def follow(self, tokens: Ids, count: int) -> None:
        """The model has just read the last `count` of these. Its last card's thread may call it."""
        start = len(tokens) - count
        if len(tokens) - self._filled >= self.runner.plan.limits.chunk:
            self._fill(tokens[:start])
        # The state before the step stays, since the token after it may yet be taken back.
        first = max(self._first, min(self._filled, start - 1))
        kept = self._states[first - self._first : start - self._first]
        self._states = np.concatenate([kept, self._model.hidden(0, count)])
        self._first = first

    def rewind(self, length: int) -> None:
        self._model.wait()
        self._filled = max(0, min(self._filled, length - 1))
        if length == 0:
            self._first = 0
        self._states = self._states[: length - self._first]

    def catch_up(self, tokens: Ids) -> Step | None:
        """Fill the cell before each of the tokens. Gives the last step, if one was needed."""
        self._model.wait()
        return self._fill(tokens)

    def guesses(self, tokens: Ids) -> Iterator[tuple[int, float]]:
        """What may follow, each with its probability. The model has yet to read the last token."""
        self.rewind(len(tokens) - 1)
        step = self._fill(tokens)
        assert step is not None
        for cell in range(self._filled, self.runner.plan.limits.context):
            (logits,) = self.runner.logits(step, step.tokens - 1, best=RIVALS)
            token, probability = _likeliest(logits)
            yield token, probability
            step = self._run(self.runner.hidden(step.tokens - 1, 1), np.array([token]), cell)

    def logits(self, tokens: Ids) -> Floats:
        """For each cell that is not yet filled; there may be a chunk of them at most."""
        step = self.catch_up(tokens)
        nothing = np.empty((0, self.runner.plan.vocabulary), np.float32)
        return self.runner.logits(step, 0, step.tokens) if step else nothing

    def states_from(self, first: int) -> Floats:
        """The model's states from a token of the latest step, or the one before it, on."""
        return self._states[first - self._first :]

    def resume(self, first: int, states: Floats) -> None:
        """Go on from a checkpoint, at which the cells before token `first` were filled."""
        self._first, self._filled, self._states = first, first, states

    def close(self) -> None:
        self._lookups.close()

    def _fill(self, tokens: Ids) -> Step | None:
        step = None
        while (count := min(len(tokens) - 1 - self._filled, self.runner.plan.limits.chunk)) > 0:
            states = self._states[self._filled - self._first :][:count]
            step = self._run(states, tokens[self._filled + 1 :][:count], self._filled)
            self._filled += count
        return step

    def _run(self, states: Floats, tokens: Ids, cell: int) -> Step:
        plan = self.runner.plan
        assert plan.given is not None
        inputs = [(fetch.lookup.out, fetch.result()) for fetch in self._lookups.fetch(tokens, 0)]
        given = (plan.given.data, np.ascontiguousarray(states))
        step = (plan.step, np.array([cell, cell], np.int32))
        return self.runner.run(Work([*inputs, given, step], len(tokens)), NEVER, timed=False)


def _likeliest(logits: Floats) -> tuple[int, float]:
    token = int(logits.argmax())
    if not np.isfinite(logits[token]):
        return token, 0
    rivals = logits[logits > logits[token] - 10]
    return token, float(1 / np.exp(rivals - logits[token]).sum())

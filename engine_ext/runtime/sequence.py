"""The tokens that a loaded plan has read, and the running of more."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine_ext._native import MAX_WINDOW, Cancel
from engine_ext.errors import CancelledError, ContextFullError, EngineError
from engine_ext.graph.graph import Ids
from engine_ext.request import PromptImage, keys_of, positions, shared_length
from engine_ext.runtime.lookups import Fetch, Lookups
from engine_ext.runtime.runner import NEVER, Floats, Input, Runner, Step, Work
from engine_ext.runtime.speculation.head import DraftHead


class TokenSequence:
    """Owns what the runner's caches and recurrent state mean."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.plan = plan = runner.plan
        self.stages = runner.stages
        self.head = DraftHead(runner, runner.draft) if runner.draft else None
        self.recurrent = bool(self.head) or any(state.recurrent for state in plan.states())
        self.settled = 0  # the recurrent state cannot go back beyond this many tokens
        self._lookups = Lookups(plan.lookups)
        self._tokens = np.zeros(plan.limits.context, np.int64)
        self._keys = np.zeros(plan.limits.context, np.int64)
        self._length = 0
        self._cached = 0  # the caches outlast a recurrent state that was lost
        self._pictures: Sequence[PromptImage] = ()
        self._grids: object = None
        self.place(())

    def __len__(self) -> int:
        return self._length

    @property
    def tokens(self) -> Ids:
        return self._tokens[: self._length]

    @property
    def cached_keys(self) -> Ids:
        """The keys of the tokens whose cells are in the caches."""
        return self._keys[: self._cached]

    def followed_by(self, token: int) -> Ids:
        """`tokens` and one more, until the sequence changes."""
        self._tokens[self._length] = token
        return self._tokens[: self._length + 1]

    def checked(self, tokens: Sequence[int], pictures: Sequence[PromptImage] = ()) -> Ids:
        """`tokens` as an array, if they and the pictures among them could be a whole sequence."""
        if len(tokens) > self.plan.limits.context:
            raise ContextFullError(len(tokens), self.plan.limits.context)
        if len(tokens) == 0:
            raise EngineError("There is nothing for the model to read: give at least one token.")
        for token in (min(tokens), max(tokens)):
            if not 0 <= token < self.plan.vocabulary:
                raise EngineError(
                    f"The token id {token} is not in the model's vocabulary: "
                    f"use ids from 0 to {self.plan.vocabulary - 1}."
                )
        width, end = self.plan.lookups[0].table.shape[0], 0
        for each in pictures:
            if not end <= each.start < each.end <= len(tokens) or each.vectors.shape[1] != width:
                raise ValueError("a picture does not fit its place among the tokens")
            end = each.end
        return np.array(tokens, np.int64)

    def place(self, pictures: Sequence[PromptImage]) -> None:
        """Say which pictures are among the tokens, both those held and those to come."""
        grids = [(each.start, each.grid) for each in pictures if each.grid]
        if grids != self._grids:
            triples = positions(self.plan.limits.context, pictures)
            for runner in filter(None, (self.runner, self.runner.draft)):
                runner.write(runner.plan.positions, triples)
        self._pictures, self._grids = pictures, grids

    def keep_prefix(self, tokens: Ids, pictures: Sequence[PromptImage] = ()) -> int:
        """Keep what is held of the start of `tokens`, short of its last. Says how much that is."""
        shared = shared_length(self.cached_keys, keys_of(tokens[:-1], pictures))
        self._move_to(min(shared, self._length))
        self._cached = shared
        self._tokens[: len(tokens)] = tokens
        self.place(pictures)
        return self._length

    def rewind(self, length: int) -> int:
        """Forget all but `length` tokens, or all if the state cannot go back to there."""
        self._cached = min(self._cached, length)
        self._move_to(length)
        return self._length

    def clear(self, pictures: Sequence[PromptImage] = ()) -> None:
        """Begin afresh."""
        self.rewind(0)
        self.place(pictures)

    def before_restoring(self, intact: int) -> None:
        """The state, and the caches after `intact` tokens, are about to be overwritten."""
        self._move_to(0)
        self._cached = min(self._cached, intact)

    def restored(self, keys: Ids, settled: int | None) -> None:
        """The caches now hold these keys, and with `settled` the recurrent state does too."""
        self._keys[: len(keys)], self._cached = keys, len(keys)
        if settled is not None or not self.recurrent:
            self.settled = settled or 0
            self._move_to(len(keys))

    def feed(
        self,
        tokens: Ids,
        cancel: Cancel = NEVER,
        *,
        chunk: int | None = None,
        timed: bool = False,
        then_perhaps: Sequence[int] = (),
    ) -> Iterator[Step]:
        """Append `tokens`, a chunk for each step. The next chunk's rows are read meanwhile.

        After a window, a runner that can run ahead begins the window `then_perhaps`.
        """
        end, chunk = self._length + len(tokens), chunk or self.plan.limits.chunk
        if end > self.plan.limits.context:
            raise ContextFullError(end, self.plan.limits.context)
        self._cached = self._length
        self._tokens[self._length : end] = tokens
        self._keys[self._length : end] = keys_of(tokens, self._pictures, self._length)

        def fetch(start: int) -> list[Fetch]:
            if start >= end:
                return []
            return self._lookups.fetch(self._tokens[: min(start + chunk, end)], start)

        ahead = fetch(self._length)
        try:
            for start in range(self._length, end, chunk):
                current, ahead = ahead, fetch(start + chunk)
                yield self._run(current, min(chunk, end - start), cancel, timed, then_perhaps)
        finally:
            for each in ahead:
                each.cancel()

    def logits(self, step: Step, first: int, count: int = 1, best: int | None = None) -> Floats:
        """As `Runner.logits`."""
        return self.runner.logits(step, first, count, best)

    def close(self) -> None:
        self._lookups.close()
        if self.head:
            self.head.close()

    def _move_to(self, length: int) -> None:
        if length < self.settled:
            length = self.settled = 0
        self._length = length
        if self.head:
            self.head.rewind(length)

    def _work(self, fetches: list[Fetch], start: int, tokens: int, settled: int) -> Work:
        inputs: list[Input] = [(fetch.lookup.out, fetch.result()) for fetch in fetches]
        for picture in self._pictures:
            rows, own = picture.within(start, start + tokens)
            inputs[0][1][rows] = picture.vectors[own]
        work = Work([*inputs, (self.plan.step, np.array([start, settled], np.int32))], tokens)
        if self.head:
            return replace(
                work, then=partial(self.head.follow, self._tokens[: start + tokens], tokens)
            )
        return work

    def _work_ahead(self, start: int, window: Sequence[int]) -> Work:
        """As it will be if the window that is about to be run is kept whole."""
        self._tokens[start : start + len(window)] = window
        fetches = self._lookups.fetch(self._tokens[: start + len(window)], start)
        return self._work(fetches, start, len(window), self._length if self.recurrent else 0)

    def _run(
        self,
        fetches: list[Fetch],
        tokens: int,
        cancel: Cancel,
        timed: bool,
        then_perhaps: Sequence[int],
    ) -> Step:
        if cancel.is_set():
            raise CancelledError
        began, start, is_window = time.perf_counter(), self._length, tokens <= MAX_WINDOW
        work = self._work(fetches, start, tokens, self.settled)
        ahead = self._work_ahead(start + tokens, then_perhaps) if then_perhaps else None
        fetching = time.perf_counter() - began
        # A run that stops part-way leaves the layers' states at different tokens, and so useless.
        # A window is soon over, so it is let finish.
        cancel = NEVER if self.recurrent and is_window else cancel
        try:
            step = self.runner.run(work, cancel, timed, ahead)
        except BaseException:
            if self.recurrent:
                self._move_to(0)
            raise
        if step.seconds is not None:
            step.seconds[-1, 0] += fetching
        self._length = self._cached = start + tokens
        if self.recurrent:
            self.settled = start if is_window else self._length
        return step


def not_a_number() -> EngineError:
    return EngineError(
        "The model computed NaN or infinity instead of an answer: its file may be damaged, "
        "so download it again, or try another device."
    )

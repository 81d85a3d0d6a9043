"""Runs given tokens by hand, for benchmarks and checks: no scheduler, and nothing is shared."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine_ext._native import MAX_DECODE_TOKENS, MAX_ROLLBACK, Cancel
from engine_ext.batch import Span, in_runs
from engine_ext.devices.profiler import NEVER, Floats
from engine_ext.errors import CancelledError, ContextFullError, EngineError
from engine_ext.executor.executor import Executor
from engine_ext.executor.kv_memory import DeviceKVMemory
from engine_ext.executor.logits import Logits
from engine_ext.kv.host_cache import HostCache
from engine_ext.kv.prefix_cache import NO_HIT, PrefixCache
from engine_ext.request import Ids, PromptImage, Request
from engine_ext.sequence import Sequence


@dataclass(frozen=True, eq=False)
class Step:
    """One run. `seconds` is [layers + 1, stages] if it was timed."""

    tokens: int
    seconds: Floats | None


class Feeder:
    """One sequence, which holds its blocks and its slot until it is closed."""

    def __init__(
        self, executor: Executor, cache: PrefixCache, images: tuple[PromptImage, ...] = ()
    ) -> None:
        self.executor, self._cache = executor, cache
        self._config = executor.graph.config
        self.seq = Sequence(Request([], images=images), self._config)
        self._admit()

    def __len__(self) -> int:
        return self.seq.num_computed

    def feed(
        self,
        tokens: Ids,
        cancel: Cancel = NEVER,
        *,
        chunk: int | None = None,
        timed: bool = False,
        fill_drafts: bool = True,
        with_outputs: bool = True,
    ) -> Iterator[Step]:
        """Append `tokens`, a chunk for each step. A short one is decoded."""
        end, chunk = self._append(tokens), min(chunk or self._config.chunk, self._config.chunk)
        while len(self) < end:
            if cancel.is_set():
                raise CancelledError
            span = self._reserve(self._chunk_end(chunk, end))
            seconds = self.executor.profiler.new_table() if timed else None
            if span.length <= MAX_ROLLBACK:
                self.executor.decode([span], seconds)
            else:
                following = span._replace(start=span.end, end=min(span.end + chunk, end))
                ahead = following if following.length else None
                self.executor.prefill(
                    span, seconds, cancel, ahead, fill_drafts=fill_drafts, with_outputs=with_outputs
                )
            self._advance(span)
            yield Step(span.length, seconds)

    def top_logits(self, step: Step, rows: range, best: int | None) -> Logits:
        """Of a few tokens of the latest step, whose timings they are added to."""
        if step.tokens <= MAX_ROLLBACK:
            return self.executor.head.run(rows, best, step.seconds)
        return self.executor.prefill_logits(rows, best, step.seconds)

    def logits(self, step: Step, first: int = 0, out: Floats | None = None) -> Floats:
        """All those of the latest step's tokens, from the `first` on."""
        rows = range(first, step.tokens)
        if out is None:
            out = np.empty((len(rows), self.executor.graph.vocabulary), np.float32)
        for at in range(0, len(rows), MAX_DECODE_TOKENS):
            part = slice(at, at + MAX_DECODE_TOKENS)
            out[part] = self.top_logits(step, rows[part], None).values
        return out

    def rewind(self, length: int) -> int:
        """Forget all but `length` tokens, or all if the state cannot go back to there."""
        seq = self.seq
        if self._cache.stateful and length < seq.num_committed:
            self.close()
            self._admit()
        else:
            seq.num_computed, seq.num_committed = length, min(length, seq.num_committed)
        return len(self)

    def close(self) -> None:
        self._cache.release(self.seq, keep=False)

    def _admit(self) -> None:
        if not self._cache.has_room(self.seq, NO_HIT):
            raise EngineError("There is no memory for so many sequences: choose fewer.")
        self._cache.admit(self.seq, NO_HIT)

    def _append(self, tokens: Ids) -> int:
        if (end := len(self) + len(tokens)) > self._config.context:
            raise ContextFullError(end, self._config.context)
        self.seq.token_ids[len(self) : end] = tokens
        return end

    def _chunk_end(self, chunk: int, end: int) -> int:
        """Where an image's tokens see each other, it gets a chunk of its own rather than a cut."""
        start, stop = len(self), min(len(self) + chunk, end)
        if not ((image := self.seq.image_cut_at(stop)) and self.executor.graph.whole_images):
            return stop
        return (
            image.start if image.start > start else min(image.end, start + self._config.chunk, end)
        )

    def _reserve(self, end: int) -> Span:
        if not self._cache.reserve(self.seq, end):
            raise EngineError("The sequences do not fit the context together: choose a larger one.")
        return Span.of(self.seq, end)

    def _advance(self, span: Span) -> None:
        can_roll_back = self._cache.stateful and span.length <= MAX_ROLLBACK
        self.seq.num_computed = span.end
        self.seq.num_committed = span.start if can_roll_back else span.end
        self._cache.slide(self.seq)


def feeder_for(executor: Executor) -> Feeder:
    """For an executor that no engine owns."""
    memory = DeviceKVMemory(executor)
    return Feeder(executor, PrefixCache(executor.graph.config, memory, HostCache(0)))


def decode_together(
    tokens: dict[Feeder, Ids], best: int | None = None, *, timed: bool = False
) -> tuple[Step, list[Logits]]:
    """One step with a span for each sequence. Gives each one's logits."""
    executor = next(iter(tokens)).executor
    spans = [feeder._reserve(feeder._append(own)) for feeder, own in tokens.items()]
    seconds, logits = executor.profiler.new_table() if timed else None, []
    for run in in_runs(spans):
        executor.decode(spans[run], seconds)
        rows, first = executor.head.run(range(sum(s.length for s in spans[run])), best, seconds), 0
        for span in spans[run]:
            logits.append(rows.rows(first, span.length))
            first += span.length
    for feeder, span in zip(tokens, spans, strict=True):
        feeder._advance(span)
    return Step(sum(span.length for span in spans), seconds), logits

"""A draft head with no KV of its own, as Gemma 4's assistant: it attends to the model's."""

from collections.abc import Iterator

import numpy as np

from engine_ext.batch import Span
from engine_ext.devices.profiler import Floats
from engine_ext.events import Phase
from engine_ext.executor.draft_head import DraftHead, Trail
from engine_ext.sequence import Sequence


class AssistantHead(DraftHead):
    """It makes no entries, so all of a step's drafts stand in the place of the first."""

    def follow(self, phase: Phase, spans: list[Span], *, fill: bool) -> None:
        """A prompt ends with a decode run, so no state of a chunk is ever drafted from."""
        if phase == "prefill":
            (span,), blank = spans, np.zeros((1, self._model_hidden.width), np.float32)
            self.trails[span.slot] = Trail(span.end - 1, span.end - 1, blank)
            return
        for span in (each for each in spans if each.start):
            self._fill(span, span.start - 1)
        super().follow(phase, spans, fill=False)

    def logits(self, seq: Sequence) -> Iterator[Floats]:
        """Of the latest decode run's tokens, each of which must have the next one after it."""
        self._wait()
        span = Span.of(seq, seq.num_computed)
        self.trails[span.slot].filled = span.committed
        for entries in self._fill_runs("decode", span, span.end):
            yield self._head.run(range(entries.length)).values

    def _fill(self, span: Span, end: int) -> None:
        self.trails[span.slot].filled = end

    def _first_entries(self, span: Span) -> Span:
        return span._replace(start=span.end - 1)

    def _next_entry(self, entries: Span) -> Span:
        return entries

"""Runs each step's batch: the decode pass, and then a part of one chunk."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from engine_ext._native import MAX_DECODE_TOKENS, Cancel
from engine_ext.batch import Batch, Output, Span, in_runs
from engine_ext.devices.profiler import EMBED, SAMPLING, Floats
from engine_ext.errors import CancelledError, DeviceError, NotANumberError
from engine_ext.events import Phase, StepTimings
from engine_ext.executor.assistant_head import AssistantHead
from engine_ext.executor.device_runner import DeviceRunner
from engine_ext.executor.draft_head import DraftHead
from engine_ext.executor.experts import Experts
from engine_ext.executor.logits import Logits, LogitsHead
from engine_ext.executor.lookups import Lookups
from engine_ext.executor.pipeline import Pipeline
from engine_ext.executor.streamed_layers import StreamedLayers
from engine_ext.executor.work import Work
from engine_ext.graph.graph import Graph
from engine_ext.offload.ranking import Ranking


@dataclass(frozen=True)
class Position:
    """`beats` grows with any progress. `stage` is empty where the host cannot tell it."""

    beats: int
    stage: str = ""
    layer: int | None = None


@dataclass
class _Chunk:
    work: Work
    seconds: Floats
    elapsed: float = 0


class Executor:
    """A step's `seconds` are a table of the profiler's, to which its time is added, or None."""

    def __init__(
        self,
        graph: Graph,
        runners: Sequence[DeviceRunner],
        ranking: Ranking | None = None,
        *,
        borrows_room: bool = False,
    ) -> None:
        last, heads = runners[-1], runners[-1].partition.heads
        assert heads is not None
        self.graph, self.runners, self.profiler = graph, runners, last.profiler
        self.experts = Experts(runners, ranking)
        self.head = LogitsHead(heads, last.passes["decode"], self.profiler)
        streams = any(runner.partition.streamed for runner in runners)
        self.streamed = (
            StreamedLayers(runners[0], runners[1], graph, borrows=borrows_room) if streams else None
        )
        self._pipeline = Pipeline(runners, self.streamed)
        self._lookups = Lookups(graph.lookups)
        head_type = AssistantHead if graph.draft and graph.draft.borrows_kv else DraftHead
        self.draft = graph.draft and head_type(heads, graph.windows, last, self._pipeline.drain)
        # A later device may have to repeat a KV write, and a head's entries need the states.
        can_skip = len(runners) == 1 and not (graph.draft and not graph.draft.borrows_kv)
        self.storing_layers = graph.storing_layers if can_skip else graph.layers
        self._chunk: _Chunk | None = None
        self._samples = self._sample_weights()

    @property
    def is_mid_chunk(self) -> bool:
        return self._chunk is not None

    def execute(self, batch: Batch) -> Output:
        output = Output()
        if batch.decode:
            self._decode_pass(batch, output)
        if batch.prefill:
            self._prefill_pass(batch, batch.prefill, output)
        else:
            self._chunk = None
        return output

    def decode(self, spans: list[Span], seconds: Floats | None, ahead: Span | None = None) -> None:
        """One run, whose logits `head` can then give."""
        next_work = self._work("decode", [ahead], None) if ahead else None
        self._pipeline.decode(self._work("decode", spans, seconds), seconds, next_work)
        if self.draft:
            self.draft.backlog.update(span.slot for span in spans)

    def prefill(
        self,
        span: Span,
        seconds: Floats | None,
        cancel: Cancel,
        following: Span | None = None,
        *,
        fill_drafts: bool = True,
        with_outputs: bool = True,
    ) -> None:
        """A whole chunk. Raises `CancelledError` if it was cut short.

        Only `with_outputs` can `prefill_logits` follow.
        """
        work = self._work("prefill", [span], seconds, fill_drafts=fill_drafts)
        if following:
            self._lookups.prefetch(following)
        self._pass_layers(work, range(self.graph.layers), cancel, seconds, with_outputs)

    def prefill_logits(
        self, rows: range, best: int | None = None, seconds: Floats | None = None
    ) -> Logits:
        """Of a few tokens of the latest chunk."""
        self._pipeline.drain(seconds)
        hidden, passes = self.graph.hidden, self.runners[-1].passes
        (source, start), nbytes = passes["prefill"].locate(hidden.data), 4 * hidden.stride
        buffer, offset = passes["decode"].locate(hidden.data)
        buffer.copy(offset, source, start + rows.start * nbytes, len(rows) * nbytes)
        return self.head.run(range(len(rows)), best, seconds)

    def settle(self) -> None:
        """Wait for the work under way, and take back what was begun ahead."""
        self._pipeline.settle()

    def tend(self, *, wait: bool = True) -> None:
        """Give VRAM to other programs, or take it back. No chunk may be part-way through."""
        if wait or self._pipeline.is_idle:
            self._chunk = None
            self.settle()
            for runner in self.runners:
                runner.tend()

    def position(self) -> Position:
        """Where the work stands. Unlike the rest, any thread may call it, also during a run."""
        segments = [self.head.segment, *(s for each in self.runners for s in each.body.segments)]
        own = [segment.position() for segment in segments]
        drafts = [segment.position() for segment in self.draft.segments] if self.draft else []
        beats, zone = sum(count for count, _ in own + drafts), max(zone for _, zone in own)
        if zone >= 0:
            return Position(beats, *self.profiler.named(zone))
        return Position(beats, "drafts" if any(zone >= 0 for _, zone in drafts) else "")

    def check(self) -> None:
        """Raises `DeviceError` if a device has gone, or lost its memory as it may in sleep."""
        self.settle()
        if self._sample_weights() != self._samples:
            raise DeviceError("The device has lost the model's weights: load it again.")

    def reset(self) -> None:
        """After a bug: forget all sequences. Only slot 0 stays."""
        self._pipeline.reset()
        self._chunk = None
        for runner in self.runners:
            for slot in runner.slots.buffers.keys() - {0}:
                runner.slots.drop(slot)
            if not runner.slots.buffers:
                runner.slots.add(0)

    def close(self) -> None:
        self._pipeline.close()
        self._lookups.close()
        if self.draft:
            self.draft.close()
        self.experts.remember()
        for runner in self.runners:
            runner.body.close()

    def _decode_pass(self, batch: Batch, output: Output) -> None:
        began, seconds = time.perf_counter(), self.profiler.new_table() if batch.timed else None
        for run in in_runs(batch.decode):
            self.decode(batch.decode[run], seconds, batch.run_ahead)
            output.sampled += self._sample(batch.decode[run], seconds)
        output.decode_seconds = time.perf_counter() - began
        if seconds is not None:
            tokens = sum(span.length for span in batch.decode)
            output.decode_timings = StepTimings("decode", tokens, self.profiler.stages, seconds)

    def _sample(self, spans: list[Span], seconds: Floats | None) -> list[list[int] | Exception]:
        outputs: list[int] = []
        counts, end = [], 0
        for span in spans:
            end += span.length
            if unscored := span.seq.sampler.unscored(span.start, span.end):
                outputs += (end - span.end + index for index in unscored)
                counts.append(self.graph.vocabulary)
            if (drafts := span.num_drafts) >= 0:
                outputs += range(end - drafts - 1, end)
                counts.append(span.seq.sampler.candidates(drafts) or self.graph.vocabulary)
        if not outputs:
            return [[] for _ in spans]
        logits, first = self.head.run(outputs, max(counts), seconds), 0
        sampled: list[list[int] | Exception] = []
        with self.profiler.hosting(seconds, SAMPLING):
            for span in spans:
                sampler, tokens = span.seq.sampler, span.seq.token_ids[: span.end]
                scored = len(sampler.unscored(span.start, span.end))
                count = max(0, span.num_drafts + 1)
                try:
                    if scored:
                        sampler.score_prompt(logits.rows(first, scored).values)
                    rows = logits.rows(first + scored, count)
                    sampled.append(sampler.sample(*rows, tokens) if count else [])
                except Exception as error:  # a NaN or a constraint fails one request alone
                    sampled.append(error)
                first += scored + count
        return sampled

    def _prefill_pass(self, batch: Batch, span: Span, output: Output) -> None:
        began, layers = time.perf_counter(), batch.prefill_layers
        if layers.start == 0:
            seconds = self.profiler.new_table()
            self._chunk = _Chunk(self._work("prefill", [span], seconds), seconds)
            if batch.next_prefill:
                self._lookups.prefetch(batch.next_prefill)
        chunk, self._chunk = self._chunk, None
        assert chunk is not None
        try:
            is_scored = bool(span.seq.sampler.unscored(span.start, span.end))
            self._pass_layers(chunk.work, layers, span.seq.cancel, chunk.seconds, is_scored)
            if layers.stop == self.graph.layers:
                self._score_chunk(span, chunk.seconds)
        except CancelledError:
            output.prefill_aborted = True
            return
        except NotANumberError as error:
            output.prefill_error = error
            return
        output.prefill_seconds = time.perf_counter() - began
        chunk.elapsed += output.prefill_seconds
        if layers.stop < self.graph.layers:
            self._chunk = chunk
            return
        stages = self.profiler.stages
        output.prefill_timings = StepTimings(
            "prefill", span.length, stages, chunk.seconds, chunk.elapsed
        )
        if self.draft:
            self.draft.backlog.discard(span.slot)

    def _pass_layers(
        self, work: Work, layers: range, cancel: Cancel, seconds: Floats | None, with_outputs: bool
    ) -> None:
        """Without outputs, a chunk skips the last layers if they would keep nothing of it."""
        end = self.graph.layers if with_outputs else self.storing_layers
        if needed := range(layers.start, min(layers.stop, end)):
            self._pipeline.prefill(work, needed, cancel, seconds)
        if work.then and end < layers.stop == self.graph.layers:
            work.then()

    def _score_chunk(self, span: Span, seconds: Floats) -> None:
        sampler = span.seq.sampler
        while scored := sampler.unscored(span.start, span.end)[:MAX_DECODE_TOKENS]:
            if span.seq.cancel.is_set():
                raise CancelledError
            rows = range(scored.start - span.start, scored.stop - span.start)
            sampler.score_prompt(self.prefill_logits(rows, None, seconds).values)

    def _work(
        self, phase: Phase, spans: list[Span], seconds: Floats | None, *, fill_drafts: bool = True
    ) -> Work:
        with self.profiler.hosting(seconds, EMBED):
            rows = self._lookups.of_spans(spans, self.graph.deepstack)
        fill = fill_drafts and phase == "prefill"
        then = partial(self.draft.follow, phase, spans, fill=fill) if self.draft else None
        return Work(phase, spans, sum(span.length for span in spans), rows, then)

    def _sample_weights(self) -> list[bytes]:
        return [runner.arena.sample_weights() for runner in self.runners]

"""A model's draft head: one more layer, whose entry t is made of state t and token t + 1."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine_ext._native import MAX_DECODE_TOKENS
from engine_ext.batch import Span, in_runs
from engine_ext.devices.profiler import NEVER, Floats, Profiler
from engine_ext.events import Phase
from engine_ext.executor.device_runner import DeviceRunner
from engine_ext.executor.logits import Logits, LogitsHead, read_rows
from engine_ext.executor.lookups import Lookups
from engine_ext.executor.work import Ports
from engine_ext.graph import ops
from engine_ext.graph.fused_ops import basic_ops
from engine_ext.graph.graph import Graph, Segment
from engine_ext.request import Ids
from engine_ext.sequence import Sequence

RIVALS = 64  # the likeliest tokens, among which a draft's probability is reckoned


@dataclass
class Trail:
    """The model's states from token `first` on. The entries before `filled` have been made."""

    first: int
    filled: int
    states: Floats

    def between(self, start: int, end: int) -> Floats:
        return self.states[start - self.first : end - self.first]


class DraftHead:
    """It gathers each slot's states as the model runs, and makes entries of them when it must.

    `graph` is the model's, as the last device has it. `wait` returns when that device is done.
    """

    def __init__(
        self, graph: Graph, windows: tuple[int, ...], runner: DeviceRunner, wait: Callable[[], None]
    ) -> None:
        assert graph.draft is not None
        self.trails: dict[int, Trail] = {}
        self.backlog: set[int] = set()  # the slots whose entries may lag behind their tokens
        self._graph = draft = graph.draft
        self._model_hidden, self._passes, self._wait = graph.hidden, runner.passes, wait
        self._arena = arena = runner.passes["decode"]
        self._lookups = Lookups(draft.lookups)
        self._ports = Ports(draft, windows, arena, runner.slots, lead=int(draft.borrows_kv))
        self._head = LogitsHead(draft, arena, Profiler(draft.layers, draft.stages))
        self._bodies = {
            "decode": arena.bind(replace(draft.body, capacity=MAX_DECODE_TOKENS), "decode"),
            "prefill": arena.bind(_up_to_last_write(draft.body), "prefill"),
        }
        self.segments = [*self._bodies.values(), self._head.segment]

    def follow(self, phase: Phase, spans: list[Span], *, fill: bool) -> None:
        """The model has just run these. The last device's thread may call it."""
        hidden = read_rows(self._passes[phase], self._model_hidden, sum(s.length for s in spans))
        for span in spans:
            own, hidden = hidden[: span.length], hidden[span.length :]
            if span.start == 0:
                self.trails[span.slot] = Trail(0, 0, own)
            else:
                # The state before the span stays, since the token after it may yet be taken back.
                trail = self.trails[span.slot]
                filled = min(trail.filled, span.start - 1)
                states = np.concatenate([trail.between(filled, span.start), own])
                self.trails[span.slot] = Trail(filled, filled, states)
            if fill:
                self._fill(span, span.end - 1)
                trail, last = self.trails[span.slot], span.end - 1
                self.trails[span.slot] = Trail(last, last, trail.between(last, span.end).copy())

    def flush(self, seq: Sequence) -> None:
        """Make the entry before each of its computed tokens."""
        if seq.state_slot in self.backlog:
            self._wait()
            self._fill(Span.of(seq, seq.num_computed), seq.num_computed - 1)
            self.backlog.remove(seq.state_slot)

    def drafts(self, seqs: list[Sequence]) -> Iterator[list[tuple[int, float]]]:
        """Round by round, what may follow each sequence, with its probability."""
        self._wait()
        spans, states = [], []
        for seq in seqs:  # whose last token the model has yet to read
            spans.append(entries := self._first_entries(Span.of(seq, seq.num_computed)))
            trail = self.trails[entries.slot]
            states.append(trail.between(entries.start, entries.end))
            trail.filled = entries.end
        tokens = [_tokens_of(span) for span in spans]
        while all(span.end < self._graph.config.context for span in spans):
            drafts: list[tuple[int, float]] = []
            hidden: list[Floats] = []
            for run in in_runs(spans):
                self._run("decode", spans[run], states[run], tokens[run])
                lasts = (np.cumsum([span.length for span in spans[run]]) - 1).tolist()
                drafts += _likeliest(self._head.run(lasts, RIVALS))
                hidden += list(read_rows(self._arena, self._graph.hidden, lasts[-1] + 1)[lasts])
            yield drafts
            spans = [self._next_entry(span) for span in spans]
            states = [row[None] for row in hidden]
            tokens = [np.array([token]) for token, _ in drafts]

    def logits(self, seq: Sequence) -> Iterator[Floats]:
        """As `flush`, and gives the logits of the entries that it makes."""
        self._wait()
        span = Span.of(seq, seq.num_computed)
        for entries in self._fill_runs("decode", span, span.end - 1):
            yield self._head.run(range(entries.length)).values

    def close(self) -> None:
        self._lookups.close()

    def _first_entries(self, span: Span) -> Span:
        """Those that the first round makes. The last gives the draft."""
        start = min(self.trails[span.slot].filled, span.end - 1)
        if span.end - start > MAX_DECODE_TOKENS:
            self._fill(span, start := span.end - 1)
        return _entries(span, start, span.end)

    def _next_entry(self, entries: Span) -> Span:
        return _entries(entries, entries.end, entries.end + 1)

    def _fill(self, span: Span, end: int) -> None:
        is_short = end - self.trails[span.slot].filled <= MAX_DECODE_TOKENS
        list(self._fill_runs("decode" if is_short else "prefill", span, end))

    def _fill_runs(self, phase: Phase, span: Span, end: int) -> Iterator[Span]:
        trail = self.trails[span.slot]
        capacity = MAX_DECODE_TOKENS if phase == "decode" else self._graph.body.capacity
        for start in range(trail.filled, end, capacity):
            entries = _entries(span, start, min(start + capacity, end))
            self._run(phase, [entries], [trail.between(start, entries.end)], [_tokens_of(entries)])
            trail.filled = entries.end
            yield entries

    def _run(
        self, phase: Phase, spans: list[Span], states: list[Floats], tokens: list[Ids]
    ) -> None:
        assert self._graph.given is not None
        given = np.concatenate(states)
        rows = self._lookups.of_tokens([(each, 0) for each in tokens])
        self._ports.write(spans, [*rows, (self._graph.given.data, given)])
        self._bodies[phase].run(len(given), NEVER)


def _entries(span: Span, start: int, end: int) -> Span:
    return span._replace(start=start, end=end, committed=start)


def _tokens_of(entries: Span) -> Ids:
    return entries.seq.token_ids[entries.start + 1 : entries.end + 1]


def _up_to_last_write(body: Segment) -> Segment:
    """A prompt's entries need no outputs, and so none of the head's attention or experts."""
    writes = (ops.KVWrite, ops.Convolve, ops.DeltaNet, ops.Mamba2)
    is_write = [any(isinstance(op, writes) for op in basic_ops(each.op)) for each in body.nodes]
    return replace(body, nodes=body.nodes[: np.flatnonzero([True, *is_write])[-1]])


def _likeliest(logits: Logits) -> Iterator[tuple[int, float]]:
    for number, row in enumerate(logits.values):
        best = int(row.argmax())
        token = best if logits.ids is None else int(logits.ids[number, best])
        if not np.isfinite(row[best]):
            yield 0, 0
            continue
        rivals = row[row > row[best] - 10]
        yield token, float(1 / np.exp(rivals - row[best]).sum())

"""Runs a graph's head, and brings its logits to the host."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import MAX_DECODE_TOKENS, Buffer, Segment
from engine_ext.devices.arena import Arena, new_segment
from engine_ext.devices.profiler import NEVER, TRANSFERS, Floats, Profiler
from engine_ext.graph.fused_ops import MAX_TOP_LOGITS, GpuOp
from engine_ext.graph.graph import Graph
from engine_ext.graph.ops import Rows

_COUNTS = (64, 256, MAX_TOP_LOGITS)  # each needs command graphs of its own


class Logits(NamedTuple):
    """A row for each token. With `ids`, a row has only the largest, and those name them."""

    values: Floats
    ids: NDArray[np.int32] | None

    def rows(self, first: int, count: int) -> "Logits":
        rows = slice(first, first + count)
        return Logits(self.values[rows], None if self.ids is None else self.ids[rows])


class LogitsHead:
    """A GPU sends only the largest where those will do: a few hundred bytes, and not a megabyte."""

    def __init__(self, graph: Graph, arena: Arena, profiler: Profiler) -> None:
        self.segment = arena.bind(graph.head, "decode", profiler.count, profiler.of)
        self._graph, self._arena, self._profiler = graph, arena, profiler
        self._on_gpu = any(isinstance(node.op, GpuOp) for node in graph.head.nodes)
        self._top_segments: dict[int, tuple[Segment, Buffer]] = {}
        self._outputs: Sequence[int] = ()

    def run(
        self, outputs: Sequence[int], best: int | None = None, seconds: Floats | None = None
    ) -> Logits:
        """Of some rows of the latest decode run; at least the `best` of each, or else all."""
        if outputs != self._outputs:
            self._arena.write(self._graph.outputs, np.array(outputs, np.int32))
            self._outputs = outputs
        self._profiler.run(self.segment, len(outputs), NEVER, seconds)
        with self._profiler.hosting(seconds, TRANSFERS):
            if self._on_gpu and best and best <= _COUNTS[-1]:
                return self._read_top(len(outputs), best)
            return Logits(read_rows(self._arena, self._graph.logits, len(outputs)), None)

    def _read_top(self, tokens: int, best: int) -> Logits:
        count = min(next(each for each in _COUNTS if each >= best), self._graph.vocabulary)
        if count not in self._top_segments:
            self._top_segments[count] = self._bind_top(count)
        segment, buffer = self._top_segments[count]
        segment.run(tokens, NEVER)
        found = np.empty((2, MAX_DECODE_TOKENS, count), np.int32)
        buffer.read(0, found)
        return Logits(found[1, :tokens].view(np.float32), found[0, :tokens])

    def _bind_top(self, count: int) -> tuple[Segment, Buffer]:
        rows, half = self._graph.logits, 4 * MAX_DECODE_TOKENS * count
        buffer = Buffer(self._arena.device, 2 * half, False)
        segment = new_segment(self._arena.device, "decode", MAX_DECODE_TOKENS)
        logits = (self._arena.address(rows.data), rows.width, rows.stride, rows.per_token)
        segment.add("TopLogits", (logits, count, buffer.address, buffer.address + half), 0)
        return segment, buffer


def read_rows(arena: Arena, rows: Rows, count: int) -> Floats:
    values = np.empty((count, rows.stride), np.float32)
    arena.read(rows.data, values)
    return values[:, : rows.width]

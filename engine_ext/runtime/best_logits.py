"""Brings only the largest logits from a GPU: a few hundred bytes a token, and not a megabyte."""

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import MAX_WINDOW, Buffer, Cancel, Segment
from engine_ext.devices.arena import Arena
from engine_ext.graph.fused_ops import MAX_TOP_LOGITS, GpuOp
from engine_ext.graph.graph import Graph

_COUNTS = (64, 256, MAX_TOP_LOGITS)  # each needs graphs of its own


class BestLogits:
    def __init__(self, plan: Graph, arena: Arena) -> None:
        self._arena, self._rows = arena, plan.logits
        self._on_gpu = any(isinstance(node.op, GpuOp) for node in plan.head.nodes)
        self._choosers: dict[int, tuple[Segment, Buffer]] = {}
        self._logits = np.empty((0, self._rows.width), np.float32)
        self._ids = np.empty((0, 0), np.int32)

    def serves(self, best: int) -> bool:
        return self._on_gpu and best <= _COUNTS[-1]

    def read(self, tokens: int, best: int) -> NDArray[np.float32]:
        """The head's latest rows, with -inf in place of all but at least the `best` largest.

        The array is used again by the next call.
        """
        count = min(next(each for each in _COUNTS if each >= best), self._rows.width)
        if count not in self._choosers:
            self._choosers[count] = self._chooser(count)
        segment, buffer = self._choosers[count]
        segment.run(tokens, Cancel())
        # The device is still busy, so clearing the last call's rows costs nothing.
        if tokens > len(self._logits):
            self._logits = np.full((tokens, self._rows.width), -np.inf, np.float32)
        else:
            self._put(-np.inf)
        found = np.empty((2, MAX_WINDOW, count), np.int32)
        buffer.read(0, found)
        self._ids = found[0, :tokens]
        self._put(found[1, :tokens].view(np.float32))
        return self._logits[:tokens]

    def _put(self, values: NDArray[np.float32] | float) -> None:
        self._logits[np.arange(len(self._ids))[:, None], self._ids] = values

    def _chooser(self, count: int) -> tuple[Segment, Buffer]:
        rows, half = self._rows, 4 * MAX_WINDOW * count
        buffer = Buffer(self._arena.device, 2 * half, False)
        segment = Segment(self._arena.device, MAX_WINDOW, 1)
        logits = (self._arena.address(rows.data), rows.width, rows.stride, rows.per_token)
        segment.add("TopLogits", (logits, count, buffer.address, buffer.address + half), 0)
        return segment, buffer

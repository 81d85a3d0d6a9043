"""One run of some spans, and the writing of it to a device's ports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine_ext.batch import Span
from engine_ext.devices.arena import Arena
from engine_ext.events import Phase
from engine_ext.executor.slots import Slots
from engine_ext.graph.graph import Graph
from engine_ext.graph.ops import TOKEN, Pointer
from engine_ext.sequence import BlockTable

Input = tuple[Pointer, NDArray[Any] | Callable[[], NDArray[Any]]]  # rows may still have to be read


def values_of(each: Input) -> NDArray[Any]:
    return values() if callable(values := each[1]) else values


@dataclass(frozen=True, eq=False)
class Work:
    """`then` hands the result to the draft head, perhaps on the last device's thread."""

    phase: Phase
    spans: Sequence[Span]
    tokens: int
    rows: Sequence[Input]  # embeddings and the like, with a row for each token
    then: Callable[[], None] | None = None

    def is_same(self, earlier: "Work") -> bool:
        """Whether it repeats a run that was begun ahead. Its tables may have grown since."""
        (then,), now = earlier.spans, self.spans[0]
        tables = tuple(new[: len(old)] for new, old in zip(now.tables, then.tables, strict=True))
        rows = zip(self.rows, earlier.rows, strict=True)
        return (
            (self.phase, self.tokens) == (earlier.phase, earlier.tokens)
            and now._replace(tables=tables) == then
            and all(np.array_equal(values_of(one), values_of(other)) for one, other in rows)
        )


class Ports:
    """Where one pass of a graph takes its inputs on one device. A table is sent if it is new.

    Each token takes the position of the one that is `lead` places after it.
    """

    def __init__(
        self, graph: Graph, windows: Sequence[int], arena: Arena, slots: Slots, lead: int = 0
    ) -> None:
        self._arena, self._slots, self._lead = arena, slots, lead
        self._tokens = graph.tokens if arena.holds(graph.tokens) else None
        self._tables = {windows.index(w): at for w, at in graph.tables.items() if arena.holds(at)}
        self._table_length = graph.config.blocks_for(graph.config.context)
        self._sent: dict[tuple[int, int], BlockTable] = {}  # by the KV group and the span's place

    def write(self, spans: Sequence[Span], rows: Sequence[Input], state: int = 0) -> None:
        """`state` is an address that stands in for the slot's."""
        for each in rows:
            if self._arena.holds(each[0]):
                self._arena.write(each[0], values_of(each))
        tokens = []
        for place, (seq, start, end, committed, tables, slot) in enumerate(spans):
            table_start, address = place * self._table_length, state or self._slots.address(slot)
            positions = seq.positions(start + self._lead, end + self._lead)
            places = zip(positions, seq.image_tokens_ahead(start, end), strict=True)
            tokens += [
                TOKEN.pack(
                    start + offset, offset, end - start, committed, table_start, *at, address, ahead
                )
                for offset, (at, ahead) in enumerate(places)
            ]
            for group, port in self._tables.items():
                if self._sent.get((group, place)) is not tables[group]:
                    self._arena.write(port, np.array(tables[group], np.int32), 4 * table_start)
                    self._sent[group, place] = tables[group]
        if self._tokens:
            self._arena.write(self._tokens, np.frombuffer(b"".join(tokens), np.uint8))

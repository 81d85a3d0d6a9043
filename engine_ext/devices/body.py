"""A partition's layers, bound to the memory of each pass."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Protocol

from engine_ext import _native
from engine_ext.devices.arena import Arena
from engine_ext.devices.profiler import NEVER, Floats, Profiler
from engine_ext.events import Phase
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.partition import Partition, by_layer
from engine_ext.graph.storage import Storage


class Bind(Protocol):
    """`Body.bind`, for one phase."""

    def __call__(
        self, nodes: Sequence[Node], moved: Mapping[Storage, int] | None = None
    ) -> _native.Segment: ...


class DecodeRun:
    """Its segments: two if the partition has a late input, and otherwise one."""

    def __init__(
        self, partition: Partition, nodes: list[Node], bind: Bind, profiler: Profiler
    ) -> None:
        late, self._profiler = partition.late_input, profiler
        *self._early, self._last = map(bind, by_layer(nodes, [0, late.layer] if late else [0]))

    def run(self, tokens: int, seconds: Floats | None, write_late: Callable[[], None]) -> None:
        for segment in self._early:
            self._profiler.run(segment, tokens, NEVER, seconds)
        write_late()
        self._profiler.run(self._last, tokens, NEVER, seconds)


class Body:
    """For a device that has all its weights. Each way of running is bound when it is needed."""

    def __init__(
        self, partition: Partition, arenas: Mapping[Phase, Arena], profiler: Profiler
    ) -> None:
        self.segments: list[_native.Segment] = []
        self._partition, self._arenas, self._profiler = partition, arenas, profiler
        self._moved: dict[Storage, int] = {}
        self._moved_in_decode: dict[Storage, int] = {}

    def prepare(self) -> None:
        """Bind what the present placement needs, so that its memory is taken at load."""
        _ = self._decode_run, self._layer_segments

    def decode(self, tokens: int, seconds: Floats | None, write_late: Callable[[], None]) -> None:
        """Calls `write_late` before the layer that needs the partition's late input."""
        self._decode_run.run(tokens, seconds, write_late)

    def prefill(
        self, tokens: int, layers: range, cancel: _native.Cancel, seconds: Floats | None
    ) -> None:
        """Take a chunk through some of the partition's layers, which follow those it has passed."""
        for layer in layers:
            self._profiler.run(self._layer_segments[layer], tokens, cancel, seconds)

    def close(self) -> None:
        self.segments.clear()

    @cached_property
    def _decode_run(self) -> DecodeRun:
        bind = partial(self.bind, "decode", moved=self._moved_in_decode)
        return DecodeRun(self._partition, self._partition.whole, bind, self._profiler)

    @cached_property
    def _layer_segments(self) -> dict[int, _native.Segment]:
        layers = self._partition.layers
        groups = zip(layers, by_layer(self._partition.whole, layers), strict=True)
        return {layer: self.bind("prefill", nodes) for layer, nodes in groups}

    def bind(
        self, phase: Phase, nodes: Sequence[Node], moved: Mapping[Storage, int] | None = None
    ) -> _native.Segment:
        segment, profiler = Segment(self._partition.capacity(phase), list(nodes)), self._profiler
        places = {**self._moved, **(moved or {})}
        self.segments.append(
            self._arenas[phase].bind(segment, phase, profiler.count, profiler.of, places)
        )
        return self.segments[-1]

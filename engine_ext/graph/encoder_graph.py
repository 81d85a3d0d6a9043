"""A recorded vision encoder, sized for one image."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import NDArray

from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.ops import Op, Rows
from engine_ext.graph.storage import Address, Scratch
from engine_ext.weights.reading import TensorReader

Pieces = Callable[[TensorReader], Iterable[NDArray[Any]]]


@dataclass(frozen=True)
class Activations:
    """Some rows, with their number."""

    rows: Rows
    count: int

    @property
    def width(self) -> int:
        return self.rows.width

    def take(self, first: int, count: int) -> Activations:
        """A view of up to `count` of the rows."""
        data = self.rows.data
        start = Address(data.storage, data.offset + 4 * self.rows.stride * first)
        return Activations(replace(self.rows, data=start), min(count, self.count - first))

    def parts(self, count: int) -> Iterator[Activations]:
        return (self.take(first, count) for first in range(0, self.count, count))

    def split(self, parts: int) -> list[Activations]:
        """Views of equal parts of each row."""
        widths = [self.width // parts] * parts
        return [Activations(each, self.count) for each in self.rows.split(*widths)]

    def grouped(self, size: int) -> Activations:
        """A view with each `size` rows side by side."""
        assert self.rows.stride == self.width
        assert self.count % size == 0
        width = size * self.width
        return Activations(Rows(self.rows.data, width, width), self.count // size)


@dataclass(frozen=True)
class Upload(Op):
    """The host's own op: it fills scratch with weights or inputs, a piece at a time."""

    pieces: Pieces
    out: Scratch


@dataclass
class EncoderStep:
    """Uploads, and then ops that all run on the segment's `capacity` of rows."""

    segment: Segment
    uploads: list[Upload] = field(default_factory=list)
    products: int = 0  # how many multiplications it takes, which is a measure of its time


@dataclass(frozen=True)
class EncoderGraph:
    """Weights are scratch too, so none is in memory for longer than its layer."""

    steps: list[EncoderStep]
    out: Activations  # the last op writes to it

    def as_one_segment(self) -> Segment:
        """All in the order in which it happens, to be laid out and not to be run."""
        whole = Segment(1)
        for step in self.steps:
            whole.nodes += [Node(each, None, "upload") for each in step.uploads]
            whole.nodes += step.segment.nodes
        return whole

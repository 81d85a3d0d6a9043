"""The memory that a graph needs, described but not yet allocated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from engine_ext.config import KVRole
from engine_ext.weights.formats import Format
from engine_ext.weights.header import TensorInfo
from engine_ext.weights.reading import TensorReader


@dataclass(frozen=True, eq=False)
class Transient:
    """Memory of which each pass has its own: `nbytes`, and `token_bytes` for each token."""

    nbytes: int = 0
    token_bytes: int = 0

    def size(self, tokens: int) -> int:
        return self.nbytes + tokens * self.token_bytes


class Scratch(Transient):
    """Lives from the first op that names it to the last, and then serves another."""


class Port(Transient):
    """What the host writes before a run, or reads after it."""


@dataclass(frozen=True, eq=False)
class Pool:
    """KV entries of all sequences. None of it needs clearing for a new sequence."""

    nbytes: int
    role: KVRole = "keys"
    window: int = 0  # of the layers that read it; those with the same one share their block tables


@dataclass(frozen=True, eq=False)
class State:
    """Recurrent state, of which each sequence has its own, in its slot. It needs no clearing.

    A `ring` has so many places, for token t at t mod `ring`. Those from `reach` tokens before the
    committed ones' end are still needed.
    """

    nbytes: int
    ring: int = 0
    reach: int = 0


@dataclass(frozen=True, eq=False)
class Constant:
    """A small array that is made once, at load."""

    nbytes: int
    make: Callable[[TensorReader], NDArray[Any]]


@dataclass(frozen=True)
class Run:
    """Consecutive rows of a tensor; of each expert's matrix, if it has three dimensions."""

    tensor: TensorInfo
    first: int
    count: int
    bias: TensorInfo | None = None
    scale: TensorInfo | None = None  # of each matrix, or of each row

    def offset(self, expert: int) -> int:
        """Where in its file the run begins."""
        columns, rows = (*self.tensor.shape, 1)[:2]
        row_bytes = self.tensor.format.row_bytes(columns)
        return self.tensor.offset + (expert * rows + self.first) * row_bytes


@dataclass(frozen=True)
class Panels:
    """Runs of one format, packed as one matrix. Equal ones are stored once."""

    runs: tuple[Run, ...]

    @property
    def format(self) -> Format:
        return self.runs[0].tensor.format

    @property
    def columns(self) -> int:
        return self.runs[0].tensor.shape[0]

    @property
    def rows(self) -> int:
        return sum(run.count for run in self.runs)

    @property
    def nbytes(self) -> int:
        return self.format.panel_bytes(self.rows, self.columns)


@dataclass(frozen=True, eq=False)
class ExpertTable:
    """The address of each expert's `panels`."""

    panels: Panels
    count: int

    @property
    def nbytes(self) -> int:
        return 8 * self.count


Storage = Scratch | Port | Pool | State | Constant | Panels | ExpertTable


@dataclass(frozen=True)
class Address:
    """A place within a piece of storage."""

    storage: Storage
    offset: int

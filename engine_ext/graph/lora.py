"""What LoRA adapters add to one product, as two small matrices. The weights stay as they are."""

from collections.abc import Callable
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.graph.model_weights import Weight
from engine_ext.graph.ops import Matrix
from engine_ext.graph.storage import Constant
from engine_ext.weights.adapters import Updates
from engine_ext.weights.formats import format_named
from engine_ext.weights.reading import TensorReader

Floats = NDArray[np.float32]


class Detour:
    """The product gains up . (scales * (down . x)). Each update has its own rows of `down`."""

    def __init__(self, weight: Weight, updates: Updates) -> None:
        self._weight, self._updates = weight, updates
        names = dict.fromkeys(run.tensor.name for run in weight.runs)
        own = [update for name in names for update in updates.get(name, ())]
        *starts, rank = accumulate((update.rank for update in own), initial=0)
        self._places = [(u, slice(at, at + u.rank)) for u, at in zip(own, starts, strict=True)]
        is_half = all(part.format.name == "F16" for each in own for part in (each.a, each.b))
        self._format = format_named("F16" if is_half else "F32")
        self._rank = rank + -rank % self._format.packed_values
        self._columns = weight.runs[0].tensor.shape[0]
        self.down = self._matrix(self._rank, self._columns, self._down)
        self.up = self._matrix(weight.rows, self._rank, self._up)
        self.scales = Constant(4 * self._rank, self._scales)

    def _down(self, reader: TensorReader, out: Floats) -> None:
        for update, place in self._places:
            out[place] = reader.floats(update.a).reshape(update.rank, -1)

    def _up(self, reader: TensorReader, out: Floats) -> None:
        for update, place in self._places:
            values, row = reader.floats(update.b).reshape(-1, update.rank), 0
            for run in self._weight.runs:
                if any(update is each for each in self._updates.get(run.tensor.name, ())):
                    out[row : row + run.count, place] = values[run.first : run.first + run.count]
                row += run.count

    def _scales(self, _: TensorReader) -> Floats:
        scales = np.zeros(self._rank, np.float32)
        for update, place in self._places:
            scales[place] = update.scale
        return scales

    def _matrix(
        self, rows: int, columns: int, fill: Callable[[TensorReader, Floats], None]
    ) -> Matrix:
        format = self._format
        nbytes = format.panel_bytes(rows, columns)

        def pack(reader: TensorReader) -> NDArray[np.uint8]:
            values, packed = np.zeros((rows, columns), np.float32), np.empty(nbytes, np.uint8)
            fill(reader, values)
            stored = values.astype(f"<f{format.block_bytes}").view(np.uint8)
            _native.pack(format.id, columns, stored, packed)
            return packed

        return Matrix(Constant(nbytes, pack), format.id, rows, columns)

"""The vocabulary of the towers' model files. Unlike the recorder's, its calls compute at once.

Weights are read from the projector as each layer's turn comes, and dropped after it. That is a few
percent of the work, and leaves nothing in memory between pictures.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.errors import CancelledError
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.weights.formats import Format, format_named
from engine_ext.weights.reading import TensorReader

Floats = NDArray[np.float32]

ROWS_AT_ONCE = 4096  # enough to make up for packing the weights, and few enough to bound memory


class Gelu(IntEnum):
    NONE = 0
    TANH = 1
    ERF = 2


class TowerWeights(ModelWeights):
    """A projector file, or one layer of it."""

    def key(self, name: str) -> str:
        return f"clip.vision.{name}"

    def layer(self, index: int) -> TowerWeights:
        return replace(self, prefix=f"v.blk.{index}.", index=index)


@dataclass(frozen=True)
class Linear:
    """A matrix as the file stores it, and its bias."""

    stored: NDArray[np.uint8]
    format: Format
    bias: Floats

    @property
    def exact(self) -> bool:
        """F32 weights are multiplied as floats, and all others as 16-bit integers."""
        return self.format.name == "F32"

    @staticmethod
    def of(weight: Floats, bias: Floats) -> Linear:
        return Linear(weight.view(np.uint8), format_named("F32"), bias)


@dataclass(frozen=True)
class Norm:
    weight: Floats
    bias: Floats


class Network:
    """One picture's run. Activations may have any leading axes, and the last is their width."""

    def __init__(
        self,
        model: TowerWeights,
        kernels: _native.Encoder,
        cancel: _native.Cancel,
        progress: Callable[[float], None],
    ) -> None:
        self._model = model
        self._kernels = kernels
        self._cancel = cancel
        self._progress = progress
        self._reader = TensorReader()
        self._epsilon = model.number("attention.layer_norm_epsilon", 1e-6)
        self._done, self._total = 0, 1

    # Progress

    def expect(self, patches: int) -> None:
        """Say how many patches will pass through the layers."""
        self._done, self._total = 0, patches * self._model.size("block_count")

    def advance(self, patches: int) -> None:
        """These have passed one layer. Raises `CancelledError` if the work is to stop."""
        if self._cancel.is_set():
            raise CancelledError
        self._done += patches
        self._progress(self._done / self._total)

    # Weights

    def layers(self) -> Iterator[TowerWeights]:
        return map(self._model.layer, range(self._model.size("block_count")))

    def read_floats(self, scope: ModelWeights, name: str, *shape: int) -> Floats:
        return scope.vector(name, math.prod(shape)).make(self._reader).reshape(shape)

    def read_norm(self, scope: ModelWeights, name: str, width: int) -> Norm:
        weight, bias = (self.read_floats(scope, each, width) for each in (name, f"{name}.bias"))
        return Norm(weight, bias)

    def read_linear(
        self, scope: ModelWeights, name: str, columns: int, rows: int | None = None
    ) -> Linear:
        """`rows`, if given, is the output width that the tower needs."""
        tensor = scope.tensor(name)
        rows = rows or tensor.shape[-1]
        scope.require(tensor.shape == (columns, rows) and columns % 2 == 0, f"tensor {name}")
        stored = np.empty(tensor.nbytes, np.uint8)
        self._reader.read_into(tensor.path, [tensor.offset], stored)
        if f"{name}.bias" not in scope:
            return Linear(stored, tensor.format, np.zeros(rows, np.float32))
        return Linear(stored, tensor.format, self.read_floats(scope, f"{name}.bias", rows))

    # Ops

    def linear(self, x: Floats, linear: Linear, gelu: Gelu = Gelu.NONE) -> Floats:
        out = np.empty((*x.shape[:-1], len(linear.bias)), np.float32)
        self._multiply(x, linear, gelu, False, out)
        return out

    def add_linear(self, total: Floats, x: Floats, linear: Linear) -> None:
        """total += linear(x)"""
        self._multiply(x, linear, Gelu.NONE, True, total)

    def norm(self, x: Floats, norm: Norm) -> Floats:
        out = np.empty(x.shape, np.float32)
        self._kernels.norm(_rows(x), norm.weight, norm.bias, self._epsilon, _rows(out))
        return out

    def rotate(self, x: Floats, angles: Floats) -> None:
        """Turn each head in place. A row of `angles` is the cosines, and then the sines."""
        self._kernels.rotate(_rows(x), angles)

    def attend(self, queries: Floats, keys: Floats, values: Floats, *, exact: bool) -> Floats:
        """Each is [pictures, patches, width], and a patch sees all of its own picture."""
        head_size, rest = divmod(queries.shape[-1], self._model.size("attention.head_count"))
        runnable = head_size <= _native.LARGEST_ENCODER_HEAD and head_size % 2 == 0
        self._model.require(runnable and rest == 0, "heads")
        out = np.empty(queries.shape, np.float32)
        for q, k, v, mixed in zip(queries, keys, values, out, strict=True):
            self._kernels.attend(q, k, v, head_size, exact, mixed)
        return out

    def _multiply(self, x: Floats, linear: Linear, gelu: Gelu, add: bool, out: Floats) -> None:
        x, out = _rows(x), _rows(out)
        for first in range(0, len(x), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            self._kernels.linear(
                x[rows], linear.stored, linear.format.id, linear.bias,
                gelu, add, linear.exact, out[rows],
            )  # fmt: skip


def _rows(x: Floats) -> Floats:
    return x.reshape(-1, x.shape[-1], copy=False)

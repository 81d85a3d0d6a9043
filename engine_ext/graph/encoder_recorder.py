"""The vocabulary of the vision encoders' files. As with `Recorder`, a call only records ops."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import MAX_ENCODER_HEAD
from engine_ext.graph import encoder_ops, ops
from engine_ext.graph.encoder_graph import Activations, EncoderGraph, EncoderStep, Pieces, Upload
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.storage import Address, Constant, Scratch, Storage
from engine_ext.weights.formats import Format, format_named
from engine_ext.weights.reading import TensorReader

MAX_ROWS = 4096  # of one product: enough to make up for packing its weights, and it bounds memory

_PIECE_BYTES = 1 << 20
_LIMITS = ("input_min", "input_max", "output_min", "output_max")

Order = NDArray[np.intp]  # for each place, the index of what goes there


@dataclass(frozen=True)
class Projection:
    """A matrix as the file stores it, and its bias."""

    weight: Scratch
    format: Format
    rows: int
    bias: Scratch
    limits: Scratch | None = None  # if it clips: the least and greatest input, and then output

    @property
    def exact(self) -> bool:
        """F32 weights are multiplied as floats, and all others as 16-bit integers."""
        return self.format.name == "F32"


@dataclass(frozen=True)
class Norm:
    """A layer norm, or without a bias an RMS norm of each stretch as wide as the weight."""

    weight: Scratch
    bias: Scratch | None
    epsilon: float


class EncoderRecorder:
    """A new step begins with each layer, each `stage` and each change in the number of rows."""

    def __init__(self, model: ModelWeights) -> None:
        self.stage = "embed"
        self._model = self._scope = model
        self._steps: list[EncoderStep] = []
        self._unused: dict[Storage, Upload] = {}  # each joins the first step that needs it

    # The frame of an encoder

    def given(self, count: int, width: int, pieces: Pieces) -> Activations:
        """Rows of float32 that the host makes when they are first needed."""
        return _activations(self._upload(4 * count * width, pieces), count, width)

    def empty(self, count: int, width: int) -> Activations:
        """Rows that ops will fill, part by part."""
        return _activations(Scratch(4 * count * width), count, width)

    @property
    def layer_count(self) -> int:
        return self._model.size("block_count")

    @contextmanager
    def layer(self, index: int) -> Iterator[ModelWeights]:
        """Within it, weights are this layer's."""
        self._scope = self._model.layer(index)
        yield self._scope
        self._scope = self._model

    def finish(self, out: Activations) -> EncoderGraph:
        assert out.rows.data.storage in self._steps[-1].segment.nodes[-1].op.storages()
        return EncoderGraph(self._steps, out)

    # Weights

    def norm_weights(self, name: str, width: int, epsilon: float | None = None) -> Norm:
        weight, bias = self._floats(width, name), self._floats(width, f"{name}.bias")
        return Norm(weight, bias, epsilon or self._epsilon())

    def rms_weights(
        self, name: str | None, width: int, scale: float = 1, order: Order | None = None
    ) -> Norm:
        """Without a name, it only normalises."""
        ones = Constant(4 * width, lambda _: np.full(width, scale, np.float32))
        weight = self._scope.vector(name, width, scale) if name else ones
        return Norm(self._ordered(weight, order), None, self._epsilon())

    def projection(
        self, name: str, columns: int, rows: int | None = None, order: Order | None = None
    ) -> Projection:
        """`rows`, if given, is the output width that the encoder needs. `order` is the rows'."""
        tensor = self._scope.tensor(name)
        rows, row_bytes = rows or tensor.shape[-1], tensor.nbytes // tensor.shape[-1]
        self._scope.require(tensor.shape == (columns, rows) and columns % 2 == 0, f"tensor {name}")

        def pieces(reader: TensorReader) -> Iterator[NDArray[np.uint8]]:
            step = max(1, _PIECE_BYTES // row_bytes)
            for first in range(0, rows, step):
                starts = [first] if order is None else order[first : first + step].tolist()
                piece = np.empty(min(step, rows - first) * row_bytes, np.uint8)
                reader.read_into(
                    tensor.path, [tensor.offset + x * row_bytes for x in starts], piece
                )
                yield piece

        bias = f"{name}.bias" if f"{name}.bias" in self._scope else None
        return Projection(
            self._upload(tensor.nbytes, pieces),
            tensor.format,
            rows,
            self._floats(rows, bias, order),
            self._limits(name),
        )

    def made_projection(
        self, columns: int, rows: int, weight: Pieces, bias: str | Pieces | None = None
    ) -> Projection:
        """Of floats that the host makes. A `bias` that the file lacks is zero."""
        self._scope.require(columns % 2 == 0, "projections")
        if callable(bias):
            offsets = self._upload(4 * rows, bias)
        else:
            offsets = self._floats(rows, bias if bias and bias in self._scope else None)
        matrix = self._upload(4 * rows * columns, weight)
        return Projection(matrix, format_named("F32"), rows, offsets)

    # Ops

    def linear(
        self,
        x: Activations,
        projection: Projection,
        gelu: Gelu = Gelu.NONE,
        out: Activations | None = None,
    ) -> Activations:
        out = out or self.empty(x.count, projection.rows)
        self._multiply(x, projection, gelu, False, out)
        return out

    def add_linear(self, total: Activations, x: Activations, projection: Projection) -> None:
        """total += linear(x)"""
        self._multiply(x, projection, Gelu.NONE, True, total)

    def norm(self, x: Activations, norm: Norm, out: Activations | None = None) -> Activations:
        out = out or self.empty(x.count, x.width)
        if norm.bias is None:
            self._rms_norm(x, norm, False, out)
        else:
            assert norm.weight.nbytes == 4 * x.width
            op = encoder_ops.LayerNorm(x.rows, norm.weight, norm.bias, norm.epsilon, out.rows)
            self._record(op, x)
        return out

    def add_norm(self, total: Activations, x: Activations, norm: Norm) -> None:
        """total += norm(x), for an RMS norm."""
        self._rms_norm(x, norm, True, total)

    def add(self, total: Activations, x: Activations) -> None:
        self._record(ops.Copy(x.rows, None, True, total.rows), x)

    def gate(self, function: Activation, gates: Activations, x: Activations) -> Activations:
        """x *= function(gates)"""
        self._record(ops.Activate(gates.rows, function, x.rows, x.rows), x)
        return x

    def pool(self, x: Activations, size: int, scale: float = 1) -> Activations:
        """The mean of each `size` rows, times `scale`."""
        out = self.empty(x.count // size, x.width)
        for number, part in enumerate(x.grouped(size).split(size)):
            self._record(ops.Copy(part.rows, None, number > 0, out.rows, scale / size), out)
        return out

    def gather(self, x: Activations, order: Order) -> Activations:
        indices = self._upload(4 * len(order), lambda _: [order.astype(np.int32)])
        out = self.empty(len(order), x.width)
        self._record(ops.Copy(x.rows, indices, False, out.rows), out)
        return out

    def rotate(self, x: Activations, angles: Activations) -> None:
        """Turn each head in place. A row of `angles` is the cosines, and then the sines."""
        assert x.count == angles.count
        self._scope.require(angles.width == self._head_size(x), "heads")
        self._record(encoder_ops.Rotate(x.rows, angles.rows), x)

    def attention(
        self,
        queries: Activations,
        keys: Activations,
        values: Activations,
        exact: bool,
        out: Activations,
    ) -> None:
        """Each query sees all of the keys."""
        assert queries.width == keys.width == values.width == out.width
        assert (queries.count, keys.count) == (out.count, values.count)
        size = self._head_size(keys)
        op = encoder_ops.FullAttention(
            queries.rows, keys.rows, values.rows, keys.count, size, exact, out.rows
        )
        self._record(op, queries, 2 * keys.count * keys.width)

    def _multiply(
        self, x: Activations, by: Projection, gelu: Gelu, add: bool, out: Activations
    ) -> None:
        row_bytes = by.format.row_bytes(x.width)
        assert (out.count, out.width, by.weight.nbytes) == (x.count, by.rows, by.rows * row_bytes)
        for part, to in zip(x.parts(MAX_ROWS), out.parts(MAX_ROWS), strict=True):
            op = encoder_ops.Linear(
                part.rows,
                by.weight,
                by.format.id,
                row_bytes,
                by.bias,
                gelu,
                add,
                by.exact,
                to.rows,
                by.limits,
            )
            self._record(op, part, x.width * by.rows)

    def _head_size(self, x: Activations) -> int:
        size, rest = divmod(x.width, self._model.size("attention.head_count"))
        self._scope.require(rest == 0 and size % 2 == 0 and size <= MAX_ENCODER_HEAD, "heads")
        return size

    def _rms_norm(self, x: Activations, norm: Norm, add: bool, out: Activations) -> None:
        span = norm.weight.nbytes // 4
        assert x.width % span == 0
        self._record(ops.RmsNorm(x.rows, span, norm.weight, span, norm.epsilon, out.rows, add), x)

    def _limits(self, name: str) -> Scratch | None:
        if not any(f"{name}.{each}" in self._scope for each in _LIMITS):
            return None
        limits = [self._scope.vector(f"{name}.{each}", 1) for each in _LIMITS]
        return self._upload(4 * len(limits), lambda reader: (each.make(reader) for each in limits))

    def _epsilon(self) -> float:
        return self._model.number("attention.layer_norm_epsilon", 1e-6)

    def _floats(self, size: int, name: str | None = None, order: Order | None = None) -> Scratch:
        """Zeros, without a name."""
        zeros = Constant(4 * size, lambda _: np.zeros(size, np.float32))
        return self._ordered(self._scope.vector(name, size) if name else zeros, order)

    def _ordered(self, vector: Constant, order: Order | None) -> Scratch:
        places = slice(None) if order is None else order
        return self._upload(vector.nbytes, lambda reader: [vector.make(reader)[places]])

    def _upload(self, nbytes: int, pieces: Pieces) -> Scratch:
        scratch = Scratch(nbytes)
        self._unused[scratch] = Upload(pieces, scratch)
        return scratch

    def _record(self, op: ops.Op, x: Activations, products_a_row: int = 0) -> None:
        node = Node(op, self._scope.index, self.stage)
        if not (self._steps and _continues(self._steps[-1].segment, node, x.count)):
            self._steps.append(EncoderStep(Segment(x.count)))
        step = self._steps[-1]
        step.segment.nodes.append(node)
        step.uploads += [self._unused.pop(each) for each in op.storages() if each in self._unused]
        step.products += x.count * products_a_row


def _continues(segment: Segment, node: Node, count: int) -> bool:
    last = segment.nodes[-1]
    return (segment.capacity, last.layer, last.stage) == (count, node.layer, node.stage)


def _activations(scratch: Scratch, count: int, width: int) -> Activations:
    return Activations(Rows(Address(scratch, 0), width, width), count)

"""The vocabulary of the vision encoders' files. As with `Recorder`, a call only records ops."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import MAX_ENCODER_HEAD
from engine_ext.graph import encoder_ops
from engine_ext.graph.encoder_graph import Activations, EncoderGraph, EncoderStep, Pieces, Upload
from engine_ext.graph.encoder_ops import EncoderOp, Gelu
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.storage import Address, Scratch, Storage
from engine_ext.weights.formats import Format, format_named
from engine_ext.weights.reading import TensorReader

MAX_ROWS = 4096  # of one product: enough to make up for packing its weights, and it bounds memory

_PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class Projection:
    """A matrix as the file stores it, and its bias."""

    weight: Scratch
    format: Format
    rows: int
    bias: Scratch

    @property
    def exact(self) -> bool:
        """F32 weights are multiplied as floats, and all others as 16-bit integers."""
        return self.format.name == "F32"


@dataclass(frozen=True)
class Norm:
    weight: Scratch
    bias: Scratch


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

    def layers(self) -> Iterator[ModelWeights]:
        for index in range(self._model.size("block_count")):
            self._scope = self._model.layer(index)
            yield self._scope
        self._scope = self._model

    def finish(self, out: Activations) -> EncoderGraph:
        assert out.rows.data.storage in self._steps[-1].segment.nodes[-1].op.storages()
        return EncoderGraph(self._steps, out)

    # Weights

    def norm_weights(self, name: str, width: int) -> Norm:
        return Norm(self._floats(width, name), self._floats(width, f"{name}.bias"))

    def projection(self, name: str, columns: int, rows: int | None = None) -> Projection:
        """`rows`, if given, is the output width that the encoder needs."""
        tensor = self._scope.tensor(name)
        rows = rows or tensor.shape[-1]
        self._scope.require(tensor.shape == (columns, rows) and columns % 2 == 0, f"tensor {name}")

        def pieces(reader: TensorReader) -> Iterator[NDArray[np.uint8]]:
            for start in range(0, tensor.nbytes, _PIECE_BYTES):
                piece = np.empty(min(_PIECE_BYTES, tensor.nbytes - start), np.uint8)
                reader.read_into(tensor.path, [tensor.offset + start], piece)
                yield piece

        biases = [f"{name}.bias"] if f"{name}.bias" in self._scope else []
        weight = self._upload(tensor.nbytes, pieces)
        return Projection(weight, tensor.format, rows, self._floats(rows, *biases))

    def summed_projection(self, names: list[str], bias: str, columns: int, rows: int) -> Projection:
        """The sum of some tensors of any shape, such as a convolution's kernels, as floats."""
        self._scope.require(columns % 2 == 0, f"tensor {names[0]}")
        weight = self._floats(rows * columns, *names)
        return Projection(weight, format_named("F32"), rows, self._floats(rows, bias))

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

    def norm(self, x: Activations, norm: Norm) -> Activations:
        assert norm.weight.nbytes == 4 * x.width
        epsilon = self._model.number("attention.layer_norm_epsilon", 1e-6)
        out = self.empty(x.count, x.width)
        self._record(encoder_ops.LayerNorm(x.rows, norm.weight, norm.bias, epsilon, out.rows), x)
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
                part.rows, by.weight, by.format.id, row_bytes, by.bias, gelu, add, by.exact, to.rows
            )
            self._record(op, part, x.width * by.rows)

    def _head_size(self, x: Activations) -> int:
        size, rest = divmod(x.width, self._model.size("attention.head_count"))
        self._scope.require(rest == 0 and size % 2 == 0 and size <= MAX_ENCODER_HEAD, "heads")
        return size

    def _floats(self, size: int, *names: str) -> Scratch:
        """The sum of the named tensors."""
        vectors = [self._scope.vector(name, size) for name in names]
        return self._upload(
            4 * size,
            lambda reader: [sum((each.make(reader) for each in vectors), np.zeros(size, "f4"))],
        )

    def _upload(self, nbytes: int, pieces: Pieces) -> Scratch:
        scratch = Scratch(nbytes)
        self._unused[scratch] = Upload(pieces, scratch)
        return scratch

    def _record(self, op: EncoderOp, x: Activations, products_a_row: int = 0) -> None:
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

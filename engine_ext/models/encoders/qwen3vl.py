"""The encoder of Flash-Next and Qwen3.5. It takes an image whole, at about its own size."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.encoder_graph import Activations, Pieces
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.encoder_recorder import EncoderRecorder
from engine_ext.models.encoders.encoder import EncoderWeights, Floats, ImageLayout, VisionEncoder
from engine_ext.weights.reading import TensorReader

if TYPE_CHECKING:
    from PIL.Image import Image

MIN_TOKENS = 64  # a smaller image is enlarged
ROPE_BASE = 10_000


class Qwen3Vl(VisionEncoder):
    placeholder = "<|image_pad|>"
    architectures = ("qwen35", "qwen35moe", "qwen4exp")
    max_ratio = 200
    merge_key = "spatial_merge_size"

    def __init__(self, model: EncoderWeights) -> None:
        super().__init__(model)
        if any(model.integers("is_deepstack_layers")):
            model.refuse("it has the deepstack layers of Qwen3-VL, so choose this model's own")

    def lay_out(self, width: int, height: int, max_tokens: int) -> ImageLayout:
        cell = self.patch * self.merge
        sides, pixels = (width, height), width * height
        columns, rows = (round(side / cell) for side in sides)
        if columns * rows < MIN_TOKENS:
            growth = math.sqrt(MIN_TOKENS * cell**2 / pixels)
            columns, rows = (math.ceil(side * growth / cell) for side in sides)
        if columns * rows > max_tokens:
            shrinkage = math.sqrt(pixels / (max_tokens * cell**2))
            columns, rows = (
                min(max(1, math.floor(side / shrinkage / cell)), max_tokens) for side in sides
            )
        size = (columns * cell, rows * cell)
        return ImageLayout(size, self.placeholder, 1, rows * columns, (rows, columns))

    def forward(self, net: EncoderRecorder, image: Image, layout: ImageLayout) -> Activations:
        from PIL.Image import Resampling

        image = image.resize(layout.size, Resampling.BICUBIC)
        rows, columns = image.height // self.patch, image.width // self.patch
        # The encoder is made for video, and an image counts as two equal frames.
        kernels = "v.patch_embd", "v.patch_embd.weight.1"
        x = self.embed(net, [image], self._positions(rows, columns), *kernels)
        cells = self.transform(net, x, x.count, self._angles(net, rows, columns))
        hidden = net.linear(cells, net.projection("mm.0", cells.width), Gelu.ERF)
        net.stage = "output"  # a step of its own, as these are the two largest matrices
        return net.linear(hidden, net.projection("mm.2", hidden.width, self.output_width))

    def _positions(self, rows: int, columns: int) -> Pieces:
        """A square table, stretched bilinearly over the patches."""
        side = math.isqrt(self.model.tensor("v.position_embd").shape[-1])
        table = self.model.vector("v.position_embd", side * side * self.width)

        def pieces(reader: TensorReader) -> Iterator[Floats]:
            square = table.make(reader).reshape(side, side, -1)
            wide = _stretch(square.swapaxes(0, 1), np.linspace(0, side - 1, columns)).swapaxes(0, 1)
            for places in np.linspace(0, side - 1, rows).reshape(-1, self.merge):
                yield self.in_token_order(_stretch(wide, places))

        return pieces

    def _angles(self, net: EncoderRecorder, rows: int, columns: int) -> Activations:
        """Half of a head's pairs turn with the patch's row, and half with its column."""
        pairs, rest = divmod(self.width, 4 * self.model.size("attention.head_count"))
        self.model.require(rest == 0, "heads")

        def pieces(_: TensorReader) -> Iterator[Floats]:
            places = self.in_token_order(np.indices((rows, columns)).transpose(1, 2, 0))
            frequencies = ROPE_BASE ** -(np.arange(pairs) / pairs)
            angles = (places[..., None] * frequencies).reshape(rows * columns, -1)
            yield np.concatenate([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32)

        return net.given(rows * columns, 4 * pairs, pieces)


def _stretch(table: Floats, places: NDArray[np.float64]) -> Floats:
    """Linear interpolation along the first axis."""
    below = places.astype(int)
    out: Floats = table[np.minimum(below + 1, len(table) - 1)] - table[below]
    out *= (places - below).astype(np.float32)[:, None, None]
    out += table[below]
    return out

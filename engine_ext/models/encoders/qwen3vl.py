"""The tower of Flash-Next and Qwen3.5. It takes a picture whole, at about its own size."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from engine_ext.models.encoders.tower import Layout, Tower
from engine_ext.vision.network import Floats, Gelu, Network, TowerWeights

if TYPE_CHECKING:
    from PIL.Image import Image

MIN_TOKENS = 64  # a smaller picture is enlarged
ROPE_BASE = 10_000


class Qwen3Vl(Tower):
    placeholder = "<|image_pad|>"
    architectures = ("qwen35", "qwen35moe", "qwen4exp")
    longest_ratio = 200
    merge_key = "spatial_merge_size"

    def __init__(self, model: TowerWeights) -> None:
        super().__init__(model)
        if any(model.integers("is_deepstack_layers")):
            model.refuse("it has the deepstack layers of Qwen3-VL, so choose this model's own")

    def lay_out(self, width: int, height: int, max_tokens: int) -> Layout:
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
        return Layout(size, self.placeholder, 1, rows * columns, (rows, columns))

    def forward(self, net: Network, image: Image, layout: Layout) -> Floats:
        from PIL.Image import Resampling

        image = image.resize(layout.size, Resampling.BICUBIC)
        rows, columns = image.height // self.patch, image.width // self.patch
        net.expect(rows * columns)
        # The tower is made for video, and a picture counts as two equal frames.
        x = self.embed(net, self.patches(image), "v.patch_embd", "v.patch_embd.weight.1")
        x += self._positions(net, rows, columns)
        cells = self.transform(net, x[None], self._angles(rows, columns))
        hidden = net.linear(cells, net.read_linear(self.model, "mm.0", cells.shape[-1]), Gelu.ERF)
        output = net.read_linear(self.model, "mm.2", hidden.shape[-1], self.output_width)
        return net.linear(hidden, output)

    def _positions(self, net: Network, rows: int, columns: int) -> Floats:
        """A square table, stretched bilinearly over the patches."""
        side = math.isqrt(self.model.tensor("v.position_embd").shape[-1])
        table = net.read_floats(self.model, "v.position_embd", side, side, self.width)
        by_column = _stretch(table.swapaxes(0, 1), columns)
        return self.in_token_order(_stretch(by_column.swapaxes(0, 1), rows))

    def _angles(self, rows: int, columns: int) -> Floats:
        """Half of a head's pairs turn with the patch's row, and half with its column."""
        pairs, rest = divmod(self.width, 4 * self.model.size("attention.head_count"))
        self.model.require(rest == 0, "heads")
        places = self.in_token_order(np.indices((rows, columns)).transpose(1, 2, 0))
        frequencies = ROPE_BASE ** -(np.arange(pairs) / pairs)
        angles = (places[..., None] * frequencies).reshape(rows * columns, -1)
        return np.concatenate([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32)


def _stretch(table: Floats, count: int) -> Floats:
    """Linear interpolation along the first axis, from its first entry to its last."""
    places = np.linspace(0, len(table) - 1, count)
    below = places.astype(int)
    out: Floats = table[np.minimum(below + 1, len(table) - 1)] - table[below]
    out *= (places - below).astype(np.float32)[:, None, None]
    out += table[below]
    return out

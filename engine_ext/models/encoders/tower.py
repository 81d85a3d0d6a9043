"""What the towers share: the way from pixels to patches, and a stack of transformer layers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from engine_ext.vision.network import ROWS_AT_ONCE, Floats, Gelu, Linear, Network, TowerWeights

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Layout:
    """How one picture stands in a prompt, as `spans` runs of tokens among markers."""

    size: tuple[int, int]  # the width and height that it is scaled to
    text: str  # the markers, with one placeholder for each span
    spans: int
    span_tokens: int
    grid: tuple[int, int] | None = None  # rows and columns, for a model that gives them positions

    @property
    def tokens(self) -> int:
        return self.spans * self.span_tokens


class Tower(ABC):
    """Making one reads only the file's header."""

    placeholder: ClassVar[str]  # the token that the chat template writes for a picture
    architectures: ClassVar[tuple[str, ...]]  # of the language models that it can serve
    longest_ratio: ClassVar[int]  # of a picture's sides; a thinner one is padded
    merge_key: ClassVar[str]  # the setting that says how many patches a side make one token

    def __init__(self, model: TowerWeights) -> None:
        self.model = model
        self.width = model.size("embedding_length")
        self.output_width = model.size("projection_dim")
        self.patch = model.size("patch_size")
        self.merge = model.size(self.merge_key)
        model.require(self.patch * self.merge <= 256 and self.patch % 2 == 0, "patches")
        mean, deviation = (
            model.file.metadata.numbers(model.key(key)) for key in ("image_mean", "image_std")
        )
        model.require(len(mean) == len(deviation) == 3 and min(deviation) > 0, "colour channels")
        self._mean, self._deviation = np.array([mean, deviation], np.float32)[..., None, None]

    @abstractmethod
    def lay_out(self, width: int, height: int, max_tokens: int) -> Layout:
        """For a picture of this size. The markers do not count towards `max_tokens`."""

    @abstractmethod
    def forward(self, net: Network, image: Image, layout: Layout) -> Floats:
        """[spans, span_tokens, output_width]"""

    def in_token_order(self, grid: np.ndarray) -> np.ndarray:
        """From [rows, columns, ...] of patches to a list in which each token's are together."""
        rows, columns, *rest = grid.shape
        cells = grid.reshape(rows // self.merge, self.merge, -1, self.merge, *rest)
        return cells.swapaxes(1, 2).reshape(rows * columns, *rest)

    def patches(self, image: Image) -> Floats:
        """In token order, each laid out as channel, row, column."""
        side = self.patch
        pixels = np.asarray(image).reshape(image.height // side, side, -1, side, 3)
        values = self.in_token_order(pixels.transpose(0, 2, 4, 1, 3)).astype(np.float32, order="C")
        values -= 255 * self._mean
        values /= 255 * self._deviation
        return values.reshape(len(values), -1)

    def embed(self, net: Network, patches: Floats, *kernels: str) -> Floats:
        shape = (self.width, patches.shape[-1])
        weight = np.sum([net.read_floats(self.model, name, *shape) for name in kernels], axis=0)
        bias = net.read_floats(self.model, "v.patch_embd.bias", self.width)
        return net.linear(patches, Linear.of(weight, bias))

    def transform(self, net: Network, x: Floats, angles: Floats | None = None) -> Floats:
        """From the embeddings, [pictures, patches, width], to each token's patches side by side."""
        for layer in net.layers():
            self._layer(net, layer, x, angles)
        normed = net.norm(x, net.read_norm(self.model, "v.post_ln", self.width))
        return normed.reshape(len(x), -1, self.width * self.merge**2)

    def _layer(self, net: Network, layer: TowerWeights, x: Floats, angles: Floats | None) -> None:
        width = self.width
        queries, keys, values, exact = self._project(net, layer, x)
        if angles is not None:
            net.rotate(queries, angles)
            net.rotate(keys, angles)

        # Older converters gave these two each other's names.
        swapped = layer.tensor("ffn_up").shape[0] != width
        up_name, down_name = ("ffn_down", "ffn_up") if swapped else ("ffn_up", "ffn_down")
        output = net.read_linear(layer, "attn_out", width, width)
        norm = net.read_norm(layer, "ln2", width)
        up = net.read_linear(layer, up_name, width)
        down = net.read_linear(layer, down_name, len(up.bias), width)
        for first in range(0, x.shape[1], ROWS_AT_ONCE):
            rows = np.s_[:, first : first + ROWS_AT_ONCE]
            part = x[rows]
            net.add_linear(part, net.attend(queries[rows], keys, values, exact=exact), output)
            net.add_linear(part, net.linear(net.norm(part, norm), up, Gelu.TANH), down)
            net.advance(part.size // width)

    def _project(
        self, net: Network, layer: TowerWeights, x: Floats
    ) -> tuple[Floats, Floats, Floats, bool]:
        """Queries, keys and values, and whether their weights call for exact products."""
        width = self.width
        normed = net.norm(x, net.read_norm(layer, "ln1", width))
        if "attn_qkv" in layer:
            linears = [net.read_linear(layer, "attn_qkv", width, 3 * width)]
            queries, keys, values = np.split(net.linear(normed, linears[0]), 3, axis=-1)
        else:
            linears = [net.read_linear(layer, f"attn_{part}", width, width) for part in "qkv"]
            queries, keys, values = (net.linear(normed, each) for each in linears)
        return queries, keys, values, linears[0].exact

"""What vision encoders share: the way from pixels to patches, and their transformer layers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.encoder_graph import Activations, Pieces
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.encoder_recorder import MAX_ROWS, EncoderRecorder
from engine_ext.graph.model_weights import ModelWeights

if TYPE_CHECKING:
    from PIL.Image import Image

Floats = NDArray[np.float32]


class EncoderWeights(ModelWeights):
    """A projector file, or one layer of it."""

    def key(self, name: str) -> str:
        return f"clip.vision.{name}"

    def layer(self, index: int) -> EncoderWeights:
        return replace(self, prefix=f"v.blk.{index}.", index=index)


@dataclass(frozen=True)
class ImageLayout:
    """How one image stands in a prompt, as `spans` runs of tokens among markers."""

    size: tuple[int, int]  # the width and height that it is scaled to
    text: str  # the markers, with one placeholder for each span
    spans: int
    span_tokens: int
    grid: tuple[int, int] | None = None  # rows and columns, for a model that gives them positions

    @property
    def tokens(self) -> int:
        return self.spans * self.span_tokens


class VisionEncoder(ABC):
    """Making one reads only the file's header."""

    placeholder: ClassVar[str]  # the token that the chat template writes for an image
    architectures: ClassVar[tuple[str, ...]]  # of the language models that it can serve
    max_ratio: ClassVar[int]  # of an image's sides; a thinner one is padded
    merge_key: ClassVar[str]  # the setting that says how many patches a side make one token

    def __init__(self, model: EncoderWeights) -> None:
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
    def lay_out(self, width: int, height: int, max_tokens: int) -> ImageLayout:
        """For an image of this size. The markers do not count towards `max_tokens`."""

    @abstractmethod
    def forward(self, net: EncoderRecorder, image: Image, layout: ImageLayout) -> Activations:
        """Record the way to a row for each of the layout's tokens."""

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

    def embed(
        self, net: EncoderRecorder, images: Sequence[Image], positions: Pieces, *kernels: str
    ) -> Activations:
        """The images' patches, one after another. `positions` makes a row for each of them."""
        net.stage = "embed"
        count = sum(each.width * each.height for each in images) // self.patch**2
        patches = net.given(count, 3 * self.patch**2, lambda _: map(self.patches, images))
        x = net.given(count, self.width, positions)
        kernel = net.summed_projection([*kernels], "v.patch_embd.bias", patches.width, self.width)
        net.add_linear(x, patches, kernel)
        return x

    def transform(
        self, net: EncoderRecorder, x: Activations, length: int, angles: Activations | None = None
    ) -> Activations:
        """From the embeddings to each token's patches side by side.

        Each `length` rows are one image, and a patch attends to those alone.
        """
        for layer in net.layers():
            self._layer(net, layer, x, length, angles)
        net.stage = "head"
        return net.norm(x, net.norm_weights("v.post_ln", self.width)).grouped(self.merge**2)

    def _layer(
        self,
        net: EncoderRecorder,
        layer: ModelWeights,
        x: Activations,
        length: int,
        angles: Activations | None,
    ) -> None:
        width = self.width
        queries, keys, values, exact = self._project(net, layer, x)
        if angles is not None:
            net.rotate(queries, angles)
            net.rotate(keys, angles)

        # Older converters gave these two each other's names.
        swapped = layer.tensor("ffn_up").shape[0] != width
        up_name, down_name = ("ffn_down", "ffn_up") if swapped else ("ffn_up", "ffn_down")
        output = net.projection("attn_out", width, width)
        norm = net.norm_weights("ln2", width)
        up = net.projection(up_name, width)
        down = net.projection(down_name, up.rows, width)
        for first in range(0, x.count, MAX_ROWS):
            part = x.take(first, MAX_ROWS)
            net.stage = "attention"
            mixed = net.empty(part.count, width)
            # A part is of one image, or holds several whole ones.
            for at in range(0, part.count, length):
                out, start = mixed.take(at, length), (first + at) // length * length
                seen = keys.take(start, length), values.take(start, length)
                net.attention(queries.take(first + at, out.count), *seen, exact, out)
            net.add_linear(part, mixed, output)
            net.stage = "feed_forward"
            net.add_linear(part, net.linear(net.norm(part, norm), up, Gelu.TANH), down)

    def _project(
        self, net: EncoderRecorder, layer: ModelWeights, x: Activations
    ) -> tuple[Activations, Activations, Activations, bool]:
        """Queries, keys and values, and whether their weights call for exact products."""
        net.stage, width = "qkv", self.width
        names = ["attn_qkv"] if "attn_qkv" in layer else ["attn_q", "attn_k", "attn_v"]
        projections = [net.projection(name, width, 3 * width // len(names)) for name in names]
        norm, qkv = net.norm_weights("ln1", width), net.empty(x.count, 3 * width)
        for part, outs in zip(x.parts(MAX_ROWS), qkv.parts(MAX_ROWS), strict=True):
            normed = net.norm(part, norm)
            for projection, out in zip(projections, outs.split(len(names)), strict=True):
                net.linear(normed, projection, out=out)
        queries, keys, values = qkv.split(3)
        return queries, keys, values, projections[0].exact

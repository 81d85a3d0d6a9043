"""What vision encoders share: their settings, and the way from pixels to patches."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.encoder_graph import Activations, Pieces
from engine_ext.graph.encoder_recorder import EncoderRecorder, Projection
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.weights.reading import TensorReader

if TYPE_CHECKING:
    from PIL.Image import Image

Floats = NDArray[np.float32]

_PIECE_ROWS = 64
_LAYER = re.compile(r"v\.blk\.\d+\.")


class EncoderWeights(ModelWeights):
    """A projector file, or one layer of it."""

    def key(self, name: str) -> str:
        return f"clip.vision.{name}"

    def layer(self, index: int) -> EncoderWeights:
        return replace(self, prefix=f"v.blk.{index}.", index=index)

    def check_all_used(self) -> None:
        """Those of its layers, since a projector may also hold an encoder of sound."""
        layers = {_LAYER.findall(name)[0] for name in self.used if _LAYER.match(name)}
        for name in self.file.tensors.keys() - self.used:
            if name.startswith(tuple(layers)):
                self.refuse_tensor(name)


@dataclass(frozen=True)
class ImageLayout:
    """How one image stands in a prompt, as runs of tokens among markers."""

    size: tuple[int, int]  # the width and height that it is scaled to
    text: str  # the markers, with one span token for each span
    spans: tuple[int, ...]  # how many tokens each has
    grid: tuple[int, int] | None = None  # rows and columns, for a model that gives them positions
    overview: tuple[int, int] | None = (
        None  # the size of the whole that follows its tiles, if it varies
    )

    @property
    def tokens(self) -> int:
        return sum(self.spans)

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        """From a row for each token, those of each span."""
        return np.split(rows, np.cumsum(self.spans[:-1], dtype=int))


class VisionEncoder(ABC):
    """Making one reads only the file's header."""

    placeholder: ClassVar[str]  # the token that the chat template writes for an image
    architectures: ClassVar[tuple[str, ...]]  # of the language models that it can serve
    max_ratio: ClassVar[int]  # of an image's sides; a thinner one is padded
    merge_key: ClassVar[str]  # the setting that says how many patches a side make one token
    usual_merge: ClassVar[int | None] = None  # where files may lack that

    def __init__(self, model: EncoderWeights) -> None:
        self.model = model
        self.width = model.size("embedding_length")
        self.output_width = model.size("projection_dim")
        self.patch = model.size("patch_size")
        self.merge = model.size(self.merge_key, self.usual_merge)
        model.require(self.patch * self.merge <= 256 and self.patch % 2 == 0, "patches")
        mean, deviation = (
            model.file.metadata.numbers(model.key(key)) for key in ("image_mean", "image_std")
        )
        model.require(len(mean) == len(deviation) == 3 and min(deviation) > 0, "colour channels")
        self._mean, self._deviation = np.array([mean, deviation], np.float32)[..., None, None]

    @property
    def span_token(self) -> str:
        """The token that fills an image's spans."""
        return self.placeholder

    @property
    def vector_width(self) -> int:
        """Of what it gives for each token: an embedding, and anything for later layers."""
        return self.output_width

    @property
    def cell(self) -> int:
        """The pixels a side that make one token."""
        return self.patch * self.merge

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
        self, net: EncoderRecorder, images: Sequence[Image], positions: Pieces | None = None
    ) -> Activations:
        """The images' patches, one after another. `positions` makes a row for each of them."""
        count = sum(each.width * each.height for each in images) // self.patch**2
        patches = net.given(count, 3 * self.patch**2, lambda _: map(self.patches, images))
        return self.project(net, patches, positions)

    def project(
        self, net: EncoderRecorder, patches: Activations, positions: Pieces | None
    ) -> Activations:
        net.stage = "embed"
        kernel = net.made_projection(patches.width, self.width, self.kernel(), "v.patch_embd.bias")
        if positions is None:
            return net.linear(patches, kernel)
        x = net.given(patches.count, self.width, positions)
        net.add_linear(x, patches, kernel)
        return x

    def kernel(self) -> Pieces:
        """The matrix that takes a patch to its embedding."""
        stored = self.model.vector("v.patch_embd", 3 * self.patch**2 * self.width)
        return lambda reader: [stored.make(reader)]

    def places(self, image: Image) -> NDArray[np.intp]:
        """Each patch's row and column, in token order."""
        grid = np.indices((image.height // self.patch, image.width // self.patch))
        return self.in_token_order(grid.transpose(1, 2, 0))

    def by_channel(self, net: EncoderRecorder, name: str) -> Projection:
        """A matrix that takes a token's patches channel by channel, and not patch by patch."""
        tensor, cells = self.model.tensor(name), self.merge**2
        rows, columns = tensor.shape[-1], cells * self.width
        self.model.require(tensor.shape == (columns, rows), f"tensor {name}")

        def pieces(reader: TensorReader) -> Iterator[Floats]:
            for some in np.array_split(np.arange(rows), -(-rows // _PIECE_ROWS)):
                yield reader.rows(tensor, some).reshape(-1, self.width, cells).swapaxes(1, 2)

        return net.made_projection(columns, rows, pieces)

    def grid_near(self, width: int, height: int, least: int, most: int) -> tuple[int, int]:
        """Columns and rows of tokens at about the image's own size, within these counts."""
        cell, sides, pixels = self.cell, (width, height), width * height
        columns, rows = (round(side / cell) for side in sides)
        if columns * rows < least:
            growth = math.sqrt(least * cell**2 / pixels)
            columns, rows = (math.ceil(side * growth / cell) for side in sides)
        return (columns, rows) if columns * rows <= most else self.grid_filling(width, height, most)

    def grid_filling(self, width: int, height: int, most: int) -> tuple[int, int]:
        """The largest grid of the image's shape with at most so many tokens."""
        shrinkage = math.sqrt(width * height / (most * self.cell**2))
        columns, rows = (
            min(max(1, math.floor(side / shrinkage / self.cell)), most) for side in (width, height)
        )
        return columns, rows

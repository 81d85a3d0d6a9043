"""The encoders of Gemma 4. They scale an image to fill one of a few budgets of tokens."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.encoder_graph import Activations, Pieces
from engine_ext.graph.encoder_recorder import EncoderRecorder
from engine_ext.graph.ops import Activation
from engine_ext.models.encoders.encoder import EncoderWeights, ImageLayout, VisionEncoder
from engine_ext.models.encoders.transformer import Transformer, axial_angles, head_size

if TYPE_CHECKING:
    from PIL.Image import Image

BUDGETS = (70, 140, 280, 560, 1120)  # that it was trained with
ROPE_BASE = 100
UNIFIED_EPSILON = 1e-5  # of its layer norms


class Gemma4(VisionEncoder):
    """Every block has a norm before and after it, and a token is the mean of its patches."""

    placeholder = "<|image|>"
    architectures = ("gemma4",)
    max_ratio = 32
    merge_key = "projector.scale_factor"
    usual_merge = 3

    def lay_out(self, width: int, height: int, max_tokens: int) -> ImageLayout:
        budget = max((each for each in BUDGETS if each <= max_tokens), default=max_tokens)
        columns, rows = self.grid_filling(width, height, budget)
        text = f"<|image>{self.placeholder}<image|>"
        return ImageLayout((columns * self.cell, rows * self.cell), text, (columns * rows,))

    def forward(self, net: EncoderRecorder, image: Image, layout: ImageLayout) -> Activations:
        from PIL.Image import Resampling

        x = self._tower(net, image.resize(layout.size, Resampling.BICUBIC))
        x = net.norm(x, net.rms_weights(None, self.width))
        return net.linear(x, net.projection("mm.input_projection", self.width, self.output_width))

    def _tower(self, net: EncoderRecorder, image: Image) -> Activations:
        places = self.places(image)[:, ::-1]
        patches = net.given(len(places), 3 * self.patch**2, lambda _: [2 * self.patches(image) - 1])
        x = self.project(net, patches, self._positions(places))
        # Each half of a head turns by itself, with its pairs a quarter of a head apart.
        angles = axial_angles(net, self.model, places, ROPE_BASE)
        pairs = np.arange(head_size(self.model)).reshape(2, 2, -1).swapaxes(0, 1).ravel()
        Transformer(net, angles, pairs, rms=True, gate=Activation.GELU).run(x, [x.count])

        net.stage = "head"
        x = net.pool(x, self.merge**2, self.width**0.5)
        if "v.std_scale" not in self.model:
            return x
        scale, bias = (self.model.vector(f"v.std_{each}", self.width) for each in ("scale", "bias"))
        standardise = net.made_projection(
            self.width,
            self.width,
            lambda reader: [np.diag(scale.make(reader))],
            lambda reader: [-scale.make(reader) * bias.make(reader)],
        )
        return net.linear(x, standardise)

    def _positions(self, places: NDArray[np.intp]) -> Pieces:
        """A row of one table for the column, plus a row of another for the row."""
        tables = self.model.tensor("v.position_embd")
        width, size, count = (*tables.shape, 0, 0)[:3]
        self.model.require((width, count) == (self.width, 2) and places.max() < size, "positions")
        return lambda reader: [
            reader.rows(tables, places[:, 0]) + reader.rows(tables, size + places[:, 1])
        ]


class Gemma4Unified(Gemma4):
    """It has no layers: the pixels of each token are merely embedded."""

    def __init__(self, model: EncoderWeights) -> None:
        super().__init__(model)
        self.patch, self.merge = self.cell, 1

    def _tower(self, net: EncoderRecorder, image: Image) -> Activations:
        def norm(x: Activations, number: int) -> Activations:
            return net.norm(x, net.norm_weights(f"v.patch_norm.{number}", x.width, UNIFIED_EPSILON))

        places = self.places(image)[:, ::-1]
        x = norm(net.given(len(places), 3 * self.patch**2, lambda _: [self.patches(image)]), 1)
        x = norm(self.project(net, x, None), 2)
        net.add(x, net.given(x.count, self.width, self._positions(places)))
        return norm(x, 3)

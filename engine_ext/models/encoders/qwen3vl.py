"""The encoder of Qwen3-VL and the Qwens after it. It takes an image whole, at about its own size.

Qwen3-VL's has a deepstack: some of its middle layers give vectors too, which follow the embedding.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine_ext.graph.encoder_graph import Activations, Pieces
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.encoder_recorder import EncoderRecorder
from engine_ext.models.encoders.encoder import EncoderWeights, ImageLayout, VisionEncoder
from engine_ext.models.encoders.positions import corner_to_corner, stretched_positions
from engine_ext.models.encoders.transformer import Transformer, axial_angles

if TYPE_CHECKING:
    from PIL.Image import Image

MIN_TOKENS = 64  # a smaller image is enlarged
ROPE_BASE = 10_000


class Qwen3Vl(VisionEncoder):
    placeholder = "<|image_pad|>"
    architectures = ("qwen3vl", "qwen3vlmoe", "qwen35", "qwen35moe", "qwen4exp")
    max_ratio = 200
    merge_key = "spatial_merge_size"

    def __init__(self, model: EncoderWeights) -> None:
        super().__init__(model)
        self._deepstack = np.flatnonzero(model.integers("is_deepstack_layers")).tolist()
        model.require(max(self._deepstack, default=0) < model.size("block_count"), "deepstack")

    @property
    def vector_width(self) -> int:
        return self.output_width * (1 + len(self._deepstack))

    def lay_out(self, width: int, height: int, max_tokens: int) -> ImageLayout:
        columns, rows = self.grid_near(width, height, MIN_TOKENS, max_tokens)
        size = (columns * self.cell, rows * self.cell)
        return ImageLayout(size, self.placeholder, (rows * columns,), (rows, columns))

    def forward(self, net: EncoderRecorder, image: Image, layout: ImageLayout) -> Activations:
        from PIL.Image import Resampling

        image = image.resize(layout.size, Resampling.BICUBIC)
        x = self.embed(net, [image], stretched_positions(self, image, corner_to_corner))
        transformer = Transformer(net, axial_angles(net, self.model, self.places(image), ROPE_BASE))
        out = net.empty(layout.tokens, self.vector_width)
        embedding, *deeper = out.split(1 + len(self._deepstack))
        for index in range(net.layer_count):
            transformer.layer(index, x, [x.count])
            if index in self._deepstack:
                name, cells = f"v.deepstack.{index}", x.grouped(self.merge**2)
                net.stage = "head"
                cells = net.norm(cells, net.norm_weights(f"{name}.norm", cells.width))
                _merge(net, cells, f"{name}.fc1", f"{name}.fc2", deeper.pop(0))
        net.stage = "head"
        cells = net.norm(x, net.norm_weights("v.post_ln", self.width)).grouped(self.merge**2)
        _merge(net, cells, "mm.0", "mm.2", embedding)
        return out

    def kernel(self) -> Pieces:
        """The encoder is made for video, and an image counts as two equal frames."""
        size = 3 * self.patch**2 * self.width
        if "v.patch_embd.weight.1" in self.model:
            frames = [self.model.vector(f"v.patch_embd{x}", size) for x in ("", ".weight.1")]
            return lambda reader: [frames[0].make(reader) + frames[1].make(reader)]
        both = self.model.vector("v.patch_embd", 2 * size)  # as Ollama stores them
        return lambda reader: [both.make(reader).reshape(-1, 2, self.patch**2).sum(axis=1)]


def _merge(
    net: EncoderRecorder, cells: Activations, first: str, second: str, out: Activations
) -> None:
    hidden = net.linear(cells, net.projection(first, cells.width), Gelu.ERF)
    net.stage = "output"  # a step of its own, as these are the two largest matrices
    net.linear(hidden, net.projection(second, hidden.width, out.width), out=out)

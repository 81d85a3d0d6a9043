"""The encoder of Muse Glimmer. It takes an image whole, at about its own size, and in three layers
of four a patch attends only to its own square window.
"""

from __future__ import annotations

import math
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.encoder_graph import Activations
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.encoder_recorder import EncoderRecorder
from engine_ext.models.encoders.encoder import ImageLayout, VisionEncoder
from engine_ext.models.encoders.positions import fading_at_edges, stretched_positions
from engine_ext.models.encoders.transformer import Transformer, axial_angles, neighbours_apart

if TYPE_CHECKING:
    from PIL.Image import Image

ROPE_BASE = 10_000
MAX_TOKENS = 4096  # that it was trained with
PERIOD = 4


class MuseGlimmer(VisionEncoder):
    placeholder = "<|patch|>"
    architectures = ("muse-glimmer",)
    max_ratio = 32
    merge_key = "spatial_merge_size"

    def lay_out(self, width: int, height: int, max_tokens: int) -> ImageLayout:
        most = min(max_tokens, MAX_TOKENS)
        shrinkage = max(self.cell, math.sqrt(width * height / most))
        near = (
            (math.floor(side / shrinkage), math.ceil(side / shrinkage)) for side in (width, height)
        )
        grids = [grid for grid in product(*near) if 0 < math.prod(grid) <= most]
        columns, rows = min(
            grids or [self.grid_filling(width, height, most)],
            key=lambda grid: abs(grid[1] / grid[0] - height / width),
        )
        text = f"<|image_start|>{self.placeholder}<|image_end|>"
        return ImageLayout((columns * self.cell, rows * self.cell), text, (columns * rows,))

    def forward(self, net: EncoderRecorder, image: Image, layout: ImageLayout) -> Activations:
        from PIL.Image import Resampling

        image, model = image.resize(layout.size, Resampling.LANCZOS), self.model
        positions = stretched_positions(self, image, fading_at_edges, sides_exchanged=True)
        x = net.norm(self.embed(net, [image], positions), net.norm_weights("v.pre_ln", self.width))
        places = self.places(image)
        order, lengths = self._windows(places)
        x = net.gather(x, order)
        angles = axial_angles(net, model, places[order, ::-1] + 1, ROPE_BASE)
        transformer = Transformer(net, angles, neighbours_apart(model), gelu=Gelu.ERF)
        for index in range(net.layer_count):
            transformer.layer(index, x, [x.count] if sees_all(index, net.layer_count) else lengths)

        net.stage = "head"
        x = net.norm(net.gather(x, order.argsort()), net.norm_weights("v.post_ln", self.width))
        x = net.linear(x.grouped(self.merge**2), self.by_channel(net, "mm.0"), Gelu.ERF)
        net.stage = "output"
        x = net.linear(x, net.projection("mm.1", x.width), Gelu.ERF)
        # The norm that ends it is the one with which the language model begins.
        return net.linear(x, net.projection("mm.2", x.width, self.output_width))

    def _windows(self, places: NDArray[np.intp]) -> tuple[NDArray[np.intp], list[int]]:
        """The patches window by window, and how many each has. A window is the table's size."""
        down, across = (places // math.isqrt(self.model.tensor("v.position_embd").shape[-1])).T
        windows = down * (across.max() + 1) + across
        return windows.argsort(kind="stable"), np.bincount(windows).tolist()


def sees_all(layer: int, count: int) -> bool:
    return (layer + 1) % PERIOD == 0 or layer == count - 1

"""Pixtral, the encoder of Mistral Small 3.1 and Ministral 3. It takes an image whole, at its own
size up to a limit, and a marker ends each row of its tokens.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from engine_ext.graph.encoder_graph import Activations
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.encoder_recorder import EncoderRecorder
from engine_ext.graph.ops import Activation
from engine_ext.models.encoders.encoder import ImageLayout, VisionEncoder
from engine_ext.models.encoders.transformer import Transformer, axial_angles, neighbours_apart

if TYPE_CHECKING:
    from PIL.Image import Image

CLIP_MEAN = (0.48145466, 0.4578275, 0.40821073)
CLIP_DEVIATION = (0.26862954, 0.26130258, 0.27577711)
ROPE_BASE = 10_000


class Pixtral(VisionEncoder):
    placeholder = "[IMG]"
    architectures = ("llama", "mistral3")
    max_ratio = 32
    merge_key = "spatial_merge_size"
    usual_merge = 1

    def lay_out(self, width: int, height: int, max_tokens: int) -> ImageLayout:
        shrinkage = max(1, max(width, height) / self.model.size("image_size"))
        columns, rows = (
            math.ceil(max(1, math.floor(side / shrinkage)) / self.cell) for side in (width, height)
        )
        if columns * rows > max_tokens:
            columns, rows = self.grid_filling(width, height, max_tokens)
        text = "[IMG_BREAK]".join([self.placeholder] * rows) + "[IMG_END]"
        return ImageLayout((columns * self.cell, rows * self.cell), text, (columns,) * rows)

    def forward(self, net: EncoderRecorder, image: Image, layout: ImageLayout) -> Activations:
        from PIL.Image import Resampling

        image, model = image.resize(layout.size, Resampling.BICUBIC), self.model
        x = net.norm(self.embed(net, [image]), net.rms_weights("v.pre_ln", self.width))
        angles = axial_angles(net, model, self.places(image), ROPE_BASE, staggered=True)
        pairs = neighbours_apart(model) if model.flag("adjacent_pairs", default=True) else None
        gate = (
            Activation.GELU if model.file.metadata.flag("clip.use_gelu", False) else Activation.SILU
        )
        Transformer(net, angles, pairs, rms=True, gate=gate).run(x, [x.count])

        net.stage = "head"
        if "mm.patch_merger" in model or self.merge > 1:
            x = net.norm(x, net.rms_weights("mm.input_norm", self.width))
            x = net.linear(x.grouped(self.merge**2), self.by_channel(net, "mm.patch_merger"))
        hidden = net.linear(x, net.projection("mm.1", x.width), Gelu.ERF)
        net.stage = "output"
        return net.linear(hidden, net.projection("mm.2", hidden.width, self.output_width))

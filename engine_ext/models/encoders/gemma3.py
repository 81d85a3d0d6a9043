"""The encoder of Gemma 3: SigLIP on the image squeezed into one square, with its patches pooled."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine_ext.graph.encoder_graph import Activations
from engine_ext.graph.encoder_recorder import EncoderRecorder
from engine_ext.models.encoders.encoder import EncoderWeights, ImageLayout, VisionEncoder
from engine_ext.models.encoders.siglip import siglip, square_positions

if TYPE_CHECKING:
    from PIL.Image import Image


class Gemma3(VisionEncoder):
    placeholder = "<start_of_image>"
    architectures = ("gemma3",)
    max_ratio = 16
    merge_key = "projector.scale_factor"
    usual_merge = 4

    def __init__(self, model: EncoderWeights) -> None:
        super().__init__(model)
        self._side = model.size("image_size")
        model.require(self._side % self.cell == 0 and self._side <= 128 * self.patch, "patches")

    @property
    def span_token(self) -> str:
        """Its own one lies past the end of most files' vocabulary."""
        return "<pad>"

    def lay_out(self, width: int, height: int, max_tokens: int) -> ImageLayout:
        text = f"\n\n{self.placeholder}{self.span_token}<end_of_image>\n\n"
        return ImageLayout((self._side, self._side), text, ((self._side // self.cell) ** 2,))

    def forward(self, net: EncoderRecorder, image: Image, layout: ImageLayout) -> Activations:
        from PIL.Image import Resampling

        x = self.embed(
            net, [image.resize(layout.size, Resampling.BILINEAR)], square_positions(self, 1)
        )
        x = net.pool(siglip(net, x, [x.count]), self.merge**2)
        x = net.norm(x, net.rms_weights("mm.soft_emb_norm", self.width))
        stored = self.model.vector("mm.input_projection", self.width * self.output_width)
        projection = net.made_projection(
            self.width,
            self.output_width,
            lambda reader: [stored.make(reader).reshape(self.width, -1).T],
        )
        return net.linear(x, projection)

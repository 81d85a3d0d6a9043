"""SigLIP, on which several encoders are built."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

from engine_ext.graph.encoder_graph import Activations, Pieces
from engine_ext.graph.encoder_recorder import EncoderRecorder
from engine_ext.models.encoders.encoder import VisionEncoder
from engine_ext.models.encoders.transformer import Transformer

if TYPE_CHECKING:
    from PIL.Image import Image


def siglip(net: EncoderRecorder, x: Activations, lengths: Sequence[int]) -> Activations:
    """From the embeddings of images with so many patches each, to their last norm."""
    Transformer(net).run(x, lengths)
    net.stage = "head"
    return net.norm(x, net.norm_weights("v.post_ln", x.width))


def square_positions(encoder: VisionEncoder, images: int) -> Pieces:
    """For images of the very size that its table was learned at."""
    side = encoder.model.size("image_size") // encoder.patch
    table = encoder.model.vector("v.position_embd", side * side * encoder.width)
    return lambda reader: (
        [encoder.in_token_order(table.make(reader).reshape(side, side, -1))] * images
    )


def cut_into_tiles(image: Image, side: int) -> list[Image]:
    corners = product(range(0, image.height, side), range(0, image.width, side))
    return [image.crop((x, y, x + side, y + side)) for y, x in corners]

"""The encoder of LFM2-VL: SigLIP on a small image whole, or on a large one's tiles and overview."""

from __future__ import annotations

import math
from itertools import product
from typing import TYPE_CHECKING

from engine_ext.graph.encoder_graph import Activations
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.encoder_recorder import EncoderRecorder
from engine_ext.models.encoders.encoder import EncoderWeights, ImageLayout, VisionEncoder
from engine_ext.models.encoders.positions import antialiased, stretched_positions
from engine_ext.models.encoders.siglip import cut_into_tiles, siglip

if TYPE_CHECKING:
    from PIL.Image import Image

MIN_TOKENS, MAX_TOKENS = 64, 256  # of an image that is taken whole
MAX_TILES_A_SIDE = 10  # the vocabulary has markers for no more
HEAD_EPSILON = 1e-5


class Lfm2(VisionEncoder):
    placeholder = "<image>"
    architectures = ("lfm2", "lfm2moe")
    max_ratio = 32
    merge_key = "projector.scale_factor"

    def __init__(self, model: EncoderWeights) -> None:
        super().__init__(model)
        self._tile = model.size("preproc_tile_size", 512)
        model.require(self._tile % self.cell == 0 and self._tile <= 2048, "tiles")

    def lay_out(self, width: int, height: int, max_tokens: int) -> ImageLayout:
        whole = self.grid_near(width, height, MIN_TOKENS, MAX_TOKENS)
        tile_tokens = (self._tile // self.cell) ** 2
        grid = self._tiles(width, height, (max_tokens - math.prod(whole)) // tile_tokens)
        if grid is None:
            columns, rows = self.grid_near(width, height, MIN_TOKENS, min(max_tokens, MAX_TOKENS))
            text = f"<|image_start|>{self.placeholder}<|image_end|>"
            return ImageLayout((columns * self.cell, rows * self.cell), text, (columns * rows,))
        columns, rows = grid
        tags = [f"<|img_row_{y + 1}_col_{x + 1}|>" for y in range(rows) for x in range(columns)]
        text = self.placeholder.join([*tags, "<|img_thumbnail|>", "<|image_end|>"])
        spans = (*[tile_tokens] * len(tags), math.prod(whole))
        size = (columns * self._tile, rows * self._tile)
        return ImageLayout(
            size,
            f"<|image_start|>{text}",
            spans,
            overview=(whole[0] * self.cell, whole[1] * self.cell),
        )

    def forward(self, net: EncoderRecorder, image: Image, layout: ImageLayout) -> Activations:
        out, first = net.empty(layout.tokens, self.output_width), 0
        for each, tokens in zip(self._images(image, layout), layout.spans, strict=True):
            x = self.embed(net, [each], stretched_positions(self, each, antialiased))
            x = siglip(net, x, [x.count]).grouped(self.merge**2)
            if "mm.input_norm" in self.model:
                x = net.norm(x, net.norm_weights("mm.input_norm", x.width, HEAD_EPSILON))
            x = net.linear(x, net.projection("mm.1", x.width), Gelu.ERF)
            net.linear(x, net.projection("mm.2", x.width, out.width), out=out.take(first, tokens))
            first += tokens
        return out

    def _images(self, image: Image, layout: ImageLayout) -> list[Image]:
        from PIL.Image import Resampling

        name = self.model.file.metadata.text(self.model.key("image_resize_algo"), "bilinear")
        resampling = Resampling.__members__.get(name.upper(), Resampling.BILINEAR)
        scaled = image.resize(layout.size, resampling)
        if layout.overview is None:
            return [scaled]
        return [*cut_into_tiles(scaled, self._tile), image.resize(layout.overview, resampling)]

    def _tiles(self, width: int, height: int, most: int) -> tuple[int, int] | None:
        """Columns and rows of the nearest shape, and the more of them if the image fills half."""
        model, tokens = self.model, round(width / self.cell) * round(height / self.cell)
        if tokens <= MAX_TOKENS * model.number("preproc_max_pixels_tolerance", 2):
            return None
        least, most = (
            max(model.size("preproc_min_tiles", 2), 2),
            min(model.size("preproc_max_tiles", 10), most),
        )
        counts = range(1, MAX_TILES_A_SIDE + 1)
        grids = sorted(product(counts, counts), key=math.prod)
        grids = [grid for grid in grids if least <= math.prod(grid) <= most]
        if not grids:
            return None
        errors = {grid: abs(width / height - grid[0] / grid[1]) for grid in grids}
        nearest = [grid for grid in grids if errors[grid] == min(errors.values())]
        filled = [grid for grid in nearest if 2 * width * height > self._tile**2 * math.prod(grid)]
        return (nearest[:1] + filled)[-1]

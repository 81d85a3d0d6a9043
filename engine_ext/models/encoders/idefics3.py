"""The encoder of SmolVLM. It takes square tiles of an image, and then the whole of it as one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from engine_ext.graph.encoder_graph import Activations
from engine_ext.graph.encoder_recorder import MAX_ROWS, EncoderRecorder
from engine_ext.models.encoders.encoder import EncoderWeights, ImageLayout, VisionEncoder
from engine_ext.models.encoders.siglip import cut_into_tiles, siglip, square_positions

if TYPE_CHECKING:
    from PIL.Image import Image

FENCE = "<fake_token_around_image>"
MAX_TILES_A_SIDE = 6  # the vocabulary has markers for no more


class Idefics3(VisionEncoder):
    placeholder = "<image>"
    architectures = ("llama",)
    max_ratio = 16  # it stretches an image to fill its tiles
    merge_key = "projector.scale_factor"

    def __init__(self, model: EncoderWeights) -> None:
        super().__init__(model)
        self._tile = model.size("image_size")
        self._side, rest = divmod(self._tile, self.patch)  # patches a side
        fits = rest == 0 and self._side % self.merge == 0 and self._side**2 <= MAX_ROWS
        model.require(fits, "tiles")
        longest = model.size("preproc_image_size", 4 * self._tile)
        self._most_tiles = min(math.ceil(longest / self._tile), MAX_TILES_A_SIDE)

    def lay_out(self, width: int, height: int, max_tokens: int) -> ImageLayout:
        tile, tile_tokens = self._tile, (self._side // self.merge) ** 2
        whole = f"{FENCE}<global-img>{self.placeholder}{FENCE}"
        for columns, rows in self._grids(width, height):
            if (spans := rows * columns + 1) * tile_tokens <= max_tokens:
                lines = [self._markers(row, columns) for row in range(rows)]
                text = "\n".join([*lines, "", whole])
                return ImageLayout((columns * tile, rows * tile), text, (tile_tokens,) * spans)
        return ImageLayout((tile, tile), whole, (tile_tokens,))

    def forward(self, net: EncoderRecorder, image: Image, layout: ImageLayout) -> Activations:
        tiles, length = self.tiles(image, layout), self._side**2
        out, at_once = net.empty(layout.tokens, self.output_width), MAX_ROWS // length
        for number, part in enumerate(out.parts(at_once * layout.spans[0])):
            some = tiles[number * at_once :][:at_once]
            x = self.embed(net, some, square_positions(self, len(some)))
            cells = siglip(net, x, [length] * len(some)).grouped(self.merge**2)
            net.linear(cells, net.projection("mm.model.fc", cells.width, out.width), out=part)
        return out

    def tiles(self, image: Image, layout: ImageLayout) -> list[Image]:
        """Scaled in the same three steps as the images that the model was trained on."""
        from PIL.Image import Resampling

        tile = self._tile
        image = image.resize(_fit(*image.size, max(layout.size)), Resampling.LANCZOS)
        image = image.resize(layout.size, Resampling.LANCZOS)
        if len(layout.spans) == 1:
            return [image]
        return [*cut_into_tiles(image, tile), image.resize((tile, tile), Resampling.LANCZOS)]

    def _grids(self, width: int, height: int) -> Iterator[tuple[int, int]]:
        """Columns and rows of tiles: rounded up as in training, then to nearest, then fewer."""
        for count in range(self._most_tiles, 1, -1):
            across, down = (side / self._tile for side in _fit(width, height, count * self._tile))
            yield math.ceil(across), math.ceil(down)
            yield max(1, math.ceil(across - 0.5)), max(1, math.ceil(down - 0.5))

    def _markers(self, row: int, columns: int) -> str:
        tags = (f"<row_{row + 1}_col_{column + 1}>" for column in range(columns))
        return "".join(FENCE + tag + self.placeholder for tag in tags)


def _fit(width: int, height: int, longest: int) -> tuple[int, int]:
    """The same shape with this longer side. The shorter one is made even."""
    ratio = width / height
    short = int(longest / ratio if width >= height else longest * ratio)
    short = max(1, short + short % 2)
    return (longest, short) if width >= height else (short, longest)

"""Learned positions: a square table with a row for each patch, stretched over an image's grid."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.encoder_graph import Pieces
from engine_ext.models.encoders.encoder import Floats, VisionEncoder
from engine_ext.weights.reading import TensorReader

if TYPE_CHECKING:
    from PIL.Image import Image

# From the table's side and the grid's, how much each place of the grid takes of each of the table.
Stretch = Callable[[int, int], NDArray[np.float64]]


def corner_to_corner(side: int, count: int) -> NDArray[np.float64]:
    return _tents(np.linspace(0, side - 1, count), side)


def fading_at_edges(side: int, count: int) -> NDArray[np.float64]:
    """Edge to edge, with zeros beyond the table."""
    return _tents(_centres(side, count), side)


def antialiased(side: int, count: int) -> NDArray[np.float64]:
    weights = _tents(_centres(side, count), side, max(side / count, 1))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def stretched_positions(
    encoder: VisionEncoder, image: Image, stretch: Stretch, *, sides_exchanged: bool = False
) -> Pieces:
    """Muse Glimmer was trained with the table stretched to columns by rows, and read as if not."""
    side, width = math.isqrt(encoder.model.tensor("v.position_embd").shape[-1]), encoder.width
    table = encoder.model.vector("v.position_embd", side * side * width)
    grid = image.height // encoder.patch, image.width // encoder.patch

    def pieces(reader: TensorReader) -> Iterator[Floats]:
        counts = grid[::-1] if sides_exchanged else grid
        down, across = (stretch(side, count).astype(np.float32) for count in counts)
        tall = (down @ table.make(reader).reshape(side, -1)).reshape(-1, side, width)
        for band in [tall] if sides_exchanged else np.split(tall, len(tall) // encoder.merge):
            yield encoder.in_token_order((across @ band).reshape(-1, grid[1], width))

    return pieces


def _centres(side: int, count: int) -> NDArray[np.float64]:
    return (np.arange(count, dtype=np.float64) + 0.5) * side / count - 0.5


def _tents(places: NDArray[np.float64], side: int, reach: float = 1) -> NDArray[np.float64]:
    return np.maximum(1 - np.abs(np.arange(side) - places[:, None]) / reach, 0)

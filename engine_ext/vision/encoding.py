"""From an image to its vectors."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from engine_ext._native import Cancel
from engine_ext.config import EngineOptions
from engine_ext.devices import open_device
from engine_ext.devices.arena import Arena
from engine_ext.errors import CancelledError, ImageError, ModelFileError, OutOfMemoryError
from engine_ext.graph.encoder_graph import EncoderGraph, Upload
from engine_ext.graph.encoder_recorder import EncoderRecorder
from engine_ext.graph.layout import lay_out
from engine_ext.models.encoders.encoder import Floats, ImageLayout, VisionEncoder
from engine_ext.vision.card import Card
from engine_ext.vision.image import ImageData
from engine_ext.weights.reading import TensorReader

if TYPE_CHECKING:
    from PIL.Image import Image

_MAX_KEPT_WHOLE = 4096  # a longer image is reduced as it is decoded, which saves memory


def layout_of(encoder: VisionEncoder, image: ImageData, max_tokens: int) -> ImageLayout:
    return encoder.lay_out(*_padded_size(image.width, image.height, encoder), max_tokens)


def encode(
    encoder: VisionEncoder,
    image: ImageData,
    layout: ImageLayout,
    options: EngineOptions,
    cancel: Cancel,
    card: Card | None = None,
) -> Generator[float, None, Floats]:
    """Yields the share that is done after each step, and returns a row for each token.

    The threads and all working memory end with the generator.
    """
    try:
        graph = _record(encoder, image, layout)
        yield 0
        vectors = yield from _run(graph, _arena_for(graph, options, card), cancel)
    except (MemoryError, OutOfMemoryError):
        raise ImageError(
            f"There is not enough free memory to read {image.name}: choose less detail."
        ) from None
    if not np.isfinite(vectors).all():
        raise ModelFileError(
            f"{encoder.model.file.path.name} gives values that are not numbers: download it again."
        )
    return vectors


def _record(encoder: VisionEncoder, image: ImageData, layout: ImageLayout) -> EncoderGraph:
    pixels = _padded(image.decode(max(_MAX_KEPT_WHOLE, 2 * max(layout.size))), encoder)
    net = EncoderRecorder(encoder.model)
    graph = net.finish(encoder.forward(net, pixels, layout))
    encoder.model.check_all_used()
    return graph


def _arena_for(graph: EncoderGraph, options: EngineOptions, card: Card | None) -> Arena:
    whole = graph.as_one_segment()
    places = lay_out([whole], [])
    if card and card.takes(whole, sum(places.bytes_by_use().values())):
        return Arena(card.open(), places)
    return Arena(open_device(replace(options, device="cpu"))[1], places)


def _run(graph: EncoderGraph, arena: Arena, cancel: Cancel) -> Generator[float, None, Floats]:
    reader, done, total = TensorReader(), 0, sum(step.products for step in graph.steps)
    for step in graph.steps:
        while step.uploads:  # each is dropped, with any pixels that it holds
            _fill(arena, step.uploads.pop(), reader)
        if not arena.bind(step.segment, "prefill").run(step.segment.capacity, cancel):
            raise CancelledError
        done += step.products
        yield done / total
    vectors = np.empty((graph.out.count, graph.out.width), np.float32)
    arena.read(graph.out.rows.data, vectors)
    return vectors


def _fill(arena: Arena, upload: Upload, reader: TensorReader) -> None:
    offset = 0
    with np.errstate(all="ignore"):  # a damaged file shows in the vectors
        for piece in upload.pieces(reader):
            arena.write(upload.out, np.ascontiguousarray(piece), offset)
            offset += piece.nbytes
    assert offset == upload.out.nbytes


def _padded_size(width: int, height: int, encoder: VisionEncoder) -> tuple[int, int]:
    shortest = -(-max(width, height) // encoder.max_ratio)
    return max(width, shortest), max(height, shortest)


def _padded(image: Image, encoder: VisionEncoder) -> Image:
    from PIL import ImageOps

    size = _padded_size(*image.size, encoder)
    return image if size == image.size else ImageOps.pad(image, size, color="white")

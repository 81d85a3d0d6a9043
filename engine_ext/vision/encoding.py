"""From a picture to its vectors, on the processor, whichever device the language model is on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from engine_ext import _native
from engine_ext.config import EngineOptions
from engine_ext.devices.threads import default_threads
from engine_ext.errors import CancelledError, ImageError, ModelFileError
from engine_ext.models.encoders.tower import Layout, Tower
from engine_ext.vision.network import Floats, Network
from engine_ext.vision.picture import Picture

if TYPE_CHECKING:
    from PIL.Image import Image

_LONGEST_KEPT_WHOLE = 4096  # a larger picture is reduced as it is decoded, which saves memory


def lay_out(tower: Tower, picture: Picture, max_tokens: int) -> Layout:
    return tower.lay_out(*_padded_size(picture.width, picture.height, tower), max_tokens)


def encode(
    tower: Tower,
    picture: Picture,
    layout: Layout,
    options: EngineOptions,
    progress: Callable[[float], None],
    cancel: _native.Cancel,
) -> Floats:
    """[spans, tokens of a span, width]. The threads and all working memory end with the call."""
    image = _padded(picture.decode(max(_LONGEST_KEPT_WHOLE, 2 * max(layout.size))), tower)
    isa = _native.instruction_sets()[-1] if options.cpu_isa == "auto" else options.cpu_isa
    try:
        kernels = _native.Encoder(options.threads or default_threads(), isa, cancel)
        with np.errstate(all="ignore"):  # a damaged file is reported below
            vectors = tower.forward(Network(tower.model, kernels, cancel, progress), image, layout)
    except MemoryError:
        raise ImageError(
            f"There is not enough free memory to read {picture.name}: choose less detail."
        ) from None
    if cancel.is_set():
        raise CancelledError
    if not np.isfinite(vectors).all():
        raise ModelFileError(
            f"{tower.model.file.path.name} gives values that are not numbers: download it again."
        )
    return vectors


def _padded_size(width: int, height: int, tower: Tower) -> tuple[int, int]:
    shortest = -(-max(width, height) // tower.longest_ratio)
    return max(width, shortest), max(height, shortest)


def _padded(image: Image, tower: Tower) -> Image:
    from PIL import ImageOps

    size = _padded_size(*image.size, tower)
    return image if size == image.size else ImageOps.pad(image, size, color="white")

"""Samples of more than eight bits, which Pillow would clip to white, misread or refuse."""

from __future__ import annotations

import io
import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

if TYPE_CHECKING:
    from tifffile import TiffPage

# By a TIFF's photometric interpretation. In the first, 0 is white.
_MODES = {0: "L", 1: "L", 2: "RGB", 5: "CMYK"}
_PREMULTIPLIED, _STRAIGHT = 1, 2  # the kinds of alpha
_BRIGHTEST_HIGHLIGHT = 16  # in an image of floats whose white is 1


def deep_page(data: bytes) -> TiffPage | None:
    """A TIFF's first page, if it is deep and tifffile can decode it. Pillow takes the others."""
    import tifffile

    logging.getLogger("tifffile").disabled = True  # it reports odd metadata
    with suppress(Exception):
        page = tifffile.TiffFile(io.BytesIO(data)).pages.first
        codecs = tifffile.TIFF
        decodes = page.compression in codecs.DECOMPRESSORS and page.predictor in codecs.UNPREDICTORS
        plain = page.photometric in _MODES and page.imagedepth == 1 and page.samplesperpixel <= 8
        if page.bitspersample in (16, 32, 64) and plain and decodes:
            return page
    return None


def from_page(page: TiffPage) -> Image.Image:
    mode, size = _MODES[page.photometric], (page.imagewidth, page.imagelength)
    stored = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, 2).reshape(*size[::-1], -1)
    if mode != "CMYK" and page.extrasamples and page.extrasamples[0] in (_PREMULTIPLIED, _STRAIGHT):
        mode += "a" if page.extrasamples[0] == _PREMULTIPLIED else "A"
    values = _eight_bits(stored[..., : len(mode)])
    if page.photometric == 0:
        values[..., 0] = 255 - values[..., 0]
    return Image.frombytes(mode, size, values.tobytes()).convert(mode.upper())


def from_grey(image: Image.Image) -> Image.Image:
    """For Pillow's modes I, I;16 and F."""
    stored, tags = np.asarray(image), getattr(image, "tag_v2", {})
    grey = _eight_bits(stored << 4 if tags.get(ExifTags.Base.BitsPerSample) == (12,) else stored)
    if tags.get(ExifTags.Base.PhotometricInterpretation) == 0:
        grey = 255 - grey
    if "transparency" in image.info:
        grey[stored == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _eight_bits(stored: NDArray[Any]) -> NDArray[np.uint8]:
    values = np.nan_to_num(stored.astype(np.float32), copy=False, posinf=0, neginf=0)
    values *= 255 / _white(stored.dtype, float(values.max()))
    return values.clip(0, 255, values).round(out=values).astype(np.uint8)


def _white(dtype: np.dtype[Any], highest: float) -> float:
    """Past 16 bits, programs differ on what white is. Take the first usual level that fits."""
    if dtype.kind == "f":
        if highest <= _BRIGHTEST_HIGHLIGHT:
            return 1
    elif dtype.itemsize == 2 or highest > np.iinfo(dtype).max >> 4:
        return np.iinfo(dtype).max
    return next((level for level in (255, 65535) if highest <= level), highest)

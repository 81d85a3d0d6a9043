"""An image as its file holds it. Pillow is imported with the first one."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from engine_ext.errors import ImageError
from engine_ext.weights.metadata import printable

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FILE_MIB = 1024
MAX_MEGAPIXELS = 250
SNIFFED_BYTES = 64

# By media subtype: how a file begins. AVIF comes before HEIC, whose brands it may also list.
_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "webp": rb"RIFF....WEBP",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM.{13}\0\0\0",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "avif": rb"....ftyp(....)*?avi[fs]",
    "heic": rb"....ftyp(he[iv][cxms]|m[is]f1)",
}


@dataclass(frozen=True)
class ImageData:
    """Two are equal if their files are. `width` and `height` are those of the upright image."""

    data: bytes = field(repr=False, compare=False)
    digest: str  # SHA-256 of `data`
    name: str = field(compare=False)  # how messages call it
    kind: str
    width: int
    height: int

    @property
    def suffix(self) -> str:
        return ".jpg" if self.kind == "jpeg" else f".{self.kind}"

    def decode(self, longest: int | None = None) -> Image:
        """What a person sees: upright, in sRGB and on white, and at most `longest` pixels a side.

        It is slow, and raises `ImageError` if the file is broken past its header.
        """
        from engine_ext.vision import decoding

        return decoding.decode(self.data, self.kind, self.name, longest)


def looks_like_image(start: bytes) -> bool:
    """Whether a file is an image, by its first `SNIFFED_BYTES`. Its name says nothing."""
    return _kind(start) is not None


def open_image(data: bytes, name: str = "The picture") -> ImageData:
    """Reads only the header, so an image that is too large is refused at once."""
    from engine_ext.vision import decoding

    name = printable(name)
    _check_file_size(len(data), name)
    kind = _kind(data)
    if kind is None:
        *kinds, last = (each.upper().replace("WEBP", "WebP") for each in _SIGNATURES)
        raise ImageError(
            f"{name} is not a picture that Arclight reads: save it as {', '.join(kinds)} or {last}."
        )
    width, height = decoding.upright_size(data, kind, name)
    if width * height > MAX_MEGAPIXELS * 1_000_000:
        raise ImageError(
            f"{name} has {width:,} × {height:,} pixels, and the limit is {MAX_MEGAPIXELS} "
            "megapixels: scale it down or crop it."
        )
    return ImageData(data, hashlib.sha256(data).hexdigest(), name, kind, width, height)


def read_image(path: Path) -> ImageData:
    name = printable(path.name or str(path))
    try:
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise ImageError(f"{name} is not a file: choose a picture.")
        _check_file_size(path.stat().st_size, name)
        with path.open("rb") as file:
            is_image = looks_like_image(start := file.read(SNIFFED_BYTES))
        return open_image(path.read_bytes() if is_image else start, name)
    except OSError as error:
        raise ImageError(f"{name} cannot be read ({error.strerror}): check the path.") from error


def _kind(data: bytes) -> str | None:
    start = data[:SNIFFED_BYTES]
    kinds = (kind for kind, mark in _SIGNATURES.items() if re.match(mark, start, re.DOTALL))
    return next(kinds, None)


def _check_file_size(nbytes: int, name: str) -> None:
    if nbytes == 0:
        raise ImageError(f"{name} is empty: save or download it again.")
    if nbytes > MAX_FILE_MIB << 20:
        raise ImageError(f"{name} is over {MAX_FILE_MIB:,} MiB: save it as PNG or JPEG.")

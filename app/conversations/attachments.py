"""Between a file that the user attaches, and what a message holds of it."""

import base64
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from app.conversations.tree import Attachment
from app.documents.encodings import decode, tidied
from app.documents.reading import read_document
from engine_ext import SNIFFED_BYTES, ImageData, looks_like_image, open_image, read_image


@dataclass(frozen=True)
class FileContents:
    """A document's text, a picture, or a document's text with the pictures of its scanned pages."""

    attachment: Attachment | None = None
    images: tuple[ImageData, ...] = ()


def is_picture(path: Path) -> bool:
    """Whether it begins like one, whatever its name says."""
    with suppress(OSError):  # reading it in full will say why
        if path.is_file():
            with path.open("rb") as file:
                return looks_like_image(file.read(SNIFFED_BYTES))
    return False


def read_file(
    path: Path, max_scans: int = 0, progress: Callable[[float | None], None] = lambda _share: None
) -> FileContents:
    """Slow. See `read_document` for the arguments."""
    if is_picture(path):
        return FileContents(images=(read_image(path),))
    document = read_document(path, max_scans=max_scans, progress=progress)
    original = _kept(document.original, document.text, document.encoding)
    notes = " ".join(document.notes())
    scans = (open_image(file, f"{document.name}, page {n}") for n, file in document.scans.items())
    attachment = Attachment(document.name, document.text, document.encoding, original, notes)
    return FileContents(attachment, tuple(scans))


def read_again(attachment: Attachment, encoding: str) -> Attachment:
    """The same text file, in the encoding that the user has chosen."""
    data = base64.b64decode(attachment.original) or attachment.text.encode()
    text = tidied(decode(data, encoding))
    return replace(attachment, text=text, encoding=encoding, original=_kept(data, text, encoding))


def _kept(data: bytes, text: str, encoding: str) -> str:
    """Sound UTF-8 can be had back from its text."""
    return "" if encoding == "utf-8" and "\ufffd" not in text else base64.b64encode(data).decode()

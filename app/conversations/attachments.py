"""Reading a file that the user attaches: a picture, text in any common encoding, or a PDF."""

import base64
import re
import threading
import unicodedata
from contextlib import closing, suppress
from pathlib import Path

from app.conversations.tree import Attachment
from app.documents.encodings import decode, guess_encoding
from app.errors import AppError
from engine_ext import SNIFFED_BYTES, ImageData, looks_like_image, read_image

MAX_FILE_MIB = 20
MAX_TEXT_LENGTH = 1_000_000  # characters

_BINARY = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_KINDS = "a picture, or a text, code, CSV or PDF file"
_pdfium = threading.Lock()  # the library is not thread-safe


def read_file(path: Path) -> Attachment | ImageData:
    """A picture if it begins like one, whatever its name says, and else its text."""
    start = b""
    with suppress(OSError):  # reading it in full will say why
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(SNIFFED_BYTES)
    return read_image(path) if looks_like_image(start) else read_attachment(path)


def read_attachment(path: Path) -> Attachment:
    """Slow for a large file. Raises `AppError` for one that holds no text."""
    try:
        if not path.is_file():
            raise AppError(f"{path.name} is not a file: attach {_KINDS}.")
        if path.stat().st_size > MAX_FILE_MIB << 20:
            raise AppError(f"{path.name} is over {MAX_FILE_MIB} MiB: attach a smaller file.")
        data = path.read_bytes()
    except OSError as error:
        raise AppError(f"{path.name} cannot be read ({error.strerror}): check the file.") from error
    is_pdf = data.startswith(b"%PDF-")
    name = path.name.encode(errors="replace").decode()  # a Linux name need not be UTF-8
    if is_pdf:
        attachment = Attachment(name, _tidied(_pdf_text(data, name)))
    else:
        attachment = _read_as(name, data, guess_encoding(data))
    if _BINARY.search(text := attachment.text) and not is_pdf:
        raise AppError(f"{path.name} is not text: attach {_KINDS}.")
    if len(text) > MAX_TEXT_LENGTH:
        raise AppError(f"{path.name} has over {MAX_TEXT_LENGTH:,} characters: attach a part of it.")
    if not text.strip():
        remedy = (
            "if it is a scan, attach its pages as pictures" if is_pdf else "attach another file"
        )
        raise AppError(f"{path.name} holds no text: {remedy}.")
    return attachment


def read_again(attachment: Attachment, encoding: str) -> Attachment:
    """The same text file, in the encoding that the user has chosen."""
    data = base64.b64decode(attachment.original) or attachment.text.encode()
    return _read_as(attachment.name, data, encoding)


def _read_as(name: str, data: bytes, encoding: str) -> Attachment:
    text = _tidied(decode(data, encoding))
    is_utf8 = encoding == "utf-8" and "\ufffd" not in text
    return Attachment(name, text, encoding, "" if is_utf8 else base64.b64encode(data).decode())


def _tidied(text: str) -> str:
    # macOS stores an accent apart from its letter, which a model has seldom seen.
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text)).strip("\n")


def _pdf_text(data: bytes, name: str) -> str:
    import pypdfium2

    pages, length = [], 0
    try:
        with _pdfium, closing(pypdfium2.PdfDocument(data)) as document:
            for page in document:
                with closing(page):
                    pages.append(page.get_textpage().get_text_bounded())
                if (length := length + len(pages[-1])) > MAX_TEXT_LENGTH:
                    break
    except pypdfium2.PdfiumError as error:
        raise AppError(f"{name} is damaged or has a password: attach an open copy.") from error
    return "\n\n".join(pages)

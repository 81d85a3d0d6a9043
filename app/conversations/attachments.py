"""Reading a file that the user attaches: a picture, text in any common encoding, or a PDF."""

import codecs
import locale
import re
import threading
import unicodedata
from contextlib import closing, suppress
from pathlib import Path

from app.conversations.tree import Attachment
from app.errors import AppError
from engine_ext import SNIFFED_BYTES, Picture, looks_like_picture, read_picture

MAX_FILE_MIB = 20
MAX_TEXT_LENGTH = 1_000_000  # characters

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CODE_PAGES = [f"cp{page}" for page in (*range(1250, 1259), 874, 932, 936, 949, 950)]
_BINARY = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_KINDS = "a picture, or a text, code, CSV or PDF file"
_pdfium = threading.Lock()  # the library is not thread-safe


def read_file(path: Path) -> Attachment | Picture:
    """A picture if it begins like one, whatever its name says, and else its text."""
    start = b""
    with suppress(OSError):  # reading it in full will say why
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(SNIFFED_BYTES)
    return read_picture(path) if looks_like_picture(start) else read_attachment(path)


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
    text = _pdf_text(data, path.name) if is_pdf else _decode(data)
    if text is None:
        raise AppError(f"{path.name} is not text: attach {_KINDS}.")
    if len(text) > MAX_TEXT_LENGTH:
        raise AppError(f"{path.name} has over {MAX_TEXT_LENGTH:,} characters: attach a part of it.")
    if not text.strip():
        remedy = (
            "if it is a scan, attach its pages as pictures" if is_pdf else "attach another file"
        )
        raise AppError(f"{path.name} holds no text: {remedy}.")
    name = path.name.encode(errors="replace").decode()  # a Linux name need not be UTF-8
    # macOS stores an accent apart from its letter, which a model has seldom seen.
    return Attachment(name, unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text)).strip("\n"))


def _decode(data: bytes) -> str | None:
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    if encoding := marked or _unmarked_utf16(data):
        text = _try(data, encoding)
    else:
        data = data.replace(b"\0", b"")  # the padding that fixed-width exports leave
        if (text := _try(data, "utf-8")) is None and not _BINARY.search(data.decode("latin-1")):
            text = _in_a_code_page(data)
    if text is None:
        return None
    text = text.replace("\0", "")
    return None if _BINARY.search(text) else text


def _unmarked_utf16(data: bytes) -> str | None:
    """In UTF-16 of any script, spaces and line ends have a zero beside them, on one side."""
    if b"\0" not in data:
        return None
    encoding = "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    if (text := _try(data, encoding)) is None:
        return None
    paired, every = text.count(" ") + text.count("\n"), data.count(b" ") + data.count(b"\n")
    as_bytes = data.replace(b"\0", b"").decode("latin-1")
    return encoding if 2 * paired >= every or (paired and _BINARY.search(as_bytes)) else None


def _in_a_code_page(data: bytes) -> str | None:
    """Nothing in such a file names its code page, so this is the likeliest reading."""
    # Accents that stand alone among ASCII letters fit many pages, and statistics choose badly
    # among those: the user's own page, or the Western one, is the better guess.
    if not re.search(rb"[\x80-\xff]{4}", data):
        own = locale.getencoding().lower()
        if text := _try(data, own if own in _CODE_PAGES else "cp1252"):
            return text
    import charset_normalizer

    best = charset_normalizer.from_bytes(data, cp_isolation=_CODE_PAGES).best()
    return None if best is None else str(best)


def _try(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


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

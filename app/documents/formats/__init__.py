"""One reader for each format, and the choice among them. A reader is imported when it is needed."""

import importlib
import re
from pathlib import PurePath
from zipfile import ZipFile

from app.documents import limits
from app.documents.archives import open_archive
from app.documents.formats import text
from app.documents.limits import UnreadableError
from app.documents.pieces import Pieces

_PDF_HEADER_BYTES = 1024  # within which viewers look for it
_OLE = b"\xd0\xcf\x11\xe0"  # the old Office formats, and the wrapper of an encrypted new one
_BY_FOLDER = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_BY_MEDIA_TYPE = {"opendocument.text": "odt", "opendocument.spreadsheet": "ods", "epub": "epub"}
_BY_SUFFIX = {".html": "html", ".htm": "html", ".xhtml": "html", ".eml": "eml"}


def read(name: str, data: bytes, encoding: str | None = None) -> Pieces:
    """Raises `UnreadableError`. With an `encoding`, the file is taken for plain text."""
    try:
        if not encoding and (kind := _format_of(PurePath(name).suffix.lower(), data)):
            yield from importlib.import_module(f"{__name__}.{kind}").read(data)
        else:
            yield from text.read(data, encoding)
    except (UnreadableError, ImportError):
        raise
    except Exception as error:  # the parsers meet a broken file with errors of every kind
        raise UnreadableError(limits.DAMAGED) from error


def _format_of(suffix: str, data: bytes) -> str | None:
    """By its contents, and for the formats that are text by its name."""
    if data.startswith(b"PK\3\4"):
        return _format_in(open_archive(data))
    if data.startswith(_OLE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise UnreadableError(limits.ENCRYPTED)
        raise UnreadableError("is in an old Office format: save it as DOCX, XLSX, PPTX or PDF.")
    start = data[:_PDF_HEADER_BYTES]
    if re.match(rb"(\xef\xbb\xbf)?\s*%PDF-", start) or (suffix == ".pdf" and b"%PDF-" in start):
        return "pdf"
    if data.startswith(rb"{\rtf"):
        raise UnreadableError("is in the RTF format: save it as DOCX or PDF.")
    if suffix in (".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".epub") and data:
        raise UnreadableError(limits.DAMAGED)
    return _BY_SUFFIX.get(suffix)


def _format_in(archive: ZipFile) -> str:
    names = set(archive.namelist())
    if "[Content_Types].xml" in names:
        for folder in {each.partition("/")[0] for each in names} & _BY_FOLDER.keys():
            return _BY_FOLDER[folder]
    manifest = "META-INF/manifest.xml"
    if manifest in names and b"encryption-data" in archive.read(manifest):
        raise UnreadableError(limits.ENCRYPTED)
    media_type = archive.read("mimetype").decode() if "mimetype" in names else ""
    for word, kind in _BY_MEDIA_TYPE.items():
        if word in media_type:
            return kind
    raise UnreadableError(f"is an archive of another kind: use {limits.KINDS}.")

"""The ZIP file that holds an Office, OpenDocument or EPUB document."""

import io
import re
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from app.documents import limits
from app.documents.limits import UnreadableError

_ENCRYPTED_FLAG = 1


def open_archive(data: bytes) -> ZipFile:
    """Refuses one that would expand past the limit."""
    archive = ZipFile(io.BytesIO(data))
    files = archive.infolist()
    if any(each.flag_bits & _ENCRYPTED_FLAG for each in files):
        raise UnreadableError(limits.ENCRYPTED)
    if sum(each.file_size for each in files) > limits.MAX_EXPANDED_MIB << 20:
        raise UnreadableError(f"expands to over {limits.MAX_EXPANDED_MIB} MiB: use a part of it.")
    # A file that is larger than it claims fails here, a block at a time. A whole read would not.
    if any(x.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for x in files) or archive.testzip():
        raise UnreadableError(limits.DAMAGED)
    return archive


def require_short(xml: bytes) -> None:
    """For a parser that would take minutes to find out. Deleted text and spaces do not count."""
    runs = re.finditer(rb"<(?:w:t|text:p|text:h|text:span)(?: [^<>]*)?>([^<]+)", xml)
    limits.require_length(sum(len(run[1].decode(errors="ignore").strip()) for run in runs))

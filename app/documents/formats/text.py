"""Plain text, such as Markdown, CSV and code, which goes to the model as it is."""

import re

from app.documents import limits
from app.documents.encodings import decode, guess_encoding
from app.documents.limits import UnreadableError
from app.documents.pieces import Pieces, ReadAs

_BINARY = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")


def read(data: bytes, encoding: str | None = None) -> Pieces:
    require_small(data)
    encoding = encoding or guess_encoding(data)
    if _BINARY.search(text := decode(data, encoding)):
        raise UnreadableError(f"is not text: use {limits.KINDS}.")
    limits.require_length(len(text.replace("\r\n", "\n").strip("\n")))
    yield ReadAs(encoding, data)
    yield text


def require_small(data: bytes) -> None:
    if len(data) > limits.MAX_TEXT_FILE_MIB << 20:
        raise UnreadableError(f"is over {limits.MAX_TEXT_FILE_MIB} MiB: use a smaller file.")

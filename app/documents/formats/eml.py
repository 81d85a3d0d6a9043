"""E-mail: its headers, its text, and the text of the files attached to it."""

import codecs
from email import message_from_bytes, policy
from email.message import MIMEPart

from app.documents import formats
from app.documents.encodings import decode, guess_encoding
from app.documents.formats import html
from app.documents.limits import UnreadableError
from app.documents.pieces import LeftOut, Pieces, ScannedPage

_HEADERS = "From", "To", "Cc", "Date", "Subject"


def read(data: bytes) -> Pieces:
    yield from _message(
        message_from_bytes(data.removeprefix(codecs.BOM_UTF8), policy=policy.default)
    )


def _message(message: MIMEPart) -> Pieces:
    yield "\n".join(f"{name}: {message[name]}" for name in _HEADERS if message[name])
    yield from _part(message)


def _part(part: MIMEPart) -> Pieces:
    kind, name = part.get_content_type(), part.get_filename()
    if kind in ("multipart/encrypted", "application/pkcs7-mime"):
        yield LeftOut("its encrypted part")
    elif kind == "message/rfc822":
        yield "## Attached message"
        yield from _message(part.get_content())
    elif kind == "multipart/alternative":  # the last is the richest, with tables and attachments
        yield from _part(
            [x for x in part.iter_parts() if x.get_content_type() != "text/calendar"][-1]
        )
    elif part.is_multipart():
        for each in part.iter_parts():
            yield from _part(each)
    elif kind.startswith("text/") and not name:
        yield html.to_markdown(html.parse(_text(part))) if kind == "text/html" else _text(part)
    elif part.is_attachment() or not kind.startswith("image/"):  # else it is a logo, or the like
        yield from _attachment(name or "unnamed", _bytes(part))


def _attachment(name: str, data: bytes) -> Pieces:
    yield f"## Attachment: {name}"
    try:
        pieces = list(formats.read(name, data))
    except UnreadableError as error:
        yield LeftOut(f"the attachment {name}, which {str(error).partition(':')[0]}")
        return
    for piece in pieces:
        if isinstance(piece, ScannedPage):
            yield LeftOut(f"the scanned pages of the attachment {name}")
        elif isinstance(piece, str | LeftOut):
            yield piece


def _text(part: MIMEPart) -> str:
    data = _bytes(part)
    try:
        return data.decode(part.get_content_charset("ascii"))
    except (LookupError, UnicodeError):  # mail often names no encoding, or a wrong one
        return decode(data, guess_encoding(data))


def _bytes(part: MIMEPart) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""

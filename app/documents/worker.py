"""The child process of `reading.py`: a file's pieces, as messages."""

import base64
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from app.documents import formats, limits
from app.documents.encodings import tidied
from app.documents.limits import UnreadableError
from app.documents.pieces import LeftOut, Pieces, ReadAs, ScannedPage, ShareRead

_MAX_CALLS = 20_000  # a page whose tags are never closed nests thousands deep


def serve(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    sys.setrecursionlimit(_MAX_CALLS)
    path = Path(request["path"])
    try:
        data = base64.b64decode(request["data"]) if "data" in request else _contents(path)
        if "pages" in request:  # only the pictures of these
            from app.documents.formats.pdf import read

            yield from _messages(read(data, request["pages"]), len(request["pages"]))
            return
        pieces = formats.read(path.name, data, request["encoding"])
        yield from _messages(pieces, request["max_scans"])
    except UnreadableError as error:
        yield {"problem": str(error)}


def _contents(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise UnreadableError(f"is not a file: use {limits.KINDS}.")
        if path.stat().st_size > limits.MAX_FILE_MIB << 20:
            raise UnreadableError(f"is over {limits.MAX_FILE_MIB} MiB: use a smaller file.")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror}): check the file.") from error


def _messages(pieces: Pieces, scans_left: int) -> Iterator[dict[str, Any]]:
    length = 0
    for piece in pieces:
        match piece:
            case str() if (text := tidied(piece)).strip():
                limits.require_length(length := length + len(text))
                yield {"text": text}
            case ScannedPage(number, render):
                picture = base64.b64encode(render()).decode() if scans_left > 0 else ""
                scans_left -= 1
                yield {"scanned": number, "picture": picture}
            case LeftOut(what):
                yield {"left_out": tidied(what)}
            case ReadAs(encoding, data):
                yield {"encoding": encoding, "original": base64.b64encode(data).decode()}
            case ShareRead(share):
                yield {"share": share}

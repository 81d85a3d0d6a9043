"""Pictures come as data alone: the server fetches no URL and opens no path."""

import base64
from typing import Any
from urllib.parse import unquote

from app.api.shapes import refusal
from engine_ext import DETAILS, ImageData, open_image

_URL_SAFE = str.maketrans("-_", "+/")
_proven: set[str] = set()
_MAX_PROVEN = 1024


def from_url(url: str, place: str, detail: object) -> dict[str, Any]:
    """A part of a message. `place` is that of the field in the request."""
    head, _, data = url.partition(",")
    if not (head.lower().startswith("data:") and head.lower().endswith(";base64")):
        raise refusal(place, "must be a base64 data: URL, since this server fetches nothing")
    return from_base64(unquote(data), place, detail)


def from_base64(text: str, place: str, detail: object) -> dict[str, Any]:
    try:
        data = base64.b64decode("".join(text.split()).translate(_URL_SAFE) + "==")
    except ValueError:
        raise refusal(place, "is not valid base64") from None
    picture = open_image(data, f"The picture in `{place}`")
    _prove_whole(picture)
    max_tokens = DETAILS["low"] if detail == "low" else None
    return {"type": "image", "image": picture, "max_tokens": max_tokens}


def _prove_whole(picture: ImageData) -> None:
    """Now, while the answer can still be a 400; and once, since each turn brings them all again."""
    if picture.digest not in _proven:
        picture.decode(longest=16)
        if len(_proven) >= _MAX_PROVEN:
            _proven.clear()
        _proven.add(picture.digest)

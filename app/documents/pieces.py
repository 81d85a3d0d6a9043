"""What a format's reader yields: blocks of Markdown as plain strings, and these."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class ShareRead:
    share: float


@dataclass(frozen=True)
class LeftOut:
    """Something that the text lacks, and that the user should hear of."""

    what: str


@dataclass(frozen=True)
class ScannedPage:
    number: int
    render: Callable[[], bytes]  # a JPEG, until the next piece is asked for


@dataclass(frozen=True)
class ReadAs:
    """The encoding of a plain text file, and the bytes that it was applied to."""

    encoding: str
    data: bytes


Pieces = Iterator[str | ShareRead | LeftOut | ScannedPage | ReadAs]

"""The unit that is kept: a page of the caches, or a checkpoint of the recurrent state.

A piece is known by all the tokens up to its end. So conversations that begin alike share pieces,
and one that grows only adds some.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.graph import Ids
from engine_ext.request import shared_length

PAGE_TOKENS = 256

Bytes = NDArray[np.uint8]


@dataclass(eq=False)
class Piece:
    """It is in RAM, on disk, or both."""

    before: bytes  # the digest of the keys before `start`
    start: int  # a multiple of `PAGE_TOKENS`
    keys: Ids
    settled: int | None  # a checkpoint serves any length from this to its end; None for a page
    folder: Path | None  # its owner's; without one it never goes to disk
    data: Bytes | None = None
    path: Path | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.keys)

    def reach(self, keys: Ids) -> int:
        """How far it agrees with a sequence that it agrees with up to its start."""
        return self.start + shared_length(self.keys, keys[self.start :])


def page_starts(keys: Ids) -> Iterator[tuple[int, bytes]]:
    """Where each page of a sequence begins, with the digest of all the keys before that."""
    digest = hashlib.sha256()
    for start in range(0, len(keys) + 1, PAGE_TOKENS):
        yield start, digest.digest()
        digest.update(keys[start : start + PAGE_TOKENS].data)

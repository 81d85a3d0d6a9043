"""What a request brings besides its tokens: pictures among them, and a rule for the reply."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.graph import Ids


class Constraint(Protocol):
    """Says which tokens may come next in a reply."""

    def restrict(self, logits: NDArray[np.float32]) -> None:
        """Set the logits of the others to minus infinity."""

    def accept(self, token: int) -> None:
        """This one has come."""


@dataclass(frozen=True, eq=False)
class PromptImage:
    """Vectors that stand in for the embeddings of the tokens from `start` on."""

    start: int
    vectors: NDArray[np.float32]
    grid: tuple[int, int] | None = None  # rows and columns, where positions have three axes

    @property
    def end(self) -> int:
        return self.start + len(self.vectors)

    @cached_property
    def key(self) -> int:
        """Negative, and so unlike any token's id."""
        digest = hashlib.sha256(np.ascontiguousarray(self.vectors).data)
        digest.update(repr(self.grid).encode())
        return -1 - int.from_bytes(digest.digest()[:8]) // 2

    def within(self, start: int, end: int) -> tuple[slice, slice]:
        """Its part of the tokens from `start` up to `end`: among those, and among its own."""
        first = max(start, self.start)
        last = max(first, min(end, self.end))
        return slice(first - start, last - start), slice(first - self.start, last - self.start)


def keys_of(tokens: Ids, pictures: Sequence[PromptImage], start: int = 0) -> Ids:
    """What prefixes are compared by: the tokens from `start` on, with pictures told apart."""
    keys = tokens.copy()
    for picture in pictures:
        keys[picture.within(start, start + len(tokens))[0]] = picture.key
    return keys


def shared_length(first: Ids, second: Ids) -> int:
    """How many keys the two have in common, from their starts."""
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if len(differences) else length


def positions(context: int, pictures: Sequence[PromptImage]) -> NDArray[np.int32]:
    """Time, row and column for each token. A picture moves them on by its longer side."""
    triples = np.arange(context, dtype=np.int32).repeat(3).reshape(context, 3)
    for picture in pictures:
        if picture.grid:
            cells = np.indices((1, *picture.grid), np.int32).reshape(3, -1).T
            triples[picture.start : picture.end] = triples[picture.start] + cells
            triples[picture.end :] -= len(cells) - max(picture.grid)
    return triples

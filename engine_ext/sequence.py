"""A request's tokens, and how much of them the devices hold."""

import hashlib

import numpy as np

from engine_ext._native import Cancel
from engine_ext.config import EngineConfig
from engine_ext.errors import ContextFullError, EngineError
from engine_ext.request import Ids, PromptImage, Request, RequestId
from engine_ext.sampler import Sampler

BlockTable = tuple[int, ...]  # replaced and never changed, so a device can tell that it has it
RELEASED = -1  # in a table: a block that a sliding window has passed


class Sequence:
    """`num_committed <= num_computed <= num_tokens`.

    The KV entries of the computed tokens are in the blocks. The recurrent state can be rolled
    back as far as the committed ones.
    """

    def __init__(
        self,
        request: Request,
        config: EngineConfig,
        id: RequestId = 0,
        cancel: Cancel | None = None,
    ) -> None:
        self.id = id
        self.request = request
        self.owner = request.owner  # until that is forgotten
        self.cancel = cancel or Cancel()
        self.sampler = Sampler(request)
        self.num_prompt_tokens = self.num_tokens = len(request.token_ids)
        # Drafts follow the tokens. The last token of a full context is sampled but never read.
        self.token_ids: Ids = np.empty(config.context + 1, np.int64)
        self.token_ids[: self.num_tokens] = request.token_ids
        self.num_computed = self.num_committed = 0
        self.block_tables: tuple[BlockTable, ...] = ()  # one for each KV group
        self.state_slot: int | None = None
        self._block_size = config.block_size
        self._hashes = [b""]

    @property
    def tokens(self) -> Ids:
        return self.token_ids[: self.num_tokens]

    def append(self, token: int) -> None:
        self.token_ids[self.num_tokens] = token
        self.num_tokens += 1

    def keys(self, start: int, end: int) -> Ids:
        """What prefixes are compared by: a copy of some tokens, with images told apart."""
        keys = self.token_ids[start:end].copy()
        for image in self.request.images:
            keys[image.within(start, end)[0]] = image.key
        return keys

    def hash_before(self, block: int) -> bytes:
        """Of all the keys before a block. Those tokens must be final."""
        while (known := len(self._hashes)) <= block:
            keys = self.keys((known - 1) * self._block_size, known * self._block_size)
            self._hashes.append(hashlib.sha256(self._hashes[-1] + keys.tobytes()).digest())
        return self._hashes[block]

    def positions(self, start: int, end: int) -> list[tuple[int, int, int]]:
        """Time, row and column of some tokens. An image moves them on by its longer side."""
        positions: list[tuple[int, int, int]] = []
        lag = 0
        for image in self.request.images:
            if not image.grid:
                continue
            positions += [(i - lag,) * 3 for i in range(start, min(end, image.start))]
            time, columns = image.start - lag, image.grid[1]
            cells = range(max(start, image.start) - image.start, min(end, image.end) - image.start)
            positions += [(time, time + i // columns, time + i % columns) for i in cells]
            start, lag = max(start, image.end), lag + len(image.vectors) - max(image.grid)
        return positions + [(i - lag,) * 3 for i in range(start, end)]

    def image_tokens_ahead(self, start: int, end: int) -> list[int]:
        """For each of some tokens, how many among them follow it in its image."""
        ahead = [0] * (end - start)
        for image in self.request.images:
            among, _ = image.within(start, end)
            ahead[among] = reversed(range(among.stop - among.start))
        return ahead

    def image_cut_at(self, index: int) -> PromptImage | None:
        """The image that has tokens both before `index` and from there on."""
        return next((each for each in self.request.images if each.start < index < each.end), None)


def shared_length(first: Ids, second: Ids) -> int:
    """How many keys the two have in common, from their starts."""
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if len(differences) else length


def check_prompt(tokens: Ids | list[int], context: int, vocabulary: int) -> None:
    """Raise `EngineError` unless a model of these sizes can read the tokens."""
    if len(tokens) > context:
        raise ContextFullError(len(tokens), context)
    if len(tokens) == 0:
        raise EngineError("There is nothing for the model to read: give at least one token.")
    for token in (min(tokens), max(tokens)):
        if not 0 <= token < vocabulary:
            raise EngineError(
                f"The token id {token} is not in the model's vocabulary: "
                f"use ids from 0 to {vocabulary - 1}."
            )

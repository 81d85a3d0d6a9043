"""Flash-Next's hashes from the last few tokens to rows of its n-gram table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.request import Ids


@dataclass(frozen=True, eq=False)
class NgramHash:
    """Each length of n-gram from 2 up has several heads, each with its own part of the table."""

    multipliers: NDArray[np.uint64]  # for the token itself, the one before, and so on
    sizes: NDArray[np.uint64]  # [lengths, heads]
    offsets: NDArray[np.uint64]
    boundary: int  # the end of a document; not the end of a turn

    @staticmethod
    def of(model: ModelWeights, table_rows: int) -> "NgramHash":
        longest, heads = model.size("ple.ngram_size"), model.size("ple.heads_per_ngram")
        multipliers = model.integers("ple.layer_multipliers")[:longest]
        sizes, offsets = model.integers("ple.head_vocab_sizes"), model.integers("ple.head_offsets")
        boundary = model.file.metadata.integer(model.key("ple.eos_token_id"))
        model.require(
            len(multipliers) == longest > 1
            and len(sizes) == len(offsets) == (longest - 1) * heads
            and min(*multipliers, boundary) >= 0
            and all(0 <= at < at + n <= table_rows for at, n in zip(offsets, sizes, strict=True)),
            "n-gram table",
        )
        shaped = (np.array(each, np.uint64).reshape(-1, heads) for each in (sizes, offsets))
        return NgramHash(np.array(multipliers, np.uint64), next(shaped), next(shaped), boundary)

    def row_ids(self, tokens: Ids, start: int) -> Ids:
        """[token, head], flattened, for the tokens from `start` on."""
        reach, count = len(self.multipliers) - 1, len(tokens) - start
        if count == 1:
            return self._last_row_ids(tokens[: -reach - 2 : -1].tolist())
        padded = np.full(reach + count, self.boundary, np.uint64)
        known = tokens[max(start - reach, 0) :]
        padded[len(padded) - len(known) :] = known

        hashed = padded[reach:] * self.multipliers[0]
        past_boundary = np.zeros(count, bool)
        rows = np.empty((count, *self.sizes.shape), np.uint64)
        for back in range(1, reach + 1):
            earlier = padded[reach - back : reach - back + count]
            past_boundary |= earlier == self.boundary
            hashed ^= np.where(past_boundary, self.boundary, earlier) * self.multipliers[back]
            rows[:, back - 1] = hashed[:, None] % self.sizes[back - 1]
        return (rows + self.offsets).astype(np.int64).ravel()

    def _last_row_ids(self, newest_first: list[int]) -> Ids:
        """The same for one token. A GPU waits for this, and whole arrays take far longer."""
        multipliers, token = self.multipliers.tolist(), newest_first[0]
        hashed, hashes, past_boundary = token * multipliers[0], [], False
        for back in range(1, len(multipliers)):
            past_boundary = past_boundary or back == len(newest_first)
            token = self.boundary if past_boundary else newest_first[back]
            past_boundary = token == self.boundary
            hashed ^= token * multipliers[back]
            hashes.append([hashed % (1 << 64)])
        return (np.array(hashes, np.uint64) % self.sizes + self.offsets).astype(np.int64).ravel()

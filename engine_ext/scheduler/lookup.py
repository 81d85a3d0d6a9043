"""Prompt lookup: what followed the latest tokens when they last occurred may well follow again."""

import numpy as np

from engine_ext.request import Ids

LONGEST_MATCH = 32
_MAX_CANDIDATES = 256


def copy_from_earlier(tokens: Ids, count: int) -> tuple[int, list[int]]:
    """The length of the longest earlier match, from 2 up, and the `count` tokens after it."""
    ends = np.flatnonzero(tokens[1:-1] == tokens[-1]) + 1
    if len(ends):
        ends = ends[tokens[ends - 1] == tokens[-2]][-_MAX_CANDIDATES:]
    if not len(ends):
        return 0, []
    back = np.arange(min(LONGEST_MATCH, len(tokens)))
    places = ends[::-1, None] - back  # the latest first, so that it wins a tie
    same = (places >= 0) & (tokens[places] == tokens[-1 - back])
    lengths = same.cumprod(axis=1).sum(axis=1)
    best = int(lengths.argmax())
    # A match that runs into the end is a repetition, which goes on repeating.
    copied = tokens[places[best, 0] + 1 :][:count].tolist()
    return int(lengths[best]), (copied * count)[:count]

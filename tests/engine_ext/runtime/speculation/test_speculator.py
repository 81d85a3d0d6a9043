"""The policy, against simulated models whose costs and acceptance are known."""

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.runtime.speculation.lookup import copy_from_earlier
from engine_ext.runtime.speculation.speculator import Speculator

TOKENS = 2000


@pytest.mark.parametrize(
    ("tokens", "length", "copied"),
    [
        ([1], 0, []),
        ([1, 2, 3, 2], 0, []),
        ([1, 2, 3, 4, 5, 9, 1, 2], 2, [3, 4, 5]),
        ([7, 1, 2, 3, 8, 1, 2, 4, 7, 1, 2], 3, [3, 8, 1]),  # the longest
        ([1, 2, 3, 1, 2, 4, 0, 1, 2], 2, [4, 0, 1]),  # and of those the latest
        ([5, 6, 5, 6], 2, [5, 6, 5]),
        ([4] * 100, 32, [4, 4, 4]),
    ],
)
def test_lookup_copies_what_followed_the_best_match(tokens, length, copied):
    assert copy_from_earlier(np.array(tokens), 3) == (length, copied)


def speed(text, slope, head_right=None, head_cost=0.1, sureness=None, depth=None, start=100):
    """Tokens in the time of a plain step, with a tenth of noise on every time."""
    random, now = np.random.default_rng(0), [0.0]

    def head(tokens):
        for token in text[len(tokens) :]:
            now[0] += head_cost
            yield token if random.random() < head_right else -1, sureness or head_right

    speculator = Speculator(head_right and head, EngineOptions(spec=depth), lambda: now[0])
    length = start
    while length < len(text) - 16:
        guesses = speculator.propose(text[:length], 7)
        right = int(np.cumprod(text[length:][: len(guesses)] == guesses).sum())
        cost = 1 + slope * len(guesses)
        now[0] += cost
        speculator.learn(text[length:][: right + 1].tolist(), cost * random.uniform(0.9, 1.1))
        length += right + 1
    return (length - start) / now[0]


def random_text(vocabulary):
    return np.random.default_rng(1).integers(0, vocabulary, TOKENS)


@pytest.mark.parametrize("slope", [0.05, 0.3, 0.6, 1.2])
@pytest.mark.parametrize(
    "case",
    [
        {"text": random_text(6)},  # matches everywhere, and none means anything
        {"text": random_text(10**6), "head_right": 0.02},
        {"text": random_text(10**6), "head_right": 0.02, "sureness": 0.99, "head_cost": 0.3},
        {"text": np.tile(random_text(10**6)[:100], 20)},
    ],
    ids=["false matches", "poor head", "cocksure head", "copying"],
)
def test_it_never_loses_three_percent(case, slope):
    assert speed(slope=slope, **case) > 0.97


@pytest.mark.parametrize("slope", [0.05, 0.2, 0.4])
@pytest.mark.parametrize("right", [0.6, 0.85])
def test_it_comes_close_to_the_best_fixed_depth(slope, right):
    text = random_text(10**6)
    best = max(speed(text, slope, right, depth=depth) for depth in range(8))
    assert speed(text, slope, right) > 0.93 * best


def test_copying_fills_the_window():
    assert speed(np.tile(random_text(10**6)[:100], 20), slope=0.1) > 0.9 * 8 / 1.7

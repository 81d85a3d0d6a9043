"""The policy, against simulated models whose costs and acceptance are known."""

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.scheduler.drafter import Drafter
from engine_ext.scheduler.lookup import copy_from_earlier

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


class Writer:
    """A sequence whose text is known beforehand."""

    def __init__(self, text, length):
        self.text, self.length = text, length

    @property
    def tokens(self):
        return self.text[: self.length]


def speed(text, slope, head_right=None, head_cost=0.1, sureness=None, depth=None, sequences=1):
    """Each sequence's tokens in the time of a plain step, with a tenth of noise on every time."""
    random, now, start = np.random.default_rng(0), [0.0], 100

    def head(seqs):
        for ahead in range(8):
            now[0] += head_cost
            drafts = (
                s.text[s.length + ahead] if random.random() < head_right else -1 for s in seqs
            )
            yield [(token, sureness or head_right) for token in drafts]

    def cost(tokens):
        """Each run of eight reads the weights again."""
        runs = -(-tokens // 8)
        return runs + slope * (tokens - runs)

    drafter = Drafter(head_right and head, EngineOptions(spec=depth), clock=lambda: now[0])
    seqs = [Writer(text, start) for _ in range(sequences)]
    while max(seq.length for seq in seqs) < len(text) - 16:
        proposed, sampled = drafter.propose(seqs, dict.fromkeys(seqs, 7), sequences), []
        for seq, drafts in zip(seqs, proposed, strict=True):
            right = int(np.cumprod(text[seq.length :][: len(drafts)] == drafts).sum())
            sampled.append(text[seq.length :][: right + 1].tolist())
            seq.length += right + 1
        now[0] += (seconds := cost(sequences + sum(map(len, proposed))))
        drafter.learn(sampled, seconds * random.uniform(0.9, 1.1))
    return np.mean([seq.length - start for seq in seqs]) / now[0] * cost(sequences)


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


def test_copying_fills_the_run():
    assert speed(np.tile(random_text(10**6)[:100], 20), slope=0.1) > 0.9 * 8 / 1.7


@pytest.mark.parametrize(
    ("sequences", "least"), [(2, 1.5), (4, 1.2), (7, 0.97), (8, 0.999), (11, 0.97)]
)
def test_it_backs_off_as_the_batch_fills_the_run(sequences, least):
    assert speed(random_text(10**6), 0.1, 0.85, sequences=sequences) > least

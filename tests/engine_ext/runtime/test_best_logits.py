"""Sampling from a GPU's largest logits draws the very tokens that all the logits would give."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine_ext.config import SamplingParams
from engine_ext.engine import Engine
from engine_ext.runtime.choosing import Chooser, make_sampler
from tests.conftest import BACKENDS

TINY = Path(__file__).parents[2] / "fixtures" / "flash-next-tiny" / "tiny.gguf"
GPUS = [name for name, options in BACKENDS.items() if options.device != "cpu"]


@pytest.fixture(scope="module", params=GPUS)
def sequence(request):
    with Engine(TINY, replace(BACKENDS[request.param], context=128)) as engine:
        yield engine.sequence


def test_the_largest_are_kept_and_nothing_stays_from_an_earlier_call(sequence):
    sequence.rewind(0)
    for tokens in (3, 1, 8):
        (step,) = sequence.feed(np.arange(tokens) + tokens)
        whole, best = sequence.logits(step, 0, tokens), sequence.logits(step, 0, tokens, best=10)
        bar = np.sort(whole)[:, [-64]]
        np.testing.assert_array_equal(best, np.where(whole >= bar, whole, -np.inf))


@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": 0, "presence_penalty": 2},  # soon it needs more than the first 64
        {"temperature": 2, "top_k": 60, "repeat_penalty": 2},
        {"temperature": 2, "top_k": 0},
        {"temperature": 1, "top_k": 5, "frequency_penalty": -2},
    ],
)
def test_the_same_tokens_are_drawn(sequence, settings):
    sampling = SamplingParams(seed=1, top_p=1, min_p=0, **settings)
    chooser, sampler = Chooser(sampling, None, ()), make_sampler(sampling)
    sequence.rewind(0)
    (step,) = sequence.feed(np.arange(4))
    whole = sequence.logits(step, 3)[0]
    for _ in range(80):
        assert chooser.draw(sequence, step, []) == [sampler.sample(whole.copy())]

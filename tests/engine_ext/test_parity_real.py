"""The two real models against transformers, on stored prose."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from tests.support.real_models import real_model

REAL = Path(__file__).parents[1] / "fixtures" / "real"
PROSE = [REAL.parent / "prose.txt", REAL.parent / "more_prose.txt"]
CACHED_TOKENS = 512
MAX_KL = {"F16": 0.001, "Q8_0": 0.01}
TOKENS_ON_SLOW_BACKENDS = 32


def mean_kl(logits, likeliest, log_probabilities):
    """KL(reference ‖ ours) over the reference's likeliest tokens, with the rest as one outcome.

    Joining outcomes can only lower a KL, and docs/models.md says by how much it does here.
    """
    ours = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    ours = np.take_along_axis(ours / ours.sum(axis=1, keepdims=True), likeliest, axis=1)
    theirs = np.exp(log_probabilities, dtype=np.float64)
    p, q = (np.c_[each, (1 - each.sum(axis=1)).clip(1e-9)] for each in (theirs, ours))
    return (p * np.log(p / q)).sum(axis=1).mean()


@pytest.mark.parametrize("quant", MAX_KL)
@pytest.mark.parametrize("name", ["smollm2", "granite"])
def test_logits_match_transformers(backend, name, quant):
    slow = backend.cpu_isa == "portable" or backend.device.startswith("sycl")
    with np.load(REAL / f"{name}.npz") as stored:
        tokens, likeliest, log_probabilities = (
            stored[key][: TOKENS_ON_SLOW_BACKENDS if slow else None]
            for key in ("tokens", "likeliest", "log_probabilities")
        )
    with load_engine(real_model(name, quant), replace(backend, context=256)) as engine:
        logits = all_logits(engine, tokens.tolist())
    divergence = mean_kl(logits, likeliest, log_probabilities)
    print(f"mean KL over {len(tokens)} tokens: {divergence:.2g}")  # pytest -rP shows it
    assert divergence < MAX_KL[quant]


@pytest.mark.parametrize("name", ["smollm2", "granite"])
def test_an_int8_cache_stays_close_to_f16(name):
    def log_probabilities(kv):
        options = EngineOptions(device="cpu", kv=kv, context=CACHED_TOKENS)
        with load_engine(real_model(name, "F16"), options) as engine:
            text = "\n".join(each.read_text(encoding="utf-8") for each in PROSE)
            tokens = engine.tokenizer.encode(text)[:CACHED_TOKENS]
            assert len(tokens) == CACHED_TOKENS
            logits = all_logits(engine, tokens)
        logits -= logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

    exact, rounded = log_probabilities("f16"), log_probabilities("int8")
    divergence = (np.exp(exact) * (exact - rounded)).sum(axis=1).mean()
    print(f"mean KL from an f16 cache: {divergence:.2g}")
    assert 0 < divergence < 0.003

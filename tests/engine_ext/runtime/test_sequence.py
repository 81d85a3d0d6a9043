import sys
import threading
from dataclasses import replace

import numpy as np
import psutil
import pytest

from engine_ext.config import EngineOptions
from engine_ext.engine import Cancel, Engine
from engine_ext.errors import CancelledError, ContextFullError, EngineError, ModelFileError
from tests.support.real_models import real_model
from tests.support.tiny_models import FLASH_NEXT, TINY, rewritten

TOKENS = np.random.default_rng(0).integers(0, 60, 64)
CPU = EngineOptions(device="cpu", context=64)


@pytest.fixture(scope="module", params=[FLASH_NEXT, TINY["granitemoe"]], ids=["recurrent", "plain"])
def engine(request, backend):
    with Engine(request.param, replace(backend, context=64)) as engine:
        yield engine


def logits_after(sequence, tokens):
    *_, step = sequence.feed(tokens)
    return sequence.logits(step, 0, step.tokens)


def test_windows_of_every_width_give_the_same_bits(engine):
    one_by_one = engine.logits(TOKENS, 1)
    for width in range(2, 9):
        np.testing.assert_array_equal(engine.logits(TOKENS, width), one_by_one)


def test_quantised_windows_give_the_same_bits(backend):
    with Engine(real_model("smollm2", "Q4_0"), replace(backend, context=16)) as engine:
        np.testing.assert_array_equal(engine.logits(TOKENS[:8], 8), engine.logits(TOKENS[:8], 1))


@pytest.mark.parametrize("kept", range(9))
def test_any_tail_of_a_window_can_be_taken_back(engine, kept):
    expected, sequence = engine.logits(TOKENS[: 38 + kept], 1), engine.sequence
    engine.logits(TOKENS[:30], 1)
    logits_after(sequence, np.concatenate([TOKENS[30 : 30 + kept], np.full(8 - kept, 61)]))

    assert sequence.rewind(30 + kept) == 30 + kept
    after = logits_after(sequence, TOKENS[30 + kept : 38 + kept])
    np.testing.assert_array_equal(after, expected[30 + kept :])


@pytest.mark.parametrize(
    ("changed_at", "plain", "recurrent"), [(40, 40, 40), (25, 25, 0), (0, 0, 0)]
)
def test_a_shared_prefix_is_kept_where_the_state_allows(engine, changed_at, plain, recurrent):
    prompt = TOKENS.copy()
    prompt[changed_at] = 62
    expected = engine.logits(prompt)[-1]
    engine.logits(TOKENS[:40])

    kept = engine.sequence.keep_prefix(prompt)

    assert kept == (recurrent if engine.file.path == FLASH_NEXT else plain)
    np.testing.assert_allclose(
        logits_after(engine.sequence, prompt[kept:])[-1], expected, atol=5e-3
    )


def test_a_cancelled_prompt_leaves_a_sequence_that_still_gives_the_right_answer(engine):
    expected, sequence, cancel = engine.logits(TOKENS, 16)[-1], engine.sequence, Cancel()
    sequence.rewind(0)
    steps = sequence.feed(TOKENS, cancel, chunk=16)
    next(steps)
    cancel.set()
    with pytest.raises(CancelledError):
        next(steps)

    assert sequence.keep_prefix(TOKENS) == 16
    np.testing.assert_allclose(logits_after(sequence, TOKENS[16:])[-1], expected, atol=5e-3)


def test_cancelling_interrupts_a_chunk(backend):
    options, cancel = replace(backend, context=8192, prefill_chunk=8192), Cancel()
    with Engine(real_model("smollm2"), options) as engine:
        threading.Timer(0.05, cancel.set).start()
        with pytest.raises(CancelledError):
            next(engine.sequence.feed(np.ones(8192, np.int64), cancel))
        assert len(engine.sequence) == 0


def test_timings_cover_every_layer_and_stage(engine):
    sequence = engine.sequence
    sequence.rewind(0)
    (step,) = sequence.feed(TOKENS[:3], timed=True)
    sequence.logits(step, 2)

    by_stage = dict(zip(sequence.stages, step.seconds.T, strict=True))
    assert (by_stage["experts"][:-1] > 0).all()
    assert by_stage["head"].nonzero()[0].tolist() == [engine.layers]
    unused = {stage for stage, seconds in by_stage.items() if not seconds.any()}
    if engine.device.family != "cpu":  # its experts might leave it
        unused -= {"wait for link", "wait for CPU", "wait for disk"}
    assert unused <= {"drafts", "sampling", "timers"}


@pytest.mark.parametrize(
    ("tokens", "error", "words"),
    [
        ([], EngineError, "at least one"),
        ([1, 512], EngineError, "512 is not in"),
        ([-1], EngineError, "-1 is not in"),
        ([10**30], EngineError, "is not in"),
        ([1] * 65, ContextFullError, "65 tokens and the context holds 64"),
    ],
)
def test_tokens_that_cannot_be_read_are_refused(tokens, error, words):
    with Engine(FLASH_NEXT, CPU) as engine, pytest.raises(error, match=words):
        engine.logits(tokens)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody change an open model")
def test_a_file_that_shrinks_under_a_loaded_model_is_an_error(tmp_path):
    path = rewritten(FLASH_NEXT, tmp_path / "model.gguf")
    with Engine(path, CPU) as engine:
        path.write_bytes(b"")
        with pytest.raises(ModelFileError, match="has become shorter"):
            engine.logits([1])


def test_closing_leaves_no_thread_and_no_open_file(tmp_path):
    path, process = rewritten(FLASH_NEXT, tmp_path / "model.gguf"), psutil.Process()
    before = {thread.id for thread in process.threads()}
    with Engine(path, replace(CPU, threads=4, context=1024)) as engine:
        engine.logits([1] * 600)
        assert len({thread.id for thread in process.threads()} - before) >= 3

    assert str(path) not in [each.path for each in process.open_files()]
    for _ in range(1000):  # a joined thread can stay listed for a moment
        if {thread.id for thread in process.threads()} <= before:
            break
    assert {thread.id for thread in process.threads()} <= before

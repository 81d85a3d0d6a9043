import sys
import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
import pytest

from engine_ext._native import Cancel
from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.errors import ContextFullError, EngineError, ModelFileError
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from tests.support.real_models import real_model
from tests.support.tiny_models import FLASH_NEXT, TINY, reply_ids, rewritten

TOKENS = np.random.default_rng(0).integers(0, 60, 64)
CPU = EngineOptions(device="cpu", context=64)


@pytest.fixture(scope="module", params=[FLASH_NEXT, TINY["granitemoe"]], ids=["recurrent", "plain"])
def engine(request, backend):
    with load_engine(request.param, replace(backend, context=64, spec=0)) as engine:
        yield engine


@pytest.fixture
def feeder(engine):
    with closing(engine.feeder()) as feeder:
        yield feeder


def logits_after(feeder, tokens, chunk=None):
    *_, step = feeder.feed(tokens, chunk=chunk)
    return feeder.logits(step)


def test_decode_runs_of_every_width_give_the_same_bits(engine):
    one_by_one = all_logits(engine, TOKENS, 1)
    for width in range(2, 9):
        np.testing.assert_array_equal(all_logits(engine, TOKENS, width), one_by_one)


def test_quantised_decode_runs_give_the_same_bits(backend):
    with load_engine(real_model("smollm2", "Q4_0"), replace(backend, context=16)) as engine:
        np.testing.assert_array_equal(
            all_logits(engine, TOKENS[:8], 8), all_logits(engine, TOKENS[:8], 1)
        )


@pytest.mark.parametrize("kept", range(9))
def test_any_tail_of_a_span_can_be_taken_back(engine, feeder, kept):
    expected = all_logits(engine, TOKENS[: 38 + kept], 1)
    logits_after(feeder, TOKENS[:30], 1)
    logits_after(feeder, np.concatenate([TOKENS[30 : 30 + kept], np.full(8 - kept, 61)]))

    assert feeder.rewind(30 + kept) == 30 + kept
    after = logits_after(feeder, TOKENS[30 + kept : 38 + kept])
    np.testing.assert_array_equal(after, expected[30 + kept :])


def test_cancelling_interrupts_a_chunk(backend):
    options, cancel = replace(backend, context=8192, prefill_chunk=8192), Cancel()
    with load_engine(real_model("smollm2"), options) as engine:
        threading.Timer(0.05, cancel.set).start()
        _, finished = reply_ids(engine, [1] * 8192, SamplingParams(), cancel)
        assert (finished.reason, finished.prefill_tps) == ("cancelled", None)


def test_timings_cover_every_layer_and_stage(engine, feeder):
    (step,) = feeder.feed(TOKENS[:3], timed=True)
    feeder.logits(step, 2)

    by_stage = dict(zip(engine.executor.profiler.stages, step.seconds.T, strict=True))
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
    with load_engine(FLASH_NEXT, CPU) as engine, pytest.raises(error, match=words):
        all_logits(engine, tokens)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody change an open model")
@pytest.mark.parametrize(("kept", "words"), [(0, "become shorter"), (None, "been changed")])
def test_a_file_that_changes_under_a_loaded_model_is_an_error(tmp_path, kept, words):
    path = rewritten(FLASH_NEXT, tmp_path / "model.gguf")
    with load_engine(path, CPU) as engine:
        path.write_bytes(path.read_bytes()[:kept][::-1])
        with pytest.raises(ModelFileError, match=words):
            all_logits(engine, [1])


def test_closing_leaves_no_thread_and_no_open_file(tmp_path):
    path, process = rewritten(FLASH_NEXT, tmp_path / "model.gguf"), psutil.Process()
    before = {thread.id for thread in process.threads()}
    with load_engine(path, replace(CPU, threads=4, context=1024)) as engine:
        all_logits(engine, [1] * 600)
        assert len({thread.id for thread in process.threads()} - before) >= 3

    assert str(path) not in [each.path for each in process.open_files()]
    for _ in range(1000):  # a joined thread can stay listed for a moment
        if {thread.id for thread in process.threads()} <= before:
            break
    assert {thread.id for thread in process.threads()} <= before

import threading
from pathlib import Path

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.errors import DeviceError
from engine_ext.graph.storage import Panels
from engine_ext.load import load_engine
from engine_ext.logits import all_logits

TINY_MODELS = Path(__file__).parents[2] / "fixtures" / "tiny"


@pytest.fixture
def engine():
    with load_engine(TINY_MODELS / "llama3.gguf", EngineOptions(device="cpu", threads=1)) as loaded:
        yield loaded


def test_another_thread_sees_the_stage_and_the_layer_of_a_run(engine):
    runner, seen, enough = engine.executor, set(), threading.Event()

    def watch():
        while not any(each.layer == 1 for each in seen):
            seen.add(runner.position())
        enough.set()

    threading.Thread(target=watch, daemon=True).start()
    for _ in range(20_000):
        all_logits(engine, [1] * 64)
        if enough.is_set():
            break
    assert enough.is_set()
    assert {each.stage for each in seen if each.layer == 1} <= set(runner.profiler.stages)
    resting = runner.position()
    assert (resting.stage, resting.layer) == ("", None)
    assert resting == runner.position()
    all_logits(engine, [1])
    assert runner.position().beats > resting.beats


def test_weights_that_a_device_has_lost_are_noticed(engine):
    runner = engine.executor
    all_logits(engine, [1, 2, 3])
    runner.check()
    *_, matrix = (
        each
        for node in runner.graph.body.nodes
        for each in node.op.storages()
        if isinstance(each, Panels)
    )
    runner.runners[0].arena.write(matrix, np.zeros(matrix.nbytes, np.uint8))
    with pytest.raises(DeviceError, match="lost the model's weights"):
        runner.check()

import threading
from types import SimpleNamespace

import numpy as np
import pytest

from engine_ext.devices.profiler import NEVER, WAIT_FOR_CARD, Profiler
from engine_ext.errors import DeviceError
from engine_ext.executor.pipeline import Pipeline
from engine_ext.executor.work import Work

PATIENCE = 60
ZONES = Profiler(1, ["work", WAIT_FOR_CARD])


class Card:
    """Hands on what it was given, and books a second for it."""

    profiler, partition = ZONES, SimpleNamespace(layers=range(1))

    def __init__(self, during=lambda chunk: None):
        self.during, self.done = during, []

    def run(self, work, inputs, seconds, layers=None, cancel=None):
        self.during(*inputs)
        self.done += inputs
        ZONES.add(seconds, 0, "work", 1)
        return inputs


def prefill(pipeline, chunk, seconds=None):
    pipeline.prefill(Work("prefill", [], 100, [chunk]), range(1), NEVER, seconds)


def test_the_first_card_reads_the_next_chunk_while_the_second_finishes():
    together = threading.Barrier(2, timeout=PATIENCE)
    first = Card(lambda chunk: chunk > 0 and together.wait())
    second = Card(lambda chunk: chunk < 3 and together.wait())
    pipeline, seconds = Pipeline([first, second]), np.zeros(ZONES.shape, np.float32)
    for chunk in range(4):
        prefill(pipeline, chunk, seconds)
    pipeline.drain(seconds)
    pipeline.close()
    assert first.done == second.done == [0, 1, 2, 3]
    assert seconds[0, 0] == 8


def test_a_decode_run_waits_for_the_chunks_before_it():
    cards = [Card() for _ in range(3)]
    pipeline = Pipeline(cards)
    for chunk in range(3):
        prefill(pipeline, chunk)
    pipeline.decode(Work("decode", [], 8, [3]), None)
    assert [card.done for card in cards] == [[0, 1, 2, 3]] * 3
    pipeline.close()


def test_a_later_cards_fault_is_never_passed_over():
    def fail(_):
        raise DeviceError("The GPU is lost.")

    pipeline = Pipeline([Card(), Card(fail), Card()])
    prefill(pipeline, 0)
    for _ in range(2):
        with pytest.raises(DeviceError):
            pipeline.drain()
    with pytest.raises(DeviceError):
        pipeline.decode(Work("decode", [], 1, [1]), None)
    pipeline.close()

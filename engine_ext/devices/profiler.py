"""Books a step's time to its layers and stages."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import Cancel, Segment
from engine_ext.errors import CancelledError
from engine_ext.graph.graph import Node

Floats = NDArray[np.float32]

NEVER = Cancel()

EMBED = "embed"  # a stage of every graph, which also gets the host's reading of rows
WAIT_FOR_LINK = "wait for link"
WAIT_FOR_CPU = "wait for CPU"
WAIT_FOR_DISK = "wait for disk"
WAIT_FOR_CARD = "wait for other card"
# The host's own work, by its own clock. The executor books its reading of marks to the last zone.
DRAFTS, TRANSFERS, SAMPLING, TIMERS = HOST_STAGES = "drafts", "transfers", "sampling", "timers"


class Profiler:
    """Keeps the zones to which time is booked.

    A zone is one stage of one layer. The last layer stands for all that is outside the layers.

    A step's `seconds` are [layers + 1, stages], or None if it is not timed.
    """

    def __init__(self, layers: int, stages: Sequence[str]) -> None:
        self.stages = (*stages, *HOST_STAGES)
        self.shape = (layers + 1, len(self.stages))
        self.count = self.shape[0] * self.shape[1]

    def index(self, layer: int | None, stage: str) -> int:
        row = self.shape[0] - 1 if layer is None else layer
        return row * len(self.stages) + self.stages.index(stage)

    def of(self, node: Node) -> int:
        return self.index(node.layer, node.stage)

    def named(self, zone: int) -> tuple[str, int | None]:
        layer, stage = divmod(zone, len(self.stages))
        return self.stages[stage], layer if layer < self.shape[0] - 1 else None

    def add(self, seconds: Floats | None, layer: int | None, stage: str, amount: float) -> None:
        if seconds is not None and amount:
            seconds.flat[self.index(layer, stage)] += amount

    @contextmanager
    def hosting(self, seconds: Floats | None, stage: str) -> Iterator[None]:
        """Book the time that passes meanwhile, outside the layers."""
        began = time.perf_counter()
        yield
        self.add(seconds, None, stage, time.perf_counter() - began)

    def new_table(self) -> Floats:
        return np.zeros(self.shape, np.float32)

    def book(self, zones: Floats | list[float], seconds: Floats | None) -> None:
        if seconds is not None:
            seconds += np.asarray(zones, np.float32).reshape(self.shape)

    def run(self, segment: Segment, tokens: int, cancel: Cancel, seconds: Floats | None) -> None:
        """Raises `CancelledError` if the run was cut short."""
        if seconds is None:
            finished = segment.run(tokens, cancel)
        elif finished := (zones := segment.run_timed(tokens, cancel)) is not None:
            self.book(zones, seconds)
        if not finished:
            raise CancelledError


def seconds_of(segment: Segment, tokens: int = 1) -> float:
    """What a run takes, by the device's clock."""
    zones = segment.run_timed(tokens, NEVER)
    assert zones is not None
    return float(zones.sum())

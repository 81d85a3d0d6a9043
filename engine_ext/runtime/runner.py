"""All that a sequence asks of the devices: to run a plan, and to read and write its memory."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import Cancel
from engine_ext.devices.arena import Arena, device_faults
from engine_ext.devices.profiler import NEVER, TRANSFERS, Floats, Profiler
from engine_ext.errors import DeviceError
from engine_ext.graph.graph import Graph
from engine_ext.graph.ops import Pointer
from engine_ext.graph.storage import Address
from engine_ext.offload.overview import Overview
from engine_ext.offload.ranking import Ranking
from engine_ext.runtime.best_logits import BestLogits
from engine_ext.runtime.pipeline import Pipeline, Work
from engine_ext.runtime.station import Input, PlainBody, Station

__all__ = ["NEVER", "Floats", "Input", "Position", "Runner", "Step", "Work"]

TENDING_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Step:
    """One run of the body. `seconds` is [layers + 1, stages] if it was timed."""

    tokens: int
    seconds: Floats | None


@dataclass(frozen=True)
class Position:
    """`beats` grows with any progress. `stage` is empty where the host cannot tell it."""

    beats: int
    stage: str = ""
    layer: int | None = None


class Runner:
    """It knows nothing of what the caches and the recurrent state hold.

    `arena` has the heads. Without `stations`, it has the body and all its experts too.
    """

    def __init__(
        self,
        plan: Graph,
        arena: Arena,
        stations: Sequence[Station] = (),
        ranking: Ranking | None = None,
    ) -> None:
        self.profiler = profiler = (
            stations[0].profiler if stations else Profiler(plan.layers, plan.stages)
        )
        self.plan = plan
        self.stages = profiler.stages
        self.stations = stations or [
            Station(arena, PlainBody(plan.body, arena, profiler), profiler)
        ]
        self.experts = Overview(self.stations, ranking)
        self.draft: Runner | None = Runner(plan.draft, arena) if plan.draft else None
        self._arena = arena
        self._pipeline = Pipeline(self.stations)
        self._head = arena.bind(plan.head, profiler.count, profiler.of)
        self._best = BestLogits(plan, arena)
        self._first_output = -1
        self._samples = self._sample_weights()
        self._next_tending = time.monotonic() + TENDING_SECONDS

    @property
    def can_run_ahead(self) -> bool:
        return self.stations[0].backup is not None

    def run(self, work: Work, cancel: Cancel, timed: bool, ahead: Work | None = None) -> Step:
        """Write the inputs and run the body. Raises `CancelledError` if that was cut short."""
        if self._pipeline.is_idle and time.monotonic() >= self._next_tending:
            self.tend()
        step = Step(work.tokens, np.zeros(self.profiler.shape, np.float32) if timed else None)
        self._pipeline.run(work, ahead, cancel, step.seconds)
        return step

    def wait(self) -> None:
        """Until the last device has finished every run."""
        self._pipeline.drain()

    def hidden(self, first: int, count: int) -> Floats:
        """Rows that the body has handed to the head, once a run has finished."""
        rows = self.plan.hidden
        values = np.empty((count, rows.stride), np.float32)
        with device_faults():
            start = rows.data.offset + 4 * first * rows.stride
            self._arena.read(Address(rows.data.storage, start), values)
        return values[:, : rows.width]

    def logits(self, step: Step, first: int, count: int = 1, best: int | None = None) -> Floats:
        """The logits after some tokens of the latest step, whose timings they are added to.

        With `best`, all but so many of a row's largest may be -inf, and the array lasts only until
        the next call.
        """
        self._pipeline.drain(step.seconds)
        rows, capacity = self.plan.logits, self.plan.head.capacity
        with device_faults():
            if best and count <= capacity and self._best.serves(best):
                self._run_head(step, first, count)
                with self.profiler.hosting(step.seconds, TRANSFERS):
                    return self._best.read(count, best)
            logits = np.empty((count, rows.stride), np.float32)
            for done in range(0, count, capacity):
                self._run_head(step, first + done, min(capacity, count - done))
                with self.profiler.hosting(step.seconds, TRANSFERS):
                    self._arena.read(rows.data, logits[done : done + capacity])
        return logits[:, : rows.width]

    def read(self, where: Pointer, array: NDArray[Any]) -> None:
        """From a state, as all earlier runs have left it."""
        with device_faults():
            self._holders(where)[-1].arena.read(where, array)

    def write(self, where: Pointer, array: NDArray[Any]) -> None:
        """To a state or the plan's `positions`, for all later runs."""
        with device_faults():
            for station in self._holders(where):
                station.write(where, array)

    def tend(self) -> None:
        """Give VRAM to other programs, or take it back. Runs do this; call it while idle too."""
        self._settle()
        for station in self.stations:
            station.tend()
        self._next_tending = time.monotonic() + TENDING_SECONDS

    def position(self) -> Position:
        """Where the work stands. Unlike the rest, any thread may call it, also during a run."""
        segments = [self._head, *(s for station in self.stations for s in station.body.segments)]
        places = [segment.position() for segment in segments]
        beats, zone = sum(count for count, _ in places), max(zone for _, zone in places)
        drafting = self.draft.position() if self.draft else Position(0)
        if zone < 0:
            return Position(beats + drafting.beats, drafting.stage and "drafts")
        return Position(beats, *self.profiler.named(zone))

    def check(self) -> None:
        """Raises `DeviceError` if a device has gone, or lost its memory as it may in sleep."""
        self._settle()
        if self._sample_weights() != self._samples:
            raise DeviceError("The device has lost the model's weights: load it again.")

    def close(self) -> None:
        self._pipeline.close()
        self.experts.remember()
        for station in self.stations:
            station.close()

    def _run_head(self, step: Step, first: int, count: int) -> None:
        if self._first_output != first:
            self._first_output = first
            self._arena.write(self.plan.first_output, np.array([first], np.int32))
        self.profiler.run(self._head, count, NEVER, step.seconds)

    def _settle(self) -> None:
        self._pipeline.drain()
        self._pipeline.take_back()

    def _holders(self, where: Pointer) -> list[Station]:
        self._settle()
        return [station for station in self.stations if station.arena.holds(where)]

    def _sample_weights(self) -> list[bytes]:
        with device_faults():
            return [station.arena.sample_weights() for station in self.stations]

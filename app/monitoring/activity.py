"""What the engine has been doing, beside what the hardware did meanwhile."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from app.monitoring.energy import Energy, energy_between
from app.monitoring.quiet import Pacer
from app.monitoring.snapshot import SPEED, PhaseSpan, Snapshot, TimedStep, Work
from app.service.events import ChatEvent, LastEvent, Loaded, LoadedModel, Resized, Unloaded
from engine_ext import ExpertMap, Finished, Phase, PromptProgress, ReplyText, StepTimings
from monitor.history import Ring
from monitor.readings import Sample
from monitor.sampler import HISTORY_SECONDS, HardwareSampler

_POINT_SECONDS = 0.5  # of writing, for each point of its speed
_POINTS_KEPT = 3 * round(HISTORY_SECONDS / _POINT_SECONDS)  # a short reply has three
_SPANS_KEPT, _STEPS_KEPT = 8192, 128
_RECENT_POINTS, _RECENT_STEPS, _RECENT_SECONDS = 2, 24, 5.0


@dataclass
class _Reply:
    began: float
    reused: int
    read: int = 0
    read_at: float = 0
    first_token_at: float | None = None
    tokens: int = 0
    tokens_at_last_step: int = 0
    # Its share of the time in each phase: half of a second that it shared with one other reply.
    own_seconds: dict[Phase, float] = field(default_factory=lambda: {"prefill": 0, "decode": 0})
    unplotted_tokens: int = 0
    unplotted_seconds: float = 0
    speeds: deque[float] = field(default_factory=lambda: deque(maxlen=_RECENT_POINTS))
    prompt: StepTimings | None = None
    steps: deque[StepTimings] = field(default_factory=lambda: deque(maxlen=_RECENT_STEPS))

    @property
    def phase(self) -> Phase:
        return "prefill" if self.first_token_at is None else "decode"

    @property
    def speed(self) -> float | None:
        """Its latest tokens a second."""
        if self.speeds:
            return self.speeds[-1]
        return self.unplotted_tokens / self.unplotted_seconds if self.unplotted_seconds else None

    @property
    def recent_speed(self) -> float | None:
        return sum(self.speeds) / len(self.speeds) if self.speeds else None

    def spans(self, now: float) -> list[PhaseSpan]:
        first = self.first_token_at
        reading = PhaseSpan("prefill", self.began, now if first is None else first, self.read)
        return (
            [reading] if first is None else [reading, PhaseSpan("decode", first, now, self.tokens)]
        )


class Activity:
    """The chat service's observer. `record` runs on the engine's thread, the rest on any.

    Several replies may run at once. Speeds are then their sum, and the other figures are those of
    the reply that has been writing for longest.
    """

    def __init__(
        self,
        sampler: HardwareSampler,
        clock: Callable[[], float] = time.monotonic,
        pacer: Pacer | None = None,
    ) -> None:
        self._sampler, self._clock = sampler, clock
        self._lock = threading.Lock()
        self.pacer = pacer or Pacer()
        self.revision = 0  # grows with the engine's work, so that a reader can skip a redraw
        self._model: LoadedModel | None = None
        self._replies: dict[int, _Reply] = {}  # by job
        self._shared_until = 0.0  # the time up to which `own_seconds` have been counted
        self._in_gap = True  # the line of speeds has not begun, or has ended
        self._work = Work(timings={})
        self._speeds = Ring(_POINTS_KEPT)
        self._spans: deque[PhaseSpan] = deque(maxlen=_SPANS_KEPT)
        self._steps: deque[TimedStep] = deque(maxlen=_STEPS_KEPT)

    def record(self, event: ChatEvent, job_id: int = 0) -> ChatEvent:
        """Gives the event back, and a reply's `Finished` with its energy. It never waits."""
        with self._lock:
            if isinstance(event, Finished) and (reply := self._replies.get(job_id)):
                event = self._with_energy(reply, event)
            self._take(event, job_id)
        return event

    def rest_after(self, seconds: float) -> float:
        """For the engine's thread: how long quiet mode has it rest after so much work."""
        sample, model = self._sampler.latest(), self._model
        if not (sample and model):
            return 0
        gpus = list(filter(None, map(sample.gpu_at, model.pci_addresses)))
        return self.pacer.rest_after(seconds, sample.time, gpus)

    def snapshot(self, seconds: float = HISTORY_SECONDS) -> Snapshot:
        """With this much of the past."""
        now, sample = self._clock(), self._sampler.latest()
        with self._lock:
            reply, model, steps = self._leader(), self._model, tuple(self._steps)
            work = self._work_in_progress(reply, now) if reply else self._work
            spans = [*self._spans, *(x for each in self._replies.values() for x in each.spans(now))]
        return Snapshot(
            now=now,
            model=model,
            work=work,
            sample=sample or Sample(now, time.time()),
            hardware=self._sampler.history.since(now - seconds),
            speeds=self._speeds.since(now - seconds),
            spans=tuple(span for span in spans if span.end >= now - seconds),
            steps=steps,
        )

    def _leader(self) -> _Reply | None:
        replies = self._replies.values()
        return min(replies, key=lambda x: (x.first_token_at or math.inf, x.began), default=None)

    def _take(self, event: ChatEvent, job_id: int) -> None:
        reply = self._replies.get(job_id)
        if reply and isinstance(event, ReplyText):
            if event.seconds is not None:
                self._add_token(reply, event.seconds)
            return
        if isinstance(event, PromptProgress):
            reply = reply or self._begin(job_id, event.done)
            reply.read, reply.read_at = event.done - reply.reused, self._clock()
        elif reply and isinstance(event, StepTimings):
            self._add_step(reply, event)
        elif isinstance(event, ExpertMap):
            self._work = replace(self._work, experts=event)
        elif isinstance(event, Resized):
            self._model = event.model
        elif reply and isinstance(event, LastEvent):
            self._end(job_id, event if isinstance(event, Finished) else None)
        if isinstance(event, Loaded | Unloaded):
            self._model = event.model if isinstance(event, Loaded) else None
            self._work = Work(timings={})
        self.revision += 1

    def _begin(self, job_id: int, reused: int) -> _Reply:
        self._mark_for_energy()
        reply = self._replies[job_id] = _Reply(self._clock(), reused)
        return reply

    def _add_token(self, reply: _Reply, seconds: float) -> None:
        reply.tokens += 1
        if reply.first_token_at is None:  # its time is the prompt's, and no speed of writing
            self._mark_for_energy()
            reply.first_token_at = self._clock()
            return
        reply.unplotted_tokens += 1
        reply.unplotted_seconds += seconds
        if reply.unplotted_seconds >= _POINT_SECONDS:
            reply.speeds.append(reply.unplotted_tokens / reply.unplotted_seconds)
            reply.unplotted_tokens, reply.unplotted_seconds = 0, 0.0
            if reply is self._leader():
                self._plot(reply)

    def _plot(self, leader: _Reply) -> None:
        speed = sum(each.speed or 0 for each in self._replies.values())
        if self._in_gap:  # so that one point makes a line
            self._speeds.add(leader.first_token_at or 0, {SPEED: speed})
        self._speeds.add(self._clock(), {SPEED: speed})
        self._in_gap = False
        self.revision += 1

    def _add_step(self, reply: _Reply, step: StepTimings) -> None:
        if not any(each.timings is step for each in self._steps):  # a batch's reaches each reply
            self._steps.append(TimedStep(self._clock(), step))
        if step.phase == "prefill":
            reply.prompt = _sum([reply.prompt, step]) if reply.prompt else step
        else:
            reply.steps.append(step)
            reply.tokens_at_last_step = reply.tokens

    def _end(self, job_id: int, finished: Finished | None) -> None:
        now, reply = self._clock(), self._replies[job_id]
        self._share_time()
        if reply.unplotted_seconds and reply is self._leader():
            self._plot(reply)
        self._spans.extend(reply.spans(now))
        work = replace(self._work_in_progress(reply, now), phase=None, finished=finished)
        if finished:
            work = replace(
                work,
                decode_tps=finished.decode_tps,
                prefill_tps=finished.prefill_tps,
                steps_per_second=_steps(finished.decode_tps, finished.accepted, reply.tokens),
                drafted=finished.drafted,
                accepted=finished.accepted,
                joules_per_token=finished.joules_per_token,
            )
        self._work = work
        del self._replies[job_id]
        if not any(each.phase == "decode" for each in self._replies.values()):
            self._speeds.add(now, {})  # between replies there is a gap, and no zero
            self._in_gap = True

    def _work_in_progress(self, reply: _Reply, now: float) -> Work:
        """What the verdict needs and this reply has not given yet is the last one's."""
        timings: dict[Phase, StepTimings] = dict(self._work.timings)
        if reply.prompt:
            timings["prefill"] = reply.prompt
        if reply.steps:
            timings["decode"] = _mean(list(reply.steps))
        drafted, accepted = (
            (reply.steps[-1].drafted, reply.steps[-1].accepted) if reply.steps else (0, 0)
        )
        speed = sum(each.recent_speed or 0 for each in self._replies.values()) or None
        steps = _steps(reply.recent_speed, accepted, reply.tokens_at_last_step)
        reading = reply.read_at - reply.began
        sample = self._sampler.latest()
        return Work(
            phase=reply.phase,
            decode_tps=speed,
            prefill_tps=reply.read / reading if reply.read and reading else None,
            reading_seconds=reading,
            steps_per_second=steps or self._work.steps_per_second,
            depth=reply.reused + reply.read + reply.tokens,
            drafted=drafted,
            accepted=accepted,
            joules_per_token=self._recent_joules_per_token(reply, speed, now),
            duty=self.pacer.duty,
            timings=timings,
            experts=self._work.experts,
            under_load=sample if sample and sample.time > reply.began else self._work.under_load,
        )

    def _recent_joules_per_token(
        self, reply: _Reply, speed: float | None, now: float
    ) -> float | None:
        start = max(reply.first_token_at or now, now - _RECENT_SECONDS)
        energy = self._energy(start, now)
        return energy.joules / (now - start) / speed if energy and speed else None

    def _share_time(self) -> None:
        """Call it before a reply begins, ends or changes its phase."""
        before, self._shared_until = self._shared_until, self._clock()
        for reply in self._replies.values():
            reply.own_seconds[reply.phase] += (self._shared_until - before) / len(self._replies)

    def _mark_for_energy(self) -> None:
        """A sample at each edge of a phase keeps other times' power out of its energy."""
        self._share_time()
        sample, addresses = self._sampler.latest(), self._model.pci_addresses if self._model else ()
        if sample and any((gpu := sample.gpu_at(each)) and gpu.power_w for each in addresses):
            self._sampler.hurry()

    def _energy(self, start: float, end: float) -> Energy | None:
        if not (self._model and (addresses := self._model.pci_addresses)):
            return None
        return energy_between(self._sampler.history.since(start), addresses, start, end)

    def _with_energy(self, reply: _Reply, finished: Finished) -> Finished:
        self._mark_for_energy()
        now = self._shared_until
        if (whole := self._energy(reply.began, now)) is None:
            return finished
        joules = whole.joules * sum(reply.own_seconds.values()) / (now - reply.began)
        first, each = reply.first_token_at or now, None
        if reply.tokens > 1 and (writing := self._energy(first, now)):
            each = writing.joules * reply.own_seconds["decode"] / (now - first) / (reply.tokens - 1)
        return replace(finished, joules=joules, joules_per_token=each, power_scope=whole.scope)


def _steps(tokens_per_second: float | None, accepted: int, tokens: int) -> float | None:
    """An accepted draft is a token that took no step of its own."""
    if tokens_per_second is None or accepted >= max(1, tokens):
        return None
    return tokens_per_second * (1 - accepted / max(1, tokens))


def _sum(steps: list[StepTimings]) -> StepTimings:
    alike = [step for step in steps if step.stages == steps[-1].stages]
    return replace(
        steps[-1],
        tokens=sum(step.tokens for step in alike),
        seconds=np.sum([step.seconds for step in alike], axis=0),
        elapsed=sum(step.elapsed for step in alike),
    )


def _mean(steps: list[StepTimings]) -> StepTimings:
    """Steadier than any one step."""
    count = sum(step.stages == steps[-1].stages for step in steps)
    total = _sum(steps)
    return replace(
        total,
        tokens=round(total.tokens / count),
        seconds=total.seconds / np.float32(count),
        elapsed=total.elapsed / count,
    )

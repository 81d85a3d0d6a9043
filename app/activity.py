"""What the engine has been doing, beside what the hardware did meanwhile."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from app.monitoring.energy import Energy, energy_between
from app.monitoring.snapshot import SPEED, PhaseSpan, Snapshot, TimedStep, Work
from app.service.events import ChatEvent, LastEvent, Loaded, LoadedModel, Resized, Unloaded
from engine_ext import ExpertMap, Finished, Phase, PromptProgress, ReplyText, StepTimings
from monitor.history import Ring
from monitor.readings import Sample
from monitor.sampler import HISTORY_SECONDS, MIN_INTERVAL, HardwareSampler

_POINT_SECONDS = 0.5  # of writing, for each point of its speed
_POINTS_KEPT = 3 * round(HISTORY_SECONDS / _POINT_SECONDS)  # a short reply has three
_SPANS_KEPT, _STEPS_KEPT = 8192, 128
_RECENT_POINTS, _RECENT_STEPS, _RECENT_SECONDS = 2, 24, 5.0
_LAST_SAMPLE_SECONDS = 0.1  # the longest that a reply's end waits for its last reading of power


@dataclass
class _Reply:
    began: float
    reused: int
    read: int = 0
    read_at: float = 0
    first_token_at: float | None = None
    tokens: int = 0
    tokens_at_last_step: int = 0
    unplotted_tokens: int = 0
    unplotted_seconds: float = 0
    speeds: deque[float] = field(default_factory=lambda: deque(maxlen=_RECENT_POINTS))
    prompt: StepTimings | None = None
    steps: deque[StepTimings] = field(default_factory=lambda: deque(maxlen=_RECENT_STEPS))

    def spans(self, now: float) -> list[PhaseSpan]:
        first = self.first_token_at
        reading = PhaseSpan("prefill", self.began, now if first is None else first, self.read)
        return (
            [reading] if first is None else [reading, PhaseSpan("decode", first, now, self.tokens)]
        )


class Activity:
    """The chat service's observer. `record` runs on the engine's thread, the rest on any."""

    def __init__(
        self, sampler: HardwareSampler, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._sampler, self._clock = sampler, clock
        self._lock = threading.Lock()
        self.revision = 0  # grows with the engine's work, so that a reader can skip a redraw
        self._model: LoadedModel | None = None
        self._reply: _Reply | None = None
        self._work = Work(timings={})
        self._speeds = Ring(_POINTS_KEPT)
        self._spans: deque[PhaseSpan] = deque(maxlen=_SPANS_KEPT)
        self._steps: deque[TimedStep] = deque(maxlen=_STEPS_KEPT)

    def record(self, event: ChatEvent) -> ChatEvent:
        """Gives the event back, and a reply's `Finished` with its energy filled in."""
        if isinstance(event, Finished):
            event = self._with_energy(event)
        with self._lock:
            self._take(event)
        return event

    def snapshot(self, seconds: float = HISTORY_SECONDS) -> Snapshot:
        """With this much of the past."""
        now, sample = self._clock(), self._sampler.latest()
        with self._lock:
            reply, model, steps = self._reply, self._model, tuple(self._steps)
            work = self._work_in_progress(reply, now) if reply else self._work
            spans = [*self._spans, *(reply.spans(now) if reply else ())]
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

    def _take(self, event: ChatEvent) -> None:
        reply = self._reply
        if reply and isinstance(event, ReplyText):
            if event.seconds is not None:
                self._add_token(reply, event.seconds)
            return
        if isinstance(event, PromptProgress):
            self._add_progress(event)
        elif reply and isinstance(event, StepTimings):
            self._add_step(reply, event)
        elif isinstance(event, ExpertMap):
            self._work = replace(self._work, experts=event)
        elif isinstance(event, Resized):
            self._model = event.model
        elif reply and isinstance(event, LastEvent):
            self._end(reply, event if isinstance(event, Finished) else None)
        if isinstance(event, Loaded | Unloaded):
            self._model = event.model if isinstance(event, Loaded) else None
            self._work = Work(timings={})
        self.revision += 1

    def _add_progress(self, progress: PromptProgress) -> None:
        if self._reply is None:
            self._reply = _Reply(self._clock(), progress.done)
            self._mark_for_energy()
        self._reply.read, self._reply.read_at = progress.done - self._reply.reused, self._clock()

    def _add_token(self, reply: _Reply, seconds: float) -> None:
        reply.tokens += 1
        if reply.first_token_at is None:  # its time is the prompt's, and no speed of writing
            reply.first_token_at = self._clock()
            self._mark_for_energy()
            return
        reply.unplotted_tokens += 1
        reply.unplotted_seconds += seconds
        if reply.unplotted_seconds >= _POINT_SECONDS:
            self._add_point(reply)

    def _add_point(self, reply: _Reply) -> None:
        speed = reply.unplotted_tokens / reply.unplotted_seconds
        if not reply.speeds:  # so that one point makes a line
            self._speeds.add(reply.first_token_at or 0, {SPEED: speed})
        self._speeds.add(self._clock(), {SPEED: speed})
        reply.speeds.append(speed)
        reply.unplotted_tokens, reply.unplotted_seconds = 0, 0.0
        self.revision += 1

    def _add_step(self, reply: _Reply, step: StepTimings) -> None:
        self._steps.append(TimedStep(self._clock(), step))
        if step.phase == "prefill":
            reply.prompt = _sum([reply.prompt, step]) if reply.prompt else step
        else:
            reply.steps.append(step)
            reply.tokens_at_last_step = reply.tokens

    def _end(self, reply: _Reply, finished: Finished | None) -> None:
        now = self._clock()
        if reply.unplotted_seconds and not reply.speeds:
            self._add_point(reply)
        elif reply.unplotted_seconds:  # a few tokens alone would make a noisy point
            self._speeds.add(now, {SPEED: reply.speeds[-1]})
        self._speeds.add(now, {})  # between replies there is a gap, and no zero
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
        self._work, self._reply = work, None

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
        speed = sum(reply.speeds) / len(reply.speeds) if reply.speeds else None
        steps = _steps(speed, accepted, reply.tokens_at_last_step)
        reading = reply.read_at - reply.began
        sample = self._sampler.latest()
        return Work(
            phase="prefill" if reply.first_token_at is None else "decode",
            decode_tps=speed,
            prefill_tps=reply.read / reading if reply.read and reading else None,
            reading_seconds=reading,
            steps_per_second=steps or self._work.steps_per_second,
            depth=reply.reused + reply.read + reply.tokens,
            drafted=drafted,
            accepted=accepted,
            joules_per_token=self._recent_joules_per_token(reply, speed, now),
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

    def _metered_cards(self) -> tuple[str, ...]:
        """The model's cards, if any of them tells its power."""
        sample, cards = self._sampler.latest(), self._model.pci_addresses if self._model else ()
        gpus = [sample.gpu_at(card) for card in cards] if sample else []
        return cards if any(gpu and gpu.power_w for gpu in gpus) else ()

    def _mark_for_energy(self) -> None:
        """A sample at each edge of a phase keeps other times' power out of its energy."""
        if self._metered_cards():
            self._sampler.hurry()

    def _energy(self, start: float, end: float) -> Energy | None:
        if not (self._model and (cards := self._model.pci_addresses)):
            return None
        return energy_between(self._sampler.history.since(start), cards, start, end)

    def _with_energy(self, finished: Finished) -> Finished:
        if (reply := self._reply) is None:
            return finished
        now, sample = self._clock(), self._sampler.latest()
        self._mark_for_energy()
        if self._metered_cards() and sample and now - sample.time >= MIN_INTERVAL:
            self._sampler.after(sample.time, _LAST_SAMPLE_SECONDS)
        if (whole := self._energy(reply.began, now)) is None:
            return finished
        writing = self._energy(reply.first_token_at or now, now)
        each = writing.joules / (reply.tokens - 1) if writing and reply.tokens > 1 else None
        return replace(
            finished, joules=whole.joules, joules_per_token=each, power_scope=whole.scope
        )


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

"""One prompt, answered by two models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from app.chat.turn import Turn
from app.comparing.spare import share_hardware
from app.service.answerer import Answerer
from app.service.events import ChatEvent, LastEvent, LoadProgress
from app.service.job import Job
from app.service.service import ChatService
from app.service.waiting import ModelChoice
from engine_ext import Cancelled, Failed, Finished, ReplyRequest, ReplyText

Arrangement = Literal["at once", "both loaded", "no room"]

_SEED = 1  # the same for both, so that two quants part only where they differ


@dataclass
class Side:
    """One of the two models, with its reply so far."""

    name: str
    service: Answerer
    model: ModelChoice | None  # None for a server's
    reasoning: str = ""
    answer: str = ""
    loading: float | None = None
    finished: Finished | None = None
    problem: str = ""
    has_ended: bool = False

    @property
    def was_stopped(self) -> bool:
        if self.finished:
            return self.finished.reason == "cancelled"
        return self.has_ended and not self.problem

    def take(self, event: ChatEvent) -> None:
        self.loading = event.fraction if isinstance(event, LoadProgress) else None
        self.has_ended = isinstance(event, LastEvent)
        if isinstance(event, ReplyText):
            self.reasoning += event.reasoning
            self.answer += event.answer
        elif isinstance(event, Finished):
            self.finished = event
        elif isinstance(event, Failed):
            self.problem = event.message


class SideBySide:
    """One thread polls it.

    Two models on this PC are both loaded first, if the `spare` service has room for the second.
    They then answer at once, unless that would falsify their figures.
    """

    def __init__(
        self, sides: Sequence[Side], prompt: str, spare: ChatService, system_prompt: str = ""
    ) -> None:
        system = [{"role": "system", "content": system_prompt}] * bool(system_prompt.strip())
        self._request = ReplyRequest(
            [*system, {"role": "user", "content": prompt}], {"seed": _SEED}
        )
        self.sides, self._spare = sides, spare
        self.arrangement: Arrangement | None = None  # of two models on this PC, once it is known
        self._waiting = sorted(sides, key=_needs_load)
        self._running: list[tuple[Side, Turn]] = []
        self._loads = self._load_both()
        self._loading = next(self._loads, None)
        self.poll()

    @property
    def is_running(self) -> bool:
        return bool(self._waiting or self._running)

    def is_waiting(self, side: Side) -> bool:
        return side.loading is None and any(each is side for each in self._waiting)

    def poll(self) -> None:
        self._follow_load()
        for side, turn in self._running:
            for event in turn.poll():
                side.take(event)
            if side.was_stopped:  # as by "Free the GPU", after which nothing more may load
                self._drop_waiting()
        self._running = [(side, turn) for side, turn in self._running if not side.has_ended]
        if self._loading:
            return
        waiting, self._waiting = self._waiting, []
        for side in waiting:
            if any(self._must_wait(side, other) for other, _ in self._running):
                self._waiting.append(side)
            else:
                self._running.append((side, Turn(side.service, self._request, side.model)))

    def cancel(self) -> None:
        self._drop_waiting()
        for _, turn in self._running:
            turn.cancel()

    def _must_wait(self, side: Side, other: Side) -> bool:
        return side.service is other.service or self.arrangement == "both loaded"

    def _load_both(self) -> Iterator[tuple[Side, Job]]:
        """Each job has ended before the next begins."""
        first, second = self._waiting
        main, spare = first.service, self._spare
        if not (isinstance(main, ChatService) and first.model and second.model):
            return
        if first.model.needs_load(main.model):
            yield first, spare.unload()
            yield first, main.load(first.model.path, first.model.options, first.name)
        if first.model.needs_load(main.model) or first.model.path == second.model.path:
            return  # the first one's turn will say why it does not load
        if second.model.needs_load(spare.model):
            yield second, spare.load(second.model.path, second.model.options, second.name)
        self.arrangement = "no room"
        if main.model and spare.model:
            second.service = spare
            is_shared = share_hardware(main.model, spare.model)
            self.arrangement = "both loaded" if is_shared else "at once"

    def _follow_load(self) -> None:
        if not self._loading:
            return
        side, job = self._loading
        for event in job.poll():
            side.loading = event.fraction if isinstance(event, LoadProgress) else None
            if isinstance(event, Cancelled):
                self._drop_waiting()
            elif isinstance(event, LastEvent):
                self._loading = next(self._loads, None)

    def _drop_waiting(self) -> None:
        if self._loading:
            self._loading[1].cancel()
        self._loading = None
        while self._waiting:
            side = self._waiting.pop()
            side.has_ended, side.loading = True, None


def _needs_load(side: Side) -> bool:
    return bool(side.model and side.model.needs_load(side.service.model))

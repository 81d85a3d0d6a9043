"""One reply: the prompt is read, and tokens are drawn until something ends it."""

import time
from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine_ext._native import MAX_WINDOW, Cancel
from engine_ext.config import SamplingParams
from engine_ext.devices.profiler import DRAFTS
from engine_ext.errors import CancelledError
from engine_ext.events import Event, Finished, FinishReason, PromptProgress, StepTimings, Text
from engine_ext.graph.graph import Ids
from engine_ext.request import Constraint, PromptImage
from engine_ext.runtime.choosing import Chooser
from engine_ext.runtime.runner import Step
from engine_ext.runtime.sequence import TokenSequence, not_a_number
from engine_ext.runtime.snapshots.keeper import SHORTEST, Snapshots
from engine_ext.runtime.speculation.speculator import Speculator
from engine_ext.text.stream import TextStream
from engine_ext.text.tokenizer import Tokenizer

CHECKPOINT_SECONDS = 5.0  # of reading a prompt: the most that cancelling it loses
# A timed step cannot use a GPU's graphs. They are spaced so as to cost this share of the time.
TIMING_SHARE = 0.01
TIMING_INTERVALS = (0.3, 10)  # seconds


@dataclass(frozen=True, eq=False)
class Request:
    prompt: Ids
    pictures: Sequence[PromptImage]
    sampling: SamplingParams
    constraint: Constraint | None
    end_ids: Collection[int]
    owner: str | None
    cancel: Cancel


@dataclass
class _Tally:
    reused: int = 0
    resuming_seconds: float = 0
    read: int = 0
    reading_seconds: float = 0
    first_token_seconds: float | None = None
    drawn: int = 0
    drawing_seconds: float = 0
    reply_tokens: int = 0
    drafted: int = 0
    accepted: int = 0


class Generation:
    """Speeds count the engine's time alone, not what the reader of the events takes."""

    def __init__(
        self,
        sequence: TokenSequence,
        snapshots: Snapshots,
        speculator: Speculator,
        tokenizer: Tokenizer,
        request: Request,
    ) -> None:
        self._sequence = sequence
        self._snapshots = snapshots
        self._speculator = speculator
        self._request = request
        self._end_ids = request.end_ids
        self._text = TextStream(tokenizer, request.sampling.stop)
        self._chooser = Chooser(request.sampling, request.constraint, request.end_ids)
        self._tally = _Tally()
        self._next_timing = 0.0
        self._untimed_seconds = float("inf")

    def events(self) -> Iterator[Event]:
        tally = self._tally
        reason: FinishReason
        try:
            token = yield from self._read()
            reason = yield from self._reply(token)
        except CancelledError:
            reason = "cancelled"
        if held := self._text.flush():
            yield Text(held, 0)
        yield Finished(
            reason,
            len(self._request.prompt),
            tally.reused,
            tally.reply_tokens,
            tally.first_token_seconds,
            tally.read / tally.reading_seconds if tally.read else None,
            tally.drawn / tally.drawing_seconds if tally.drawn else None,
            tally.drafted,
            tally.accepted,
        )

    def _read(self) -> Generator[Event, None, int]:
        """Gives the reply's first token."""
        sequence, request, tally = self._sequence, self._request, self._tally
        prompt, began = request.prompt, time.perf_counter()
        tally.reused = self._snapshots.resume(prompt, request.pictures, request.owner)
        tally.resuming_seconds = time.perf_counter() - began
        yield PromptProgress(tally.reused, len(prompt))

        began = time.perf_counter()
        for step in self._steps():
            if len(sequence) == len(prompt):
                (token,) = self._draw(step, [])
            seconds = time.perf_counter() - began
            tally.read += step.tokens
            tally.reading_seconds += seconds
            yield PromptProgress(len(sequence), len(prompt))
            if step.seconds is not None:
                yield StepTimings("prefill", step.tokens, sequence.stages, step.seconds, seconds)
            began = time.perf_counter()
        tally.first_token_seconds = tally.resuming_seconds + tally.reading_seconds
        return token

    def _steps(self) -> Iterator[Step]:
        """The prompt ends with a window, any tail of which a later prompt can take back."""
        sequence, prompt, tally = self._sequence, self._request.prompt, self._tally
        window = max(len(sequence), len(prompt) - MAX_WINDOW)
        turns = _turns(prompt, self._end_ids) if sequence.recurrent else []
        due = CHECKPOINT_SECONDS
        for end in [*(each for each in turns if len(sequence) <= each < window), window]:
            for step in sequence.feed(
                prompt[len(sequence) : end], self._request.cancel, timed=True
            ):
                yield step
                if tally.reading_seconds >= due:
                    due = tally.reading_seconds + CHECKPOINT_SECONDS
                    self._snapshots.checkpoint()
            if end in turns:
                self._snapshots.checkpoint()
        yield from sequence.feed(prompt[window:], self._request.cancel, timed=not tally.read)

    def _reply(self, token: int) -> Generator[Event, None, FinishReason]:
        reason = yield from self._emit([token], self._tally.first_token_seconds or 0)
        if not reason:  # only now, so that the first token does not wait for it
            self._snapshots.checkpoint()
        self._speculator.start_reply()
        while not reason:
            drawn, seconds, timings = self._window(token)
            reason, token = (yield from self._emit(drawn, seconds / len(drawn))), drawn[-1]
            if timings:
                yield timings
                yield from filter(None, [self._sequence.runner.experts.map()])
        return reason

    def _window(self, token: int) -> tuple[list[int], float, StepTimings | None]:
        """Read the latest token with some guesses after it, and draw one token or more."""
        sequence, tally, began = self._sequence, self._tally, time.perf_counter()
        speculator, start, room = self._speculator, len(sequence), self._room()
        timed = began >= self._next_timing and not speculator.has_head_start
        widest = min(room, MAX_WINDOW, sequence.plan.limits.chunk)
        guesses = speculator.propose(sequence.followed_by(token), widest - 1)
        window, ahead = np.array([token, *guesses]), []
        if sequence.runner.can_run_ahead and not timed:
            ahead = speculator.look_ahead(room - len(window))
        guessed = time.perf_counter()
        (step,) = sequence.feed(window, self._request.cancel, timed=timed, then_perhaps=ahead)
        drawn = self._draw(step, guesses)
        sequence.rewind(start + len(drawn))
        speculator.learn(drawn, None if timed else time.perf_counter() - guessed)

        seconds = time.perf_counter() - began
        tally.drawn += len(drawn)
        tally.drawing_seconds += seconds
        tally.drafted += len(guesses)
        tally.accepted += sum(a == b for a, b in zip(guesses, drawn, strict=False))
        if step.seconds is None:
            self._untimed_seconds = seconds
            return drawn, seconds, None
        interval = np.clip((seconds - self._untimed_seconds) / TIMING_SHARE, *TIMING_INTERVALS)
        self._next_timing = began + seconds + interval
        table, stages = step.seconds, sequence.stages
        table[-1, stages.index(DRAFTS)] += guessed - began
        drafts = tally.drafted, tally.accepted
        return drawn, seconds, StepTimings("decode", step.tokens, stages, table, seconds, *drafts)

    def _room(self) -> int:
        """How many more tokens may be drawn."""
        left = self._sequence.plan.limits.context - len(self._sequence)
        most = self._request.sampling.max_tokens
        return min(left, most - self._tally.reply_tokens) if most else left

    def _draw(self, step: Step, guesses: list[int]) -> list[int]:
        if not (drawn := self._chooser.draw(self._sequence, step, guesses)):
            self._snapshots.distrust()
            raise not_a_number()
        return drawn

    def _emit(self, drawn: list[int], seconds: float) -> Generator[Text, None, FinishReason | None]:
        """Gives the reason if one of the tokens ends the reply."""
        for token in drawn:
            if token in self._end_ids:
                return "stop"
            self._tally.reply_tokens += 1
            text = self._text.push(token)
            reason = self._reason_to_end()
            yield Text(text + self._text.flush() if reason else text, seconds)
            if reason:
                return reason
        return None

    def _reason_to_end(self) -> FinishReason | None:
        written, request = self._tally.reply_tokens, self._request
        if self._text.stopped:
            return "stop"
        if written == request.sampling.max_tokens:
            return "length"
        is_full = len(request.prompt) + written > self._sequence.plan.limits.context
        return "context" if is_full else None


def _turns(prompt: Ids, end_ids: Collection[int]) -> list[int]:
    """Where later prompts may part from this one: after its first message, and before its last."""
    ends = np.flatnonzero(np.isin(prompt, list(end_ids))).tolist()
    return [end for end in dict.fromkeys(ends[:1] + ends[-2:-1]) if end >= SHORTEST]

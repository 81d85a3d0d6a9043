"""What the engine reports while it works."""

import logging
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from engine_ext.errors import EngineError

_log = logging.getLogger(__name__)

Phase = Literal["prefill", "decode"]
FinishReason = Literal["stop", "length", "context", "cancelled"]


@dataclass(frozen=True)
class PromptProgress:
    """`done` of the prompt's `total` tokens are in the cache."""

    done: int
    total: int


@dataclass(frozen=True)
class ImageProgress:
    """How far the encoding of a request's new images has come, from 0 to 1."""

    fraction: float
    tokens: int  # that its images take in a prompt


@dataclass(frozen=True)
class Sampled:
    """One token of a reply that has no parser."""

    token: int
    seconds: float  # since the token before; for the first, since its prompt was ready


@dataclass(frozen=True)
class Logprob:
    """A token's log-probability. As an event, it comes before that token's other events."""

    token: int
    text: bytes  # which may be part of a character
    logprob: float
    top: tuple["Logprob", ...] = ()  # the likeliest tokens at its place, the best first
    is_end: bool = False  # it ends the reply, and is no part of it


@dataclass(frozen=True)
class PromptLogprobs:
    """Of each token of the prompt but the first, which nothing predicts."""

    first: bytes
    rest: tuple[Logprob, ...]


@dataclass(frozen=True)
class ReplyText:
    """One token's worth of a reply. Both parts are empty while a character or a tag is open."""

    reasoning: str
    answer: str
    seconds: float | None  # since the token before; None for text that had been held back


@dataclass(frozen=True)
class StoppedAt:
    """The answer has reached this stop string, which is left out of it."""

    text: str


@dataclass(frozen=True)
class CallStarted:
    name: str


@dataclass(frozen=True)
class CallArguments:
    """More of the JSON text of the latest call. It stays unclosed if the reply is cut short."""

    text: str


@dataclass(frozen=True, eq=False)
class StepTimings:
    """Where one step's time went, by the device's clock. Only some steps are timed."""

    phase: Phase
    tokens: int
    stages: tuple[str, ...]
    seconds: NDArray[np.float32]  # [layers + 1, stages]; the last row is outside any layer
    elapsed: float = 0  # the same step by the host's clock
    drafted: int = 0  # in the step's replies so far, as in `Finished`
    accepted: int = 0


class Home(IntEnum):
    """Where an expert lives."""

    VRAM = 0
    RAM = 1
    DISK = 2


@dataclass(frozen=True, eq=False)
class ExpertMap:
    """The routed experts, as [layers that have any, experts]. It comes with a timed decode step."""

    homes: NDArray[np.uint8]  # each a `Home`
    heat: NDArray[np.float32]  # the share of recent tokens that picked it
    hit_rate: float | None  # the share of recent picks whose expert was on its layer's device
    layers: tuple[int, ...] = ()  # each row's


@dataclass(frozen=True)
class Finished:
    """The last event of a reply."""

    reason: FinishReason
    prompt_tokens: int
    reused_tokens: int
    reply_tokens: int
    first_token_seconds: float | None
    prefill_tps: float | None
    decode_tps: float | None
    drafted: int = 0  # draft tokens that were checked
    accepted: int = 0  # and those of them that were right
    # The engine cannot read power: these are for whoever passes the event on, and can.
    joules: float | None = None  # for the prompt and the reply
    joules_per_token: float | None = None  # while the reply was written
    power_scope: Literal["board", "chip"] | None = None


@dataclass(frozen=True)
class Encoded:
    """The last event of an encoding of images that no prompt waits for."""

    tokens: int  # that they take in a prompt


@dataclass(frozen=True)
class Cancelled:
    """The last event of cancelled work, unless it is a reply that began: that has `Finished`."""


@dataclass(frozen=True)
class Failed:
    """The last event of work that went wrong. `message` is one sentence for the user."""

    message: str
    error: Exception

    @staticmethod
    def of(error: Exception) -> "Failed":
        """Whatever is not the input's or the machine's fault is logged, and called a bug."""
        if isinstance(error, EngineError):
            message = str(error)
        elif isinstance(error, MemoryError):
            message = "There is not enough memory: close other programs, or choose a smaller model."
        else:
            _log.error("A request has met a bug", exc_info=error)
            message = (
                f"Arclight met a fault ({type(error).__name__}): please report it, with its log."
            )
        # A traceback would keep a half-loaded model's memory alive for as long as the event.
        error.__context__ = error.__cause__ = None
        return Failed(message, error.with_traceback(None))


@dataclass(frozen=True)
class EngineStats:
    """How busy the engine is. The two counts of tokens are totals since the load."""

    running: int = 0
    waiting: int = 0
    blocks_used: int = 0
    blocks_total: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0  # of those, the ones that came from the prefix cache


ReplyEvent = ReplyText | CallStarted | CallArguments | StoppedAt
Event = (
    ImageProgress
    | PromptProgress
    | Sampled
    | Logprob
    | PromptLogprobs
    | ReplyEvent
    | StepTimings
    | ExpertMap
    | Finished
    | Encoded
    | Cancelled
    | Failed
)

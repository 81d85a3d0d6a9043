"""What the engine reports while it works."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Phase = Literal["prefill", "decode"]
FinishReason = Literal["stop", "length", "context", "cancelled"]


@dataclass(frozen=True)
class PromptProgress:
    """`done` of the prompt's `total` tokens are in the cache."""

    done: int
    total: int


@dataclass(frozen=True)
class Text:
    """One sampled token. `text` is empty while a character or a stop string is still open."""

    text: str
    seconds: float  # since the token before; for the first, since the request began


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
    drafted: int = 0  # in the reply so far, as in `Finished`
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
    drafted: int = 0  # guessed tokens that were checked
    accepted: int = 0  # and those of them that were right
    # The engine cannot read power: these are for whoever passes the event on, and can.
    joules: float | None = None  # for the prompt and the reply
    joules_per_token: float | None = None  # while the reply was written
    power_scope: Literal["board", "chip"] | None = None


ReplyEvent = ReplyText | CallStarted | CallArguments | StoppedAt
Event = PromptProgress | Text | StepTimings | ExpertMap | Finished

"""What a caller asks of the engine."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from engine_ext.config import SamplingParams
from engine_ext.events import ReplyEvent

Ids = NDArray[np.int64]
RequestId = int


class Priority(IntEnum):
    NORMAL = 0
    HIGH = 1  # someone sits at the window or the terminal, and waits


class Constraint(Protocol):
    """Says which tokens may come next in a reply."""

    def restrict(self, logits: NDArray[np.float32]) -> None:
        """Set the logits of the others to minus infinity."""

    def accept(self, token: int) -> None:
        """This one has come."""


class Budget(Protocol):
    """Writes some of a reply's tokens itself. Unlike a constraint, it needs no logits."""

    def forced(self) -> int | None:
        """The token that must come next, if there is one."""

    def accept(self, token: int) -> None:
        """This one has come."""


class Parser(Protocol):
    """Turns a reply's tokens into text, reasoning and tool calls, and finds its stop strings."""

    @property
    def done(self) -> bool:
        """Whether the reply has reached its end, although the model would go on."""

    def push(self, token: int, seconds: float) -> list[ReplyEvent]:
        """What is certain now that this token has come."""

    def flush(self, cut_short: bool) -> list[ReplyEvent]:
        """What was held back, when no more tokens will come."""


@dataclass(frozen=True, eq=False)
class PromptImage:
    """Vectors that stand in for the embeddings of the tokens from `start` on."""

    start: int
    vectors: NDArray[np.float32]
    grid: tuple[int, int] | None = None  # rows and columns, where positions have three axes

    @property
    def end(self) -> int:
        return self.start + len(self.vectors)

    @cached_property
    def key(self) -> int:
        """Negative, and so unlike any token's id."""
        digest = hashlib.sha256(np.ascontiguousarray(self.vectors).data)
        digest.update(repr(self.grid).encode())
        return -1 - int.from_bytes(digest.digest()[:8]) // 2

    def within(self, start: int, end: int) -> tuple[slice, slice]:
        """Its part of the tokens from `start` up to `end`: among those, and among its own."""
        first = max(start, self.start)
        last = max(first, min(end, self.end))
        return slice(first - start, last - start), slice(first - self.start, last - self.start)


@dataclass(frozen=True, eq=False)
class Request:
    token_ids: Ids | list[int]
    sampling: SamplingParams = field(default_factory=SamplingParams)
    images: tuple[PromptImage, ...] = ()
    end_ids: frozenset[int] = frozenset()  # each ends the reply, and is no part of it
    question_end_ids: frozenset[int] = frozenset()  # with those, they end the prompt's messages
    constraint: Constraint | None = None
    budget: Budget | None = None
    logit_bias: Mapping[int, float] = field(default_factory=dict)
    logprobs: int | None = None  # report each token's, with this many of the likeliest
    prompt_logprobs: bool = False  # the prompt's too, for which all of it is computed
    prefill_only: bool = False  # end before the reply's first token
    token_bytes: Callable[[int], bytes] = lambda _token: b""  # for logprobs, and DRY's breakers
    parser: Parser | None = None  # without one, the reply comes as `Sampled` events
    priority: Priority = Priority.NORMAL
    client: str = ""  # those of one priority take turns
    owner: str | None = None  # without one, nothing of it reaches the disk

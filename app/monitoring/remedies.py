"""What a button can do about a verdict, and what that is forecast to gain."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from app.service.events import LoadedModel

if TYPE_CHECKING:
    from app.library import ModelEntry
    from engine_ext import EngineOptions, Machine, Placement

# "by hand" is for what only the user can do: the button then loads the model anew, and measures.
RemedyKind = Literal[
    "options", "smaller model", "new conversation", "quiet on", "quiet off", "by hand", "diagnose"
]


@dataclass(frozen=True)
class Remedy:
    advice: str
    kind: RemedyKind
    options: Mapping[str, Any] = field(default_factory=dict)  # None makes one automatic
    saves: float | None = None  # the share of a step's time, at the very most
    assumes: Literal["", "half the size", "copying"] = ""  # for it to save that

    @property
    def best_gain(self) -> float | None:
        """The new speed over the old, if all of that time were saved."""
        return 1 / (1 - self.saves) if self.saves and self.saves < 1 else None


def smaller_quant(entries: Iterable[ModelEntry], own: ModelEntry) -> ModelEntry | None:
    """The next smaller file of the same model, which loses the least."""
    smaller = (x for x in entries if x.online and x.bytes < own.bytes and x.is_quant_of(own))
    return max(smaller, key=lambda each: each.bytes, default=None)


def planned_gain(
    model: LoadedModel,
    remedy: Remedy,
    other: ModelEntry | None,
    find_machine: Callable[[EngineOptions], Machine],
) -> float | None:
    """The new speed over the old, by the memory plans. None if they see no gain. Slow."""
    from app.library.fit import plan_file

    options = replace(model.options, **remedy.options)
    after = _speed(plan_file(other.path if other else model.path, options, find_machine(options)))
    before = _speed(model.placement)
    return after / before if before and after and after > before else None


def _speed(plan: Placement | None) -> float | None:
    return statistics.geometric_mean(plan.decode_tps) if plan and plan.decode_tps else None

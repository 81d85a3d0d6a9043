"""What the library tells its callers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from app.library.address import Address
from app.library.names import model_name

if TYPE_CHECKING:
    from engine_ext import ModelTask

Ability = Literal["thinking", "tools", "pictures", "embedding", "reranking"]
Companion = Literal["projector", "draft head"]
PullStep = Literal["listing", "waiting", "limited", "checking", "downloading", "converting"]


@dataclass(frozen=True)
class ModelEntry:
    """One model, however many files it has."""

    name: str
    path: Path  # the first shard
    bytes: int
    architecture: str
    quant: str
    abilities: tuple[Ability, ...] = ()
    note: str = ""  # a sentence on what it lacks
    source: str = ""  # the program whose store it lies in
    repository: str | None = None  # where it was pulled from, and at which commit
    revision: str | None = None
    own_files: tuple[Path, ...] = ()  # those that the library wrote, and so may delete
    hashes: dict[str, str] = field(default_factory=dict)  # SHA-256, by the own file's name
    options: dict[str, Any] = field(default_factory=dict)  # `EngineOptions` for this model alone
    online: bool = field(default=True, compare=False)  # whether its file was there when listed

    @property
    def task(self) -> "ModelTask":
        if "embedding" in self.abilities:
            return "embedding"
        return "reranking" if "reranking" in self.abilities else "chat"

    def is_quant_of(self, other: "ModelEntry") -> bool:
        """Whether the two are files of one model, as far as their names tell."""
        own, others = (x.name.casefold().replace(x.quant.casefold(), "") for x in (self, other))
        is_alike = own == others or (self.repository and self.repository == other.repository)
        return bool(is_alike) and self.architecture == other.architecture

    def is_from(self, address: Address) -> bool:
        """What the address leaves open matches anything."""
        known_as = ("", self.quant.lower(), model_name(self.path.name).lower())
        return (
            (self.repository or "").lower() == address.repository.lower()
            and address.revision in (None, self.revision)
            and (address.choice or "").lower() in known_as
        )


@dataclass(frozen=True)
class PullProgress:
    """How far a step has come: in thousandths while converting, and otherwise in bytes.

    "waiting" is for another process that is fetching the same files. "limited" is for the hub's
    rate limit, and has as `done` the seconds that are left.
    """

    step: PullStep
    done: int
    total: int | None


OnPullProgress = Callable[[PullProgress], None]

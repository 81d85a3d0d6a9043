"""What goes where."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from engine_ext.config import EngineConfig
from engine_ext.devices import DeviceInfo

# The slowest place that holds any of the model.
Fit = Literal["vram", "ram", "disk", "none"]


class Tier(IntEnum):
    """Where an expert can live, the best first. Each lives in exactly one."""

    VRAM = 0
    MIRROR = 1  # pinned RAM, which the GPU can read
    RAM = 2
    FILE = 3


@dataclass(frozen=True)
class Part:
    """Consecutive layers on one device. The last part also has the head and the draft head."""

    device: DeviceInfo
    layers: range
    budget: int  # what the model may take of the device's memory
    reserve: int  # what is left free besides
    weights: int
    cache: int
    buffers: int
    draft: int = 0
    staging: int = 0  # where absent experts are put for the device to read
    resident_tokens: int | None = None  # of each layer's cache, if that is streamed
    host_cache: int = 0  # and then the whole of it, in pinned RAM
    runs_ahead: bool = False  # into the next step; its buffers then hold a copy of a slot
    streamed_layers: int = 0  # room for one of the processor's layers, if prompts pass them here
    displaced: int = 0  # or the weights that give way to that layer, of which RAM has a copy
    spare: int = 0  # of `budget`: what further sequences' slots may take
    # For each size of expert, in bytes: how many there are, and how many each tier has slots for.
    experts: Mapping[int, int] = field(default_factory=dict)
    slots: Mapping[Tier, Mapping[int, int]] = field(default_factory=dict)

    @property
    def on_gpu(self) -> bool:
        return self.device.family != "cpu"

    @property
    def streams_layers(self) -> bool:
        return bool(self.streamed_layers or self.displaced)

    @property
    def own_tier(self) -> Tier:
        """Where an expert is that the device computes without help."""
        return Tier.VRAM if self.on_gpu else Tier.RAM

    @property
    def fixed_bytes(self) -> int:
        """All that it needs before any expert."""
        return self.weights + self.cache + self.buffers + self.draft + self.streamed_layers

    @property
    def all_expert_bytes(self) -> int:
        return sum(size * count for size, count in self.experts.items())

    @property
    def complete(self) -> bool:
        """Whether the device has a slot for every expert."""
        return self.expert_bytes(self.own_tier) >= self.all_expert_bytes

    def expert_bytes(self, *tiers: Tier) -> int:
        return sum(size * n for tier in tiers for size, n in self.slots.get(tier, {}).items())

    @property
    def bytes_by_use(self) -> dict[str, int]:
        """In the device's own memory."""
        return {
            "weights": self.weights,
            "experts": self.expert_bytes(self.own_tier),
            "cache": self.cache,
            "buffers": self.buffers + self.staging + self.streamed_layers,
            **({"draft": self.draft} if self.draft else {}),
        }


@dataclass(frozen=True)
class Account:
    """One of the places that hold the model. Memory that a GPU shares with the PC is RAM's."""

    name: str
    budget: int | None  # the disk has no limit
    bytes_by_use: Mapping[str, int]

    @property
    def nbytes(self) -> int:
        return sum(self.bytes_by_use.values())


@dataclass(frozen=True)
class Placement:
    """If the fit is "none", `summary` is the refusal, and there are no parts."""

    fit: Fit
    summary: str
    config: EngineConfig
    ram_budget: int
    parts: tuple[Part, ...] = ()
    decode_tps: tuple[float, float] | None = None  # an estimate, without speculation
    notes: tuple[str, ...] = ()  # why, a sentence each

    @property
    def context(self) -> int:
        return self.config.context

    @property
    def chunk(self) -> int:
        return self.config.chunk

    @property
    def accounts(self) -> list[Account]:
        """Each card, and then the RAM and the disk if they hold anything."""
        cards, ram = [], Counter[str]()
        for part in self.parts:
            if part.device.kind == "discrete":
                cards.append(Account(part.device.name, part.budget, part.bytes_by_use))
            else:
                ram.update(part.bytes_by_use)
            if part.on_gpu:
                ram["experts"] += part.expert_bytes(Tier.RAM)
                ram["buffers"] += part.displaced
                ram["cache"] += part.host_cache
                ram["mirror"] += part.expert_bytes(Tier.MIRROR)
        disk = Counter(experts=sum(part.expert_bytes(Tier.FILE) for part in self.parts))
        others = [Account("RAM", self.ram_budget, dict(+ram)), Account("Disk", None, dict(+disk))]
        return cards + [each for each in others if each.nbytes]

    @property
    def drafts(self) -> bool:
        """Whether the draft head is loaded."""
        return any(part.draft for part in self.parts)

    @property
    def ram_bytes(self) -> int:
        return sum(each.nbytes for each in self.accounts if each.name == "RAM")


def amount(nbytes: float) -> str:
    if nbytes >= 2**30:
        return f"{nbytes / 2**30:,.2f} GiB"
    return f"{nbytes / 2**20:,.1f} MiB" if nbytes >= 2**20 else f"{nbytes / 2**10:,.0f} KiB"

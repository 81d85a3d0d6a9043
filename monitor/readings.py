"""What a source can tell, and how several sources' accounts of one card become one.

None means unknown: a reading is never zero for want of a value.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, Protocol, TypeVar, get_args

PowerScope = Literal["board", "chip"]
VramScope = Literal["card", "user"]  # "user": only this user's programs are counted
ActivityScope = Literal["card", "user", "awake"]  # time awake is an upper bound on activity
Throttle = Literal["heat", "power", "current", "power supply", "voltage", "clock setting", "other"]
Raw = dict[str, object]  # what a source was told, before any arithmetic

Number = TypeVar("Number", int, float)

INTEL = 0x8086
UNRESIZED_BAR_BYTES = 256 << 20


@dataclass(frozen=True, kw_only=True)
class Gpu:
    name: str | None = None
    pci_address: str  # "0000:03:00.0"
    integrated: bool | None = None
    power_w: float | None = None  # the mean since the sample before
    power_scope: PowerScope | None = None
    power_limit_w: float | None = None
    temperature_c: float | None = None
    memory_temperature_c: float | None = None
    vram_used_bytes: int | None = None
    vram_scope: VramScope | None = None
    vram_total_bytes: int | None = None
    vram_bytes_per_s: float | None = None  # read and written
    activity_percent: float | None = None  # of the busiest engine
    activity_scope: ActivityScope | None = None
    clock_mhz: float | None = None  # actual, so 0 while the chip sleeps
    memory_clock_mhz: float | None = None
    fan_rpm: float | None = None  # the fastest fan
    fan_percent: float | None = None
    throttle_reasons: tuple[Throttle, ...] | None = None  # empty if it runs freely
    pcie_generation: int | None = None
    pcie_width: int | None = None
    pcie_max_generation: int | None = None
    pcie_max_width: int | None = None
    resizable_bar: bool | None = None
    sources: tuple[str, ...] = ()
    unavailable: Mapping[str, str] = field(default_factory=dict)  # why a reading is None

    @property
    def throttled(self) -> bool | None:
        return None if self.throttle_reasons is None else bool(self.throttle_reasons)


@dataclass(frozen=True, kw_only=True)
class System:
    cpu_percent: float | None = None  # of all logical cores together
    app_cpu_percent: float | None = None  # this process's part of that
    ram_used_bytes: int | None = None
    ram_total_bytes: int | None = None
    app_ram_bytes: int | None = None
    swap_used_bytes: int | None = None
    swap_total_bytes: int | None = None
    swap_in_bytes_per_s: float | None = None
    disk_read_bytes_per_s: float | None = None
    disk_write_bytes_per_s: float | None = None


@dataclass(frozen=True)
class Sample:
    """What could be read at one moment."""

    time: float  # by `time.monotonic`
    unix_time: float
    system: System = field(default_factory=System)
    gpus: tuple[Gpu, ...] = ()  # by PCI address
    problems: Mapping[str, str] = field(default_factory=dict)  # why a source gave nothing

    def gpu_at(self, pci_address: str | None) -> Gpu | None:
        return next((gpu for gpu in self.gpus if gpu.pci_address == pci_address), None)


class SourceError(Exception):
    """A source has nothing to give for now. The message says why, after the source's name."""


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, SourceError) else f"failed ({error!r})"


class Source(Protocol):
    name: str

    def read(self, raw: Raw | None = None) -> Sequence[Gpu | System]:
        """It notes in `raw` all that it was told. Rates come from the second call on."""

    def close(self) -> None: ...


def pci_address(domain: int, bus: int, device: int, function: int) -> str:
    return f"{domain:04x}:{bus:02x}:{device:02x}.{function:x}"


def positive(value: Number | None) -> Number | None:
    """For readings where drivers say 0 or -1 when they do not know."""
    return value if value is not None and 0 < value < float("inf") else None


def celsius(value: float | None) -> float | None:
    """A sensor that cannot be read says 0, or all ones."""
    return value if value is not None and 0 < value < 200 else None


class Scope(NamedTuple):
    field: str  # which says what kind a reading is
    kinds: tuple[str, ...]  # the best first


SCOPES = {
    "power_w": Scope("power_scope", get_args(PowerScope)),
    "vram_used_bytes": Scope("vram_scope", get_args(VramScope)),
    "activity_percent": Scope("activity_scope", get_args(ActivityScope)),
}


def merge(accounts: Iterable[Gpu]) -> tuple[Gpu, ...]:
    """One `Gpu` for each address. A reading comes from the first account of the best kind."""
    by_address: dict[str, list[Gpu]] = {}
    for account in accounts:
        by_address.setdefault(account.pci_address, []).append(account)
    return tuple(_merge_gpu(by_address[address]) for address in sorted(by_address))


def _merge_gpu(accounts: list[Gpu]) -> Gpu:
    values: dict[str, Any] = {}
    for each in fields(Gpu):
        given = (getattr(account, each.name) for account in accounts)
        values[each.name] = next((value for value in given if value is not None), None)
    for reading, (scope, kinds) in SCOPES.items():
        known = [account for account in accounts if getattr(account, reading) is not None]
        best = min(known, key=lambda account: kinds.index(getattr(account, scope)), default=None)
        values |= {name: getattr(best, name, None) for name in (reading, scope)}
    values["sources"] = tuple(dict.fromkeys(name for each in accounts for name in each.sources))
    values["unavailable"] = {
        reading: reason
        for account in reversed(accounts)
        for reading, reason in account.unavailable.items()
        if values[reading] is None
    }
    return Gpu(**values)

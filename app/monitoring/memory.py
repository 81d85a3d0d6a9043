"""What fills each card's memory and the RAM: the engine's plan, beside the measured use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from monitor.readings import Gpu, Sample

if TYPE_CHECKING:
    from engine_ext import Part, Placement

OTHERS = "others"


@dataclass(frozen=True)
class MemoryUse:
    name: str
    pci_address: str | None  # None for the RAM
    total: int | None
    uses: Mapping[str, int]  # the engine's, and `OTHERS` where the whole use can be read

    @property
    def used(self) -> int:
        return sum(self.uses.values())


def memory_uses(plan: Placement | None, sample: Sample) -> list[MemoryUse]:
    """The cards, also those in use that no source can read, and then the RAM."""
    gpus = {gpu.pci_address: gpu for gpu in sample.gpus if not gpu.integrated}
    parts: dict[str, list[Part]] = {}
    for part in plan.parts if plan else ():
        if part.device.kind == "discrete":
            address = part.device.pci_address or part.device.id
            gpus.setdefault(address, Gpu(name=part.device.name, pci_address=address))
            parts.setdefault(address, []).append(part)
    found = [_vram(gpu, parts.get(address, [])) for address, gpu in sorted(gpus.items())]

    ram, system = dict(held_in(plan, "RAM")), sample.system
    if system.ram_used_bytes is not None:
        ram[OTHERS] = system.ram_used_bytes - sum(ram.values())
    found.append(MemoryUse("RAM", None, system.ram_total_bytes, +Counter(ram)))
    return [usage for usage in found if usage.uses]


def held_in(plan: Placement | None, account: str) -> Mapping[str, int]:
    accounts = plan.accounts if plan else []
    return next((each.bytes_by_use for each in accounts if each.name == account), {})


def _vram(gpu: Gpu, parts: list[Part]) -> MemoryUse:
    uses, total = Counter[str](), gpu.vram_total_bytes
    for part in parts:
        uses.update(part.bytes_by_use)
        total = total or part.device.memory_bytes
    if gpu.vram_used_bytes is not None:
        uses[OTHERS] = gpu.vram_used_bytes - uses.total()
    return MemoryUse(gpu.name or "", gpu.pci_address, total, +uses)

"""A memory plan and a machine in a few words, for lists of models."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from engine_ext import Machine, Placement


FitWords = Literal[
    "All in VRAM",
    "All on the GPU",
    "Experts in RAM",
    "Partly in RAM",
    "All in RAM",
    "Partly from disk",
    "Does not fit",
]


def fit_in_words(plan: Placement) -> FitWords:
    if plan.fit == "ram":
        if not any(part.on_gpu for part in plan.parts):
            return "All in RAM"
        return "Experts in RAM" if plan.parts[0].on_gpu else "Partly in RAM"
    if plan.fit == "vram":
        return "All in VRAM" if plan.parts[0].device.kind == "discrete" else "All on the GPU"
    return "Partly from disk" if plan.fit == "disk" else "Does not fit"


def speed_in_words(plan: Placement) -> str:
    return f"est. {speeds} tok/s" if (speeds := speed_range(plan)) else ""


def speed_range(plan: Placement) -> str:
    """Rounded, so as to claim no more than is known."""
    if plan.decode_tps is None:
        return ""
    low, high = (f"{float(f'{each:.{2 if each >= 10 else 1}g}'):,g}" for each in plan.decode_tps)
    return f"{low}–{high}"


def machine_in_words(machine: Machine) -> list[str]:
    """Each card or else the processor, and then the RAM."""
    gpus = [
        f"{each.name}, {each.memory_bytes / 2**30:.0f} GiB"
        if each.kind == "discrete" and each.memory_bytes
        else each.name
        for each in machine.gpus
    ]
    return [*(gpus or [machine.cpu.name]), f"{machine.ram_bytes / 2**30:.0f} GiB RAM"]

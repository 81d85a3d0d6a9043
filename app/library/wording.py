"""A memory plan and a machine in a few words, for lists of models."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine_ext import Machine, Placement


def fit_in_words(plan: Placement) -> str:
    if plan.fit == "ram":
        if not any(part.on_gpu for part in plan.parts):
            return "All in RAM"
        return "Experts in RAM" if plan.parts[0].on_gpu else "Partly in RAM"
    if plan.fit == "vram" and plan.parts[0].device.kind != "discrete":
        return "All on the GPU"
    return {"vram": "All in VRAM", "disk": "Partly from disk", "none": "Does not fit"}[plan.fit]


def speed_in_words(plan: Placement) -> str:
    """Rounded, so as to claim no more than is known."""
    if plan.decode_tps is None:
        return ""
    low, high = (f"{float(f'{each:.{2 if each >= 10 else 1}g}'):,g}" for each in plan.decode_tps)
    return f"est. {low}–{high} tok/s"


def machine_in_words(machine: Machine) -> list[str]:
    """Each card or else the processor, and then the RAM."""
    gpus = [
        f"{each.name}, {each.memory_bytes / 2**30:.0f} GiB"
        if each.kind == "discrete" and each.memory_bytes
        else each.name
        for each in machine.gpus
    ]
    return [*(gpus or [machine.cpu.name]), f"{machine.ram_bytes / 2**30:.0f} GiB RAM"]

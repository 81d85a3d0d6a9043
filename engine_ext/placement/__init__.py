"""The memory plan: what goes where, decided from headers and hardware before anything is loaded."""

from engine_ext.placement.machine import Machine, find_machine
from engine_ext.placement.parts import Account, Fit, Part, Placement, Tier
from engine_ext.placement.planner import plan_memory
from engine_ext.placement.sizes import ModelSizes

__all__ = [
    "Account",
    "Fit",
    "Machine",
    "ModelSizes",
    "Part",
    "Placement",
    "Tier",
    "find_machine",
    "plan_memory",
]

"""A second engine, which holds one more model if there is room beside the first."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from app.monitoring.activity import Activity
from app.service.events import LoadedModel
from app.service.service import ChatService
from app.service.worker import OpenEngine, Report, open_real_engine
from engine_ext import EngineError, EngineOptions

if TYPE_CHECKING:
    from engine_ext import Cancel, Engine, Machine, Placement

Planner = Callable[[EngineOptions, "Machine"], "Placement"]


def spare_service(
    main: ChatService, activity: Activity, open_engine: OpenEngine | None = None
) -> ChatService:
    """Its loads fail unless the model runs beside that of `main` as well as it would alone."""

    def open_beside(path: Path, options: EngineOptions, report: Report, cancel: Cancel) -> Engine:
        from app.library.fit import plan_file
        from engine_ext import find_machine

        def plan(options: EngineOptions, machine: Machine) -> Placement:
            return plan_file(path, options, machine)

        first = main.model.placement if main.model else None
        chosen = first and options_beside(first, plan, options, find_machine(options))
        if not chosen:
            raise EngineError("There is no room for a second model.")
        return (open_engine or open_real_engine)(path, chosen, report, cancel)

    return ChatService(activity.record, open_beside, rest_after=activity.rest_after)


def options_beside(
    first: Placement, plan: Planner, options: EngineOptions, machine: Machine
) -> EngineOptions | None:
    """None if it would be slower there. `machine` has the RAM that is free now, and idle cards."""
    alone = plan(
        options, replace(machine, usable_ram_bytes=machine.usable_ram_bytes + first.ram_bytes)
    )
    if alone.fit != "vram" and (machine.gpus or alone.fit != "ram"):
        return None
    # The first model's cache grows into some of what its plan leaves spare.
    held = {x.device.id: sum(x.bytes_by_use.values()) + x.spare // 2 for x in first.parts}
    cards = tuple(
        replace(x, free_bytes=max(1, (x.free_bytes or x.memory_bytes or 0) - held[x.id]))
        if x.id in held and x.kind == "discrete"
        else x
        for x in machine.gpus
    )
    tries = [(replace(options, device=x.id), (x,)) for x in cards if x.id not in held]
    for each, gpus in (*tries, (options, cards)):
        if plan(each, replace(machine, gpus=gpus)).fit == alone.fit:
            return each
    return None


def share_hardware(first: LoadedModel, second: LoadedModel) -> bool:
    """Whether either would slow the other, or be charged with its energy."""
    plans = [each.placement for each in (first, second)]
    cards = [part.device for plan in plans if plan for part in plan.parts]
    are_whole = all(plan and plan.fit == "vram" for plan in plans)
    are_apart = len({each.id for each in cards if each.kind == "discrete"}) == len(cards)
    return not (are_whole and are_apart)

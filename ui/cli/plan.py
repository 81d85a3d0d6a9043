"""`arclight plan`: what goes where, and why."""

from argparse import Namespace

from app.models.options import OptionLayers
from engine_ext import (
    Account,
    DeviceError,
    Part,
    Placement,
    Tier,
    amount,
    find_draft_head,
    find_machine,
    open_model,
    plan_memory,
)
from ui.cli import streams
from ui.cli.arguments import engine_options
from ui.cli.loading import named_model


def run(arguments: Namespace) -> None:
    model = named_model(arguments.model)
    options = OptionLayers(engine_options(arguments)).resolve(model.options)
    file = open_model(model.path)
    plan = plan_memory(file, options, find_machine(options), find_draft_head(file, options))
    if arguments.json:
        streams.print_json({"model": file.name, **_as_json(plan)})
    if plan.fit == "none":
        raise DeviceError(plan.summary)
    if not arguments.json:
        _print_for_people(plan)


def _as_json(plan: Placement) -> dict[str, object]:
    return {
        "fit": plan.fit,
        "summary": plan.summary,
        "context": plan.context,
        "prefill_chunk": plan.chunk,
        "estimated_decode_tps": plan.decode_tps,
        "places": [
            {"name": each.name, "room_bytes": each.budget, "bytes": dict(each.bytes_by_use)}
            for each in plan.accounts
        ],
        "devices": [_part_as_json(part) for part in plan.parts],
        "notes": plan.notes,
    }


def _part_as_json(part: Part) -> dict[str, object]:
    return {
        "id": part.device.id,
        "name": part.device.name,
        "first_layer": part.layers.start,
        "layers": len(part.layers),
        "reserve_bytes": part.reserve,
        "expert_bytes": {tier.name.lower(): part.expert_bytes(tier) for tier in Tier},
    }


def _print_for_people(plan: Placement) -> None:
    print(plan.summary, end="\n\n")
    facts = [("Context", f"{plan.context:,} tokens"), ("Prompt chunk", f"{plan.chunk:,} tokens")]
    facts += [
        (f"Layers {part.layers[0]} to {part.layers[-1]}", f"{part.device.name} ({part.device.id})")
        for part in plan.parts
    ]
    if plan.decode_tps:
        low, high = (f"{each:,.{0 if each >= 10 else 1}f}" for each in plan.decode_tps)
        facts.append(("Decode", f"{low} to {high} tok/s (an estimate)"))
    streams.print_table(facts)
    print()
    uses = list(dict.fromkeys(use for each in plan.accounts for use in each.bytes_by_use))
    heading = ("PLACE", *(use.upper() for use in uses), "TOTAL", "ROOM")
    streams.print_table([heading, *(_row(each, uses) for each in plan.accounts)])
    if plan.notes:
        print("", *plan.notes, sep="\n")


def _row(account: Account, uses: list[str]) -> tuple[str, ...]:
    figures = [*map(account.bytes_by_use.get, uses), account.nbytes, account.budget]
    return account.name, *(amount(each) if each else "-" for each in figures)

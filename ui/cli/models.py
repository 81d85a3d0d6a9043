"""`arclight models`: the library."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from app.errors import AppError
from app.library import Library, ModelEntry, catalogue, wording
from app.library.address import Address, parse_address
from app.library.ownership import is_there, named
from engine_ext import EngineOptions
from ui.cli import streams
from ui.cli.arguments import engine_options
from ui.cli.progress import library_progress

if TYPE_CHECKING:
    from app.library.local import Findings
    from app.library.preview import Preview
    from engine_ext import Placement

_JSON_FIELDS = (
    *("name", "path", "bytes", "architecture", "quant"),
    *("abilities", "online", "repository", "revision"),
)


def run(arguments: Namespace) -> None:
    actions: dict[str, Callable[[Library, Namespace], None]] = {
        "list": _list,
        "catalogue": _catalogue,
        "search": _search,
        "show": _show,
        "pull": _pull,
        "add": _add,
        "find": _find,
        "remove": _remove,
        "folder": _folder,
    }
    actions[arguments.action](Library(), arguments)


def _list(library: Library, arguments: Namespace) -> None:
    entries = library.entries()
    if arguments.json:
        streams.print_json([_record(entry) for entry in entries])
    elif entries:
        _print_entries(entries)
    else:
        streams.note("The library is empty: fill it with `arclight models pull` or `add`.")


def _catalogue(library: Library, arguments: Namespace) -> None:
    from app.library import fit
    from engine_ext import find_machine

    options = EngineOptions(**engine_options(arguments))
    machine = find_machine(options)
    plans = {each: fit.plan_suggestion(each, options, machine) for each in catalogue.suggestions()}
    best = fit.recommend(plans, fit.too_large_for_the_disk(library.free_bytes(), library.entries()))
    if arguments.json:
        streams.print_json(
            [
                {"name": each.title, "address": str(each.address), "bytes": each.bytes}
                | {"licence": family.licence, "abilities": family.abilities}
                | {"fit": plans[each].fit, "estimated_decode_tps": plans[each].decode_tps}
                | {"recommended": each is best}
                for family in catalogue.families()
                for each in family.models
            ]
        )
        return
    rows = [(x.title, _size(x.bytes), *_fit(plan), str(x.address)) for x, plan in plans.items()]
    streams.print_table([("NAME", "SIZE", "FIT", "SPEED", "ADDRESS"), *rows])
    print(f"\nThe best for {' and '.join(wording.machine_in_words(machine))} is {best.title}:")
    print(f"  arclight models pull {best.address}")


def _search(_library: Library, arguments: Namespace) -> None:
    from app.library import browsing

    if results := browsing.search(" ".join(arguments.words)):
        rows = [(each.repository, f"{each.downloads:,}", f"{each.likes:,}") for each in results]
        streams.print_table([("REPOSITORY", "DOWNLOADS", "LIKES"), *rows])
    else:
        streams.note("Nothing in GGUF format has those words: try fewer.")


def _show(_library: Library, arguments: Namespace) -> None:
    from app.library import browsing

    repository = browsing.look_up(_address(arguments.repository))
    selections = [each.selection for each in repository.offers]
    rows = [(each.quant, _size(each.bytes), each.name) for each in selections]
    streams.print_table([("QUANT", "DOWNLOAD", "NAME"), *rows])
    plan = _plan(browsing.inspect(repository.likeliest.address), arguments)
    print(f"\n{repository.likeliest.selection.quant}: {plan.summary} {_fit(plan)[1]}".rstrip())


def _pull(library: Library, arguments: Namespace) -> None:
    def require_fit(preview: Preview) -> None:
        if (plan := _plan(preview, arguments)).fit == "none":
            raise AppError(f"{plan.summary.rstrip('.')}, or fetch it all the same with --anyway.")

    address, check = _address(arguments.repository), None if arguments.anyway else require_fit
    with library_progress() as report:
        entry = library.pull(address, arguments.quant, report, check)
    if entry.note:
        streams.note(entry.note)
    print(entry.name)


def _add(library: Library, arguments: Namespace) -> None:
    with library_progress() as report:
        added = library.add_all(arguments.path, report, arguments.quant)
    _note_passed_over(added)
    print(*(each.name for each in added.models), sep="\n")


def _find(library: Library, arguments: Namespace) -> None:
    found = library.find()
    _note_passed_over(found)
    if not found.models:
        streams.note("LM Studio, Ollama and the hub's cache have no model that the library lacks.")
    elif arguments.add:
        print(*(each.name for each in library.keep(found.models)), sep="\n")
    else:
        _print_entries(found.models)


def _remove(library: Library, arguments: Namespace) -> None:
    address = None if named(library.entries(), arguments.name) else parse_address(arguments.name)
    if address and library.discard(address):
        streams.note(f"Deleted the unfinished download of {address}.")
        return
    entry = library.remove(arguments.name)
    kept = "" if entry.path in entry.own_files else f", and left {entry.path} where it is"
    streams.note(f"Removed {entry.name}{kept}.")


def _folder(library: Library, arguments: Namespace) -> None:
    if arguments.path:
        library.set_folder(arguments.path)
    print(library.folder())


def _address(text: str) -> Address:
    if address := parse_address(text):
        return address
    if is_there(Path(text)):
        raise AppError(f"{text} is on this PC already: use `arclight models add`.")
    raise AppError(f"{text!r} is not a hub repository: give owner/name, or its link.")


def _plan(preview: Preview, arguments: Namespace) -> Placement:
    from app.library import fit
    from engine_ext import find_machine

    options = EngineOptions(**engine_options(arguments))
    return fit.plan_headers(preview.model, preview.draft, options, find_machine(options))


def _fit(plan: Placement) -> tuple[str, str]:
    return wording.fit_in_words(plan), wording.speed_in_words(plan)


def _size(nbytes: int | None) -> str:
    return "unknown" if nbytes is None else f"{nbytes / 2**30:.2f} GiB"


def _record(entry: ModelEntry) -> dict[str, object]:
    return {name: getattr(entry, name) for name in _JSON_FIELDS} | {"path": str(entry.path)}


def _print_entries(entries: list[ModelEntry]) -> None:
    rows = [
        (x.name, _size(x.bytes), x.architecture, f"{x.path}{'' if x.online else ' (offline)'}")
        for x in entries
    ]
    streams.print_table([("NAME", "SIZE", "ARCHITECTURE", "PATH"), *rows])


def _note_passed_over(findings: Findings) -> None:
    for reason in findings.passed_over:
        streams.note(f"Left out: {reason}")

"""How a model would run on this PC, by the engine's own memory plan, and which model to advise."""

import functools
import math
import statistics
from collections.abc import Collection, Mapping
from pathlib import Path

from app.library import catalogue
from app.library.catalogue import Suggestion
from app.library.entry import ModelEntry
from app.library.staging import SPARE_BYTES
from engine_ext import (
    EngineConfig,
    EngineOptions,
    KVType,
    Machine,
    ModelFile,
    ModelSizes,
    Placement,
    find_draft_head,
    open_model,
    plan_memory,
    task_of,
)

# In tokens a second, at the middle of the estimate.
MIN_SPEED = 3  # slow, yet more use than the starter's quick nonsense
GOOD_SPEED = 10  # faster than people read
AMPLE_SPEED = 40  # more is worth no loss of quality
_MERIT_OF_TWICE_THE_SPEED = 10


def plan_suggestion(each: Suggestion, options: EngineOptions, machine: Machine) -> Placement:
    sizes = _suggestion_sizes(each, options.spec != 0)
    return plan_memory(sizes, options, machine)


def plan_headers(
    model: ModelFile, draft: ModelFile | None, options: EngineOptions, machine: Machine
) -> Placement:
    if task_of(model) != "chat":
        return _plan_for_search(model, machine)
    return plan_memory(model, options, machine, draft if options.spec != 0 else None)


def plan_file(path: Path, options: EngineOptions, machine: Machine) -> Placement:
    """Raises `ModelFileError`, or `OSError` if the file is gone."""
    changed = path.stat().st_mtime_ns, path.parent.stat().st_mtime_ns  # a head may come beside it
    sizing = EngineOptions(spec=options.spec, mtp=options.mtp, lora=options.lora)
    sizes = _file_sizes(path, changed, sizing)
    return plan_memory(sizes, options, machine)


def too_large_for_the_disk(free_bytes: int | None, entries: list[ModelEntry]) -> set[Suggestion]:
    """What is here already, whole or as a shared file, needs no more room."""
    here = {sha256 for each in entries for sha256 in each.hashes.values()}
    return {
        each
        for each in catalogue.suggestions()
        if free_bytes is not None
        and not any(map(each.matches, entries))
        and sum(x.bytes for x in each.all_files if x.sha256 not in here) + SPARE_BYTES > free_bytes
    }


def recommend(
    plans: Mapping[Suggestion, Placement], too_large: Collection[Suggestion]
) -> Suggestion:
    """The best of the models that run well, or else the fastest. The disk must have room for it."""

    def speed(each: Suggestion) -> float:
        return statistics.geometric_mean(plans[each].decode_tps or (1,))

    def worth(each: Suggestion) -> float:
        return each.merit + _MERIT_OF_TWICE_THE_SPEED * math.log2(min(speed(each), AMPLE_SPEED))

    useful = (x for x in plans if x.merit and not x.starter and x not in too_large)
    usable = [x for x in useful if plans[x].fit in ("vram", "ram") and speed(x) >= MIN_SPEED]
    if good := [each for each in usable if speed(each) >= GOOD_SPEED]:
        return max(good, key=worth)
    return max(usable, key=speed, default=catalogue.starter())


def _plan_for_search(model: ModelFile, machine: Machine) -> Placement:
    """Such a model has no cache to size and no experts to place."""
    config = EngineConfig(context=0, chunk=0, kv=KVType.F16)
    if model.nbytes > machine.ram_bytes:
        return Placement("none", "This model is larger than the RAM.", config, machine.ram_bytes)
    summary = "A model for search. It runs on the processor, beside the chat model."
    return Placement("ram", summary, config, machine.ram_bytes)


@functools.cache
def _suggestion_sizes(each: Suggestion, drafts: bool) -> ModelSizes:
    model, draft = each.outlines()
    return ModelSizes.of(model, draft if drafts else None)


@functools.lru_cache(maxsize=256)
def _file_sizes(path: Path, _changed: tuple[int, int], options: EngineOptions) -> ModelSizes:
    file = open_model(path)
    return ModelSizes.of(file, find_draft_head(file, options), options.lora)

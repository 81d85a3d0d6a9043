"""A memory plan's sentences."""

from collections.abc import Iterator, Sequence

from engine_ext.config import EngineOptions
from engine_ext.placement.fitting import Shortage
from engine_ext.placement.parts import Fit, Part, Tier, amount
from engine_ext.placement.sizes import ModelSizes

NO_ROOM_FOR_DRAFTS = "The draft head is left out: its memory does more good as it is used."


def summary(parts: Sequence[Part], fit: Fit) -> str:
    gpus = [part for part in parts if part.on_gpu]
    names = " and ".join(part.device.name for part in gpus) or "the processor"
    if fit == "vram":
        return f"All of it fits on {names}."
    experts = sum(part.all_expert_bytes for part in parts)
    clauses = []
    if gpus and not parts[0].on_gpu:
        clauses.append(f"{len(parts[0].layers)} of {parts[-1].layers.stop} layers on the processor")
    if gpus and experts:
        resident = sum(part.expert_bytes(Tier.VRAM) for part in gpus)
        place = "in VRAM" if gpus[0].device.kind == "discrete" else "on the GPU"
        clauses.append(f"{100 * resident // experts}% of the experts {place}")
    if fit == "disk":
        unread = sum(part.expert_bytes(Tier.FILE) for part in parts)
        share = f"{-(-100 * unread // experts)}%" + ("" if gpus else " of the experts")
        return f"It runs on {names}, with {' and '.join([*clauses, share])} read from the disk."
    if not clauses:
        return "It runs on the processor, from RAM."
    return f"It runs on {names}, with {' and '.join(clauses)}; the rest is in RAM."


def refusal(
    shortage: Shortage, context: int, fitting_context: int | None, options: EngineOptions
) -> str:
    lack = amount(shortage.needed - shortage.budget)
    if fitting_context:
        remedy = f"choose a context of {fitting_context:,} tokens, which fits"
    elif shortage.place != "RAM":
        remedy = "give that card fewer layers, or set the layer split to auto"
    elif options.ram_limit_mib and shortage.budget == options.ram_limit_mib << 20:
        remedy = f"raise the RAM limit by {lack}, or choose a model that much smaller"
    else:
        remedy = f"free {lack} by closing other programs, or choose a model that much smaller"
    place = "of RAM" if shortage.place == "RAM" else f"on {shortage.place}"
    return (
        f"With a context of {context:,} tokens the model needs at least {amount(shortage.needed)} "
        f"{place}, where there is room for {amount(shortage.budget)}: {remedy}."
    )


def notes(
    sizes: ModelSizes, options: EngineOptions, parts: Sequence[Part], context: int, chunk: int
) -> tuple[str, ...]:
    sentences = [sentence for part in parts for sentence in _of_part(part, options)]
    if not options.context and context < sizes.longest_context:
        sentences.append(
            f"The context is {context:,} of the model's {sizes.longest_context:,} tokens, "
            "the largest that runs well here."
        )
    if options.prefill_chunk and chunk < min(options.prefill_chunk, context):
        sentences.append(f"The prompt chunk is cut to {chunk:,} tokens, to fit.")
    if options.device.strip().lower() != "cpu" and len(parts) > 1 and not parts[0].on_gpu:
        sentences.append(
            "The dense weights and the cache overfill the VRAM, so layers stay in RAM."
        )
    return tuple(dict.fromkeys(sentences))


def _of_part(part: Part, options: EngineOptions) -> Iterator[str]:
    if not part.on_gpu:
        return
    name = part.device.name
    if part.device.kind != "discrete":
        yield f"{name} has no memory of its own, so what it holds counts as RAM."
    elif not part.device.free_bytes:
        yield f"The free memory of {name} cannot be read, so the plan goes by its total."
    yield f"{amount(part.reserve)} of {name} is left for its kernels and for other programs."
    if part.resident_tokens:
        yield f"The cache lies in RAM, with {part.resident_tokens:,} tokens of it in VRAM."
    if part.expert_bytes(Tier.RAM) and options.miss_route != "cpu":
        cause = "RAM is too short for a mirror"
        if part.expert_bytes(Tier.MIRROR):
            cause = "Only part of the RAM can be pinned"
        yield f"{cause}, so the processor computes the experts that are not mirrored."

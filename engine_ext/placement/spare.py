"""Shares out the memory that a lone sequence has no use for, among further ones."""

from dataclasses import replace

from engine_ext.graph.layout import MAX_BUFFER
from engine_ext.placement.parts import Part, Placement
from engine_ext.placement.sizes import ModelSizes, pools_of

MAX_SPARE_TOKENS = {"discrete": 131072, "integrated": 8192, "cpu": 8192}  # by the device's kind


def with_spare(plan: Placement) -> Placement:
    """The parts that live in RAM share what is left of it, and some of its reserve."""
    in_ram = [part for part in plan.parts if part.device.kind != "discrete"]

    def spare(part: Part) -> int:
        own = part.budget - sum(part.bytes_by_use.values())
        if part.device.kind == "discrete":
            return own
        shared = (plan.ram_budget - plan.ram_bytes) // len(in_ram)
        return min(own, shared) if part.on_gpu else shared + part.reserve // 4

    return replace(plan, parts=tuple(replace(p, spare=max(0, spare(p))) for p in plan.parts))


def spare_blocks(sizes: ModelSizes, plan: Placement, limit: int | None) -> int:
    """KV blocks beyond one context. They get half of what is spare, and none that experts want."""
    config, parts = plan.config, plan.parts
    if any(part.resident_tokens or not part.complete for part in parts):
        return 0
    blocks = (config.parallel - 1) * config.blocks_for(config.context)
    for part in parts:
        layers = [*sizes.layers[part.layers.start : part.layers.stop]]
        layers += [sizes.draft] if part.draft and sizes.draft else []
        costs = [pool.token_bytes[config.kv] * config.block_size for pool in pools_of(layers)]
        blocks = min(blocks, MAX_SPARE_TOKENS[part.device.kind] // config.block_size)
        if costs:
            addressable = MAX_BUFFER // max(costs) - config.num_blocks()
            blocks = int(min(blocks, part.spare // 2 // sum(costs), addressable))
    return max(0, blocks if limit is None else min(blocks, limit))

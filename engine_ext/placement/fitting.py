"""Fits a model to some GPUs and the RAM, for one configuration."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from engine_ext.config import EngineConfig
from engine_ext.graph.layout import SLAB_BYTES
from engine_ext.placement.budgets import Budget, Budgets
from engine_ext.placement.command_graphs import relay_graph_bytes
from engine_ext.placement.parts import Part, Tier
from engine_ext.placement.sizes import ModelSizes, cache_bytes, pools_of

STREAMING_BYTES = 384 << 20  # covers the link's work while a layer's other ops run
SPARE_SLOTS = 48  # in RAM, for each size of expert: a swap writes its victim there first

Slots = dict[int, int]  # by the size of the expert


@dataclass(frozen=True)
class Shortage:
    """Why there is no fit."""

    place: str
    needed: int
    budget: int


@dataclass(frozen=True)
class Fitting:
    sizes: ModelSizes
    budgets: Budgets
    gpus: Sequence[Budget]
    config: EngineConfig
    resident_tokens: int | None = None  # if the GPUs stream their caches
    pipelined: bool = False

    def parts(self, starts: Sequence[int] | None = None) -> tuple[Part, ...] | Shortage:
        """`starts` gives each GPU's first layer. Otherwise the GPUs take all that they can."""
        count = len(self.sizes.layers)
        choices = (self._starts(first) for first in range(count - len(self.gpus) + 1))
        for choice in [starts] if starts else choices if self.gpus else ():
            bounds = pairwise([*choice, count])
            cards = [
                self._bare(gpu, range(*ends)) for gpu, ends in zip(self.gpus, bounds, strict=True)
            ]
            # The room for streaming is given up only if not one layer would fit beside it.
            streaming = self._with_streamed_layers(cards[0])
            is_last_resort = not starts and choice[0] == count - len(self.gpus)
            if not is_last_resort or self._least(streaming) <= streaming.budget:
                cards[0] = streaming
            full = next((card for card in cards if self._least(card) > card.budget), None)
            if full and starts:
                return Shortage(full.device.name, self._least(full), full.budget)
            if not full:
                return self._with_experts(cards)
        return self._with_experts([])

    def _starts(self, first: int) -> list[int]:
        """Shares the layers from `first` on in proportion to the cards' budgets."""
        sizes, count = self.sizes, len(self.sizes.layers)
        if len(self.gpus) == 1:
            return [first]
        costs = [
            each.weights + cache_bytes([each], self.config) + each.expert * sizes.experts
            for each in sizes.layers[first:]
        ]
        ends = list(accumulate(costs, initial=0))
        empty = [range(0)] * (len(self.gpus) - 1) + [range(count, count)]
        free = [
            max(1, gpu.nbytes - self._bare(gpu, layers).fixed_bytes)
            for gpu, layers in zip(self.gpus, empty, strict=True)
        ]
        starts = [first]
        for cards, before in enumerate(accumulate(free[:-1]), 1):
            goal = ends[-1] * before / sum(free)
            allowed = range(starts[-1] + 1, count - len(free) + cards + 1)
            starts.append(min((abs(ends[at - first] - goal), at) for at in allowed)[1])
        return starts

    def _bare(self, budget: Budget, indices: range) -> Part:
        """A part with no slot for an expert yet."""
        sizes, layers = self.sizes, self.sizes.layers[indices.start : indices.stop]
        is_last, drafting = indices.stop == len(sizes.layers), 0
        if is_last and (draft := sizes.draft):
            drafting = draft.weights + cache_bytes([draft], self.config) + sizes.draft_buffers
        on_gpu = budget.device.family != "cpu"
        per_token = sizes.buffers_per_token if on_gpu else sizes.cpu_buffers_per_token
        buffers = per_token * self.config.chunk + sizes.decode_buffers
        routed = Counter(each.expert for each in layers if each.expert)
        part = Part(
            budget.device,
            indices,
            budget.nbytes,
            budget.reserve,
            weights=sum(each.weights for each in layers) + is_last * sizes.head_weights,
            cache=cache_bytes(layers, self.config),
            buffers=buffers + is_last * sizes.head_buffers,
            draft=drafting,
            experts={size: count * sizes.experts for size, count in routed.items()},
        )
        if self.pipelined and part.on_gpu and indices.start == 0 < len(indices) < len(sizes.layers):
            state = sum(each.state for each in layers)
            part = replace(part, runs_ahead=True, buffers=part.buffers + state)
        return self._with_streaming(part) if part.on_gpu else part

    def _with_streamed_layers(self, card: Part) -> Part:
        """Experts have their own way to the GPU, so this is for dense layers alone."""
        layers = self.sizes.layers[: card.layers.start]
        if not layers or any(each.expert for each in layers):
            return card
        pools = max(sum(pool.nbytes(self.config) for pool in each.pools) for each in layers)
        weights, state = max(each.weights for each in layers), sum(each.state for each in layers)
        room = weights + pools + state
        # It must lie in one slab, and the largest of several is at least half full.
        if 1.1 * room <= min(card.weights, SLAB_BYTES // 2):
            return replace(card, displaced=room)
        return replace(card, streamed_layers=room)

    def _with_streaming(self, card: Part) -> Part:
        layers = self.sizes.layers[card.layers.start : card.layers.stop]
        config, resident = self.config, self.resident_tokens
        pools = [each for each in pools_of(layers) if each.can_stream]
        if not (resident and resident < config.context and pools):
            return card
        whole = sum(each.nbytes(config) for each in pools)
        staging = 2 * max(each.nbytes(config) for each in pools)  # one layer's keys and values
        kept = round(sum(each.token_bytes[config.kv] for each in pools) * resident)
        cache = card.cache - whole + kept + staging
        return replace(card, cache=cache, resident_tokens=resident, host_cache=whole)

    def _lacking(self, part: Part) -> Part:
        """The part as it is once any of its experts is absent."""
        sizes = self.sizes
        if not part.experts:
            return part
        change = sizes.gpu_buffers_change if part.on_gpu else sizes.cpu_buffers_change
        staging = staging_bytes(part, sizes.experts, sizes.decode_experts)
        graphs = relay_graph_bytes(part.device, sum(part.experts.values()) // sizes.experts)
        buffers = part.buffers + change * self.config.chunk + graphs
        return replace(part, staging=staging, buffers=buffers)

    def _least(self, card: Part) -> int:
        return min(_without_experts(self._lacking(card)), card.fixed_bytes + card.all_expert_bytes)

    def _with_experts(self, cards: list[Part]) -> tuple[Part, ...] | Shortage:
        first = cards[0].layers.start if cards else len(self.sizes.layers)
        parts = [self._bare(self.budgets.cpu, range(first))] if first else []
        everything = sum(card.all_expert_bytes for card in cards)
        parts += [self._with_cache(card, everything) for card in cards]

        ram = self.budgets.cpu.nbytes
        taken = sum(sum(p.bytes_by_use.values()) for p in parts if p.device.kind != "discrete")
        taken += sum(part.host_cache for part in parts)
        wanted = [_with_spares(part) for part in parts]
        if taken + sum(map(_total, wanted)) <= ram:
            return self._in_ram(parts, wanted)

        # What is read from the file needs somewhere to land.
        if not parts[0].on_gpu:
            lacking = self._lacking(parts[0])
            taken += _without_experts(lacking) - _without_experts(parts[0])
            parts[0] = lacking
        fewest = [
            {size: min(count, self.sizes.decode_experts + 1) for size, count in each.items()}
            for each in wanted
        ]
        needed = taken + sum(map(_total, fewest))
        if needed > ram:
            return Shortage("RAM", needed, ram)
        share = (ram - needed) / (sum(map(_total, wanted)) - sum(map(_total, fewest)))
        return tuple(
            _with_file(part, {s: few[s] + int(share * (all[s] - few[s])) for s in few})
            for part, all, few in zip(parts, wanted, fewest, strict=True)
        )

    def _with_cache(self, card: Part, all_cards_experts: int) -> Part:
        wanted, free = card.all_expert_bytes, card.budget - card.fixed_bytes
        allowed = wanted
        if self.budgets.expert_cache is not None and wanted:
            allowed = self.budgets.expert_cache * wanted // all_cards_experts
        lacking = self._lacking(card)
        left = card.budget - _without_experts(lacking)
        if wanted <= min(free, allowed) or left < 0:
            return replace(card, slots={Tier.VRAM: card.experts})
        slots = _share_of(card.experts, min(left, allowed, wanted - 1))
        return replace(lacking, slots={Tier.VRAM: slots})

    def _in_ram(self, parts: list[Part], wanted: list[Slots]) -> tuple[Part, ...]:
        """As much as may be pinned is the mirror."""
        absent = sum(_total(each) for part, each in zip(parts, wanted, strict=True) if part.on_gpu)
        shared = sum(sum(p.bytes_by_use.values()) for p in parts if p.device.kind == "integrated")
        pinnable = max(0, self.budgets.pinnable - shared - sum(part.host_cache for part in parts))
        placed = []
        for part, slots in zip(parts, wanted, strict=True):
            share = _total(slots) * pinnable // absent if part.on_gpu and absent else 0
            mirror = _share_of(slots, share)
            paged = {size: count - mirror[size] for size, count in slots.items()}
            placed.append(replace(part, slots={**part.slots, Tier.MIRROR: mirror, Tier.RAM: paged}))
        return tuple(placed)


def staging_bytes(part: Part, experts: int, decode_experts: int) -> int:
    """What a part needs once any expert is absent. The counts are one layer's."""
    if not part.experts:
        return 0
    streamed = min(STREAMING_BYTES, part.budget // 24) // max(part.experts)
    return max(min(streamed, experts), decode_experts) * max(part.experts)


def _without_experts(part: Part) -> int:
    return part.fixed_bytes + part.staging


def _total(slots: Mapping[int, int]) -> int:
    return sum(size * count for size, count in slots.items())


def _share_of(slots: Mapping[int, int], nbytes: int) -> Slots:
    """The same share of each size, within `nbytes`."""
    total = _total(slots)
    return {size: count * min(nbytes, total) // max(total, 1) for size, count in slots.items()}


def _absent(part: Part) -> Slots:
    resident = part.slots.get(Tier.VRAM, {})
    return {size: count - resident.get(size, 0) for size, count in part.experts.items()}


def _with_spares(part: Part) -> Slots:
    """The slots that a part would like in RAM."""
    return {
        size: absent + min(SPARE_SLOTS, absent, part.experts[size] - absent)
        for size, absent in _absent(part).items()
    }


def _with_file(part: Part, in_ram: Slots) -> Part:
    """Nothing is pinned when RAM is this short: any slot must be able to take any expert."""
    in_file = {size: max(0, count - in_ram[size]) for size, count in _absent(part).items()}
    return replace(part, slots={**part.slots, Tier.RAM: in_ram, Tier.FILE: in_file})

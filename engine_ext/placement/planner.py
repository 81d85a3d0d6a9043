"""Resolves each automatic option: the cards, the context, the chunk and the KV pool."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from engine_ext._native import MAX_DECODE_TOKENS
from engine_ext.config import EngineConfig, EngineOptions, KVType
from engine_ext.devices import DeviceInfo
from engine_ext.errors import DeviceError
from engine_ext.placement import speed, wording
from engine_ext.placement.budgets import Budget, Budgets
from engine_ext.placement.fitting import Fitting, Shortage
from engine_ext.placement.machine import Machine
from engine_ext.placement.parts import Fit, Part, Placement, Tier
from engine_ext.placement.sizes import USUAL_CONTEXT, ModelSizes, pools_of
from engine_ext.placement.spare import spare_blocks, with_spare
from engine_ext.weights.model_file import ModelFile

SHORT_CONTEXT, SHORTEST_CONTEXT = 4096, 512
SMALL_CHUNK, SMALLEST_CHUNK, LARGE_CHUNK = 512, 16, 4096
MAX_WHOLE_IMAGE = 1152  # tokens: no tower of a model whose images are read whole gives more
# The share of decode speed that is kept, for a usual context, a longer one, and a large chunk.
KEPT_FOR_USUAL_CONTEXT, KEPT_FOR_LONG_CONTEXT, KEPT_FOR_CHUNK = 0.85, 0.96, 0.9
KEPT_FOR_DRAFTS = 0.75  # and for the draft head, which wins back more than that
KEPT_FOR_WINDOWS = 0.97  # and for the sliding windows of further sequences
CACHE_SHARE_OF_RAM = 0.25
STREAMED_CONTEXT, RESIDENT_TOKENS = 65536, 32768


def plan_memory(
    model: ModelFile | ModelSizes,
    options: EngineOptions,
    machine: Machine,
    draft: ModelFile | None = None,
) -> Placement:
    """It touches neither the disk nor a device. A model that does not fit has the fit "none"."""
    if isinstance(model, ModelFile):
        model = ModelSizes.of(model, draft, options.lora)
    plan = _plan(model, options, machine)
    if model.draft and not options.mtp and plan.fit != "vram":
        plain = _plan(replace(model, draft=None), options, machine)
        if (
            plain.decode_tps
            and (plan.decode_tps or (0,))[0] < KEPT_FOR_DRAFTS * plain.decode_tps[0]
        ):
            return replace(plain, notes=(*plain.notes, wording.NO_ROOM_FOR_DRAFTS))
    return plan


def with_parts(plan: Placement, parts: tuple[Part, ...]) -> Placement:
    """The plan, after its experts' slots have changed."""
    fit = _fit_of(parts)
    return replace(plan, parts=parts, fit=fit, summary=wording.summary(parts, fit))


def _fit_of(parts: Sequence[Part]) -> Fit:
    if any(part.expert_bytes(Tier.FILE) for part in parts):
        return "disk"
    return "vram" if all(part.on_gpu and part.complete for part in parts) else "ram"


def kv_type(options: EngineOptions, devices: Sequence[DeviceInfo]) -> KVType:
    if options.kv == "auto":
        return KVType.INT8 if any(each.family != "cpu" for each in devices) else KVType.F16
    return KVType[options.kv.upper()]


@dataclass(frozen=True)
class _Try:
    config: EngineConfig
    parts: tuple[Part, ...]
    tps: float

    @property
    def context(self) -> int:
        return self.config.context

    @property
    def chunk(self) -> int:
        return self.config.chunk

    @property
    def fit(self) -> Fit:
        return _fit_of(self.parts)

    def keeps(self, share: float, of: "_Try") -> bool:
        """Whether it is nearly as fast, and newly needs neither the disk nor the CPU."""
        newly_on_disk = self.fit == "disk" != of.fit
        newly_on_cpu = of.parts[0].on_gpu and not self.parts[0].on_gpu
        return self.tps >= share * of.tps and not (newly_on_disk or newly_on_cpu)


class _Planner:
    def __init__(
        self,
        sizes: ModelSizes,
        options: EngineOptions,
        machine: Machine,
        budgets: Budgets,
        gpus: Sequence[Budget],
    ) -> None:
        self._sizes, self._options, self._machine = sizes, options, machine
        self._budgets, self._gpus = budgets, gpus
        self._starts = _given_starts(options.layer_split, len(gpus), len(sizes.layers))

    def plan(self) -> Placement:
        options, ram = self._options, self._budgets.cpu.nbytes
        shortest = options.context or min(self._sizes.longest_context, SHORT_CONTEXT)
        best = self.attempt(shortest)
        if isinstance(best, Shortage):
            attempts = map(self.attempt, _halvings(shortest, min(shortest, SHORTEST_CONTEXT)))
            fitting = next((each for each in attempts if isinstance(each, _Try)), None)
            if options.context or not fitting:
                instead = fitting.context if fitting else None
                refusal = wording.refusal(best, shortest, instead, options)
                return Placement("none", refusal, self._config(shortest, SMALLEST_CHUNK), ram)
            best = fitting
        elif not options.context:
            best = self._with_longer_context(best, USUAL_CONTEXT, KEPT_FOR_USUAL_CONTEXT)
        if not options.prefill_chunk:
            best = self._with_largest_chunk(best)
        # A CPU reads a prompt beyond the usual context too slowly.
        on_gpus = all(part.device.kind != "cpu" for part in best.parts)
        if not options.context and best.context == USUAL_CONTEXT and on_gpus:
            best = self._with_longer_context(
                best, self._sizes.longest_context, KEPT_FOR_LONG_CONTEXT
            )

        best = self._with_spare_blocks(self._with_more_windows(best), ram)
        low, high = (best.tps * factor for factor in speed.SPREAD)
        notes = wording.notes(self._sizes, options, best.parts, best.context, best.chunk)
        summary = wording.summary(best.parts, best.fit)
        return with_spare(
            Placement(best.fit, summary, best.config, ram, best.parts, (low, high), notes)
        )

    def attempt(self, context: int, chunk: int | None = None) -> _Try | Shortage:
        """With the chunk, or else the largest smaller one that fits."""
        image = min(self._options.image_tokens, MAX_WHOLE_IMAGE) * self._sizes.whole_images
        chunk = min(chunk or self._options.prefill_chunk or max(SMALL_CHUNK, image), context)
        tried = self._try(self._config(context, chunk))
        if isinstance(tried, Shortage) and chunk > SMALLEST_CHUNK:
            return self.attempt(context, chunk // 2)
        return tried

    def _try(self, config: EngineConfig) -> _Try | Shortage:
        parts = self._parts(config)
        if isinstance(parts, Shortage):
            return parts
        return _Try(config, parts, speed.decode_tps(self._sizes, parts, self._machine.threads))

    def _config(self, context: int, chunk: int) -> EngineConfig:
        options, kv = self._options, kv_type(self._options, [gpu.device for gpu in self._gpus])
        parallel = options.parallel or MAX_DECODE_TOKENS  # as many as one run takes
        slides = any(pool.window for pool in pools_of(self._sizes.layers))
        windows = 1 if slides and not options.parallel else None
        return EngineConfig(context, chunk, kv, parallel, 0, options.block_size, windows)

    def _with_more_windows(self, lone: _Try) -> _Try:
        """A window can take a gigabyte, so further ones get only what a lone sequence can spare."""
        for count in _halvings(lone.config.parallel, 2) if lone.config.full_windows else ():
            more = self._try(replace(lone.config, full_windows=count))
            if isinstance(more, Shortage) or more.fit != lone.fit:
                continue
            if self._runs_well(more, lone, KEPT_FOR_WINDOWS):
                return more
        return lone

    def _with_spare_blocks(self, best: _Try, ram: int) -> _Try:
        plan = with_spare(Placement(best.fit, "", best.config, ram, best.parts))
        blocks = spare_blocks(self._sizes, plan, self._options.max_spare_blocks)
        config = replace(best.config, spare_blocks=blocks)
        starts = [part.layers.start for part in best.parts if part.on_gpu]
        parts = self._parts(config, starts) if blocks else best.parts
        return best if isinstance(parts, Shortage) else _Try(config, parts, best.tps)

    def _parts(
        self, config: EngineConfig, starts: list[int] | None = None
    ) -> tuple[Part, ...] | Shortage:
        """Unless the user has chosen, a long cache is streamed where its VRAM is of use."""
        options, resident = self._options, self._options.kv_resident
        pipelined = options.pipeline_windows != "off" and options.spec != 0
        fitting = Fitting(self._sizes, self._budgets, self._gpus, config, resident, pipelined)
        parts = fitting.parts(starts or self._starts)
        on_cards = all(gpu.device.kind == "discrete" for gpu in self._gpus)
        is_roomy = not isinstance(parts, Shortage) and _fit_of(parts) == "vram"
        if resident is not None or config.context < STREAMED_CONTEXT or is_roomy or not on_cards:
            return parts
        streamed = replace(fitting, resident_tokens=RESIDENT_TOKENS).parts(self._starts)
        return parts if isinstance(streamed, Shortage) else streamed

    def _with_longer_context(self, short: _Try, limit: int, kept: float) -> _Try:
        best, limit = short, min(limit, self._sizes.longest_context)
        while best.context < limit:
            longer = self.attempt(min(2 * best.context, limit), short.chunk)
            if isinstance(longer, Shortage) or not self._runs_well(longer, short, kept):
                break
            best = longer
        return best

    def _runs_well(self, longer: _Try, yardstick: _Try, kept: float) -> bool:
        in_ram = sum(part.cache for part in longer.parts if part.device.kind != "discrete")
        in_ram += sum(part.host_cache for part in longer.parts)
        return (
            longer.keeps(kept, yardstick)
            and longer.chunk == yardstick.chunk
            and in_ram <= CACHE_SHARE_OF_RAM * self._budgets.cpu.nbytes
            and (longer.fit == yardstick.fit or longer.context <= USUAL_CONTEXT)
        )

    def _with_largest_chunk(self, small: _Try) -> _Try:
        """A chunk reads each expert once, so large ones pay on a GPU and when the disk is read."""
        if small.fit != "disk" and all(part.device.kind == "cpu" for part in small.parts):
            return small
        attempts = (self.attempt(small.context, n) for n in _halvings(LARGE_CHUNK, 2 * SMALL_CHUNK))
        fitting = (each for each in attempts if isinstance(each, _Try) and each.fit == small.fit)
        return next((each for each in fitting if each.keeps(KEPT_FOR_CHUNK, small)), small)


def _plan(sizes: ModelSizes, options: EngineOptions, machine: Machine) -> Placement:
    """If no layer fits a GPU, the defaults are those of the CPU."""
    plan = _planner(sizes, options, machine).plan()
    if machine.gpus and plan.parts and not plan.parts[-1].on_gpu:
        return _Planner(sizes, options, machine, Budgets.of(machine, options), ()).plan()
    return plan


def _planner(sizes: ModelSizes, options: EngineOptions, machine: Machine) -> _Planner:
    """A second card adds room but no speed, so it is used only if it is needed or asked for."""
    budgets = Budgets.of(machine, options)
    if len(budgets.gpus) > 1 and "," not in options.device and options.layer_split == "auto":
        alone = _Planner(sizes, options, machine, budgets, budgets.gpus[:1])
        usual = alone.attempt(options.context or min(sizes.longest_context, USUAL_CONTEXT))
        if len(sizes.layers) < len(budgets.gpus) or (
            isinstance(usual, _Try) and usual.fit == "vram"
        ):
            return alone
    return _Planner(sizes, options, machine, budgets, budgets.gpus)


def _halvings(largest: int, smallest: int) -> Iterator[int]:
    while largest > smallest:
        yield largest
        largest //= 2
    yield smallest


def _given_starts(split: str, cards: int, layers: int) -> list[int] | None:
    """Each card's first layer, if the user has chosen."""
    if cards > layers:
        raise DeviceError(f"The model has {layers} layers for {cards} cards: choose fewer cards.")
    if split.strip().lower() == "auto":
        return None
    counts = [word.strip() for word in split.split(",")]
    if cards < 2:
        raise DeviceError(
            "A layer split needs two cards: set it to auto, or choose a device such as sycl:0,1."
        )
    if len(counts) != cards - 1 or not all(n.isdecimal() and len(n) < 6 and int(n) for n in counts):
        example = ",".join([str(layers // cards)] * (cards - 1))
        raise DeviceError(
            f"The layer split {split!r} does not suit {cards} cards: use auto, or give the number "
            f"of layers on each card but the last, such as {example}."
        )
    starts = list(accumulate(map(int, counts), initial=0))
    if starts[-1] >= layers:
        raise DeviceError(
            f"The layer split {split} leaves nothing for the last card: "
            f"the model has {layers} layers, so give the others fewer."
        )
    return starts

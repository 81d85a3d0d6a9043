"""What limits the speed, and the one change that would help most, from what was measured."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import truediv
from typing import TYPE_CHECKING, Literal

import numpy as np

from app.monitoring.memory import OTHERS, held_in, memory_uses
from app.monitoring.remedies import Remedy
from app.monitoring.snapshot import Snapshot, Work
from app.service.events import LoadedModel
from engine_ext import Phase
from monitor.history import HistoryTable
from monitor.readings import Gpu, Sample, Throttle
from monitor.words import amount

if TYPE_CHECKING:
    from engine_ext import Part

LINK, CPU, DISK, OTHER_GPU = WAITS = tuple(
    f"wait for {what}" for what in ("link", "CPU", "disk", "other card")
)

# Shares of a step's time from which something counts as its limit.
_WAITING_SHARE, _SLOW_LAYERS_SHARE, _ATTENTION_SHARE = 0.25, 0.35, 0.4
_BANDWIDTH_SHARE = 0.55  # of the measured bandwidth
_OTHER_PROGRAMS_PERCENT = 25  # of the processor
_SWAPPING_BYTES_PER_S = 5e6
_LONG_READING_SECONDS = 2
_DEEP_TOKENS = 2048
_MIN_CONTEXT = 4096  # that a remedy leaves
_PACED_DUTY = 0.9
_CLOCK_NOISE = 0.03
_DRAFTS_SAVE = 1 - 1 / 2.2  # as benchmarks/speculation.py measured on a reply that copies
_WORTH_FREEING = 0.1  # of a card's memory

_SMALLER = "Choose a smaller quant or a smaller model: there is then less to read for each token."


# Each completes "Limited by".
Limit = Literal[
    "quiet mode",
    "heat",
    "the disk",
    "the PCIe link",
    "the CPU",
    "the hand-off between cards",
    "VRAM bandwidth",
    "RAM bandwidth",
    "the conversation's length",
    "the power limit",
    "the GPU's arithmetic",
    "the CPU's arithmetic",
]


@dataclass(frozen=True)
class Verdict:
    limit: Limit
    finding: str
    remedy: Remedy
    bandwidth_share: float | None  # of what the memory can deliver, how much decoding reads

    @property
    def advice(self) -> str:
        return self.remedy.advice


def judge(snapshot: Snapshot) -> Verdict | None:
    """Of the reading of a prompt while a long one lasts, and otherwise of writing."""
    model, work = snapshot.model, snapshot.work
    reading = work.phase == "prefill" and work.reading_seconds >= _LONG_READING_SECONDS
    phase: Phase = "decode" if work.steps_per_second and not reading else "prefill"
    if model is None or phase not in work.timings:
        return None
    case = _Case(model, work, phase, work.under_load or snapshot.sample, snapshot.hardware)
    rules = (
        case.pace,
        case.heat,
        case.swap,
        case.waits,
        case.slow_layers,
        case.bandwidth,
        case.crowd,
    )
    found = next(filter(None, (rule() for rule in rules)), None) or case.arithmetic()
    return Verdict(*found, case.bandwidth_share)


_Found = tuple[Limit, str, Remedy]


@dataclass(frozen=True)
class _Case:
    """Each rule gives the limit, the finding and the remedy, if it applies."""

    model: LoadedModel
    work: Work
    phase: Phase
    sample: Sample
    history: HistoryTable

    @cached_property
    def shares(self) -> dict[str, float]:
        timings = self.work.timings[self.phase]
        seconds = timings.seconds.sum(axis=0) / (timings.seconds.sum() or 1)
        return dict(zip(timings.stages, seconds.tolist(), strict=True))

    @cached_property
    def parts(self) -> tuple["Part", ...]:
        return self.model.placement.parts if self.model.placement else ()

    @cached_property
    def gpus(self) -> list[Gpu]:
        return list(filter(None, map(self.sample.gpu_at, self.model.pci_addresses)))

    @cached_property
    def on_gpu(self) -> bool:
        return any(part.device.kind != "cpu" for part in self.parts)

    @cached_property
    def bandwidth_share(self) -> float | None:
        """The parts take turns, so their least times add up."""
        model, steps = self.model, self.work.steps_per_second
        if self.phase != "decode" or not (steps and model.bandwidths and all(model.bandwidths)):
            return None
        return min(1.0, steps * sum(map(truediv, model.bytes_per_token, model.bandwidths)))

    def pace(self) -> _Found | None:
        if (duty := self.work.duty) > _PACED_DUTY:
            return None
        remedy = Remedy("Raise its ceiling, or switch it off.", "quiet off", saves=1 - duty)
        return "quiet mode", f"The model rests for {1 - duty:.0%} of the time.", remedy

    def heat(self) -> _Found | None:
        if not (gpu := self._throttled_by("heat")):
            return None
        degrees = f"It is at {gpu.temperature_c:.0f} °C." if gpu.temperature_c else ""
        return (
            "heat",
            f"{gpu.name} has lowered its clock to keep cool. {degrees}".strip(),
            Remedy(
                "Give the card more air: clear its dust, and raise its fan curve or the case's.",
                "quiet on" if self.work.duty == 1 else "by hand",
                saves=self._clock_lost(gpu) or self._not_reading,
            ),
        )

    def swap(self) -> _Found | None:
        if (rate := self.sample.system.swap_in_bytes_per_s or 0) < _SWAPPING_BYTES_PER_S:
            return None
        return (
            "the disk",
            f"RAM is full, and the system reads {rate / 1e6:,.0f} MB/s back from swap.",
            Remedy(
                "Close other programs, or choose a smaller model.",
                "by hand",
                saves=self._not_reading,
            ),
        )

    def waits(self) -> _Found | None:
        waits = {stage: self.shares.get(stage, 0) for stage in WAITS}
        if sum(waits.values()) < _WAITING_SHARE:
            return None
        worst = max(waits, key=waits.__getitem__)
        share = f"{waits[worst]:.0%}"
        experts = self.work.experts
        rate = experts.hit_rate if experts and self.on_gpu else None
        hits = "" if rate is None else f" {rate:.0%} of the experts picked are in VRAM."
        limit: Limit
        if worst == DISK:
            limit, remedy = "the disk", self._off_the_disk()
            finding = f"{share} of the time goes on waiting for reads from the model's file."
        elif worst == LINK:
            limit, remedy = "the PCIe link", self._mend_link() or self._more_room()
            finding = f"{share} of the time goes on waiting for experts to cross the link.{hits}"
        elif worst == CPU:
            limit, remedy = "the CPU", self._close_programs() or self._more_room()
            finding = (
                f"{share} of the time goes on waiting for experts that the CPU computes.{hits}"
            )
        else:
            limit, remedy = "the hand-off between cards", self._mend_link() or self._one_card()
            finding = f"{share} of the time goes on waiting for the other card."
        return limit, finding, replace(remedy, saves=waits[worst])

    def slow_layers(self) -> _Found | None:
        seconds = self.work.timings[self.phase].seconds
        layers = [n for part in self.parts if part.device.kind == "cpu" for n in part.layers]
        share = seconds[layers].sum() / (seconds.sum() or 1)
        if not self.on_gpu or share < _SLOW_LAYERS_SHARE:
            return None
        finding = (
            f"The CPU runs {len(layers)} of {self.model.layers} layers, which VRAM cannot hold. "
            f"They take {share:.0%} of the time."
        )
        remedy = replace(self._more_room(), saves=float(share))
        return "the CPU", finding, remedy

    def bandwidth(self) -> _Found | None:
        if (self.bandwidth_share or 0) < _BANDWIDTH_SHARE:
            return None
        remedy = self._use_gpu() or self._speculate() or self._halve(_SMALLER)
        return (
            "VRAM bandwidth" if self._memory == "VRAM" else "RAM bandwidth",
            self._reach(),
            remedy,
        )

    def crowd(self) -> _Found | None:
        if self.on_gpu or not (remedy := self._close_programs()):
            return None
        return "the CPU", "The model has to share the processor with other programs.", remedy

    def arithmetic(self) -> _Found:
        stage = max(self.shares, key=self.shares.__getitem__)
        finding = f"The largest stage is {stage}, at {self.shares[stage]:.0%}."
        finding = f"{finding} {self._reach()}".strip()
        if self.shares.get("attention", 0) >= _ATTENTION_SHARE and self.work.depth >= _DEEP_TOKENS:
            advice = f"Start a new conversation: each token attends to {self.work.depth:,} others."
            remedy = Remedy(advice, "new conversation", saves=self.shares["attention"])
            return "the conversation's length", finding, remedy
        if gpu := self._throttled_by("power"):
            remedy = Remedy(
                "If the card's cooling and supply allow it, raise its power limit.",
                "by hand",
                saves=self._clock_lost(gpu) or self._not_reading,
            )
            return "the power limit", f"{gpu.name} is held at its power limit. {finding}", remedy
        smaller = "Choose a smaller model, or one with experts, which computes less for each token."
        remedy = self._use_gpu() or self._speculate() or self._halve(smaller)
        return "the GPU's arithmetic" if self.on_gpu else "the CPU's arithmetic", finding, remedy

    @property
    def _memory(self) -> str:
        return "VRAM" if any(part.device.kind == "discrete" for part in self.parts) else "RAM"

    def _reach(self) -> str:
        if (share := self.bandwidth_share) is None:
            return ""
        nbytes = sum(self.model.bytes_per_token)
        reached = nbytes * (self.work.steps_per_second or 0) / 1e9
        least = "≥ " if self.work.drafted else ""  # drafts pick experts of their own
        return (
            f"Each step reads {least + amount(nbytes)} of weights, at {reached:,.0f} GB/s: "
            f"{share:.0%} of what the {self._memory} delivered when the model was loaded."
        )

    @property
    def _not_reading(self) -> float | None:
        """The share of a step beyond what reading its weights must take."""
        return None if self.bandwidth_share is None else 1 - self.bandwidth_share

    def _clock_lost(self, gpu: Gpu) -> float | None:
        """Against the highest clock that the card has been seen at."""
        clocks = self.history.columns.get((gpu.pci_address, "clock_mhz"))
        if clocks is None or not gpu.clock_mhz:
            return None
        lost = 1 - gpu.clock_mhz / float(np.nanmax(clocks, initial=gpu.clock_mhz))
        return lost if lost >= _CLOCK_NOISE else None

    def _halve(self, advice: str) -> Remedy:
        saves = (1 - self.shares.get("attention", 0)) / 2
        return Remedy(advice, "smaller model", saves=saves, assumes="half the size")

    def _throttled_by(self, reason: Throttle) -> Gpu | None:
        return next((gpu for gpu in self.gpus if reason in (gpu.throttle_reasons or ())), None)

    def _close_programs(self) -> Remedy | None:
        system = self.sample.system
        if system.cpu_percent is None or system.app_cpu_percent is None:
            return None
        if (others := system.cpu_percent - system.app_cpu_percent) < _OTHER_PROGRAMS_PERCENT:
            return None
        advice = f"Close the other programs that are using {others:.0f}% of the processor."
        return Remedy(advice, "by hand", saves=others / 100)

    def _mend_link(self) -> Remedy | None:
        for gpu in self.gpus:
            if gpu.resizable_bar is False:
                advice = "Switch on Resizable BAR and Above 4G Decoding in the PC's firmware."
                return Remedy(advice, "diagnose")
            lanes, most = gpu.pcie_width, gpu.pcie_max_width
            if lanes and most and lanes < most:
                advice = (
                    f"Move {gpu.name} to a wider slot: it has {lanes} of its {most} PCIe lanes."
                )
                return Remedy(advice, "diagnose")
        return None

    def _one_card(self) -> Remedy:
        advice = "If the model fits on one card, choose that one in Settings."
        largest = max(self.parts, key=lambda part: part.budget)
        return Remedy(advice, "options", {"device": largest.device.lasting_id})

    def _more_room(self) -> Remedy:
        """By the largest thing in VRAM that is no weight."""
        held = memory_uses(self.model.placement, self.sample)
        gpus = [usage for usage in held if usage.pci_address in self.model.pci_addresses]
        others, cache = (sum(gpu.uses.get(use, 0) for gpu in gpus) for use in (OTHERS, "cache"))
        if (shorter := self.model.context // 2) < max(_MIN_CONTEXT, self.work.depth):
            cache = 0
        if max(others, cache) <= _WORTH_FREEING * sum(gpu.total or 0 for gpu in gpus):
            advice = "Choose a smaller quant, so that more of the model fits in VRAM."
            return Remedy(advice, "smaller model")
        if others > cache:
            advice = f"Close the programs that hold {amount(others)} of VRAM, and reload the model."
            return Remedy(advice, "by hand")
        advice = f"Shorten the context in Settings: it holds {amount(cache)} of VRAM."
        return Remedy(f"{advice} Half is {shorter:,} tokens.", "options", {"context": shorter})

    def _off_the_disk(self) -> Remedy:
        if not (nbytes := sum(held_in(self.model.placement, "Disk").values())):
            advice = "Move the model's file to a faster disk, such as an NVMe drive."
            return Remedy(advice, "by hand")
        advice = f"Choose a quant that is {amount(nbytes)} smaller, or free or add that much RAM."
        return Remedy(advice, "smaller model")

    def _use_gpu(self) -> Remedy | None:
        gpu = next((gpu for gpu in self.sample.gpus if not gpu.integrated), None)
        if gpu is None or self.on_gpu:
            return None
        advice = f"Choose {gpu.name} as the device in Settings."
        if self.model.options.device == "auto":  # so the engine cannot use it
            return Remedy(f"{advice} If it is not offered, the diagnostics say why.", "diagnose")
        return Remedy(advice, "options", {"device": "auto"})

    def _speculate(self) -> Remedy | None:
        if self.phase == "prefill" or self.model.options.spec != 0:
            return None
        advice = (
            "Set Draft tokens back to automatic in Settings: a step can then give several tokens."
        )
        return Remedy(advice, "options", {"spec": None}, _DRAFTS_SAVE, "copying")

"""Estimates decode speed from the bytes that a token reads, and where they lie.

The rates are makers' figures and other engines' published results. Only a thread's was measured
by us, with benchmarks/format_speeds.py.
"""

from collections.abc import Sequence

from engine_ext.devices import DeviceInfo
from engine_ext.placement.parts import Part, Tier
from engine_ext.placement.sizes import ModelSizes

SPREAD = (0.6, 1.3)  # around the estimate

_ARC_GBS = {
    "A310": 124,
    "A380": 186,
    "A580": 512,
    "A750": 512,
    "A770": 512,
    "B570": 380,
    "B580": 456,
    "B50": 224,
    "B60": 456,
    "B65": 608,
    "B70": 608,
}
_GBS_PER_GIB = 33  # of any other card's memory
_INTEGRATED_GBS = 80
_GPU_EFFICIENCY = 0.6
_THREAD_GBS, _RAM_GBS = 10, 40
_LINK_GBS = 12
_DISK_GBS = 1.5
_LAYER_SECONDS = 60e-6  # a GPU's launches
_SKEW = 0.45  # the most used share s of the experts takes s ** _SKEW of the picks


def decode_tps(sizes: ModelSizes, parts: Sequence[Part], threads: int) -> float:
    return 1 / sum(_seconds(sizes, part, min(threads * _THREAD_GBS, _RAM_GBS)) for part in parts)


def hit_rate(resident_share: float) -> float:
    """The share of picks that the most used of the experts take."""
    return float(min(1, resident_share) ** _SKEW)


def _seconds(sizes: ModelSizes, part: Part, cpu_gbs: float) -> float:
    own_gbs = cpu_gbs if part.device.kind == "cpu" else _gpu_gbs(part.device)
    seconds = part.weights / 1e9 / own_gbs + part.on_gpu * len(part.layers) * _LAYER_SECONDS
    if everything := part.all_expert_bytes:
        picked = everything * sizes.experts_used / sizes.experts / 1e9
        hits = hit_rate(part.expert_bytes(part.own_tier) / everything)
        unread = 1 - hit_rate(1 - part.expert_bytes(Tier.FILE) / everything)
        miss_gbs = cpu_gbs + (_LINK_GBS if part.expert_bytes(Tier.MIRROR) else 0)
        miss_gbs = min(miss_gbs, _RAM_GBS) * _GPU_EFFICIENCY
        seconds += picked * (hits / own_gbs + (1 - hits) / miss_gbs + unread / _DISK_GBS)
    return seconds


def _gpu_gbs(gpu: DeviceInfo) -> float:
    if gpu.kind == "integrated":
        return _INTEGRATED_GBS * _GPU_EFFICIENCY
    known = (_ARC_GBS[word] for word in gpu.name.split() if word in _ARC_GBS)
    return next(known, max(1, (gpu.memory_bytes or 0) / 2**30) * _GBS_PER_GIB) * _GPU_EFFICIENCY

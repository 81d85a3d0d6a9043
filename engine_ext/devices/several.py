"""The devices that a model may be split over."""

import re
from collections.abc import Callable
from dataclasses import replace

from engine_ext.devices.choice import choose_device, list_devices
from engine_ext.devices.info import DeviceInfo
from engine_ext.errors import DeviceError

MAX_DEVICES = 8
_HALVES = ("0", "1")  # of the SYCL CPU device


def choose_devices(wanted: str, tick: Callable[[], None] = lambda: None) -> tuple[DeviceInfo, ...]:
    """Those that `wanted` lists. For `auto`, the best and any other cards of its back end."""
    wanted = wanted.strip().lower()
    if not (listed := re.fullmatch(r"(sycl|cuda):(\d{1,3}(?:,\d{1,3})+)", wanted)):
        best = choose_device(wanted, tick)
        if wanted != "auto" or best.kind != "discrete":
            return (best,)
        found = (each for each in list_devices(tick).devices if each.id != best.id)
        alike = (each for each in found if (each.family, each.kind) == (best.family, best.kind))
        return (best, *(each for each in alike if each.suits_auto))

    family, numbers = listed[1], listed[2].split(",")
    if len(numbers) > MAX_DEVICES:
        raise DeviceError(f"A model is split over at most {MAX_DEVICES} devices: list fewer.")
    whole = choose_device(family, tick)
    if whole.kind == "cpu" and set(numbers) <= set(_HALVES):
        return tuple(
            replace(whole, id=f"{family}:{n}", selector=f"{whole.selector} part={n}")
            for n in numbers
        )
    return tuple(choose_device(f"{family}:{n}", tick) for n in numbers)

"""What IGCL and Sysman do in the same way. Readings are given as fields of a `Gpu`."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from monitor.bindings.igcl import Igcl
from monitor.bindings.library import DeviceLostError, DriverError, Handle, answers, optional
from monitor.bindings.sysman import Sysman
from monitor.readings import Gpu, SourceError, celsius, positive

_ON_DEVICE = 1
_WHOLE_DEVICE_SENSOR, _GPU_SENSOR, _MEMORY_SENSOR = 0, 1, 2


def start(api: Igcl | Sysman) -> list[Handle]:
    """The library's devices."""
    try:
        api.init()
        return api.devices()
    except DriverError as error:
        raise SourceError(f"could not start: {error}") from None


def read_gpus(readers: Iterable[Callable[[], Gpu | None]]) -> list[Gpu]:
    """A card that is lost is left out, and the others are still read."""
    gpus = []
    for read in readers:
        with suppress(DeviceLostError):
            gpus.append(read())
    return [gpu for gpu in gpus if gpu]


def read_vram(api: Igcl | Sysman, device: Handle) -> dict[str, Any]:
    """Where the kernel hides what is in use, the driver says that all is free."""
    modules = answers(api.memory_modules, device, api.memory_properties, api.memory_state)
    states = [state for module, state in modules if module.location == _ON_DEVICE]
    total, free = sum(each.size for each in states), sum(each.free for each in states)
    return {
        "vram_total_bytes": positive(total),
        "vram_used_bytes": positive(total - free),
        "vram_scope": "card",
    }


def read_link(api: Igcl | Sysman, device: Handle) -> dict[str, Any]:
    state: Any = optional(api.pci_state, device)
    if state is None:
        return {}
    return {"pcie_generation": positive(state.speed.gen), "pcie_width": positive(state.speed.width)}


def read_sensors(api: Igcl | Sysman, device: Handle) -> dict[str, Any]:
    """Only those that answer."""
    rows = answers(api.temperature_sensors, device, api.temperature_properties, api.temperature)
    read = {sensor.type: celsius(value) for sensor, value in rows}
    values = {
        "temperature_c": read.get(_GPU_SENSOR) or read.get(_WHOLE_DEVICE_SENSOR),
        "memory_temperature_c": read.get(_MEMORY_SENSOR),
    }
    return {name: value for name, value in values.items() if value}

"""Intel cards through Level Zero Sysman. On Linux most of its readings need root."""

import ctypes
import time
from collections import defaultdict
from dataclasses import replace
from typing import Any

from monitor.bindings import sysman
from monitor.bindings.library import Handle, answers, optional
from monitor.bindings.sysman import PowerDomain, Sysman
from monitor.intel import read_gpus, read_link, read_sensors, read_vram, start
from monitor.linux.files import is_asleep
from monitor.rates import Busy, Power, highest
from monitor.readings import Gpu, Raw, Throttle, pci_address, positive

_THROTTLES: dict[Throttle, int] = {
    "heat": 0b1000,
    "power": 0b11,
    "current": 0b100,
    "power supply": 0b10000,
}
_CHIP_DOMAINS = (PowerDomain.PACKAGE, PowerDomain.GPU, PowerDomain.UNKNOWN)  # the best first


class SysmanSource:
    name = "Sysman"

    def __init__(self, library: ctypes.CDLL) -> None:
        self._api = api = Sysman(library)
        self._readers = [_GpuReader(api, device) for device in start(api)]

    def read(self, raw: Raw | None = None) -> list[Gpu]:
        self._api.raw = raw
        return read_gpus(reader.read for reader in self._readers)

    def close(self) -> None:
        pass  # it has no call for that


class _GpuReader:
    def __init__(self, api: Sysman, device: Handle) -> None:
        self._api, self._device = api, device
        self._power = Power()
        self._engines: defaultdict[int | None, Busy] = defaultdict(Busy)
        self._identity: Gpu | None = None

    def read(self) -> Gpu | None:
        if self._identity is None or self._api.raw is not None:
            self._identity = self._identify()
        if self._identity is None or is_asleep(self._identity.pci_address):
            return self._identity
        api, device = self._api, self._device
        values = self._watts() | read_sensors(api, device) | self._clock() | self._activity()
        if not self._identity.integrated:  # whose "memory" is the system's
            values |= read_vram(api, device) | read_link(api, device)
        return replace(self._identity, **values)

    def _identify(self) -> Gpu | None:
        properties = optional(self._api.device_properties, self._device)
        pci = optional(self._api.pci_properties, self._device)
        if not (properties and pci):
            return None
        names = (
            each.decode(errors="replace") for each in (properties.core.name, properties.modelName)
        )
        integrated = bool(properties.core.flags & sysman.INTEGRATED_FLAG)
        return Gpu(
            name=next((name for name in names if name not in ("", "unknown")), None),
            pci_address=pci_address(pci.domain, pci.bus, pci.device, pci.function),
            integrated=integrated,
            pcie_max_generation=None if integrated else positive(pci.maxSpeed.gen),
            pcie_max_width=None if integrated else positive(pci.maxSpeed.width),
            sources=(SysmanSource.name,),
        )

    def _watts(self) -> dict[str, Any]:
        api = self._api
        rows = answers(api.power_domains, self._device, api.power_properties, api.energy)
        counters = {
            extension.domain: (counter.energy / 1e6, counter.timestamp / 1e6)
            for (properties, extension), counter in rows
            if counter.energy and not properties.onSubdevice
        }
        limit = positive(max((each.defaultLimit / 1000 for (each, _), _ in rows), default=0))
        board = counters.get(PowerDomain.CARD, (None, None))
        chip = next((counters[each] for each in _CHIP_DOMAINS if each in counters), (None, None))
        watts, scope = self._power.update(board, chip, limit)
        return {"power_w": watts, "power_scope": scope, "power_limit_w": limit}

    def _clock(self) -> dict[str, Any]:
        """The memory's domain is left alone: it gives the transfer rate and calls it a clock."""
        api = self._api
        getters = api.frequency_properties, api.frequency_state
        for domain, state in answers(api.frequency_domains, self._device, *getters):
            if domain.type == sysman.GPU_CLOCK and state.actual >= 0:
                flags = state.throttleReasons
                reasons = tuple(reason for reason, bits in _THROTTLES.items() if flags & bits)
                return {"clock_mhz": state.actual, "throttle_reasons": reasons}
        return {}

    def _activity(self) -> dict[str, Any]:
        """A group of engines reads as their mean, so the busiest of all is a single engine."""
        api, now = self._api, time.perf_counter()
        rows = answers(api.engines, self._device, lambda engine: engine.value, api.engine_activity)
        percentages = [
            self._engines[engine].update(stats.activeTime, stats.timestamp, now)
            for engine, stats in rows
        ]
        return {"activity_percent": highest(percentages), "activity_scope": "card"}

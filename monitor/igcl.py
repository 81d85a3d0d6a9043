"""Intel cards on Windows, through the driver's Graphics Control Library."""

import ctypes
from dataclasses import replace
from functools import partial
from typing import Any

from monitor.bindings import igcl
from monitor.bindings.igcl import Igcl, PowerTelemetry, Unit
from monitor.bindings.library import Handle, answers, optional
from monitor.intel import read_gpus, read_link, read_sensors, read_vram, start
from monitor.rates import Busy, Power, Rate, highest
from monitor.readings import INTEL, Gpu, Raw, Throttle, celsius, pci_address, positive

# Being limited by utilisation only means that there is little to do.
_THROTTLES: dict[Throttle, str] = {
    "heat": "TemperatureLimited",
    "power": "PowerLimited",
    "current": "CurrentLimited",
    "voltage": "VoltageLimited",
}


class IgclSource:
    name = "IGCL"

    def __init__(self, library: ctypes.CDLL) -> None:
        self._api = api = Igcl(library)
        self._readers = [_GpuReader(api, device) for device in start(api)]

    def read(self, raw: Raw | None = None) -> list[Gpu]:
        self._api.raw = raw
        energies: set[float] = set()
        return read_gpus(partial(reader.read, energies) for reader in self._readers)

    def close(self) -> None:
        self._api.close()


class _GpuReader:
    def __init__(self, api: Igcl, device: Handle) -> None:
        self._api, self._device = api, device
        self._power, self._traffic = Power(), Rate()
        self._engines = {name: Busy() for name in ("global", "renderCompute")}
        self._identity: Gpu | None = None

    def read(self, energies: set[float]) -> Gpu | None:
        """`energies` gathers the cards' energy counts, to notice one card's given for another."""
        if self._identity is None or self._api.raw is not None:
            self._identity = self._identify()
        if self._identity is None:
            return None
        api, device = self._api, self._device
        telemetry = optional(api.telemetry, device)
        values = (
            {} if self._identity.integrated else read_vram(api, device) | read_link(api, device)
        )
        if telemetry and not _is_its_own(telemetry, energies):
            return replace(self._identity, **values)
        if telemetry:
            values |= self._from_telemetry(telemetry)
        if not values.get("temperature_c"):
            values |= read_sensors(api, device)
        return replace(self._identity, **values)

    def _identify(self) -> Gpu | None:
        adapter = optional(self._api.device_properties, self._device)
        if not adapter or adapter.device_type != igcl.GRAPHICS or adapter.pci_vendor_id != INTEL:
            return None
        pci = optional(self._api.pci_properties, self._device)
        gpu = Gpu(
            name=adapter.name.decode(errors="replace") or None,
            pci_address=pci_address(pci.address.domain if pci else 0, *adapter.adapter_bdf),
            integrated=bool(adapter.graphics_adapter_properties & igcl.INTEGRATED_FLAG),
            sources=(IgclSource.name,),
        )
        if pci is None or gpu.integrated:
            return gpu
        return replace(
            gpu,
            pcie_max_generation=positive(pci.maxSpeed.gen),
            pcie_max_width=positive(pci.maxSpeed.width),
            resizable_bar=pci.resizable_bar_enabled,
        )

    def _from_telemetry(self, now: PowerTelemetry) -> dict[str, Any]:
        seconds, limit = now.timeStamp.number(Unit.SECONDS), self._power_limit()
        board = now.totalCardEnergyCounter.number(Unit.JOULES), seconds
        chip = now.gpuEnergyCounter.number(Unit.JOULES), seconds
        watts, scope = self._power.update(board, chip, limit)
        activity = [
            busy.update(getattr(now, f"{name}ActivityCounter").number(Unit.SECONDS), seconds)
            for name, busy in self._engines.items()
        ]
        read = now.vramReadBandwidthCounter.number(Unit.BYTES)
        written = now.vramWriteBandwidthCounter.number(Unit.BYTES)
        traffic = self._traffic.update(read and read + (written or 0), seconds)
        return {
            "power_w": watts,
            "power_scope": scope,
            "power_limit_w": limit,
            "temperature_c": celsius(now.gpuCurrentTemperature.number(Unit.CELSIUS)),
            "memory_temperature_c": celsius(now.vramCurrentTemperature.number(Unit.CELSIUS)),
            "vram_bytes_per_s": traffic if read else None,  # some drivers leave the counters at 0
            "activity_percent": highest(activity),
            "activity_scope": "card",
            "clock_mhz": now.gpuCurrentClockFrequency.number(Unit.MHZ),
            # The frequency domain gives the transfer rate, which is eight times this.
            "memory_clock_mhz": positive(now.vramCurrentClockFrequency.number(Unit.MHZ)),
            "fan_rpm": highest([fan.number(Unit.RPM) for fan in now.fanSpeed]),
            "fan_percent": highest([fan.number(Unit.PERCENT) for fan in now.fanSpeed]),
            "throttle_reasons": tuple(
                reason
                for reason, flag in _THROTTLES.items()
                if getattr(now, f"gpu{flag}") or getattr(now, f"vram{flag}")
            ),
        }

    def _power_limit(self) -> float | None:
        rows = answers(self._api.power_domains, self._device, self._api.power_limits)
        limits = (each.sustainedPowerLimit for (each,) in rows)
        return positive(max((each.power / 1000 for each in limits if each.enabled), default=0))


def _is_its_own(telemetry: PowerTelemetry, energies: set[float]) -> bool:
    """With two cards, some drivers give the second all zeros, or the first one's values."""
    energy = telemetry.gpuEnergyCounter.number(Unit.JOULES)
    if not energy:
        clock = telemetry.gpuCurrentClockFrequency.number(Unit.MHZ)
        return bool(clock or telemetry.gpuCurrentTemperature.number(Unit.CELSIUS))
    repeated = energy in energies
    energies.add(energy)
    return not repeated

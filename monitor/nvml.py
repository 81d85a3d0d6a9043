"""NVIDIA cards, through NVML."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pynvml

from monitor.linux.files import is_asleep
from monitor.rates import Power
from monitor.readings import (
    UNRESIZED_BAR_BYTES,
    Gpu,
    Raw,
    SourceError,
    Throttle,
    celsius,
    pci_address,
    positive,
)

# Bits of `nvmlClocksEventReasons`. Being idle, or following a display's clock, is no throttling.
_THROTTLES: dict[Throttle, int] = {
    "heat": 0x20 | 0x40,
    "power": 0x4,
    "power supply": 0x80,
    "clock setting": 0x2,
}
_HARDWARE_SLOWDOWN = 0x8  # its cause usually has a bit too


class NvmlSource:
    name = "NVML"

    def __init__(self) -> None:
        self._raw: Raw | None = None
        self._power: defaultdict[str, Power] = defaultdict(Power)
        self._handles: dict[str, Any] = {}
        try:
            pynvml.nvmlInit()
            count = pynvml.nvmlDeviceGetCount()
        except pynvml.NVMLError as error:
            raise SourceError(f"could not start: {error}") from None
        for index in range(count):
            with suppress(pynvml.NVMLError):
                handle = pynvml.nvmlDeviceGetHandleByIndex(index)
                pci = pynvml.nvmlDeviceGetPciInfo(handle)
                self._handles[pci_address(pci.domain, pci.bus, pci.device, 0)] = handle

    def read(self, raw: Raw | None = None) -> list[Gpu]:
        self._raw, gpus = raw, []
        for address in self._handles:
            with suppress(pynvml.NVMLError_GpuIsLost):
                asleep = is_asleep(address)
                gpus.append(Gpu(pci_address=address) if asleep else self._read_gpu(address))
        return gpus

    def close(self) -> None:
        with suppress(pynvml.NVMLError):
            pynvml.nvmlShutdown()

    def _read_gpu(self, address: str) -> Gpu:
        def ask(what: str, *arguments: object) -> Any:
            return self._ask(address, what, *arguments)

        # The first version counts what the driver reserves as used.
        memory = ask("MemoryInfo", pynvml.nvmlMemory_v2) or ask("MemoryInfo")
        rates, bar = ask("UtilizationRates"), ask("BAR1MemoryInfo")
        limit = positive((ask("EnforcedPowerLimit") or 0) / 1000)
        return Gpu(
            name=ask("Name"),
            pci_address=address,
            integrated=False,
            power_w=self._watts(address, ask, limit),
            power_scope="board",
            power_limit_w=limit,
            temperature_c=celsius(ask("Temperature", pynvml.NVML_TEMPERATURE_GPU)),
            memory_temperature_c=celsius(_field(ask, pynvml.NVML_FI_DEV_MEMORY_TEMP)),
            vram_used_bytes=memory and memory.used,
            vram_scope="card",
            vram_total_bytes=memory and memory.total,
            activity_percent=rates and rates.gpu,
            activity_scope="card",
            clock_mhz=ask("ClockInfo", pynvml.NVML_CLOCK_GRAPHICS),
            memory_clock_mhz=positive(ask("ClockInfo", pynvml.NVML_CLOCK_MEM)),
            fan_percent=ask("FanSpeed"),
            throttle_reasons=_throttles(ask),
            pcie_generation=positive(ask("CurrPcieLinkGeneration")),
            pcie_width=positive(ask("CurrPcieLinkWidth")),
            pcie_max_generation=positive(ask("MaxPcieLinkGeneration")),
            pcie_max_width=positive(ask("MaxPcieLinkWidth")),
            resizable_bar=bar and bar.bar1Total > UNRESIZED_BAR_BYTES,
            sources=(self.name,),
        )

    def _watts(self, address: str, ask: Callable[..., Any], limit: float | None) -> float | None:
        """The energy counter misses no burst between samples. Cards before Volta have none."""
        millijoules = ask("TotalEnergyConsumption")
        counter = millijoules and millijoules / 1000, time.perf_counter()
        watts, _ = self._power[address].update(counter, (None, None), limit)
        return watts or positive((ask("PowerUsage") or 0) / 1000)

    def _ask(self, address: str, what: str, *arguments: object) -> Any:
        """None where the card or the driver cannot tell."""
        try:
            answer = noted = getattr(pynvml, f"nvmlDeviceGet{what}")(
                self._handles[address], *arguments
            )
        except pynvml.NVMLError_GpuIsLost:
            raise
        except pynvml.NVMLError as error:
            answer, noted = None, error
        if self._raw is not None and what != "FieldValues":
            call = " ".join([address, what, *map(str, arguments)])
            self._raw[call] = noted if isinstance(noted, int) else str(noted)
        return answer


def _field(ask: Callable[..., Any], field: int) -> int | None:
    values = ask("FieldValues", [field])
    return values[0].value.uiVal if values and values[0].nvmlReturn == 0 else None


def _throttles(ask: Callable[..., Any]) -> tuple[Throttle, ...] | None:
    flags = ask("CurrentClocksEventReasons")
    if flags is None and (flags := ask("CurrentClocksThrottleReasons")) is None:  # its old name
        return None
    reasons = tuple(reason for reason, bits in _THROTTLES.items() if flags & bits)
    return reasons or (("other",) if flags & _HARDWARE_SLOWDOWN else ())
